"""Property-based testing of a whole operator: try many calls, then shrink the one that fails."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from opsviz import CHIPS, draw
from opsviz.draw import cards, palette
from opsviz.exercises.result import Miss
from opsviz.lessons.your_own_operator.trial import Call, Parts, Untraced
from opsviz.words import say

SMALLEST = Call(rows=1, width=1, cores=1, ub_bytes=256)
REAL_CHIPS = ("ascend910b", "ascend910b4", "ascend950")
RANDOM_CALLS = 40
WIDEST = 100_000


@dataclass(frozen=True, repr=False)
class Judgement:
    """`failures` leads from the first call that failed to the smallest."""

    title: str
    sentence: str
    picture: draw.Picture | None = None
    colour: str = palette.NEUTRAL
    failures: tuple[Call, ...] = ()

    def __repr__(self) -> str:
        return f"{self.title}\n{self.sentence}"

    def _repr_html_(self) -> str:
        parts = [f"<div>{_path(self.failures)._repr_html_()}</div>"] if self.failures else []
        parts.append(cards.paragraph(self.sentence))
        if self.picture:
            parts.append(self.picture._repr_html_())
        return cards.card(self.title, *parts, colour=self.colour)


def waiting(parts: Parts) -> Judgement | None:
    names = parts.unfinished()
    sentence = say("There is still a `...` in: {listed}.", listed=", ".join(names))
    return Judgement(say("○ Waiting for your three parts"), sentence) if names else None


def sweep(maths: Any, tiler: Any, kernel: Any, seed: int = 0) -> Judgement:
    """Whether the kernel, planned by the tiler, agrees with the maths on every call tried."""
    parts = Parts(maths, tiler, kernel)
    if unfinished := waiting(parts):
        return unfinished

    @cache
    def fault_of(call: Call) -> Miss | None:
        outcome = parts.run(call)
        return outcome if isinstance(outcome, Miss) else None

    tried = []
    for call in calls(parts, np.random.default_rng(seed)):
        tried.append(call)
        if isinstance(fault := fault_of(call), Untraced):
            title = say("○ Call {count} of the sweep is too long for the model", count=len(tried))
            return Judgement(title, fault.sentence)
        if fault:
            path = tuple(shrunk(call, fault_of))
            fault = fault_of(path[-1])
            assert fault
            title = say("✗ Call {count} of the sweep failed", count=len(tried))
            return Judgement(title, fault.sentence, fault.picture, palette.BAD, path)
    sentence = say(
        "No fault, and the kernel agrees with the maths. The real chips: {listed}.",
        listed=", ".join(REAL_CHIPS),
    )
    return Judgement(
        say("✓ Right on all {count} calls", count=len(tried)),
        sentence,
        _coverage(tried),
        palette.GOOD,
    )


def calls(parts: Parts, rng: np.random.Generator) -> Iterator[Call]:
    """Random calls on toy chips. Then, on toy and real chips, the edges of the tiler's choices."""
    for _ in range(RANDOM_CALLS):
        rows, width, cores, eighths = rng.integers((1, 1, 1, 32), (10, 130, 7, 128)).tolist()
        yield Call(rows, width, cores, 8 * eighths)
    yield SMALLEST
    real = [(CHIPS[name].vector_cores, CHIPS[name].ub_bytes) for name in REAL_CHIPS]
    for cores, ub_bytes in [(3, 512), *real]:
        yield Call(cores + 1, 5, cores, ub_bytes)
        plan = parts.plan(Call(2, WIDEST, cores, ub_bytes))
        tile = WIDEST if isinstance(plan, Miss) else min(max(plan[2], 2), WIDEST)
        for width in (tile - 1, tile, tile + 1, 2 * tile + 3):
            yield Call(2, width, cores, ub_bytes)


def shrunk(call: Call, fails: Callable[[Call], object]) -> Iterator[Call]:
    """Ever smaller failing calls, until none of the next smaller ones fails."""
    smaller: Call | None = call
    while smaller:
        yield smaller
        # A long row in a tiny UB is no simpler, and slow to trace.
        most = max(smaller.width / smaller.ub_bytes, 1)
        simpler = (one for one in _smaller(smaller) if one.width / one.ub_bytes <= most)
        smaller = next(filter(fails, simpler), None)


def _smaller(call: Call) -> Iterator[Call]:
    """The boldest cuts first. A row and UB shrink together too, as a fault may need their ratio."""
    for name, now, least in zip(Call._fields, call, SMALLEST, strict=True):
        if name == "width" and call.ub_bytes >= 2 * SMALLEST.ub_bytes:
            yield call._replace(width=call.width // 2 + 1, ub_bytes=call.ub_bytes // 2)
        halfway = (now - (now - least) // 2**cut for cut in range((now - least).bit_length()))
        for value in sorted({*range(least, min(least + 24, now)), *halfway}):
            yield call._replace(**{name: value})


def _path(path: tuple[Call, ...]) -> draw.Picture:
    rows = [(say("first failure"), *path[0]), (say("shrunk to"), *path[-1])]
    table = draw.table(("", *Call._fields), rows, tints={1: palette.BAD})
    return draw.Picture(table, say("{first} shrinks to {last}.", first=path[0], last=path[-1]))


def _coverage(tried: list[Call]) -> draw.Picture:
    real = {CHIPS[name].ub_bytes for name in REAL_CHIPS}
    rows = []
    for label, is_real in ((say("toy"), False), (say("real"), True)):
        group = np.array([call for call in tried if (call.ub_bytes in real) == is_real])
        spans = (
            say("{least:,} to {most:,}", least=column.min(), most=column.max())
            for column in group.T
        )
        rows.append((label, len(group), *spans))
    table = draw.table((say("chips"), say("calls"), *Call._fields), rows)
    return draw.Picture(table, say("What was tried."))
