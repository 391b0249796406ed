"""Run inside Pyodide at build time, so that no learner's browser has to compile a library."""

import importlib.util
import marshal
import sys
import zipfile
from pathlib import Path, PurePosixPath

UNUSED_FOLDERS = {"tests", "f2py", "include", "_examples", "_pyinstaller"}
UNUSED_SUFFIXES = {".pyi", ".pxd", ".a", ".h", ".c"}
UNCHECKED = (1).to_bytes(4, "little")  # PEP 552: Python does not compare it with its source


def bytecode(code: bytes, file: str) -> bytes:
    header = importlib.util.MAGIC_NUMBER + UNCHECKED + importlib.util.source_hash(code)
    return header + marshal.dumps(compile(code, file, "exec", dont_inherit=True))


def compile_archive(archive: Path) -> None:
    """The course keeps its source, which learners and `asc.jit` read. Libraries lose theirs."""
    with zipfile.ZipFile(archive) as old:
        files = {PurePosixPath(name): old.read(name) for name in old.namelist() if name[-1] != "/"}
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as new:
        for path, content in files.items():
            ours = path.parts[0] == "opsviz"
            if not ours and (path.suffix in UNUSED_SUFFIXES or UNUSED_FOLDERS & {*path.parts}):
                continue
            if path.suffix != ".py":
                new.writestr(zipfile.ZipInfo(str(path)), content, zipfile.ZIP_DEFLATED)
            elif ours:
                cached = f"{path.parent}/__pycache__/{path.stem}.{sys.implementation.cache_tag}.pyc"
                new.writestr(str(path), content)
                new.writestr(cached, bytecode(content, str(path)))
            else:
                new.writestr(f"{path}c", bytecode(content, str(path)))


if __name__ == "__main__":
    for found in sorted(Path("/archives").iterdir()):
        if found.suffix in (".whl", ".zip"):
            print(f"  {found.name}", flush=True)
            compile_archive(found)
