"""Run by the Python that has pyasc. Beside each given file it writes a .cpp or a .refusal.

Each file defines `launch()`. The two stages that need CANN are replaced, so nothing is built.
"""

import importlib
import multiprocessing
import os
import runpy
import sys
from pathlib import Path


def translate(file: Path) -> None:
    def keep(self: object, source: str, *rest: object) -> None:
        file.with_suffix(".cpp").write_text(source, encoding="utf-8")
        sys.exit()  # Or pyasc would cache the kernel, and skip it in a later file.

    importlib.import_module("asc.runtime.compiler").Compiler.run_compilation = keep
    try:
        runpy.run_path(str(file))["launch"]()
    except Exception as error:
        file.with_suffix(".refusal").write_text(f"{type(error).__name__}: {error}", "utf-8")


def main(*files: str) -> None:
    os.environ.update(PYASC_COMPILER="true", PYASC_LINKER="true")
    importlib.import_module("asc.runtime.config").set_platform("Model", check=False)
    importlib.import_module("asc.runtime.launcher").Launcher.run = lambda *args: None
    for file in files:
        # Some kernels that pyasc cannot translate crash it, so each gets a process.
        child = multiprocessing.get_context("fork").Process(target=translate, args=[Path(file)])
        child.start()
        child.join()


if __name__ == "__main__":
    main(*sys.argv[1:])
