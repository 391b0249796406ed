"""A function's text, and refusals that point into it."""

from dataclasses import dataclass
from typing import NoReturn

from opsviz.words import say


@dataclass(frozen=True, eq=False)
class Source:
    """`first` is the number of the function's first line in its cell or file."""

    name: str
    first: int
    lines: tuple[str, ...]
    ours: bool = False  # It comes with opsviz, so the learner did not write it.

    def text(self, line: int) -> str:
        return self.lines[line - self.first].strip()

    def locate(self, line: int) -> str:
        return say(
            "line {line} of {name}, `{text}`", line=line, name=self.name, text=self.text(line)
        )


class Refused(ValueError):
    """`reason` is the message without its place. IPython shows it with none of our frames."""

    def __init__(self, reason: str, place: str = "") -> None:
        super().__init__(f"{place}: {reason}" if place else reason)
        self.reason = reason

    def _render_traceback_(self) -> list[str]:
        return [f"{type(self).__name__}: {self}"]


def refuse(source: Source, line: int, reason: str) -> NoReturn:
    raise Refused(reason, source.locate(line))
