import math

import numpy as np
import pytest

from opsviz import Chip, kernels, ops, tiling
from opsviz.arguments import DEVICE_DTYPES, DTYPES
from opsviz.tiling.pooling.layout import TiledPool
from tests import properties, recorded


@pytest.mark.parametrize("case", recorded.cases("maths", "avg_pool", "avg_pool_grad"))
def test_recorded_values(case):
    recorded.check_maths(case)


@pytest.mark.parametrize("case", recorded.cases("avg_pool_grad"))
def test_recorded_plans(case):
    recorded.check_tiling(case)


def random_call(rng):
    data_format = str(rng.choice(["NHWC", "NCHW"]))
    height, width = int(rng.integers(1, 12)), int(rng.choice([1, 3, 8, 13, 70, 150]))
    channels = int(rng.choice([1, 3, 40, 150] if width < 9 else [1, 2]))
    plane = [height, width, channels] if data_format == "NHWC" else [channels, height, width]
    padding = str(rng.choice(["SAME", "VALID"]))
    largest = (height, width) if padding == "VALID" else (height + 3, width + 3)
    ksize = [int(rng.integers(1, min(side, 5) + 1)) for side in largest]
    return {
        "orig_input_shape": [int(rng.integers(1, 6))][: rng.integers(4)] + plane,
        "ksize": ksize,
        "strides": ksize if rng.random() < 0.4 else rng.integers(1, 5, 2).tolist(),
        "padding": padding,
        "data_format": data_format,
    }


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
    owners = plan.layout.owner(np.indices(plan.layout.problem.shape))
    assert np.bincount(owners.ravel()).tolist() == kernels.workload(plan)["dx"].tolist()
    dy = rng.normal(size=plan.args["grad_shape"]).astype(DTYPES[dtype])
    properties.assert_close(kernels.run(plan, dy), ops.avg_pool_grad(input_grad=dy, **call), dtype)


def test_recorded_tiles_fit_ub_and_loads_add_up():
    for plan in recorded.plans("avg_pool_grad"):
        assert kernels.workload(plan)["dx"].sum() == math.prod(plan.args["orig_input_shape"])
        if isinstance(plan.layout, TiledPool):
            assert plan.layout.problem.ub_bytes(plan.layout.tile) <= plan.chip.ub_bytes


@pytest.mark.parametrize("seed", range(60))
def test_gradient_is_the_adjoint(seed):
    rng = np.random.default_rng(seed)
    call = random_call(rng)
    shape = call.pop("orig_input_shape")
    properties.assert_adjoint(
        lambda x: ops.avg_pool(x, **call),
        lambda dy: ops.avg_pool_grad(shape, dy, **call),
        shape,
        rng,
    )


def test_one_infinity_reaches_only_its_window():
    dy = np.zeros((1, 4, 4, 1))
    dy[0, 1, 1] = np.inf
    dx = ops.avg_pool_grad((1, 6, 6, 1), dy, 3, 1)
    assert np.isinf(dx[0, 1:4, 1:4]).all()
    assert np.count_nonzero(dx) == 9


def test_input_as_people_type_it():
    clean = ops.avg_pool(np.array([[[3.0], [6.0], [9.0]]]), [3], [1], "SAME")
    assert clean.ravel().tolist() == [4.5, 6, 7.5]
    typed = ops.avg_pool([[[3], [6], [9]]], np.int64(3), np.array([1, 1]), " same", "nhwc")
    assert typed.tolist() == clean.tolist()


def test_a_huge_window_or_axis_is_no_slower():
    assert ops.avg_pool([[[1], [2], [3]]], 10**12, 1, "SAME").ravel().tolist() == [2, 2, 2]
    plan = tiling.avg_pool_grad((1, 10**9, 10**9, 1), 3, 1, "SAME")
    assert kernels.workload(plan)["dx"].sum() == 10**18
    with pytest.raises(ValueError, match="limit"):
        kernels.run(plan, [0.0])
    with pytest.raises(ValueError, match="orig_input_shape.*too large"):
        ops.avg_pool_grad((1, 10**6, 10**6, 1), np.ones((1, 1, 1, 1)), 10**6, 1)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"orig_input_shape": (4, 4)}, "orig_input_shape"),
        ({"orig_input_shape": (1, -4, 4, 1)}, r"orig_input_shape\[1\]"),
        ({"orig_input_shape": "1,4,4,1"}, "orig_input_shape"),
        ({"orig_input_shape": (1, 4.5, 4, 1)}, "whole number"),
        ({"orig_input_shape": (1, 0, 4, 1)}, "empty"),
        ({"ksize": 9}, "ksize"),
        ({"strides": None}, "strides"),
        ({"padding": "FULL"}, "padding"),
        ({"dtype": np.int32}, "dtype"),
        ({"chip": "gpu"}, "chip"),
        ({"chip": Chip(0, 0, 8192)}, "vector_cores"),
    ],
)
def test_bad_arguments_are_named(change, named):
    call = {"orig_input_shape": (1, 4, 4, 1), "ksize": 2, "strides": 2}
    with pytest.raises(ValueError, match=named):
        tiling.avg_pool_grad(**call | change)


@pytest.mark.parametrize(
    ("call", "defect", "effect"),
    [
        (((4, 4, 1), (1, 3, 3, 1), 1, "SAME"), "rank3_wrong_pair", "wrong_result"),
        (((1, 4, 4, 1), (5, 2, 2, 5), 2), "batch_window_ignored", "wrong_result"),
        (
            ((8, 4, 4, 3), 2, 2, "VALID", "NHWC", "float32", (1, 2, 2, 1)),
            "dy_shape_unchecked",
            "out_of_bounds",
        ),
        (((65536, 65536, 1, 1), 1, 1, "VALID", "NCHW"), "planes_overflow_int32", "wrong_result"),
        (((1, 1, 131072, 1), (1, 65536), (1, 65536)), "window_overflow_uint16", "wrong_result"),
        (((2**31 - 1, 1, 1, 1), 1, 1), "simt_index_overflow", "out_of_bounds"),
    ],
)
def test_defects(call, defect, effect):
    plan = tiling.avg_pool_grad(*call)
    assert [(found.id, found.effect) for found in plan.defects] == [(defect, effect)]
    assert plan._repr_html_().index("Upstream defect") < plan._repr_html_().index("template")
    if effect == "out_of_bounds":
        with pytest.raises(ValueError, match="out of bounds"):
            kernels.run(plan, np.ones((1, 2, 2, 1)))


@pytest.mark.parametrize(
    ("given", "inferred"),
    [((2, 5, 5, 3), (2, 5, 5, 3)), ((-1, 5, 5), (-1, 5, 5)), ([None] * 4, (-1,) * 4)],
)
def test_shape_inference(given, inferred):
    window = (1, 2, 2, 1)
    assert tiling.infer_avg_pool_grad(given, window, window, dtype="float16") == (
        inferred,
        "float16",
    )


@pytest.mark.parametrize(
    "change",
    [
        {"orig_input_shape": None},
        {"orig_input_shape": [None] * 5},
        {"ksize": (2, 2)},
        {"strides": (5, 2, 2, 5)},
        {"padding": "same"},
        {"grad_format": "NC1HWC0"},
    ],
)
def test_shape_inference_refusals(change):
    call = {"orig_input_shape": (1, 4, 4, 1), "ksize": (1, 2, 2, 1), "strides": (1, 2, 2, 1)}
    with pytest.raises(ValueError, match=next(iter(change))):
        tiling.infer_avg_pool_grad(**call | change)
