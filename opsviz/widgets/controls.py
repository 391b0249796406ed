"""The few kinds of control that explorers use."""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import ipywidgets

PLAY_INTERVAL_MS = 900
# The entry that a menu of examples shows once the learner has typed over one.
OWN = "your own"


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
    ipywidgets.jsdlink((slider, "min"), (buttons, "min"))
    ipywidgets.jsdlink((slider, "max"), (buttons, "max"))
    ipywidgets.jslink((slider, "value"), (buttons, "value"))
    return buttons


@contextlib.contextmanager
def held_back(controls: Iterable[ipywidgets.Widget]) -> Iterator[None]:
    """The browser hears of changes to the controls at the end, and of their final state only."""
    with contextlib.ExitStack() as held:
        for control in controls:
            held.enter_context(control.hold_sync())
            held.enter_context(control.layout.hold_sync())
        yield


def has_steps(control: ipywidgets.Widget) -> bool:
    return hasattr(control, "options") or isinstance(control.value, int)


def position(control: ipywidgets.Widget) -> int:
    """What the browser knows of a control: the values behind a list of options stay in Python."""
    return control.index if hasattr(control, "options") else int(control.value)


def nearby(control: ipywidgets.Widget, count: int) -> list[tuple[int, Any]]:
    """(position, value) for the `count` settings nearest to the present one, nearest first."""
    here = position(control)
    settings: list[tuple[int, Any]]
    if isinstance(control, ipywidgets.Checkbox):
        settings = [(0, False), (1, True)]
    elif isinstance(control, ipywidgets.IntSlider):
        values = range(here - count * control.step, here + count * control.step + 1, control.step)
        settings = [(value, value) for value in values if control.min <= value <= control.max]
    else:
        settings = list(enumerate(option_values(control)))
    return sorted(settings, key=lambda setting: abs(setting[0] - here))[1 : count + 1]


def option_values(control: ipywidgets.Widget) -> list[Any]:
    """Options come as values, as (label, value) pairs, or as label -> value."""
    options = control.options
    if isinstance(options, Mapping):
        return list(options.values())
    if all(isinstance(option, tuple | list) and len(option) == 2 for option in options):
        return [value for _, value in options]
    return list(options)
