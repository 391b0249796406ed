"""AvgPoolGrad's search for a tile: a ladder of five rungs, outer axes first."""

from collections.abc import Callable
from dataclasses import dataclass

from opsviz.chip import Chip
from opsviz.tiling.pooling.problem import PoolProblem, Tile
from opsviz.tiling.splits import ceil_div, largest
from opsviz.words import counted

RUNGS = {1: "whole images", 2: "rows", 3: "columns", 4: "channels", 5: "free cut"}


@dataclass(frozen=True)
class Trial:
    """A tile that decided something. Bisection's intermediate guesses are not kept."""

    rung: int
    tile: Tile
    tiles: int
    ub_bytes: int
    fits: bool
    good: bool
    sentence: str


def search(problem: PoolProblem, chip: Chip) -> tuple[Trial, ...]:
    """The trials in order. The last one is the tile that upstream takes."""
    ladder = _Ladder(problem, chip)
    if not (ladder.whole_images() or (problem.clean and ladder.between_windows())):
        ladder.free_cut()
    return tuple(ladder.trials)


class _Ladder:
    def __init__(self, problem: PoolProblem, chip: Chip) -> None:
        self.problem, self.chip = problem, chip
        self.trials: list[Trial] = []

    def good(self, tile: Tile) -> bool:
        enough = self.problem.tile_count(tile) >= self.chip.vector_cores
        return enough and self.problem.fits(tile, self.chip)

    def whole_images(self) -> bool:
        shape = self.problem.shape
        fair_share = ceil_div(shape.images, self.chip.vector_cores)
        if self.attempt(1, shape._replace(images=fair_share)):
            return True
        return fair_share > 1 and self.grow(1, lambda n: shape._replace(images=n), shape.images)

    def between_windows(self) -> bool:
        _, height, width, channels = self.problem.shape
        down, across = self.problem.rows.stride, self.problem.columns.stride
        line = self.problem.cache_line

        def half(length: int, step: int) -> int:
            return ceil_div(length // 2, step)

        return (
            self.grow(2, lambda n: Tile(1, n * down, width, channels), half(height, down))
            or self.grow(3, lambda n: Tile(1, down, n * across, channels), half(width, across))
            or channels > line
            and self.grow(4, lambda n: Tile(1, down, across, n * line), half(channels, line))
        )

    def free_cut(self) -> None:
        """Ask for one more piece at a time, in height and then in width, until a tile is good."""
        problem = self.problem
        _, height, width, channels = problem.shape
        start = Tile(1, height, width, channels)
        if problem.clean:
            strides = problem.rows.stride, problem.columns.stride
            start = Tile(1, *strides, min(channels, problem.cache_line))
        bands, strips = ceil_div(height, start.height), ceil_div(width, start.width)
        height_steps = 0 if start.height == 1 else max(1, height - bands)
        narrowest = 1 if problem.data_format == "NHWC" else problem.register

        def tile_at(step: int) -> Tile:
            if step <= height_steps:
                return start._replace(height=ceil_div(height, bands + step)) if step else start
            return start._replace(height=1, width=ceil_div(width, strips + step - height_steps))

        def on_floor(tile: Tile) -> bool:
            return tile.height == 1 and tile.width <= narrowest

        def goes_on(step: int) -> bool:
            return not on_floor(tile_at(step)) and not self.good(tile_at(step))

        steps = 0
        if goes_on(0):
            # Upstream takes these steps one by one; bisection stops at the same one.
            steps = largest(0, height_steps + width, goes_on) + 1
            self.attempt(5, start)
            self.attempt(5, tile_at(steps - 1))
        if on_floor(tile_at(steps)):
            self.record(5, self.floor_tile(start.channels), "is the floor, where the search stops")
        else:
            self.attempt(5, tile_at(steps))

    def floor_tile(self, channels: int) -> Tile:
        problem, register = self.problem, self.problem.register
        if problem.data_format == "NCHW":
            return Tile(1, 1, min(problem.columns.length, register), 1)
        if problem.channels <= register:
            return Tile(1, 1, 1, channels)
        if problem.fits(Tile(1, 1, 1, channels), self.chip):
            return Tile(1, 1, 1, register)
        top = ceil_div(problem.channels // 2, register)
        registers = largest(1, top, lambda n: problem.fits(Tile(1, 1, 1, n * register), self.chip))
        return Tile(1, 1, 1, registers * register)

    def grow(self, rung: int, tile_of: Callable[[int], Tile], top: int) -> bool:
        """Take the largest good `tile_of(n)` with n in 1..top, if the smallest is good."""
        if not self.good(tile_of(1)):
            return self.attempt(rung, tile_of(1))
        best = largest(1, top, lambda n: self.good(tile_of(n)))
        if best < top:
            self.attempt(rung, tile_of(best + 1))
        return self.attempt(rung, tile_of(best))

    def attempt(self, rung: int, tile: Tile) -> bool:
        tiles = counted(self.problem.tile_count(tile), "tile")
        cores = counted(self.chip.vector_cores, "core")
        need = self.problem.ub_bytes(tile)
        if need > self.chip.ub_bytes:
            verdict = f"needs {need:,} bytes, more than the {self.chip.ub_bytes:,} of UB"
        elif not self.problem.fits(tile, self.chip):
            verdict = "reads more of dy than 16-bit indices can reach"
        elif not self.good(tile):
            verdict = f"gives {tiles}, fewer than {cores}"
        else:
            verdict = f"fits in UB and gives {tiles} for {cores}: taken"
        self.record(rung, tile, verdict)
        return self.good(tile)

    def record(self, rung: int, tile: Tile, verdict: str) -> None:
        problem = self.problem
        trial = Trial(
            rung,
            tile,
            problem.tile_count(tile),
            problem.ub_bytes(tile),
            problem.fits(tile, self.chip),
            self.good(tile),
            f"Rung {rung} ({RUNGS[rung]}): a tile of {tile} {verdict}.",
        )
        if trial not in self.trials:
            self.trials.append(trial)
