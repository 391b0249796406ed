"""A drawing that grows to hold whatever is put on it."""

import math
from collections.abc import Iterable
from html import escape
from typing import Literal

from opsviz.draw.palette import INK, NEUTRAL
from opsviz.draw.text import MONO, text_width

Key = tuple[str | int, ...]
Rect = tuple[float, float, float, float]
Point = tuple[float, float]
Anchor = Literal["start", "middle", "end"]

TEXT_SIZE = 13
SMALL_SIZE = 12
MUTED = 0.72


def outline(rects: Iterable[Rect]) -> str:
    """Path data for many rectangles. One path is far quicker to show than many <rect>s."""
    return "".join(f"M{x:.5g} {y:.5g}h{w:.5g}v{h:.5g}h{-w:.5g}z" for x, y, w, h in rects)


class Figure:
    """Shapes in pixels, y downwards. Coordinates may be negative: titles lie above the origin.

    A *spot* is a named rectangle that can be pointed at. Pointing lights the spots that are linked
    to it and shows its note.
    """

    def __init__(self, width: float = 0, height: float = 0) -> None:
        self.left, self.top, self.right, self.bottom = 0.0, 0.0, float(width), float(height)
        self.parts: list[str] = []
        self.spots: dict[Key, Rect] = {}
        self.links: list[tuple[Key, Key]] = []
        self.notes: dict[Key, str] = {}

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def cover(self, x: float, y: float, width: float = 0, height: float = 0) -> None:
        """Make room for a rectangle without drawing it."""
        self.left, self.right = min(self.left, x), max(self.right, x + width)
        self.top, self.bottom = min(self.top, y), max(self.bottom, y + height)

    def place(self, other: "Figure", x: float = 0, y: float = 0) -> None:
        """Add another figure with its origin at (x, y)."""
        self.cover(x + other.left, y + other.top, other.width, other.height)
        self.parts += [f'<g transform="translate({x:.5g} {y:.5g})">', *other.parts, "</g>"]
        self.spots |= {key: (a + x, b + y, w, h) for key, (a, b, w, h) in other.spots.items()}
        self.links += other.links
        self.notes |= other.notes

    def spot(self, key: Key, rect: Rect, note: str = "") -> None:
        self.spots[key] = rect
        if note:
            self.notes[key] = note

    def centre(self, key: Key) -> Point:
        x, y, width, height = self.spots[key]
        return x + width / 2, y + height / 2

    def rect(
        self,
        rect: Rect,
        fill: str = "none",
        opacity: float = 0.3,
        stroke: str = "none",
        weight: float = 1.5,
        radius: float = 3,
        dashed: bool = False,
    ) -> None:
        self.cover(*rect)
        x, y, width, height = rect
        self.parts.append(
            f'<rect x="{x:.5g}" y="{y:.5g}" width="{width:.5g}" height="{height:.5g}" '
            f'rx="{radius}"{_paint(fill, opacity, stroke, weight, dashed)}/>'
        )

    def circle(
        self, at: Point, radius: float, fill: str = INK, opacity: float = 1, stroke: str = "none"
    ) -> None:
        x, y = at
        self.cover(x - radius, y - radius, 2 * radius, 2 * radius)
        paint = _paint(fill, opacity, stroke, 1.5, False)
        self.parts.append(f'<circle cx="{x:.5g}" cy="{y:.5g}" r="{radius:.4g}"{paint}/>')

    def path(
        self,
        data: str,
        fill: str = "none",
        opacity: float = 0.3,
        stroke: str = "none",
        weight: float = 1,
        dashed: bool = False,
    ) -> None:
        """Raw path data. The figure cannot measure it: `cover` it if it may stick out."""
        if data:
            self.parts.append(f'<path d="{data}"{_paint(fill, opacity, stroke, weight, dashed)}/>')

    def line(
        self, *points: Point, colour: str = NEUTRAL, weight: float = 1, dashed: bool = False
    ) -> None:
        for point in points:
            self.cover(*point)
        data = "M" + "L".join(f"{x:.5g} {y:.5g}" for x, y in points)
        self.path(data, stroke=colour, weight=weight, dashed=dashed)

    def arrow(self, *points: Point, colour: str = NEUTRAL, weight: float = 1.5) -> None:
        (x0, y0), (x1, y1) = points[-2:]
        length = math.hypot(x1 - x0, y1 - y0) or 1
        along, down = 8 * (x1 - x0) / length, 8 * (y1 - y0) / length
        self.line(*points[:-1], (x1 - along, y1 - down), colour=colour, weight=weight)
        self.cover(x1, y1)
        head = f"M{x1:.5g} {y1:.5g}l{down / 2 - along:.3g} {-along / 2 - down:.3g}"
        self.path(f"{head}l{-down:.3g} {along:.3g}z", fill=colour, opacity=1)

    def hatch(self, rects: Iterable[Rect], colour: str = NEUTRAL, step: float = 7) -> None:
        """Diagonal lines: the course's mark for padding and for what is unused."""
        lines = []
        for x, y, width, height in rects:
            self.cover(x, y, width, height)
            # Lines lie on x + y = a multiple of step, so that they run on from cell to cell.
            for line in range(int((x + y) // step) + 1, int((x + y + width + height) // step) + 1):
                reach = line * step - x - y
                start, stop = max(0, reach - height), min(width, reach)
                run = stop - start
                lines.append(f"M{x + start:.4g} {y + reach - start:.4g}l{run:.3g} {-run:.3g}")
        self.path("".join(lines), stroke=colour, weight=0.6)

    def text(
        self,
        at: Point,
        text: str,
        anchor: Anchor = "start",
        size: float = TEXT_SIZE,
        bold: bool = False,
        muted: bool = False,
        mono: bool = False,
        upright: bool = False,
    ) -> None:
        """One line, centred vertically on `at`. `upright` turns it to read upwards."""
        if not text:
            return
        x, y = at
        width = text_width(text, size, bold, mono)
        before = {"start": 0, "middle": width / 2, "end": width}[anchor]
        style = "".join(
            attribute
            for attribute, wanted in (
                (f' text-anchor="{anchor}"', anchor != "start"),
                (f' font-size="{size}"', size != TEXT_SIZE),
                (' font-weight="bold"', bold),
                (f' fill-opacity="{MUTED}"', muted),
                (f' font-family="{MONO}" xml:space="preserve"', mono),
                (f' transform="rotate(-90 {x:.5g} {y:.5g})"', upright),
            )
            if wanted
        )
        if upright:
            self.cover(x - size * 0.6, y + before - width, size * 1.2, width)
        else:
            self.cover(x - before, y - size * 0.6, width, size * 1.2)
        self.parts.append(
            f'<text x="{x:.5g}" y="{y + size * 0.35:.5g}"{style}>{as_markup(text)}</text>'
        )

    def labels(self, labels: Iterable[tuple[Point, str]], size: float = TEXT_SIZE) -> None:
        """Many centred labels that lie inside the figure, such as the values in a grid."""
        texts = (
            f'<text x="{x:.5g}" y="{y + size * 0.35:.5g}">{as_markup(text)}</text>'
            for (x, y), text in labels
            if text
        )
        self.parts += [f'<g text-anchor="middle" font-size="{size}">', *texts, "</g>"]


def as_markup(text: str) -> str:
    """Escaped, and free of the control characters that XML forbids."""
    if not text.isprintable():
        text = "".join(letter if letter.isprintable() else " " for letter in text)
    return escape(text)


def _paint(fill: str, opacity: float, stroke: str, weight: float, dashed: bool) -> str:
    paint = f' fill="{fill}"' if fill == "none" else f' fill="{fill}" fill-opacity="{opacity:.2g}"'
    if stroke != "none":
        paint += f' stroke="{stroke}" stroke-width="{weight:.3g}"'
    return paint + ' stroke-dasharray="4 3"' * dashed
