import numpy as np
import pytest

from opsviz import kernels, ops, tiling
from tests import properties, recorded

OPS = "scatter_mean", "scatter_mean_grad"


@pytest.mark.parametrize(
    "case", recorded.cases("maths", *OPS) + recorded.cases("maths_variants", *OPS)
)
def test_recorded_values(case):
    recorded.check_maths(case)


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
        ([[0, 1]] * 3, "index must have shape"),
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
        ({"dim": -3}, "dim must"),
        ({"dim": -1}, "index must have shape"),
        ({"index": [[[0]]]}, "no more axes"),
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


@pytest.mark.parametrize("seed", range(40))
def test_any_broadcast_equals_a_loop_and_has_its_adjoint(seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(1, 5, rng.integers(1, 5)).tolist())
    rank = int(rng.integers(1, len(shape) + 1))
    dim = int(rng.integers(rank))
    index = rng.integers(0, 3, [n if rng.random() < 0.6 else 1 for n in shape[:rank]])
    x, full = rng.normal(size=shape), np.broadcast_to(index, shape[:rank])
    members = {}
    for at in np.ndindex(shape):
        members.setdefault((*at[:dim], full[at[:rank]], *at[dim + 1 :]), []).append(x[at])
    expected = np.zeros((*shape[:dim], 4, *shape[dim + 1 :]))
    for at, values in members.items():
        expected[at] = np.mean(values)
    dim -= len(shape) * (seed % 2)
    properties.assert_close(ops.scatter_mean(x, index, dim, 4), expected)
    told = shape if index.shape[dim % len(shape)] == 1 else None
    properties.assert_adjoint(
        lambda src: ops.scatter_mean(src, index, dim, 4),
        lambda dy: ops.scatter_mean_grad(dy, index, dim, told),
        shape,
        rng,
    )


def test_a_flat_index_lies_along_dim():
    x = [[1, 2, 3], [3, 4, 5], [5, 6, 7]]
    assert ops.scatter_mean(x, [0, 0, 1]).tolist() == [[2, 3, 4], [5, 6, 7]]
    assert ops.scatter_mean(x, [0, 0, 1], -1).tolist() == [[1.5, 3], [3.5, 5], [5.5, 7]]
    assert ops.scatter_mean_grad([[2, 3], [4, 5]], [0, 0, 1], -1).tolist() == [[1, 1, 3], [2, 2, 5]]


def test_a_longer_index_must_reach_dim():
    with pytest.raises(ValueError, match="axis 2"):
        ops.scatter_mean(np.ones((3, 3, 3)), np.zeros((3, 3)), -1)
    with pytest.raises(ValueError, match="grad_out must"):
        ops.scatter_mean_grad(np.ones((2, 3)), [0], 0, src_shape=(5, 4))


def test_half_precision_is_summed_in_float32():
    y = ops.scatter_mean(np.full(3, 30000, np.float16), [0])
    assert (y.tolist(), y.dtype) == ([30000], np.float16)
