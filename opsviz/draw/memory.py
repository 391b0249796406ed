"""Bytes in hexadecimal, eight to a line, with named runs of them framed."""

from collections.abc import Iterable

from opsviz.draw.figure import SMALL_SIZE, Key
from opsviz.draw.grid import Grid
from opsviz.draw.layout import HATCH
from opsviz.draw.palette import NEUTRAL
from opsviz.draw.text import text_width
from opsviz.words import say

LINE_BYTES = 8


def byte_lines(data: bytes, runs: Iterable[tuple[Key, range, str, str]]) -> Grid:
    """Each run is (spot, its bytes, label, colour or HATCH), and must lie within one line."""
    figure = Grid(-(-len(data) // LINE_BYTES), LINE_BYTES, 30, 46)
    for spot, run, label, colour in runs:
        line, first = divmod(run.start, LINE_BYTES)
        rect = x, y, width, height = figure.box(line, range(first, first + len(run)), 2)
        if colour == HATCH:
            beside = max(0, (width - text_width(label, SMALL_SIZE)) / 2 - 5)
            figure.hatch((left, y, beside, height / 2) for left in (x, x + width - beside))
            figure.rect(rect, stroke=NEUTRAL, weight=1)
        else:
            figure.rect(rect, colour, 0.22, colour, 1)
        figure.text((x + width / 2, y + 11), label, "middle", SMALL_SIZE)
        figure.spot(spot, rect)
    for place, byte in enumerate(data):
        x, y = figure.middle(*divmod(place, LINE_BYTES))
        figure.text((x, y + 10), f"{byte:02x}", "middle", bold=byte > 0, muted=not byte, mono=True)
    figure.add_ticks(
        range(0, len(data), LINE_BYTES),
        [f"+{place}" for place in range(LINE_BYTES)],
        (say("offset in bytes"), ""),
    )
    return figure
