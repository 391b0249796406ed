"""Lesson 22: whether a trace follows a plan, core by core."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np

from opsviz import asc, draw, kernels
from opsviz.asc.trace import Trace
from opsviz.draw import Figure, Picture
from opsviz.draw.grid import runs
from opsviz.exercises.result import Miss
from opsviz.tiling.plan import Plan
from opsviz.words import say


class Claim(NamedTuple):
    """One array that a kernel reads or writes, and the tensor of the plan's tasks that it is."""

    place: int
    """Its place among the kernel's arrays. The learner may rename them."""
    tensor: str
    side: Literal["reads", "writes"]
    axes: tuple[str, str]
    """What the array's rows and columns are called in a picture."""
    column_axes: int = 1
    exact: bool = True
    """False where the data decides which of a task's cells are touched."""

    def name(self, trace: Trace) -> str:
        return list(trace.arrays)[self.place]

    def traced(self, trace: Trace) -> np.ndarray:
        """For each core, which elements it touched."""
        counts = getattr(trace, self.side)
        return np.array([counts(self.name(trace), core) > 0 for core in range(trace.cores)])

    def planned(self, plan: Plan[Any], shape: tuple[int, ...]) -> np.ndarray:
        cells = np.zeros((plan.block_dim, *kernels.program(plan).views[self.tensor]), bool)
        for task in tasks_to_follow(plan):
            if box := getattr(task, self.side).get(self.tensor):
                cells[task.core][np.ix_(*box)] = True
        return cells.reshape(-1, *shape)

    def map(self, cells: np.ndarray, title: str, width: float = 270) -> Figure:
        """Each element in the colour of the last core that touches it."""
        last = len(cells) - 1 - cells[::-1].argmax(0)
        owners = np.where(cells.any(0), last, draw.NOBODY)
        owners = owners.reshape(-1, math.prod(owners.shape[-self.column_axes :]))
        return draw.box_map(
            (len(owners), owners.shape[1]),
            runs(owners),
            title=title,
            cell=(width, 30),
            fit=(width, 190),
            axes=self.axes,
        )

    def picture(self, trace: Trace) -> Picture:
        name = self.name(trace)
        title = (
            say("Which core reads {name}", name=name)
            if self.side == "reads"
            else say("Which core writes {name}", name=name)
        )
        traffic = draw.traffic_per_core({say("Bytes to and from GM"): trace}, width=380)
        return Picture(draw.row(self.map(self.traced(trace), title, 230), traffic, gap=24), title)


def tasks_to_follow(plan: Plan[Any]) -> list[kernels.Task]:
    """All of them, but batch norm's kernel stops when the sums are complete."""
    left_out = "dx" if plan.op == "batch_norm_grad" else ""
    return [task for task in kernels.tasks(plan) if task.stage != left_out]


def departure(trace: Trace, plan: Plan[Any], *touches: Claim) -> Miss | None:
    """The first element at which a core does other than its tasks say."""
    for touch in touches:
        traced, name = touch.traced(trace), touch.name(trace)
        planned = touch.planned(plan, traced.shape[1:])
        strays = np.argwhere(traced & ~planned)
        missed = np.argwhere(planned & ~traced & touch.exact)
        for core, *element in [*strays[:1].tolist(), *missed[:1].tolist()]:
            cell = f"{name}{element}"
            sentence = _departed(touch.side, bool(len(strays)), core, cell)
            titles = {
                "reads": say("The plan: which core reads {name}", name=name),
                "writes": say("The plan: which core writes {name}", name=name),
            }
            plan_map = touch.map(planned, titles[touch.side])
            maps = draw.row(plan_map, touch.map(traced, say("Your kernel")), gap=24)
            return Miss(sentence, Picture(maps, sentence))
    return None


def _departed(side: str, strayed: bool, core: int, cell: str) -> str:
    if side == "reads" and strayed:
        return say(
            "The values are right, but core {core} reads `{cell}`, against the plan.",
            core=core,
            cell=cell,
        )
    if side == "reads":
        return say(
            "The values are right, but core {core} never reads `{cell}`, against the plan.",
            core=core,
            cell=cell,
        )
    if strayed:
        return say(
            "The values are right, but core {core} writes `{cell}`, against the plan.",
            core=core,
            cell=cell,
        )
    return say(
        "The values are right, but core {core} never writes `{cell}`, against the plan.",
        core=core,
        cell=cell,
    )


def whole_buffers(trace: Trace) -> Miss | None:
    """A few single values are fine, such as a count for each line. So are indices and tables."""
    singles = sum(
        step.call in ("get_value", "set_value") and step.accesses[0].dtype == asc.float32
        for core in range(trace.cores)
        for step in trace.steps(core)
    )
    if singles <= max(math.prod(next(iter(trace.arrays.values())).shape) // 2, 64):
        return None
    return Miss(
        say(
            "The values are right, but `get_value` and `set_value` move {singles:,} of them one "
            "at a time. Copy whole runs, and compute on them with vector calls.",
            singles=singles,
        )
    )


DIVIDED = Claim(0, "sums", "writes", (say("line"), say("value")), exact=False)
SCATTERED = Claim(0, "src", "reads", (say("line"), say("value")))
BUCKET_SUMS = Claim(2, "sums", "writes", (say("bucket"), say("value")), exact=False)
BUCKET_COUNTS = Claim(3, "counts", "writes", (say("head"), say("bucket")), exact=False)
SUMMED = Claim(0, "dy", "reads", (say("row"), say("channel")))
NORM_WRITES = [
    Claim(4, "workspace", "writes", (say("row of both tables"), say("channel"))),
    Claim(5, "dbias", "writes", ("", say("channel"))),
    Claim(6, "dweight", "writes", ("", say("channel"))),
]
POOLED = Claim(1, "dx", "writes", (say("row"), say("column × channel")), column_axes=2)
RESIZED = Claim(1, "dx", "writes", (say("row, plane after plane"), say("column")))
