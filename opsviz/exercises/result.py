"""What a check tells the learner."""

from dataclasses import dataclass
from typing import Any, Literal

from opsviz.draw import Picture, cards, palette
from opsviz.words import later, say

Status = Literal["passed", "failed", "not attempted yet"]

_LOOKS = {
    "passed": (later("✓ Passed"), palette.GOOD),
    "failed": (later("✗ Not right yet"), palette.BAD),
    "not attempted yet": (later("○ Not attempted yet"), palette.NEUTRAL),
}


@dataclass(frozen=True)
class Miss:
    """What is wrong with an answer. `cause` is a likely reason, if the judge has one."""

    sentence: str
    picture: Picture | None = None
    cause: str = ""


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
        lines = (f"{self.name}: {self.status}", self.case, self.sentence, self.mistake)
        return "\n".join(filter(None, lines))

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        """The verdict is saved in the output's metadata, where `progress` reads it."""
        verdict = {"name": self.name, "status": self.status, "mistake": self.mistake}
        return {"text/html": self._repr_html_()}, {"opsviz": verdict}

    def _repr_html_(self) -> str:
        title, colour = _LOOKS[self.status]
        parts = []
        if "\n" in self.case:
            parts += [cards.paragraph(say("The smallest case that fails:")), cards.code(self.case)]
        elif self.case:
            parts.append(
                cards.paragraph(say("The smallest case that fails: `{case}`", case=self.case))
            )
        parts.append(cards.paragraph(self.sentence))
        if self.picture:
            parts.append(self.picture._repr_html_())
        if self.mistake:
            parts.append(cards.alert(say("A likely cause"), self.mistake))
        if self.printed:
            parts += [cards.paragraph(say("Your code printed:")), cards.code(self.printed)]
        if not self.passed:
            call = f'exercise("{self.name}")'
            advice = say("Stuck? In a new cell, run `{call}.hint()` or `.solution()`.", call=call)
            parts.append(f'<div class="ov-help">{cards.paragraph(advice)}</div>')
        # A page that cannot run code still shows a card that has a symptom in it.
        kind = "ov-result" if self.case or self.picture else "ov-result ov-bare"
        return f'<div class="{kind}">{cards.card(say(title), *parts, colour=colour)}</div>'
