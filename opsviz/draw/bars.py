"""Things laid end to end: the buffers in a memory, the jobs on a timeline."""

from collections.abc import Mapping, Sequence

from opsviz.draw.figure import SMALL_SIZE, Figure
from opsviz.draw.layout import HATCH, PAGE_WIDTH, add_title, legend
from opsviz.draw.palette import BAD, INK, NEUTRAL, PAPER
from opsviz.draw.text import number, text_width
from opsviz.words import say

BAR_HEIGHT = 30


def buffer_bar(
    buffers: Sequence[tuple[str, int, str]],
    capacity: int,
    *,
    title: str = "UB",
    width: float = PAGE_WIDTH - 10,
) -> Figure:
    """Buffers (label, bytes, colour or HATCH) in a memory. What does not fit sticks out."""
    used = sum(size for _, size, _ in buffers)
    scale = width / (max(used, capacity) or 1)
    figure, x = Figure(width, BAR_HEIGHT), 0.0
    sizes: dict[tuple[str, str], list[int]] = {}
    for label, size, colour in buffers:
        _block(figure, x, 0, size * scale, label, colour)
        sizes.setdefault((label, colour), []).append(size)
        x += size * scale
    figure.rect((0, 0, capacity * scale, BAR_HEIGHT), stroke=INK, weight=1.5, radius=1)
    if used > capacity:
        excess = (capacity * scale, 0, (used - capacity) * scale, BAR_HEIGHT)
        figure.rect(excess, stroke=BAD, weight=2.5, radius=1, dashed=True)
    entries = {f"{label}: {_sum_text(own)} B": colour for (label, colour), own in sizes.items()}
    figure.place(legend(entries, width), 0, BAR_HEIGHT + 8)
    verdict = (
        say("{excess:,} too many", excess=used - capacity)
        if used > capacity
        else say("{spare:,} free", spare=capacity - used)
    )
    return add_title(
        figure,
        say(
            "{title}: {used:,} of {capacity:,} bytes, {verdict}",
            title=title,
            used=used,
            capacity=capacity,
            verdict=verdict,
        ),
    )


def _sum_text(sizes: list[int]) -> str:
    if len(sizes) > 1 and len(set(sizes)) == 1:
        return f"{len(sizes)} × {sizes[0]:,}"
    return f"{sum(sizes):,}"


def timeline(
    lanes: Mapping[str, Sequence[tuple[float, float, str, str]]],
    *,
    axis: str,
    title: str = "",
    subtitle: str = "",
    end: float = 0,
    width: float = PAGE_WIDTH - 110,
) -> Figure:
    """Lane -> its jobs (start, stop, label, colour). Job i of a lane is the spot (lane, i)."""
    end = max([end, *(stop for jobs in lanes.values() for _, stop, _, _ in jobs)]) or 1
    scale, pitch = width / end, BAR_HEIGHT + 4
    figure = Figure(width)
    for place, (lane, jobs) in enumerate(lanes.items()):
        y = place * pitch
        figure.rect((0, y, width, BAR_HEIGHT), NEUTRAL, 0.08, radius=0)
        figure.text((-8, y + BAR_HEIGHT / 2), lane, "end")
        for job, (start, stop, label, colour) in enumerate(jobs):
            _block(figure, start * scale, y, (stop - start) * scale, label, colour)
            figure.spot((lane, job), (start * scale, y, (stop - start) * scale, BAR_HEIGHT))
    y = len(lanes) * pitch
    figure.line((0, y), (width, y))
    steps = (digit * 10**power for power in range(19) for digit in (1, 2, 5))
    for tick in range(0, int(end) + 1, next(step for step in steps if step * scale >= 44)):
        figure.line((tick * scale, y), (tick * scale, y + 4))
        figure.text((tick * scale, y + 13), number(tick), "middle", SMALL_SIZE, muted=True)
    figure.text((width / 2, y + 29), axis, "middle", SMALL_SIZE, muted=True)
    return add_title(figure, title, subtitle)


def _block(figure: Figure, x: float, y: float, width: float, label: str, colour: str) -> None:
    rect = (x, y, width, BAR_HEIGHT)
    if colour == HATCH:
        figure.hatch([rect])
        return
    figure.rect(rect, colour, 0.5, PAPER if width > 4 else "none", radius=0)
    if text_width(label, SMALL_SIZE) + 4 <= width:
        figure.text((x + width / 2, y + BAR_HEIGHT / 2), label, "middle", SMALL_SIZE)
