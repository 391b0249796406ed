import numpy as np
import pytest

from opsviz import ops, tiling
from opsviz.ops import NearestAxis
from tests import properties, recorded

SCALES = [0.0, 0.0, 0.0, 0.3, 0.5, 1.0, 1.3, 2.0, 2.1, 7 / 3]


@pytest.mark.parametrize(
    "case", recorded.cases("maths", "upsample_nearest2d", "upsample_nearest2d_grad")
)
def test_recorded_values(case):
    recorded.check_maths(case)


def random_call(rng):
    sides = rng.integers(1, 45, 2).tolist()
    scales = rng.choice(SCALES, 2).tolist()
    sizes = [
        max(1, int(n * f)) if f and rng.random() < 0.8 else int(rng.integers(1, 60))
        for n, f in zip(sides, scales, strict=True)
    ]
    return (*rng.integers(1, 5, 2).tolist(), *sides), sizes, scales


@pytest.mark.parametrize("seed", range(60))
def test_gradient_is_the_adjoint_and_the_matrices_agree(seed):
    rng = np.random.default_rng(seed)
    (shape, sizes, scales), exact = random_call(rng), seed % 2 == 1
    properties.assert_adjoint(
        lambda x: ops.upsample_nearest2d(x, sizes, *scales, exact),
        lambda dy: ops.upsample_nearest2d_grad(dy, shape, *scales, exact),
        shape,
        rng,
    )
    rows, columns = (
        NearestAxis(*axis, exact) for axis in zip(shape[2:], sizes, scales, strict=True)
    )
    x = rng.normal(size=shape)
    y = ops.upsample_nearest2d(x, sizes, *scales, exact)
    assert np.array_equal(y, rows.matrix() @ x @ columns.matrix().T)


def test_one_infinity_reaches_only_its_pixel():
    dy = np.zeros((1, 1, 6, 6))
    dy[0, 0, 2, 5] = np.inf
    assert np.argwhere(ops.upsample_nearest2d_grad(dy, (1, 1, 3, 3))).tolist() == [[0, 0, 1, 2]]


def test_input_as_people_type_it():
    assert ops.upsample_nearest2d([[[[0, 1, 2]]]], None, 1, 1.6).ravel().tolist() == [0, 0, 1, 1]
    assert ops.upsample_nearest2d(np.ones((0, 3, 2, 2)), np.int8(5), None).shape == (0, 3, 5, 5)
    assert ops.upsample_nearest2d_grad(np.ones((0, 3, 5, 5)), [0, 3, 2, 2]).shape == (0, 3, 2, 2)
    typed = tiling.upsample_nearest2d_grad(np.array([1, 1, 2, 2]), 4.0, None, -1, np.float32)
    assert typed == tiling.upsample_nearest2d_grad((1, 1, 2, 2), (4, 4))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"x": np.ones((2, 2))}, "x must have rank 4"),
        ({"x": np.ones((1, 1, 0, 2))}, "x needs a height"),
        ({"output_size": None}, "give output_size"),
        ({"output_size": 10**6}, "too large"),
        ({"scales_h": "2"}, "scales_h"),
        ({"exact": "yes"}, "exact"),
    ],
)
def test_bad_resizes_are_named(change, named):
    with pytest.raises(ValueError, match=named):
        ops.upsample_nearest2d(**{"x": np.ones((1, 1, 2, 2)), "output_size": 4} | change)


def test_an_infinity_stays_in_its_own_run_however_long():
    for outputs in range(3, 40):
        dy = np.ones((1, 1, 1, outputs))
        dy[..., outputs // 2] = np.inf
        assert np.isinf(ops.upsample_nearest2d_grad(dy, (1, 1, 1, 3))).sum() == 1


def test_an_axis_by_hand():
    plain, exact = NearestAxis(3, 7), NearestAxis(3, 7, exact=True)
    assert plain.sources().tolist() == [0, 0, 0, 1, 1, 2, 2]
    assert plain.edges().tolist() == plain.ceiling_edges().tolist() == [0, 3, 5, 7]
    assert exact.edges().tolist() == exact.ceiling_edges().tolist() == [0, 2, 5, 7]
