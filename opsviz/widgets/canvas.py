"""The one custom widget: it shows SVG text, and reports clicks and keys."""

from collections.abc import Mapping
from pathlib import Path

import anywidget
import ipywidgets
import traitlets

from opsviz.draw.picture import LEAST_SCALE, STYLE
from opsviz.widgets.controls import setting_trait
from opsviz.words import say


def _read(*names: str) -> str:
    return "\n".join((Path(__file__).parent / name).read_text(encoding="utf-8") for name in names)


class Canvas(anywidget.AnyWidget):
    """Each picture travels with the settings that it shows.

    The browser compares them with its controls, and says so if they stay apart.
    """

    _esm = f"const LEAST_SCALE = {LEAST_SCALE};" + _read("ahead.js", "controls.js", "canvas.js")
    _css = STYLE + _read("canvas.css")
    shown = traitlets.Dict().tag(sync=True)
    words = traitlets.Dict().tag(sync=True)
    # Control name -> (anywidget's reference to its model, the trait that holds its setting).
    controls = traitlets.Dict().tag(sync=True)
    # The text alternative of the still that was displayed after the widget.
    still = traitlets.Unicode().tag(sync=True)

    def __init__(self, controls: Mapping[str, ipywidgets.Widget]) -> None:
        super().__init__(
            words={
                "waiting": say(
                    "Not live: the kernel has not answered. If no cell is running, run the cells "
                    "again."
                ),
                "stopped": say(
                    "Not live: the kernel was stopped or restarted. Run the cells again."
                ),
            },
            controls={
                name: (f"anywidget:{control.model_id}", trait)
                for name, control in controls.items()
                if (trait := setting_trait(control))
            },
        )
        self._controls = controls

    def show(self, markup: str, edition: int, pushed: Mapping[str, int], failed: bool) -> None:
        """`pushed` holds the values that limits are about to give to sliders."""
        settings = {
            name: pushed.get(name, getattr(self._controls[name], trait))
            for name, (_, trait) in self.controls.items()
        }
        self.shown = {"markup": markup, "settings": settings, "edition": edition, "failed": failed}
