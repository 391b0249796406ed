"""The one class behind every explorer: a function from control values to a picture."""

import contextlib
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import ipywidgets
import traitlets
from IPython.display import HTML, display

from opsviz.draw import Key, Picture, cards
from opsviz.draw.picture import spot_name
from opsviz.widgets.canvas import Canvas, Frame, Positions
from opsviz.widgets.controls import has_steps, held_back, nearby, player, position

Limits = Mapping[str, Callable[..., tuple[int, int]]]

# How many other positions of the control in use are drawn ahead: at once, for each time that the
# browser asks for more, and in all.
AHEAD_AT_ONCE, AHEAD_ON_REQUEST, AHEAD_IN_ALL = 2, 6, 24

ARROWS = {"ArrowLeft": (-1, 0), "ArrowRight": (1, 0), "ArrowUp": (0, -1), "ArrowDown": (0, 1)}

# A saved widget reopens as "model not found". So a still follows each widget, and these rules show
# whichever of the two works.
ONE_OF_TWO = (
    ".jp-OutputArea:has(.ov-live) .jp-OutputArea-child:has(.ov-still),"
    ".jp-OutputArea:has(.ov-still):not(:has(.ov-live)) .jp-OutputArea-child:has(.jupyter-widgets)"
    "{display:none}"
)


class Explorer:
    """Redraws `view(**control values)` whenever a control moves or a cell is picked.

    Every callback is given, by name, the values that it has parameters for. `selected`, the spot
    last picked by click or arrow key, is one of them. `view` is also called ahead of time, for a
    control's other values, so it must have no side effects.

    - `limits`: slider name -> function giving its (least, most). They are applied in order.
    - `play`: the slider that gets play and pause buttons.
    - `picks`: spot name -> slider. Picking the spot (name, n) moves that slider to n.
    - `on_click`: called when a spot is clicked or Enter is pressed on it. It may set controls.
    - `on_change`: control name -> called when that control changes. It may set other controls,
      and their own `on_change` is then not called.
    - `rows`: the controls and any other widgets, line by line, if one run of them is not tidy.
    - `below`: widgets that stand under the picture.
    """

    def __init__(
        self,
        view: Callable[..., Picture],
        controls: Mapping[str, ipywidgets.Widget],
        *,
        limits: Limits | None = None,
        play: str = "",
        picks: Mapping[str | int, str] | None = None,
        on_click: Callable[..., None] | None = None,
        on_change: Mapping[str, Callable[..., None]] | None = None,
        rows: Sequence[Sequence[ipywidgets.Widget]] = (),
        below: Sequence[ipywidgets.Widget] = (),
    ) -> None:
        self.controls = dict(controls)
        self.selected: Key | None = None
        self.error: str | None = None
        self._view, self._limits, self._on_click = view, limits or {}, on_click
        self._picks, self._on_change = picks or {}, on_change or {}
        self._updating = self._reacting = self._browser_looks_ahead = False
        self._stepped = {name: c for name, c in controls.items() if has_steps(c)}
        self._in_use = ""
        self._canvas = Canvas(self._stepped.values())
        self._message = ipywidgets.HTML().add_class("ov-message")
        self.picture = self._draw()

        shown = dict(self.controls)
        if play:
            buttons = player(shown[play]).add_class(f"ov-name-{play}")
            shown[play] = ipywidgets.HBox([shown[play], buttons])
        lines = [ipywidgets.HBox(list(row)).add_class("ov-row") for row in rows]
        panel = ipywidgets.HBox(lines or list(shown.values())).add_class("ov-controls")
        parts = [panel, self._message, self._canvas, *below]
        self.widget = ipywidgets.VBox(parts).add_class("ov-live")
        for name, control in self.controls.items():
            control.add_class(f"ov-name-{name}")
            control.observe(lambda change, name=name: self._changed(name), "value")
        self._canvas.on_msg(self._receive)

    @property
    def svg(self) -> str:
        return self.picture.svg

    def set(self, **values: Any) -> "Explorer":
        """Move several controls, in the order given, and redraw once."""
        if unknown := values.keys() - self.controls.keys():
            raise ValueError(f"no control {min(unknown)!r}; there are {list(self.controls)}")

        def move() -> None:
            for name, value in values.items():
                self._apply_limits()
                try:
                    self.controls[name].value = value
                except traitlets.TraitError:
                    raise ValueError(f"{name} cannot be {value!r}") from None

        self._update(move)
        return self

    def click(self, spot: Key) -> None:
        def pick() -> None:
            self._select(spot)
            if self._on_click:
                self._call(self._on_click)

        self._update(pick)

    def press(self, key: str) -> None:
        """An arrow key moves to the next spot in that direction; Enter and Space click."""
        spots, here = self.picture.figure.spots, self.picture.pinned
        if here is None or here not in spots:
            self._update(lambda: self._select(next(iter(spots), None)))
        elif key in ARROWS:
            self._update(lambda: self._select(_neighbour(self.picture, here, *ARROWS[key])))
        else:
            self.click(here)

    def download(self, file_name: str) -> None:
        """Hand the picture to the browser as a download, which replaces no file."""
        self._canvas.send({"download": file_name, "svg": self.svg})

    def _changed(self, name: str) -> None:
        def react() -> None:
            if name in self._on_change and not self._reacting:
                self._reacting = True
                try:
                    self._call(self._on_change[name])
                finally:
                    self._reacting = False

        if self._updating:
            react()
        else:
            self._in_use = name
            only_moves = name in self._stepped and name not in self._on_change
            self._update(react, keep_frames=only_moves)

    def _select(self, spot: Key | None) -> None:
        self.selected = spot
        if spot and spot[0] in self._picks:
            self.controls[self._picks[spot[0]]].value = spot[1]

    def _receive(self, canvas: Canvas, message: dict[str, str], buffers: object) -> None:
        if "look_ahead" in message:
            self._browser_looks_ahead, self._in_use = True, message["look_ahead"]
            self._canvas.forget()
            self._canvas.send_ahead(self._frames_ahead(), AHEAD_AT_ONCE)
        if "more" in message:
            self._canvas.send_ahead(self._frames_ahead(), AHEAD_ON_REQUEST)
        if "key" in message:
            self.press(message["key"])
        for spot in list(self.picture.figure.spots):
            if spot_name(spot) == message.get("spot"):
                self.click(spot)

    def _update(self, change: Callable[[], None], keep_frames: bool = False) -> None:
        """The guard round every callback. Jupyter would hide a failure; we show it in place.

        `keep_frames` says that only positions change, so what was drawn ahead still holds.
        """
        if self._updating:
            return
        self._updating = True
        if not keep_frames:
            self._canvas.forget()
        try:
            with held_back(self.controls.values()):  # so that the picture is sent first
                change()
                self.picture, self.error = self._draw(), None
        except Exception as error:
            expected = isinstance(error, ValueError)
            self.error = str(error) if expected else f"{type(error).__name__}: {error}"
        finally:
            self._updating = False
        self._message.value = cards.alert("Not redrawn", self.error) if self.error else ""
        if self._browser_looks_ahead and (self.error or self._missing(AHEAD_AT_ONCE)):
            self._canvas.send_ahead(self._frames_ahead(), AHEAD_AT_ONCE)

    def _draw(self) -> Picture:
        self._apply_limits()
        picture = self._picture_with({})
        self._canvas.show((self._positions({}), picture.markup()))
        return picture

    def _picture_with(self, changes: Mapping[str, Any]) -> Picture:
        picture = self._call(self._view, changes)
        selected = self.selected
        if selected and (slider := self._picks.get(selected[0])):
            selected = (selected[0], changes.get(slider, self.controls[slider].value))
        if selected in picture.figure.spots:
            picture.pinned = selected
        return picture

    def _positions(self, moves: Mapping[str, int]) -> Positions:
        return tuple(moves.get(name, position(control)) for name, control in self._stepped.items())

    def _missing(self, count: int) -> list[tuple[Positions, Any]]:
        """Of the `count` nearest values of the control in use, those that the browser lacks."""
        name = self._in_use
        near = nearby(self._stepped[name], count) if name in self._stepped else []
        moves = ((self._positions({name: place}), value) for place, value in near)
        return [move for move in moves if move[0] not in self._canvas.kept]

    def _frames_ahead(self) -> Iterator[Frame]:
        name = self._in_use
        for positions, value in self._missing(AHEAD_IN_ALL):
            # A failure is shown when the learner really goes there.
            with contextlib.suppress(Exception):
                changes = {name: value, **self._implied(name, {name: value})}
                for other, limit in self._limits.items():
                    least, most = self._call(limit, changes)
                    changes[other] = min(
                        max(changes.get(other, self.controls[other].value), least), most
                    )
                yield positions, self._picture_with(changes).markup()

    def _implied(self, moved: str, changes: Mapping[str, Any]) -> Mapping[str, Any]:
        """What `on_change` would set other controls to, where the picture depends on that."""
        return {}

    def _apply_limits(self) -> None:
        for name, limit in self._limits.items():
            slider, (least, most) = self.controls[name], self._call(limit)
            slider.min = min(least, slider.min)
            slider.max, slider.min = most, least

    def _call(self, function: Callable[..., Any], changes: Mapping[str, Any] | None = None) -> Any:
        values = {name: control.value for name, control in self.controls.items()} | dict(
            changes or {}
        )
        parameters = inspect.signature(function).parameters
        takes_all = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
        wanted = {name: v for name, v in values.items() if takes_all or name in parameters}
        if "selected" in parameters:
            wanted["selected"] = self.selected
        return function(**wanted)

    def _ipython_display_(self) -> None:
        display(self.widget)
        still = f'<div class="ov-still">{self.picture._repr_html_()}</div>'
        display(HTML(f"<style>{ONE_OF_TWO}</style>{still}"))


def _neighbour(picture: Picture, here: Key, right: int, down: int) -> Key:
    """The nearest spot in a direction, preferring those straight ahead."""
    x, y = picture.figure.centre(here)
    distances = {}
    for spot in picture.figure.spots:
        other_x, other_y = picture.figure.centre(spot)
        ahead = (other_x - x) * right + (other_y - y) * down
        aside = abs((other_x - x) * down + (other_y - y) * right)
        if ahead > 0.5:
            distances[spot] = ahead + 4 * aside
    return min(distances, key=distances.__getitem__, default=here)
