"""Frees a cell's explorers when the cell runs again.

ipywidgets keeps every widget until it is closed, and IPython keeps every cell's result in `Out`.
An explorer that is still wanted loses nothing: it opens its widgets again when it is displayed.
"""

from collections.abc import Collection, Iterator
from typing import Any, Protocol

import ipywidgets
from IPython import get_ipython


class Closable(Protocol):
    widget: ipywidgets.Widget

    def close(self, spare: Collection[ipywidgets.Widget]) -> None: ...


BY_CELL: dict[str, set[Closable]] = {}
_of_running_cell: set[Closable] = set()


def parts(widget: ipywidgets.Widget) -> Iterator[ipywidgets.Widget]:
    """A widget and all that it is made of, each before whatever refers to it."""
    for part in (getattr(widget, name, None) for name in ("layout", "style")):
        if isinstance(part, ipywidgets.Widget):
            yield part
    for child in getattr(widget, "children", ()):
        yield from parts(child)
    yield widget


def keep_with_cell(explorer: Closable) -> None:
    if shell := get_ipython():
        _of_running_cell.add(explorer)
        shell.events.register("post_run_cell", _free_replaced)


def _free_replaced(result: Any) -> None:
    if result is None:  # The cell was cancelled.
        return
    cell = result.info.cell_id or result.info.raw_cell
    before = BY_CELL.pop(cell, set())
    if _of_running_cell:
        BY_CELL[cell] = _of_running_cell.copy()
        _of_running_cell.clear()
    living = set().union(*BY_CELL.values())
    if replaced := before - living:
        shell = get_ipython()
        named = [value for value in shell.user_ns.values() if isinstance(value, ipywidgets.Widget)]
        spare = {part for whole in (*named, *(e.widget for e in living)) for part in parts(whole)}
        results = shell.user_ns["Out"]
        for explorer in replaced:
            explorer.close(spare)
            for number in [number for number, value in results.items() if value is explorer]:
                shell.drop_by_id({f"_{number}": results.pop(number)})
