"""Putting figures beside each other, with titles, captions and legends."""

from collections.abc import Mapping
from typing import Literal

from opsviz.draw.figure import SMALL_SIZE, TEXT_SIZE, Figure
from opsviz.draw.text import text_width, wrap

Align = Literal["origin", "start", "centre"]

# What is left of a 1280-pixel JupyterLab window with its file browser open, less our margins.
PAGE_WIDTH = 780
HATCH = "hatch"


def row(*figures: Figure, gap: float = 28, align: Align = "origin") -> Figure:
    """Side by side. By default their origins are level, whatever titles stand above them."""
    whole, x = Figure(), figures[0].left
    for figure in figures:
        y = _offset(align, figures[0].top, figures[0].height, figure.top, figure.height)
        whole.place(figure, x - figure.left, y)
        x += figure.width + gap
    return whole


def column(*figures: Figure, gap: float = 18, align: Align = "start") -> Figure:
    """One under another. With align="origin" the cells of stacked grids line up."""
    whole, y = Figure(), figures[0].top
    for figure in figures:
        x = _offset(align, figures[0].left, figures[0].width, figure.left, figure.width)
        whole.place(figure, x, y - figure.top)
        y += figure.height + gap
    return whole


def _offset(align: Align, first_edge: float, first_size: float, edge: float, size: float) -> float:
    if align == "origin":
        return 0
    return first_edge - edge + (first_size - size) / 2 * (align == "centre")


def paragraph(
    text: str,
    width: float = PAGE_WIDTH,
    size: float = TEXT_SIZE,
    bold: bool = False,
    muted: bool = False,
    mono: bool = False,
) -> Figure:
    figure = Figure()
    for place, line in enumerate(wrap(text, width, size, bold, mono)):
        at = (0, (place + 0.5) * size * 1.4)
        figure.text(at, line, size=size, bold=bold, muted=muted, mono=mono)
    return figure


def headline(text: str, width: float = PAGE_WIDTH) -> Figure:
    """The point of a picture, as a sentence with its numbers in."""
    return paragraph(text, width, size=15, bold=True)


def add_title(figure: Figure, title: str, subtitle: str = "") -> Figure:
    """Write a title above a figure. The origin stays where it was."""
    top = figure.top
    if subtitle:
        figure.text((0, top - 11), subtitle, size=SMALL_SIZE, muted=True)
        top -= 18
    figure.text((0, top - 12), title, size=14, bold=True)
    return figure


def arrow(above: str = "", below: str = "", backwards: bool = False) -> Figure:
    """A labelled arrow to stand between two figures in a centred row."""
    length = max(44, text_width(above, SMALL_SIZE) + 8, text_width(below, SMALL_SIZE) + 8)
    figure = Figure(length, 44)
    ends = [(0.0, 22.0), (length, 22.0)]
    figure.arrow(*(reversed(ends) if backwards else ends))
    figure.text((length / 2, 9), above, "middle", SMALL_SIZE, muted=True)
    figure.text((length / 2, 35), below, "middle", SMALL_SIZE, muted=True)
    return figure


def legend(entries: Mapping[str, str], width: float = PAGE_WIDTH) -> Figure:
    """Label -> colour, or HATCH."""
    figure, x, y = Figure(), 0.0, 0.0
    for label, colour in entries.items():
        needed = 20 + text_width(label, SMALL_SIZE)
        if x and x + needed > width:
            x, y = 0, y + 20
        if colour == HATCH:
            figure.hatch([(x, y, 14, 14)], step=4)
        else:
            figure.rect((x, y, 14, 14), colour, 0.55, radius=2)
        figure.text((x + 20, y + 7), label, size=SMALL_SIZE)
        x += needed + 18
    return figure
