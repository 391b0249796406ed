"""Lesson 00: the numbers that its prose states but no cell shows, and the course map."""

import re
from itertools import product

import numpy as np

from opsviz import Chip, kernels, ops, tiling
from opsviz.course import refresh, source
from opsviz.lessons.start_here.explorers import UB_BYTES
from opsviz.widgets import explore

SECOND_OPINIONS = {
    "first_gradient": lambda: ops.avg_pool_grad((3, 3, 1), np.full((1, 1, 1), 36.0), 3, 3).max()
}


def test_the_prerequisites():
    x = np.arange(6).reshape(2, 3)
    assert (x.sum(axis=0).tolist(), x[:, 1:].shape, x.ravel()[4]) == ([3, 5, 7], (2, 2), x[1, 1])
    assert (divmod(50, 16), -(-50 // 16)) == ((3, 2), 4)


def test_the_framed_value_and_the_idle_core():
    picture = explore("journey").picture
    assert "36 gives 9 to each of four cells. Core 1" in picture.notes[picture.pinned]
    assert len(picture.partners[picture.pinned]) == 4
    assert explore("journey", cores=3).picture.alt.endswith("in 4 tiles, on 2 of 3 cores")


def test_every_setting_has_tiles_of_whole_rows_as_drawn():
    explorer = explore("journey")
    for height, width, wanted in product((4, 6, 8), (4, 6), (1, 2, 3, 4)):
        assert explorer.set(height=height, width=width, cores=wanted).error is None
        chip = Chip(explorer.controls["cores"].value, 0, UB_BYTES)
        plan = tiling.avg_pool_grad((height, width, 1), 2, 2, chip=chip)
        assert {task.writes["dx"][2] for task in kernels.tasks(plan)} == {range(width)}


def test_the_map_links_to_every_notebook():
    cells = refresh.read(source.NOTEBOOKS / source.FIRST_LESSON).cells
    linked = re.findall(r"\]\((\w+\.ipynb)\)", "\n".join(cell.source for cell in cells))
    assert {path.name for path in source.notebooks()} <= {source.FIRST_LESSON, *linked}


def test_no_core_label_lies_on_a_tile():
    explorer = explore("journey")
    for width in (4, 6):
        markup = explorer.set(width=width).svg
        labels = re.findall(r'<text x="(-\d+)"[^>]*text-anchor="end"[^>]*>core \d<', markup)
        assert len(labels) == 4


def test_a_shorter_last_tile_is_not_called_full_size():
    assert ">4 tiles of<" in explore("journey").svg
    assert ">2 tiles of up to<" in explore("journey", height=6, cores=2).svg
