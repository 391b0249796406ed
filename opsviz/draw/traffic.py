"""The bytes that plans move to and from global memory, beside the least possible."""

from collections.abc import Mapping
from typing import Protocol

import numpy as np

from opsviz.draw.cores import MAX_BARS
from opsviz.draw.figure import SMALL_SIZE, Figure, outline
from opsviz.draw.layout import PAGE_WIDTH, add_title, column, headline, legend, row
from opsviz.draw.palette import INK, X, Y
from opsviz.draw.picture import Picture
from opsviz.draw.text import text_width
from opsviz.words import later, say

BAR_HEIGHT, PITCH = 22, 32
COLOURS = {later("read"): X, later("written"): Y}
UNITS = ("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB")


class Traffic(Protocol):
    """What `kernels.traffic` returns. Each array has one entry a core."""

    @property
    def bytes_read(self) -> np.ndarray: ...
    @property
    def bytes_written(self) -> np.ndarray: ...
    @property
    def least_bytes(self) -> int: ...


def show_traffic(
    plans: Mapping[str, Traffic], title: str = "", *, per_core: bool = False
) -> Picture:
    """Label -> `kernels.traffic(plan)`: a bar for each plan, or with `per_core` for each core."""
    figure = traffic_per_core(plans) if per_core else traffic_bars(plans)
    alt = " ".join(f"{label}: {_verdict(traffic)}." for label, traffic in plans.items())
    return Picture(column(headline(title or say("Traffic to and from GM")), figure, gap=12), alt)


def traffic_bars(
    plans: Mapping[str, Traffic], width: float = PAGE_WIDTH, *, key: bool = True
) -> Figure:
    """One bar a plan, all on one scale. A dashed line marks each plan's least."""
    left = max(text_width(label) for label in plans) + 10
    right = max(text_width(_verdict(traffic)) for traffic in plans.values()) + 10
    most = max(max(sum(_totals(traffic)), traffic.least_bytes) for traffic in plans.values())
    scale = max(width - left - right, 120) / (most or 1)
    figure = Figure()
    for place, (label, traffic) in enumerate(plans.items()):
        x, y = 0.0, place * PITCH
        figure.text((-10, y + BAR_HEIGHT / 2), label, "end")
        for (word, colour), amount in zip(COLOURS.items(), _totals(traffic), strict=True):
            figure.rect((x, y, amount * scale, BAR_HEIGHT), colour, 0.55, radius=0)
            text = f"{byte_size(amount)} {say(word)}"
            _inscribe(figure, text, x, x + amount * scale, y, traffic.least_bytes * scale)
            x += amount * scale
        least = traffic.least_bytes * scale
        figure.line((least, y - 4), (least, y + BAR_HEIGHT + 4), colour=INK, weight=2, dashed=True)
        figure.text((max(x, least) + 10, y + BAR_HEIGHT / 2), _verdict(traffic))
    if key:
        figure.place(_key(say("the least possible")), 0, len(plans) * PITCH + 2)
    return figure


def traffic_per_core(
    plans: Mapping[str, Traffic], width: float = PAGE_WIDTH, height: float = 90
) -> Figure:
    """One chart a plan, side by side on one scale, with a bar for each launched core."""
    most = max(
        max(_per_core(traffic).sum(axis=0).max(initial=1), _least_a_core(traffic))
        for traffic in plans.values()
    )
    size = (width / len(plans) - 84, height)
    charts = [_core_chart(label, traffic, size, most) for label, traffic in plans.items()]
    return column(
        row(*charts, gap=20), _key(say("the least possible, divided among these cores")), gap=6
    )


def byte_size(amount: float) -> str:
    """Three digits and a unit, such as 245 MiB or 1.50 KiB."""
    power = min(max(int(amount).bit_length() - 1, 0) // 10, len(UNITS) - 1)
    value = amount / 1024**power
    decimals = 0 if power == 0 or value >= 99.95 else 1 if value >= 9.995 else 2
    return f"{value:,.{decimals}f} {UNITS[power]}"


def _core_chart(label: str, traffic: Traffic, size: tuple[float, float], most: float) -> Figure:
    moved, cores = _per_core(traffic), len(traffic.bytes_read)
    group = -(-cores // MAX_BARS) or 1
    busiest = [at + moved[:, at : at + group].sum(axis=0).argmax() for at in range(0, cores, group)]
    pitch, height = min(48, size[0] / max(len(busiest), 1)), size[1]
    width, gap, scale = pitch * len(busiest), min(6, pitch / 6), height / most
    figure = Figure(size[0], height)
    lefts = np.arange(len(busiest)) * pitch + gap / 2
    talls = moved[:, busiest] * scale
    for colour, tall, top in zip(COLOURS.values(), talls, talls.cumsum(axis=0), strict=True):
        bars = zip(lefts.tolist(), (height - top).tolist(), tall.tolist(), strict=True)
        figure.path(outline((x, y, pitch - gap, h) for x, y, h in bars), colour, 0.6)
    figure.line((-4, 0), (0, 0), (0, height), (width, height))
    figure.text((-7, 2), byte_size(most), "end", SMALL_SIZE)
    figure.text((-7, height), "0", "end", SMALL_SIZE, muted=True)
    least = height - _least_a_core(traffic) * scale
    figure.line((0, least), (width + 4, least), colour=INK, weight=1.5, dashed=True)
    axis = (
        say("core 0")
        if cores == 1
        else say("cores 0 to {last}", last=cores - 1)
        if cores
        else say("no core")
    )
    if group > 1:
        axis += say(", the busiest of each {group}", group=group)
    figure.text((0, height + 12), axis, size=SMALL_SIZE, muted=True)
    figure.cover(0, -6)
    return add_title(figure, label, say("in all {verdict}", verdict=_verdict(traffic)))


def _inscribe(figure: Figure, text: str, start: float, stop: float, y: float, line: float) -> None:
    """Write in a bar, on whichever side of the dashed line has room."""
    needed = text_width(text, SMALL_SIZE) + 8
    if start < line < start + needed:
        start = line
    if start + needed <= stop:
        figure.text((start + 5, y + BAR_HEIGHT / 2), text, size=SMALL_SIZE)


def _key(least: str) -> Figure:
    figure = legend({say(word): colour for word, colour in COLOURS.items()})
    x = figure.right + 18
    figure.line((x, 7), (x + 18, 7), colour=INK, weight=2, dashed=True)
    figure.text((x + 24, 7), least, size=SMALL_SIZE)
    return figure


def _verdict(traffic: Traffic) -> str:
    total, least = sum(_totals(traffic)), traffic.least_bytes
    if total == least or not least:
        return byte_size(total) + say(", the least") * (total == least)
    return say("{size}, {ratio:,.2f} × the least", size=byte_size(total), ratio=total / least)


def _totals(traffic: Traffic) -> tuple[int, int]:
    return sum(traffic.bytes_read.tolist()), sum(traffic.bytes_written.tolist())


def _per_core(traffic: Traffic) -> np.ndarray:
    return np.array([traffic.bytes_read, traffic.bytes_written], float)


def _least_a_core(traffic: Traffic) -> float:
    return traffic.least_bytes / max(len(traffic.bytes_read), 1)
