"""Lesson 18: a tiler against upstream's, on the pooling layers of real networks."""

import math
from collections.abc import Iterator
from itertools import product

import numpy as np

from opsviz import draw
from opsviz.chip import Chip
from opsviz.draw import Picture
from opsviz.draw.tiled import score_table
from opsviz.exercises.attempt import Case, describe
from opsviz.exercises.checker import Exercise, Overall, register
from opsviz.lessons.write_your_own_tiler.exercises import (
    core_bars,
    halved,
    judge_plan,
    read_plan,
    toy_cases,
    windows_read,
)
from opsviz.lessons.write_your_own_tiler.schedule import Schedule, Tiler, try_tiler
from opsviz.lessons.write_your_own_tiler.score import rival
from opsviz.networks import POOLING
from opsviz.ops import Windows
from opsviz.tiling.pooling.layout import PoolProblem, Tile
from opsviz.tiling.splits import ceil_div
from opsviz.words import say

WINS_NEEDED = 10


def scores_of(tiler: Tiler) -> dict[str, int]:
    """Layer -> the bytes that the busiest core moves. An illegal plan has no score."""
    scores = {}
    for layer in POOLING:
        tried = try_tiler(tiler, rival(layer).problem, rival(layer).plan.chip)
        if fault := describe(tried.error, tiler) if tried.error else tried.value.fault:
            raise ValueError(
                say("there is no legal plan for {layer}. {fault}", layer=say(layer), fault=fault)
            )
        scores[layer] = tried.value.score
    return scores


def scoreboard(tiler: Tiler) -> Picture:
    """A tiler's scores beside upstream's."""
    return _board(scores_of(tiler))


def waste_picture(*layers: str) -> Picture:
    """Each core's traffic under upstream's plans, with the ideal at one height in all."""
    top = max(rival(layer).score / rival(layer).ideal for layer in layers)
    charts, sentences = [], []
    for layer in layers:
        theirs = rival(layer)
        ratio = theirs.score / theirs.ideal
        sentences.append(
            say(
                "{layer}: the busiest core moves {ratio:.2f} times the ideal.",
                layer=say(layer),
                ratio=ratio,
            )
        )
        scale = {"top": round(top * theirs.ideal), "reference": (say("ideal"), theirs.ideal)}
        charts.append(core_bars(theirs.bytes_moved, title=sentences[-1], size=(560, 84), **scale))
    return Picture(draw.column(*charts, gap=10, align="origin"), " ".join(sentences))


def _wins(scores: dict[str, int]) -> int:
    return sum(score < rival(layer).score for layer, score in scores.items())


def _board(scores: dict[str, int]) -> Picture:
    rows = []
    for layer, score in scores.items():
        theirs = rival(layer)
        name = say(layer) + " *" * (theirs.plan.template == "simt")
        rows.append((name, theirs.ideal, theirs.score, score))
    losses = sum(own > theirs for _, _, theirs, own in rows)
    point = say(
        "Fewer bytes than upstream on {wins} of {count} layers", wins=_wins(scores), count=len(rows)
    )
    point += say(", more on {losses}" if losses else ", more on none", losses=losses)
    note = say(
        "The busiest core's traffic in bytes: a count, not a time. float32, 64 cores.\n* Upstream "
        "uses SIMT here, and every read of every thread counts. A cache may serve many."
    )
    table = score_table((say("layer"), say("ideal"), say("upstream"), say("this tiler")), rows)
    whole = draw.column(draw.headline(point), table, draw.paragraph(note, muted=True), gap=6)
    return Picture(whole, point)


def _layer(problem: PoolProblem, chip: Chip) -> str:
    return next((say(layer) for layer in POOLING if rival(layer).problem == problem), "")


def _wins_enough(plans: list[Schedule]) -> Overall:
    scores = {
        layer: plan.score for layer, plan in zip(POOLING, plans[-len(POOLING) :], strict=True)
    }
    sentence = say(
        "Every plan is legal. Wins: {wins}, of the {needed} needed.",
        wins=_wins(scores),
        needed=WINS_NEEDED,
    )
    return Overall(_wins(scores) >= WINS_NEEDED, sentence, _board(scores))


def _cases(rng: np.random.Generator) -> Iterator[Case]:
    yield from toy_cases(rng)
    for layer in POOLING:
        yield {"problem": rival(layer).problem, "chip": rival(layer).plan.chip}


def deal(count: int, cores: int) -> list[range]:
    return [range(count * core // cores, count * (core + 1) // cores) for core in range(cores)]


def my_tiler(problem: PoolProblem, chip: Chip) -> tuple[Tile, list[range]]:
    _, height, width, channels = problem.shape

    def sides(length: int, step: int) -> set[int]:
        """Cut into 1 to 16 pieces or as finely as can be, in whole steps."""
        return {min(length, step * ceil_div(length, step * n)) for n in (*range(1, 17), length)}

    def reads(windows: Windows) -> dict[int, int]:
        """Each side worth trying -> the windows that all its pieces read."""
        worth_trying = sorted(sides(windows.length, windows.stride) | {1})
        return {side: windows_read(windows, side) for side in worth_trying}

    down, across = reads(problem.rows), reads(problem.columns)

    def cost(tile: Tile) -> tuple[float, int]:
        count = problem.tile_count(tile)
        busiest_dx = ceil_div(count, chip.vector_cores) * math.prod(tile)
        dy_per_dx = down[tile.height] * across[tile.width] / (height * width)
        return round(busiest_dx * (1 + dy_per_dx)), count

    choices = product(down, across, sorted(sides(channels, problem.cache_line)))
    tiles = [Tile(1, *choice) for choice in choices]
    tile = min((tile for tile in tiles if problem.fits(tile, chip)), key=cost)
    return tile, deal(problem.tile_count(tile), chip.vector_cores)


def _halving(channels_first: bool = False, single_rows: bool = False) -> Tiler:
    def tiler(problem: PoolProblem, chip: Chip) -> tuple[Tile, list[range]]:
        tile = problem.shape._replace(images=1)
        while channels_first and tile.channels > 8 and not problem.fits(tile, chip):
            tile = tile._replace(channels=ceil_div(tile.channels, 2))
        while not problem.fits(tile, chip):
            tile = halved(tile)
        if single_rows:
            tile = tile._replace(height=1)
        return tile, deal(problem.tile_count(tile), chip.vector_cores)

    return tiler


register(
    Exercise(
        "beat_upstream_tiler",
        reference=my_tiler,
        cases=_cases,
        read=read_plan,
        judge=judge_plan,
        label=_layer,
        overall=_wins_enough,
        starter=_halving(),
        hints=[
            "Look at the layers that you do not win. Is it the halo or imbalance? Which cuts "
            "give more tiles, but pass through no window?",
            "Or search: list some tiles, keep those that fit, and take the one with the lowest "
            "`estimate`.",
            "One image a tile is enough. For the other sides, try the axis cut into 1, 2, 3, ... "
            "pieces. Round rows and columns up to whole strides, and channels to 32.",
        ],
        explanation=(
            "`cost` holds both kinds of waste, so `min` weighs one against the other. Unlike "
            "`estimate`, it takes every tile to be full, which steers it from short tails. Among "
            "equal costs, fewer tiles win. Channels are cut in whole cache lines of 128 bytes, as "
            "upstream cuts them; finer cuts can score a little better still."
        ),
        mistakes={
            "Cutting channels has ended the halo. But 100 whole images do not divide "
            "evenly over 64 cores: a tile that fits can still be too large.": (
                _halving(channels_first=True)
            ),
            "Single rows divide evenly, but each window is then read once for every row that "
            "it holds. Which axis can be cut without cutting a window?": _halving(single_rows=True),
        },
    )
)
