"""In an updated notebook, old and new cells interleave. Each must still find the names it needs."""

from collections.abc import Iterator
from dataclasses import dataclass

from opsviz.course.statements import Statement, answer_names
from opsviz.exercises.progress import Cell, checked_names


@dataclass(eq=False)
class Entry:
    """A cell, with its statements as they stood in the notebook that it came from.

    `is_work`: the learner wrote or changed it. `replaces`: the cell of the other notebook whose
    place it has taken.
    """

    cell: Cell
    statements: list[Statement]
    is_work: bool = False
    replaces: "Entry | None" = None

    def needs(self) -> dict[str, Statement | None]:
        reads = (pair for statement in self.statements for pair in statement.reads.items())
        return {name: source for name, source in reads if source not in self.statements}


class Scope:
    """What each name means so far, going down the updated notebook."""

    def __init__(self, saved: list[Entry], release: list[Entry]) -> None:
        self._saved = {statement: entry for entry in saved for statement in entry.statements}
        self._release = {statement: entry for entry in release for statement in entry.statements}
        self._answers = {name for one in self._release for name in answer_names(one.node)}
        self._defined: dict[str, Statement] = {}

    def asks(self, new: Entry) -> bool:
        """Whether the learner is meant to write in this cell of the release."""
        defined = {name for one in new.statements if not one.is_import for name in one.defines}
        return bool(checked_names(new.cell) or defined & {*self._answers, "guess"})

    def enter(self, entry: Entry) -> list[str]:
        """Passes a cell, and returns the statements that must be repeated before it."""
        needs = entry.needs()
        if entry.replaces and not entry.is_work and checked_names(entry.cell):
            # A check that was left alone still means the answer that was written above it.
            before = entry.replaces.needs()
            needs |= {name: before[name] for name in needs if self._is_work(before.get(name))}
        # Work in a release's cell takes the new helpers; other work, those it was written for.
        as_written = entry.is_work and not entry.replaces
        lines = [line for pair in needs.items() for line in self._repeat(*pair, as_written)]
        for statement in entry.statements:
            self._defined |= dict.fromkeys(statement.defines, statement)
        return lines

    def _repeat(self, name: str, wanted: Statement | None, as_written: bool) -> Iterator[str]:
        if wanted and not self._has(name, wanted, as_written):
            for read, earlier in wanted.reads.items():
                yield from self._repeat(read, earlier, as_written)
            self._defined |= dict.fromkeys(wanted.defines, wanted)
            yield wanted.text

    def _has(self, name: str, wanted: Statement, as_written: bool) -> bool:
        now = self._defined.get(name)
        if not now:
            return False
        if now.says_the_same(wanted) or (now.is_import and wanted.is_import):
            return True
        if wanted in self._saved:
            return now in self._release and not as_written and not self._is_work(wanted)
        if not self._is_work(now):
            return False
        home = self._release[wanted]
        return self._saved[now].replaces is home or (name in self._answers and self.asks(home))

    def _is_work(self, statement: Statement | None) -> bool:
        return statement in self._saved and self._saved[statement].is_work
