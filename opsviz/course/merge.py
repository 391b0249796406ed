"""A release's notebook with a learner's work carried into it."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from opsviz.course.handout import Handout, text_of
from opsviz.course.matching import origins
from opsviz.course.moved import modernised
from opsviz.course.statements import Statement, answer_names, statements
from opsviz.exercises.progress import NOT_ATTEMPTED, Cell, checked_names, saved_marks

KEPT_HEADING = "## Your work on cells that no longer exist"
YOUR_VERSION = "*You had changed the cell above. Your version, from before the update, follows.*"
NEW_VERSION = (
    "<details><summary>The update changed how the next cell is handed out. Your version is kept; "
    "open this to see the new one.</summary>\n\n````python\n{}\n````\n\n</details>"
)
REPEATED = "# Added by the update: the next cell relies on these lines."


@dataclass
class Entry:
    """A cell of the result, with its statements as they stood in the notebook that it came from."""

    cell: Cell
    statements: list[Statement]
    is_work: bool = False
    stands_for: Cell | None = None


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
        cells = [_carried(cell, old, handout) for cell, old in zip(cells, found, strict=True)]
        self.saved = list(map(Saved, map(Entry, cells, statements(cells), is_work), found))
        self.edited |= any(saved.has_result for saved in self.saved)
        self.release = list(map(Entry, release, statements(release)))
        self.answers = {
            name for new in self.release for s in new.statements for name in answer_names(s.node)
        }
        self._work = {id(saved.entry.cell) for saved in self.saved if saved.entry.is_work}
        self._old_ids = {cell["id"] for cell in handout.cells}
        self._before: dict[int, Entry] = {}

    def cells(self) -> list[Cell]:
        """Only the release's cells, and answers in their places, keep the course's ids."""
        entries = list(self._arranged())
        official = {id(e.cell) for e in entries if e.stands_for or not e.is_work and "id" in e.cell}
        taken = {new.cell["id"] for new in self.release} | self._old_ids
        cells = list(self._supported(entries))
        fresh = (f"yours-{number}" for number in itertools.count(1))
        for cell in cells:
            if id(cell) not in official:
                while not _is_id(cell.get("id")) or cell["id"] in taken:
                    cell["id"] = next(fresh)
                taken.add(cell["id"])
        return cells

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
                entry.is_work = True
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
            self._before[id(cell)] = mine
            return [Entry(cell, new.statements)]
        unchanged = text_of(origin) == text_of(new.cell)
        if mine.cell["cell_type"] != new.cell["cell_type"] or not (unchanged or self._asks(new)):
            return [new, _note(YOUR_VERSION), _guarded(mine)]
        mine.cell |= {"id": new.cell["id"], "metadata": metadata}
        mine.stands_for = new.cell
        notes = [] if unchanged else [_note(NEW_VERSION.format(new.cell["source"]))]
        if notes and "slideshow" in metadata:
            notes[0].cell["metadata"]["slideshow"] = metadata.pop("slideshow")
        return [*notes, _guarded(mine)]

    def _asks(self, new: Entry) -> bool:
        """Whether the learner is meant to write in this cell: an answer, or a guess."""
        defined = {name for s in new.statements if not s.is_import for name in s.defines}
        return bool(checked_names(new.cell) or defined & {*self.answers, "guess"})

    def _supported(self, entries: list[Entry]) -> Iterator[Cell]:
        """Old and new cells now interleave. Where one would miss a definition, it is repeated."""
        standing_in = {id(e.cell): e.stands_for for e in entries if e.stands_for}
        defined: dict[str, Statement] = {}

        def suits(now: Statement, wanted: Statement, name: str, as_written: bool) -> bool:
            if now is wanted or now.says_the_same(wanted) or (now.is_import and wanted.is_import):
                return True
            if id(wanted.cell) in self._work:
                return False
            if id(now.cell) in self._work:
                is_answer = name in self.answers and not as_written
                return is_answer or standing_in.get(id(now.cell)) is wanted.cell
            return not as_written

        def repeat(name: str, wanted: Statement | None, as_written: bool) -> Iterator[str]:
            if wanted and not (name in defined and suits(defined[name], wanted, name, as_written)):
                for read, earlier in wanted.reads.items():
                    yield from repeat(read, earlier, as_written)
                defined.update(dict.fromkeys(wanted.defines, wanted))
                yield wanted.text

        for entry in entries:
            # An answer takes the release's helpers; any other work, those it was written for.
            as_written = entry.is_work and not entry.stands_for
            lines = [
                line
                for name, wanted in self._needs(entry).items()
                for line in repeat(name, wanted, as_written)
            ]
            if lines:
                yield _guarded(Entry(_code("\n".join([REPEATED, *lines])), [])).cell
            for statement in entry.statements:
                defined.update(dict.fromkeys(statement.defines, statement))
            yield entry.cell

    def _needs(self, entry: Entry) -> dict[str, Statement | None]:
        """A check that the learner left alone still means the answer that they wrote above it."""
        needs = _from_outside(entry.statements)
        before = self._before.get(id(entry.cell))
        if before and checked_names(entry.cell):
            for name, old in _from_outside(before.statements).items():
                if name in needs and old and id(old.cell) in self._work and not old.is_import:
                    needs[name] = old
        return needs


def _from_outside(cell: list[Statement]) -> dict[str, Statement | None]:
    reads = (pair for statement in cell for pair in statement.reads.items())
    return {name: source for name, source in reads if source not in cell}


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


def _code(text: str) -> Cell:
    return _note(text).cell | {"cell_type": "code", "outputs": [], "execution_count": None}
