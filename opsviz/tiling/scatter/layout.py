"""ScatterMean's and ScatterMeanDiv's splits: a core owns lines, buckets or whole heads."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from opsviz.chip import BLOCK_BYTES
from opsviz.ops.scatter import Groups
from opsviz.tiling.splits import BigAndSmall, Cut, ceil_div, round_up

VALUE_BYTES = 4
BLOCK = BLOCK_BYTES // VALUE_BYTES
VECTOR_MASK = 64
MAX_TASK_LINES = 16000
LEAST_LINES_PER_CORE = 4
FEW_LINES = 2 * LEAST_LINES_PER_CORE


@dataclass(frozen=True)
class Lines:
    """The div template: each core owns a run of lines."""

    shares: BigAndSmall
    tail: int
    big: int
    """The lines planned for a big core, even if no core turns out to be big."""
    entries: int
    """The indices (or counts) that UB holds."""
    piece: int
    """The values of a line that UB holds."""

    @property
    def cores(self) -> int:
        return self.shares.count

    @property
    def buffers(self) -> dict[str, int]:
        """The bytes of each buffer in UB."""
        return {"counts": _bytes(self.entries), "line": _bytes(self.piece)}

    def tasks(self, core: int) -> Iterator[range]:
        """The lines of each of a core's tasks."""
        mine = self.shares.piece(core)
        return Cut(len(mine), MAX_TASK_LINES).pieces(mine.start)

    def owner(self, line: Any) -> Any:
        return self.shares.owner(line)


@dataclass(frozen=True)
class SourceLines(Lines):
    """The normal template: each core owns lines of src, and adds them to any bucket atomically."""

    groups: Groups
    buckets: int

    @property
    def buffers(self) -> dict[str, int]:
        return {"indices": _bytes(self.entries), "line": _bytes(self.piece), "ones": BLOCK_BYTES}


@dataclass(frozen=True)
class NoTail(ABC):
    """Each bucket has one owner, which keeps it in UB and scans all the inputs of its head."""

    heads: int
    inputs: int
    """The indices of one head."""
    outputs: int
    """The values of out in one head. With well-formed shapes this equals `buckets`."""
    buckets: int
    entries: int
    """The inputs that UB holds."""
    window: int
    """The buckets that UB holds."""

    @property
    @abstractmethod
    def cores(self) -> int: ...

    @abstractmethod
    def tasks(self, core: int) -> Iterator[tuple[range, range]]:
        """The (heads, buckets) of each of a core's tasks."""

    @abstractmethod
    def scans(self) -> np.ndarray:
        """How many times each core reads through the inputs of a head."""

    @abstractmethod
    def owner(self, head: Any, bucket: Any) -> Any:
        """The core that owns a bucket. Arrays work too."""

    @property
    def buffers(self) -> dict[str, int]:
        """The bytes of each buffer in UB."""
        inputs, window = _bytes(self.entries), self._window_bytes
        return {"indices": inputs, "values": inputs, "sums": window, "counts": window}

    @property
    def _window_bytes(self) -> int:
        return _bytes(min(self.window, self.buckets))


@dataclass(frozen=True)
class BucketRanges(NoTail):
    """The no_tail template: the cores of a head share out its buckets."""

    ranges: Cut

    @property
    def cores(self) -> int:
        return self.heads * self.ranges.count

    def tasks(self, core: int) -> Iterator[tuple[range, range]]:
        head, part = divmod(core, self.ranges.count)
        mine = self.ranges.piece(part)
        for buckets in Cut(len(mine), self.window).pieces(mine.start):
            yield range(head, head + 1), buckets

    def scans(self) -> np.ndarray:
        return np.tile(ceil_div(self.ranges.loads(), self.window), self.heads)

    def owner(self, head: Any, bucket: Any) -> Any:
        return head * self.ranges.count + self.ranges.owner(bucket)

    @property
    def over_read(self) -> int:
        """Values loaded from past the end of out: even a short last task loads a full window."""
        ends = []
        for mine in map(self.ranges.piece, range(self.ranges.count)[-2:]):
            last_task = (len(mine) - 1) // self.window * self.window
            ends.append(mine.start + last_task + round_up(min(len(mine), self.window), BLOCK))
        return max(0, max(ends) - self.outputs)

    @property
    def _window_bytes(self) -> int:
        return VALUE_BYTES * round_up(min(self.window, self.ranges.size), VECTOR_MASK)


@dataclass(frozen=True)
class WholeHeads(NoTail):
    """The no_tail_multihead template: each core owns a run of heads."""

    shares: BigAndSmall

    @property
    def cores(self) -> int:
        return self.shares.count

    def owner(self, head: Any, bucket: Any) -> Any:
        return self.shares.owner(head)


@dataclass(frozen=True)
class StreamedHeads(WholeHeads):
    """A head is too large for UB, so it goes through in windows."""

    def tasks(self, core: int) -> Iterator[tuple[range, range]]:
        for head in self.shares.piece(core):
            for buckets in Cut(self.buckets, self.window).pieces():
                yield range(head, head + 1), buckets

    def scans(self) -> np.ndarray:
        return self.shares.loads() * ceil_div(self.buckets, self.window)


@dataclass(frozen=True)
class PackedHeads(WholeHeads):
    """Heads are small, so a task takes several."""

    heads_per_task: int

    def tasks(self, core: int) -> Iterator[tuple[range, range]]:
        mine = self.shares.piece(core)
        for heads in Cut(len(mine), self.heads_per_task).pieces(mine.start):
            yield heads, range(self.buckets)

    def scans(self) -> np.ndarray:
        return self.shares.loads()

    @property
    def _window_bytes(self) -> int:
        return _bytes(self.window)


ScatterLayout = SourceLines | NoTail


def _bytes(values: int) -> int:
    return VALUE_BYTES * round_up(values, BLOCK)
