"""Walks an explorer through the extremes of its controls."""

import random

import ipywidgets

from opsviz.widgets import EXPLORERS
from opsviz.widgets.controls import option_values


def choices(control):
    """Both ends of a slider, or every option. Typed text has no extremes."""
    if isinstance(control, ipywidgets.IntSlider | ipywidgets.FloatSlider):
        return [control.min, control.max]
    if isinstance(control, ipywidgets.Checkbox):
        return [False, True]
    return option_values(control) if hasattr(control, "options") else []


def extremes(name, mixtures=12):
    """Yields (a description, the explorer) at the defaults, each extreme, and mixtures of them."""
    explorer = EXPLORERS[name]()
    controls = explorer.controls
    defaults = {key: control.value for key, control in controls.items()}

    def state():
        return ", ".join(f"{key}={control.value!r}" for key, control in controls.items()), explorer

    yield state()
    for control in controls.values():
        for value in choices(control):
            control.value = value
            yield state()
        explorer.set(**defaults)
    rng = random.Random(0)
    for pick in [lambda ends: ends[-1], lambda ends: ends[0], *[rng.choice] * mixtures]:
        # The last spot is the one most likely to vanish when the picture shrinks.
        for spot in list(explorer.picture.figure.spots)[-1:]:
            explorer.click(spot)
        for control in controls.values():
            if ends := choices(control):
                control.value = pick(ends)
        yield state()
