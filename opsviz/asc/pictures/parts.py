"""Parts of several pictures: the source, strips over addresses, and UB."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from opsviz.asc.core.records import Buffer
from opsviz.asc.core.run import Run
from opsviz.asc.language.source import Source
from opsviz.draw import HATCH, PAGE_WIDTH, Figure, Picture, buffer_bar, column, paragraph
from opsviz.draw.figure import SMALL_SIZE, outline
from opsviz.draw.palette import INK, NEUTRAL, PAPER, SCRATCH, WEIGHT, X, Y
from opsviz.draw.text import text_width
from opsviz.words import say

LINE_HEIGHT, LETTERS = 17, 99
STRIP_WIDTH, STRIP_HEIGHT = 620, 24
Piece = tuple[float, float, str]  # start, stop, colour or HATCH


def listing(source: Source, lit: Mapping[int, str], around: int, named: bool = False) -> Figure:
    """The lit lines, each with `around` more on both sides. Line -> its colour."""
    last, shown = source.first + len(source.lines) - 1, set[int]()
    for line in lit:
        top = max(min(line - around, last - 2 * around), source.first)
        shown.update(range(top, min(top + 2 * around, last) + 1))
    figure = Figure(PAGE_WIDTH)
    if named:
        caption = say("in {name}", name=clipped(source.name, 60))
        figure.text((0, LINE_HEIGHT / 2), caption, size=SMALL_SIZE, muted=True)
    first_y = y = LINE_HEIGHT * named
    texts = {line: source.lines[line - source.first].expandtabs(4) for line in sorted(shown)}
    margin = len(source.lines[0]) - len(source.lines[0].lstrip()) if texts else 0
    for line, text in texts.items():
        y += 6 * (y > first_y and line - 1 not in texts)
        row = (0, y, PAGE_WIDTH, LINE_HEIGHT)
        figure.rect(row, lit.get(line, NEUTRAL), 0.35 if line in lit else 0.08, radius=0)
        figure.text((34, y + LINE_HEIGHT / 2), str(line), "end", SMALL_SIZE, muted=True, mono=True)
        text = clipped(text[margin:], LETTERS)
        figure.text((46, y + LINE_HEIGHT / 2), text, size=SMALL_SIZE, mono=True)
        y += LINE_HEIGHT
    return figure


def clipped(text: str, letters: int) -> str:
    while text_width(text, 1, mono=True) > letters * 0.611:
        text = text[: min(len(text) - 2, letters)] + "…"
    return text


def strips(
    rows: Sequence[tuple[str, Iterable[Piece]]],
    view: range,
    marks: Iterable[int],
    axis: str,
    cell: int = 1,
) -> Figure:
    """Labelled strips over one axis. Cells of `cell` units are ruled where they can be seen."""
    figure, scale = Figure(STRIP_WIDTH), STRIP_WIDTH / max(len(view), 1)
    for place, (label, pieces) in enumerate(rows):
        y = place * (STRIP_HEIGHT + 6)
        figure.text((-8, y + STRIP_HEIGHT / 2), clipped(label, 22), "end")
        figure.rect((0, y, STRIP_WIDTH, STRIP_HEIGHT), NEUTRAL, 0.06, radius=0)
        by_colour: dict[str, set[tuple[float, float, float, float]]] = {}
        for start, stop, colour in pieces:
            left, right = (
                round((min(max(at, view.start), view.stop) - view.start) * scale)
                for at in (start, stop)
            )
            if start < view.stop and stop > view.start:
                by_colour.setdefault(colour, set()).add(
                    (left, y, max(right - left, 2), STRIP_HEIGHT)
                )
        for colour, rects in by_colour.items():
            if colour == HATCH:
                figure.hatch(sorted(rects), step=5)
            else:
                figure.path(outline(sorted(rects)), colour, 0.6)
        if cell * scale >= 6:
            edges = ((at - view.start) * scale for at in view[::cell][1:])
            figure.path(
                "".join(f"M{x:.5g} {y}v{STRIP_HEIGHT}" for x in edges), stroke=PAPER, weight=1.5
            )
    bottom = len(rows) * (STRIP_HEIGHT + 6) - 2
    inside = [mark for mark in (*marks, view.start, view.stop) if view.start <= mark <= view.stop]
    ticks(
        figure,
        [((mark - view.start) * scale, f"{mark:,}") for mark in inside],
        STRIP_WIDTH,
        bottom,
        axis,
    )
    return figure


def ticks(
    figure: Figure, marks: Iterable[tuple[float, str]], width: float, y: float, axis: str
) -> None:
    """An axis. Where two labels would collide, the earlier one wins."""
    figure.line((0, y), (width, y))
    taken: list[tuple[float, float]] = []
    for x, label in marks:
        half = text_width(label, SMALL_SIZE) / 2 + 4
        if all(abs(x - other) >= half + room for other, room in taken):
            taken.append((x, half))
            figure.line((x, y), (x, y + 4), colour=INK)
            figure.text((x, y + 13), label.replace("-", "−"), "middle", SMALL_SIZE)
    figure.text((width / 2, y + 29), axis, "middle", SMALL_SIZE, muted=True)


def buffers(trace: Run, core: int) -> Figure:
    """UB to scale, and again enlarged if the buffers are too small to see, or share bytes."""
    ordered = sorted(set(trace.buffers(core)), key=lambda buffer: buffer.address)
    pieces, end, colours = [], 0, dict[str, str]()
    lanes: list[list[tuple[Buffer, str]]] = []
    for buffer in ordered:
        name, address, size = buffer
        if name not in colours and len(colours) >= 11:
            name = say("others")
        colour = colours.setdefault(name, (X, Y, SCRATCH, WEIGHT)[len(colours) % 4])
        free = (lane for lane in lanes if lane[-1][0].address + lane[-1][0].size <= address)
        if (lane := next(free, None)) is None:
            lanes.append(lane := [])
        lane.append((buffer, colour))
        if address > end:
            pieces.append((say("gap"), address - end, HATCH))
        if address + size > end:
            pieces.append((clipped(name, 24), address + size - max(address, end), colour))
            end = address + size
    if len(lanes) > 1:
        pieces = [(say("buffers"), end, NEUTRAL)]
    whole = buffer_bar(pieces, trace.chip.ub_bytes, title=say("UB of core {core}", core=core))
    if len(lanes) == 1 and end >= trace.chip.ub_bytes / 4 or not end:
        return whole
    enlarged, scale = Figure(), (PAGE_WIDTH - 10) / end
    starts = np.cumsum([0, *(size for _, size, _ in pieces)]).tolist()
    gaps = zip(starts, pieces, strict=False)
    enlarged.hatch((at * scale, 0, size * scale, 30) for at, (_, size, how) in gaps if how == HATCH)
    for place, lane in enumerate(lanes[:4]):
        for (name, address, size), colour in lane:
            x, y, width, _ = rect = (address * scale, place * 32, size * scale, 30)
            label = (
                name
                if len(lanes) == 1
                else say(
                    "{name}: {size:,} bytes at {address:,}", name=name, size=size, address=address
                )
            )
            enlarged.rect(rect, colour, 0.5, PAPER, radius=0)
            enlarged.labels(
                [((x + width / 2, y + 15), label * (text_width(label) < width))], SMALL_SIZE
            )
    caption = (
        say("The first {end:,} bytes, enlarged", end=end)
        if len(lanes) == 1
        else say(
            "The first {end:,} bytes. Buffers that lie one above another share bytes.", end=end
        )
    )
    return column(whole, paragraph(caption, muted=True), enlarged, gap=8)


def show_buffers(trace: Run, core: int) -> Picture:
    end = max((buffer.address + buffer.size for buffer in trace.buffers(core)), default=0)
    alt = say(
        "The buffers of core {core} take {end:,} of UB's {ub_bytes:,} bytes.",
        core=core,
        end=end,
        ub_bytes=trace.chip.ub_bytes,
    )
    return Picture(buffers(trace, core), alt)
