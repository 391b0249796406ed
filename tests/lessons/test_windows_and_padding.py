"""Lesson 01: the numbers that its prose states but no cell shows."""

import itertools

import numpy as np

from opsviz import ops
from opsviz.exercises import exercise
from opsviz.lessons.windows_and_padding.frameworks import difference, nearest_pytorch
from opsviz.ops import Windows
from opsviz.ops.pooling import collect
from opsviz.widgets import explore


def windows_and_dropped():
    windows = Windows(15, 4, 3)
    return windows.count, 15 - windows.cells(windows.count - 1).stop


def pool_row(x, size, stride, before):
    return ops.avg_pool(x.reshape(1, -1, 1), (1, size), stride, "SAME").ravel()


SECOND_OPINIONS = {
    "valid_tail": windows_and_dropped,
    "same_pads": lambda length, size, stride: Windows(length, size, stride, "SAME").pads,
    "pool_same": pool_row,
}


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


def test_a_real_zero_counts_in_the_divisor():
    def pool_same(x, size, stride, before):
        windows = [x[max(at, 0) : at + size] for at in range(-before, len(x) - before, stride)]
        return [sum(cells) / np.count_nonzero(cells) for cells in windows]

    assert "may hold 0" in exercise("pool_same").check(pool_same).mistake


def matrix(windows):
    return (collect(windows, np.eye(windows.length), 0) / windows.divisors()[:, None]).tolist()


def test_when_a_pytorch_layer_equals_same():
    for length, size, stride in itertools.product(range(5, 12), range(1, 6), range(1, 5)):
        same, equal = Windows(length, size, stride, "SAME"), []
        for call in itertools.product(range(size // 2 + 1), (False, True), (False, True)):
            torch = Windows(length, size, stride, *call)
            equal.append(matrix(torch) == matrix(same))
            assert equal[-1] == (not difference(torch, same))
        possible = stride > 1 or size % 2 == 1
        assert any(equal) == (matrix(nearest_pytorch(same)) == matrix(same)) == possible
        if stride == 1 and possible:
            assert matrix(Windows(length, size, 1, size // 2, False, False)) == matrix(same)


def test_the_frameworks_questions():
    explorer = explore("windows_by_framework")
    assert explorer.picture.alt.endswith("its windows hold other cells")
    assert explorer.set(padding=0, ceil_mode=True).picture.alt == "This PyTorch layer equals SAME"
    assert explorer.set(length=7).picture.alt.endswith("it has 3 windows, not 4")
    assert explorer.set(padding=1).picture.alt.endswith("it counts the padding")
    assert explorer.set(count_include_pad=False).picture.alt == "This PyTorch layer equals SAME"
    assert explorer.set(size=2, stride=1).picture.alt.endswith("no setting equals SAME")


def test_the_example_of_exercise_1():
    windows = Windows(10, 4, 3)
    assert (windows.count, windows.cells(2).stop) == (3, 10)
