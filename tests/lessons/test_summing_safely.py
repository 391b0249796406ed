"""Lesson 13: the numbers that its prose states but no cell shows."""

import re

import numpy as np
import pytest
from ml_dtypes import bfloat16

from opsviz.draw import palette
from opsviz.draw.log_axes import LogAxes
from opsviz.exercises import exercise
from opsviz.kernels import tree_sum
from opsviz.lessons.summing_safely.explorers import CHUNK_SUMS, DATA, error_curves
from opsviz.lessons.summing_safely.steps import fold_steps
from opsviz.widgets import explore

ROUNDING = {"float16": 2**-11, "bfloat16": 2**-8, "float32": 2**-24}


def test_the_prediction():
    ends = tuple(running_sum(np.full(10_000, 0.25, dtype)) for dtype in (np.float16, bfloat16))
    assert exercise("stalled_quarters").reference == ends


def running_sum(values):
    return np.add.accumulate(values)[-1]


def test_things_to_try_in_the_fold():
    depths = list(fold_steps([0] * 13, lambda one, other: max(one, other) + 1))
    assert depths[-1].cache[-1] == 4
    assert [len(step.live) for step in depths] == [1, 1, 2, 1, 2, 2, 3, 1]
    assert [next(fold_steps([0] * count)).chunks for count in (8, 9)] == [(0, 4), (0, 8)]
    assert [len(step.chunks) for step in fold_steps([0] * 20)] == [2] * 4 + [1] * 12
    assert len(next(fold_steps([0] * 2048)).cache) == 11
    assert f"= {sum(CHUNK_SUMS[:13])} goes" in explore("binary_fold", step=7).picture.alt


def test_the_fold_exercise_is_the_kernels_fold():
    assert exercise("fold_to_power_of_two").check(
        lambda chunks: [step.value for step in fold_steps(chunks)]
    )


@pytest.mark.parametrize("dtype", ROUNDING)
def test_the_fold_stays_near_one_rounding_and_the_running_sum_does_not(dtype):
    assert max(error_curves(dtype, data, False)[1].max() for data in DATA) < 1.5 * ROUNDING[dtype]
    assert error_curves(dtype, "0 to 1", False)[0][-1] > 10 * ROUNDING[dtype]
    assert error_curves(dtype, "−1 to 1", False)[0].max() < ROUNDING[dtype]


def test_repeated_values_and_a_wider_sum():
    repeated, varied = (error_curves("float32", data, False)[0] for data in ("all 0.1", "0 to 1"))
    assert repeated[-1] > 100 * varied[-1]
    for dtype in ("float16", "bfloat16"):
        assert np.max([error_curves(dtype, data, True) for data in DATA]) < ROUNDING[dtype]


def test_the_slope_may_be_found_another_way_but_must_be_float16():
    check = exercise("widen_first_round_last").check
    assert check(lambda dy, x_hat: np.float16(np.mean(dy.astype(float) * x_hat))).passed
    assert "float16" in check(lambda dy, x_hat: np.mean(dy.astype(float) * x_hat)).sentence


def test_dividing_first_in_float16_loses_small_gradients():
    check = exercise("widen_first_round_last").check
    result = check(lambda dy, x_hat: tree_sum(dy / len(dy) * x_hat))
    assert not result.passed
    assert "Widen first" in str(result)


def test_the_headline_gives_errors_as_the_axis_does():
    assert explore("summing_error").picture.alt.endswith("running sum 0.59, fold 0.0003")
    assert "added in" not in explore("summing_error", dtype="float32", widened=True).picture.alt


def test_log_axes_place_powers_evenly_and_zero_below_them():
    axes = LogAxes(range(3), range(-2, 1), (200, 124), ("x", "y"))
    points = [axes.at(*point) for point in [(1, 1), (10, 0.1), (100, 1e-9), (100, 0)]]
    assert points == [(0, 0), (100, 50), (200, 100), (200, 124)]


def test_used_sums_are_as_grey_as_their_legend():
    svg = explore("binary_fold").picture.svg
    opacities = re.findall(f'fill="{palette.NEUTRAL}" fill-opacity="([^"]+)"', svg)
    assert len(opacities) > 10 and np.ptp(np.array(opacities, float)) < 0.1
