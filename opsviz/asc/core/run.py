"""What a kernel did, core by core."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from opsviz import arguments
from opsviz.asc.core.estimate import FAMILY, Estimate, Limit
from opsviz.asc.core.records import Array, Buffer, Fault, Log, Step
from opsviz.asc.core.schedule import Cost, Tariff, Timeline, schedule
from opsviz.asc.core.spans import Span
from opsviz.asc.language.source import Refused, Source
from opsviz.chip import Chip, chips_of, family_of
from opsviz.words import counted, say


class Truncation(NamedTuple):
    """A division of whole numbers that gave `result`, where Python would give another."""

    source: Source
    line: int
    written: str
    result: int


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    name: str
    chip: Chip
    arrays: dict[str, Array]
    logs: list[Log]
    faults: list[Fault]
    truncations: list[Truncation]
    kind: str  # as `Launch.kind`

    def __repr__(self) -> str:
        found = counted(len(self.faults), "fault") if self.faults else say("no fault")
        title = say(
            "<Trace of {name} on {cores}: {found}>",
            name=self.name,
            cores=counted(self.cores, "core"),
            found=found,
        )
        return "\n".join([title, *map(repr, self.faults)])

    @property
    def cores(self) -> int:
        return len(self.logs)

    @property
    def bytes_read(self) -> np.ndarray:
        return np.array([log.bytes_read for log in self.logs], np.int64)

    @property
    def bytes_written(self) -> np.ndarray:
        return np.array([log.bytes_written for log in self.logs], np.int64)

    @property
    def total_bytes(self) -> int:
        return sum(log.bytes_read + log.bytes_written for log in self.logs)

    @cached_property
    def least_bytes(self) -> int:
        """The traffic if each element that was read, or written, had moved once."""
        return sum(
            int(np.count_nonzero(self._cover(name, writes, None))) * array.dtype.sizeof()
            for name, array in self.arrays.items()
            for writes in (False, True)
            if any(self.spans(name, writes, range(self.cores)))
        )

    def steps(self, core: int = 0) -> list[Step]:
        return self._placed[self.core_number(core)].steps

    def buffers(self, core: int = 0) -> list[Buffer]:
        return self.logs[self.core_number(core)].buffers

    def span(self, core: int = 0) -> int:
        """The length of a core's timeline, in bytes of work. Overlap makes it shorter."""
        return max((step.stop for step in self.steps(core)), default=0)

    def reads(self, name: str, core: int | None = None) -> np.ndarray:
        """How often each element of an array was read, by one core or by all."""
        return self._cover(name, False, core)

    def writes(self, name: str, core: int | None = None) -> np.ndarray:
        """How often each element of an array was written or added to."""
        return self._cover(name, True, core)

    def runs(self, name: str, writes: bool, core: int) -> np.ndarray:
        """Each row that a core read or wrote, in order, as (first element, one past its last)."""
        size = self._array(name).dtype.sizeof()
        spans = self.spans(name, writes, [self.core_number(core)])
        rows = [np.add.outer(span.row_starts(), [0, span.length + size - 1]) for span in spans]
        return np.concatenate([np.empty((0, 2), np.int64), *rows]) // size

    def spans(self, name: str, writes: bool, cores: Iterable[int]) -> Iterator[Span]:
        """The bytes of an array that each step read or wrote."""
        array = self._array(name)
        for step in (step for core in cores for step in self.logs[core].steps):
            for access in step.accesses:
                if access.memory is array and (access.mode != "read") == writes:
                    yield from filter(None, [access.touched()])

    def core_number(self, core: int) -> int:
        return arguments.whole("core", core, 0, self.cores - 1)

    @cached_property
    def in_bytes(self) -> list[Timeline]:
        """Each core's timeline, if a step were as long as its bytes of work."""
        return schedule(self.logs, Tariff(lambda step: Cost(step.work)))

    @property
    def has_estimate(self) -> bool:
        return family_of(self.chip) == FAMILY

    @cached_property
    def estimate(self) -> Estimate:
        if not self.has_estimate:
            chips = arguments.either(map(repr, chips_of(FAMILY)))
            raise Refused(
                say(
                    "we have Huawei's figures only for the {family} family: trace on {chips}",
                    family=FAMILY,
                    chips=chips,
                )
            )
        cores = self.chip.cube_cores if self.kind == "cube" else self.chip.vector_cores
        return Estimate(self.logs, cores, self.kind)

    @property
    def microseconds(self) -> float:
        """An estimate from Huawei's published figures, and never a measurement."""
        return self.estimate.launch + self.estimate.work

    @cached_property
    def limit(self) -> Limit:
        return self.estimate.limit()

    @property
    def cube_blocks(self) -> int:
        """The blocks of 16×16×16 that the cube multiplied."""
        return sum(log.cube_blocks for log in self.logs)

    @property
    def cube_padding(self) -> float:
        """The share of those blocks' products that were padding."""
        products = sum(log.cube_products for log in self.logs)
        return 1 - products / (self.cube_blocks * 16**3) if products else 0.0

    @cached_property
    def _placed(self) -> list[Log]:
        for log, (starts, _, stops) in zip(self.logs, self.in_bytes, strict=True):
            for step, start, stop in zip(log.steps, starts, stops, strict=True):
                step.start, step.stop = int(start), int(stop)
        return self.logs

    def _array(self, name: str) -> Array:
        return self.arrays[arguments.exactly(say("the array's name"), name, self.arrays)]

    def _cover(self, name: str, writes: bool, core: int | None) -> np.ndarray:
        array = self._array(name)
        size, counts = array.dtype.sizeof(), np.zeros(array.shape, np.int32)
        cores = range(self.cores) if core is None else [self.core_number(core)]
        for span in self.spans(name, writes, cores):
            if span.grain(0) % size:  # Its rows split elements.
                span = Span(np.unique(span.addresses() // size) * size, size)
            cells, index = span.cells(counts.reshape(-1), 0, size)
            cells[index] += 1
        return counts
