"""Words in boxes: a chain of stages, a table, a framed remark."""

from collections.abc import Mapping, Sequence

from opsviz.draw.figure import SMALL_SIZE, Figure
from opsviz.draw.layout import PAGE_WIDTH, column, paragraph
from opsviz.draw.palette import BAD, FOCUS, INK, NEUTRAL
from opsviz.draw.text import text_width, wrap

ROW_HEIGHT = 24


def chain(
    labels: Sequence[str],
    current: int | None = None,
    *,
    failed: bool = False,
    name: str = "",
    width: float = PAGE_WIDTH,
) -> Figure:
    """Stages joined by arrows. Those after `current` are dashed; `failed` crosses it out."""
    gap = 20
    box = (width + gap) / len(labels) - gap
    texts = [
        wrap("✗ " * (failed and place == current) + label, box - 8, SMALL_SIZE, bold=True)
        for place, label in enumerate(labels)
    ]
    height = 16 * max(map(len, texts)) + 16
    figure = Figure()
    for place, lines in enumerate(texts):
        rect = (place * (box + gap), 0, box, height)
        active, ahead = place == current, current is not None and place > current
        if active:
            figure.rect(rect, BAD if failed else FOCUS, 0.3, INK, 2, radius=6)
        else:
            figure.rect(rect, NEUTRAL, 0 if ahead else 0.16, NEUTRAL, 1, radius=6, dashed=ahead)
        for line_number, line in enumerate(lines):
            at = (rect[0] + box / 2, height / 2 + 16 * (line_number - (len(lines) - 1) / 2))
            figure.text(at, line, "middle", SMALL_SIZE, bold=active, muted=ahead)
        if place:
            figure.arrow((rect[0] - gap + 2, height / 2), (rect[0] - 2, height / 2))
        if name:
            figure.spot((name, place), rect)
    return figure


def table(
    header: Sequence[str],
    rows: Sequence[Sequence[object]],
    name: str = "",
    *,
    tints: Mapping[int, str] | None = None,
) -> Figure:
    """Columns of whole numbers are set to the right. With a `name`, row i is the spot (name, i)."""
    texts = [[f"{cell:,}" if type(cell) is int else str(cell) for cell in row] for row in rows]
    widths = [
        max([text_width(title, bold=True), *(text_width(row[place]) for row in texts)]) + 20
        for place, title in enumerate(header)
    ]
    numeric = [all(type(row[place]) is int for row in rows) for place in range(len(header))]
    figure = Figure(sum(widths), ROW_HEIGHT * (len(rows) + 1))
    for place, row in enumerate([header, *texts], -1):
        rect = (0, (place + 1) * ROW_HEIGHT, sum(widths), ROW_HEIGHT)
        if tints and place in tints:
            figure.rect(rect, tints[place], 0.25, radius=0)
        elif place % 2 == 0:
            figure.rect(rect, NEUTRAL, 0.08, radius=0)
        x, y = 0.0, rect[1] + ROW_HEIGHT / 2
        for text, width, right in zip(row, widths, numeric, strict=True):
            at = (x + width - 10 if right else x + 10, y)
            figure.text(at, text, "end" if right else "start", bold=place < 0)
            x += width
        if name and place >= 0:
            figure.spot((name, place), rect)
    figure.line((0, ROW_HEIGHT), (sum(widths), ROW_HEIGHT))
    return figure


def callout(title: str, text: str, colour: str = NEUTRAL, width: float = PAGE_WIDTH) -> Figure:
    """A framed remark, such as a verdict or a defect."""
    words = column(paragraph(title, width - 28, bold=True), paragraph(text, width - 28), gap=2)
    figure = Figure()
    figure.rect((0, 0, width, words.height + 18), colour, 0.12, radius=2)
    figure.rect((0, 0, 4, words.height + 18), colour, 1, radius=0)
    figure.place(words, 16, 8)
    return figure
