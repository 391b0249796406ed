"""An AvgPoolGrad plan from any tiler: read it, check it, count its bytes and run it."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from opsviz import arguments
from opsviz.chip import Chip
from opsviz.exercises.attempt import Attempt, attempt
from opsviz.kernels.machine import MAX_RUN_ELEMENTS
from opsviz.kernels.model import Operand
from opsviz.kernels.moved.pooling import axes_of, windows_read
from opsviz.kernels.pooling import dy_box, scatter_tile
from opsviz.tiling.pooling.layout import PoolProblem, Tile
from opsviz.tiling.splits import Box, Tiles
from opsviz.words import counted, say

Tiler = Callable[[PoolProblem, Chip], Any]

MAX_TILES = 500_000


@dataclass(frozen=True, eq=False)
class Schedule:
    """A tile, and who takes which tiles: `shares[core]` holds that core's tile numbers.

    Tiles are numbered over (images, height, width, channels), with the last axis fastest.
    """

    problem: PoolProblem
    chip: Chip
    tile: Tile
    shares: tuple[np.ndarray, ...]

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Schedule)
            and self.tile == other.tile
            and (
                [share.tolist() for share in self.shares]
                == [share.tolist() for share in other.shares]
            )
        )

    @cached_property
    def tiles(self) -> Tiles:
        return Tiles(self.problem.shape, self.tile)

    @cached_property
    def takers(self) -> np.ndarray:
        """How many times each tile is taken. It should be once."""
        return np.bincount(np.concatenate(self.shares), minlength=self.tiles.count)

    @cached_property
    def owners(self) -> np.ndarray:
        """The last core to take each tile, or -1."""
        owners = np.full(self.tiles.count, -1)
        for core, share in enumerate(self.shares):
            owners[share] = core
        return owners

    def owner(self, cell: tuple[int, ...]) -> Any:
        """The core that writes dx at (b, h, w, c), or -1. The coordinates may be arrays."""
        return self.owners[self.tiles.number(cell)]

    @cached_property
    def misdealt(self) -> Box | None:
        """The first tile that is not taken exactly once."""
        wrong = np.flatnonzero(self.takers != 1)
        return self.tiles.box(int(wrong[0])) if len(wrong) else None

    @cached_property
    def fault(self) -> str:
        """Why the plan is not legal, or "" if it is."""
        if (need := self.problem.ub_bytes(self.tile)) > self.chip.ub_bytes:
            has = self.chip.ub_bytes
            return say(
                "Too big: a tile of {tile} needs {need:,} bytes of UB, which has {has:,}.",
                tile=self.tile,
                need=need,
                has=has,
            )
        if not self.problem.fits(self.tile, self.chip):
            return say(
                "Too big: a tile of {tile} reads more of dy than 16-bit indices can reach.",
                tile=self.tile,
            )
        if self.misdealt is None:
            return ""
        number = int(np.argmax(self.takers != 1))
        others = say(
            "Tiles not taken exactly once: {wrong:,} of {count:,}.",
            wrong=(self.takers != 1).sum(),
            count=self.tiles.count,
        )
        if self.takers[number] == 0:
            return say(
                "A gap: no core takes tile {number:,}. {others}", number=number, others=others
            )
        cores = [
            say("core {core}", core=core)
            for core, share in enumerate(self.shares)
            if number in share
        ]
        return say(
            "Two owners: tile {number:,} is taken {takers:,} times, by {cores}{more}. {others}",
            number=number,
            takers=self.takers[number],
            cores=say(" and ").join(cores[:2]),
            more=say(" and others") * (len(cores) > 2),
            others=others,
        )

    @cached_property
    def bytes_moved(self) -> np.ndarray:
        """Each core's traffic. `kernels.traffic` counts alike, but only upstream's deal."""
        cuts = self.tiles.cuts
        dy_sides = [
            np.diff(windows_read(axis, cut.size, np.arange(cut.count + 1)))
            for axis, cut in zip(axes_of(self.problem), cuts, strict=True)
        ]
        dx_sides = [cut.loads() for cut in cuts]
        values = (reduce(np.multiply.outer, dy_sides) + reduce(np.multiply.outer, dx_sides)).ravel()
        return self.problem.element_bytes * np.array([values[share].sum() for share in self.shares])

    @property
    def score(self) -> int:
        """The bytes that the busiest core moves."""
        return int(self.bytes_moved.max())

    def run(self, dy: ArrayLike) -> np.ndarray:
        """dx in float32, tile by tile, legal or not. What no core writes stays NaN."""
        problem = self.problem
        if math.prod(problem.shape) > MAX_RUN_ELEMENTS:
            raise ValueError(
                say(
                    "dx is {shape}; run's limit is {most:,} elements",
                    shape=problem.shape,
                    most=MAX_RUN_ELEMENTS,
                )
            )
        values = Operand(problem.dy_shape, "float32", "input").rounded("dy", dy)
        dx = np.full(problem.shape, np.nan, np.float32)
        for box in map(self.tiles.box, np.concatenate(self.shares).tolist()):
            dx[_slices(box)] = scatter_tile(problem, box, values[_slices(dy_box(problem, box))])
        return dx


def read_schedule(problem: PoolProblem, chip: Chip, answer: Any) -> Schedule:
    """A tiler's `(tile, shares)`. It may be illegal, but it must make sense."""
    if not isinstance(answer, tuple | list) or len(answer) != 2:
        raise ValueError(
            say(
                "a tiler returns the pair (tile, shares), got {answer}",
                answer=arguments.brief(answer),
            )
        )
    tile = Tile(*arguments.wholes("tile", answer[0], lengths=(4,), least=1))
    count = problem.tile_count(tile)
    if count > MAX_TILES:
        raise ValueError(
            say(
                "a tile of {tile} gives {count:,} tiles, and the limit is {most:,}",
                tile=tile,
                count=count,
                most=MAX_TILES,
            )
        )
    given = _listed("shares", answer[1], chip.vector_cores)
    if len(given) > chip.vector_cores:
        cores = counted(chip.vector_cores, "core")
        raise ValueError(say("shares has more entries than the chip's {cores}", cores=cores))
    shares, room = [], 2 * MAX_TILES
    for core, share in enumerate(given + [[]] * (chip.vector_cores - len(given))):
        shares.append(_tile_numbers(f"shares[{core}]", share, count, room))
        room -= len(shares[-1])
    return Schedule(problem, chip, tile, tuple(shares))


def try_tiler(tiler: Tiler, problem: PoolProblem, chip: Chip) -> Attempt:
    """Its Schedule, or its error. Reading is timed too, as a share may be a generator."""
    return attempt(lambda: read_schedule(problem, chip, tiler(problem, chip)), {})


def _listed(name: str, values: Any, most: int) -> list[Any]:
    """One item more than `most` at the most, so that an endless generator ends."""
    if not isinstance(values, Iterable) or isinstance(values, str | bytes | Mapping):
        raise ValueError(
            say(
                "{name} must be a list or a range, got {values}",
                name=name,
                values=arguments.brief(values),
            )
        )
    return list(islice(values, most + 1))


def _tile_numbers(name: str, share: Any, count: int, room: int) -> np.ndarray:
    if isinstance(share, range):
        share = share[: room + 1]
        share = np.arange(share.start, share.stop, share.step)
    if not isinstance(share, np.ndarray):
        share = _listed(name, share, room)
        # NumPy would unpack a range inside the list, however long it is.
        if all(issubclass(kind, Integral) for kind in set(map(type, share))):
            share = np.array(share)
    is_flat = isinstance(share, np.ndarray) and share.ndim == 1
    if not is_flat or (share.size and share.dtype.kind not in "iu"):
        raise ValueError(
            say(
                "{name} must hold whole tile numbers from 0 to {last:,}, got {share}",
                name=name,
                last=count - 1,
                share=arguments.brief(share),
            )
        )
    if len(share) > room:
        raise ValueError(say("shares holds more than {most:,} tile numbers", most=2 * MAX_TILES))
    if share.size and (share.min() < 0 or share.max() >= count):
        stray = share.min() if share.min() < 0 else share.max()
        raise ValueError(
            say(
                "{name} names tile {stray:,}, but the tiles are 0 to {last:,}",
                name=name,
                stray=stray,
                last=count - 1,
            )
        )
    return share.astype(np.int64, copy=False)


def _slices(box: Box) -> tuple[slice, ...]:
    return tuple(slice(side.start, side.stop) for side in box)
