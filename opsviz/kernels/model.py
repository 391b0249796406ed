"""The task model. A kernel is: for each tile of mine, copy in, compute, copy out.

A stage's first four methods are the kernel. The others only count its work, without any data.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, islice
from typing import Any, Generic, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from opsviz import arguments
from opsviz.arguments import Shape
from opsviz.tiling.plan import Plan
from opsviz.tiling.splits import Box

MAX_RUN_STEPS = 500_000

Layout = TypeVar("Layout", bound=Any)
Boxes = dict[str, Box]
Tensors = dict[str, np.ndarray]
Moved = tuple[dict[str, Any], dict[str, Any]]
"""The elements read and written, by tensor: numbers, or arrays with one entry a core."""


class Stage(ABC, Generic[Layout]):
    """Work that all cores do at once. A barrier lies between one stage and the next."""

    name = "dx"
    counted = "dx"
    """The tensor whose box is a task's `elements`: the box written, else the box read."""
    atomic = False

    def __init__(self, layout: Layout) -> None:
        self.layout = layout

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

    def moved(self, tile: Any) -> Moved:
        """The elements that a tile reads and writes: by default, each box once."""
        return volumes(self.copy_in(tile)), volumes(self.copy_out(tile))

    def merged(self, core: int) -> Iterable[Any]:
        """For the default `traffic`: a few tiles that move as much as all of this core's."""
        return self.tiles(core)

    def traffic(self) -> Moved:
        """Each core's sum of `moved`, at any size. By default, equal shares move the same."""
        shares = self.layout.shares.loads()
        totals: Moved = {}, {}
        for size, core in zip(*np.unique(shares, return_index=True), strict=True):
            alike = (shares == size).astype(object)  # Python's integers, which cannot overflow
            for tile in self.merged(int(core)):
                for total, counts in zip(totals, self.moved(tile), strict=True):
                    total |= {name: total.get(name, 0) + alike * n for name, n in counts.items()}
        return totals

    def loads(self) -> np.ndarray:
        """Each core's `elements`. Cores past the end have none."""
        reads, writes = self.traffic()
        return (reads | writes)[self.counted]


class Tensor(NamedTuple):
    shape: Shape
    dtype: str
    role: Literal["input", "output", "workspace", "ub"]
    view: Shape = ()
    """The shape in which boxes see it, if that is another."""

    def rounded(self, name: str, value: ArrayLike) -> np.ndarray:
        """An input as a core computes with it: rounded to the dtype, then made float32."""
        tensor = arguments.shaped(name, arguments.floats(name, value), self.shape, "as planned")
        return tensor.astype(self.dtype, copy=False).astype(np.float32, copy=False)


class Program:
    """A plan's kernel. Building one allocates nothing, so it is quick for any size."""

    plan: Plan
    tensors: dict[str, Tensor]
    stages: Sequence[Stage]

    def load_dy(self, dy: ArrayLike) -> Tensors:
        return {"dy": self.tensors["dy"].rounded("dy", dy)}

    load: Callable[..., Tensors] = load_dy
    """The caller's inputs -> the tensors that exist before the first stage."""

    def result(self, memory: Tensors) -> Any:
        """The output, or a tuple of several, in the caller's shapes and dtypes."""
        outputs = tuple(
            seen_as(memory[name], tensor.shape).astype(tensor.dtype, copy=False)
            for name, tensor in self.tensors.items()
            if tensor.role == "output"
        )
        return outputs if len(outputs) > 1 else outputs[0]

    @property
    def views(self) -> dict[str, Shape]:
        return {name: tuple(tensor.view or tensor.shape) for name, tensor in self.tensors.items()}

    @property
    def steps(self) -> int:
        """The number of tasks, counted no further than one past the limit of a run."""
        cores = range(self.plan.block_dim)
        tiles = chain.from_iterable(stage.tiles(core) for stage in self.stages for core in cores)
        return sum(1 for _ in islice(tiles, MAX_RUN_STEPS + 1))

    @property
    def least_bytes(self) -> int:
        """Each input read once, and each output written once."""
        ends = (name for name, tensor in self.tensors.items() if tensor.role in ("input", "output"))
        return sum(math.prod(self.views[name]) * self.gm_bytes(name) for name in ends)

    def gm_bytes(self, name: str) -> int:
        """The traffic with global memory for one element. What stays in UB causes none."""
        tensor = self.tensors[name]
        return 0 if tensor.role == "ub" else np.dtype(tensor.dtype).itemsize


def volume(box: Box) -> int:
    return math.prod(map(len, box))


def volumes(boxes: Boxes) -> dict[str, int]:
    return {name: volume(box) for name, box in boxes.items()}


def seen_as(tensor: np.ndarray, shape: Shape) -> np.ndarray:
    """A copy of the same memory under another shape. What lies past its end is NaN."""
    flat = tensor.ravel()[: math.prod(shape)]
    return np.append(flat, np.full(math.prod(shape) - flat.size, np.nan, flat.dtype)).reshape(shape)
