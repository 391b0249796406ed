"""Finding explorers and exercises by name, so that notebooks never depend on a module's path."""

import contextlib
import difflib
import functools
import importlib
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TypeVar

from opsviz import arguments
from opsviz.words import Spoken, read_language, say

Item = TypeVar("Item")
LESSONS = sorted(path.parent for path in Path(__file__).parent.glob("lessons/*/__init__.py"))
_CATALOGUES: list[dict] = []


def language(name: str | None = None) -> str | None:
    """Choose the language of pictures, hints and messages. With no name, say which it is."""
    if name is None:
        return Spoken.language
    if (code := read_language(name)) != Spoken.language:
        Spoken.language = code
        # A lesson words its exercises as it is imported, so each must load again.
        for module in [module for module in sys.modules if module.startswith("opsviz.lessons")]:
            del sys.modules[module]
        _import.cache_clear()
        for items in _CATALOGUES:
            items.clear()
    return None


class Catalogue(Mapping[str, Item]):
    """A lesson adds to it as it is imported. A name imports only the lesson whose text has it."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self._items: dict[str, Item] = {}
        _CATALOGUES.append(self._items)

    def add(self, name: str, item: Item) -> None:
        if name in self._items:
            raise ValueError(say("two {kind}s are named {name!r}", kind=say(self.kind), name=name))
        self._items[name] = item

    def find(self, name: str) -> Item:
        with contextlib.suppress(KeyError):
            return self[name]
        if near := difflib.get_close_matches(str(name), self, cutoff=0.3):
            names = arguments.either(map(repr, near))
            raise ValueError(
                say(
                    "there is no {kind} {name}; did you mean {names}?",
                    kind=say(self.kind),
                    name=arguments.brief(name),
                    names=names,
                )
            )
        raise ValueError(
            say("there is no {kind} {name}", kind=say(self.kind), name=arguments.brief(name))
        )

    def __getitem__(self, name: str) -> Item:
        name = str(name)
        for lesson in LESSONS:
            if name not in self._items and name in _registered(lesson):
                _import(lesson)
        return self._items[name]

    def __iter__(self) -> Iterator[str]:
        for lesson in LESSONS:
            _import(lesson)
        return iter(self._items)

    def __len__(self) -> int:
        return len(list(iter(self)))

    def __repr__(self) -> str:
        return f"<{len(self)} {self.kind}s: {', '.join(sorted(self))}>"


@functools.cache
def _registered(lesson: Path) -> set[str]:
    """The names in `@register def name` and in `register(Kind("name", ...))`."""
    text = "".join(path.read_text(encoding="utf-8") for path in lesson.glob("*.py"))
    return set(re.findall(r'(?:@register\s+def |register\(\s*\w+\(\s*")(\w+)', text))


@functools.cache
def _import(lesson: Path) -> None:
    package = f"opsviz.lessons.{lesson.name}"
    for path in sorted(lesson.glob("*.py")):
        importlib.import_module(package if path.stem == "__init__" else f"{package}.{path.stem}")
