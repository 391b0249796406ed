import itertools
import math

import numpy as np
import pytest

from opsviz import Chip, kernels, tiling
from opsviz.ops import NearestAxis
from opsviz.tiling.nearest import defects
from opsviz.tiling.nearest.defects import misplaced_output
from tests import recorded


@pytest.mark.parametrize("case", recorded.cases("upsample_nearest2d_grad"))
def test_recorded_plans(case):
    recorded.check_tiling(case)


@pytest.mark.parametrize(
    ("shape", "sizes", "defects"),
    [
        ((1, 1, 2, 2**32 + 3), (4, 6), [("size_cut_to_int32", "wrong_result")]),
        ((1, 2, 1, 1), (65536, 32768), [("plane_overflow_int32", "out_of_bounds")]),
        ((1, 2, 1, 1), (65536, 65536), [("plane_overflow_int32", "wrong_result")]),
        ((1, 1, 1, 1), (65536, 32768), []),
        ((1, 1, 1, 2**24 + 2), (1, 2**24 + 2), [("edge_rounding", "wrong_result")]),
        ((1, 1, 1, 2**31 - 1), (1, 2**31 - 1), [("edge_rounding", "wrong_result")]),
        ((1, 1, 1, 2**20), (1, 2**21), []),
    ],
)
def test_defects_of_large_sizes(shape, sizes, defects):
    plan = tiling.upsample_nearest2d_grad(shape, sizes)
    assert [(found.id, found.effect) for found in plan.defects] == defects
    assert kernels.workload(plan)["dx"].sum() == math.prod(plan.layout.dx_shape)


def test_the_share_is_not_what_a_core_gets():
    plan = tiling.upsample_nearest2d_grad((1, 5, 32, 32), 64, chip=Chip(4, 2, 253952))
    assert plan.layout.share == 1280
    assert kernels.workload(plan)["dx"].tolist() == [2048, 1024, 1024, 1024]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"input_size": (4, 4)}, "input_size"),
        ({"input_size": (1, 1, 0, 4)}, r"input_size\[2\]"),
        ({"input_size": (1, 1, 2**31, 4)}, "32 bits"),
        ({"input_size": (2**30,) * 4}, "too large"),
        ({"output_size": (4, -1)}, r"output_size\[1\]"),
        ({"scales_h": math.nan}, "scales_h"),
        ({"scales_w": math.inf}, "scales_w"),
        ({"scales_w": 1e-300}, "scales_w"),
        ({"dtype": "int8"}, "dtype"),
        ({"chip": Chip(4, 2, 8192)}, "ub_bytes"),
    ],
)
def test_bad_plans_are_named(change, named):
    with pytest.raises(ValueError, match=named):
        tiling.upsample_nearest2d_grad(**{"input_size": (1, 1, 2, 2), "output_size": 4} | change)


def misplaced_by_looking(axis):
    credited = np.repeat(np.arange(axis.inputs), np.diff(axis.ceiling_edges()))
    return np.flatnonzero(credited != axis.sources()[: len(credited)]).tolist()


@pytest.mark.parametrize("scale", [0, 0.25, 1, 2, 3, 1.3])
def test_the_search_agrees_with_a_look_at_every_pixel(scale):
    found = 0
    for inputs, outputs in itertools.product(range(1, 49), range(1, 65, 7 if scale else 1)):
        axis = NearestAxis(inputs, outputs, scale)
        output = misplaced_output(axis, range(min(inputs, outputs)))
        assert output in (misplaced_by_looking(axis) or [None]), axis
        found += output is not None
    assert scale or found == 45


@pytest.mark.parametrize("factor", [1, 2])
def test_there_is_no_defect_for_as_long_as_float32_counts(factor):
    for inputs, spoiled in [(2**24, False), (2**24 + 2, True)]:
        plan = tiling.upsample_nearest2d_grad((1, 1, 1, inputs), (1, factor * inputs))
        assert bool(plan.defects) == spoiled


def test_a_run_finds_the_rounding_that_the_tiler_did_not_search_for(monkeypatch):
    monkeypatch.setattr(defects, "PIXELS_SEARCHED", 8)
    plan = tiling.upsample_nearest2d_grad((1, 1, 26, 1), (22, 1))
    assert not plan.defects
    with pytest.raises(ValueError, match=r"row 11 of y copies row 12.*edge_rounding"):
        kernels.run(plan, np.ones((1, 1, 22, 1)))


def test_a_chip_of_another_family_is_refused():
    with pytest.raises(ValueError, match="950 family"):
        tiling.upsample_nearest2d_grad((1, 1, 2, 2), 4, chip="ascend910b")


def test_a_long_axis_is_sampled_from_end_to_end():
    plan = tiling.upsample_nearest2d_grad((1, 1, 1, 100_163), (1, 70_001))
    wrong = misplaced_by_looking(plan.layout.columns)
    assert defects.PIXELS_SEARCHED < wrong[0] < wrong[-1] < 69_000
    assert [defect.id for defect in plan.defects] == ["edge_rounding"]
