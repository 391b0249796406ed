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


def test_nothing_with_a_callback_is_drawn_ahead():
    page = Page(toy(on_change={"length": lambda: None}, on_click=lambda: None))
    page.approach("length")
    assert not page.kept
    assert page.click(("x", 1, 2)) is None


def test_a_slow_view_is_drawn_ahead_only_once(monkeypatch):
    page = Page(toy())
    monkeypatch.setattr("time.thread_time", itertools.count().__next__)  # a second a call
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
