"""Drawing ahead: the pictures for the control in use nearby, and for a click where the pointer is.

The browser (ahead.js) asks for them while the learner pauses, and shows one as soon as it is
due. Python then draws the picture as usual, so nothing depends on this but speed.
"""

import contextlib
import time
from collections.abc import Callable, Mapping
from typing import Any

import ipywidgets

from opsviz.draw import Picture
from opsviz.widgets.controls import option_values

NEAREST = 24
MOST_KEPT = 64
# A request ends after this long, so that a click does not wait for it.
SECONDS_A_REQUEST = 0.015
# A view may run a learner's slow code, and the kernel must stay free for their cells.
SLOWEST_VIEW_SECONDS = 0.25


class Ahead:
    """What the browser has been sent. It drops its pictures when the edition changes."""

    def __init__(self, picture_with: Callable[[Mapping[str, Any]], Picture]) -> None:
        self._picture_with = picture_with
        self.name, self.edition = "", 0
        self._sent: set[int] = set()
        self._too_slow = False

    def forget(self) -> None:
        self.edition += 1
        self._sent.clear()

    def answer(self, name: str, control: ipywidgets.Widget) -> dict[str, Any]:
        """The nearest pictures that the browser lacks, and whether there are more to ask for."""
        if name != self.name or len(self._sent) >= MOST_KEPT:
            self.name = name
            self.forget()
        missing = [setting for setting in nearby(control) if setting[0] not in self._sent]
        frames, start = [], time.thread_time()
        while missing and not self._too_slow:
            position, value = missing.pop(0)
            self._sent.add(position)
            if markup := self.markup_with({name: value}):
                frames.append((position, markup))
            if time.thread_time() - start > SECONDS_A_REQUEST:
                break
        more = bool(missing) and not self._too_slow
        return {"name": name, "edition": self.edition, "frames": frames, "more": more}

    def markup_with(self, moves: Mapping[str, Any]) -> str | None:
        """None for a slow view, and for a failure: that is shown if the learner goes there."""
        markup, start = None, time.thread_time()
        if not self._too_slow:
            with contextlib.suppress(Exception):
                markup = self._picture_with(moves).markup()
            self._too_slow = time.thread_time() - start > SLOWEST_VIEW_SECONDS
        return markup


def nearby(control: ipywidgets.Widget) -> list[tuple[int, Any]]:
    """(what the browser knows it as, value) for the nearest settings, the present one first."""
    here = getattr(control, "index", control.value)
    settings: list[tuple[int, Any]]
    if not isinstance(here, int):
        return []
    if control.has_trait("index"):
        settings = list(enumerate(option_values(control)))
    elif isinstance(here, bool):
        settings = [(False, False), (True, True)]
    elif isinstance(control, ipywidgets.IntSlider):
        values = (here + steps * control.step for steps in range(-NEAREST, NEAREST + 1))
        settings = [(value, value) for value in values if control.min <= value <= control.max]
    else:
        return []
    return sorted(settings, key=lambda setting: abs(setting[0] - here))[: NEAREST + 1]
