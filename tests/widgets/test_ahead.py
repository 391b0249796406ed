import gc
import itertools
import sys

import pytest

from opsviz import draw
from opsviz.widgets import Explorer, controls
from opsviz.widgets.ahead import MOST_KEPT, NEAREST
from tests.page import Page
from tests.widgets.toy import toy


@pytest.fixture
def page():
    page = Page(toy())
    page.approach("length")
    page.pause()
    return page


def test_it_ends_and_passes_over_a_failure(page):
    assert sorted(page.kept) == [1, 2, 3, 4, 6, 7, 8, 9]


def test_pictures_hold_while_limits_push_another_slider(page):
    for length in (9, 1, 4):
        assert page.move("length", length, length) == page.explorer.picture.markup()


def test_pictures_are_dropped_when_anything_else_changes(page):
    page.explorer.controls["mark"].value = 4
    assert not page.kept
    page.approach("length")
    assert page.kept
    page.tell(spot="x,0,0")
    assert not page.kept


def test_a_click_is_drawn_ahead_without_being_made(page):
    page.tell(spot="x,1,2", ahead_of_click=True)
    assert page.explorer.selected is None
    assert page.click(("x", 1, 2)) == page.explorer.picture.markup()


def test_what_callbacks_would_set_is_drawn_ahead_without_being_set():
    page = Page(
        toy(
            limits={},
            on_change={"length": lambda length, mark: {"mark": (mark + length + 1) % 4}},
            on_click=lambda selected: {"length": selected[2] + 1},
        )
    )
    page.approach("length")
    page.pause()
    assert page.explorer.set().picture.alt == "4 cells, mark 3"
    page.approach("length")
    page.pause()
    assert page.kept[4] == page.explorer.picture.markup()
    assert page.move("length", 2, 2) == page.explorer.picture.markup()
    assert page.explorer.picture.alt == "2 cells, mark 2"
    assert not page.kept  # They were drawn for the old mark.
    assert page.click(("x", 1, 0)) == page.explorer.picture.markup()
    assert page.explorer.picture.alt == "1 cells, mark 2"


@pytest.mark.parametrize(
    ("caret", "texts"),
    [
        ((4, 4), {"8, ", "8, 64", "8, 6,", "8, 6 "}),
        ((0, 0), {"8, 6", "18, 6"}),
        ((0, 1), {", 6", "0, 6", "9, 6"}),
    ],
)
def test_the_next_key_is_drawn_ahead_wherever_the_caret_is(caret, texts):
    box = controls.text("shape", "8, 6")
    page = Page(Explorer(lambda shape: draw.Picture(draw.Figure(), shape), {"shape": box}))
    page.approach("shape")
    assert not page.kept
    page.approach("shape", caret)
    page.pause()
    assert texts <= page.kept.keys()
    for text in texts:
        assert page.move("shape", text, text) == page.explorer.picture.markup()


def test_a_slow_view_is_drawn_ahead_only_once(monkeypatch):
    page = Page(toy())
    monkeypatch.setattr("time.process_time", itertools.count().__next__)  # a second a call
    for name in ("mark", "length"):
        page.approach(name)
        assert not page.more
    assert page.click(("x", 0, 0)) is None
    assert not page.kept


def test_a_thousand_moves_keep_memory_flat():
    slider = controls.slider("n", 0, 0, 9999)
    page = Page(Explorer(lambda n: draw.Picture(draw.Figure(), str(n)), {"n": slider}))

    def blocks_after(moves):
        for _ in range(moves):
            slider.value += 1
            page.approach("n")
            assert len(page.kept) <= MOST_KEPT + NEAREST
        page.explorer.set()  # drops the kept pictures, whose number rises and falls
        gc.collect()
        return sys.getallocatedblocks()

    warmed_up = blocks_after(100)
    assert blocks_after(1000) - warmed_up < 500
