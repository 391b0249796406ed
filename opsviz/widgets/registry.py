"""Every explorer, by name."""

from collections.abc import Callable
from typing import Any

from opsviz.catalogue import Catalogue
from opsviz.widgets.explorer import Explorer
from opsviz.words import later

EXPLORERS: Catalogue[Callable[[], Explorer]] = Catalogue(later("explorer"))


def register(build: Callable[[], Explorer]) -> Callable[[], Explorer]:
    EXPLORERS.add(build.__name__, build)
    return build


def explore(name: str, /, **values: Any) -> Explorer:
    """A fresh explorer, with any controls set to `values`. End a cell with it to show it."""
    explorer = EXPLORERS.find(name)()
    if values and explorer.set(**values).error:
        raise ValueError(explorer.error)
    return explorer
