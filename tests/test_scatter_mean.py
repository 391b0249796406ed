import itertools
import math

import numpy as np
import pytest

from opsviz import Chip, kernels, ops, tiling
from opsviz.lessons.scatter_tiling.contention import traffic
from opsviz.ops.scatter import resized, sums_and_counts
from opsviz.tiling.scatter.layout import BucketRanges, PackedHeads, SourceLines, StreamedHeads
from opsviz.tiling.splits import BigAndSmall
from tests import properties, recorded

TOY = Chip(4, 2, 8704)


@pytest.mark.parametrize("case", recorded.cases("maths", "scatter_mean", "scatter_mean_grad"))
def test_recorded_values(case):
    recorded.check_maths(case)


@pytest.mark.parametrize(
    "case", recorded.cases("scatter_mean") + recorded.cases("scatter_mean_div")
)
def test_recorded_plans(case):
    recorded.check_tiling(case)


def test_recorded_plans_fit_ub_and_can_be_listed_and_made_again():
    for plan in recorded.plans("scatter_mean") + recorded.plans("scatter_mean_div"):
        assert sum(plan.layout.buffers.values()) <= plan.chip.ub_bytes
        assert eval(plan.call) == plan
        if len(list(itertools.islice(kernels.tasks(plan), 500))) < 500:
            properties.assert_workload_equals_tasks(plan)
        if not plan.defects:
            (loads,) = kernels.workload(plan).values()
            assert loads.sum() >= math.prod(plan.args["src_shape"])


def random_call(rng, kind):
    """Well-formed (src_shape, index_shape, out_shape, dim) that TOY plans as `kind`."""
    head = {SourceLines: [[], [2], [2, 3]], BucketRanges: [[], [1], [2], [3, 1]]}
    heads = head.get(kind, [[5], [8], [3, 7]])
    before = heads[rng.integers(len(heads))]
    length = int(rng.integers(1, 13))
    buckets = int(
        rng.integers(*{StreamedHeads: (64, 150), BucketRanges: (1, 300)}.get(kind, (1, 9)))
    )
    body, tail = [1][: rng.integers(2)], [1][: rng.integers(2)]
    if kind is SourceLines:
        body, tail = rng.integers(1, 3, rng.integers(3)).tolist(), [int(rng.integers(2, 20)), *tail]
    src = (*before, length, *body, *tail)
    return src, src[: len(src) - len(tail)], resized(src, len(before), buckets), len(before)


def assert_runs_like_ops(plan, rng):
    src_shape, index_shape, out_shape, dim = plan.args.values()
    src, out = (rng.normal(size=shape).astype(np.float32) for shape in (src_shape, out_shape))
    index = rng.integers(0, max(1, out_shape[dim]), index_shape)
    for given in (src, index, out):
        given.flags.writeable = False
    sums, counts = kernels.run(plan, src, index, out)
    expected_sums, expected_counts = sums_and_counts(src, index, dim, out=out)
    np.testing.assert_array_equal(sums, expected_sums, strict=True)
    np.testing.assert_array_equal(counts, expected_counts.astype(np.float32), strict=True)
    if sums.size:
        sums.flags.writeable = False
        div = tiling.scatter_mean_div(sums.shape, counts.shape, chip=Chip(3, 1, 2**17))
        properties.assert_one_owner(div, "sums")
        properties.assert_workload_equals_tasks(div)
        means = kernels.run(div, sums, counts)
        properties.assert_close(means, ops.scatter_mean(src, index, dim, out=out))
    seen = traffic(plan, index)
    assert seen.adds.sum() == index.size
    assert ((seen.cores_meeting > 0) == (counts > 0)).all()


def assert_covered_once(plan):
    if plan.template == "normal":
        assert (properties.touches(plan, "src", "reads") == 1).all()
        return
    properties.assert_one_owner(plan, "sums")
    properties.assert_one_owner(plan, "counts")
    for task in kernels.tasks(plan):
        (window,) = task.writes["sums"]
        assert 4 * len(window) <= plan.layout.buffers["sums"]
        assert (plan.layout.owner(*np.divmod(window, plan.layout.buckets)) == task.core).all()


@pytest.mark.parametrize("kind", [SourceLines, BucketRanges, StreamedHeads, PackedHeads])
@pytest.mark.parametrize("seed", range(25))
def test_every_mode_covers_and_computes(kind, seed):
    rng = np.random.default_rng(seed)
    plan = tiling.scatter_mean(*random_call(rng, kind), chip=TOY)
    assert (type(plan.layout), plan.defects) == (kind, ())
    assert_covered_once(plan)
    properties.assert_workload_equals_tasks(plan)
    assert_runs_like_ops(plan, rng)


def any_plan(rng):
    """A plan for shapes that need not match, or None if the tiler refuses them."""
    src = rng.choice([0, 1, 2, 3, 7], rng.integers(1, 5), p=[0.04, 0.26, 0.3, 0.2, 0.2]).tolist()
    index = src[: rng.integers(1, len(src) + 2)]
    dim = int(rng.integers(len(index)))
    out = list(resized(src, dim, int(rng.choice([0, 1, 2, 5, 5, 70]))))
    for shape in (index, out):
        if rng.random() < 0.25:
            shape[rng.integers(len(shape))] = int(rng.integers(1, 5))
        if rng.random() < 0.05:
            shape.append(int(rng.integers(1, 3)))
    chip = Chip(int(rng.integers(1, 6)), 1, int(rng.choice([8300, 8704, 16384])))
    try:
        return tiling.scatter_mean(src, index, out, dim, chip=chip)
    except ValueError:
        return None


@pytest.mark.parametrize("seed", range(20))
def test_any_shapes_are_right_or_name_a_defect(seed):
    rng = np.random.default_rng(seed)
    for plan in filter(None, (any_plan(rng) for _ in range(25))):
        properties.assert_workload_equals_tasks(plan)
        effects = {defect.effect for defect in plan.defects}
        src, index = np.ones(plan.args["src_shape"]), np.zeros(plan.args["index_shape"], int)
        if not effects:
            assert_covered_once(plan)
            assert_runs_like_ops(plan, rng)
        elif effects != {"wrong_result"}:
            with pytest.raises(ValueError, match="so it is not run"):
                kernels.run(plan, src, index)
        else:
            sums, _ = kernels.run(plan, src, index)
            assert sums.shape == plan.args["out_shape"]
            if [defect.id for defect in plan.defects] == ["body_ignored"]:
                expected, _ = sums_and_counts(src, index, plan.args["dim"], plan.layout.buckets)
                assert (sums != expected).any()


def test_a_core_with_several_tasks():
    plan = tiling.scatter_mean((3, 11000, 2), (3, 11000), (3, 9, 2), 1, chip=Chip(2, 1, 2**17))
    assert [task.elements for task in kernels.tasks(plan, 0)] == [32000, 1000]
    assert_runs_like_ops(plan, np.random.default_rng(0))


@pytest.mark.parametrize("seed", range(30))
def test_gradient_is_the_adjoint(seed):
    rng = np.random.default_rng(seed)
    src_shape, index_shape, out_shape, dim = random_call(rng, SourceLines)
    index = rng.integers(0, out_shape[dim], src_shape if seed % 2 else index_shape)
    properties.assert_adjoint(
        lambda src: ops.scatter_mean(src, index, dim, out_shape[dim]),
        lambda dy: ops.scatter_mean_grad(dy, index, dim),
        src_shape,
        rng,
    )


def test_out_is_summed_but_not_counted_or_changed():
    out = np.array([10.0, 20, 30])
    assert ops.scatter_mean([1, 3, 5], [0, 0, 2], out=out).tolist() == [7, 20, 35]
    assert out.tolist() == [10, 20, 30]


def test_input_as_people_type_it():
    for index in ([0, 0, 2], (0.0, 0.0, 2.0), np.array([0, 0, 2], np.uint8)):
        assert ops.scatter_mean([2, 4, 9], index, np.int64(-1), 4.0).tolist() == [3, 0, 9, 0]
        sums, counts = kernels.run(tiling.scatter_mean(3, [3], np.array([4])), [2, 4, 9], index)
        assert (sums.tolist(), counts.tolist()) == ([6, 0, 9, 0], [2, 0, 1, 0])
    assert ops.scatter_mean([], [], dim_size=3).tolist() == [0, 0, 0]
    assert ops.scatter_mean([], []).shape == (0,)


def test_one_infinity_reaches_only_its_bucket():
    assert ops.scatter_mean([np.inf, 1, 2], [0, 1, 1]).tolist() == [np.inf, 1.5]
    assert ops.scatter_mean_grad([np.inf, 1, np.nan], [0, 1, 1]).tolist() == [np.inf, 0.5, 0.5]


@pytest.mark.parametrize(
    ("index", "named"),
    [
        ([[0, 1], [3, 0]], r"index\[1, 0\] is 3; .* 3"),
        ([[0, -1], [0, 0]], r"index\[0, 1\] is -1"),
        ([[0, 0], [0, 0.5]], r"index\[1, 1\] is 0.5"),
        ([[np.inf, 0], [0, 0]], r"index\[0, 0\] is inf"),
        ([[2**32, 0], [0, 0]], r"index\[0, 0\] is 4294967296"),
        ([[True, False]] * 2, "whole numbers"),
        ([[0, 1]], "index must have shape"),
    ],
)
def test_a_bad_index_is_named(index, named):
    src, plan = np.ones((2, 2)), tiling.scatter_mean((2, 2), (2, 2), (2, 3), 1)
    with pytest.raises(ValueError, match=named):
        ops.scatter_mean(src, index, 1, 3)
    with pytest.raises(ValueError, match=named):
        ops.scatter_mean_grad(np.ones((2, 3)), index, 1)
    with pytest.raises(ValueError, match=named):
        kernels.run(plan, src, index)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"dim": -1}, "dim must"),
        ({"dim_size": -1}, "dim_size"),
        ({"dim_size": 10**12}, "too large"),
        ({"index": [0, 10**12]}, "too large"),
        ({"index": 0}, "axis"),
        ({"out": np.ones((2, 2))}, "out must"),
        ({"out": np.ones((2, 3)), "dim_size": 4}, "out must"),
    ],
)
def test_bad_arguments_to_ops_are_named(change, named):
    with pytest.raises(ValueError, match=named):
        ops.scatter_mean(**{"src": np.ones((2, 3)), "index": [0, 1]} | change)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"src_shape": (-100,)}, r"src_shape\[0\]"),
        ({"out_shape": ()}, "out_shape"),
        ({"out_shape": 0}, "empty"),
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
        (((4, 0), 4, (2, 0)), {"empty_line_buffer": "crash"}),
        (((0, 3), 0, (2, 3)), {}),
        (((5, 2), 3), {"remainder_not_divided": "wrong_result"}),
        ((2, 3), {"empty_line_buffer": "crash"}),
        (((481, 8), 481), {"task_overruns_buffer": "out_of_bounds"}),
    ],
)
def test_defects(call, defects):
    tiler = tiling.scatter_mean_div if len(call) == 2 else tiling.scatter_mean
    assert {defect.id: defect.effect for defect in tiler(*call, chip=TOY).defects} == defects


def test_wrong_plans_make_upstreams_mistakes():
    plan = tiling.scatter_mean((4, 3), (4, 3), (2, 3), chip=TOY)
    sums, _ = kernels.run(plan, np.ones((4, 3)), np.arange(12).reshape(4, 3) % 2)
    assert sums.tolist() == [[6, 6, 0], [0, 0, 0]]
    means = kernels.run(tiling.scatter_mean_div((5, 2), 3), np.full((5, 2), 2), [2, 2, 2])
    assert means.ravel().tolist() == [1] * 9 + [2]


def test_reading_a_window_past_the_end_spoils_nothing():
    plan = tiling.scatter_mean(8, 8, 1128720)
    assert (plan.layout.over_read, plan.defects) == (23509, ())
    assert "23,509 values past" in plan.why[-1]
    assert kernels.run(plan, np.ones(8), [1128719] * 8)[0][-1] == 8


def test_div_multiplies_by_a_reciprocal():
    means = kernels.run(tiling.scatter_mean_div((1, 2), 1), [[41, 41]], [41])
    assert means[0, 0] == np.float32(0.99999994)


@pytest.mark.parametrize(
    ("src_shape", "index_rank", "dim", "buckets", "changes"),
    [
        ((40, 8), 1, 0, 2, True),
        ((40,), 1, 0, 4, False),
        ((6, 20), 2, 1, 2, False),
        ((6, 40), 2, 1, 30, False),
    ],
)
def test_core_order_matters_only_with_atomics(src_shape, index_rank, dim, buckets, changes):
    rng = np.random.default_rng(0)
    src, index = rng.normal(size=src_shape), rng.integers(0, buckets, src_shape[:index_rank])
    plan = tiling.scatter_mean(
        src_shape, index.shape, resized(src_shape, dim, buckets), dim, chip=TOY
    )
    forward, _ = kernels.run(plan, src, index)
    backward, _ = kernels.run(plan, src, index, core_order=[3, 2, 1, 0])
    properties.assert_close(backward, forward)
    assert (backward != forward).any() == changes


def test_skew_meets_on_one_line_or_loads_one_core():
    lines = traffic(tiling.scatter_mean((10, 3), 10, (4, 3), chip=TOY), [1] * 10)
    assert lines.adder.tolist() == [0, 0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert lines.reads.tolist() == lines.adds.tolist() == [4, 3, 3]
    assert lines.cores_meeting.tolist() == [0, 3, 0, 0]
    ranges = traffic(tiling.scatter_mean(12, 12, 10, chip=TOY), [4] * 12)
    assert (ranges.reads.tolist(), ranges.adds.tolist()) == ([12] * 4, [0, 12, 0, 0])
    assert ranges.cores_meeting.max() == 1


def test_huge_plans_are_counted_but_not_run():
    plan = tiling.scatter_mean((10**15, 1000), 10**15, (5, 1000))
    assert kernels.workload(plan)["scatter"].sum() == 10**18
    with pytest.raises(ValueError, match="limit"):
        kernels.run(plan, [0.0], [0])
    with pytest.raises(ValueError, match="limit"):
        kernels.workload(tiling.scatter_mean(10**18, 10**18, 10**18))


def test_big_and_small_names_the_owners_of_a_whole_array():
    for items, cores in itertools.product(range(1, 20), range(1, 9)):
        shares = BigAndSmall(items, cores)
        owners = np.repeat(np.arange(cores), shares.loads())
        assert shares.owner(np.arange(items)).tolist() == owners.tolist()
        assert type(shares.owner(items - 1)) is int
