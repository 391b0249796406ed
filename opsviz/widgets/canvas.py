"""The one custom widget: it shows SVG text, and reports clicks and keys."""

import time
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

import anywidget
import ipywidgets
import traitlets

from opsviz.draw.picture import STYLE

Positions = tuple[int, ...]
Frame = tuple[Positions, str]
"""Where the controls stand, and the picture's markup for that."""

MOST_FRAMES_KEPT = 64
MOST_SECONDS_AHEAD = 0.25
_HERE = Path(__file__).parent


class Canvas(anywidget.AnyWidget):
    """The browser keeps the frames that it is sent, and shows one as soon as its positions come up.

    `kept` names them. They belong to an edition, and a new edition makes the browser drop them.
    """

    _esm = (_HERE / "canvas.js").read_text(encoding="utf-8")
    _css = STYLE + (_HERE / "canvas.css").read_text(encoding="utf-8")
    shown = traitlets.Dict().tag(sync=True)
    controls = traitlets.List(traitlets.Unicode()).tag(sync=True)

    def __init__(self, controls: Iterable[ipywidgets.Widget]) -> None:
        super().__init__(controls=[control.model_id for control in controls])
        self.kept: set[Positions] = set()
        self._edition = 0

    def show(self, frame: Frame) -> None:
        if len(self.kept) >= MOST_FRAMES_KEPT:
            self.forget()
        self.kept.add(frame[0])
        self.shown = {"edition": self._edition, "frame": frame}

    def send_ahead(self, frames: Iterable[Frame], count: int) -> None:
        """Send the first `count`. While the learner pauses, the browser asks for more."""
        ahead, deadline = [], time.process_time() + MOST_SECONDS_AHEAD
        for frame in islice(frames, count):
            ahead.append(frame)
            # A view may run a learner's slow code, and the kernel must stay free for their cells.
            if time.process_time() > deadline:
                break
        more = len(ahead) == count and time.process_time() <= deadline
        self.kept.update(positions for positions, _ in ahead)
        self.send({"edition": self._edition, "ahead": ahead, "more": more})

    def forget(self) -> None:
        self._edition += 1
        self.kept.clear()
