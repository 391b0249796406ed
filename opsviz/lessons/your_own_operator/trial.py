"""One call of a row-wise operator: its tiler plans, its kernel runs, and its maths judges."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from opsviz import Chip
from opsviz.asc.core.records import TooLong
from opsviz.asc.kernel import Kernel
from opsviz.asc.trace import Trace
from opsviz.exercises.attempt import attempt, describe, has_gap
from opsviz.exercises.compare import shown
from opsviz.exercises.kernel_puzzle import launch, what_is_wrong
from opsviz.exercises.result import Miss
from opsviz.words import say

TOLERANCE = 1e-4
ROW_SCALES = (1, 0.003, 3, 0)


class Call(NamedTuple):
    rows: int
    width: int
    cores: int
    ub_bytes: int


class Untraced(Miss):
    """The kernel may be right, but it is too long for the model."""


def some_rows(rows: int, width: int) -> np.ndarray:
    """The same for the same shape. The second row of each four is tiny, and the last is zero."""
    values = np.random.default_rng(0).normal(0.5, 1, size=(rows, width))
    return (values * np.resize(ROW_SCALES, (rows, 1))).astype(np.float32)


def form_fault(plan: Any) -> Miss | None:
    numbers = plan.tolist() if isinstance(plan, np.ndarray) else plan
    is_triple = isinstance(numbers, tuple | list) and len(numbers) == 3
    if is_triple and all(isinstance(number, int | np.integer) and number > 0 for number in plan):
        return None
    return Miss(
        say(
            "The tiler returned `{plan}`. It must return `(block_dim, share, tile)`: three "
            "integers, each at least 1.",
            plan=shown(plan),
        )
    )


class Parts(NamedTuple):
    maths: Callable[..., Any]
    tiler: Callable[..., Any]
    kernel: Kernel

    def unfinished(self) -> list[str]:
        if not (callable(self.maths) and callable(self.tiler) and isinstance(self.kernel, Kernel)):
            raise ValueError(
                say("give the maths, the tiler and the @asc.jit kernel, with no brackets")
            )
        return [name for name, part in self._asdict().items() if has_gap(part)]

    def plan(self, call: Call) -> list[int] | Miss:
        tried = attempt(self.tiler, call._asdict())
        if tried.error:
            return Miss(say("In the tiler: {error}", error=describe(tried.error, self.tiler)))
        return form_fault(tried.value) or [int(number) for number in tried.value]

    def run(self, call: Call) -> Trace | Miss:
        """The trace of a right run, or what is wrong."""
        x, plan = some_rows(call.rows, call.width), self.plan(call)
        if isinstance(plan, Miss):
            return plan
        block_dim, share, tile = plan
        told = say(
            "The tiler chose block_dim {block_dim:,}, share {share:,} and tile {tile:,}.",
            block_dim=block_dim,
            share=share,
            tile=tile,
        )
        if block_dim > call.cores:
            return Miss(say("{told} That is more cores than the chip has.", told=told))
        right = self._right(x)
        if isinstance(right, Miss):
            return right
        arguments = {"x": x, "y": np.full_like(x, np.nan), "rows": call.rows, "width": call.width}
        where = {"cores": block_dim, "chip": Chip(call.cores, 0, call.ub_bytes)}
        case = {**where, **arguments, "share": share, "tile": tile}
        run = launch(self.kernel, case)
        if isinstance(run.error, TooLong):
            return Untraced(say("{told} The model stopped: {error}", told=told, error=run.error))
        if miss := what_is_wrong(self.kernel, run, case, {"y": right}, TOLERANCE):
            return replace(miss, sentence=f"{told} {miss.sentence} {miss.cause}".strip())
        assert run.trace
        return run.trace

    def _right(self, x: np.ndarray) -> np.ndarray | Miss:
        tried = attempt(lambda x: np.asarray(self.maths(x), float), {"x": x})
        if tried.error:
            return Miss(say("In the maths: {error}", error=describe(tried.error, self.maths)))
        if tried.value.shape != x.shape or not np.isfinite(tried.value).all():
            return Miss(
                say(
                    "The maths returned `{value}`. It must give a finite number for each cell of "
                    "`x`, also in a row of zeros.",
                    value=shown(tried.value),
                )
            )
        return tried.value
