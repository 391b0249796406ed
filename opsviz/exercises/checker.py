"""An exercise, and the one checker that serves them all."""

import inspect
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import numpy as np
from IPython.display import Markdown

from opsviz.catalogue import Catalogue
from opsviz.exercises.attempt import Attempt, Case, attempt, describe, has_gap
from opsviz.exercises.compare import difference, is_blank, shown
from opsviz.exercises.parts import as_tuples, wrong_parts
from opsviz.exercises.result import Fault, Result


@dataclass(repr=False, eq=False)
class Exercise:
    """A task whose answer is a function (if there are `cases`) or a value.

    - `cases`: a seeded generator -> the arguments to try, each a dict in order, smallest first.
    - `judge`: (a result, the case's arguments by name) -> a Fault or None. It replaces comparison
      with the reference where many answers are right.
    - `starter`: the faulty function that a debugging task hands out.
    - `mistakes`: explanation -> a typical wrong answer.
    - `parts`: what to call each part of a value, when saying which is wrong.
    """

    name: str
    reference: Any
    hints: Sequence[str]
    explanation: str
    mistakes: Mapping[str, Any]
    cases: Callable[[np.random.Generator], Iterable[Case]] | None = None
    judge: Callable[..., Fault | None] | None = None
    starter: Callable[..., Any] | None = None
    tolerance: float = 1e-6
    parts: Sequence[str] = ()
    _hints_shown: int = field(default=0, init=False)

    def __repr__(self) -> str:
        return f"<Exercise {self.name!r}: use .check(answer), .hint() or .solution()>"

    def hint(self) -> Markdown:
        """One more hint each time it is called."""
        self._hints_shown = min(self._hints_shown + 1, len(self.hints))
        hints = enumerate(self.hints[: self._hints_shown], 1)
        lines = [f"**Hint {number} of {len(self.hints)}.** {hint}" for number, hint in hints]
        more = ["Run this again for the next hint."] * (self._hints_shown < len(self.hints))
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
        if not callable(answer):
            advice = "pass the function itself, with no brackets after its name"
            return Result(self.name, "failed", f"`{shown(answer)}` is not a function: {advice}.")
        for number, case in enumerate(self._cases):
            tried = attempt(answer, case)
            if tried.error:
                fault: Fault | None = Fault(describe(tried.error, answer))
            else:
                fault = self._fault(tried.value, case, number)
            if fault:
                return self._failure(answer, tried, case, fault)
        return Result(self.name, "passed", f"Right on all {len(self._cases)} cases.")

    @cached_property
    def _cases(self) -> list[Case]:
        return list(self.cases(np.random.default_rng(0))) if self.cases else []

    @cached_property
    def _expected(self) -> list[Any]:
        return [attempt(self.reference, case).value for case in self._cases]

    def _fault(self, value: Any, case: Case, number: int = 0) -> Fault | None:
        try:
            if self.judge:
                return self.judge(value, **case)
            right = self._expected[number] if self.cases else self.reference
            return difference(value, right, self.tolerance)
        except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
            return Fault(f"`{shown(value)}` is not an answer of the form asked for: {error}")

    def _check_value(self, answer: Any) -> Result:
        fault = self._fault(answer, {})
        if not fault:
            return Result(self.name, "passed", self.explanation)
        if not self.judge:
            right = as_tuples(self.reference)
            fault = Fault(wrong_parts(answer, right, self.parts, self.tolerance))
        known = (why for why, wrong in self.mistakes.items() if self._same(answer, wrong))
        return Result(self.name, "failed", fault.sentence, "", fault.picture, next(known, ""))

    def _failure(self, answer: Any, tried: Attempt, case: Case, fault: Fault) -> Result:
        if has_gap(answer) or isinstance(tried.error, NotImplementedError):
            return self._not_attempted()
        if tried.error is None and tried.value is None:
            fault = Fault("Your function returned None. Is a `return` missing?")
        inputs = "\n".join(
            f"{name} = " + shown(value).replace("\n", "\n" + " " * (len(name) + 3))
            for name, value in case.items()
        )

        @cache
        def attempts(number: int) -> Attempt:
            return tried if self._cases[number] is case else attempt(answer, self._cases[number])

        if self.starter and self._behaves_like(attempts, self.starter):
            symptom = f"The code still behaves as it was handed out. {fault.sentence}"
            return Result(
                self.name, "not attempted yet", symptom, inputs, fault.picture, "", tried.printed
            )
        known = (why for why, wrong in self.mistakes.items() if self._behaves_like(attempts, wrong))
        mistake = next(known, "")
        return Result(
            self.name, "failed", fault.sentence, inputs, fault.picture, mistake, tried.printed
        )

    def _behaves_like(self, attempts: Callable[[int], Attempt], other: Callable[..., Any]) -> bool:
        for number, case in enumerate(self._cases):
            own, theirs = attempts(number), attempt(other, case)
            if type(own.error) is not type(theirs.error) or not self._same(own.value, theirs.value):
                return False
        return True

    def _same(self, value: Any, other: Any) -> bool:
        try:
            return not difference(value, other, self.tolerance)
        except (ValueError, TypeError, ArithmeticError):
            return False

    def _not_attempted(self) -> Result:
        sentence = "Replace `...` with your answer, then run this cell again."
        return Result(self.name, "not attempted yet", sentence)


EXERCISES: Catalogue[Exercise] = Catalogue("exercise")


def register(exercise: Exercise) -> None:
    EXERCISES.add(exercise.name, exercise)
