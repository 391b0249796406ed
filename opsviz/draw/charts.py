"""Charts with axes, shown like every other picture and in the colours of the theme."""

import io
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from opsviz.draw import palette
from opsviz.draw.figure import SMALL_SIZE, Figure, as_markup
from opsviz.draw.layout import PAGE_WIDTH, column, headline
from opsviz.draw.picture import Picture
from opsviz.draw.text import number
from opsviz.words import say

# matplotlib knows no CSS, so it draws in stand-in colours that we swap afterwards. It is given
# 72 dots to the inch, which makes its points our pixels.
_INK, _PAPER = "#000000", "#fefefd"
_SERIES = [palette.X, palette.Y, palette.SCRATCH, palette.WEIGHT, palette.BAD]
_STYLE: dict[Any, Any] = {
    "figure.dpi": 72,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 144,
    "font.size": 13,
    "axes.titlesize": 14,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": palette.NEUTRAL,
    "axes.facecolor": _PAPER,
    "figure.facecolor": _PAPER,
    "grid.color": palette.NEUTRAL,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "lines.linewidth": 2,
    "image.interpolation": "none",
    "svg.fonttype": "none",
}


@contextmanager
def chart(
    alt: str, columns: int = 1, *, size: tuple[int, int] = (PAGE_WIDTH, 300), **subplots: Any
) -> Iterator[Any]:
    """`with chart("the point it makes") as ax:` draws on matplotlib axes, then shows them."""
    from IPython.display import display

    try:
        import matplotlib.figure
        import matplotlib.style
        from matplotlib.rcsetup import cycler
    except ImportError:
        from unittest.mock import MagicMock

        print(
            say(
                "This chart needs matplotlib, which could not be loaded. It would show: {alt}",
                alt=alt,
            )
        )
        shape = np.empty((subplots.get("nrows", 1), columns)).squeeze().shape
        yield np.frompyfunc(lambda _: MagicMock(), 1, 1)(np.zeros(shape))
        return

    style = _STYLE | {"axes.prop_cycle": cycler(color=_SERIES), "svg.hashsalt": alt}
    with matplotlib.style.context(style, after_reset=True), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser draws the text.
        canvas = matplotlib.figure.Figure(figsize=(size[0] / 72, size[1] / 72))
        yield canvas.subplots(ncols=columns, **subplots)
        _spell_out_powers(canvas)
        document = io.StringIO()
        canvas.savefig(document, format="svg", metadata={"Date": None})
    figure = Figure(*size)
    figure.parts.append(f"<desc>{as_markup(_summary(canvas))}</desc>")
    figure.parts.append(f'<g class="ov-chart" stroke-linejoin="round">{_inlined(document)}</g>')
    display(Picture(figure, alt))


def two_curves(
    point: str,
    xs: range,
    curves: Mapping[str, Sequence[float]],
    across: tuple[str, range],
    up: tuple[str, range],
) -> Picture:
    """A solid and a dashed curve, without matplotlib. Each axis is a label and its ticks."""
    (x_label, x_ticks), (y_label, y_ticks) = across, up
    width, height = 660, 210

    def at(x: float, y: float) -> tuple[float, float]:
        return x / x_ticks[-1] * width, height - y / y_ticks[-1] * height

    figure = Figure(width, height)
    figure.line((0, 0), (0, height), (width, height))
    for x in x_ticks:
        figure.text((at(x, 0)[0], height + 12), f"{x:,}", "middle", SMALL_SIZE, muted=True)
    for y in y_ticks:
        figure.text((-7, at(0, y)[1]), f"{y:,}", "end", SMALL_SIZE, muted=True)
    figure.text((width / 2, height + 30), x_label, "middle", SMALL_SIZE, muted=True)
    figure.text((figure.left - 11, height / 2), y_label, "middle", SMALL_SIZE, upright=True)
    for second, (name, ys) in enumerate(curves.items()):
        colour, key = palette.INK if second else palette.WEIGHT, height - 36 + 20 * second
        for points in (map(at, xs, ys), [(width - 170, key), (width - 144, key)]):
            figure.line(*points, colour=colour, weight=1.5 if second else 2.5, dashed=bool(second))
        figure.text((width - 136, key), name)
    return Picture(column(headline(point), figure), point)


def _spell_out_powers(canvas: Any) -> None:
    """The exponents on a logarithmic axis would be too small to read."""
    from matplotlib import ticker

    for axis in (axis for axes in canvas.axes for axis in (axes.xaxis, axes.yaxis)):
        if isinstance(axis.get_major_formatter(), ticker.LogFormatter):
            axis.set_major_formatter(lambda v, _: f"{v:,.10g}" if 1e-3 <= v < 1e7 else number(v))
            axis.set_minor_formatter(ticker.NullFormatter())


def _inlined(document: io.StringIO) -> str:
    body = document.getvalue().split("</metadata>")[1].removesuffix("</svg>\n")
    body = re.sub(r"<style.*?</style>", "", body, flags=re.DOTALL)
    body = re.sub(r'<g id="[^"]*"', "<g", body).replace("xlink:href", "href")
    body = re.sub(r"font-family: [^;\"]*", "font-family: inherit", body)
    return body.replace(_INK, palette.INK).replace(_PAPER, palette.PAPER)


def _summary(canvas: Any) -> str:
    """What is plotted, in a form that no font or matplotlib version changes."""
    words = []
    for axes in canvas.axes:
        words += [axes.get_title("left"), axes.get_xlabel(), axes.get_ylabel()]
        series = [line.get_xydata() for line in axes.lines]
        series += [image.get_array() for image in axes.images]
        series += [dots.get_offsets() for dots in axes.collections]
        series += [[bar.get_height() for bar in bars] for bars in axes.containers]
        words += [f"{np.abs(np.ma.masked_invalid(data).filled(0)).sum():.5e}" for data in series]
    return "; ".join(filter(None, words))
