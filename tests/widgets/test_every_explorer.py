"""Every explorer, driven directly: running a notebook would hide a callback's errors."""

import random
from xml.etree import ElementTree

import ipywidgets
import pytest

from opsviz.widgets import EXPLORERS, ahead
from opsviz.widgets.explorer import ARROWS
from tests.extremes import extremes
from tests.page import Page

every_explorer = pytest.mark.parametrize("name", EXPLORERS)


def brief_and_long(name, brief, long):
    return pytest.mark.parametrize(name, [brief, pytest.param(long, marks=pytest.mark.slow)])


@every_explorer
@brief_and_long("mixtures", 1, 12)
def test_extremes(name, mixtures):
    seen = set()
    for setting, explorer in extremes(name, mixtures):
        assert explorer.error is None, setting
        if (svg := explorer.svg) not in seen:
            assert ElementTree.fromstring(svg).get("aria-label")
            assert len(svg) < 400_000, setting
            seen.add(svg)
    assert len(seen) > 1


@every_explorer
@brief_and_long("moves", 5, 40)
def test_random_use_shows_what_the_controls_say(name, moves, monkeypatch):
    """That holds for a picture drawn ahead too, and another copy of the explorer is not touched."""
    monkeypatch.setattr(ahead, "NEAREST", 2)
    explorer, untouched = EXPLORERS[name](), EXPLORERS[name]()
    page, rng, at_first = Page(explorer), random.Random(1), untouched.svg
    for _ in range(moves):
        key = rng.choice([key for key, each in explorer.controls.items() if ahead.nearby(each)])
        control = explorer.controls[key]
        if rng.random() < 0.7:
            page.approach(key)
            page.pause()
        at_once = page.move(key, *ahead.nearby(control)[-1])
        assert explorer.error is None, key
        assert at_once in (None, explorer.picture.markup()), key
        if (spots := list(explorer.picture.figure.spots)) and rng.random() < 0.4:
            assert page.click(rng.choice(spots)) in (None, explorer.picture.markup())
            assert explorer.error is None
            explorer.press(rng.choice([*ARROWS, "Enter"]))
            assert explorer.error is None
        for key, (_, trait) in page.canvas.controls.items():
            assert page.canvas.shown["settings"][key] == getattr(explorer.controls[key], trait)
    assert untouched.set().svg == at_first


@pytest.mark.parametrize("name", ["rows_to_buckets", "buckets_to_rows", "workbench"])
@brief_and_long("keys", 12, 200)
def test_typing_among_other_moves_is_drawn_ahead_rightly(name, keys):
    explorer, rng = EXPLORERS[name](), random.Random(2)
    page, shown = Page(explorer), 0
    boxes = [key for key, each in explorer.controls.items() if type(each) is ipywidgets.Text]
    for _ in range(keys):
        key = rng.choice([key for key, each in explorer.controls.items() if ahead.nearby(each)])
        explorer.controls[key].value = rng.choice(ahead.nearby(explorer.controls[key]))[1]
        key = rng.choice([key for key in boxes if explorer.controls[key].layout.display != "none"])
        before = explorer.controls[key].value
        at = rng.choice([at for at, letter in enumerate(before) if letter.isdigit()] or [0])
        page.approach(key, (at, at + 1))
        page.pause()
        text = before[:at] + rng.choice("123") + before[at + 1 :]
        at_once = page.move(key, text, text)
        assert at_once == (None if explorer.error else explorer.picture.markup()), (key, text)
        shown += at_once is not None
        if explorer.error:
            explorer.controls[key].value = before
    assert shown > keys / 4
