"""The ways to split work: equal shares with a tail, big and small cores, a grid stride, tiles."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np

from opsviz import arguments
from opsviz.chip import MAX_CORES
from opsviz.frozen import frozen

Box = tuple[range, ...]
Amount = TypeVar("Amount", int, np.ndarray)


def numbers(*bounds: int) -> np.ndarray:
    """`np.arange` in 64 bits. In a browser, NumPy's own integers have 32."""
    return np.arange(*bounds, dtype=np.int64)


def length(run: range) -> int:
    """`len`, which in a browser stops at 2**31."""
    return max(run.stop - run.start, 0)


def ceil_div(amount: Amount, unit: int) -> Amount:
    return -(-amount // unit)


def round_up(amount: Amount, unit: int) -> Amount:
    return ceil_div(amount, unit) * unit


def round_down(amount: int, unit: int) -> int:
    return amount // unit * unit


def largest(low: int, high: int, holds: Callable[[int], bool]) -> int:
    """The last number in low..high that `holds`, by bisection. It must hold for `low`."""
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if holds(middle) else (low, middle - 1)
    return low


def pieces_of(items: range, size: int) -> Iterator[range]:
    """A run of items, `size` at a time."""
    return (range(at, min(at + size, items.stop)) for at in items[::size])


@frozen
class Cut:
    """`items` cut into `count` pieces of `size`. The last piece, the tail, may be shorter."""

    items: int
    size: int

    def __post_init__(self) -> None:
        self.count = ceil_div(self.items, self.size)
        self.tail = self.items - (self.count - 1) * self.size

    def piece(self, index: int) -> range:
        return range(min(index * self.size, self.items), min((index + 1) * self.size, self.items))

    def pieces(self) -> Iterator[range]:
        return pieces_of(range(self.items), self.size)

    def before(self, pieces: Any) -> Any:
        """The items in the first `pieces`. Arrays work too."""
        return np.minimum(pieces * self.size, self.items)

    def owner(self, item: int) -> int:
        return item // self.size

    def loads(self) -> np.ndarray:
        return np.minimum(self.size, self.items - self.size * numbers(self.count))


@frozen
class BigAndSmall:
    """`items` over `count` cores. The first `big_cores` take one item more than the others."""

    items: int
    count: int

    def __post_init__(self) -> None:
        self.small, self.big_cores = divmod(self.items, self.count)

    def piece(self, core: int) -> range:
        start = core * self.small + min(core, self.big_cores)
        return range(start, start + self.small + (core < self.big_cores))

    def owner(self, item: Any) -> Any:
        """Arrays work too. Past the big cores, take away their extra items and divide by small."""
        past = item >= self.big_cores * (self.small + 1)
        return (item - past * self.big_cores) // (self.small + 1 - past)

    def loads(self) -> np.ndarray:
        return self.small + (numbers(self.count) < self.big_cores).astype(np.int64)


@frozen
class GridStride:
    """`items` dealt like cards to `count` cores, `threads` items at a time."""

    items: int
    count: int
    threads: int

    def __post_init__(self) -> None:
        self.stride = self.count * self.threads
        self.rounds = ceil_div(self.items, self.stride)

    def turns(self, core: int) -> Iterator[range]:
        """The items that this core's threads take in each round."""
        starts = range(core * self.threads, self.items, self.stride)
        return (range(at, min(at + self.threads, self.items)) for at in starts)

    def owner(self, item: int) -> int:
        return item // self.threads % self.count

    def loads(self) -> np.ndarray:
        full_rounds, left = divmod(self.items, self.stride)
        last_round = np.clip(left - self.threads * numbers(self.count), 0, self.threads)
        return full_rounds * self.threads + last_round


def equal_shares(items: int, cores: int) -> Cut:
    """Every core takes ⌈items / cores⌉ until the items run out, so some cores may get none."""
    items, cores = _work(items, cores)
    return Cut(items, max(1, ceil_div(items, cores)))


def big_and_small(items: int, cores: int) -> BigAndSmall:
    return BigAndSmall(*_work(items, cores))


def grid_stride(items: int, cores: int, threads: int) -> GridStride:
    """Starts only as many cores as have an item in the first round."""
    items, cores = _work(items, cores)
    threads = arguments.whole("threads", threads, 1)
    return GridStride(items, max(1, min(cores, ceil_div(items, threads))), threads)


def _work(items: int, cores: int) -> tuple[int, int]:
    return arguments.whole("items", items, 0), arguments.whole("cores", cores, 1, MAX_CORES)


@frozen
class Tiles:
    """A tensor cut into boxes. They are numbered with the last axis (of `order`) fastest."""

    shape: tuple[int, ...]
    tile: tuple[int, ...]
    order: Sequence[int] = ()

    def __post_init__(self) -> None:
        self.order = self.order or range(len(self.shape))
        self.cuts = tuple(map(Cut, self.shape, self.tile))
        self.count = math.prod(cut.count for cut in self.cuts)

    def places(self, number: Any) -> Iterator[tuple[int, Any]]:
        """Each axis and a tile's place along it, fastest first."""
        for axis in reversed(self.order):
            yield axis, number % self.cuts[axis].count
            number = number // self.cuts[axis].count

    def box(self, number: int) -> Box:
        return tuple(self.cuts[axis].piece(place) for axis, place in sorted(self.places(number)))

    def number(self, cell: tuple[int, ...]) -> int:
        """The tile that holds a cell. The coordinates may be arrays."""
        number = 0
        for axis in self.order:
            number = number * self.cuts[axis].count + self.cuts[axis].owner(cell[axis])
        return number

    def loads(self, shares: Cut, measures: Sequence[Callable[[Any], Any]] = ()) -> np.ndarray:
        """The elements in each share of consecutive tiles, without visiting them.

        To count something else, give for each axis how much of it the first n pieces hold.
        """
        measures = measures or [cut.before for cut in self.cuts]
        # Count what lies ahead of each share's first tile, one axis at a time.
        ahead, inner = 0, 1
        for axis, place in self.places(np.arange(shares.count, dtype=object) * shares.size):
            measure = measures[axis]
            before, through = measure(place), measure(place + 1)
            ahead = before * inner + (through - before) * ahead
            inner *= measure(np.array([self.cuts[axis].count], object))
        return np.diff(np.append(ahead, inner))
