import math

import numpy as np
import pytest

from opsviz import Chip, kernels, ops, tiling
from opsviz.arguments import DEVICE_DTYPES, DTYPES
from opsviz.ops.bilinear import BilinearAxis
from opsviz.tiling.bilinear.defects import ub_request
from tests import properties, recorded

FACTORS = [0.0, 0.0, 0.0, 0.0, 0.05, 0.3, 0.5, 1.0, 1.02, 1.3, 2.0, 7 / 3]
WRONG_MATHS = {"needed_pass_skipped", "same_size_resampled", "beyond_edge_dropped"}


def chip(cores):
    return Chip(2 * cores, cores, 196608)


@pytest.mark.parametrize(
    "case", recorded.cases("maths", "upsample_bilinear2d", "upsample_bilinear2d_grad")
)
def test_recorded_values(case):
    recorded.check_maths(case)


@pytest.mark.parametrize("case", recorded.cases("upsample_bilinear2d_grad"))
def test_recorded_plans(case):
    recorded.check_tiling(case)
    if recorded.has_plan(case):
        effects = [defect.effect for defect in recorded.plan_of(case).defects]
        assert ("crash" in effects) == ("crashes" in case)


def random_call(rng):
    sides = [int(rng.choice([1, 2, 16, *rng.integers(3, 90, 4)])) for _ in "hw"]
    factors = rng.choice(FACTORS, 2).tolist()
    sizes = [
        max(1, int(n * f))
        if f and rng.random() < 0.8
        else int(rng.choice([1, n, *rng.integers(2, 90, 4)]))
        for n, f in zip(sides, factors, strict=True)
    ]
    return (*rng.integers(1, 4, 2).tolist(), *sides), sizes, bool(rng.random() < 0.35), factors


@pytest.mark.parametrize("seed", range(250))
def test_run_equals_ops_exactly_when_no_defect_spoils_it(seed):
    rng = np.random.default_rng(seed)
    shape, sizes, aligned, factors = random_call(rng)
    dtype, cores = str(rng.choice(DEVICE_DTYPES)), int(rng.choice([1, 2, 3, 8, 24]))
    steps = [factor and 1 / factor for factor in factors]
    plan = tiling.upsample_bilinear2d_grad(shape, sizes, aligned, *steps, dtype, chip=chip(cores))
    assert eval(plan.call, {"tiling": tiling, "Chip": Chip}) == plan
    properties.assert_workload_equals_tasks(plan)
    for tensor in kernels.program(plan).views.keys() - {"dy"}:
        properties.assert_one_owner(plan, tensor)
    dy = rng.uniform(0.1, 1, (*shape[:2], *sizes)).astype(DTYPES[dtype])
    if any(defect.effect == "out_of_bounds" for defect in plan.defects):
        with pytest.raises(ValueError, match="out of bounds"):
            kernels.run(plan, dy)
        return
    got, expected = (
        kernels.run(plan, dy),
        ops.upsample_bilinear2d_grad(dy, shape, aligned, *factors),
    )
    if WRONG_MATHS.isdisjoint(defect.id for defect in plan.defects):
        properties.assert_close(got, expected, dtype)
    else:
        assert not np.allclose(got.astype(float), expected.astype(float), 1e-4, 1e-4)


@pytest.mark.parametrize("seed", range(40))
def test_owners_and_windows_agree_with_the_tasks_and_the_matrix(seed):
    rng = np.random.default_rng(seed)
    shape, sizes, aligned, _ = random_call(rng)
    plan = tiling.upsample_bilinear2d_grad(shape, sizes, aligned, chip=chip(1 + seed % 9))
    for one in plan.layout.passes:
        for core in range(one.cores):
            for pixels, units in one.jobs(core):
                assert (one.owner(np.array(pixels)[:, None], np.array(units)) == core).all()
        matrix = one.axis.matrix()
        for strip, pixels in enumerate(one.strips.pieces()):
            window = range(*one.windows(strip))
            assert set(np.flatnonzero(matrix[:, pixels].any(axis=1))) <= set(window)
            assert len(window) <= one.depth


def test_a_strip_explains_itself():
    width = tiling.upsample_bilinear2d_grad((1, 2, 20, 40), (40, 80), chip=chip(2)).layout.width
    assert "core 1 does it for 80 rows" in width.explain(1)
    assert "cores 0 to 1 share its 80 rows, up to 40 each" in width.explain(2)
    with pytest.raises(ValueError, match="strip"):
        width.explain(3)


@pytest.mark.parametrize("seed", range(60))
def test_gradient_is_the_adjoint_and_the_matrices_agree(seed):
    rng = np.random.default_rng(seed)
    shape, sizes, aligned, factors = random_call(rng)
    properties.assert_adjoint(
        lambda x: ops.upsample_bilinear2d(x, sizes, aligned, *factors),
        lambda dy: ops.upsample_bilinear2d_grad(dy, shape, aligned, *factors),
        shape,
        rng,
    )
    rows, columns = (
        BilinearAxis(n, m, aligned, factor, "float64").matrix()
        for n, m, factor in zip(shape[2:], sizes, factors, strict=True)
    )
    x = rng.normal(size=shape)
    properties.assert_close(
        ops.upsample_bilinear2d(x, sizes, aligned, *factors), rows @ x @ columns.T
    )


def test_one_infinity_reaches_only_its_pixels_in_ops_but_whole_strips_in_the_kernel():
    dy = np.zeros((1, 1, 32, 32), np.float32)
    dy[0, 0, 9, 9] = np.inf
    dx = ops.upsample_bilinear2d_grad(dy, (1, 1, 16, 16))
    assert np.isinf(dx).sum() == np.count_nonzero(dx) == 4
    plan = tiling.upsample_bilinear2d_grad((1, 1, 16, 16), 32)
    assert np.isnan(kernels.run(plan, dy)).sum() == 252


def test_a_weight_of_zero_passes_no_infinity():
    row = np.array([[[[0, 0, np.inf, 0, 0]]]])
    assert ops.upsample_bilinear2d_grad(row, (1, 1, 1, 3), True).ravel().tolist() == [0, np.inf, 0]
    y = ops.upsample_bilinear2d(row[..., 1:4], (1, 5), True)
    assert y.ravel().tolist() == [0, np.inf, np.inf, np.inf, 0]


def test_a_long_axis_rounds_its_positions_as_the_kernel_does():
    dy = np.random.default_rng(0).normal(size=(1, 1, 2, 7001)).astype(np.float32)
    plan = tiling.upsample_bilinear2d_grad((1, 1, 3, 3850), (2, 7001))
    assert not plan.defects
    properties.assert_close(
        kernels.run(plan, dy), ops.upsample_bilinear2d_grad(dy, (1, 1, 3, 3850))
    )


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
    ("dy", "step", "kernel", "right"),
    [
        ([1, 2, 3, 4], 1 / 1.2, [1.5, 2.75, 4.083, 1.667], [1, 2, 3, 4]),
        ([1] * 8, 0.5, [2, 3], [2, 6]),
    ],
)
def test_the_kernel_keeps_upstream_faults(dy, step, kernel, right):
    shape = (1, 1, 1, len(right))
    plan = tiling.upsample_bilinear2d_grad(shape, (1, len(dy)), scales_w=step)
    assert kernels.run(plan, [[[dy]]]).ravel() == pytest.approx(kernel, abs=1e-3)
    assert (
        ops.upsample_bilinear2d_grad([[[dy]]], shape, scales_w=1 / step).ravel().tolist() == right
    )


@pytest.mark.parametrize(
    ("outputs", "aligned", "need"), [(982, False, 196640), (500, True, 199840)]
)
def test_ub_request(outputs, aligned, need):
    plan = tiling.upsample_bilinear2d_grad((1, 1, 1, 2), (1, outputs), aligned)
    assert ub_request(plan.layout, 4) == need


def test_a_huge_axis_is_planned_but_not_run():
    plan = tiling.upsample_bilinear2d_grad((1, 1, 3, 2**31 + 5), (2, 2**30))
    loads = kernels.workload(plan)
    assert (loads["width"].sum(), loads["height"].sum()) == (2 * (2**31 + 5), 3 * (2**31 + 5))
    assert next(kernels.tasks(plan)).reads["dy"] == (range(1), range(2), range(8))
    with pytest.raises(ValueError, match="limit"):
        kernels.run(plan, [0.0])


def test_input_as_people_type_it():
    assert ops.upsample_bilinear2d([[[[0, 12]]]], np.array([1, 4])).ravel().tolist() == [
        0,
        3,
        9,
        12,
    ]
    assert ops.upsample_bilinear2d_grad(np.ones((0, 3, 5, 5)), [0, 3, 2, 2]).shape == (0, 3, 2, 2)
    typed = tiling.upsample_bilinear2d_grad(np.array([1, 1, 2, 2]), np.int8(4), 1, None, -2)
    assert typed == tiling.upsample_bilinear2d_grad((1, 1, 2, 2), (4, 4), True)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"input_size": (4, 4)}, "input_size"),
        ({"input_size": (1, 1, 0, 4)}, r"input_size\[2\]"),
        ({"input_size": (1, 1, 1, 2**50)}, "side of input_size"),
        ({"input_size": (1, 1, 1, 2**40), "output_size": 2**40}, "too large"),
        ({"output_size": (4, -1)}, r"output_size\[1\]"),
        ({"align_corners": "no"}, "align_corners"),
        ({"scales_h": math.nan}, "scales_h"),
        ({"scales_w": 1e300}, "scales_w"),
        ({"dtype": "float64"}, "dtype"),
        ({"chip": Chip(4, 0, 8192)}, "cube_cores"),
    ],
)
def test_bad_plans_are_named(change, named):
    with pytest.raises(ValueError, match=named):
        tiling.upsample_bilinear2d_grad(**{"input_size": (1, 1, 2, 2), "output_size": 4} | change)
