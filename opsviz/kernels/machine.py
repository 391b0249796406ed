"""Runs any plan, core by core and tile by tile."""

import inspect
import math
from collections.abc import Iterable, Iterator
from itertools import islice, product
from typing import Any

import numpy as np

from opsviz import arguments
from opsviz.arguments import Shape
from opsviz.kernels.model import Boxes, Program
from opsviz.kernels.programs import program
from opsviz.tiling.plan import Plan
from opsviz.words import later, say

MAX_RUN_ELEMENTS = 2**25
MAX_RUN_STEPS = 500_000
NEVER_RUN = {
    "out_of_bounds": later("goes out of bounds"),
    "undefined": later("has no defined result"),
}

Memory = dict[str, np.ndarray]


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
    cores = range(plan.block_dim) if core_order is None else _order(core_order, plan.block_dim)
    memory = _memory(plan, kernel, inputs, named)

    for stage, core in product(kernel.stages, cores):
        for job in stage.jobs(core):
            results = job.compute(**_cells(memory, core, job.copy_in | job.in_ub))
            for name, cells in _cells(memory, core, job.copy_out).items():
                values = results[name] if isinstance(results, dict) else results
                if job.atomic:
                    np.add.at(cells, *values)
                else:
                    cells[...] = values

    for name in memory.keys() & kernel.gives:
        tensor = kernel.tensors[name]
        memory[name] = _seen_as(memory[name], tensor.shape).astype(tensor.dtype, copy=False)
    outputs = tuple(map(memory.get, kernel.gives))
    return outputs if len(outputs) > 1 else outputs[0]


def _memory(plan: Plan, kernel: Program, inputs: tuple, named: dict[str, Any]) -> Memory:
    signature = inspect.signature(kernel.load)
    try:
        signature.bind(*inputs, **named)
    except TypeError as error:
        wanted = ", ".join(signature.parameters)
        raise ValueError(
            say(
                "a plan for {op} runs on ({wanted}): {error}",
                op=plan.op,
                wanted=wanted,
                error=error,
            )
        ) from None
    # What no task writes stays NaN, so a gap in a plan cannot pass for a zero.
    memory = dict.fromkeys(kernel.tensors, np.empty(0, np.float32))
    for name, value in kernel.load(*inputs, **named).items():
        memory[name] = kernel.tensors[name].rounded(name, value)
    return {name: _seen_as(memory[name], view) for name, view in kernel.views.items()}


def _seen_as(tensor: np.ndarray, shape: Shape) -> np.ndarray:
    """A copy of the same memory under another shape. What lies past its end is NaN."""
    flat = tensor.ravel()[: math.prod(shape)]
    return np.append(flat, np.full(math.prod(shape) - flat.size, np.nan, flat.dtype)).reshape(shape)


def _cells(memory: Memory, core: int, boxes: Boxes) -> Memory:
    cells = {}
    for name, box in boxes.items():
        shape = memory[name].shape
        # NumPy would silently clip a slice that a core would really read or write.
        if any(side.start < 0 or side.stop > n for side, n in zip(box, shape, strict=True)):
            raise ValueError(
                say(
                    "core {core} goes out of bounds: {box} is not inside {name} {shape}",
                    core=core,
                    box=box,
                    name=name,
                    shape=shape,
                )
            )
        cells[name] = memory[name][tuple(slice(side.start, side.stop) for side in box)]
    return cells


def _order(core_order: Iterable[int], block_dim: int) -> Iterable[int]:
    if isinstance(core_order, Iterator):
        core_order = list(islice(core_order, block_dim + 1))
    order = arguments.wholes("core_order", core_order)
    if sorted(order) != list(range(block_dim)):
        given = arguments.brief(order)
        raise ValueError(
            say(
                "core_order must name cores 0 to {last} once each, got {given}",
                last=block_dim - 1,
                given=given,
            )
        )
    return order


def _refuse_defects(plan: Plan, faulty: bool) -> None:
    for defect in plan.defects:
        if defect.effect in NEVER_RUN:
            raise ValueError(
                say(
                    "this plan {never_run} (defect {defect.id!r}), so it is not run. "
                    "{defect.sentence}",
                    never_run=say(NEVER_RUN[defect.effect]),
                    defect=defect,
                )
            )
    for defect in plan.defects:
        if defect.effect == "wrong_result" and not faulty:
            raise ValueError(
                say(
                    "this plan has the defect {defect.id!r}, so its result would be wrong. "
                    "{defect.sentence} To see that result, pass faulty=True.",
                    defect=defect,
                )
            )


def _refuse_large(kernel: Program) -> None:
    advice = say("use smaller shapes, or workload(plan), which works at any size")
    for name, tensor in kernel.tensors.items():
        if (size := max(math.prod(tensor.shape), math.prod(tensor.view))) > MAX_RUN_ELEMENTS:
            raise ValueError(
                say(
                    "{name} has {size:,} elements and run's limit is {max_run_elements:,}; "
                    "{advice}",
                    name=name,
                    size=size,
                    max_run_elements=MAX_RUN_ELEMENTS,
                    advice=advice,
                )
            )
    if kernel.steps > MAX_RUN_STEPS:
        raise ValueError(
            say(
                "this plan has more steps than run's limit, {max_run_steps:,}; {advice}",
                max_run_steps=MAX_RUN_STEPS,
                advice=advice,
            )
        )
