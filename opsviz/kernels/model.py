"""The task model. A kernel is: for each tile of mine, copy in, compute, copy out."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from opsviz import arguments
from opsviz.arguments import Shape
from opsviz.tiling.plan import Plan
from opsviz.tiling.splits import Box

MAX_RUN_STEPS = 500_000

Boxes = Mapping[str, Box]
Tensors = dict[str, np.ndarray]
Counts = Mapping[str, Any]
"""Tensor name -> elements moved: one number, or an array with one entry a core."""


class Tensor(NamedTuple):
    view: Shape
    """The shape in which boxes see it."""
    element_bytes: int
    role: Literal["input", "output", "workspace", "ub"]


@dataclass(frozen=True)
class Task:
    """One tile of one core's work. If `atomic`, a write box means "may add to"."""

    stage: str
    core: int
    reads: Boxes
    writes: Boxes
    atomic: bool
    elements: int
    bytes_read: int
    bytes_written: int


class Stage(ABC):
    """Work that all cores do at once. A barrier lies between one stage and the next."""

    name: str
    counted: str
    """The tensor whose box is a task's `elements`: the box written, else the box read."""
    atomic = False

    @abstractmethod
    def tiles(self, core: int) -> Iterable[Any]:
        """This core's tiles, in order."""

    @abstractmethod
    def copy_in(self, tile: Any) -> Boxes:
        """The box of each tensor that a tile reads."""

    compute: Callable[..., Mapping[str, Any]]
    """(tile, each box read, by name) -> the values of each box written.

    An atomic stage gives (flat positions in the box, values to add there) instead.
    """

    @abstractmethod
    def copy_out(self, tile: Any) -> Boxes:
        """The box of each tensor that a tile writes."""

    def moved(self, tile: Any) -> tuple[Counts, Counts]:
        """The elements that a tile reads and writes: by default, each box once."""
        return volumes(self.copy_in(tile)), volumes(self.copy_out(tile))

    @abstractmethod
    def loads(self) -> np.ndarray:
        """Each core's `elements`, without walking its tiles. Cores past the end have none."""

    @abstractmethod
    def traffic(self) -> tuple[Counts, Counts]:
        """Each core's sum of `moved`, likewise."""


class Program(ABC):
    """A plan's kernel. Building one allocates nothing, so it is quick for any size."""

    plan: Plan
    tensors: Mapping[str, Tensor]
    stages: Sequence[Stage]

    load: Callable[..., Tensors]
    """The caller's inputs -> the tensors that exist before the first stage."""

    @abstractmethod
    def result(self, memory: Tensors) -> Any:
        """What the caller gets once the last stage is done."""

    @property
    def views(self) -> dict[str, Shape]:
        return {name: tensor.view for name, tensor in self.tensors.items()}

    @property
    def steps(self) -> int:
        """The number of tasks, counted no further than one past the limit of a run."""
        cores = range(self.plan.block_dim)
        tiles = chain.from_iterable(stage.tiles(core) for stage in self.stages for core in cores)
        return sum(1 for _ in islice(tiles, MAX_RUN_STEPS + 1))

    @property
    def least_bytes(self) -> int:
        """Each input read once, and each output written once."""
        ends = (tensor for tensor in self.tensors.values() if tensor.role in ("input", "output"))
        return sum(math.prod(tensor.view) * tensor.element_bytes for tensor in ends)

    def gm_bytes(self, name: str) -> int:
        """The traffic with global memory for one element. What stays in UB causes none."""
        tensor = self.tensors[name]
        return 0 if tensor.role == "ub" else tensor.element_bytes


def volume(box: Box) -> int:
    return math.prod(map(len, box))


def volumes(boxes: Boxes) -> dict[str, int]:
    return {name: volume(box) for name, box in boxes.items()}


def enclosing_box(cells: range, shape: Shape) -> Box:
    """The smallest box that holds a run of flat positions."""
    box = []
    for axis, length in enumerate(shape):
        inner = math.prod(shape[axis + 1 :])
        first, last = cells[0] // inner, cells[-1] // inner
        wraps = first // length != last // length
        box.append(range(length) if wraps else range(first % length, last % length + 1))
    return tuple(box)


def planned_input(name: str, value: ArrayLike, shape: Shape, dtype: str) -> np.ndarray:
    """An input as a core computes with it: rounded to the plan's dtype, then made float32."""
    tensor = arguments.shaped(name, arguments.floats(name, value), tuple(shape), "as planned")
    return tensor.astype(arguments.DTYPES[dtype], copy=False).astype(np.float32, copy=False)
