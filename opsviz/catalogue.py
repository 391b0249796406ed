"""Finding explorers and exercises by name, so that notebooks never depend on a module's path."""

import difflib
import importlib
import pkgutil
from collections.abc import Iterable
from typing import TypeVar

from opsviz import arguments

Item = TypeVar("Item")


class Catalogue(dict[str, Item]):
    def __init__(self, kind: str) -> None:
        self.kind = kind

    def add(self, name: str, item: Item) -> None:
        if name in self:
            raise ValueError(f"two {self.kind}s are named {name!r}")
        self[name] = item

    def find(self, name: str) -> Item:
        if isinstance(name, str) and name in self:
            return self[name]
        near = difflib.get_close_matches(str(name), self, cutoff=0.3)
        advice = f"; did you mean {arguments.either(map(repr, near))}?" if near else ""
        raise ValueError(f"there is no {self.kind} {arguments.brief(name)}{advice}")


def import_modules(package: str, path: Iterable[str]) -> None:
    """Import every module of a package, so that each adds its entries."""
    for module in pkgutil.iter_modules(path):
        importlib.import_module(f"{package}.{module.name}")
