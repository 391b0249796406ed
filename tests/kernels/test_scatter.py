import itertools

import numpy as np
import pytest

from opsviz import Chip, kernels, ops, tiling
from opsviz.ops.scatter_arguments import resized
from opsviz.tiling.scatter.layout import BucketRanges, PackedHeads, SourceLines, WholeHeads
from tests import properties, recorded

TOY = Chip(4, 2, 8704)


def sums_and_counts(src, index, dim, out):
    sums, counts = out.copy(), np.zeros(out.shape[: index.ndim])
    for at in np.ndindex(index.shape):
        target = (*at[:dim], index[at], *at[dim + 1 :])
        sums[target] += src[at]
        counts[target] += 1
    return sums, counts


def random_call(rng, kind):
    """Well-formed (src_shape, index_shape, out_shape, dim) that TOY plans as `kind`."""
    head = {SourceLines: [[], [2], [2, 3]], BucketRanges: [[], [1], [2], [3, 1]]}
    heads = head.get(kind, [[5], [8], [3, 7]])
    before = heads[rng.integers(len(heads))]
    length = int(rng.integers(1, 13))
    buckets = int(rng.integers(*{WholeHeads: (64, 150), BucketRanges: (1, 300)}.get(kind, (1, 9))))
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
    expected_sums, expected_counts = sums_and_counts(src, index, dim, out)
    np.testing.assert_array_equal(sums, expected_sums, strict=True)
    np.testing.assert_array_equal(counts, expected_counts.astype(np.float32), strict=True)
    if sums.size:
        sums.flags.writeable = False
        div = tiling.scatter_mean_div(sums.shape, counts.shape, chip=Chip(3, 1, 2**17))
        properties.assert_one_owner(div, "sums")
        properties.assert_workload_equals_tasks(div)
        properties.assert_traffic_equals_tasks(div)
        means = kernels.run(div, sums, counts)
        properties.assert_close(means, ops.scatter_mean(src, index, dim, out=out))


def assert_covered_once(plan):
    if plan.template == "normal":
        assert (properties.touches(plan, "src", "reads") == 1).all()
        return
    properties.assert_one_owner(plan, "sums")
    properties.assert_one_owner(plan, "counts")
    for task in kernels.tasks(plan):
        (owned,) = task.writes["sums"]
        assert 4 * len(owned) <= plan.layout.buffers["sums"]
        assert (plan.layout.owner(*np.divmod(owned, plan.layout.buckets)) == task.core).all()


@pytest.mark.parametrize("kind", [SourceLines, BucketRanges, WholeHeads, PackedHeads])
@pytest.mark.parametrize("seed", range(15))
def test_every_mode_covers_and_computes(kind, seed):
    rng = np.random.default_rng(seed)
    plan = tiling.scatter_mean(*random_call(rng, kind), chip=TOY)
    assert (type(plan.layout), plan.defects) == (kind, ())
    assert_covered_once(plan)
    properties.assert_workload_equals_tasks(plan)
    properties.assert_traffic_equals_tasks(plan)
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


@pytest.mark.parametrize("seed", range(30))
def test_any_shapes_are_right_or_name_a_defect(seed):
    rng = np.random.default_rng(seed)
    for plan in filter(None, (any_plan(rng) for _ in range(25))):
        properties.assert_workload_equals_tasks(plan)
        properties.assert_traffic_equals_tasks(plan)
        effects = {defect.effect for defect in plan.defects}
        src, index = np.ones(plan.args["src_shape"]), np.zeros(plan.args["index_shape"], int)
        if not effects:
            assert_covered_once(plan)
            assert_runs_like_ops(plan, rng)
        elif effects != {"wrong_result"}:
            with pytest.raises(ValueError, match="so it is not run"):
                kernels.run(plan, src, index)
        else:
            with pytest.raises(ValueError, match=plan.defects[0].id):
                kernels.run(plan, src, index)
            sums, _ = kernels.run(plan, src, index, faulty=True)
            assert sums.shape == plan.args["out_shape"]
            if [defect.id for defect in plan.defects] == ["body_ignored"]:
                expected, _ = sums_and_counts(src, index, plan.args["dim"], np.zeros(sums.shape))
                assert (sums != expected).any()


def test_a_core_with_several_tasks():
    plan = tiling.scatter_mean((3, 11000, 2), (3, 11000), (3, 9, 2), 1, chip=Chip(2, 1, 2**17))
    assert [task.elements for task in kernels.tasks(plan, 0)] == [32000, 1000]
    assert_runs_like_ops(plan, np.random.default_rng(0))


def test_wrong_plans_make_upstreams_mistakes():
    plan = tiling.scatter_mean((4, 3), (4, 3), (2, 3), chip=TOY)
    sums, _ = kernels.run(plan, np.ones((4, 3)), np.arange(12).reshape(4, 3) % 2, faulty=True)
    assert sums.tolist() == [[6, 6, 0], [0, 0, 0]]
    means = kernels.run(
        tiling.scatter_mean_div((5, 2), 3), np.full((5, 2), 2), [2, 2, 2], faulty=True
    )
    assert means.ravel().tolist() == [1] * 9 + [2]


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


def test_huge_plans_are_counted_but_not_run():
    plan = tiling.scatter_mean((10**15, 1000), 10**15, (5, 1000))
    assert kernels.workload(plan)["scatter"].sum() == 10**18
    with pytest.raises(ValueError, match="limit"):
        kernels.run(plan, [0.0], [0])
    with pytest.raises(ValueError, match="limit"):
        kernels.workload(tiling.scatter_mean(10**18, 10**18, 10**18))


def test_recorded_plans_are_counted_as_their_tasks_are():
    for plan in recorded.plans("scatter_mean") + recorded.plans("scatter_mean_div"):
        if len(list(itertools.islice(kernels.tasks(plan), 200))) < 200:
            properties.assert_workload_equals_tasks(plan)
            properties.assert_traffic_equals_tasks(plan)
        if not plan.defects:
            traffic = kernels.traffic(plan)
            assert traffic.total_bytes >= traffic.least_bytes, plan.call


@pytest.mark.parametrize(
    ("call", "read", "written", "least"),
    [
        (((10, 3), 10, (4, 3)), [16, 12, 12], [16, 12, 12], 40 + 16),
        (((2, 3), 2, (9, 3)), [8], [8], 16),
        ((12, 12, 10), [27, 27, 27, 25], [6, 6, 6, 2], 24 + 20),
        ((16, 16, 200), [2 * (32 + 48)] * 4, [100] * 4, 32 + 400),
        (((5, 16), (5, 16), (5, 100), 1), [392, 196, 196, 196], [400, 200, 200, 200], 1160),
        (((10, 24), (10, 24), (10, 8), 1), [168, 168, 112, 112], [48, 48, 32, 32], 640),
        (((4, 3), 4), [16], [12], 28),
    ],
)
def test_traffic_by_hand_in_values(call, read, written, least):
    tiler = tiling.scatter_mean_div if len(call) == 2 else tiling.scatter_mean
    traffic = kernels.traffic(tiler(*call, chip=TOY))
    assert ((traffic.bytes_read / 4).tolist(), (traffic.bytes_written / 4).tolist()) == (
        read,
        written,
    )
    assert traffic.least_bytes == 4 * least


def test_a_run_that_would_take_minutes_is_refused():
    with pytest.raises(ValueError, match="limit"):
        kernels.run(tiling.scatter_mean(2**24, 2**24, 2**24), [0.0], [0])
