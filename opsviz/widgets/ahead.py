"""Drawing ahead: the pictures for the next move of the control in use, and for the next click.

The browser (ahead.js) asks for them while the learner pauses, and shows one as soon as it is
due. Python then draws the picture as usual, so nothing depends on this but speed.
"""

import contextlib
import time
from collections.abc import Callable, Sequence
from typing import Any

import ipywidgets

from opsviz.draw import Picture
from opsviz.widgets.controls import option_values

NEAREST = 24
MOST_KEPT = 64
# What shapes and indices are typed with. The empty text is the backspace key.
KEYS = ("", *"1234567890, ")
# A request ends after this long, so that a click does not wait for it.
SECONDS_A_REQUEST = 0.015
# A view may run a learner's slow code, and the kernel must stay free for their cells.
SLOWEST_VIEW_SECONDS = 0.25

Setting = tuple[int | str, Any]
"""What the browser knows a control's setting as, and its value."""


class Ahead:
    """What the browser has been sent. It drops its pictures when the edition changes."""

    def __init__(self) -> None:
        self.name, self.edition = "", 0
        self._sent: set[int | str] = set()
        self._too_slow = False

    def forget(self) -> None:
        self.edition += 1
        self._sent.clear()

    def answer(
        self, name: str, settings: list[Setting], draw: Callable[[str, Any], Picture]
    ) -> dict[str, Any]:
        """The nearest pictures that the browser lacks, and whether there are more to ask for."""
        if name != self.name or len(self._sent) >= MOST_KEPT:
            self.name = name
            self.forget()
        missing = [setting for setting in settings if setting[0] not in self._sent]
        frames, start = [], time.process_time()
        while missing and not self._too_slow:
            position, value = missing.pop(0)
            self._sent.add(position)
            if markup := self.markup(draw, name, value):
                frames.append((position, markup))
            if time.process_time() - start > SECONDS_A_REQUEST:
                break
        more = bool(missing) and not self._too_slow
        return {"name": name, "edition": self.edition, "frames": frames, "more": more}

    def markup(self, draw: Callable[..., Picture], *move: Any) -> str | None:
        """None for a slow view, and for a failure: that is shown if the learner goes there."""
        markup, start = None, time.process_time()
        if not self._too_slow:
            with contextlib.suppress(Exception):
                markup = draw(*move).markup()
            self._too_slow = time.process_time() - start > SLOWEST_VIEW_SECONDS
        return markup


def nearby(control: ipywidgets.Widget, caret: Sequence[int] | None = None) -> list[Setting]:
    """The settings that one move can reach, the nearest first."""
    if caret and isinstance(control.value, str):
        return [(text, text) for text in _one_key_on(control.value, *caret)]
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
    return [*sorted(settings, key=lambda setting: abs(setting[0] - here))[: NEAREST + 1]]


def _one_key_on(text: str, start: int, end: int) -> list[str]:
    """A key replaces the selection. With none, backspace takes the character before the caret."""
    erased = max(0, start - 1) if start == end else start
    return [text[: start if key else erased] + key + text[end:] for key in KEYS]
