"""What rewritten code calls, where the answer concerns the launch: loops, divisions and print."""

import operator
from collections.abc import Iterable
from typing import Any

from opsviz.asc.core.run import Truncation
from opsviz.asc.core.state import Launch, learners_line
from opsviz.asc.language.dtypes import int32
from opsviz.asc.language.loops import Turns
from opsviz.asc.language.rewrite import divisor
from opsviz.asc.language.scalars import Scalar, plain


class Hooks:
    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.truncations: dict[tuple, Truncation] = {}

    def names(self) -> dict[str, Any]:
        hooks = {
            f"<{hook.__name__}>": hook for hook in (self.turns, self.divide, self.floor_divide)
        }
        return hooks | {"print": self.launch.print}

    def turns(self, turns: Turns) -> Iterable[Scalar | int]:
        """pyasc has no `break`, so all turns are counted at once."""
        self.launch.count(len(turns.numbers))
        for turn in turns.numbers:
            if turns.before:
                turns.before(turn)
            yield turn if turns.unrolled else Scalar(turn, int32)

    def divide(self, a: Any, b: Any) -> Any:
        return self._noted(a / b, a, "/", b)

    def floor_divide(self, a: Any, b: Any) -> Any:
        return self._noted(a // divisor(a, b), a, "//", b)

    def _noted(self, result: Any, a: Any, sign: str, b: Any) -> Any:
        if isinstance(result, Scalar) and isinstance(result.value, int):
            python = operator.truediv if sign == "/" else operator.floordiv
            if python(plain(a), plain(b)) != result.value:
                place = learners_line()
                noted = Truncation(*place, f"{a} {sign} {b}", result.value)
                self.truncations.setdefault(place, noted)
        return result
