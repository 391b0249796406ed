"""The browser's Python: Pyodide, the libraries and the course, all compiled ahead."""

import hashlib
import importlib.metadata
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from jupyterlite_pyodide_kernel.constants import PYODIDE_VERSION

from opsviz.caches import cache_folder
from opsviz.course.extensions import extension_folder
from opsviz.words import PACKAGE

HERE = Path(__file__).parent
TARGET = ("--python-version", "3.14", "--platform", "pyemscripten_2026_0_wasm32")
RUNTIME_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "python_stdlib.zip")
LOCK = "pyodide-lock.json"
KERNEL = "@jupyterlite/pyodide-kernel-extension"
FULL_DISTRIBUTION = f"https://cdn.jsdelivr.net/pyodide/v{PYODIDE_VERSION}/full/"
SITE_PACKAGES = "/lib/python3.14/site-packages"


def program(name: str) -> str:
    if not (found := shutil.which(name)):
        raise ValueError(f"{name} is missing. Install Node.js 20 or later, which has node and npm")
    return found


def run(*command: str | Path, cwd: Path | None = None, quiet: bool = False) -> None:
    done = subprocess.run(command, cwd=cwd, capture_output=quiet, text=True)
    if done.returncode:
        print(done.stdout or "", done.stderr or "", file=sys.stderr)
        raise ValueError(f"{Path(command[0]).name} failed, and the lines above say why")


def requirements() -> list[str]:
    lines = (HERE / "wheels.txt").read_text(encoding="utf-8").splitlines()
    followed = ("anywidget", "ipywidgets")
    pinned = [line for line in lines if not line.startswith("#")]
    return pinned + [f"{name}=={importlib.metadata.version(name)}" for name in followed]


def libraries() -> Path:
    """A folder with the runtime and the libraries. It is made once for each set of versions."""
    kernel = importlib.metadata.version("jupyterlite-pyodide-kernel")
    recipe = f"{kernel}{requirements()}".encode() + (HERE / "compile_ahead.py").read_bytes()
    folder = cache_folder() / f"site-{digest(recipe)}"
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            _fetch_and_compile(Path(scratch)).rename(folder)
    return folder


def _fetch_and_compile(scratch: Path) -> Path:
    print(f"Fetching Pyodide {PYODIDE_VERSION} with npm.", flush=True)
    run(program("npm"), "pack", "--loglevel=warn", f"pyodide@{PYODIDE_VERSION}", cwd=scratch)
    runtime, made = scratch / "runtime", scratch / "made"
    runtime.mkdir()
    with tarfile.open(next(scratch.glob("*.tgz"))) as package:
        for name in (*RUNTIME_FILES, LOCK):
            (runtime / name).write_bytes(package.extractfile(f"package/{name}").read())  # type: ignore[union-attr]
    shutil.copytree(runtime, made)
    print("Fetching the libraries with pip.", flush=True)
    only = ("--quiet", "--no-deps", "--only-binary", ":all:", *TARGET)
    run(sys.executable, "-m", "pip", "download", *only, "--dest", made, *requirements())
    for wheel in (extension_folder(KERNEL) / "static/pypi").glob("*.whl"):
        if not wheel.name.startswith("widgetsnbextension"):
            shutil.copy(wheel, made)
    print("Compiling them. This is done once.", flush=True)
    run(program("node"), HERE / "compile_ahead.mjs", runtime, made)
    return made


def write_runtime(folder: Path, matplotlib: Path | None) -> list[str]:
    """Returns the packages that the kernel must load as it starts."""
    shutil.copytree(libraries(), folder)
    with tempfile.TemporaryDirectory() as scratch:
        wheel = _own_wheel(Path(scratch))
        run(program("node"), HERE / "compile_ahead.mjs", folder, scratch)
        shutil.copy(wheel, folder)
    upstream = json.loads((folder / LOCK).read_bytes())
    ours = {entry["name"]: entry for entry in map(_entry, sorted(folder.glob("*.whl")))}
    ours["jedi"] = ours["comm"] | {"name": "jedi"}  # The kernel insists on the name.
    charts = {}
    for entry in _needed("matplotlib", upstream["packages"]):
        if (name := entry["name"].lower()) in ours:
            continue
        if matplotlib:
            shutil.copy(matplotlib / entry["file_name"], folder)
        place = entry["file_name"] if matplotlib else FULL_DISTRIBUTION + entry["file_name"]
        charts[name] = entry | {"file_name": place}
    (folder / LOCK).write_text(json.dumps(upstream | {"packages": ours | charts}), "utf-8")
    return list(ours)


def _own_wheel(folder: Path) -> Path:
    """The installed package without its notebooks. A new name makes browsers fetch a correction."""
    package, version = PACKAGE, importlib.metadata.version("opsviz")
    files = {
        path.relative_to(package.parent).as_posix(): path.read_bytes()
        for path in sorted(package.rglob("*"))
        if path.is_file() and not {"__pycache__", "notebooks"} & {*path.relative_to(package).parts}
    }
    metadata = f"Metadata-Version: 2.1\nName: opsviz\nVersion: {version}\n"
    files[f"opsviz-{version}.dist-info/METADATA"] = metadata.encode()
    wheel = folder / f"opsviz-{version}-0{digest(b''.join(files.values()))}-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return wheel


def _entry(wheel: Path) -> dict[str, Any]:
    name, version, *_ = wheel.name.split("-")
    return {
        "name": name.lower().replace("_", "-"),
        "version": version,
        "file_name": wheel.name,
        "install_dir": "site",
        "package_type": "package",
        "sha256": hashlib.sha256(wheel.read_bytes()).hexdigest(),
        "imports": [],
        "depends": [],
    }


def _needed(name: str, packages: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield packages[name]
    for other in packages[name]["depends"]:
        yield from _needed(other, packages)


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
