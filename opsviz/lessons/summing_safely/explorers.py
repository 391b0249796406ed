"""Lesson 13: the binary fold, and what the order of addition does to rounding error."""

from functools import cache

import numpy as np

from opsviz import draw
from opsviz.draw import Figure, Key, Picture, palette
from opsviz.draw.figure import SMALL_SIZE, Point
from opsviz.draw.log_axes import LogAxes
from opsviz.lessons.summing_safely.pictures import draw_edge, draw_sum
from opsviz.lessons.summing_safely.rounding import TYPES, folded_sum, running_sums
from opsviz.lessons.summing_safely.steps import FoldStep, fold_steps
from opsviz.tiling.batch_norm.layout import fold_width
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import counted, later, say

CHUNK_SUMS = (3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3)
COLUMN, LEVEL = 74, 58


def _centre(level: int, place: int) -> Point:
    return (place + 0.5) * COLUMN * 2**level, (level + 1) * LEVEL


def _tree(steps: list[FoldStep], now: FoldStep) -> Figure:
    figure = Figure()
    for step in steps:
        below = _centre(0, step.index)
        for side, chunk in enumerate(step.chunks):
            at = (below[0] + 33 * side - 16.5 * (len(step.chunks) - 1), 0.0)
            colour = palette.Y if step.index >= now.index else palette.NEUTRAL
            note = say("Chunk {chunk} is read in step {index}.", chunk=chunk, index=step.index)
            draw_sum(figure, ("chunk", chunk), at, 30, CHUNK_SUMS[chunk], colour, note)
            figure.text((at[0], -23), f"c{chunk}", "middle", SMALL_SIZE, muted=True)
            draw_edge(figure, at, below, step is now)
    for level in range(len(now.cache)):
        for place in range(len(steps) >> level):
            under = steps[place << level : (place + 1) << level]
            chunks = [chunk for step in under for chunk in step.chunks]
            made, at, key = under[-1].index, _centre(level, place), ("sum", level, place)
            waiting = level in now.live and place == ((now.index + 1) >> level) - 1
            colour = palette.SCRATCH if waiting else palette.NEUTRAL
            value = sum(CHUNK_SUMS[chunk] for chunk in chunks)
            note = say(
                "Step {made} makes {value}, the sum of {chunks}.",
                made=made,
                value=value,
                chunks=counted(len(chunks), "chunk"),
            )
            draw_sum(figure, key, at, 44, value if made <= now.index else None, colour, note)
            figure.links += [(key, ("chunk", chunk)) for chunk in chunks]
            figure.links += [(key, ("slot", level))] * waiting
            for child in (2 * place, 2 * place + 1) if level else ():
                draw_edge(figure, _centre(level - 1, child), at, made == now.index)
    return figure


def fold_picture(chunks: int, step: int) -> Picture:
    steps = list(fold_steps(CHUNK_SUMS[:chunks]))
    now = steps[step]
    figure, x = _tree(steps, now), len(steps) * COLUMN + 50
    figure.text((-8, 0), say("chunks"), "end", bold=True)
    figure.text((-8, LEVEL), say("folded"), "end", bold=True)
    figure.text((x, LEVEL - 28), say("cache"), "middle", bold=True)
    for slot, value in enumerate(now.cache):
        live, y = slot in now.live, (slot + 1) * LEVEL
        note = say(
            "Slot {slot} holds {value}." if live else "Slot {slot} is free to be written.",
            slot=slot,
            value=value,
        )
        draw_sum(figure, ("slot", slot), (x, y), 44, value if live else None, palette.SCRATCH, note)
        figure.text((x + 28, y), say("slot {slot}", slot=slot), size=SMALL_SIZE, muted=True)
    terms = [f"c{chunk}" for chunk in now.chunks]
    terms += [say("slot {slot}", slot=slot) for slot in range(now.slot)]
    point = say(
        "Step {step}: {terms} = {total} goes into slot {slot}",
        step=step,
        terms=" + ".join(terms),
        total=now.cache[now.slot],
        slot=now.slot,
    )
    if now is steps[-1]:
        point = say("{step}. That is the total", step=point)
    summary = say(
        "The fold makes P = {values} from {chunks}. Thick lines are this step.",
        values=counted(len(steps), "value"),
        chunks=counted(chunks, "chunk"),
    )
    key = {
        say("read now or later"): palette.Y,
        say("waiting in the cache"): palette.SCRATCH,
        say("used"): palette.NEUTRAL,
    }
    whole = draw.column(
        draw.headline(point), draw.paragraph(summary, muted=True), figure, draw.legend(key), gap=10
    )
    return Picture(whole, point, prompt=say("Point at a sum to see the chunks in it."))


@register
def binary_fold() -> Explorer:
    return Explorer(
        fold_picture,
        {
            "chunks": controls.slider(say("chunks"), 13, 1, len(CHUNK_SUMS)),
            "step": controls.slider(say("step"), 5, 0, 7),
        },
        limits={"step": lambda chunks: (0, fold_width(chunks) - 1)},
        play="step",
    )


LENGTHS = (10, 30, 100, 300, 1000, 3000, 10_000, 30_000)
TRIALS = 6
DATA = {
    later("0 to 1"): (0, 1),
    later("−1 to 1"): (-1, 1),
    later("all 0.1"): (0.1, 0.1),
    later("all 1"): (1, 1),
}
ONE_ROUNDING = {"float16": 2**-11, "bfloat16": 2**-8, "float32": 2**-24}


@cache
def error_curves(dtype: str, data: str, widened: bool) -> tuple[np.ndarray, np.ndarray]:
    """The errors of the running sum and of the fold at each length, averaged over the trials.

    Errors are measured from the exact sum of the stored values, relative to the sum of their sizes.
    """
    least, most = DATA[data]
    values = np.random.default_rng(13).uniform(least, most, (TRIALS, LENGTHS[-1])).T
    stored, adding = TYPES[dtype], TYPES["float32" if widened else dtype]
    exact, ends = stored(values).astype(float), np.array(LENGTHS) - 1
    sums = [running_sums(exact, adding)[ends], [folded_sum(exact[:n], adding) for n in LENGTHS]]
    errors = np.abs(stored(np.array(sums)) - exact.cumsum(axis=0)[ends])
    running, folded = (errors / np.abs(exact).cumsum(axis=0)[ends]).mean(axis=2)
    return running, folded


def _error_text(error: float) -> str:
    return draw.number(float(f"{error:.2g}"))


def error_picture(dtype: str, data: str, widened: bool, selected: Key | None) -> Picture:
    length = int(selected[1]) if selected else 10_000
    running, folded = error_curves(dtype, data, widened)
    powers = range(-10, -2) if dtype == "float32" else range(-7, 1)
    axes = LogAxes(range(1, 6), powers, (680, 290), (say("values added"), say("relative error")))
    x, y = axes.at(1e5, ONE_ROUNDING[dtype])
    axes.line((0, y), (x, y), colour=palette.INK, weight=0.8)
    axes.text((x, y - 9), say("one rounding"), "end", SMALL_SIZE)
    key = Figure()
    for place, (name, errors, colour) in enumerate(
        [(say("running sum"), running, palette.BAD), (say("fold"), folded, palette.SCRATCH)]
    ):
        axes.curve(zip(LENGTHS, errors, strict=True), colour, dashed=place == 1)
        key.line(
            (140 * place, 0), (140 * place + 30, 0), colour=colour, weight=2.5, dashed=place == 1
        )
        key.text((140 * place + 36, 0), name)
    for count, one, other in zip(LENGTHS, running, folded, strict=True):
        note = say(
            "{count:,} values: running sum {running}, fold {folded}.",
            count=count,
            running=_error_text(one),
            folded=_error_text(other),
        )
        axes.spot(("length", count), (axes.at(count, 0)[0] - 10, -8, 20, 310), note)
    here = LENGTHS.index(length)
    point = say(
        "Relative error of {length:,} {dtype} values added in float32: running sum {running}, "
        "fold {folded}"
        if widened and dtype != "float32"
        else "Relative error of {length:,} {dtype} values: running sum {running}, fold {folded}",
        length=length,
        dtype=dtype,
        running=_error_text(running[here]),
        folded=_error_text(folded[here]),
    )
    whole = draw.column(draw.headline(point), key, axes, gap=10)
    return Picture(whole, point, pinned=("length", length))


@register
def summing_error() -> Explorer:
    return Explorer(
        error_picture,
        {
            "dtype": controls.choice("dtype", "float16", list(TYPES)),
            "data": controls.choice(say("values"), "0 to 1", {say(name): name for name in DATA}),
            "widened": controls.switch(say("add in float32, round once")),
        },
    )
