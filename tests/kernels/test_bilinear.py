import numpy as np
import pytest

from opsviz import Chip, kernels, ops, tiling
from opsviz.arguments import DEVICE_DTYPES
from opsviz.kernels.moved import bilinear
from tests import properties, recorded
from tests.dtypes import DTYPES
from tests.ops.test_bilinear import random_call
from tests.tiling.test_bilinear import chip

WRONG_MATHS = {"needed_pass_skipped", "same_size_resampled", "beyond_edge_dropped"}


@pytest.mark.parametrize("seed", range(150))
def test_run_equals_ops_exactly_when_no_defect_spoils_it(seed):
    rng = np.random.default_rng(seed)
    shape, sizes, aligned, factors = random_call(rng)
    dtype, cores = str(rng.choice(DEVICE_DTYPES)), int(rng.choice([1, 2, 3, 8, 24]))
    steps = [factor and 1 / factor for factor in factors]
    plan = tiling.upsample_bilinear2d_grad(shape, sizes, aligned, *steps, dtype, chip=chip(cores))
    assert eval(plan.call, {"tiling": tiling, "Chip": Chip}) == plan
    properties.assert_workload_equals_tasks(plan)
    properties.assert_traffic_equals_tasks(plan)
    for tensor in kernels.program(plan).views.keys() - {"dy"}:
        properties.assert_one_owner(plan, tensor)
    dy = rng.uniform(0.1, 1, (*shape[:2], *sizes)).astype(DTYPES[dtype])
    if any(defect.effect == "out_of_bounds" for defect in plan.defects):
        with pytest.raises(ValueError, match="out of bounds"):
            kernels.run(plan, dy)
        return
    got, expected = (
        kernels.run(plan, dy, faulty=True),
        ops.upsample_bilinear2d_grad(dy, shape, aligned, *factors),
    )
    if WRONG_MATHS.isdisjoint(defect.id for defect in plan.defects):
        properties.assert_close(got, expected, dtype)
    else:
        assert not np.allclose(got.astype(float), expected.astype(float), 1e-4, 1e-4)


def test_one_infinity_reaches_only_its_pixels_in_ops_but_whole_strips_in_the_kernel():
    dy = np.zeros((1, 1, 32, 32), np.float32)
    dy[0, 0, 9, 9] = np.inf
    dx = ops.upsample_bilinear2d_grad(dy, (1, 1, 16, 16))
    assert np.isinf(dx).sum() == np.count_nonzero(dx) == 4
    plan = tiling.upsample_bilinear2d_grad((1, 1, 16, 16), 32)
    assert np.isnan(kernels.run(plan, dy)).sum() == 252


def test_a_long_axis_rounds_its_positions_as_the_kernel_does():
    dy = np.random.default_rng(0).normal(size=(1, 1, 2, 7001)).astype(np.float32)
    plan = tiling.upsample_bilinear2d_grad((1, 1, 3, 3850), (2, 7001))
    assert not plan.defects
    properties.assert_close(
        kernels.run(plan, dy), ops.upsample_bilinear2d_grad(dy, (1, 1, 3, 3850))
    )


@pytest.mark.parametrize(
    ("dy", "step", "kernel", "right"),
    [
        ([1, 2, 3, 4], 1 / 1.2, [1.5, 2.75, 4.083, 1.667], [1, 2, 3, 4]),
        ([1] * 8, 0.5, [2, 3], [2, 6]),
    ],
)
def test_the_kernel_keeps_upstream_faults(dy, step, kernel, right):
    shape = (1, 1, 1, len(right))
    plan = tiling.upsample_bilinear2d_grad(shape, (1, len(dy)), step_w=step)
    assert kernels.run(plan, [[[dy]]], faulty=True).ravel() == pytest.approx(kernel, abs=1e-3)
    assert (
        ops.upsample_bilinear2d_grad([[[dy]]], shape, scales_w=1 / step).ravel().tolist() == right
    )


def test_a_huge_axis_is_planned_but_not_run():
    plan = tiling.upsample_bilinear2d_grad((1, 1, 3, 2**31 + 5), (2, 2**30))
    loads = kernels.workload(plan)
    assert (loads["width"].sum(), loads["height"].sum()) == (2 * (2**31 + 5), 3 * (2**31 + 5))
    assert next(kernels.tasks(plan)).reads["dy"] == (range(1), range(2), range(8))
    with pytest.raises(ValueError, match="limit"):
        kernels.run(plan, [0.0])


def test_traffic_by_hand():
    """Two planes of 20×20, doubled, on one core. The strips of 16 and 4 reach 33 and 9 outputs."""
    traffic = kernels.traffic(tiling.upsample_bilinear2d_grad((1, 2, 20, 20), 40, chip=chip(1)))
    weights = 33 * 16 + 9 * 4
    width_reads, height_reads = 80 * (33 + 9) + weights, 2 * (20 * (33 + 9) + weights)
    width_writes, height_writes = 80 * 20 + 33 * 16 + 9 * 8, 2 * 20 * 20 + 16 * 40 + 4 * 16
    assert traffic.bytes_read.tolist() == [4 * (width_reads + height_reads)]
    assert traffic.bytes_written.tolist() == [4 * (width_writes + height_writes)]
    assert traffic.least_bytes == 4 * 2 * (40 * 40 + 20 * 20)


def test_traffic_of_the_recorded_plans():
    for plan in recorded.plans("upsample_bilinear2d_grad"):
        if max(plan.args["input_size"][2:]) < 2000:
            properties.assert_traffic_equals_tasks(plan)


def test_past_the_limit_of_strips_traffic_is_close(monkeypatch):
    plan = tiling.upsample_bilinear2d_grad((1, 2, 30, 5000), (41, 7001), chip=chip(3))
    counted = kernels.traffic(plan)
    monkeypatch.setattr(bilinear, "MAX_STRIPS_COUNTED", 64)
    monkeypatch.setattr(bilinear, "STRIPS_SAMPLED", 64)
    np.testing.assert_allclose(kernels.traffic(plan).bytes_read, counted.bytes_read, 0.02)


def test_a_strip_that_no_output_touches_still_multiplies_one_line():
    """One output, at 23.5, so only the middle one of three strips has a reach."""
    plan = tiling.upsample_bilinear2d_grad((1, 1, 1, 48), (1, 1), chip=chip(1))
    assert [task.bytes_read for task in kernels.tasks(plan)] == [4 * (1 + 16)] * 3


def test_weights_are_rounded_to_the_dtype():
    plan = tiling.upsample_bilinear2d_grad((1, 1, 1, 2), (1, 4), True, 0, 0, "bfloat16")
    third = float(DTYPES["bfloat16"].type(1 / 3))
    for value in range(1, 50):
        dx = kernels.run(plan, [[[[0, value, 0, 0]]]])
        assert dx[0, 0, 0, 1] == DTYPES["bfloat16"].type(value * third)
