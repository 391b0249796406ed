"""Finding explorers and exercises by name, so that notebooks never depend on a module's path."""

import difflib
import functools
import importlib
import pkgutil
from collections.abc import Iterator, Mapping
from typing import TypeVar

from opsviz import arguments

Item = TypeVar("Item")


class Catalogue(Mapping[str, Item]):
    """The lessons add to it as they are imported, which happens when it is first read."""

    def __init__(self, kind: str) -> None:
        self.kind = kind
        self._items: dict[str, Item] = {}

    def add(self, name: str, item: Item) -> None:
        if name in self._items:
            raise ValueError(f"two {self.kind}s are named {name!r}")
        self._items[name] = item

    def find(self, name: str) -> Item:
        if isinstance(name, str) and name in self:
            return self[name]
        near = difflib.get_close_matches(str(name), self, cutoff=0.3)
        advice = f"; did you mean {arguments.either(map(repr, near))}?" if near else ""
        raise ValueError(f"there is no {self.kind} {arguments.brief(name)}{advice}")

    def __getitem__(self, name: str) -> Item:
        _import_lessons()
        return self._items[name]

    def __iter__(self) -> Iterator[str]:
        _import_lessons()
        return iter(self._items)

    def __len__(self) -> int:
        _import_lessons()
        return len(self._items)

    def __repr__(self) -> str:
        return f"<{len(self)} {self.kind}s: {', '.join(sorted(self))}>"


@functools.cache
def _import_lessons() -> None:
    lessons = importlib.import_module("opsviz.lessons")
    for module in pkgutil.walk_packages(lessons.__path__, "opsviz.lessons."):
        importlib.import_module(module.name)
