"""Lesson 13: the numbers that its prose states but no cell shows."""

import re

import numpy as np
import pytest
from ml_dtypes import bfloat16, finfo

from opsviz.draw import palette
from opsviz.draw.log_axes import LogAxes
from opsviz.exercises import exercise
from opsviz.kernels import fold_chunks, tree_sum
from opsviz.lessons.summing_safely import rounding
from opsviz.lessons.summing_safely.explorers import CHUNK_SUMS, DATA, error_curves
from opsviz.lessons.summing_safely.pictures import gaps_picture, orders_picture, stall_picture
from opsviz.lessons.summing_safely.steps import fold_formula, fold_steps
from opsviz.widgets import explore
from tests.dtypes import DTYPES
from tests.lessons.cells import curves, run_cells

ROUNDING = {"float16": 2**-11, "bfloat16": 2**-8, "float32": 2**-24}


SECOND_OPINIONS = {
    "stalled_quarters": lambda: [
        float(np.add.accumulate(np.full(10_000, 0.25, dtype))[-1])
        for dtype in (np.float16, bfloat16)
    ],
    "fold_to_power_of_two": lambda chunks: [step.value for step in fold_steps(chunks)],
}
EQUIVALENT = {}


def test_the_prediction():
    channel = np.full(64 * 224 * 224, 0.1, np.float32)
    assert round(100 * (1 - np.add.accumulate(channel)[-1] / channel.astype(float).sum())) == 3


def test_the_still_pictures():
    assert re.findall(r"stops at ([\d,]+)", stall_picture().svg) == ["2,048", "256"]
    numbers = re.findall(r">(\d{4})<", gaps_picture().svg)
    assert numbers[5:9] == ["2047", "2048", "2050", "2052"]
    levels = [np.array(level) for level in ([256, 1, 1, 1], [256, 2], [258])]
    svg = orders_picture(levels).svg
    assert "Running sum: 256" in svg and "Tree: 258" in svg


def test_the_fold_step_by_step():
    assert fold_formula(1) == "c0"
    assert fold_formula(5) == "((c3 + c2) + (c1 + (c0 + c4)))"
    steps = list(fold_steps([1, 2, 4, 8, 16]))
    assert [(step.chunks, step.value, step.slot, step.cache, step.live) for step in steps] == [
        ((0, 4), 17, 0, (17, None, None), (0,)),
        ((1,), 2, 1, (17, 19, None), (1,)),
        ((2,), 4, 0, (4, 19, None), (0, 1)),
        ((3,), 8, 2, (4, 19, 31), (2,)),
    ]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("count", [1, 2, 3, 64, 65, 129, 450])
def test_the_fold_and_its_trace_agree_to_the_bit(count, dtype):
    values = np.random.default_rng(count).normal(size=(count, 3)).astype(DTYPES[dtype])
    traced = list(fold_steps(values))[-1].cache[-1]
    total = fold_chunks(values)
    assert (total.dtype, total.tolist()) == (values.dtype, traced.tolist())


def test_things_to_try_in_the_fold():
    depths = list(fold_steps([0] * 13, lambda one, other: max(one, other) + 1))
    assert depths[-1].cache[-1] == 4
    assert [len(step.live) for step in depths] == [1, 1, 2, 1, 2, 2, 3, 1]
    assert [next(fold_steps([0] * count)).chunks for count in (8, 9)] == [(0, 4), (0, 8)]
    assert [len(step.chunks) for step in fold_steps([0] * 20)] == [2] * 4 + [1] * 12
    assert len(next(fold_steps([0] * 2048)).cache) == 11
    assert f"= {sum(CHUNK_SUMS[:13])} goes" in explore("binary_fold", step=7).picture.alt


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
    assert explore("summing_error").picture.alt.endswith("running sum 0.59, fold 0.00032")
    assert "added in" not in explore("summing_error", dtype="float32", widened=True).picture.alt


def test_log_axes_place_powers_evenly_and_zero_below_them():
    axes = LogAxes(range(3), range(-2, 1), (200, 124), ("x", "y"))
    points = [axes.at(*point) for point in [(1, 1), (10, 0.1), (100, 1e-9), (100, 0)]]
    assert points == [(0, 0), (100, 50), (200, 100), (200, 124)]


def test_used_sums_are_as_grey_as_their_legend():
    svg = explore("binary_fold").picture.svg
    opacities = re.findall(f'fill="{palette.NEUTRAL}" fill-opacity="([^"]+)"', svg)
    assert len(opacities) > 10 and np.ptp(np.array(opacities, float)) < 0.1


@pytest.mark.parametrize("dtype", ROUNDING)
@pytest.mark.parametrize("count", [1, 2, 13, 1000])
def test_sums_by_rounding_equal_those_in_the_real_type(count, dtype):
    real = np.random.default_rng(count).normal(size=(count, 3)).astype(DTYPES[dtype])
    values, rounded = real.astype(float), rounding.TYPES[dtype]
    assert rounding.running_sums(values, rounded).tolist() == np.add.accumulate(real).tolist()
    assert rounding.folded_sum(values, rounded).tolist() == fold_chunks(real).tolist()


def test_the_notebooks_bfloat16_rounds_as_the_real_one_does():
    names = run_cells("13", "224ce7fa", "7b13a0d2")
    values = np.float32([*range(-1100, 1100), *np.random.default_rng(0).normal(size=1000)])
    assert names["bfloat16"](values).tolist() == values.astype(bfloat16).tolist()


def test_the_table_of_types(capsys):
    run_cells("13", "4666c480")
    for line in capsys.readouterr().out.splitlines()[1:]:
        name, bits, _, largest = line.split()
        real = finfo(DTYPES[name])
        assert (int(bits), largest) == (real.nmant + 1, f"{float(real.max):.5g}")


def test_the_chart_of_errors():
    def slope(curve):
        return np.polyfit(*np.log(list(curve.items())[2:]).T, 1)[0]

    repeated, varied, tree = curves(run_cells("13", "c13a7102", "c13a7103")["ax"])
    assert [slope(repeated), slope(varied)] == pytest.approx([1, 0.5], abs=0.15)
    assert max(tree.values()) < 1
    in_lanes = run_cells("13", "c13a7102", "c13a7103", change=("= 1, 4", "= 64, 4"))
    shorter, varied, _ = curves(in_lanes["ax"])
    assert 1000 < shorter[4**10] < repeated[4**10] / 10
    assert slope(shorter) == pytest.approx(1, abs=0.15)
    assert max(varied.values()) < 4
