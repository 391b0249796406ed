"""Progress, read from saved notebooks. No code in them is run."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from opsviz.exercises import saved_text
from opsviz.words import say

Cell = dict[str, Any]
Notebook = dict[str, Any]

NOT_ATTEMPTED, FAILED, PASSED = STATUSES = ("not attempted", "failed", "passed")

_READ = ("text/plain", "text/html")
_CHECK = re.compile(r"""^[^#\n]*exercise\(\s*["'](\w+)["']\s*\)\s*\.check""", re.MULTILINE)
DEEPER = "deeper"  # the tag of the cell with which a lesson's main path ends
_STATUS = {"passed": PASSED, "failed": FAILED}


class Mark(NamedTuple):
    status: str = NOT_ATTEMPTED
    mistake: str = ""


class Assignment(NamedTuple):
    name: str
    lesson: str
    deeper: bool


@dataclass
class Progress:
    """One folder: the exercises that its lessons set, and the best result saved for each."""

    tasks: list[Assignment] = field(default_factory=list)
    marks: dict[str, Mark] = field(default_factory=dict)
    unreadable: dict[str, str] = field(default_factory=dict)
    titles: dict[str, str] = field(default_factory=dict)

    def mark(self, task: Assignment) -> Mark:
        return self.marks.get(task.name, Mark())

    def passed(self, tasks: Iterable[Assignment]) -> int:
        return sum(self.mark(task).status == PASSED for task in tasks)

    def next_task(self, tasks: list[Assignment]) -> Assignment | None:
        """Main paths come first, from the furthest lesson begun; then whatever was skipped."""
        begun = (task.lesson for task in tasks if self.mark(task).status != NOT_ATTEMPTED)
        furthest = max(begun, default="")
        left = (task for task in tasks if self.mark(task).status != PASSED)
        return min(left, key=lambda task: (task.deeper, task.lesson < furthest), default=None)


def read_progress(folder: Path) -> Progress:
    return read_notebooks(sorted(folder.glob("[!.]*.ipynb")))


def read_notebooks(paths: Iterable[Path]) -> Progress:
    """A result counts wherever it is saved, also in a learner's own cell or own notebook."""
    progress = Progress()
    tasks: dict[str, Assignment] = {}
    for path in paths:
        try:
            if not path.is_file():
                raise ValueError(say("it is not a file"))
            cells = parse_notebook(path.read_bytes())["cells"]
        except (ValueError, OSError) as error:
            progress.unreadable[path.name] = str(error)
            continue
        if re.fullmatch(r"\d\d_\w+", path.stem):
            if cells and cells[0]["source"].startswith("# "):
                progress.titles[path.stem] = cells[0]["source"][2:].partition("\n")[0]
            for task in _tasks(path.stem, cells):
                tasks.setdefault(task.name, task)
        for name, mark in (pair for cell in cells for pair in saved_marks(cell)):
            before = progress.marks.get(name, Mark())
            progress.marks[name] = max(before, mark, key=_rank)
    progress.tasks = list(tasks.values())
    return progress


def by_lesson(tasks: Iterable[Assignment]) -> dict[str, list[Assignment]]:
    lessons: dict[str, list[Assignment]] = {}
    for task in tasks:
        lessons.setdefault(task.lesson, []).append(task)
    return lessons


def parse_notebook(content: bytes) -> Notebook:
    """The notebook as JSON, with sources and shown text joined into strings, and CRLF as LF."""
    try:
        notebook = json.loads(content)
        if notebook["nbformat"] != 4:
            raise ValueError(say("its format is {nbformat}, not 4", nbformat=notebook["nbformat"]))
        notebook["metadata"] = {**notebook.get("metadata", {})}
        for cell in notebook["cells"]:
            if cell["cell_type"] not in ("code", "markdown", "raw"):
                raise ValueError(
                    say("it has a cell of type {cell_type!r}", cell_type=cell["cell_type"])
                )
            cell["source"] = re.sub(r"\r+\n", "\n", "".join(cell["source"]))
            cell["metadata"] = {**cell.get("metadata", {})}
            for output in cell.get("outputs", []):
                data = output.get("data", {})
                if "metadata" in output:
                    output["metadata"] = {**output["metadata"]}
                data |= {kind: "".join(data[kind]) for kind in _READ if kind in data}
                if "text" in output:
                    output["text"] = "".join(output["text"])
    except (ValueError, RecursionError) as error:
        raise ValueError(say("it is not a readable notebook: {error}", error=error)) from None
    except (KeyError, TypeError, AttributeError):
        raise ValueError(
            say("it is not a readable notebook: a part is missing or damaged")
        ) from None
    return notebook


def tags_of(cell: Cell) -> list[str]:
    tags = cell["metadata"].get("tags")
    return tags if isinstance(tags, list) else []


def checked_names(cell: Cell) -> list[str]:
    return _CHECK.findall(cell["source"]) if cell["cell_type"] == "code" else []


def saved_marks(cell: Cell) -> Iterator[tuple[str, Mark]]:
    """A cell that raised before its check has failed, unless the imports were simply not run."""
    for output in cell.get("outputs", []):
        if output.get("output_type") == "error" and "'exercise'" not in str(output.get("evalue")):
            yield from ((name, Mark(FAILED)) for name in checked_names(cell))
        saved = output.get("metadata", {}).get("opsviz")
        for verdict in [saved] if isinstance(saved, dict) else saved_text.verdicts(output):
            name, status, mistake = (
                str(verdict.get(key, "")) for key in ("name", "status", "mistake")
            )
            yield name, Mark(_STATUS.get(status, NOT_ATTEMPTED), mistake)


def _tasks(lesson: str, cells: list[Cell]) -> Iterator[Assignment]:
    deeper = False
    for cell in cells:
        deeper |= DEEPER in tags_of(cell) or saved_text.opens_deeper(cell)
        yield from (Assignment(name, lesson, deeper) for name in checked_names(cell))


def _rank(mark: Mark) -> tuple[int, bool]:
    return STATUSES.index(mark.status), bool(mark.mistake)
