"""Runs any plan, core by core and tile by tile."""

import inspect
import math
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from opsviz import arguments
from opsviz.kernels.model import MAX_RUN_STEPS, Boxes, Program, Stage, Tensors, seen_as
from opsviz.kernels.programs import program
from opsviz.tiling.plan import Plan

MAX_RUN_ELEMENTS = 2**25
NEVER_RUN = {"out_of_bounds": "goes out of bounds", "undefined": "has no defined result"}


@np.errstate(all="ignore")
def run(
    plan: Plan,
    *inputs: Any,
    core_order: Iterable[int] | None = None,
    faulty: bool = False,
    **named: Any,
) -> Any:
    """The result, task by task. `faulty` asks for it even if a defect makes it wrong."""
    kernel = program(plan)
    _refuse_defects(plan, arguments.flag("faulty", faulty))
    _refuse_large(kernel)
    cores = _order(core_order, plan.block_dim)
    memory = _memory(kernel, inputs, named)
    for stage in kernel.stages:
        for core in cores:
            for tile in stage.tiles(core):
                _run_tile(stage, core, tile, memory)
    return kernel.result(memory)


def _run_tile(stage: Stage, core: int, tile: Any, memory: Tensors) -> None:
    reads = _views(memory, core, stage.copy_in(tile))
    writes = _views(memory, core, stage.copy_out(tile))
    results = stage.compute(tile, **reads)
    for name, cells in writes.items():
        if stage.atomic:
            np.add.at(cells, *results[name])
        else:
            cells[...] = results[name]


def _memory(kernel: Program, inputs: tuple[Any, ...], named: dict[str, Any]) -> Tensors:
    try:
        inspect.signature(kernel.load).bind(*inputs, **named)
    except TypeError as error:
        wanted = ", ".join(inspect.signature(kernel.load).parameters)
        raise ValueError(f"a plan for {kernel.plan.op} runs on ({wanted}): {error}") from None
    given, nothing = kernel.load(*inputs, **named), np.empty(0, np.float32)
    # What no task writes stays NaN, so a gap in a plan cannot pass for a zero.
    return {name: seen_as(given.get(name, nothing), view) for name, view in kernel.views.items()}


def _views(memory: Tensors, core: int, boxes: Boxes) -> Tensors:
    views = {}
    for name, box in boxes.items():
        tensor = memory[name]
        # NumPy would silently clip a slice that a core would really read or write.
        if any(side.start < 0 or side.stop > n for side, n in zip(box, tensor.shape, strict=True)):
            raise ValueError(
                f"core {core} goes out of bounds: {box} is not inside {name} {tensor.shape}"
            )
        views[name] = tensor[tuple(slice(side.start, side.stop) for side in box)]
    return views


def _order(core_order: Iterable[int] | None, block_dim: int) -> Iterable[int]:
    if core_order is None:
        return range(block_dim)
    if isinstance(core_order, Iterator):
        core_order = list(islice(core_order, block_dim + 1))
    order = arguments.wholes("core_order", core_order)
    if sorted(order) != list(range(block_dim)):
        raise ValueError(
            f"core_order must name cores 0 to {block_dim - 1} once each, "
            f"got {arguments.brief(order)}"
        )
    return order


def _refuse_defects(plan: Plan, faulty: bool) -> None:
    for defect in plan.defects:
        if defect.effect in NEVER_RUN:
            raise ValueError(
                f"this plan {NEVER_RUN[defect.effect]} (defect {defect.id!r}), so it is not run. "
                f"{defect.sentence}"
            )
    for defect in plan.defects:
        if defect.effect == "wrong_result" and not faulty:
            raise ValueError(
                f"this plan has the defect {defect.id!r}, so its result would be wrong. "
                f"{defect.sentence} To see that result, pass faulty=True."
            )


def _refuse_large(kernel: Program) -> None:
    advice = "use smaller shapes, or workload(plan), which works at any size"
    for name, tensor in kernel.tensors.items():
        if (size := max(math.prod(tensor.shape), math.prod(tensor.view))) > MAX_RUN_ELEMENTS:
            raise ValueError(
                f"{name} has {size:,} elements and run's limit is {MAX_RUN_ELEMENTS:,}; {advice}"
            )
    if kernel.steps > MAX_RUN_STEPS:
        raise ValueError(f"this plan has more steps than run's limit, {MAX_RUN_STEPS:,}; {advice}")
