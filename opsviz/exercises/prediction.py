"""A prediction comes before its answer: the learner commits, then sees."""

from dataclasses import dataclass
from typing import Any

from opsviz.draw import cards, palette
from opsviz.exercises.compare import is_blank, shown
from opsviz.words import say


@dataclass(frozen=True, repr=False)
class Reveal:
    guess: Any
    answers: tuple[Any, ...]

    def __repr__(self) -> str:
        if is_blank(self.guess):
            return say("Write your guess in place of ..., then run this cell.")
        return "\n".join(
            [say("You said {guess}.", guess=shown(self.guess)), *map(str, self.answers)]
        )

    def _repr_html_(self) -> str:
        answers = list(map(_html, self.answers))
        if not is_blank(self.guess):
            said = cards.paragraph(say("You said `{guess}`.", guess=shown(self.guess)))
            return cards.card(say("What happens"), said, *answers, colour=palette.NEUTRAL)
        # Folded, not left out: a saved or exported page cannot run the cell.
        how = cards.paragraph(say("Write your guess in place of `...`, then run this cell."))
        return cards.card(
            say("Predict first"), how, cards.folded(say("I have decided: show me"), *answers)
        )


def reveal(guess: Any, *answers: Any) -> Reveal:
    """Shows the answers (sentences, values, pictures, plans) once `guess` is no longer `...`."""
    return Reveal(guess, answers)


def _html(answer: Any) -> str:
    if hasattr(answer, "_repr_html_"):
        return answer._repr_html_()
    return cards.paragraph(answer) if isinstance(answer, str) else cards.code(shown(answer))
