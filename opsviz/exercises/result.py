"""What a check tells the learner."""

from dataclasses import dataclass
from typing import Literal

from opsviz.draw import Picture, cards, palette

Status = Literal["passed", "failed", "not attempted yet"]

_LOOKS = {
    "passed": ("✓ Passed", palette.GOOD),
    "failed": ("✗ Not right yet", palette.BAD),
    "not attempted yet": ("○ Not attempted yet", palette.NEUTRAL),
}


@dataclass(frozen=True)
class Fault:
    """What is wrong with an answer on one case."""

    sentence: str
    picture: Picture | None = None


@dataclass(frozen=True, repr=False)
class Result:
    name: str
    status: Status
    sentence: str
    case: str = ""
    picture: Picture | None = None
    mistake: str = ""
    printed: str = ""

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        """`progress` reads this first line, and the card's likely cause, from saved notebooks."""
        lines = (f"{self.name}: {self.status}", self.case, self.sentence, self.mistake)
        return "\n".join(filter(None, lines))

    def _repr_html_(self) -> str:
        title, colour = _LOOKS[self.status]
        parts = []
        if "\n" in self.case:
            parts += [cards.paragraph("The smallest case that fails:"), cards.code(self.case)]
        elif self.case:
            parts.append(cards.paragraph(f"The smallest case that fails: `{self.case}`"))
        parts.append(cards.paragraph(self.sentence))
        if self.picture:
            parts.append(self.picture._repr_html_())
        if self.mistake:
            parts.append(cards.alert("A likely cause", self.mistake))
        if self.printed:
            parts += [cards.paragraph("Your code printed:"), cards.code(self.printed)]
        if not self.passed:
            call = f'exercise("{self.name}")'
            advice = f"Stuck? In a new cell, run `{call}.hint()` or `.solution()`."
            parts.append(f'<div class="ov-help">{cards.paragraph(advice)}</div>')
        return f'<div class="ov-result">{cards.card(title, *parts, colour=colour)}</div>'
