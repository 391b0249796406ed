"""A release's notebook with a learner's work carried into it. No code of theirs is changed."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from opsviz.course.answers import asking
from opsviz.course.handout import Handout, text_of
from opsviz.course.matching import origins
from opsviz.exercises import saved_text
from opsviz.exercises.progress import NOT_ATTEMPTED, Cell, checked_names, saved_marks, tags_of
from opsviz.words import later, say

KEPT = "kept-work"  # the tag of the heading under which work on deleted cells goes
KEPT_HEADING = later("## Your work on cells that no longer exist")
YOUR_VERSION = later(
    "*You had changed the cell above. Your version, from before the update, follows.*"
)
NEW_VERSION = later(
    "The update changed how the next cell is handed out. Your version is kept; open this to see "
    "the new one."
)


@dataclass
class Saved:
    """A cell of the learner's notebook, and the cell of the handout that it began as."""

    cell: Cell
    origin: Cell | None

    @property
    def is_work(self) -> bool:
        return not (self.origin and _same_cell(self.cell, self.origin))

    @property
    def has_result(self) -> bool:
        return any(mark.status != NOT_ATTEMPTED for _, mark in saved_marks(self.cell))


class Merge:
    def __init__(self, cells: list[Cell], handout: Handout, release: list[Cell]) -> None:
        found = origins(cells, handout.cells)
        self.saved, self.release = list(map(Saved, map(_carried, cells), found)), release
        self.edited = found != handout.cells or any(s.is_work or s.has_result for s in self.saved)
        self._asking = asking(release)
        # Only the release's cells, and work in their places, have the course's ids.
        self._taken = {cell["id"] for cell in [*handout.cells, *release]}

    def cells(self) -> list[Cell]:
        """A learner's own cell stays behind the nearest cell above it that lives on."""
        heirs = self._heirs()
        slots = [[new] for new in self.release]
        top: list[Cell] = []
        kept: list[Cell] = []
        slot = top
        for place, saved in enumerate(self.saved):
            if place in heirs:
                slot = slots[heirs[place]]
                slot[:] = self._joined(saved, slot[0])
            elif saved.origin and (saved.is_work or saved.has_result):
                kept.append(self._own(saved.cell))
            elif KEPT in tags_of(saved.cell) or saved_text.opens_kept_work(saved.cell):
                slot = kept
            elif saved.is_work:
                slot.append(self._own(saved.cell))
        heading = [self._note(say(KEPT_HEADING), tags=[KEPT])] if kept else []
        return [*itertools.chain(top, *slots), *heading, *kept]

    def _heirs(self) -> dict[int, int]:
        """A saved cell's place -> the place of the release's cell with its exercise or its id."""
        heirs: dict[int, int] = {}
        for key in (checked_names, lambda cell: [cell["id"]]):
            places = {name: n for n, new in enumerate(self.release) for name in key(new)}
            for place, saved in enumerate(self.saved):
                for name in key(saved.origin) if saved.origin else []:
                    if name in places and places[name] not in heirs.values():
                        heirs.setdefault(place, places[name])
        return heirs

    def _joined(self, saved: Saved, new: Cell) -> Iterator[Cell]:
        mine, origin = saved.cell, saved.origin
        assert origin
        theirs = {k: v for k, v in mine["metadata"].items() if k not in ("slideshow", "translates")}
        metadata = theirs | new["metadata"]
        unchanged = text_of(origin) == text_of(new)
        if not saved.is_work or _same_cell(mine, new):
            result = (
                ("outputs", "execution_count") if saved.has_result and checked_names(new) else ()
            )
            yield new | {"metadata": metadata} | {key: mine[key] for key in result}
        elif mine["cell_type"] == new["cell_type"] and (unchanged or new["id"] in self._asking):
            if not unchanged:
                slide = {"slideshow": metadata.pop("slideshow")} if "slideshow" in metadata else {}
                code = f"````python\n{new['source']}\n````"
                folded = f"<details><summary>{say(NEW_VERSION)}</summary>\n\n{code}\n\n</details>"
                yield self._note(folded, **slide)
            yield _guarded(mine | {"id": new["id"], "metadata": metadata})
        else:
            yield from (new, self._note(say(YOUR_VERSION)), self._own(mine))

    def _own(self, cell: Cell) -> Cell:
        names = itertools.chain([cell.get("id")], (f"yours-{n}" for n in itertools.count(1)))
        name = next(name for name in names if _is_id(name) and name not in self._taken)
        self._taken.add(name)
        return _guarded(cell | {"id": name})

    def _note(self, text: str, **metadata: object) -> Cell:
        return self._own({"cell_type": "markdown", "metadata": metadata, "source": text})


def _is_id(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[\w-]{1,64}", value, re.ASCII))


def _same_cell(cell: Cell, other: Cell) -> bool:
    return text_of(cell) == text_of(other) and not cell.get("attachments")


def _carried(cell: Cell) -> Cell:
    cell = cell | {"metadata": {k: v for k, v in cell["metadata"].items() if k != "id"}}
    return {"outputs": [], "execution_count": None} | cell if cell["cell_type"] == "code" else cell


def _guarded(cell: Cell) -> Cell:
    """With this tag, Run All goes on if the cell raises. Only running it would tell if it does."""
    if cell["cell_type"] != "code" or "raises-exception" in tags_of(cell):
        return cell
    return cell | {"metadata": cell["metadata"] | {"tags": [*tags_of(cell), "raises-exception"]}}
