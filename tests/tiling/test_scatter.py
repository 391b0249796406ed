import itertools

import numpy as np
import pytest

from opsviz import Chip, tiling
from opsviz.tiling.splits import BigAndSmall
from tests import recorded

TOY = Chip(4, 2, 8704)


@pytest.mark.parametrize(
    "case", recorded.cases("scatter_mean") + recorded.cases("scatter_mean_div")
)
def test_recorded_plans(case):
    recorded.check_tiling(case)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"src_shape": (-100,)}, r"src_shape\[0\]"),
        ({"out_shape": ()}, "out_shape"),
        ({"out_shape": 0}, "empty.*upstream's limit"),
        ({"dim": -1}, "upstream's limit"),
        (
            {"src_shape": (2, 9), "index_shape": 9, "out_shape": (2, 3), "dim": 1},
            "upstream's limit",
        ),
        ({"chip": "ascend310p"}, "910B"),
        ({"src_shape": (2**31, 2**31), "index_shape": (2**31, 1)}, "too large"),
        ({"chip": TOY}, "at least 9,056"),
        ({"src_shape": (100, 121), "chip": TOY}, "at least 8,708"),
        ({"chip": Chip(0, 0, 2**17)}, "vector_cores"),
    ],
)
def test_bad_arguments_to_tiling_are_named(change, named):
    with pytest.raises(ValueError, match=named):
        tiling.scatter_mean(**{"src_shape": 100, "index_shape": 100, "out_shape": 9} | change)


@pytest.mark.parametrize(
    ("call", "defects"),
    [
        (((4, 3), (4, 1), (2, 3)), {"axis_counted_twice": "out_of_bounds"}),
        (((4, 3), 3, (2, 3)), {"index_shape_unchecked": "out_of_bounds"}),
        (((4, 3), 5, (2, 3)), {"index_shape_unchecked": "wrong_result"}),
        ((4, 5, 2), {"index_shape_unchecked": "out_of_bounds"}),
        (((4, 3), 4, (2, 2)), {"out_shape_unchecked": "out_of_bounds"}),
        (((4, 3), 4, (2, 4)), {"out_shape_unchecked": "wrong_result"}),
        (((4, 3), 4, (0, 3)), {"no_buckets": "out_of_bounds"}),
        (((4, 3), (4, 3), (2, 3)), {"body_ignored": "wrong_result"}),
        (
            ((8, 2, 3), (8, 2, 3), (8, 5, 3), 1),
            {"body_ignored": "wrong_result", "packed_heads_overrun_buffer": "out_of_bounds"},
        ),
        (((480, 8), 480, (2, 8)), {}),
        (((481, 8), 481, (2, 8)), {"task_overruns_buffer": "out_of_bounds"}),
        (((4, 0), 4, (2, 0)), {"empty_line_buffer": "undefined"}),
        (((0, 3), 0, (2, 3)), {}),
        (((5, 2), 3), {"remainder_not_divided": "wrong_result"}),
        ((2, 3), {"empty_line_buffer": "undefined"}),
        (((481, 8), 481), {"task_overruns_buffer": "out_of_bounds"}),
    ],
)
def test_defects(call, defects):
    tiler = tiling.scatter_mean_div if len(call) == 2 else tiling.scatter_mean
    assert {defect.id: defect.effect for defect in tiler(*call, chip=TOY).defects} == defects


def test_big_and_small_names_the_owners_of_a_whole_array():
    for items, cores in itertools.product(range(1, 20), range(1, 9)):
        shares = BigAndSmall(items, cores)
        owners = np.repeat(np.arange(cores), shares.loads())
        assert shares.owner(np.arange(items)).tolist() == owners.tolist()
        assert type(shares.owner(items - 1)) is int


def test_recorded_plans_fit_ub_and_can_be_made_again():
    for plan in recorded.plans("scatter_mean") + recorded.plans("scatter_mean_div"):
        assert sum(plan.layout.buffers.values()) <= plan.chip.ub_bytes
        assert eval(plan.call) == plan


def test_buffers_are_padded_as_the_kernels_pad_them():
    def sizes(heads, inputs, buckets):
        plan = tiling.scatter_mean((heads, inputs), (heads, inputs), (heads, buckets), 1, chip=TOY)
        return list(plan.layout.buffers.values())

    assert sizes(1, 12, 10) == [64, 64, 256, 256]
    assert sizes(5, 16, 100) == [64, 64, 192, 192]
    assert sizes(10, 24, 8) == [192, 192, 64, 64]


@pytest.mark.parametrize("index", [(3, 1), (1, 4)])
def test_a_broadcast_index_is_named_as_upstreams_limit(index):
    assert "Upstream's limit" in tiling.scatter_mean((3, 4), index, (3, 2), 1).defects[0].sentence


def test_the_division_serves_the_same_chips():
    assert tiling.scatter_mean_div(8, 8, chip="ascend950").block_dim == 1
    with pytest.raises(ValueError, match="910B"):
        tiling.scatter_mean_div(8, 8, chip="ascend310p")
