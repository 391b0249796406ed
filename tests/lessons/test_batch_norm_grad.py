"""Lesson 11: the numbers that its prose states but no cell shows."""

import itertools
import re

import numpy as np
import pytest

from opsviz import ops
from opsviz.exercises import exercise
from opsviz.lessons.batch_norm_grad.explorers import PATTERNS, X_HAT
from opsviz.lessons.batch_norm_grad.pictures import X, zero_sums_picture
from opsviz.ops.batch_norm import channel_view
from opsviz.widgets import explore

DY = np.array(PATTERNS["mixed"], float)


def dx_of(dy, x=X, eps=0):
    batch = (len(x), 1, 1, 1)
    return ops.batch_norm_grad(np.reshape(dy, batch), np.reshape(x, batch), 3, eps=eps)[0].ravel()


def any_layout(dy, x, weight, axis):
    dy, x = np.moveaxis(dy, axis, 1), np.moveaxis(x, axis, 1)
    return np.moveaxis(ops.batch_norm_grad(dy, x, weight)[0], 1, axis)


SECOND_OPINIONS = {
    "dx_without_the_line": lambda: dx_of(2 * DY + 7 - X, eps=1e-5),
    "batch_norm_weak_tests": lambda dy, x, weight: weight / 3 * dx_of(dy, x, 1e-5),
    "batch_norm_any_layout": any_layout,
}
EQUIVALENT = {
    "batch_norm_any_layout": {
        "view = (int(np.prod(x.shape[:axis])), x.shape[axis], -2)": "reshape takes -2 as it does -1"
    }
}


def test_the_opening_picture_shows_three_zero_sums():
    assert zero_sums_picture().svg.count(">sum 0<") == 3


def test_the_prediction():
    assert dx_of(DY) == pytest.approx([1.65, -3.45, 3, -2.55, 1.35])


def test_dx_is_what_the_best_line_misses():
    line = np.polynomial.Polynomial.fit(X_HAT, DY, 1)
    assert dx_of(DY) == pytest.approx(1.5 * (DY - line(X_HAT)))
    assert dx_of(PATTERNS["one value"]).all()
    assert dx_of(PATTERNS["all ones"]) == pytest.approx(0)
    assert dx_of([5, -2], x=[1, 4], eps=1e-5) == pytest.approx(0, abs=1e-4)


def test_lift_and_tilt_move_dx_in_inference_only():
    def last_dx(**settings):
        return explore("batch_norm_terms", **settings).picture.notes["dx", 4].split()[-1]

    assert last_dx() == last_dx(lift=3, tilt=-2) == "1.35."
    assert (last_dx(training=False), last_dx(training=False, lift=2)) == ("9.", "12.")


def test_the_faulty_function_passes_both_weak_tests():
    faulty = exercise("batch_norm_weak_tests").starter
    assert faulty(np.ones(5), X, 3) == pytest.approx(0)
    assert faulty(DY, X, 3).sum() == pytest.approx(0)


def test_leaving_out_epsilon_is_named():
    result = exercise("batch_norm_weak_tests").check(
        lambda dy, x, weight: weight / 3 * dx_of(dy, x, eps=0)
    )
    assert not result.passed
    assert "Keep ε" in str(result)


@pytest.mark.parametrize(
    ("ddof", "reduce", "eps", "advice"),
    [(1, np.mean, 1e-5, "M − 1"), (0, np.sum, 1e-5, "divided by M"), (0, np.mean, 0, "Add ε")],
)
def test_slips_in_the_layout_exercise_are_named(ddof, reduce, eps, advice):
    def slip(dy, x, weight, axis):
        dy, x = np.moveaxis(dy, axis, -1), np.moveaxis(x, axis, -1)
        over = tuple(range(x.ndim - 1))
        rstd = (x.var(over, ddof=ddof) + eps) ** -0.5
        x_hat = (x - x.mean(over)) * rstd
        dx = weight * rstd * (dy - reduce(dy, over) - x_hat * reduce(dy * x_hat, over))
        return np.moveaxis(dx, -1, axis)

    assert advice in str(exercise("batch_norm_any_layout").check(slip))


def test_the_stems_stay_on_their_axes():
    for pattern, lift, tilt in itertools.product(PATTERNS.values(), (-3, 3), (-2, 2)):
        dy = np.array(pattern) + lift + tilt * X_HAT
        assert -6 <= dy.min() <= dy.max() <= 12
        assert np.abs(dx_of(dy)).max() <= 9


def test_inference_speaks_of_no_line():
    notes = explore("batch_norm_terms", training=False).picture.notes
    assert notes["dx", 4] == "dx[4] = 1.5 × 6 = 9."


def test_the_views():
    assert channel_view((32, 64, 56, 56)) == (32, 64, 3136)
    assert channel_view((32, 56, 56, 64), "NHWC") == (100352, 64, 1)
    assert channel_view((2, 1, 3, 2), "NHWC") == (6, 2, 1)
    assert channel_view((2, 3, 1, 1)) == channel_view((2, 1, 1, 3), "NHWC") == (2, 3, 1)
    notes = explore("batch_norm_view").picture.notes
    assert "[1, 2, 2]" in notes["NCHW", 1, 2, 1, 0]
    assert "[6, 2, 0]" in notes["NHWC", 1, 2, 1, 0]


@pytest.mark.parametrize("training", [True, False])
def test_the_stems_of_dx_are_drawn_as_much_longer_as_the_title_says(training):
    svg = explore("batch_norm_terms", training=training).picture.svg
    stems = re.findall(r'd="M([\d.]+) ([\d.]+)[L ]\1 ([\d.]+)"', svg)
    of_dy, of_dx = np.reshape([float(top) - float(foot) for _, foot, top in stems], (2, 5))
    np.testing.assert_allclose(of_dx, 1.5 * of_dy, atol=0.3)
