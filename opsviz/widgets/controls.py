"""The few kinds of control that explorers use."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import ipywidgets
import traitlets

from opsviz.words import later

PLAY_INTERVAL_MS = 900
# The entry that a menu of examples shows once the learner has typed over one.
OWN = later("your own")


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


def player(slider: ipywidgets.IntSlider) -> ipywidgets.Play:
    """Play and pause buttons for a slider."""
    shared = {name: getattr(slider, name) for name in ("value", "min", "max", "step")}
    buttons = ipywidgets.Play(**shared, interval=PLAY_INTERVAL_MS, show_repeat=False)
    for name in ("min", "max", "value"):
        traitlets.dlink((slider, name), (buttons, name))
    traitlets.dlink((buttons, "value"), (slider, "value"))
    return buttons


@contextlib.contextmanager
def held_back(controls: Iterable[ipywidgets.Widget]) -> Iterator[None]:
    """The browser hears of changes to the controls at the end, and of their final state only."""
    with contextlib.ExitStack() as held:
        for control in controls:
            held.enter_context(control.hold_sync())
            held.enter_context(control.layout.hold_sync())
        yield


def set_range(slider: ipywidgets.IntSlider, least: int, most: int, value: int) -> None:
    """The value stays in range throughout. Otherwise the browser would send back a clipped one."""
    slider.min, slider.max = min(least, slider.min), max(most, slider.max)
    slider.value = value
    slider.min, slider.max = least, most


def setting_trait(control: ipywidgets.Widget) -> str:
    """The trait in which the browser sees a control's setting as plain data, if there is one."""
    trait = "index" if control.has_trait("index") else "value"
    plain = isinstance(getattr(control, trait), int | float | str | tuple | list | None)
    shared = control.trait_metadata(trait, "sync") and not control.trait_metadata(trait, "to_json")
    return trait if plain and shared else ""


def option_values(control: ipywidgets.Widget) -> list[Any]:
    """Options come as values, as (label, value) pairs, or as label -> value."""
    options = control.options
    if isinstance(options, Mapping):
        return list(options.values())
    if all(isinstance(option, tuple | list) and len(option) == 2 for option in options):
        return [value for _, value in options]
    return list(options)
