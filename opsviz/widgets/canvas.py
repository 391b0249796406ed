"""The one custom widget: it shows SVG text, and reports clicks and keys."""

from collections.abc import Iterable
from pathlib import Path

import anywidget
import ipywidgets
import traitlets

from opsviz.draw.picture import STYLE

_HERE = Path(__file__).parent


class Canvas(anywidget.AnyWidget):
    """A frame is {"positions": where the `controls` stand, "markup": the picture for that}."""

    _esm = (_HERE / "canvas.js").read_text(encoding="utf-8")
    _css = STYLE + (_HERE / "canvas.css").read_text(encoding="utf-8")
    frame = traitlets.Dict().tag(sync=True)
    controls = traitlets.List(traitlets.Unicode()).tag(sync=True)

    def __init__(self, controls: Iterable[ipywidgets.Widget]) -> None:
        super().__init__(controls=[control.model_id for control in controls])
