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
