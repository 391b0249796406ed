"""`opsviz doctor`: find what would stop the course from running, and say how to mend it."""

import importlib.metadata
import importlib.util
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from opsviz.course.extensions import EXTENSIONS

PYTHON = f'"{sys.executable}"'
KERNEL_SECONDS = 60


class Finding(NamedTuple):
    subject: str
    ok: bool
    fix: str


def install_command(what: str) -> str:
    """An environment that uv made has no pip."""
    if importlib.util.find_spec("pip"):
        return f"{PYTHON} -m pip install {what}"
    if shutil.which("uv"):
        return f"uv pip install --python {PYTHON} {what}"
    return f"{PYTHON} -m ensurepip, then {PYTHON} -m pip install {what}"


def python() -> Iterator[Finding]:
    from packaging.specifiers import SpecifierSet

    wanted = importlib.metadata.metadata("opsviz")["Requires-Python"]
    version = ".".join(map(str, sys.version_info[:3]))
    fix = f"install Python {wanted} and make the environment again with it"
    yield Finding(f"Python {version}", version in SpecifierSet(wanted), fix)


def packages() -> Iterator[Finding]:
    from packaging.requirements import Requirement

    for wanted in map(Requirement, importlib.metadata.requires("opsviz") or []):
        if wanted.marker:
            continue
        try:
            version = importlib.metadata.version(wanted.name)
            ok = wanted.specifier.contains(version, prereleases=True)
        except importlib.metadata.PackageNotFoundError:
            version, ok = "is not installed", False
        yield Finding(f"{wanted.name} {version}", ok, install_command(f'"{wanted}"'))


def extensions() -> Iterator[Finding]:
    from jupyter_core.paths import jupyter_path
    from jupyterlab.commands import AppOptions, get_app_info

    info = get_app_info(AppOptions(labextensions_path=jupyter_path("labextensions")))
    for name, package in EXTENSIONS.items():
        subject = f"JupyterLab extension {name}"
        if name not in info["federated_extensions"]:
            fix = install_command(f"--force-reinstall {package}")
            yield Finding(f"{subject} is missing", False, fix)
        elif dict(info["disabled"]).get(name):
            fix = f"{PYTHON} -m jupyter labextension enable {name}"
            yield Finding(f"{subject} is disabled", False, fix)
        else:
            yield Finding(subject, True, "")


def kernel() -> Iterator[Finding]:
    from jupyter_client.manager import run_kernel

    fix = (
        f"mend any package above. If all are ok, Jupyter's python3 kernel is another Python: see "
        f"`{PYTHON} -m jupyter kernelspec list`, and replace it with "
        f"`{PYTHON} -m ipykernel install --user`"
    )
    client: Any
    # Started elsewhere, so that a checkout in the current folder cannot stand in for an install.
    with tempfile.TemporaryDirectory() as folder:
        options = {"cwd": folder, "stderr": subprocess.DEVNULL, "startup_timeout": KERNEL_SECONDS}
        try:
            with run_kernel(kernel_name="python3", **options) as client:
                code = "import opsviz.widgets, opsviz.exercises, matplotlib.figure"
                reply = client.execute(code, reply=True, timeout=KERNEL_SECONDS)["content"]
        except (OSError, RuntimeError, KeyError) as error:
            reply = {"status": "error", "evalue": f"it does not start ({error})"}
    if reply["status"] == "ok":
        yield Finding("the kernel imports opsviz", True, "")
    else:
        yield Finding(f"the kernel cannot import opsviz: {reply['evalue']}", False, fix)


def _findings(check: Callable[[], Iterator[Finding]]) -> Iterator[Finding]:
    try:
        yield from check()
    except ImportError as error:
        needed = [r for r in importlib.metadata.requires("opsviz") or [] if ";" not in r]
        fix = install_command(" ".join(f'"{requirement}"' for requirement in needed))
        yield Finding(f"{check.__name__} could not be checked: {error}", False, fix)


def doctor() -> int:
    failures = 0
    for check in (python, packages, extensions, kernel):
        for subject, ok, fix in _findings(check):
            print(f"ok    {subject}" if ok else f"FAIL  {subject}\n      To fix: {fix}", flush=True)
            failures += not ok
    print(f"Checks failed: {failures}." if failures else "Ready. Start with: opsviz lab")
    return 1 if failures else 0
