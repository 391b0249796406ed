"""ScatterMean's and ScatterMeanDiv's splits: a core owns lines, buckets or whole heads.

A layout's `buffers` are the bytes of each buffer in UB.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from opsviz.arguments import Shape
from opsviz.chip import BLOCK_BYTES
from opsviz.frozen import frozen
from opsviz.tiling.splits import BigAndSmall, Cut, ceil_div, pieces_of, round_up

VALUE_BYTES = 4
BLOCK = BLOCK_BYTES // VALUE_BYTES
VECTOR_MASK = 64
MAX_TASK_LINES = 16000
FEW_LINES = 8


class Groups(NamedTuple):
    """src's axes in four groups. A line is the `tail` values that go with one index entry."""

    head: int
    """The axes before `dim`."""
    length: int
    """Axis `dim` itself."""
    body: int
    """The axes after `dim` that index has too."""
    tail: int
    """The trailing axes, which index does not have."""

    @property
    def lines(self) -> int:
        return self.head * self.length * self.body


def group_axes(src: Shape, index_rank: int, dim: int) -> Groups:
    head, body, tail = src[:dim], src[dim + 1 : index_rank], src[index_rank:]
    return Groups(math.prod(head), src[dim], math.prod(body), math.prod(tail))


@frozen
class Lines:
    """The div template: each core owns a run of lines, each of `tail` values."""

    shares: BigAndSmall
    tail: int
    big: int
    """The lines planned for a big core, even if no core turns out to be big."""
    entries: int
    """The indices (or counts) that UB holds."""
    piece: int
    """The values of a line that UB holds."""

    def __post_init__(self) -> None:
        self.cores = self.shares.count
        self.buffers = {"counts": _bytes(self.entries), "line": _bytes(self.piece)}

    def tasks(self, core: int) -> Iterator[range]:
        """The lines of each of a core's tasks."""
        return pieces_of(self.shares.piece(core), MAX_TASK_LINES)


@frozen
class SourceLines(Lines):
    """The normal template: each core owns lines of src, and adds them to any bucket atomically."""

    groups: Groups
    buckets: int

    def __post_init__(self) -> None:
        self.cores, entries, line = self.shares.count, _bytes(self.entries), _bytes(self.piece)
        self.buffers = {"indices": entries, "line": line, "ones": BLOCK_BYTES}


@frozen
class OwnedBuckets:
    """Each bucket has one owner, which keeps it in UB and scans all the inputs of its head."""

    inputs: int
    """The indices of one head."""
    outputs: int
    """The values of out in one head. With shapes that match, this equals `buckets`."""
    shares: BigAndSmall
    """The heads, shared among teams of cores."""
    ranges: Cut
    """A head's buckets, shared among the cores of a team."""
    entries: int
    """The inputs that UB holds."""
    capacity: int
    """The buckets that UB holds."""
    heads_per_task: int = 1

    def __post_init__(self) -> None:
        self.heads, self.buckets = self.shares.items, self.ranges.items
        self.cores = self.shares.count * self.ranges.count
        held = min(self.capacity, self.heads_per_task * self.ranges.size)
        inputs = _bytes(self.entries)
        buckets = _bytes(held, VECTOR_MASK if isinstance(self, BucketRanges) else BLOCK)
        self.buffers = {"indices": inputs, "values": inputs, "sums": buckets, "counts": buckets}

    def tasks(self, core: int) -> Iterator[tuple[range, range]]:
        """The (heads, buckets) of each of a core's tasks."""
        team, member = divmod(core, self.ranges.count)
        for heads in pieces_of(self.shares.piece(team), self.heads_per_task):
            for buckets in pieces_of(self.ranges.piece(member), self.capacity):
                yield heads, buckets

    def scans(self) -> np.ndarray:
        """How many times each core reads through the inputs of a head."""
        return np.outer(self.shares.loads(), ceil_div(self.ranges.loads(), self.capacity)).ravel()

    def owner(self, head: Any, bucket: Any) -> Any:
        """The core that owns a bucket. Arrays work too."""
        return self.shares.owner(head) * self.ranges.count + self.ranges.owner(bucket)


class BucketRanges(OwnedBuckets):
    """The no_tail template: each head has a team, whose cores own a range of buckets each."""


class WholeHeads(OwnedBuckets):
    """The no_tail_multihead template: a team is one core, which owns a run of heads."""


class PackedHeads(WholeHeads):
    """The same, when heads are so small that a task takes them whole."""


ScatterLayout = SourceLines | OwnedBuckets


def _bytes(values: int, unit: int = BLOCK) -> int:
    return VALUE_BYTES * round_up(values, unit)
