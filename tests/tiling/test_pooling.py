import math

import numpy as np
import pytest

from opsviz import Chip, kernels, tiling
from opsviz.kernels.moved.pooling import windows_read
from opsviz.ops import Windows
from opsviz.tiling.pooling.layout import TiledPool
from opsviz.tiling.splits import Cut
from tests import recorded


@pytest.mark.parametrize("case", recorded.cases("avg_pool_grad"))
def test_recorded_plans(case):
    recorded.check_tiling(case)


def test_recorded_tiles_fit_ub_and_loads_add_up():
    for plan in recorded.plans("avg_pool_grad"):
        assert kernels.workload(plan)["dx"].sum() == math.prod(plan.args["orig_input_shape"])
        if isinstance(plan.layout, TiledPool):
            assert plan.layout.problem.ub_bytes(plan.layout.tile) <= plan.chip.ub_bytes


def test_words_in_any_case():
    typed = tiling.avg_pool_grad((1, 5, 5, 1), 3, 2, " same", "nhwc")
    assert typed == tiling.avg_pool_grad((1, 5, 5, 1), 3, 2, "SAME", "NHWC")
    window = (1, 1, 2, 2)
    inferred = tiling.infer_avg_pool_grad(
        (1, 1, 4, 4), window, window, "Valid", "nchw", float, "nd"
    )
    assert inferred == ((1, 1, 4, 4), "float64")


def test_windows_read_equals_a_walk_over_the_pieces():
    rng = np.random.default_rng(3)
    for _ in range(400):
        length, size, stride, side = rng.integers(1, [90, 14, 14, 20]).tolist()
        windows = Windows(length, size, stride, str(rng.choice(["SAME", "VALID"])))
        walked = np.cumsum([0, *(len(windows.touching(p)) for p in Cut(length, side).pieces())])
        assert windows_read(windows, side, np.arange(len(walked))).tolist() == walked.tolist()


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"orig_input_shape": (4, 4)}, "orig_input_shape"),
        ({"orig_input_shape": (1, -4, 4, 1)}, r"orig_input_shape\[1\]"),
        ({"orig_input_shape": "one image"}, "orig_input_shape"),
        ({"orig_input_shape": (1, 4.5, 4, 1)}, "whole number"),
        ({"orig_input_shape": (1, 0, 4, 1)}, "empty"),
        ({"ksize": 9}, "ksize"),
        ({"strides": None}, "strides"),
        ({"padding": "FULL"}, "padding"),
        ({"padding": 1}, "limit of upstream"),
        ({"padding": "SAME_LOWER"}, "limit of upstream"),
        ({"ceil_mode": True}, "ceil_mode.*limit of upstream"),
        ({"count_include_pad": True}, "count_include_pad.*limit of upstream"),
        ({"chip": "ascend910b"}, "950 family"),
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
        {"padding": "full"},
        {"ksize": (1, 2, 2, 1), "data_format": "nchw"},
        {"grad_format": "NC1HWC0"},
    ],
)
def test_shape_inference_refusals(change):
    call = {"orig_input_shape": (1, 4, 4, 1), "ksize": (1, 2, 2, 1), "strides": (1, 2, 2, 1)}
    with pytest.raises(ValueError, match=next(iter(change))):
        tiling.infer_avg_pool_grad(**call | change)


def test_tiles_are_numbered_with_channels_slower_than_pixels():
    tiles = tiling.avg_pool_grad((1, 4, 4, 2048), 2, 2).layout.tiles
    assert tiles.tile[1:3] == (2, 2) and tiles.tile[3] < 2048
    corners = [[side.start for side in tiles.box(number)[1:]] for number in range(5)]
    assert corners == [[0, 0, 0], [0, 2, 0], [2, 0, 0], [2, 2, 0], [0, 0, tiles.tile[3]]]
