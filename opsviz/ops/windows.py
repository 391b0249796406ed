"""Where pooling windows lie along one axis, and sums through them in both directions."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from opsviz import arguments

PADDINGS = ("SAME", "VALID")
MAX_ADDITIONS = 2**33


@dataclass(frozen=True)
class Windows:
    """Windows of `size` cells, `stride` apart, on an axis of `length` cells."""

    length: int
    size: int
    stride: int
    padding: str = "VALID"

    def __post_init__(self) -> None:
        for name, least in (("length", 0), ("size", 1), ("stride", 1)):
            object.__setattr__(self, name, arguments.whole(name, getattr(self, name), least))
        object.__setattr__(self, "padding", arguments.keyword("padding", self.padding, PADDINGS))

    @cached_property
    def count(self) -> int:
        """How many windows there are: the length of y."""
        if self.padding == "SAME":
            return -(-self.length // self.stride)
        return max(0, (self.length - self.size) // self.stride + 1)

    @cached_property
    def pads(self) -> tuple[int, int]:
        """Padding cells before and after the axis. An odd cell goes last."""
        if self.padding == "VALID":
            return 0, 0
        total = max(0, (self.count - 1) * self.stride + self.size - self.length)
        return total // 2, total - total // 2

    def start(self, window: Any) -> Any:
        """Where a window (or an array of them) begins. Negative means in the padding."""
        return window * self.stride - self.pads[0]

    def cells(self, window: int) -> range:
        """The real cells of one window."""
        start = self.start(window)
        return range(max(start, 0), min(start + self.size, self.length))

    def divisors(self, windows: range | None = None) -> np.ndarray:
        """The number of real cells in each window."""
        windows = range(self.count) if windows is None else windows
        arguments.allocatable("the divisors", (len(windows),))
        start = self.start(np.arange(windows.start, windows.stop))
        return np.minimum(start + self.size, self.length) - np.maximum(start, 0)

    def first(self, cell: Any) -> Any:
        """The first window that does not end before `cell`."""
        return np.maximum(0, (cell + self.pads[0] - self.size) // self.stride + 1)

    def end(self, cell: Any) -> Any:
        """One past the last window that begins at or before `cell`."""
        # min(count, (cell + pad) // stride + 1), counted from the end so that it cannot overflow.
        last_start = self.start(self.count - 1)
        return (np.minimum(cell, last_start) - last_start) // self.stride + self.count

    def touching(self, cells: range) -> range:
        """The windows that hold any of `cells`. There may be none."""
        end = int(self.end(cells.stop - 1))
        return range(min(int(self.first(cells.start)), end), end)

    def collect(self, x: np.ndarray, axis: int) -> np.ndarray:
        """Sum the cells of each window along `axis`."""
        return self._add(x, axis, range(self.count), range(self.length), backward=False)

    def spread(self, dy: np.ndarray, axis: int, cells: range | None = None) -> np.ndarray:
        """Add each window's value to its cells. Given `cells`, dy holds `touching(cells)` only."""
        if cells is None:
            return self._add(dy, axis, range(self.count), range(self.length), backward=True)
        return self._add(dy, axis, self.touching(cells), cells, backward=True)

    def refuse_if_slow(self, sums: int, cells: int) -> None:
        """Refuse that many window sums over lines of `cells` cells, if they are too much work."""
        if (additions := sums * min(self.size, cells)) > MAX_ADDITIONS:
            raise ValueError(
                f"windows of {self.size:,} cells, {self.stride:,} apart, take {additions:,} "
                f"additions and the limit is {MAX_ADDITIONS:,}; use a smaller ksize or tensor"
            )

    def _add(
        self, values: np.ndarray, axis: int, windows: range, cells: range, backward: bool
    ) -> np.ndarray:
        length = len(cells if backward else windows)
        before, after = values.shape[:axis], values.shape[axis + 1 :]
        self.refuse_if_slow(len(windows) * max(1, math.prod(before + after)), len(cells))
        sums = np.zeros((*before, length, *after), values.dtype)
        source, target = values.swapaxes(0, axis), sums.swapaxes(0, axis)
        for some_windows, their_cells in self._pairs(windows, cells):
            if backward:
                target[their_cells] += source[some_windows]
            elif some_windows.stop - some_windows.start == 1:
                target[some_windows] += source[their_cells].sum(axis=0)
            else:
                target[some_windows] += source[their_cells]
        return sums

    def _pairs(self, windows: range, cells: range) -> Iterator[tuple[slice, slice]]:
        """Every (window, cell) pair once, in as few slices as possible, counted from the starts."""
        origin = self.start(windows.start) - cells.start
        if len(windows) < self.size:
            for window in range(len(windows)):
                start = origin + window * self.stride
                yield slice(window, window + 1), slice(max(start, 0), start + self.size)
            return
        for start in range(origin, origin + self.size):
            first = max(0, -(start // self.stride))
            end = min(len(windows), (len(cells) - 1 - start) // self.stride + 1)
            if first < end:
                last_cell = start + (end - 1) * self.stride
                yield (
                    slice(first, end),
                    slice(start + first * self.stride, last_cell + 1, self.stride),
                )
