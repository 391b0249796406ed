"""The two exercises of a bug hunt: find an input that shows the fault, then repair it."""

from collections.abc import Callable
from numbers import Real
from typing import Any

from opsviz import arguments
from opsviz.exercises.checker import Exercise
from opsviz.exercises.compare import shown
from opsviz.exercises.result import Fault, Result


class Repair(Exercise):
    """Shows no failing case until the code has been changed: that case is the other answer."""

    def check(self, answer: Any) -> Result:
        result = super().check(answer)
        if result.status != "not attempted yet":
            return result
        sentence = "The model behaves as it was handed out. Edit it, run its cell, then this one."
        return Result(self.name, result.status, sentence)


def differs(
    read: Callable[[Any], tuple[Any, ...]], faulty: Callable[..., Any], mended: Callable[..., Any]
) -> Callable[[Any], Fault | None]:
    """A judge that accepts any legal input on which the faulty model crashes or is wrong."""

    def judge(answer: Any) -> Fault | None:
        inputs = read(answer)
        try:
            got = faulty(*inputs)
        except ArithmeticError:
            return None
        if got != mended(*inputs):
            return None
        return Fault(f"The model as handed out gets this one right. It gives `{shown(got)}`.")

    return judge


def several(name: str, value: Any) -> Any:
    """The models call `len` on a shape or a `ksize`, so a bare number will not do."""
    if isinstance(value, Real):
        raise ValueError(f"{name} must be a tuple, such as ({arguments.brief(value)},)")
    return value


def parts(answer: Any, *names: str) -> tuple[Any, ...]:
    if not isinstance(answer, tuple | list) or len(answer) != len(names):
        raise ValueError(f"give ({', '.join(names)})")
    return tuple(answer)
