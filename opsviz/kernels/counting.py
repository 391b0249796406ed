"""Who does what in a plan, and how many bytes that moves. Nothing here needs data."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from opsviz import arguments
from opsviz.kernels.model import Boxes, Program, Stage, volumes
from opsviz.kernels.programs import program
from opsviz.tiling.plan import Plan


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
        return f"<Traffic: {self.total_bytes:,} bytes; the least is {self.least_bytes:,}>"


def tasks(plan: Plan, core: int | None = None) -> Iterator[Task]:
    """Lazily, what each core (or just `core`) reads and writes, stage by stage."""
    kernel, cores = program(plan), range(plan.block_dim)
    if core is not None:
        core = arguments.whole("core", core, 0)
        cores = cores[core : core + 1]
    return (
        _task(kernel, stage, core, tile)
        for stage in kernel.stages
        for core in cores
        for tile in stage.tiles(core)
    )


def workload(plan: Plan) -> dict[str, np.ndarray]:
    """Stage -> the elements of each of the `block_dim` cores. It never walks the tasks."""
    return {stage.name: _by_core(plan, [stage.loads()]) for stage in program(plan).stages}


def traffic(plan: Plan) -> Traffic:
    """The bytes that upstream's kernel moves for this plan. It never walks the tasks."""
    kernel = program(plan)
    reads, writes = zip(*(stage.traffic() for stage in kernel.stages), strict=True)
    read, written = ([_bytes(kernel, counts) for counts in side] for side in (reads, writes))
    return Traffic(_by_core(plan, read), _by_core(plan, written), kernel.least_bytes)


def _task(kernel: Program, stage: Stage, core: int, tile: Any) -> Task:
    reads, writes = stage.copy_in(tile), stage.copy_out(tile)
    elements = volumes(reads | writes).get(stage.counted, 0)
    read, written = (_bytes(kernel, counts) for counts in stage.moved(tile))
    return Task(stage.name, core, reads, writes, stage.atomic, elements, read, written)


def _bytes(kernel: Program, counts: dict[str, Any]) -> Any:
    """As Python's integers, which cannot overflow."""
    return sum(np.asarray(n, object) * kernel.gm_bytes(name) for name, n in counts.items())


def _by_core(plan: Plan, stages: list[np.ndarray]) -> np.ndarray:
    """The total over some stages, each of which may leave the last cores idle."""
    totals = np.zeros(plan.block_dim, object)
    for counts in stages:
        totals[: len(counts)] += counts
    if totals.max() > arguments.INT64_MAX:
        raise ValueError("a core of this plan moves more than 2**63 - 1 bytes, the limit")
    return totals.astype(np.int64)
