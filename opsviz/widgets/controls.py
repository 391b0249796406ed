"""The few kinds of control that explorers use."""

from collections.abc import Mapping, Sequence
from typing import Any

import ipywidgets


def slider(label: str, value: int, least: int, most: int, step: int = 1) -> ipywidgets.IntSlider:
    return ipywidgets.IntSlider(value, least, most, step, description=label)


def scale(label: str, value: Any, options: Sequence[Any] | Mapping[str, Any]) -> ipywidgets.Widget:
    """A slider over listed values, such as powers of two."""
    return ipywidgets.SelectionSlider(options=options, value=value, description=label)


def choice(label: str, value: Any, options: Sequence[Any] | Mapping[str, Any]) -> ipywidgets.Widget:
    """Buttons for a few short options, otherwise a menu."""
    short = len(options) <= 4 and sum(len(str(option)) for option in options) <= 36
    kind = ipywidgets.ToggleButtons if short else ipywidgets.Dropdown
    return kind(options=options, value=value, description=label)


def switch(label: str, value: bool = False) -> ipywidgets.Checkbox:
    return ipywidgets.Checkbox(value, description=label, indent=False)


def text(label: str, value: str, width: int = 300) -> ipywidgets.Text:
    return ipywidgets.Text(value, description=label, layout={"width": f"{width}px"})


def text_area(label: str, value: str, placeholder: str = "") -> ipywidgets.Textarea:
    """For pasted text of several lines."""
    return ipywidgets.Textarea(
        value, description=label, placeholder=placeholder, rows=3, layout={"width": "760px"}
    )
