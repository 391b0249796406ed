// node compile_ahead.mjs RUNTIME FOLDER: runs compile_ahead.py on that folder, in the browser's Python.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const [runtime, folder] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(`${runtime}/pyodide.mjs`));
const python = await loadPyodide();
python.mountNodeFS("/archives", folder);
python.runPython(readFileSync(new URL("compile_ahead.py", import.meta.url), "utf8"));
