"""Lesson 01: the numbers that its prose states but no cell shows."""

import numpy as np

from opsviz.exercises import exercise
from opsviz.ops import Windows
from opsviz.widgets import explore


def test_the_prediction():
    windows = Windows(15, 4, 3)
    unread = 15 - windows.cells(windows.count - 1).stop
    assert exercise("valid_tail").reference == (windows.count, unread)


def test_things_to_try():
    assert [Windows(length, 3, 2, "SAME").pads for length in (8, 7)] == [(0, 1), (1, 1)]
    assert "padding" not in explore("windows_1d", padding="SAME", size=1, stride=3).picture.alt
    rows, columns = Windows(5, 3, 2, "SAME"), Windows(6, 3, 2, "SAME")
    assert (rows.pads, columns.pads) == ((1, 1), (0, 1))
    assert explore("windows_2d").picture.notes["SAME y", 0, 0] == "SAME: y[0, 0] = 21 / 6 = 3.5"
    assert np.unique(np.outer(rows.divisors(), rows.divisors())).tolist() == [4, 6, 9]


def test_the_two_images_open_on_a_window_where_they_differ():
    picture = explore("windows_2d").picture
    assert picture.alt.endswith("divisor 9; SAME has 9 windows with divisors from 4 to 9")
    assert all(f">y[0, 0] = {mean}" in picture.svg for mean in ("36 / 9 = 4<", "21 / 6 = 3.5<"))
    valid, same = (picture.figure.centre((name, 0, 0)) for name in ("VALID x", "SAME x"))
    assert valid[1] == same[1]


def test_a_window_pushed_inside_the_row_is_named():
    def pool_same(x, size, stride, before):
        starts = [max(start, 0) for start in range(-before, len(x) - before, stride)]
        return [np.mean(x[start:][:size]) for start in starts]

    assert "leave its end" in exercise("pool_same").check(pool_same).mistake
