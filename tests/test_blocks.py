"""Working a block at a time must not change any result."""

import numpy as np
import pytest

from opsviz import ops
from opsviz.ops import blocks
from opsviz.ops.resize import add_runs


def results(dtype):
    rng = np.random.default_rng(11)
    x, dy = (rng.standard_normal((7, 5, *sides)).astype(dtype) for sides in [(6, 9), (13, 4)])
    index = rng.integers(0, 3, x.shape[:2])
    return [
        *(ops.avg_pool(x, 3, 2, "SAME", layout) for layout in ("NHWC", "NCHW")),
        ops.avg_pool_grad(x.shape, x, 3, 1, "SAME", "NCHW"),
        ops.upsample_nearest2d(x, dy.shape[2:]),
        ops.upsample_nearest2d_grad(dy, x.shape),
        ops.upsample_bilinear2d(x, dy.shape[2:]),
        ops.upsample_bilinear2d_grad(dy, x.shape),
        *ops.batch_norm_grad(x * x, x, np.arange(5, dtype=np.float32)),
        ops.scatter_mean(x, index, 1),
    ]


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.float16])
@pytest.mark.parametrize("values", [1, 230, 900])
def test_small_blocks_give_the_same_bits(monkeypatch, dtype, values):
    whole = results(dtype)
    monkeypatch.setattr(blocks, "VALUES_AT_A_TIME", values)
    monkeypatch.setattr(blocks, "LINES_AT_A_TIME", 0)
    for in_blocks, at_once in zip(results(dtype), whole, strict=True):
        np.testing.assert_array_equal(in_blocks, at_once, strict=True)


@pytest.mark.parametrize("axis", [0, 1])
def test_short_and_long_runs_add_up_and_keep_an_infinity_to_itself(axis):
    rng = np.random.default_rng(12)
    for longest in range(1, 14):
        targets = np.repeat(np.arange(9), [longest, *rng.integers(0, longest + 1, 8)])
        values, right = rng.integers(-9, 9, (len(targets), 3)).astype(float), np.zeros((9, 3))
        values[rng.integers(len(targets)), 0] = np.inf
        np.add.at(right, targets, values)
        sums = add_runs(values.swapaxes(0, axis), targets, 9, axis)
        np.testing.assert_array_equal(sums.swapaxes(0, axis), right)
