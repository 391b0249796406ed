"""The task model. A kernel yields, for each tile of one core: copy in, compute, copy out."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, Literal, NamedTuple

import numpy as np

from opsviz import arguments
from opsviz.arguments import Shape
from opsviz.tiling.splits import Box, length
from opsviz.words import say

Boxes = dict[str, Box]


class Job(NamedTuple):
    """The work on one tile. `compute` takes boxes' values by name, and gives those to copy out.

    `in_ub` names boxes that the core still holds from an earlier job, and need not copy in. An
    `atomic` copy out adds, and `compute` then gives (positions in the box, what to add there).
    """

    copy_in: Boxes
    compute: Callable[..., Any]
    copy_out: Boxes
    in_ub: Boxes = {}
    atomic: bool = False


@dataclass(frozen=True, eq=False)
class Stage:
    """Work that all cores do at once. A barrier lies between one stage and the next.

    `jobs(core)` is the kernel. `loads` is each core's elements of the tensor `counted`.
    """

    name: str
    jobs: Callable[[int], Iterable[Job]]
    loads: np.ndarray
    counted: str = "dx"
    steps_a_job: float = 1

    def elements(self, job: Job) -> int:
        box = (job.copy_in | job.copy_out).get(self.counted)
        return 0 if box is None else volume(box)

    @property
    def steps(self) -> int:
        """About how long it runs, in small jobs. Core 0's first jobs stand for the others."""
        size = max([1, *map(self.elements, islice(self.jobs(0), 2))])
        return math.ceil(sum(self.loads.tolist()) / size * self.steps_a_job)


class Operand(NamedTuple):
    """`view` is the shape in which boxes see it, if that is another."""

    shape: Shape
    dtype: str
    role: Literal["input", "output", "in place", "added to", "workspace", "unused"]
    view: Shape = ()

    @property
    def itemsize(self) -> int:
        return arguments.SIZES.get(self.dtype) or np.dtype(self.dtype).itemsize

    @property
    def numpy_dtype(self) -> np.dtype:
        if self.dtype != "bfloat16":
            return np.dtype(self.dtype)
        try:
            from ml_dtypes import bfloat16
        except ImportError:
            raise ValueError(
                say("running a bfloat16 plan needs ml_dtypes, which a browser lacks")
            ) from None
        return np.dtype(bfloat16)

    def rounded(self, name: str, value: Any) -> np.ndarray:
        """An input as a core computes with it: rounded to the dtype, then made float32."""
        if self.dtype == "int32":
            return arguments.shaped(name, value, self.shape, say("as planned"))
        tensor = arguments.shaped(
            name, arguments.floats(name, value), self.shape, say("as planned")
        )
        return tensor.astype(self.numpy_dtype, copy=False).astype(np.float32, copy=False)


@dataclass(frozen=True)
class Program:
    """A plan's tensors and stages. `load` names the caller's inputs, and `gives` the results."""

    tensors: dict[str, Operand]
    stages: Sequence[Stage]
    load: Callable[..., dict[str, Any]] = lambda dy: {"dy": dy}
    gives: tuple[str, ...] = ("dx",)

    @property
    def views(self) -> dict[str, Shape]:
        return {name: tuple(tensor.view or tensor.shape) for name, tensor in self.tensors.items()}

    @property
    def steps(self) -> int:
        return sum(stage.steps for stage in self.stages)

    def bytes_in(self, boxes: Boxes) -> int:
        sizes = (self.tensors[name].itemsize for name in boxes)
        return sum(size * volume(box) for size, box in zip(sizes, boxes.values(), strict=True))


def volume(box: Box) -> int:
    return math.prod(map(length, box))


def enclosing_box(cells: range, shape: Shape) -> Box:
    """The smallest box that holds a run of flat positions."""
    box = []
    for axis, size in enumerate(shape):
        inner = math.prod(shape[axis + 1 :])
        first, last = cells[0] // inner, cells[-1] // inner
        wraps = first // size != last // size
        box.append(range(size) if wraps else range(first % size, last % size + 1))
    return tuple(box)
