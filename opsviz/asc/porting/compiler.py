"""Huawei's front end, which turns a kernel into Ascend C. It needs an environment of its own."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from opsviz.asc.language.source import Refused
from opsviz.caches import cache_folder
from opsviz.words import later, say

REQUIREMENT = "pyasc==1.1.1"
PYTHONS = ("3.12", "3.11", "3.10", "3.9")
ONLY_LINUX = later(
    "To see Ascend C you need pyasc, which runs only on Linux, and not in a browser."
)


class Translation(NamedTuple):
    ascend_c: str
    refusal: str


def environment() -> Path:
    return cache_folder() / "pyasc"


def python() -> str | None:
    """OPSVIZ_PYASC may name the Python of an environment that you made yourself."""
    ours = environment() / "bin" / "python"
    return shutil.which(os.environ.get("OPSVIZ_PYASC") or ours)


def install() -> int:
    """`opsviz pyasc`."""
    if sys.platform != "linux":
        raise Refused(say(ONLY_LINUX))
    own = [sys.executable] * (sys.version_info < (3, 13))
    found = next(filter(None, [*own, *(shutil.which(f"python{v}") for v in PYTHONS)]), None)
    if not found:
        raise Refused(
            say(
                "pyasc needs Python {last} to {first}: install one, and try again",
                last=PYTHONS[-1],
                first=PYTHONS[0],
            )
        )
    inner = environment() / "bin" / "python"
    for command in (
        [found, "-m", "venv", environment()],
        [inner, "-m", "pip", "install", REQUIREMENT],
    ):
        if subprocess.run(command).returncode:  # type: ignore[arg-type]
            raise Refused(
                say(
                    "{requirement} could not be installed; the lines above say why",
                    requirement=REQUIREMENT,
                )
            )
    print(say("Ready. A trace's show_ascend_c() now shows its kernel in Ascend C."))
    return 0


def translate(scripts: Sequence[str]) -> list[Translation]:
    """Each script defines `launch()`."""
    if sys.platform != "linux":
        raise Refused(say(ONLY_LINUX))
    if not (interpreter := python()):
        raise Refused(say("To see Ascend C, first run `opsviz pyasc` in a terminal, on Linux."))
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"kernel_{place}.py") for place in range(len(scripts))]
        for file, text in zip(files, scripts, strict=True):
            file.write_text(text, encoding="utf-8")
        command = [interpreter, "-I", Path(__file__).with_name("front_end.py"), *files]
        variables = {**os.environ, "PYASC_CACHE_DIR": folder, "PYASC_HOME": folder}
        done = subprocess.run(command, capture_output=True, text=True, env=variables)  # type: ignore[arg-type]
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2]
            raise Refused(
                say(
                    "pyasc does not start ({cause}). Run `opsviz pyasc` in a terminal.", cause=cause
                )
            )
        return [Translation(_text(file, ".cpp"), _text(file, ".refusal")) for file in files]


def _text(file: Path, suffix: str) -> str:
    path = file.with_suffix(suffix)
    return path.read_text(encoding="utf-8") if path.exists() else ""


def ascend_c_of(script: str) -> str:
    ((text, refusal),) = translate([script])
    if not text:
        raise Refused(
            say("pyasc refuses this kernel: {refusal}", refusal=refusal)
            if refusal
            else say("pyasc crashed.")
        )
    return text
