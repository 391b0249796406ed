"""The task model that every operator's kernel is written in."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from opsviz import arguments
from opsviz.arguments import Shape
from opsviz.tiling.splits import Box

Boxes = Mapping[str, Box]
Tensors = dict[str, np.ndarray]


@dataclass(frozen=True)
class Task:
    """One piece of one core's work. If `atomic`, a write box means "may add to"."""

    stage: str
    core: int
    reads: Boxes
    writes: Boxes
    atomic: bool
    elements: int


@dataclass(frozen=True)
class Stage:
    """Work that all cores do at once. A barrier lies between one stage and the next."""

    name: str
    counted: str
    """The tensor whose box is a task's `elements`: the box written, else the box read."""
    boxes: Callable[[int], Iterable[tuple[Boxes, Boxes]]]
    """core -> the (reads, writes) of each of its tasks."""
    loads: Callable[[], np.ndarray]
    """Each core's elements, in closed form. Cores past the end have none."""
    compute: Callable[[Task, Tensors, Tensors], None]
    """(task, what it reads, what it writes). It sees the task's boxes and nothing else."""
    atomic: bool = False


@dataclass(frozen=True)
class Program:
    """A plan's kernel. Building one allocates nothing, so it is quick for any size."""

    views: Mapping[str, Shape]
    """The shape in which the boxes see each tensor. The workspace is a tensor too."""
    stages: tuple[Stage, ...]
    steps: int
    """About how long a run takes, counted in small tasks."""
    load: Callable[..., Tensors]
    """The caller's inputs -> the tensors that exist before the first stage."""
    result: Callable[[Tensors], Any]


def volume(box: Box) -> int:
    return math.prod(map(len, box))


def whole_box(shape: Shape) -> Box:
    return tuple(map(range, shape))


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
