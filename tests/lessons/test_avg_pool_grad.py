"""Lesson 05: the numbers that its prose states but no cell shows."""

import numpy as np
import pytest

from opsviz import ops
from opsviz.exercises import exercise
from opsviz.ops import Windows
from opsviz.ops.pooling import spread
from opsviz.widgets import explore


def row_grad(length, dy, size, stride, padding="SAME"):
    dy = np.reshape(dy, (1, -1, 1))
    return ops.avg_pool_grad((1, length, 1), dy, (1, size), stride, padding).ravel().tolist()


def grad_of_image(dy, rows, columns):
    shape = rows.length, columns.length, 1
    window = (rows.size, columns.size), (rows.stride, columns.stride), rows.padding
    return ops.avg_pool_grad(shape, dy[..., None], *window)[..., 0]


SECOND_OPINIONS = {
    "pool_grad_by_hand": lambda: row_grad(5, [6, 12, 18], 3, 2),
    "pool_image_grad": grad_of_image,
}


def test_the_far_padding_is_refused():
    def windows_touching(low, high, windows):
        pad, stride = windows.pads[1], windows.stride
        first = max(0, (low + pad - windows.size) // stride + 1)
        return first, min(windows.count, (high + pad) // stride + 1)

    assert "padding at the end" in exercise("windows_touching").check(windows_touching).mistake


def test_the_smaller_example():
    assert row_grad(3, [6, 12], 3, 2) == [3, 9, 6]


def test_rows():
    note = "dx[1] = dy[0]/2 + dy[1]/3 + dy[2]/3 = 1/2 + 1/3 + 1/3 = 7/6"
    assert explore("pool_grad_terms").picture.notes["dx", 1] == note
    assert spread(Windows(7, 3, 1, "SAME"), np.ones(7) / 3, 0).sum() == pytest.approx(19 / 3)
    assert row_grad(7, [1] * 5, 3, 1, "VALID")[:3] == pytest.approx([1 / 3, 2 / 3, 1])
    assert row_grad(7, [1] * 3, 2, 2, "VALID")[-1] == 0
    assert row_grad(3, [1] * 3, 3, 1) == pytest.approx([5 / 6, 4 / 3, 5 / 6])


def test_first_and_end():
    windows = Windows(9, 3, 2, "SAME")
    assert windows.start(np.arange(windows.count)).tolist() == [-1, 1, 3, 5, 7]
    assert windows.touching(range(5, 6)) == range(2, 4)
    assert exercise("windows_touching").reference(2, 3, Windows(7, 3, 1, "SAME")) == (1, 5)


def test_any_empty_range_means_no_window():
    task = exercise("windows_touching")

    def zeros_if_none(*case):
        first, end = task.reference(*case)
        return (first, end) if first < end else (0, 0)

    assert task.check(zeros_if_none).passed


def test_ranges_and_whole_floats_name_windows_too():
    task = exercise("windows_touching")
    assert task.check(lambda *case: range(*task.reference(*case))).passed
    assert task.check(lambda *case: np.array(task.reference(*case), float)).passed
    assert not task.check(lambda *case: np.add(task.reference(*case), 0.5)).passed


def test_notes_say_nothing_twice_and_round_only_when_they_must():
    terms = explore("pool_grad_terms", size=2, stride=2, padding="VALID").picture.notes
    assert terms["dx", 1] == "dx[1] = dy[0]/2 = 1/2"
    assert explore("pool_weight_map").picture.notes["dx", 3, 3] == "dx[3, 3] = 1 × 1 = 1"


def test_the_largest_weight_map_has_room_for_an_even_middle():
    notes = explore("pool_weight_map", height=9, width=12, size=4, stride=2).picture.notes
    assert {notes["dx", r, c].split()[-1] for r in range(3, 7) for c in range(3, 9)} == {"0.25"}


@pytest.mark.parametrize(
    ("size", "middle"), [(2, [1 / 4]), (3, [1 / 9, 2 / 9, 4 / 9]), (4, [1 / 4])]
)
def test_the_middle_at_stride_2(size, middle):
    dx = ops.avg_pool_grad((20, 20, 1), np.ones((10, 10, 1)), size, 2, "SAME")
    assert np.unique(dx[5:15, 5:15].round(9)) == pytest.approx(middle)


def test_the_weight_map_is_the_gradient_of_ones():
    dx = ops.avg_pool_grad((7, 8, 1), np.ones((7, 8, 1)), 3, 1, "SAME")[..., 0]
    notes = explore("pool_weight_map").picture.notes
    for (r, c), weight in np.ndenumerate(dx):
        assert float(notes["dx", r, c].split()[-1]) == round(weight, 2)
    assert (notes["dx", 0, 0], notes["dx", 1, 1]) == (
        "dx[0, 0] = 5/6 × 5/6 ≈ 0.69",
        "dx[1, 1] = 7/6 × 7/6 ≈ 1.36",
    )


def test_the_faulty_gradient_passes_its_authors_test():
    windows = Windows(4, 2, 2)
    dx = exercise("pool_image_grad").starter(np.full((2, 2), 4.0), windows, windows)
    assert (dx == 1).all()
