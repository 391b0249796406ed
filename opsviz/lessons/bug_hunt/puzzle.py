"""The two exercises of a bug hunt: find an input that shows the fault, then repair it."""

from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any

from opsviz import arguments
from opsviz.exercises.checker import Exercise
from opsviz.exercises.compare import shown
from opsviz.exercises.result import Miss
from opsviz.words import say

Repair = partial(Exercise, secret=True)


def differs(
    read: Callable[[Any], tuple[Any, ...]], faulty: Callable[..., Any], mended: Callable[..., Any]
) -> Callable[[Any], Miss | None]:
    """A judge that accepts any legal input on which the faulty model crashes or is wrong."""

    def judge(answer: Any) -> Miss | None:
        inputs = read(answer)
        try:
            got = faulty(*inputs)
        except ArithmeticError:
            return None
        if got != mended(*inputs):
            return None
        return Miss(
            say("The model as handed out gets this one right. It gives `{got}`.", got=shown(got))
        )

    return judge


def several(name: str, value: Any) -> Any:
    """The models call `len` on a shape or a `ksize`, so a bare number will not do."""
    if isinstance(value, Real):
        raise ValueError(
            say(
                "{name} must be a tuple, such as ({value},)",
                name=name,
                value=arguments.brief(value),
            )
        )
    return value


def parts(answer: Any, *names: str) -> tuple[Any, ...]:
    if not isinstance(answer, tuple | list) or len(answer) != len(names):
        raise ValueError(say("give ({names})", names=", ".join(names)))
    return tuple(answer)
