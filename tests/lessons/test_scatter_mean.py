"""Lesson 14: the numbers that its prose states, and its editable index."""

import numpy as np
import pytest

from opsviz import ops
from opsviz.exercises import exercise
from opsviz.lessons.scatter_mean.shapes import METRES, street
from opsviz.widgets import explore


def centred_transposed(dy, index):
    identity = np.eye(len(index))
    return (identity - ops.scatter_mean(identity, index)[index]).T @ dy


SECOND_OPINIONS = {
    "mean_by_head": lambda x, index, buckets: ops.scatter_mean(x, index, 1, buckets),
    "centred_grad": centred_transposed,
}
EQUIVALENT = {}


def test_the_prediction_and_the_worked_cases():
    y = ops.scatter_mean([4.0, 10, 1, 7], [2, 0, 2, 2], out=[5.0, 6, 3])
    assert exercise("mean_with_out").reference == tuple(y)
    assert ops.scatter_mean([1.0, 3, 5], [0, 0, 2], out=[10.0, 20, 30]).tolist() == [7, 20, 35]
    task = exercise("mean_by_head")
    cases = list(task.cases(np.random.default_rng(1)))
    assert task.reference(**cases[0]).tolist() == [[3, 9], [1, 6]]


def test_a_prediction_may_be_a_column():
    check = exercise("mean_with_out").check
    assert check(np.array([[15.0], [6], [5]])).passed
    for wrong in ((15, 6), (15, 5, 6), "15", [[15], [6, 5]]):
        assert not check(wrong).passed
    assert "bucket 2" in check((15, 6, 9)).sentence


def test_hatching_and_trails_are_explained():
    assert "old value left out" in explore("rows_to_buckets", rule="include_self=False").svg
    assert "no row reads this" in explore("buckets_to_rows").svg
    assert "no row reads this" not in explore("buckets_to_rows", index="0 1 2 3").svg
    assert "true mean" in explore("points_in_voxels", include_self=True).svg


def test_centring_has_the_gradient_that_we_ask_for():
    gradient = exercise("centred_grad").reference
    assert gradient(np.array([[1.0], [5], [3]]), [0, 1, 0]).tolist() == [[-1], [0], [1]]
    rng = np.random.default_rng(0)
    (x, dy), index = rng.normal(size=(2, 9, 3)), rng.integers(0, 5, 9)
    y = x - ops.scatter_mean(x, index)[index]
    assert np.vdot(y, dy) == pytest.approx(np.vdot(x, gradient(dy, index)))


@pytest.mark.parametrize("name", ["rows_to_buckets", "buckets_to_rows"])
def test_the_index_is_edited_by_click_and_by_enter(name):
    explorer = explore(name)
    explorer.press("Enter")
    explorer.click(("index", 3))
    explorer.press("ArrowDown")
    explorer.press("Enter")
    explorer.click(("bucket", 1))
    assert explorer.controls["index"].value == "3, 0, 2, 0, 1, 2"
    assert explorer.controls["buckets"].min == 4


def test_a_typed_index():
    tidy = explore("rows_to_buckets", index="5 0 1")
    assert explore("rows_to_buckets", index=" [5, 0,1] ").svg == tidy.svg
    assert tidy.controls["buckets"].value == 6
    for text in ("", "0 -1", "6", "1.5", "one", "0 " * 9):
        with pytest.raises(ValueError, match="index"):
            explore("rows_to_buckets", index=text)


@pytest.mark.parametrize(
    ("rule", "empty", "single"),
    [
        ("no out", "(0, 0)", "(7, 5)"),
        ("upstream, with out", "(20, 20)", "(47, 45)"),
        ("include_self=True", "(20, 20)", "(23.5, 22.5)"),
        ("include_self=False", "(20, 20)", "(7, 5)"),
    ],
)
def test_the_rules(rule, empty, single):
    notes = explore("rows_to_buckets", rule=rule).picture.notes
    assert notes["bucket", 1].endswith(empty)
    assert notes["bucket", 3].endswith(single)


def test_things_to_try():
    def empty_fraction(size):
        return 1 - len(np.unique(street(120) // size, axis=0)) / (METRES // size) ** 2

    fractions = [empty_fraction(size) for size in (6, 4, 3, 2, 1)]
    assert fractions == sorted(fractions)
    assert fractions[0] == 0
    assert fractions[-1] > 2 / 3
    assert "trailing 1" in explore("head_body_tail", rank=4).svg
    assert explore("buckets_to_rows").picture.notes["row", 0] == "dx[0] = dy[2] / 3 = (4, 1)."


def test_skipping_the_gather_is_named():
    result = exercise("centred_grad").check(lambda dy, index: dy - ops.scatter_mean_grad(dy, index))
    assert "skips the way back through the gather" in str(result)
