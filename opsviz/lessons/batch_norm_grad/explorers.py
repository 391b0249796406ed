"""Lesson 11: the three terms of dx, and where a channel lies in memory."""

import numpy as np

from opsviz import draw, ops
from opsviz.draw import Figure, Picture, palette
from opsviz.draw.figure import SMALL_SIZE
from opsviz.lessons.batch_norm_grad.pictures import X
from opsviz.ops.batch_norm import channel_view
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import counted, later, say

X_HAT = (X - X.mean()) / X.std()
PATTERNS = {
    later("mixed"): (2, 0, 5, 2, 6),
    later("one value"): (0, 5, 0, 0, 0),
    later("all ones"): (1, 1, 1, 1, 1),
}
PLOT_WIDTH, PLOT_HEIGHT = 320, 205


def _stem_plot(name: str, values: np.ndarray, base: np.ndarray, ticks: range) -> Figure:
    """Values against x̂, each on a stem that starts from the straight line `base`."""

    def at(x_hat: float, value: float) -> tuple[float, float]:
        down = (ticks[-1] - value) / (ticks[-1] - ticks[0])
        return (x_hat + 1.8) / 3.6 * PLOT_WIDTH, 8 + down * (PLOT_HEIGHT - 16)

    figure = Figure()
    figure.rect((0, 0, PLOT_WIDTH, PLOT_HEIGHT), palette.NEUTRAL, 0.07)
    for tick in ticks:
        figure.text((-6, at(0, tick)[1]), draw.number(tick), "end", SMALL_SIZE, muted=True)
    figure.line(at(-1.8, 0), at(1.8, 0), weight=0.6)
    if base.any():
        ends = at(X_HAT[0], base[0]), at(X_HAT[-1], base[-1])
        figure.line(*ends, colour=palette.WEIGHT, weight=2.5)
    for place, (x_hat, value, start) in enumerate(zip(X_HAT, values, base, strict=True)):
        x, y = at(x_hat, value)
        figure.line(at(x_hat, start), (x, y), colour=palette.X, weight=3)
        figure.circle((x, y), 5.5, palette.Y if name == "dy" else palette.X, stroke=palette.PAPER)
        figure.text((x, PLOT_HEIGHT + 12), draw.number(x_hat), "middle", SMALL_SIZE, muted=True)
        figure.spot((name, place), (x - 16, 0, 32, PLOT_HEIGHT))
    axis = (PLOT_WIDTH / 2, PLOT_HEIGHT + 29)
    figure.text(axis, say("normalised x"), "middle", SMALL_SIZE, muted=True)
    figure.text((-38, PLOT_HEIGHT / 2), name, "middle", SMALL_SIZE, muted=True, upright=True)
    return figure


def _ledger(lines: list[tuple[str, np.ndarray, str]]) -> Figure:
    """One line of cells for each (label, values, colour), with its sum on the right."""
    figure, cell, pitch = Figure(), 70, 23
    for place, (label, values, colour) in enumerate(lines):
        y = place * pitch + 6 * (place == len(lines) - 1)
        shade = np.abs(values) / 8
        cells = draw.grid(values, colour=colour, shade=shade, cell=(cell, pitch), ticks=False)
        figure.place(cells, 0, y)
        figure.text((-10, y + pitch / 2), label, "end")
        total = say("sum {total}", total=draw.number(values.sum().round(9)))
        figure.text((len(X) * cell + 12, y + pitch / 2), total, bold=place == len(lines) - 1)
    for place in range(len(X)):
        figure.spot(("terms", place), (place * cell, 0, cell, figure.bottom))
    return figure


def terms_picture(pattern: str, lift: int, tilt: int, weight: int, training: bool) -> Picture:
    dy = np.array(PATTERNS[pattern]) + lift + tilt * X_HAT
    dx, dweight, dbias = ops.batch_norm_grad(
        dy[:, None], X[:, None], weight, X.mean(), X.var(), eps=0, training=training
    )
    dx, scale = dx.ravel().round(9), draw.number(weight / X.std())
    height, slope = (training * total.item() / len(X) for total in (dbias, dweight))
    through_mean, through_var = np.full(len(X), height), slope * X_HAT
    line = through_mean + through_var

    # Both axes span the same length, so that the eye can compare the stems.
    left = _stem_plot("dy", dy, line, range(-6, 13, 3) if training else range(-9, 19, 3))
    right = _stem_plot("dx", dx, 0 * dx, range(-9, 10, 3) if training else range(-9, 19, 3))
    fit = say(
        "dy and its line: height {height}, slope {slope}",
        height=draw.number(height),
        slope=draw.number(slope),
    )
    draw.add_title(left, fit if training else say("dy, with no line to take away"))
    draw.add_title(right, say("dx: the same stems × {scale}", scale=scale))
    ledger = _ledger(
        [
            (say("direct: dy"), dy, palette.Y),
            (say("through the mean: − height"), -through_mean, palette.WEIGHT),
            (say("through the variance: − slope × normalised x"), -through_var, palette.WEIGHT),
            (say("dx: the three added, × {scale}", scale=scale), dx, palette.X),
        ]
    )
    figure = draw.column(draw.row(left, right), ledger, gap=14)
    for place in range(len(X)):
        spots = [(name, place) for name in ("dy", "dx", "terms")]
        figure.links += [(spots[one], spots[one - 1]) for one in range(3)]
        value, base, result = (draw.number(v[place].round(9)) for v in (dy, line, dx))
        stem = say("({value} − the line's {base})", value=value, base=base) if training else value
        note = f"dx[{place}] = {scale} × {stem} = {result}."
        figure.notes |= dict.fromkeys(spots, note)
    total = draw.number(dx.sum().round(6))
    point = (
        say("Training: dx keeps only what the line misses, and sums to {total}", total=total)
        if training
        else say(
            "Inference: dx is just dy × {scale}, and sums to {total}", scale=scale, total=total
        )
    )
    whole = draw.column(draw.headline(point), figure, gap=12)
    return Picture(whole, point, prompt=say("Point at a stem or a column to follow one value."))


@register
def batch_norm_terms() -> Explorer:
    return Explorer(
        terms_picture,
        {
            "pattern": controls.choice("dy", "mixed", {say(name): name for name in PATTERNS}),
            "training": controls.choice(
                say("mode"), True, {say("training"): True, say("inference"): False}
            ),
            "lift": controls.slider(say("lift dy"), 0, -3, 3),
            "tilt": controls.slider(say("tilt dy"), 0, -2, 2),
            "weight": controls.slider(say("weight"), 3, 0, 3),
        },
    )


def _layout_panel(sizes: dict[str, int], data_format: str, channel: int) -> tuple[Figure, Figure]:
    """The tensor as flat memory, and as its view, whose spots are (format, n, c, h, w)."""
    shape = [sizes[axis] for axis in data_format]
    rows, channels, run = channel_view(shape, data_format)
    addresses = np.arange(rows * channels * run).reshape(rows, -1)
    chosen = addresses // run % channels == channel
    strip = draw.grid(addresses.ravel(), shade=chosen.ravel(), label=None, cell=12, ticks=False)
    for address in np.flatnonzero(chosen).tolist():
        strip.circle(strip.middle(0, address), 2)
    strip.text((-8, 6), say("{data_format} memory", data_format=data_format), "end", SMALL_SIZE)

    view = draw.grid(addresses, shade=chosen, cell=(28, 20), ticks=False)
    view.frame(range(rows), range(channel * run, (channel + 1) * run))
    for place in range(channels):
        name = say("ch{channel}", channel=place)
        view.text(((place + 0.5) * run * 28, -9), name, "middle", SMALL_SIZE, muted=True)
        view.line((place * run * 28, -14), (place * run * 28, rows * 20), weight=0.8)
    view.add_ticks(range(rows), None, ("R1", ""))
    for address, index in enumerate(np.ndindex(*shape)):
        n, c, h, w = (index[data_format.index(axis)] for axis in "NCHW")
        row, column = divmod(address, channels * run)
        note = say(
            "{element} is at {place} in this view.",
            element=f"n={n}, c={c}, h={h}, w={w}",
            place=f"[{row}, {c}, {column % run}]",
        )
        view.spot((data_format, n, c, h, w), view.box(row, column), note)
    runs = say("{runs} of {run}", runs=counted(rows, "run"), run=run)
    return strip, draw.add_title(view, f"{data_format}: ({rows}, {channels}, {run})", runs)


def view_picture(n: int, c: int, h: int, w: int, channel: int) -> Picture:
    sizes = {"N": n, "C": c, "H": h, "W": w}
    strips, views = zip(*(_layout_panel(sizes, f, channel) for f in ("NCHW", "NHWC")), strict=True)
    links = [(("NCHW", *cell), ("NHWC", *cell)) for cell in np.ndindex(n, c, h, w)]
    values = counted(n * h * w, "value")
    point = say(
        "Channel {channel} has M = {values}: one rectangle in either (R1, A, R0) view",
        channel=channel,
        values=values,
    )
    whole = draw.column(
        draw.headline(point), draw.column(*strips, gap=6, align="origin"), draw.row(*views, gap=44)
    )
    prompt = say("A cell shows its position in memory. Point at it to find it in the other layout.")
    return Picture(whole, point, links, prompt=prompt)


@register
def batch_norm_view() -> Explorer:
    return Explorer(
        view_picture,
        {
            "n": controls.slider("N", 2, 1, 2),
            "c": controls.slider("C", 3, 1, 3),
            "h": controls.slider("H", 2, 1, 2),
            "w": controls.slider("W", 2, 1, 3),
            "channel": controls.slider(say("channel"), 1, 0, 2),
        },
        limits={"channel": lambda c: (0, c - 1)},
    )
