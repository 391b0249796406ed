"""Known mistakes in a kernel, each written as an edit of the solution's text."""

import inspect
import linecache
import textwrap
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from opsviz.words import say


class Slips(Mapping[str, Any]):
    """explanation -> the kernel after some edits (old, new, old, new...). Built when first used."""

    def __init__(self, kernel: Any, edits: Mapping[str, tuple[str, ...]]) -> None:
        self.kernel, self.edits = kernel, edits

    def __getitem__(self, explanation: str) -> Any:
        return edited(self.kernel, *self.edits[explanation])

    def __iter__(self) -> Iterator[str]:
        return iter(self.edits)

    def __len__(self) -> int:
        return len(self.edits)


@cache
def edited(function: Any, *edits: str) -> Any:
    text = textwrap.dedent(inspect.getsource(function))
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        if text.count(old) != 1:
            raise ValueError(
                say(
                    "{old!r} stands {count} times in {name}",
                    old=old,
                    count=text.count(old),
                    name=function.__name__,
                )
            )
        text = text.replace(old, new)
    return redefined(function, text)


def redefined(function: Any, text: str) -> Any:
    """The function that `text` defines, with the same globals and a source that can be read."""
    file = f"<{function.__name__} {hash(text)}>"
    linecache.cache[file] = len(text), None, f"{text}\n".splitlines(keepends=True), file
    names = dict(inspect.unwrap(function).__globals__)
    exec(compile(text, file, "exec"), names)
    return names[function.__name__]
