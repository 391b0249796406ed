import datetime

import ipywidgets
import pytest

from opsviz import draw
from opsviz.widgets import Explorer, explore
from tests.page import Page
from tests.widgets.toy import toy


def test_limits_follow_in_both_directions():
    explorer = toy()
    assert explorer.set(length=9).picture.alt == "9 cells, mark 8"
    assert explorer.set(length=1).picture.alt == "1 cells, mark 2"
    assert explorer.set(length=7, mark=8).picture.alt == "7 cells, mark 8"


def test_a_pushed_slider_returns_to_where_it_was_put():
    explorer = toy()
    length, mark = explorer.controls.values()
    mark.value = 4
    first = explorer.svg
    for far, pushed in ((9, 8), (1, 2)):
        length.value = far
        assert mark.value == pushed
        assert explorer._canvas.shown["settings"] == {"length": far, "mark": pushed}
        length.value = 4
        assert (mark.value, explorer.svg) == (4, first)
    length.value = 9
    explorer.set(mark=8).set(length=4)
    assert mark.value == 5


def test_the_browser_never_sees_a_value_out_of_range():
    explorer = toy()
    mark, seen = explorer.controls["mark"], []
    mark.send_state = lambda key: seen.append((key, mark.min <= mark.value <= mark.max))
    explorer.controls["length"].value = 9
    assert seen == [("max", True), ("value", True), ("min", True)]


def test_the_play_buttons_follow_their_slider():
    explorer = toy()
    slider, buttons = explorer.widget.children[0].children[1].children
    explorer.set(length=9)
    assert (buttons.min, buttons.value, buttons.max) == (8, 8, 10)
    buttons.value = 9
    assert (slider.value, explorer.picture.alt) == (9, "9 cells, mark 9")


def test_a_failure_shows_as_text_and_keeps_the_last_picture():
    explorer = toy()
    before = explorer.svg
    explorer.controls["length"].value = 5
    assert (explorer.error, explorer.svg) == ("<five> is unlucky", before)
    assert "&lt;five&gt;" in explorer.widget.children[1].value
    assert explorer._canvas.shown["failed"]
    explorer.controls["length"].value = 6
    assert (explorer.error, explorer.widget.children[1].value) == (None, "")
    assert not explorer._canvas.shown["failed"]


def test_arrow_keys_walk_the_cells_and_stop_at_the_edge():
    explorer = toy()
    for key in ("ArrowRight", "ArrowRight", "ArrowDown", "ArrowDown"):
        explorer.press(key)
    assert explorer.picture.pinned == ("x", 1, 1)


def test_arrow_keys_go_on_from_a_click():
    explorer = toy(on_click=lambda: {"length": 6})
    explorer.click(("x", 1, 3))
    explorer.press("ArrowRight")
    assert explorer.picture.pinned == ("x", 1, 4)


def test_one_spot_moves_two_sliders():
    def view(row, column):
        return draw.Picture(draw.grid([range(3)] * 3, "x"), f"{row}, {column}")

    sliders = {name: ipywidgets.IntSlider(0, 0, 2) for name in ("row", "column")}
    explorer = Explorer(view, sliders, picks={"x": ("row", "column")})
    explorer.click(("x", 2, 1))
    explorer.press("ArrowUp")
    assert explorer.picture.alt == "1, 1"
    assert explorer.set(column=2).picture.pinned == ("x", 1, 2)


def test_a_click_on_a_spot_that_is_gone_is_answered():
    page = Page(toy())
    before = page.canvas.shown
    page.tell(spot="x,0,8")
    assert page.canvas.shown != before
    assert page.canvas.shown["markup"] == before["markup"]


@pytest.mark.parametrize(
    ("make", "value"),
    [
        (lambda: ipywidgets.IntText(3), 4),
        (lambda: ipywidgets.BoundedIntText(3), 4),
        (lambda: ipywidgets.Play(3), 4),
        (ipywidgets.ToggleButton, True),
        (ipywidgets.FloatSlider, 0.5),
        (ipywidgets.IntRangeSlider, (1, 2)),
        (lambda: ipywidgets.Combobox(options=["a"]), "b"),
        (lambda: ipywidgets.Dropdown(options=["a"], value=None), "a"),
        (lambda: ipywidgets.RadioButtons(options={"a": [1], "b": [2]}), [2]),
        (lambda: ipywidgets.SelectMultiple(options="ab"), ("a", "b")),
        (ipywidgets.DatePicker, datetime.date(2020, 2, 2)),
    ],
)
def test_any_ipywidget_is_a_control(make, value):
    explorer = Explorer(lambda n: draw.Picture(draw.Figure(), repr(n)), {"n": make()})
    Page(explorer).approach("n")
    explorer.controls["n"].value = value
    assert explorer.picture.alt == repr(value)


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="did you mean 'windows_1d'"):
        explore("window_1d")
    with pytest.raises(ValueError, match="no control 'colour'"):
        explore("windows_1d", colour=2)
    with pytest.raises(ValueError, match="padding cannot be 'FULL'"):
        explore("windows_1d", padding="FULL")
    with pytest.raises(ValueError, match="'n' must be an ipywidget that has a value"):
        Explorer(draw.show, {"n": ipywidgets.Button()})
