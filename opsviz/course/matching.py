"""Which cell of the handout each of a learner's cells began as."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher

from opsviz.course.handout import text_of
from opsviz.exercises.progress import Cell, checked_names

_DEFINED = re.compile(r"^def (\w+)", re.MULTILINE)
_COMPARED = 4000


def origins(cells: list[Cell], handout: list[Cell]) -> list[Cell | None]:
    """None marks a learner's own cell. The surest evidence is used first."""
    found: list[Cell | None] = [None] * len(cells)
    free = dict(enumerate(handout))
    rules: list[Callable[[Cell, Cell], bool]] = [_same_id, _same_text, _same_job, _alike]
    for related in rules:
        pairs = [
            (-_likeness(cell, old), place, number)
            for place, cell in enumerate(cells)
            for number, old in free.items()
            if found[place] is None and related(cell, old)
        ]
        for _, place, number in sorted(pairs):
            if found[place] is None and number in free:
                found[place] = free.pop(number)
    return found


def _same_id(cell: Cell, old: Cell) -> bool:
    """Colab keeps the id in the cell's metadata."""
    return old["id"] in (cell.get("id"), cell["metadata"].get("id"))


def _same_text(cell: Cell, old: Cell) -> bool:
    return text_of(cell) == text_of(old)


def _same_job(cell: Cell, old: Cell) -> bool:
    """Both check the same exercise, or define the same function."""
    return not _jobs(cell).isdisjoint(_jobs(old))


def _jobs(cell: Cell) -> set[str]:
    functions = _DEFINED.findall(cell["source"]) if cell["cell_type"] == "code" else []
    return {*checked_names(cell), *(f"def {name}" for name in functions)}


def _alike(cell: Cell, old: Cell) -> bool:
    if cell["cell_type"] != old["cell_type"]:
        return False
    return old["source"].strip() in cell["source"] or _likeness(cell, old) > 0.6


def _likeness(cell: Cell, old: Cell) -> float:
    if cell["source"] == old["source"]:
        return 1
    mine, theirs = (re.findall(r"\w+", one["source"][:_COMPARED]) for one in (cell, old))
    return SequenceMatcher(None, mine, theirs).ratio()
