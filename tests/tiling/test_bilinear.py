import math

import numpy as np
import pytest

from opsviz import Chip, tiling
from opsviz.ops import BilinearAxis
from opsviz.tiling.bilinear.defects import ub_request
from opsviz.tiling.bilinear.layout import Pass
from opsviz.tiling.splits import largest
from tests import recorded
from tests.ops.test_bilinear import random_call


def chip(cores):
    return Chip(2 * cores, cores, 196608)


@pytest.mark.parametrize("case", recorded.cases("upsample_bilinear2d_grad"))
def test_recorded_plans(case):
    recorded.check_tiling(case)
    if recorded.has_plan(case):
        effects = [defect.effect for defect in recorded.plan_of(case).defects]
        assert ("crash" in effects) == ("crashes" in case)


@pytest.mark.parametrize("seed", range(40))
def test_owners_and_reaches_agree_with_the_tasks_and_the_matrix(seed):
    rng = np.random.default_rng(seed)
    shape, sizes, aligned, _ = random_call(rng)
    plan = tiling.upsample_bilinear2d_grad(shape, sizes, aligned, chip=chip(1 + seed % 9))
    for one in plan.layout.passes:
        for core in range(one.cores):
            for pixels, units in one.jobs(core):
                assert (one.owner(np.array(pixels)[:, None], np.array(units)) == core).all()
        matrix = one.axis.matrix()
        for strip, pixels in enumerate(one.strips.pieces()):
            reach = range(*one.reaches(strip))
            assert set(np.flatnonzero(matrix[:, pixels].any(axis=1))) <= set(reach)
            assert len(reach) <= one.depth


@pytest.mark.parametrize(
    ("call", "cores", "defects"),
    [
        (((1, 1, 4, 32), (8, 64)), 2, {"perfect_fit_divides_by_zero": "crash"}),
        (((1, 1, 4, 33), (8, 66)), 2, {}),
        (((1, 1, 2, 2), 4, False, 0, 1), 2, {"needed_pass_skipped": "wrong_result"}),
        (((1, 1, 2, 4), (4, 2), False, 0, 1), 2, {"needed_pass_skipped": "out_of_bounds"}),
        (((1, 1, 2, 2), 4, False, 1, 0), 2, {"needed_pass_skipped": "out_of_bounds"}),
        (((1, 1, 4, 2), (2, 4), False, 1, 0), 2, {"needed_pass_skipped": "wrong_result"}),
        (((1, 1, 1, 1016800), (1, 1016801)), 4, {"needed_pass_skipped": "wrong_result"}),
        (((1, 1, 1, 1016799), (1, 1016800)), 4, {}),
        (((1, 1, 1, 4), (1, 4), False, 0, 1 / 1.2), 2, {"same_size_resampled": "wrong_result"}),
        (((1, 1, 1, 4), (1, 8), False, 1 / 1.2, 0), 2, {}),
        (((1, 1, 2**23 + 1, 1), (2**23 + 1, 1)), 2, {"same_size_resampled": "wrong_result"}),
        (((1, 1, 2**23, 1), (2**23, 1)), 2, {}),
        (
            ((1, 1, 2**24, 1), (2**24, 1)),
            2,
            {"same_size_resampled": "wrong_result", "beyond_edge_dropped": "wrong_result"},
        ),
        (((1, 1, 1, 2), (1, 8), False, 0, 0.5), 2, {"beyond_edge_dropped": "wrong_result"}),
        (((1, 1, 1, 2), (1, 982)), 2, {"ub_overflow": "out_of_bounds"}),
        (((1, 1, 1, 2), (1, 981)), 2, {}),
        (((1, 1, 33, 1), (1, 4), False, 0, 0, "float16"), 3, {"slot_overshoot": "wrong_result"}),
        (((1, 1, 33, 1), (1, 4)), 3, {}),
        (((1, 1, 4, 4), 8), 51, {"core_arrays_overflow": "out_of_bounds"}),
        (((2**16, 2**15, 4, 4), 8), 2, {"planes_overflow_int32": "wrong_result"}),
        (
            ((1, 1, 500, 4), 8, False, 1.1e-6),
            16,
            {"workspace_overflow_uint32": "out_of_bounds", "ub_overflow": "out_of_bounds"},
        ),
    ],
)
def test_defects(call, cores, defects):
    plan = tiling.upsample_bilinear2d_grad(*call, chip=chip(cores))
    assert {found.id: found.effect for found in plan.defects} == defects


@pytest.mark.parametrize(
    ("outputs", "aligned", "need"), [(982, False, 196640), (500, True, 199840)]
)
def test_ub_request(outputs, aligned, need):
    plan = tiling.upsample_bilinear2d_grad((1, 1, 1, 2), (1, outputs), aligned)
    assert ub_request(plan.layout, 4) == need


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"input_size": (4, 4)}, "input_size"),
        ({"input_size": (1, 1, 0, 4)}, r"input_size\[2\]"),
        ({"input_size": (1, 1, 1, 2**50)}, "side of input_size"),
        ({"input_size": (1, 1, 1, 2**40), "output_size": 2**40}, "too large"),
        ({"output_size": (4, -1)}, r"output_size\[1\]"),
        ({"align_corners": "no"}, "align_corners"),
        ({"step_h": math.nan}, "step_h"),
        ({"step_w": 1e300}, "step_w"),
        ({"dtype": "float64"}, "dtype"),
        ({"chip": Chip(4, 0, 8192)}, "cube_cores"),
    ],
)
def test_bad_plans_are_named(change, named):
    with pytest.raises(ValueError, match=named):
        tiling.upsample_bilinear2d_grad(**{"input_size": (1, 1, 2, 2), "output_size": 4} | change)


def test_outputs_before_agrees_with_a_bisection_on_axes_of_any_length():
    rng = np.random.default_rng(4)
    for _ in range(150):
        inputs, outputs = (2 ** rng.uniform(0, 40, 2)).astype(int).tolist()
        scale = rng.choice([0, 0, outputs / inputs * rng.uniform(0.5, 2)])
        axis = BilinearAxis(inputs, outputs, rng.random() < 0.4, scale)
        pixels = [-1, 0, 1, inputs, *rng.integers(inputs, size=3).tolist()]
        expected = [
            largest(
                0, outputs, lambda n, axis=axis, pixel=pixel: float(axis.position(n - 1)) < pixel
            )
            for pixel in pixels
        ]
        assert Pass("width", axis, 1, 1).outputs_before(pixels).tolist() == expected, axis


def test_a_step_is_the_reciprocal_of_a_scale_factor_and_has_no_other_name():
    plan = tiling.upsample_bilinear2d_grad((1, 1, 8, 8), 16, step_h=0.5, step_w=0.5)
    assert (plan.args["step_w"], plan.fields["scale_w"], plan.defects) == (0.5, 0.5, ())
    with pytest.raises(TypeError, match="scales_h"):
        tiling.upsample_bilinear2d_grad((1, 1, 8, 8), 16, scales_h=2)


def test_a_chip_of_another_family_is_refused():
    with pytest.raises(ValueError, match="910B family"):
        tiling.upsample_bilinear2d_grad((1, 1, 2, 2), 4, chip="ascend950")
