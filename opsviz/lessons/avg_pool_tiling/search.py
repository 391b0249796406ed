"""Lesson 06: AvgPoolGrad's search for a tile, trial by trial."""

from functools import cache

from opsviz import draw, tiling
from opsviz.chip import Chip
from opsviz.draw import Figure, Picture, palette
from opsviz.draw.figure import SMALL_SIZE, outline
from opsviz.lessons.avg_pool_tiling.explorers import (
    APART,
    CORE_COUNTS,
    OVERLAPPING,
    UB_SIZES,
    WIDTH,
)
from opsviz.tiling.plan import Plan
from opsviz.tiling.pooling.layout import PoolProblem, Tile
from opsviz.tiling.pooling.templates import RUNGS
from opsviz.tiling.splits import Cut
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import counted, later, say

SEARCHES = {
    later("130 small images"): ((130, 8, 8, 1), APART),
    later("one image"): ((1, 12, 12, 8), APART),
    later("one image, overlap"): ((1, 12, 12, 8), OVERLAPPING),
    later("many channels"): ((1, 4, 4, 512), APART),
    "DenseNet": ((32, 56, 56, 128), APART),
    "Inception": ((32, 35, 35, 288), OVERLAPPING),
}


@cache
def _search_plan(case: str, cores: int, ub_bytes: int) -> Plan:
    shape, window = SEARCHES[case]
    return tiling.avg_pool_grad(shape, *window, chip=Chip(cores, 0, ub_bytes))


def _cut_image(problem: PoolProblem, tile: Tile) -> Figure:
    """One image under a trial's cuts, with the first tile filled."""
    _, height, width, _ = problem.shape
    figure = draw.Grid(height, width, 140 / width, 140 / height)
    figure.rect(figure.box(range(height), range(width)), palette.X, 0.12, radius=0)
    figure.rect(figure.box(range(tile.height), range(tile.width)), palette.X, 0.55, radius=0)
    bands = [figure.box(rows, range(width)) for rows in Cut(height, tile.height).pieces()]
    strips = [figure.box(range(height), columns) for columns in Cut(width, tile.width).pieces()]
    figure.path(outline(bands + strips), stroke=palette.INK, weight=0.7)
    figure.add_ticks(range(height), range(width), ("H", "W"))
    figure.cover(-44, 0, 230)  # the same width at every trial, so that the table stands still
    depth = say(
        "{images}, {taken} of {channels}",
        images=counted(tile.images, "image"),
        taken=tile.channels,
        channels=counted(problem.channels, "channel"),
    )
    return draw.add_title(figure, say("Tile {tile}", tile=tile), depth)


def _gauge(title: str, amount: int, limit: int, label: str, passed: bool) -> Figure:
    """A bar against a limit, which stands in the middle. Past twice the limit it ends in a tip."""
    half, colour = WIDTH / 4 - 12, palette.GOOD if passed else palette.BAD
    figure = Figure()
    figure.rect((0, 0, 2 * half, 18), palette.NEUTRAL, 0.12, radius=0)
    figure.rect((0, 0, half * min(2, amount / limit), 18), colour, 0.55, radius=0)
    figure.cover(2 * half + 12, 0)
    if amount > 2 * limit:
        figure.path(f"M{2 * half:g} 0l12 9l-12 9z", colour, 0.55)
    figure.line((half, -3), (half, 22), colour=palette.INK, weight=2)
    figure.text((half, 31), label, "middle", SMALL_SIZE, muted=True)
    return draw.add_title(figure, f"{'✓' if passed else '✗'} {title}")


def _verdict(problem: PoolProblem, tile: Tile, chip: Chip, last: bool) -> str:
    fits, enough = problem.fits(tile, chip), problem.tile_count(tile) >= chip.vector_cores
    if last:
        return say("✓ taken") if fits and enough else say("✓ smallest allowed")
    if fits:
        return say("✗ too few tiles")
    return say("✗ too big for UB") if enough else say("✗ too big, too few")


def search_picture(case: str, cores: int, ub_bytes: int, step: int) -> Picture:
    plan = _search_plan(case, cores, ub_bytes)
    problem, trials = plan.layout.problem, plan.layout.trials
    trial, last = trials[step - 1], step == len(trials)
    skipped = set(range(1, trials[-1].rung)) - {each.rung for each in trials}
    rungs = [
        f"{n} · {say(name)}" + say("\n(does not apply)") * (n in skipped)
        for n, name in RUNGS.items()
    ]
    table = draw.table(
        [say("rung"), say("tile"), say("tiles"), say("UB bytes"), say("verdict")],
        [
            (
                rung,
                tile,
                problem.tile_count(tile),
                problem.ub_bytes(tile),
                _verdict(problem, tile, plan.chip, number == len(trials)),
            )
            for number, (rung, tile, _) in enumerate(trials[:step], 1)
        ],
        tints={step - 1: palette.GOOD if last else palette.BAD},
    )
    window = say(
        "window {size}, stride {stride}, {padding}",
        size=problem.rows.size,
        stride=problem.rows.stride,
        padding=problem.rows.padding,
    )
    draw.add_title(
        table,
        say("Trial {step} of {count}", step=step, count=len(trials)),
        say("dx is {shape}; {window}", shape=problem.shape, window=window),
    )
    tiles, need = problem.tile_count(trial.tile), problem.ub_bytes(trial.tile)
    gauges = draw.row(
        _gauge(
            say("Enough tiles? {tiles:,}", tiles=tiles),
            tiles,
            cores,
            say("{cores} cores", cores=cores),
            tiles >= cores,
        ),
        _gauge(
            say("Fits? {need:,} bytes", need=need),
            need,
            ub_bytes,
            f"UB: {ub_bytes:,}",
            problem.fits(trial.tile, plan.chip),
        ),
        gap=24,
    )
    whole = draw.column(
        draw.headline(trial.sentence, WIDTH),
        draw.chain(rungs, trial.rung - 1, failed=not last, width=WIDTH),
        draw.row(_cut_image(problem, trial.tile), table, gap=24, align="start"),
        gauges,
        gap=10,
    )
    return Picture(whole, trial.sentence)


@register
def pool_tile_search() -> Explorer:
    def steps(case: str, cores: int, ub_bytes: int) -> tuple[int, int]:
        return 1, len(_search_plan(case, cores, ub_bytes).layout.trials)

    return Explorer(
        search_picture,
        {
            "case": controls.choice("dx", "one image", {say(name): name for name in SEARCHES}),
            "cores": controls.scale(say("cores"), 16, CORE_COUNTS),
            "ub_bytes": controls.scale(say("UB in KiB"), UB_SIZES["16"], UB_SIZES),
            "step": controls.slider(say("trial"), 4, 1, 4),
        },
        limits={"step": steps},
        play="step",
    )
