"""Where pooling windows lie along one axis."""

from dataclasses import fields
from typing import Any

import numpy as np

from opsviz import arguments
from opsviz.frozen import frozen
from opsviz.words import say

PADDINGS = ("SAME", "VALID")
ONNX_PADDINGS = ("SAME_UPPER", "SAME_LOWER")
SAME_PADDINGS = ("SAME", *ONNX_PADDINGS)


@frozen
class Windows:
    """Windows of `size` cells, `stride` apart, on an axis of `length` cells.

    `padding` is a word, a number for both sides, or (before, after). It only decides `pads`.
    """

    length: int
    size: int
    stride: int
    padding: str | arguments.Numbers = "VALID"
    ceil_mode: bool = False
    """Keep a last window that hangs over the end."""
    count_include_pad: bool | None = None
    """Whether padding counts in the divisor. By default it does for numbers, not for words."""

    def __post_init__(self) -> None:
        self._read_arguments()
        # The padding cells before and after the axis.
        if isinstance(self.padding, tuple):
            self.pads = self.padding[0], self.padding[-1]
        elif self.padding == "VALID":
            self.pads = 0, 0
        else:  # SAME wants ⌈length / stride⌉ windows, and pads as much as they need.
            last_start = (self.length - 1) // self.stride * self.stride
            total = max(0, last_start + self.size - self.length)
            less, more = total // 2, total - total // 2
            self.pads = (more, less) if self.padding == "SAME_LOWER" else (less, more)
        if sum(self.pads) > self.size or self.size in self.pads:
            raise ValueError(
                say(
                    "padding {pads} is too much for a window of {size:,}: on average, a side may "
                    "have half a window at most",
                    pads=self.pads,
                    size=self.size,
                )
            )
        # The number of windows is the length of y. None may begin after the last real cell.
        room = self.length + sum(self.pads) - self.size
        moves = -(-room // self.stride) if self.ceil_mode else room // self.stride
        most_moves = (self.pads[0] + self.length - 1) // self.stride
        self.count = max(0, 1 + min(moves, most_moves)) if self.length else 0

    def start(self, window: Any) -> Any:
        """Where a window (or an array of them) begins. Negative means in the padding."""
        return window * self.stride - self.pads[0]

    def cells(self, window: int) -> range:
        """The real cells of one window."""
        start = self.start(window)
        return range(max(start, 0), min(start + self.size, self.length))

    def divisors(self, windows: range | None = None) -> np.ndarray:
        """What each window divides by: its size, less the cells at each end that do not count."""
        windows = range(self.count) if windows is None else windows
        arguments.allocatable(say("the divisors"), (len(windows),))
        before, after = self.pads if self.count_include_pad else (0, 0)
        start = self.start(np.arange(windows.start, windows.stop, dtype=np.int64))
        overhang = start + (self.size - after - self.length)
        return self.size - np.maximum(0, -before - start) - np.maximum(0, overhang)

    def first(self, cell: Any) -> Any:
        """The first window that does not end before `cell`."""
        return np.maximum(0, (cell + np.int64(self.pads[0] - self.size)) // self.stride + 1)

    def end(self, cell: Any) -> Any:
        """One past the last window that begins at or before `cell`."""
        # min(count, (cell + pad) // stride + 1), counted from the end so that it cannot overflow.
        last_start = np.int64(self.start(self.count - 1))
        return (np.minimum(cell, last_start) - last_start) // self.stride + self.count

    def touching(self, cells: range) -> range:
        """The windows that hold any of `cells`. There may be none."""
        return range(self.first(cells.start), self.end(cells.stop - 1))

    def _read_arguments(self) -> None:
        self.length = arguments.whole("length", self.length, 0)
        self.size = arguments.whole("size", self.size, 1)
        self.stride = arguments.whole("stride", self.stride, 1)
        if word := isinstance(self.padding, str):
            self.padding = arguments.keyword("padding", self.padding, PADDINGS + ONNX_PADDINGS)
        else:
            self.padding = arguments.wholes("padding", self.padding, lengths=(1, 2), least=0)
        self.ceil_mode = arguments.flag("ceil_mode", self.ceil_mode)
        counts_pads = not word if self.count_include_pad is None else self.count_include_pad
        self.count_include_pad = arguments.flag("count_include_pad", counts_pads)

    def __repr__(self) -> str:
        plain = isinstance(self.padding, str) and not (self.ceil_mode or self.count_include_pad)
        shown = fields(self)[:4] if plain else fields(self)
        return f"Windows({', '.join(f'{f.name}={getattr(self, f.name)!r}' for f in shown)})"
