"""Who does what in a plan, and how many bytes that moves. Nothing here needs data."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from opsviz import arguments
from opsviz.kernels.model import Boxes, Job, Program, Stage
from opsviz.kernels.programs import OPERATORS, program
from opsviz.tiling.plan import Plan
from opsviz.words import say

ROLES_COUNTED = "input", "output", "in place", "added to"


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


@dataclass(frozen=True, eq=False)
class Traffic:
    """Each core's bytes to and from global memory, and the least that any plan could move."""

    bytes_read: np.ndarray
    bytes_written: np.ndarray
    least_bytes: int

    @property
    def total_bytes(self) -> int:
        return sum(self.bytes_read.tolist()) + sum(self.bytes_written.tolist())

    def __repr__(self) -> str:
        return say(
            "<Traffic: {total_bytes:,} bytes; the least is {least_bytes:,}>",
            total_bytes=self.total_bytes,
            least_bytes=self.least_bytes,
        )


def tasks(plan: Plan, core: int | None = None) -> Iterator[Task]:
    """Lazily, what each core (or just `core`) reads and writes, stage by stage."""
    kernel, cores = program(plan), range(plan.block_dim)
    if core is not None:
        core = arguments.whole("core", core, 0)
        cores = cores[core : core + 1]
    jobs = ((stage, c, job) for stage, c in product(kernel.stages, cores) for job in stage.jobs(c))
    return (_task(plan, kernel, *job) for job in jobs)


def workload(plan: Plan) -> dict[str, np.ndarray]:
    """Stage -> the elements of each of the `block_dim` cores. It never walks the tasks."""
    return {stage.name: _by_core(plan, [stage.loads]) for stage in program(plan).stages}


def traffic(plan: Plan) -> Traffic:
    """The bytes that upstream's kernel moves for this plan. It never walks the tasks."""
    kernel = program(plan)
    stages = OPERATORS[plan.op].moved.by_stage(plan, kernel.stages[0].loads.astype(object))
    read, written = zip(*stages, strict=True)
    inputs, outputs, in_place, added_to = (_all_of(kernel, role) for role in ROLES_COUNTED)
    # Adding leaves empty buckets alone, so it need write no more than it reads.
    least = inputs + outputs + 2 * in_place + min(added_to, inputs)
    return Traffic(_by_core(plan, read), _by_core(plan, written), least)


def _task(plan: Plan, kernel: Program, stage: Stage, core: int, job: Job) -> Task:
    in_boxes = kernel.bytes_in(job.copy_in), kernel.bytes_in(job.copy_out)
    moved = OPERATORS[plan.op].moved.by_job(plan, job, *in_boxes)
    elements = stage.elements(job)
    return Task(stage.name, core, job.copy_in, job.copy_out, job.atomic, elements, *moved)


def _all_of(kernel: Program, role: str) -> int:
    names = [name for name, tensor in kernel.tensors.items() if tensor.role == role]
    return kernel.bytes_in({name: tuple(map(range, kernel.views[name])) for name in names})


def _by_core(plan: Plan, stages: Iterable[np.ndarray]) -> np.ndarray:
    """The total over some stages, each of which may leave the last cores idle."""
    totals = np.zeros(plan.block_dim, object)
    for counts in stages:
        totals[: len(counts)] += counts
    if totals.max() > arguments.INT64_MAX:
        raise ValueError(say("a core of this plan moves more than 2**63 - 1 bytes, the limit"))
    return totals.astype(np.int64)
