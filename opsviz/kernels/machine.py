"""Lists, counts and runs the tasks of any plan."""

import inspect
import math
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from opsviz import arguments
from opsviz.kernels import avg_pool, batch_norm, bilinear, nearest, scatter_mean
from opsviz.kernels.model import Boxes, Program, Stage, Task, Tensors, volume
from opsviz.tiling.plan import Plan

MAX_RUN_ELEMENTS = 2**25
MAX_RUN_STEPS = 500_000

PROGRAMS: dict[str, Callable[[Plan], Program]] = {
    "avg_pool_grad": avg_pool.program,
    "upsample_nearest2d_grad": nearest.program,
    "upsample_bilinear2d_grad": bilinear.program,
    "batch_norm_grad": batch_norm.program,
    "scatter_mean": scatter_mean.program,
    "scatter_mean_div": scatter_mean.div_program,
}


def program(plan: Plan) -> Program:
    if not isinstance(plan, Plan):
        raise ValueError(f"plan must be a Plan from opsviz.tiling, got {arguments.brief(plan)}")
    return PROGRAMS[plan.op](plan)


def tasks(plan: Plan, core: int | None = None) -> Iterator[Task]:
    """Lazily, what each core (or just `core`) reads and writes, stage by stage."""
    stages = program(plan).stages
    cores = range(plan.block_dim)
    if core is not None:
        core = arguments.whole("core", core, 0)
        cores = cores[core : core + 1]
    return (task for stage in stages for task in _tasks(stage, cores))


def workload(plan: Plan) -> dict[str, np.ndarray]:
    """Stage -> the elements of each of the `block_dim` cores. It never walks the tasks."""
    loads = {}
    for stage in program(plan).stages:
        busy = stage.loads()
        loads[stage.name] = np.zeros(plan.block_dim, np.int64)
        loads[stage.name][: len(busy)] = busy
    return loads


@np.errstate(all="ignore")
def run(plan: Plan, *inputs: Any, core_order: Iterable[int] | None = None, **named: Any) -> Any:
    """Compute the result task by task. Within a stage, cores take turns in `core_order`."""
    kernel = program(plan)
    _refuse_unrunnable(plan, kernel)
    cores = _order(core_order, plan.block_dim)
    try:
        inspect.signature(kernel.load).bind(*inputs, **named)
    except TypeError as error:
        wanted = ", ".join(inspect.signature(kernel.load).parameters)
        raise ValueError(f"a plan for {plan.op} runs on ({wanted}): {error}") from None
    given = kernel.load(*inputs, **named)
    memory = {
        # What no task writes stays NaN, so a gap in a plan cannot pass for a zero.
        name: given[name].reshape(view) if name in given else np.full(view, np.nan, np.float32)
        for name, view in kernel.views.items()
    }
    for stage in kernel.stages:
        for task in _tasks(stage, cores):
            stage.compute(task, _views(memory, task, task.reads), _views(memory, task, task.writes))
    return kernel.result(memory)


def _tasks(stage: Stage, cores: Iterable[int]) -> Iterator[Task]:
    for core in cores:
        for reads, writes in stage.boxes(core):
            box = writes[stage.counted] if stage.counted in writes else reads[stage.counted]
            yield Task(stage.name, core, reads, writes, stage.atomic, volume(box))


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


def _refuse_unrunnable(plan: Plan, kernel: Program) -> None:
    for defect in plan.defects:
        if defect.effect == "out_of_bounds":
            raise ValueError(f"this plan goes out of bounds, so it is not run. {defect.sentence}")
    advice = "use smaller shapes, or workload(plan), which works at any size"
    for name, view in kernel.views.items():
        if math.prod(view) > MAX_RUN_ELEMENTS:
            raise ValueError(
                f"{name} has {math.prod(view):,} elements and run's limit is "
                f"{MAX_RUN_ELEMENTS:,}; {advice}"
            )
    if kernel.steps > MAX_RUN_STEPS:
        raise ValueError(
            f"this plan takes {kernel.steps:,} steps and run's limit is {MAX_RUN_STEPS:,}; {advice}"
        )


def _views(memory: Tensors, task: Task, boxes: Boxes) -> Tensors:
    views = {}
    for name, box in boxes.items():
        tensor = memory[name]
        # NumPy would silently clip a slice that a core would really read or write.
        if any(side.start < 0 or side.stop > n for side, n in zip(box, tensor.shape, strict=True)):
            raise ValueError(
                f"core {task.core} goes out of bounds: {box} is not inside {name} {tensor.shape}"
            )
        views[name] = tensor[tuple(slice(side.start, side.stop) for side in box)]
    return views
