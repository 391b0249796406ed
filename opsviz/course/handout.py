"""What each notebook was when it was handed out, which tells a learner's work from the course's.

The record lies in the notebook's metadata and, for editors that strip metadata, in the folder too.
The first release kept none, so the package carries its text.
"""

import base64
import contextlib
import functools
import gzip
import importlib.metadata
import json
import zlib
from pathlib import Path
from typing import Any, NamedTuple

from packaging.version import Version

from opsviz.course.source import RECORDS
from opsviz.exercises.progress import Cell, Notebook
from opsviz.words import Spoken


class Handout(NamedTuple):
    version: str
    cells: list[Cell]

    @classmethod
    def of(cls, release: Notebook) -> "Handout":
        rows = [[cell["id"], cell["cell_type"], cell["source"]] for cell in release["cells"]]
        return cls(installed_version(), _cells(rows))

    @classmethod
    def from_record(cls, record: Any) -> "Handout":
        """The version is looked at first: a newer release may record its cells in another way."""
        version = record["version"]
        if Version(version) > Version(installed_version()):
            raise NewerRelease(f"it is from opsviz {version}, and this is {installed_version()}")
        return cls(version, _cells(json.loads(zlib.decompress(base64.b64decode(record["cells"])))))

    def record(self) -> dict[str, str]:
        packed = zlib.compress(json.dumps([list(cell.values()) for cell in self.cells]).encode())
        return {"version": self.version, "cells": base64.b64encode(packed).decode()}


class NewerRelease(Exception):
    """The notebook was handed out by a later release than the one installed."""


@functools.cache
def installed_version() -> str:
    return importlib.metadata.version("opsviz")


@functools.cache
def first_release() -> dict[str, Handout]:
    packed = (Path(__file__).parent / "first_release.json.gz").read_bytes()
    notebooks = json.loads(gzip.decompress(packed))
    return {name: Handout("", _cells(rows)) for name, rows in notebooks.items()}


def record_path(path: Path) -> Path:
    return path.parent / RECORDS / f"{path.stem}.json"


def handout_of(path: Path, notebook: Notebook, current: Handout) -> Handout:
    """The notebook's own record, or else the known text that it is nearest to."""
    damaged = contextlib.suppress(KeyError, TypeError, ValueError, OSError, zlib.error)
    with damaged:
        return Handout.from_record(notebook["metadata"]["opsviz"])
    known = [first_release()[path.name]] if path.name in first_release() else []
    with damaged:
        known.insert(0, Handout.from_record(json.loads(record_path(path).read_bytes())))
    texts = set(map(text_of, notebook["cells"]))
    if not known and texts.isdisjoint(map(text_of, current.cells)):
        raise ValueError("it has the name of a notebook of the course, but none of its cells")
    return min([*known, current], key=lambda one: len(texts ^ set(map(text_of, one.cells))))


def handed_out(
    release: Notebook, cells: list[Cell] | None = None, metadata: dict[str, Any] | None = None
) -> Notebook:
    """The release with its record, and perhaps with a learner's cells and metadata."""
    record = Handout.of(release).record() | {"language": Spoken.language}
    metadata = release["metadata"] | (metadata or {}) | {"opsviz": record}
    return release | {"cells": cells or release["cells"], "metadata": metadata}


def notebook_bytes(notebook: Notebook) -> bytes:
    cells = [cell | {"source": cell["source"].splitlines(True)} for cell in notebook["cells"]]
    text = json.dumps(notebook | {"cells": cells}, ensure_ascii=False, indent=1, sort_keys=True)
    # Half of a surrogate pair has no UTF-8, and this writes it as JSON's own escape.
    return f"{text}\n".encode(errors="backslashreplace")


def text_of(cell: Cell) -> tuple[str, str]:
    """What counts as the same cell. Editors add and remove space at the ends of lines."""
    lines = (line.rstrip() for line in cell["source"].split("\n"))
    return cell["cell_type"], "\n".join(lines).strip("\n")


def _cells(rows: list[list[str]]) -> list[Cell]:
    return [dict(zip(("id", "cell_type", "source"), row, strict=True)) for row in rows]
