"""Logarithmic axes for explorers, where matplotlib would be too slow."""

import math
from collections.abc import Iterable

from opsviz.draw.figure import SMALL_SIZE, Figure, Point
from opsviz.draw.palette import NEUTRAL, PAPER
from opsviz.draw.text import number

ZERO_BAND = 24


class LogAxes(Figure):
    """Axes that span the powers of ten in `across` and `up`. A band at the bottom holds zeros."""

    def __init__(
        self, across: range, up: range, size: tuple[float, float], labels: tuple[str, str]
    ) -> None:
        super().__init__(*size)
        self._across, self._up, self._size = across, up, size
        width, height = size
        self.rect((0, height - ZERO_BAND / 2, width, ZERO_BAND), NEUTRAL, 0.1, radius=0)
        rules = []
        for value in (0, *(10.0**power for power in up)):
            y = self.at(1, value)[1]
            rules.append(f"M0 {y:.4g}h{width}")
            self.text((-8, y), number(value), "end", SMALL_SIZE, muted=True)
        for power in across:
            x = self.at(10**power, 0)[0]
            rules.append(f"M{x:.4g} 0v{height - ZERO_BAND}")
            self.text((x, height + 24), f"{10**power:,}", "middle", SMALL_SIZE, muted=True)
        self.path("".join(rules), stroke=NEUTRAL, weight=0.3)
        self.text((width / 2, height + 42), labels[0], "middle", SMALL_SIZE, muted=True)
        beside = (self.left - 12, height / 2)
        self.text(beside, labels[1], "middle", SMALL_SIZE, muted=True, upright=True)

    def at(self, x: float, y: float) -> Point:
        """Where a point is drawn. One beyond the axes is held at their edge."""
        width, height = self._size
        down = (1 - _fraction(y, self._up)) * (height - ZERO_BAND) if y else height
        return _fraction(x, self._across) * width, down

    def curve(self, points: Iterable[Point], colour: str, dashed: bool = False) -> None:
        places = [self.at(*point) for point in points]
        self.line(*places, colour=colour, weight=2.5, dashed=dashed)
        for place in places:
            self.circle(place, 3.5, PAPER if dashed else colour, stroke=colour)


def _fraction(value: float, powers: range) -> float:
    return min(1, max(0, (math.log10(value) - powers[0]) / (powers[-1] - powers[0])))
