"""What a kernel did, core by core."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from opsviz import arguments
from opsviz.asc import pictures
from opsviz.asc.records import Array, Buffer, Fault, Log, Step
from opsviz.chip import Chip
from opsviz.draw import Picture, show_traffic
from opsviz.words import counted


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    name: str
    chip: Chip
    arrays: dict[str, Array]
    logs: list[Log]
    faults: list[Fault]

    def __repr__(self) -> str:
        summary = f"{self.name} on {counted(self.cores, 'core')}"
        found = counted(len(self.faults), "fault") if self.faults else "no fault"
        return "\n".join([f"<Trace of {summary}: {found}>", *map(repr, self.faults)])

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
            int(np.count_nonzero(self._cover(name, writes, range(self.cores))))
            * array.dtype.sizeof()
            for name, array in self.arrays.items()
            for writes in (False, True)
        )

    def steps(self, core: int = 0) -> list[Step]:
        return self.logs[self._core(core)].steps

    def buffers(self, core: int = 0) -> list[Buffer]:
        return self.logs[self._core(core)].buffers

    def span(self, core: int = 0) -> int:
        """The length of a core's timeline, in bytes of work. Overlap makes it shorter."""
        return max((step.stop for step in self.steps(core)), default=0)

    def reads(self, name: str, core: int | None = None) -> np.ndarray:
        """How often each element of an array was read, by one core or by all."""
        return self._cover(name, False, range(self.cores) if core is None else [self._core(core)])

    def writes(self, name: str, core: int | None = None) -> np.ndarray:
        """How often each element of an array was written or added to."""
        return self._cover(name, True, range(self.cores) if core is None else [self._core(core)])

    def runs(self, name: str, writes: bool, core: int) -> np.ndarray:
        """Each row that a core read or wrote, in order, as (first element, one past its last)."""
        array = self.arrays[arguments.exactly("the array's name", name, self.arrays)]
        intervals = [
            interval
            for step in self.steps(core)
            for access in step.accesses
            if access.memory is array and (access.mode != "read") == writes
            for interval in access.intervals()
        ]
        size = array.dtype.sizeof()
        return (np.array(intervals, np.int64).reshape(-1, 2) + [0, size - 1]) // size

    def show(self) -> Picture:
        """The first fault if there is one, and otherwise the cells and the traffic."""
        return self.show_fault() if self.faults else pictures.show_overview(self)

    def show_cells(self, *names: str) -> Picture:
        """Which core read and wrote which cells of these arrays, or of all."""
        return pictures.show_cells(self, names or list(self.arrays))

    def show_traffic(self) -> Picture:
        return show_traffic({self.name: self}, "Bytes to and from GM, core by core", per_core=True)

    def show_buffers(self, core: int = 0) -> Picture:
        return pictures.show_buffers(self, self._core(core))

    def show_timeline(self, core: int = 0, step: int | None = None) -> Picture:
        """A core's three pipes. With a `step`, that step and its line are lit."""
        if step is None or not self.steps(core):
            return pictures.show_timelines({f"{self.name}, core {core}": self}, core)
        steps = self.steps(core)
        return pictures.show_step(steps, arguments.whole("step", step, 0, len(steps) - 1))

    def show_fault(self, number: int = 0) -> Picture:
        if not self.faults:
            raise ValueError(f"the trace of {self.name} has no fault to show")
        number = arguments.whole("the fault's number", number, 0, len(self.faults) - 1)
        return pictures.show_fault(self, self.faults[number])

    def _repr_html_(self) -> str:
        return self.show()._repr_html_()

    def _cover(self, name: str, writes: bool, cores: range | list[int]) -> np.ndarray:
        runs = np.concatenate([self.runs(name, writes, core) for core in cores])
        array = self.arrays[name]
        changes = np.zeros(array.size // array.dtype.sizeof() + 1, np.int32)
        np.add.at(changes, runs[:, 0], 1)
        np.add.at(changes, runs[:, 1], -1)
        return changes[:-1].cumsum(dtype=np.int32).reshape(array.shape)

    def _core(self, core: int) -> int:
        return arguments.whole("core", core, 0, self.cores - 1)
