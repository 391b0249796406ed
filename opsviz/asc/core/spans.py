"""Which bytes an operand covers. However many rows it has, it is one small object."""

import math
from typing import Any

import numpy as np


class Span:
    """Rows of `length` bytes, one at each of `starts`. All lie from `start` up to `stop`."""

    __slots__ = ("length", "size", "start", "starts", "stop")

    def __init__(self, starts: range | np.ndarray, length: int) -> None:
        self.starts, self.length, self.size = starts, length, len(starts) * length
        if isinstance(starts, range):
            self.start, self.stop = starts[0], starts[-1] + length
        else:
            self.start, self.stop = int(starts.min()), int(starts.max()) + length

    @classmethod
    def rows(cls, start: int, length: int, count: int = 1, gap: int = 0) -> "Span":
        if count == 1 or gap == 0:
            return cls(range(start, start + 1), count * length)
        return cls(range(start, start + count * (length + gap), length + gap), length)

    def row_starts(self) -> np.ndarray:
        starts = self.starts
        if isinstance(starts, range):
            return np.arange(starts.start, starts.stop, starts.step, dtype=np.int64)
        return starts

    def addresses(self) -> np.ndarray:
        """Of each byte, in order."""
        return np.add.outer(self.row_starts(), np.arange(self.length)).ravel()

    def cells(self, memory: np.ndarray, base: int = 0, unit: int = 1) -> tuple[np.ndarray, Any]:
        """(array, index) for its part of a memory that starts at `base`, in cells of `unit`."""
        starts, start, length = self.starts, (self.start - base) // unit, self.length // unit
        if len(starts) == 1:
            return memory, slice(start, start + length)
        if isinstance(starts, range):
            size = memory.itemsize
            shape, strides = (len(starts), length), (starts.step // unit * size, size)
            return np.ndarray(shape, memory.dtype, memory.data, start * size, strides), ...
        return memory, np.add.outer((starts - base) // unit, np.arange(length))

    def grain(self, base: int) -> int:
        """The largest cell of which it is made, counting from `base`."""
        starts = self.starts
        if isinstance(starts, range):
            return math.gcd(self.start - base, self.length, starts.step * (len(starts) > 1))
        return math.gcd(int(np.gcd.reduce(starts - base)), self.length)

    def within(self, low: int, high: int) -> tuple["Span | None", Any]:
        """Its part from `low` up to `high`, and which of its bytes those are."""
        if len(self.starts) == 1:
            start, stop = max(self.start, low), min(self.stop, high)
            which = slice(start - self.start, stop - self.start)
            return (Span.rows(start, stop - start) if start < stop else None), which
        where = self.addresses()
        inside = (low <= where) & (where < high)
        return (Span(where[inside], 1) if inside.any() else None), inside

    def shared(self, other: "Span", shift: int = 0) -> range:
        """The first bytes that both cover, when `other` is moved by `shift`."""
        start, stop = max(self.start, other.start + shift), min(self.stop, other.stop + shift)
        if start >= stop or len(self.starts) == len(other.starts) == 1:
            return range(start, stop)
        own, theirs = np.sort(self.row_starts()), np.sort(other.row_starts()) + shift
        before = theirs[np.maximum(np.searchsorted(theirs, own + self.length) - 1, 0)]
        starts = np.maximum(own, before)
        stops = np.minimum(own + self.length, before + other.length)
        row = np.argmax(starts < stops)
        return range(starts[row], stops[row])
