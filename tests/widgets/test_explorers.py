"""Every explorer, driven directly: running a notebook would hide a callback's errors."""

import gc
import itertools
import random
import sys
from xml.etree import ElementTree

import ipywidgets
import pytest

from opsviz import draw
from opsviz.widgets import EXPLORERS, Explorer, controls, explore
from opsviz.widgets.canvas import MOST_FRAMES_KEPT
from opsviz.widgets.explorer import AHEAD_IN_ALL, ARROWS
from tests.extremes import extremes
from tests.page import Page


@pytest.mark.parametrize("name", EXPLORERS)
def test_extremes(name):
    seen = set()
    for setting, explorer in extremes(name):
        assert explorer.error is None, setting
        assert ElementTree.fromstring(explorer.svg).get("aria-label")
        assert len(explorer.svg) < 400_000, setting
        seen.add(explorer.svg)
    assert len(seen) > 1


@pytest.mark.parametrize("name", EXPLORERS)
def test_random_use(name):
    explorer, untouched = EXPLORERS[name](), EXPLORERS[name]()
    at_first, rng = untouched.svg, random.Random(1)
    sliders = [c for c in explorer.controls.values() if isinstance(c, ipywidgets.IntSlider)]
    for _ in range(25):
        if sliders:
            slider = rng.choice(sliders)
            slider.value = rng.randrange(slider.min, slider.max + 1, slider.step)
        assert explorer.error is None
        if spots := list(explorer.picture.figure.spots):
            explorer.click(rng.choice(spots))
            assert explorer.error is None
            explorer.press(rng.choice([*ARROWS, "Enter"]))
            assert explorer.error is None
    assert untouched.set().svg == at_first


def toy():
    def view(length, mark):
        if length == 5:
            raise ValueError("<five> is unlucky")
        return draw.Picture(draw.grid([range(length)] * 2, "x"), f"{length} cells, mark {mark}")

    return Explorer(
        view,
        {"length": controls.slider("n", 4, 1, 9), "mark": controls.slider("mark", 3, 0, 3)},
        limits={"mark": lambda length: (length - 1, length + 1)},
        play="mark",
    )


def test_limits_follow_in_both_directions():
    explorer = toy()
    assert explorer.set(length=9).picture.alt == "9 cells, mark 8"
    assert explorer.set(length=1).picture.alt == "1 cells, mark 2"
    assert explorer.set(length=7, mark=8).picture.alt == "7 cells, mark 8"


def test_a_failure_shows_as_text_and_keeps_the_last_picture():
    explorer = toy()
    before = explorer.svg
    explorer.controls["length"].value = 5
    assert (explorer.error, explorer.svg) == ("<five> is unlucky", before)
    assert "&lt;five&gt;" in explorer.widget.children[1].value
    explorer.controls["length"].value = 6
    assert (explorer.error, explorer.widget.children[1].value) == (None, "")


def test_arrow_keys_walk_the_cells_and_stop_at_the_edge():
    explorer = toy()
    for key in ("ArrowRight", "ArrowRight", "ArrowDown", "ArrowDown"):
        explorer.press(key)
    assert explorer.picture.pinned == ("x", 1, 1)


def test_unknown_names_are_named():
    with pytest.raises(ValueError, match="did you mean 'windows_1d'"):
        explore("window_1d")
    with pytest.raises(ValueError, match="no control 'colour'"):
        explore("windows_1d", colour=2)
    with pytest.raises(ValueError, match="padding cannot be 'FULL'"):
        explore("windows_1d", padding="FULL")


@pytest.mark.parametrize("name", EXPLORERS)
def test_pictures_drawn_ahead_are_the_real_ones(name):
    for key, control in EXPLORERS[name]().controls.items():
        if not controls.has_steps(control):
            continue
        explorer = EXPLORERS[name]()
        page, control, rng = Page(explorer), explorer.controls[key], random.Random(2)
        before = explorer.svg
        page.approach(key)
        assert explorer.svg == before
        for _ in range(3):
            page.pause()
            if others := controls.nearby(control, AHEAD_IN_ALL):
                assert page.move(key, *rng.choice(others)) == explorer.picture.markup(), key


@pytest.mark.parametrize("name", EXPLORERS)
def test_no_kept_picture_goes_stale(name):
    explorer, rng = EXPLORERS[name](), random.Random(3)
    page = Page(explorer)
    stepped = [key for key, control in explorer.controls.items() if controls.has_steps(control)]
    page.approach(stepped[0])
    for _ in range(30):
        key = rng.choice(stepped[:3])
        if others := controls.nearby(explorer.controls[key], 2):
            at_once = page.move(key, *rng.choice(others))
            assert at_once in (None, explorer.picture.markup()), key
        if (spots := list(explorer.picture.figure.spots)) and rng.random() < 0.2:
            explorer.click(rng.choice(spots))


def test_drawing_ahead_ends_and_passes_over_a_failure():
    page = Page(toy())
    page.approach("length")
    page.pause()
    assert sorted(length for length, _ in page.kept) == [1, 2, 3, 4, 6, 7, 8, 9]


def test_a_slow_view_is_drawn_ahead_only_once(monkeypatch):
    page = Page(toy())
    monkeypatch.setattr("time.process_time", itertools.count().__next__)  # a second a call
    page.approach("length")
    page.pause()
    assert sorted(length for length, _ in page.kept) == [3, 4]


def test_a_thousand_moves_keep_memory_flat():
    explorer = explore("pool_key_decoder")
    page, slider = Page(explorer), explorer.controls["key"]
    page.approach("key")

    def blocks_after(moves):
        for _ in range(moves):
            slider.value += 1
            assert len(page.kept) <= MOST_FRAMES_KEPT + AHEAD_IN_ALL
        explorer.set()  # drops the kept frames, whose number rises and falls
        gc.collect()
        return sys.getallocatedblocks()

    warmed_up = blocks_after(100)
    assert blocks_after(1000) - warmed_up < 500
