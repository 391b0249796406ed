import numpy as np
import pytest

from opsviz import Chip, kernels, ops, tiling
from opsviz.arguments import DEVICE_DTYPES
from opsviz.kernels.moved import nearest
from tests import properties, recorded
from tests.dtypes import DTYPES
from tests.ops.test_nearest import random_call


@pytest.mark.parametrize("seed", range(80))
def test_run_equals_ops_exactly_when_no_defect_is_listed(seed):
    rng = np.random.default_rng(seed)
    (shape, sizes, scales), dtype = random_call(rng), str(rng.choice(DEVICE_DTYPES))
    chip = Chip(int(rng.choice([1, 2, 5, 64])), 1, 253952)
    plan = tiling.upsample_nearest2d_grad(shape, sizes, *scales, dtype, chip=chip)
    assert eval(plan.call, {"tiling": tiling, "Chip": Chip}) == plan
    properties.assert_one_owner(plan, "dx")
    properties.assert_workload_equals_tasks(plan)
    properties.assert_traffic_equals_tasks(plan)
    # Small whole numbers add up without rounding, in any order.
    dy = rng.integers(1, 100, plan.layout.dy_shape).astype(DTYPES[dtype])
    got, expected = (
        kernels.run(plan, dy, faulty=True),
        ops.upsample_nearest2d_grad(dy, shape, *scales),
    )
    assert got.dtype == expected.dtype
    assert np.array_equal(got, expected) == (not plan.defects)


@pytest.mark.parametrize(
    ("inputs", "outputs", "output", "copied", "kernel"),
    [(28, 4, 3, 21, 20), (26, 28, 14, 13, 12), (26, 22, 11, 12, 13), (2, 82, 41, 0, 1)],
)
def test_rounding_sends_gradient_astray(inputs, outputs, output, copied, kernel):
    plan = tiling.upsample_nearest2d_grad((1, 1, 1, inputs), (1, outputs))
    assert [defect.id for defect in plan.defects] == ["edge_rounding"]
    assert (
        f"column {copied} of x, but the kernel credits column {kernel}:" in plan.defects[0].sentence
    )
    dy = np.eye(outputs)[output].reshape(1, 1, 1, -1)
    assert kernels.run(plan, dy, faulty=True).argmax() == kernel
    assert ops.upsample_nearest2d_grad(dy, (1, 1, 1, inputs)).argmax() == copied


@pytest.mark.parametrize(
    ("outputs", "factor", "defect", "kernel", "right"),
    [
        (3, 1.3, "factor_not_overridden", [2, 1, 0], [1, 1, 1]),
        (4, 2.1, "factor_not_overridden", [3, 1], [2, 2]),
        (5, 2.0, "last_edge_short", [2, 2], [2, 3]),
    ],
)
def test_a_factor_at_odds_with_the_sizes(outputs, factor, defect, kernel, right):
    shape, dy = (1, 1, 1, len(right)), np.ones((1, 1, 1, outputs))
    plan = tiling.upsample_nearest2d_grad(shape, (1, outputs), scales_w=factor)
    assert [found.id for found in plan.defects] == [defect]
    assert kernels.run(plan, dy, faulty=True).ravel().tolist() == kernel
    assert ops.upsample_nearest2d_grad(dy, shape, scales_w=factor).ravel().tolist() == right


def test_sixteen_bit_sums_are_rounded_once():
    dy = np.ones((1, 1, 64, 64), np.float16)
    plan = tiling.upsample_nearest2d_grad((1, 1, 1, 1), 64, dtype=np.float16)
    assert ops.upsample_nearest2d_grad(dy, (1, 1, 1, 1)) == kernels.run(plan, dy) == 4096


def test_traffic_by_hand():
    """3 → 7 columns gives boxes of 3, 2 and 2. Core 0 has 341 whole rows and one box of 3."""
    plan = tiling.upsample_nearest2d_grad((5, 1, 512, 3), (512, 7), dtype="float16")
    traffic = kernels.traffic(plan)
    assert traffic.bytes_read.tolist() == [5 * 2 * (341 * 7 + 3), 5 * 2 * (170 * 7 + 4)]
    assert traffic.bytes_written.tolist() == [5 * 2 * 1024, 5 * 2 * 512]
    assert traffic.total_bytes == traffic.least_bytes


def test_traffic_of_the_recorded_plans():
    for plan in recorded.plans("upsample_nearest2d_grad"):
        if plan.layout.items.items < 20_000:
            properties.assert_traffic_equals_tasks(plan)


def test_past_the_limit_of_turns_the_total_is_still_exact(monkeypatch):
    plan = tiling.upsample_nearest2d_grad((2, 9, 50, 60), (77, 131), chip=Chip(5, 0, 253952))
    counted = kernels.traffic(plan)
    monkeypatch.setattr(nearest, "MAX_TURNS_COUNTED", 4)
    spread = kernels.traffic(plan)
    assert spread.total_bytes == counted.total_bytes
    np.testing.assert_allclose(spread.bytes_read, counted.bytes_read, 0.02)


def test_a_run_of_one_huge_box_is_refused():
    with pytest.raises(ValueError, match="limit"):
        kernels.run(tiling.upsample_nearest2d_grad((1, 1, 1, 1), 4096), [0.0])
