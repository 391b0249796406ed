import math

import numpy as np
import pytest

from opsviz import Chip, kernels, ops, tiling
from opsviz.arguments import DEVICE_DTYPES
from tests import properties, recorded
from tests.dtypes import DTYPES
from tests.pool_calls import random_call


@pytest.mark.parametrize("seed", range(120))
def test_random_plans_cover_fit_and_compute(seed):
    rng = np.random.default_rng(seed)
    call, dtype = random_call(rng), str(rng.choice(DEVICE_DTYPES))
    chip = Chip(int(rng.choice([1, 2, 5, 64])), 1, int(rng.choice([6000, 16384, 253952])))
    plan = tiling.avg_pool_grad(**call, dtype=dtype, chip=chip)
    assert not plan.defects
    assert 1 <= plan.block_dim <= chip.vector_cores
    properties.assert_one_owner(plan, "dx")
    properties.assert_workload_equals_tasks(plan)
    properties.assert_traffic_equals_tasks(plan)
    owners = plan.layout.owner(np.indices(plan.layout.problem.shape))
    assert np.bincount(owners.ravel()).tolist() == kernels.workload(plan)["dx"].tolist()
    dy = rng.normal(size=plan.args["grad_shape"]).astype(DTYPES[dtype])
    properties.assert_close(kernels.run(plan, dy), ops.avg_pool_grad(input_grad=dy, **call), dtype)


def test_recorded_traffic_equals_tasks():
    plans = recorded.plans("avg_pool_grad")
    small = [plan for plan in plans if math.prod(plan.args["orig_input_shape"]) < 200_000]
    assert {plan.template for plan in small} == {"nchw", "nhwc", "simt"}
    for plan in small:
        properties.assert_traffic_equals_tasks(plan)


@pytest.mark.parametrize("seed", range(30))
def test_threads_traffic_on_axes_longer_than_the_grid_stride(seed):
    rng = np.random.default_rng(seed)
    length, cores = int(rng.integers(1000, 9000)), int(rng.integers(1, 4))
    size, stride = int(rng.choice([5, 7, 1500, 20_000])), int(rng.integers(1, 5))
    shape, ksize = (2, 1, length, 3), (size, 2)
    plan = tiling.avg_pool_grad(shape, ksize, stride, "SAME", "NCHW", chip=Chip(cores, 0, 8192))
    assert plan.template == "simt"
    properties.assert_traffic_equals_tasks(plan)


def test_traffic_by_hand():
    # Rows 0 to 4 of dx are touched by 1, 2, 1, 2 and 1 rows of three windows.
    plan = tiling.avg_pool_grad((1, 5, 5, 1), 3, 2, "SAME", dtype="float16", chip=Chip(4, 2, 8192))
    traffic = kernels.traffic(plan)
    assert traffic.bytes_read.tolist() == [18, 18, 6]
    assert traffic.bytes_written.tolist() == [20, 20, 10]
    assert traffic.least_bytes == 2 * (25 + 9)
    # Each of 49 threads reads the one dy of a global pool.
    traffic = kernels.traffic(tiling.avg_pool_grad((1, 7, 7, 1), 7, 1))
    assert (traffic.total_bytes, traffic.least_bytes) == (4 * (49 + 49), 4 * (49 + 1))


def test_vast_plans_are_counted_and_not_run():
    plan = tiling.avg_pool_grad((1, 10**9, 10**9, 1), 2, 2)
    assert kernels.workload(plan)["dx"].sum() == 10**18
    assert kernels.traffic(plan).total_bytes == 5 * 10**18
    with pytest.raises(ValueError, match="limit"):
        kernels.run(plan, [0.0])
    threads = tiling.avg_pool_grad((4096, 4096, 35, 35), 3, 1, "SAME", "NCHW")
    assert kernels.traffic(threads).bytes_read.sum() == 4 * 4096**2 * (3 * 35 - 2) ** 2


def test_a_run_of_minutes_is_refused():
    plan = tiling.avg_pool_grad((1, 1, 2048, 2048), 100, 1, "SAME", "NCHW", chip=Chip(4, 2, 8192))
    with pytest.raises(ValueError, match="limit"):
        kernels.run(plan, [0.0])


@pytest.mark.parametrize("huge", [2**31, 2**62, 2**63 - 1])
def test_a_huge_window_or_stride_is_still_right(huge):
    shape = (1, 1, 3, 1)
    for ksize, strides in [(huge, 1), ((1, 2), huge), (huge, huge)]:
        dy = ops.avg_pool(np.reshape([1.0, 2.0, 6.0], shape), ksize, strides, "SAME")
        plan = tiling.avg_pool_grad(shape, ksize, strides, "SAME")
        expected = ops.avg_pool_grad(shape, dy, ksize, strides, "SAME")
        properties.assert_close(kernels.run(plan, dy), expected.astype(np.float32))
        properties.assert_traffic_equals_tasks(plan)


def test_a_wrong_result_must_be_asked_for():
    plan = tiling.avg_pool_grad((4, 4, 1), (1, 3, 3, 1), 1, "SAME")
    dy = np.arange(16, dtype="float32").reshape(4, 4, 1)
    with pytest.raises(ValueError, match="rank3_wrong_pair"):
        kernels.run(plan, dy)
    misread = ops.avg_pool_grad((4, 4, 1), dy, (1, 3), 1, "SAME")
    properties.assert_close(kernels.run(plan, dy, faulty=True), misread)
