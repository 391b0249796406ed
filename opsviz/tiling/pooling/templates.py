"""The choice of template: search for a tile, and fall back to SIMT if tiles will not do."""

import math
from collections.abc import Callable

from opsviz.chip import SIMT_THREADS, Chip
from opsviz.tiling.pooling.layout import PoolLayout, PoolProblem, SimtPool, Tile, TiledPool, Trial
from opsviz.tiling.splits import ceil_div, equal_shares, grid_stride, largest
from opsviz.words import counted, later, say

FLOAT32_LANES = 64
RUNGS = {
    1: later("whole images"),
    2: later("rows"),
    3: later("columns"),
    4: later("channels"),
    5: later("free cut"),
}


def choose(problem: PoolProblem, chip: Chip) -> tuple[PoolLayout, list[str]]:
    """The layout, and the reasons for it."""
    tiled = problem.data_format.lower()
    planes = say(" In NCHW each channel counts as an image.") if tiled == "nchw" else ""
    why = [
        say(
            "dx is seen as {shape} (images × height × width × channels).{planes}",
            shape=problem.shape,
            planes=planes,
        )
    ]
    objection = _objection_to_problem(problem, chip)
    trials = () if objection else tuple(_Search(problem, chip).trials)
    why += [trial.sentence for trial in trials]
    if not objection and tiled == "nchw":
        objection = _objection_to_nchw_tile(problem, trials[-1].tile)

    if objection:
        cells = grid_stride(math.prod(problem.shape), chip.vector_cores, SIMT_THREADS)
        why.append(
            say("The {tiled} template steps aside: {objection}.", tiled=tiled, objection=objection)
        )
        why.append(
            say(
                "The simt template gives each of {cells} to a thread, {threads} threads a "
                "core: {count} of {cores}, {rounds}.",
                cells=counted(cells.items, "cell"),
                threads=SIMT_THREADS,
                count=cells.count,
                cores=counted(chip.vector_cores, "core"),
                rounds=counted(cells.rounds, "round"),
            )
        )
        return SimtPool(problem, cells, trials), why

    chosen = trials[-1]
    tiles = problem.tile_count(chosen.tile)
    shares = equal_shares(tiles, chip.vector_cores)
    range_check = not problem.side_by_side or chosen.rung == 5
    why.append(
        say(
            "Dealing {tiles}, {shares.size:,} to a core, uses {shares.count} of {cores}; the last "
            "takes {shares.tail:,}.",
            tiles=counted(tiles, "tile"),
            shares=shares,
            cores=counted(chip.vector_cores, "core"),
        )
    )
    why.append(
        say("The range check is on: a window may reach outside its tile.")
        if range_check
        else say("The range check is off: no window leaves its tile.")
    )
    return TiledPool(problem, chosen.tile, shares, range_check, trials), why


class _Search:
    """Five rungs, outer axes first. The last of the `trials` is the tile that upstream takes."""

    def __init__(self, problem: PoolProblem, chip: Chip) -> None:
        self.problem, self.chip = problem, chip
        self.trials: list[Trial] = []
        if not (self.whole_images() or (problem.side_by_side and self.between_windows())):
            self.free_cut()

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
        rows, columns = ceil_div(height // 2, down), ceil_div(width // 2, across)
        lines = ceil_div(channels // 2, line)
        return (
            self.grow(2, lambda n: Tile(1, n * down, width, channels), rows)
            or self.grow(3, lambda n: Tile(1, down, n * across, channels), columns)
            or (channels > line and self.grow(4, lambda n: Tile(1, down, across, n * line), lines))
        )

    def free_cut(self) -> None:
        """Ask for one more piece at a time, in height and then in width, until a tile is good."""
        problem = self.problem
        _, height, width, channels = problem.shape
        start = Tile(1, height, width, channels)
        if problem.side_by_side:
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
            self.record(
                5, self.floor_tile(start.channels), say("is the floor, where the search stops")
            )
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
        good = self.good(tile)
        if good:
            self.record(
                rung,
                tile,
                say("fits in UB and gives {tiles} for {cores}: taken", tiles=tiles, cores=cores),
            )
        else:
            misfit = self.problem.misfit(tile, self.chip)
            self.record(
                rung,
                tile,
                misfit or say("gives {tiles}, fewer than {cores}", tiles=tiles, cores=cores),
            )
        return good

    def record(self, rung: int, tile: Tile, verdict: str) -> None:
        trial = Trial(
            rung,
            tile,
            say(
                "Rung {rung} ({cut}): a tile of {tile} {verdict}.",
                rung=rung,
                cut=say(RUNGS[rung]),
                tile=tile,
                verdict=verdict,
            ),
        )
        if trial not in self.trials:
            self.trials.append(trial)


def _objection_to_problem(problem: PoolProblem, chip: Chip) -> str:
    down, across = problem.phases
    if down >= problem.rows.count and across >= problem.columns.count:
        return say(
            "an image has no two windows that share no cell, so one vector step takes only one"
        )
    if problem.data_format == "NHWC":
        smallest = Tile(1, 1, 1, min(problem.channels, problem.register))
        fits = problem.fits(smallest, chip)
    else:
        smallest = Tile(1, 1, min(problem.columns.length, problem.register), 1)
        fits = problem.ub_bytes(smallest) <= chip.ub_bytes
    return (
        ""
        if fits
        else say(
            "even a tile of {smallest} {misfit}",
            smallest=smallest,
            misfit=problem.misfit(smallest, chip),
        )
    )


def _objection_to_nchw_tile(problem: PoolProblem, tile: Tile) -> str:
    """A vector step takes one window per lane, and those windows must share no cell."""
    (down, across), (height, width) = problem.phases, problem.windows_of(tile)
    per_column = max(1, min(height, problem.rows.count) // down)
    per_row = max(1, min(width, problem.columns.count) // across)
    if problem.overlaps and per_row <= FLOAT32_LANES // 2:
        return say(
            "windows overlap, and a row of the tile fills {per_row} of {float32_lanes} lanes",
            per_row=per_row,
            float32_lanes=FLOAT32_LANES,
        )
    if (lanes := per_row * per_column * tile.images) <= FLOAT32_LANES // 4:
        return say(
            "the whole tile fills only {lanes} of {float32_lanes} lanes",
            lanes=lanes,
            float32_lanes=FLOAT32_LANES,
        )
    if across * problem.element_bytes % 128 == 0 or across * problem.columns.stride % 32 == 0:
        return say("lanes would lie a multiple of 128 bytes apart, and so meet in one bank of UB")
    return ""
