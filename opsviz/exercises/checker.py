"""An exercise, and the one checker that serves them all."""

import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from IPython.display import Markdown

from opsviz.catalogue import Catalogue
from opsviz.draw import Picture
from opsviz.exercises.attempt import Case, attempt, describe, has_gap
from opsviz.exercises.compare import difference, is_blank, shown
from opsviz.exercises.parts import as_tuples, wrong_parts
from opsviz.exercises.result import Miss, Result
from opsviz.words import later, say


class Outcome(NamedTuple):
    """An answer on one case. Two answers act alike if their `symptoms` and values agree."""

    value: Any
    miss: Miss | None
    symptoms: object = None
    printed: str = ""


class Overall(NamedTuple):
    """A verdict on the results of all cases together."""

    passed: bool
    sentence: str
    picture: Picture | None = None
    printed: str = ""


Outcomes = Callable[[int], Outcome]


@dataclass(repr=False, eq=False)
class Exercise:
    """A task whose answer is a function (if there are `cases`) or a value.

    - `cases`: a seeded generator -> the arguments to try, each a dict in order, smallest first.
    - `judge`: (a result, the case's arguments by name) -> a Miss or None. It replaces comparison
      with the reference where many answers are right.
    - `starter`: the faulty function that a debugging task hands out.
    - `mistakes`: explanation -> a typical wrong answer.
    - `parts`: what to call each part of a value, when saying which is wrong.
    - `read`: (a result, the case's arguments by name) -> the form in which it is judged. It is
      timed with the answer, and may raise `ValueError`.
    - `label`: a case's arguments by name -> what to call that case, or "".
    - `overall`: the results of all cases, once each is right -> an `Overall`.
    - `reward`: a right value -> a picture to show with the pass.
    - `secret`: the failing case answers another exercise, so an untouched starter is not told it.
    """

    name: str
    reference: Any
    hints: Sequence[str]
    explanation: str
    mistakes: Mapping[str, Any]
    cases: Callable[[np.random.Generator], Iterable[Case]] | None = None
    judge: Callable[..., Miss | None] | None = None
    starter: Callable[..., Any] | None = None
    tolerance: float = 1e-6
    parts: Sequence[str] = ()
    read: Callable[..., Any] | None = None
    label: Callable[..., str] | None = None
    overall: Callable[[list[Any]], Overall] | None = None
    reward: Callable[[Any], Picture] | None = None
    secret: bool = False
    _hints_shown: int = field(default=0, init=False)

    def __repr__(self) -> str:
        return say(
            "<Exercise {name!r}: use .check(answer), .hint() or .solution()>", name=self.name
        )

    def hint(self) -> Markdown:
        """One more hint each time it is called."""
        self._hints_shown = min(self._hints_shown + 1, len(self.hints))
        hints = enumerate(self.hints[: self._hints_shown], 1)
        lines = [
            say(
                "**Hint {number} of {count}.** {hint}",
                number=number,
                count=len(self.hints),
                hint=hint,
            )
            for number, hint in hints
        ]
        more = [say("Run this again for the next hint.")] * (self._hints_shown < len(self.hints))
        return Markdown("\n\n".join(lines + more))

    def solution(self) -> Markdown:
        """The right answer, with its reasoning."""
        if callable(self.reference):
            code = textwrap.dedent(inspect.getsource(self.reference))
        else:
            code = shown(self.reference)
        return Markdown(f"```python\n{code.strip()}\n```\n\n{self.explanation}")

    def check(self, answer: Any) -> Result:
        if is_blank(answer):
            return self._not_attempted()
        if self.cases is None:
            return self._check_value(as_tuples(answer))
        if complaint := self.not_runnable(answer):
            return Result(self.name, "failed", complaint)
        outcomes = self._outcomes(answer)
        for number in range(len(self._cases)):
            if miss := outcomes(number).miss:
                return self._failure(answer, outcomes, miss, number)
        passed, sentence, picture, printed = self.verdict(outcomes)
        if not passed:
            return self._failure(answer, outcomes, Miss(sentence, picture), None)
        return Result(self.name, "passed", sentence, picture=picture, printed=printed)

    # A kernel puzzle has its own way to do each of the next five.

    def not_runnable(self, answer: Any) -> str:
        if callable(answer):
            return ""
        return say(
            "`{answer}` is not a function: pass its name, with no brackets after it.",
            answer=shown(answer),
        )

    def outcome(self, answer: Any, number: int) -> Outcome:
        case = self._cases[number]
        tried = attempt(answer, case, partial(self.read, **case) if self.read else None)
        if tried.error:
            miss: Miss | None = Miss(describe(tried.error, answer))
        elif (miss := self._judged(tried.value, case, number)) and tried.value is None:
            miss = Miss(say("Your function returned None. Is a `return` missing?"))
        return Outcome(tried.value, miss, type(tried.error), tried.printed)

    def verdict(self, outcomes: Outcomes) -> Overall:
        if self.overall:
            return self.overall([outcomes(number).value for number in range(len(self._cases))])
        return Overall(True, say("Right on all {count} cases.", count=len(self._cases)))

    def is_untouched(self, own: Outcome, handed_out: Outcome) -> bool:
        """Asked only of an answer that acts like the starter."""
        return True

    def inputs(self, case: Case) -> str:
        return "\n".join(
            f"{name} = " + shown(value).replace("\n", "\n" + " " * (len(name) + 3))
            for name, value in case.items()
        )

    @cached_property
    def _cases(self) -> list[Case]:
        return list(self.cases(np.random.default_rng(0))) if self.cases else []

    @cached_property
    def _expected(self) -> list[Any]:
        return [attempt(self.reference, case).value for case in self._cases]

    def _outcomes(self, answer: Any) -> Outcomes:
        """A case's number -> the outcome, worked out once and only if it is asked for."""
        return cache(partial(self.outcome, answer))

    def _judged(self, value: Any, case: Case, number: int = 0) -> Miss | None:
        try:
            if self.judge:
                return self.judge(value, **case)
            right = self._expected[number] if self.cases else self.reference
            return difference(value, right, self.tolerance)
        except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
            return Miss(
                say(
                    "`{value}` is not an answer of the form asked for: {error}",
                    value=shown(value),
                    error=error,
                )
            )

    def _check_value(self, answer: Any) -> Result:
        miss = self._judged(answer, {})
        if not miss:
            picture = self.reward(answer) if self.reward else None
            return Result(self.name, "passed", self.explanation, picture=picture)
        if not self.judge:
            miss = Miss(wrong_parts(answer, as_tuples(self.reference), self.parts, self.tolerance))
        known = (why for why, wrong in self.mistakes.items() if self._same(answer, wrong))
        return Result(self.name, "failed", miss.sentence, "", miss.picture, next(known, ""))

    def _failure(self, answer: Any, outcomes: Outcomes, miss: Miss, number: int | None) -> Result:
        """`number` is that of the failing case, if one fails."""
        first = number or 0
        if has_gap(answer) or outcomes(first).symptoms is NotImplementedError:
            return self._not_attempted()
        case = {} if number is None else self._cases[number]
        label = self.label(**case) if self.label and case else ""
        sentence = f"{label}. {miss.sentence}" if label else miss.sentence
        printed = outcomes(first).printed
        result = Result(self.name, "failed", sentence, self.inputs(case), miss.picture, "", printed)
        if self.starter:
            handed_out = self._outcomes(self.starter)
            if self._acts_like(outcomes, handed_out, first) and self.is_untouched(
                outcomes(first), handed_out(first)
            ):
                same = say("The code still behaves as it was handed out.")
                if self.secret:
                    advice = say("Edit it, run its cell, and then run this one.")
                    return Result(self.name, "not attempted yet", f"{same} {advice}")
                return replace(result, status="not attempted yet", sentence=f"{same} {sentence}")
        mistakes = ((why, self._outcomes(wrong)) for why, wrong in self.mistakes.items())
        known = (why for why, wrong in mistakes if self._acts_like(outcomes, wrong, first))
        return replace(result, mistake=miss.cause or next(known, ""))

    def _acts_like(self, outcomes: Outcomes, others: Outcomes, failing: int) -> bool:
        # The failing case first: it tells most answers apart.
        for number in sorted(range(len(self._cases)), key=lambda number: number != failing):
            own, theirs = outcomes(number), others(number)
            if own.symptoms != theirs.symptoms or not self._same(own.value, theirs.value):
                return False
        return True

    def _same(self, value: Any, other: Any) -> bool:
        try:
            return not difference(value, other, self.tolerance)
        except (ValueError, TypeError, ArithmeticError):
            return False

    def _not_attempted(self) -> Result:
        sentence = say("Replace `...` with your answer, then run this cell again.")
        return Result(self.name, "not attempted yet", sentence)


EXERCISES: Catalogue[Exercise] = Catalogue(later("exercise"))


def register(exercise: Exercise) -> None:
    """Its texts are translated here, so that a lesson can give them as they are."""
    exercise.hints, exercise.parts = [*map(say, exercise.hints)], [*map(say, exercise.parts)]
    exercise.explanation = say(exercise.explanation)
    exercise.mistakes = {say(why): wrong for why, wrong in exercise.mistakes.items()}
    EXERCISES.add(exercise.name, exercise)
