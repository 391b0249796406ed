"""Lesson 18: the steps towards an AvgPoolGrad tiler of one's own."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from opsviz import draw
from opsviz.chip import Chip
from opsviz.draw import Figure, Picture, palette
from opsviz.draw.tiled import tiled_views
from opsviz.exercises.attempt import Case
from opsviz.exercises.checker import Exercise, register
from opsviz.exercises.result import Miss
from opsviz.kernels import moved
from opsviz.lessons.write_your_own_tiler.schedule import Schedule, Tiler, read_schedule
from opsviz.ops import Windows
from opsviz.tiling.pooling.layout import INDEX_TABLE_BYTES, PoolProblem, Tile
from opsviz.tiling.splits import ceil_div
from opsviz.words import later, say


def core_bars(bytes_moved: np.ndarray, **options: Any) -> Figure:
    bars = draw.load_bars(bytes_moved, unit=later("bytes"), **options)
    bars.spots.clear()
    return bars


def _plan_figure(plan: Schedule) -> Figure:
    problem, tile = plan.problem, plan.tile
    if not problem.fits(tile, plan.chip):
        dx, dy = (
            ("dx", problem.dx_bytes(tile), palette.X),
            ("dy", problem.dy_bytes(tile), palette.Y),
        )
        tables = (say("index tables"), INDEX_TABLE_BYTES, palette.WEIGHT)
        return draw.buffer_bar([tables, dx, dx, dy, dy], plan.chip.ub_bytes)
    loads = core_bars(plan.bytes_moved, size=(280, 130), mean_load=False)
    key = say(
        "dx is {shape}, in tiles of {tile}. A number in a tile is its core.",
        shape=problem.shape,
        tile=tile,
    )
    key += say(" The faulty tile is framed.") * bool(plan.fault)
    views = tiled_views(problem.shape, tile, plan.owner, plan.misdealt)
    return draw.column(draw.row(views, loads), draw.paragraph(key, muted=True), gap=10)


def show_plan(plan: Schedule) -> Picture:
    """Who takes which tiles, and the plan's fault or else its score."""
    point = plan.fault or say("Legal. The busiest core moves {score:,} bytes.", score=plan.score)
    return Picture(draw.column(draw.headline(point), _plan_figure(plan)), point)


def fault_of(plan: Schedule) -> Miss | None:
    return Miss(plan.fault, Picture(_plan_figure(plan), plan.fault)) if plan.fault else None


def read_plan(answer: Any, problem: PoolProblem, chip: Chip) -> Schedule | Miss:
    try:
        return read_schedule(problem, chip, answer)
    except ValueError as error:
        return Miss(say("That is not a plan: {error}.", error=error))


def judge_plan(plan: Schedule | Miss, problem: PoolProblem, chip: Chip) -> Miss | None:
    return plan if isinstance(plan, Miss) else fault_of(plan)


def _toy(shape: tuple[int, ...], size: int, stride: int, padding: str = "VALID") -> PoolProblem:
    images, height, width, channels = shape
    rows, columns = (Windows(side, size, stride, padding) for side in (height, width))
    return PoolProblem(images, rows, columns, channels, "NHWC", 4)


def toy_cases(rng: np.random.Generator) -> Iterator[Case]:
    for problem, cores, ub_bytes in [
        (_toy((1, 6, 4, 2), 2, 2), 2, 5120),
        (_toy((5, 2, 4, 1), 2, 2), 4, 8192),
        (_toy((7, 3, 2, 1), 2, 1, "SAME"), 4, 8192),
        (_toy((2, 5, 7, 3), 3, 2, "SAME"), 3, 5120),
        (_toy((1, 7, 5, 1), 2, 3), 5, 8192),
        (_toy((1, 2, 3, 40), 2, 1), 2, 5376),
        (replace(_toy((6, 4, 9, 1), 3, 1, "SAME"), data_format="NCHW", element_bytes=2), 4, 4096),
    ]:
        yield {"problem": problem, "chip": Chip(cores, 0, ub_bytes)}


def halved(tile: Tile) -> Tile:
    axis = next(axis for axis, side in enumerate(tile) if side > 1)
    return Tile._make((*tile[:axis], ceil_div(tile[axis], 2), *tile[axis + 1 :]))


def first_tiler(problem: PoolProblem, chip: Chip) -> tuple[Tile, list[range]]:
    tile = problem.shape._replace(images=1)
    while not problem.fits(tile, chip):
        tile = halved(tile)
    count = problem.tile_count(tile)
    each = ceil_div(count, chip.vector_cores)
    return tile, [range(start, min(start + each, count)) for start in range(0, count, each)]


def _faulty_tiler(all_buffers: bool, rounding: Callable[[float], int], clip: bool) -> Tiler:
    def tiler(problem: PoolProblem, chip: Chip) -> tuple[Tile, list[range]]:
        need = problem.ub_bytes if all_buffers else problem.dx_bytes
        tile = problem.shape._replace(images=1)
        while need(tile) > chip.ub_bytes:
            tile = halved(tile)
        count = problem.tile_count(tile)
        each = max(1, rounding(count / chip.vector_cores))
        starts = [core * each for core in range(chip.vector_cores)]
        starts = starts if clip else [min(start, count - each) for start in starts]
        return tile, [range(start, min(start + each, count)) for start in starts]

    return tiler


register(
    Exercise(
        "legal_pool_tiler",
        reference=first_tiler,
        cases=toy_cases,
        read=read_plan,
        judge=judge_plan,
        starter=_faulty_tiler(False, round, clip=False),
        hints=[
            "UB holds more than one buffer of dx. `problem.fits(tile, chip)` knows about them all.",
            "With 5 tiles and 4 cores, what is `each`? How many tiles do 4 such shares hold?",
            "A share that would pass the last tile must become shorter. It must not move back.",
        ],
        explanation=(
            "The tile must fit with all its buffers. The share must be rounded up, or the last "
            "tiles have no core. And the last share is cut short, where moving it back would give "
            "some tiles a second owner."
        ),
        mistakes={
            "The tile fits now. Two faults are left, both in the dealing.": (
                _faulty_tiler(True, round, clip=False)
            ),
            "Every tile has a core now. But a share that moves back lands on its neighbour's.": (
                _faulty_tiler(True, math.ceil, clip=False)
            ),
            "No tile is taken twice now. But shares that were rounded down leave some over.": (
                _faulty_tiler(True, round, clip=True)
            ),
        },
    )
)

register(
    Exercise(
        "pool_plan_score",
        reference=600,
        hints=[
            "How many rows of windows touch rows 0 to 2 of dx? The columns behave alike.",
            "Each quarter writes 3 × 3 × 2 values, and 4 × 4 windows touch it.",
        ],
        explanation=(
            "A quarter writes 3 × 3 × 2 = 18 values of dx and reads 4 × 4 × 2 = 32 of dy. The "
            "busiest cores have three quarters each: 3 × 50 values of 4 bytes."
        ),
        mistakes={
            "That is one tile. How many does the busiest core have?": 200,
            "That is core 2. Is it the busiest?": 400,
            "That is a count of values. Each takes 4 bytes.": 150,
            "That is only dx. A core also reads dy.": 216,
            "That is only dy. A core also writes dx.": 384,
            "A tile needs more of dy than its own pixels: the windows of its halo count too.": 432,
            "5 × 5 windows would touch a tile in the middle of an image. These are corners.": 816,
            "That is all three cores together. The score is the busiest one.": 1600,
        },
    )
)


def windows_read(windows: Windows, side: int) -> int:
    return moved.pooling.windows_read(windows, side, ceil_div(windows.length, side))


def estimate(problem: PoolProblem, tile: Tile, cores: int) -> float:
    down = windows_read(problem.rows, tile.height)
    across = windows_read(problem.columns, tile.width)
    values = math.prod(problem.shape) + problem.images * down * across * problem.channels
    count = problem.tile_count(tile)
    return problem.element_bytes * values / count * ceil_div(count, cores)


def _tiles(rng: np.random.Generator) -> Iterator[Case]:
    for problem in [
        _toy((2, 6, 6, 2), 3, 1, "SAME"),
        _toy((3, 8, 5, 3), 2, 2),
        replace(_toy((5, 7, 9, 4), 3, 2, "SAME"), element_bytes=2),
    ]:
        for sides, cores in [((1, 2, 6, 2), 3), ((1, 3, 3, 2), 3), ((2, 4, 1, 1), 7)]:
            yield {"problem": problem, "tile": Tile(*sides), "cores": cores}


def _average_core(problem: PoolProblem, tile: Tile, cores: int) -> float:
    return estimate(problem, tile, 1) / cores


def _without_halo(problem: PoolProblem, tile: Tile, cores: int) -> float:
    count = problem.tile_count(tile)
    return estimate(problem, problem.shape, 1) / count * ceil_div(count, cores)


register(
    Exercise(
        "pool_score_estimate",
        reference=estimate,
        cases=_tiles,
        hints=[
            "All tiles together write `math.prod(problem.shape)` values. Add those that they read.",
            "Divide the bytes by `problem.tile_count(tile)`. How many tiles has the busiest core?",
        ],
        explanation=(
            "The halo is in the total, and imbalance in the rounding up. The estimate misses "
            "only that some tiles cost more than others."
        ),
        mistakes={
            "That is the average core. The busiest has a whole number of tiles.": _average_core,
            "That reads each value of dy once. A window at a cut is read from both sides.": (
                _without_halo
            ),
            "A value is not always 4 bytes. Use `problem.element_bytes`.": (
                lambda problem, tile, cores: estimate(
                    replace(problem, element_bytes=4), tile, cores
                )
            ),
            "That is a count of values. Each takes `problem.element_bytes`.": (
                lambda problem, tile, cores: estimate(problem, tile, cores) / problem.element_bytes
            ),
        },
    )
)
