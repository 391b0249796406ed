"""A release's notebook with a learner's work carried into it."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from opsviz.course.handout import Handout, text_of
from opsviz.course.matching import origins
from opsviz.course.moved import lost_imports, modernised
from opsviz.course.scope import Entry, Scope
from opsviz.course.statements import statements
from opsviz.exercises.progress import NOT_ATTEMPTED, Cell, checked_names, saved_marks

KEPT_HEADING = "## Your work on cells that no longer exist"
YOUR_VERSION = "*You had changed the cell above. Your version, from before the update, follows.*"
NEW_VERSION = (
    "<details><summary>The update changed how the next cell is handed out. Your version is kept; "
    "open this to see the new one.</summary>\n\n````python\n{}\n````\n\n</details>"
)
LOST = "*The next cell will raise: opsviz no longer has {}. Its changelog says what to use.*"
REPEATED = "# Added by the update: the next cell relies on these lines."


@dataclass
class Saved:
    """A cell of the learner's notebook."""

    entry: Entry
    origin: Cell | None

    @property
    def has_result(self) -> bool:
        return any(mark.status != NOT_ATTEMPTED for _, mark in saved_marks(self.entry.cell))


class Merge:
    def __init__(self, cells: list[Cell], handout: Handout, release: list[Cell]) -> None:
        found = origins(cells, handout.cells)
        is_work = [
            not (old and _same_cell(cell, old)) for cell, old in zip(cells, found, strict=True)
        ]
        self.edited = any(is_work) or found != handout.cells
        self._lost = {name for cell in cells for name in lost_imports(cell["source"])}
        cells = [_carried(cell, old, handout) for cell, old in zip(cells, found, strict=True)]
        self.saved = list(map(Saved, map(Entry, cells, statements(cells), is_work), found))
        self.edited |= any(saved.has_result for saved in self.saved)
        self.release = list(map(Entry, release, statements(release)))
        self.scope = Scope([saved.entry for saved in self.saved], self.release)
        self._course_ids = {cell["id"] for cell in [*handout.cells, *release]}

    def cells(self) -> list[Cell]:
        entries = []
        for entry in list(self._arranged()):
            unmet = {name for name, origin in entry.needs().items() if not origin}
            if entry.is_work and (lost := sorted(unmet & self._lost)):
                entries.append(_note(LOST.format(", ".join(f"`{name}`" for name in lost))))
            if lines := self.scope.enter(entry):
                entries.append(_guarded(_code("\n".join([REPEATED, *lines]))))
            entries.append(entry)
        # Only the release's cells, and work in their places, have the course's ids.
        taken, fresh = set(self._course_ids), (f"yours-{n}" for n in itertools.count(1))
        for entry in entries:
            if not entry.replaces and entry not in self.release:
                while not _is_id(entry.cell.get("id")) or entry.cell["id"] in taken:
                    entry.cell["id"] = next(fresh)
                taken.add(entry.cell["id"])
        return [entry.cell for entry in entries]

    def _arranged(self) -> Iterator[Entry]:
        """A learner's own cell stays behind the nearest cell above it that lives on."""
        heirs = self._heirs()
        slots = [[new] for new in self.release]
        top: list[Entry] = []
        kept: list[Entry] = []
        slot = top
        for place, saved in enumerate(self.saved):
            entry = saved.entry
            if place in heirs:
                slot = slots[heirs[place]]
                slot[:] = self._joined(saved, slot[0])
            elif saved.origin and (entry.is_work or saved.has_result):
                kept.append(_guarded(entry))
            elif entry.cell["source"] == KEPT_HEADING:
                slot = kept
            elif entry.is_work:
                slot.append(_guarded(entry))
        yield from itertools.chain(top, *slots)
        if kept:
            yield from [_note(KEPT_HEADING), *kept]

    def _heirs(self) -> dict[int, int]:
        """A saved cell's place -> the place of the release's cell with its exercise or its id."""
        heirs: dict[int, int] = {}
        for key in (checked_names, lambda cell: [cell["id"]]):
            places = {name: n for n, new in enumerate(self.release) for name in key(new.cell)}
            for place, saved in enumerate(self.saved):
                for name in key(saved.origin) if saved.origin else []:
                    if name in places and places[name] not in heirs.values():
                        heirs.setdefault(place, places[name])
        return heirs

    def _joined(self, saved: Saved, new: Entry) -> list[Entry]:
        mine, origin = saved.entry, saved.origin
        assert origin
        metadata = mine.cell["metadata"] | new.cell["metadata"]
        if "slideshow" not in new.cell["metadata"]:
            metadata.pop("slideshow", None)
        if not mine.is_work or _same_cell(mine.cell, new.cell):
            cell = new.cell | {"metadata": metadata}
            if saved.has_result and checked_names(cell):
                cell |= {key: mine.cell[key] for key in ("outputs", "execution_count")}
            return [Entry(cell, new.statements, replaces=mine)]
        unchanged = text_of(origin) == text_of(new.cell)
        same_type = mine.cell["cell_type"] == new.cell["cell_type"]
        if not (same_type and (unchanged or self.scope.asks(new))):
            return [new, _note(YOUR_VERSION), _guarded(mine)]
        mine.cell |= {"id": new.cell["id"], "metadata": metadata}
        mine.replaces = new
        notes = [] if unchanged else [_note(NEW_VERSION.format(new.cell["source"]))]
        if notes and "slideshow" in metadata:
            notes[0].cell["metadata"]["slideshow"] = metadata.pop("slideshow")
        return [*notes, _guarded(mine)]


def _is_id(value: object) -> bool:
    return isinstance(value, str) and bool(re.fullmatch(r"[\w-]{1,64}", value, re.ASCII))


def _same_cell(cell: Cell, other: Cell) -> bool:
    return text_of(cell) == text_of(other) and not cell.get("attachments")


def _carried(cell: Cell, origin: Cell | None, handout: Handout) -> Cell:
    cell = cell | {"metadata": {k: v for k, v in cell["metadata"].items() if k != "id"}}
    if cell["cell_type"] != "code":
        return cell
    source = modernised(cell["source"], handout.is_first_release, origin["id"] if origin else "")
    return {"outputs": [], "execution_count": None} | cell | {"source": source}


def _guarded(entry: Entry) -> Entry:
    """With this tag, Run All goes on if the cell raises. Only running it would tell if it does."""
    if entry.cell["cell_type"] == "code":
        tags = entry.cell["metadata"].get("tags")
        tags = tags if isinstance(tags, list) else []
        if "raises-exception" not in tags:
            entry.cell["metadata"] = entry.cell["metadata"] | {"tags": [*tags, "raises-exception"]}
    return entry


def _note(text: str) -> Entry:
    return Entry({"cell_type": "markdown", "metadata": {}, "source": text}, [])


def _code(text: str) -> Entry:
    return Entry(
        _note(text).cell | {"cell_type": "code", "outputs": [], "execution_count": None}, []
    )
