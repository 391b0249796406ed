"""The one class behind every explorer: a function from control values to a picture."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import ipywidgets
import traitlets
from IPython.display import HTML, display

from opsviz.draw import Key, Picture, cards
from opsviz.draw.picture import spot_name
from opsviz.widgets import lifetime
from opsviz.widgets.ahead import Ahead, nearby
from opsviz.widgets.canvas import Canvas
from opsviz.widgets.controls import held_back, player, set_range
from opsviz.words import later, say

Limits = Mapping[str, Callable[..., tuple[int, int]]]
Moves = Mapping[str, Any]

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
SAVED = later("This is a saved picture. To make it live, choose Run ▸ Run All Cells.")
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
    last picked by click or arrow key, is one of them. All are also called ahead of time, for moves
    that may come, so they must have no side effects.

    - `limits`: slider name -> function giving its (least, most). They are applied in order. A
      slider that they push returns to where it was put, as soon as it can.
    - `play`: the slider that gets play and pause buttons.
    - `picks`: spot name -> slider. Picking the spot (name, n) moves that slider to n. With a
      tuple of sliders, the spot (name, m, n) moves one to m and the other to n.
    - `on_click`: gives the controls' new values when a spot is clicked, or Enter is pressed on it.
    - `on_change`: control name -> gives the other controls' new values when the learner moves it.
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
        picks: Mapping[str | int, str | tuple[str, ...]] | None = None,
        on_click: Callable[..., Moves] | None = None,
        on_change: Mapping[str, Callable[..., Moves]] | None = None,
        rows: Sequence[Sequence[ipywidgets.Widget]] = (),
        below: Sequence[ipywidgets.Widget] = (),
    ) -> None:
        for name, control in controls.items():
            if not (isinstance(control, ipywidgets.DOMWidget) and control.has_trait("value")):
                raise ValueError(
                    say("control {name!r} must be an ipywidget that has a value", name=name)
                )
        self.controls = dict(controls)
        self.selected: Key | None = None
        self.error: str | None = None
        self._view, self._limits, self._on_click = view, limits or {}, on_click
        self._picks = {
            kind: (names,) if isinstance(names, str) else names
            for kind, names in (picks or {}).items()
        }
        self._on_change = on_change or {}
        self._wanted = {name: controls[name].value for name in self._limits}
        self._updating = self._following = self._pushing = False
        self._ahead = Ahead()
        self._canvas = Canvas(self.controls)
        self._canvas.on_msg(self._receive)
        self._message = ipywidgets.HTML().add_class("ov-message")
        self.picture = self._draw()

        for name, control in self.controls.items():
            control.add_class(f"ov-name-{name}").observe(self._changed, "value")
        shown = dict(self.controls)
        if play:
            shown[play] = ipywidgets.HBox([shown[play], player(shown[play])])
        lines = [ipywidgets.HBox(list(row)).add_class("ov-row") for row in rows]
        panel = ipywidgets.HBox(lines or list(shown.values())).add_class("ov-controls")
        parts = [panel, self._message, self._canvas, *below]
        self.widget = ipywidgets.VBox(parts).add_class("ov-live")
        lifetime.keep_with_cell(self)

    @property
    def svg(self) -> str:
        return self.picture.svg

    def set(self, **values: Any) -> "Explorer":
        """Move several controls, in the order given, and redraw once."""
        if unknown := values.keys() - self.controls.keys():
            raise ValueError(
                say(
                    "no control {name!r}; there are {controls}",
                    name=min(unknown),
                    controls=list(self.controls),
                )
            )

        def move() -> None:
            for name, value in values.items():
                self._apply_limits()
                try:
                    self.controls[name].value = value
                except traitlets.TraitError:
                    raise ValueError(
                        say("{name} cannot be {value!r}", name=name, value=value)
                    ) from None
                self._remember(name)

        self._update(move)
        return self

    def click(self, spot: Key) -> None:
        self._update(lambda: self._select(spot, self._after_click(spot)))

    def press(self, key: str) -> None:
        """An arrow key moves to the next spot in that direction; Enter and Space click."""
        spots, here = self.picture.figure.spots, self.picture.pinned or self.selected
        if here is None or here not in spots:
            spot = next(iter(spots), None)
        elif key in ARROWS:
            spot = _neighbour(self.picture, here, *ARROWS[key])
        else:
            return self.click(here)
        return self._update(lambda: self._select(spot, self._picked(spot)))

    def download(self, file_name: str) -> None:
        """Hand the picture to the browser as a download, which replaces no file."""
        self._canvas.send({"download": file_name, "svg": self.svg})

    def close(self, spare: Collection[ipywidgets.Widget] = ()) -> None:
        """Release the widgets, but for those in use elsewhere. Displaying it opens them again."""
        for widget in reversed(self._parts()):
            if widget not in spare:
                widget.close()
        for control in self.controls.values():
            if control in spare:
                control.unobserve(self._changed, "value")

    def _parts(self) -> list[ipywidgets.Widget]:
        wholes = (*self.controls.values(), self.widget)
        return [part for whole in wholes for part in lifetime.parts(whole)]

    def _changed(self, change: traitlets.Bunch) -> None:
        if self._pushing:
            return
        name = next(name for name, control in self.controls.items() if control is change.owner)
        self._remember(name)

        def follow() -> None:
            if name in self._on_change and not self._following:
                self._follow(self._call(self._on_change[name]))

        if self._updating:
            follow()
        else:
            self._update(follow, keep_frames=name == self._ahead.name)

    def _follow(self, moves: Moves) -> None:
        """Set controls on a callback's behalf, so their own `on_change` is not called."""
        if any(self.controls[name].value != value for name, value in moves.items()):
            self._ahead.forget()
        self._following = True
        try:
            self._set_controls(moves)
        finally:
            self._following = False

    def _set_controls(self, moves: Moves) -> None:
        for name, value in moves.items():
            self.controls[name].value = value
            self._remember(name)

    def _remember(self, name: str) -> None:
        if name in self._wanted:
            self._wanted[name] = self.controls[name].value

    def _select(self, spot: Key | None, moves: Moves) -> None:
        self.selected = spot
        self._follow(moves)

    def _picked(self, spot: Key | None) -> dict[str, Any]:
        """The values that picking a spot gives to sliders."""
        return dict(zip(self._picks.get(spot[0], ()), spot[1:], strict=False)) if spot else {}

    def _after_click(self, spot: Key) -> Moves:
        moves = self._picked(spot)
        if self._on_click:
            moves |= self._call(self._on_click, {"selected": spot, **moves})
        return moves

    def _picture_after_move(self, name: str, value: Any) -> Picture:
        moves = {name: value}
        if name in self._on_change and value != self.controls[name].value:
            moves |= self._call(self._on_change[name], moves)
        return self._picture_with(moves)

    def _picture_after_click(self, spot: Key) -> Picture:
        return self._picture_with({"selected": spot, **self._after_click(spot)})

    def _receive(self, canvas: Canvas, message: dict[str, Any], buffers: object) -> None:
        spots = self.picture.figure.spots if "spot" in message else ()
        spot = {spot_name(spot): spot for spot in spots}.get(message.get("spot", ""))
        if name := message.get("ahead"):
            settings = nearby(self.controls[name], message.get("caret"))
            canvas.send(self._ahead.answer(name, settings, self._picture_after_move))
        elif "ahead_of_click" in message:
            if spot:
                markup = self._ahead.markup(self._picture_after_click, spot)
                canvas.send({"click": {"spot": message["spot"], "markup": markup}})
        elif "key" in message:
            self.press(message["key"])
        elif spot:
            self.click(spot)
        else:  # The spot is gone by now, but the browser waits for an answer.
            self.set()

    def _update(self, change: Callable[[], None], keep_frames: bool = False) -> None:
        """The guard round every callback. Jupyter would hide a failure; we show it in place.

        `keep_frames` says that only the control in use moves, so what was drawn ahead still holds.
        """
        if self._updating:
            return
        self._updating = True
        if not keep_frames:
            self._ahead.forget()
        unlimited = [control for name, control in self.controls.items() if name not in self._limits]
        try:
            with held_back(unlimited):  # so that the picture is sent first
                change()
                self.picture, self.error = self._draw(), None
        except Exception as error:
            expected = isinstance(error, ValueError)
            self.error = str(error) if expected else f"{type(error).__name__}: {error}"
            self._canvas.show(self.picture.markup(), self._ahead.edition, {}, failed=True)
        finally:
            self._updating = False
        self._message.value = cards.alert(say("Not redrawn"), self.error) if self.error else ""

    def _draw(self) -> Picture:
        try:
            picture = self._picture_with({})
            pushed = {name: value for name, (_, _, value) in self._ranges({}).items()}
            self._canvas.show(picture.markup(), self._ahead.edition, pushed, failed=False)
        finally:
            self._apply_limits()
        return picture

    def _picture_with(self, moves: Moves) -> Picture:
        """The picture if these controls were moved, and the limits then had their way."""
        values = {**moves, **{name: value for name, (_, _, value) in self._ranges(moves).items()}}
        picture = self._call(self._view, values)
        selected = moves.get("selected", self.selected)
        if selected and (names := self._picks.get(selected[0])):
            selected = (selected[0], *(values.get(n, self.controls[n].value) for n in names))
        if selected in picture.figure.spots:
            picture.pinned = selected
        return picture

    def _ranges(self, moves: Moves) -> dict[str, tuple[int, int, int]]:
        """Slider name -> (least, most, value), for each that has limits."""
        values, ranges = {**self._wanted, **moves}, {}
        for name, limit in self._limits.items():
            least, most = map(int, self._call(limit, values))
            values[name] = min(max(values[name], least), most)
            ranges[name] = least, most, values[name]
        return ranges

    def _apply_limits(self) -> None:
        self._pushing = True
        try:
            for name, (least, most, value) in self._ranges({}).items():
                set_range(self.controls[name], least, most, value)
        finally:
            self._pushing = False

    def _call(self, function: Callable[..., Any], changes: Moves | None = None) -> Any:
        values = {name: control.value for name, control in self.controls.items()}
        values = {"selected": self.selected, **values, **(changes or {})}
        parameters = inspect.signature(function).parameters
        takes_all = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
        wanted = {*parameters, *(self.controls if takes_all else ())}
        return function(**{name: value for name, value in values.items() if name in wanted})

    def _ipython_display_(self) -> None:
        lifetime.keep_with_cell(self)
        self._canvas.still = self.picture.alt
        for widget in self._parts():
            widget.open()
        for control in self.controls.values():
            control.observe(self._changed, "value")
        # Where widgets are not shown, the empty text leaves the still alone on the page.
        view = {"model_id": self.widget.model_id, "version_major": 2, "version_minor": 0}
        display({WIDGET_VIEW: view, "text/plain": ""}, raw=True)
        saved = f'<div class="ov-saved"><b>{say(SAVED)}</b></div>'
        still = f'<div class="ov-still">{saved}{self.picture._repr_html_()}</div>'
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
