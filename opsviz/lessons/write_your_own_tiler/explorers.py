"""Lesson 18: a plan of one's own beside upstream's."""

from functools import cache, partial

import ipywidgets
import traitlets

from opsviz import draw
from opsviz.chip import Chip
from opsviz.draw import Figure, Picture, palette
from opsviz.draw.tiled import tiled_views
from opsviz.exercises.attempt import describe
from opsviz.lessons.write_your_own_tiler.contest import deal
from opsviz.lessons.write_your_own_tiler.exercises import core_bars
from opsviz.lessons.write_your_own_tiler.schedule import Schedule, Tiler, read_schedule, try_tiler
from opsviz.lessons.write_your_own_tiler.score import rival
from opsviz.networks import POOLING
from opsviz.tiling.pooling.layout import PoolProblem, Tile, TiledPool
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import counted, say

HAND_LAYER = "Inception-v3 8×8"
PANEL = 375


def _panel(title: str, subtitle: str, views: Figure, bars: Figure) -> Figure:
    panel = Figure(PANEL)
    panel.place(draw.add_title(draw.column(views, bars, gap=6), title, subtitle), 20)
    return panel


@cache
def _upstream_views(layer: str) -> tuple[str, Figure]:
    layout = rival(layer).plan.layout
    if isinstance(layout, TiledPool):
        tile = layout.tile
        how = say("{tiles} of {tile}", tiles=counted(layout.tiles.count, "tile"), tile=tile)
    else:
        how, tile = say("SIMT, with every read counted"), Tile(1, 1, 1, 1)
    return how, tiled_views(layout.problem.shape, tile, layout.owner)


def _beside_upstream(layer: str, plan: Schedule) -> Picture:
    theirs, problem = rival(layer), plan.problem
    top = max(plan.score, theirs.score)
    bars = partial(core_bars, size=(250, 90), top=top, reference=(say("ideal"), theirs.ideal))
    own = _panel(
        say("Yours: not legal") if plan.fault else say("Yours: {score:,} bytes", score=plan.score),
        say("{tiles} of {tile}", tiles=counted(plan.tiles.count, "tile"), tile=plan.tile),
        tiled_views(problem.shape, plan.tile, plan.owner, plan.misdealt),
        bars(plan.bytes_moved),
    )
    title = say("Upstream: {score:,} bytes", score=theirs.score)
    panels = draw.row(own, _panel(title, *_upstream_views(layer), bars(theirs.bytes_moved)), gap=10)
    if plan.fault:
        point = say("{layer}: this plan is not legal, so it has no score", layer=say(layer))
        remark = draw.callout(say("Miss"), plan.fault, palette.BAD)
    else:
        point = say(
            "{layer}: your busiest core moves {ratio:.2f} times the bytes of upstream's",
            layer=say(layer),
            ratio=plan.score / theirs.score,
        )
        remark = draw.paragraph(
            say(
                "dx is {shape}; a number in a tile is its core. Your tile uses {used:.0%} of UB. "
                "The ideal is {ideal:,} bytes.",
                shape=problem.shape,
                used=problem.ub_bytes(plan.tile) / plan.chip.ub_bytes,
                ideal=theirs.ideal,
            ),
            muted=True,
        )
    return Picture(draw.column(draw.headline(point), panels, remark, gap=12), point)


@register
def pool_tile_by_hand() -> Explorer:
    problem, chip = rival(HAND_LAYER).problem, rival(HAND_LAYER).plan.chip

    def view(height: int, width: int, channels: int) -> Picture:
        tile = Tile(1, height, width, channels)
        answer = tile, deal(problem.tile_count(tile), chip.vector_cores)
        return _beside_upstream(HAND_LAYER, read_schedule(problem, chip, answer))

    return Explorer(
        view,
        {
            "height": controls.slider(say("rows"), 2, 1, problem.rows.length),
            "width": controls.slider(say("columns"), 2, 1, problem.columns.length),
            "channels": controls.scale(say("channels"), 1024, [2**power for power in range(6, 12)]),
        },
    )


def _single_pixels(problem: PoolProblem, chip: Chip) -> tuple[Tile, list[range]]:
    """A stand-in until a tiler is given: one pixel a tile, or in NCHW one plane."""
    pixel = Tile(1, 1, 1, min(problem.channels, 512))
    tile = pixel if problem.data_format == "NHWC" else problem.shape._replace(images=1)
    return tile, deal(problem.tile_count(tile), chip.vector_cores)


class _Held(ipywidgets.Box):
    """A control with nothing to see. It holds a function, for `explore(..., tiler=my_tiler)`."""

    value = traitlets.Callable()


@register
def pool_tiler_beside_upstream() -> Explorer:
    @cache
    def view(layer: str, tiler: Tiler) -> Picture:
        tried = try_tiler(tiler, rival(layer).problem, rival(layer).plan.chip)
        if not tried.error:
            return _beside_upstream(layer, tried.value)
        # Raising would leave another tiler's picture in place, with "Yours" above it.
        remark = draw.callout(say("Miss"), describe(tried.error, tiler)[:400], palette.BAD)
        point = say("{layer}: your tiler gave no plan", layer=say(layer))
        return Picture(draw.column(draw.headline(point), remark, gap=12), point)

    return Explorer(
        view,
        {
            "layer": controls.choice(
                say("layer"), "Inception-v3 17×17", {say(name): name for name in POOLING}
            ),
            "tiler": _Held(value=_single_pixels, layout={"display": "none"}),
        },
    )
