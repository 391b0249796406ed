import numpy as np
import pytest

from opsviz import ops, tiling
from opsviz.ops import BilinearAxis
from tests import properties, recorded

FACTORS = [0.0, 0.0, 0.0, 0.0, 0.05, 0.3, 0.5, 1.0, 1.02, 1.3, 2.0, 7 / 3]


@pytest.mark.parametrize(
    "case", recorded.cases("maths", "upsample_bilinear2d", "upsample_bilinear2d_grad")
)
def test_recorded_values(case):
    recorded.check_maths(case)


def random_call(rng):
    sides = [int(rng.choice([1, 2, 16, *rng.integers(3, 90, 4)])) for _ in "hw"]
    factors = rng.choice(FACTORS, 2).tolist()
    sizes = [
        max(1, int(n * f))
        if f and rng.random() < 0.8
        else int(rng.choice([1, n, *rng.integers(2, 90, 4)]))
        for n, f in zip(sides, factors, strict=True)
    ]
    return (*rng.integers(1, 4, 2).tolist(), *sides), sizes, bool(rng.random() < 0.35), factors


@pytest.mark.parametrize("seed", range(60))
def test_gradient_is_the_adjoint_and_the_matrices_agree(seed):
    rng = np.random.default_rng(seed)
    shape, sizes, aligned, factors = random_call(rng)
    properties.assert_adjoint(
        lambda x: ops.upsample_bilinear2d(x, sizes, aligned, *factors),
        lambda dy: ops.upsample_bilinear2d_grad(dy, shape, aligned, *factors),
        shape,
        rng,
    )
    rows, columns = (
        BilinearAxis(n, m, aligned, factor, "float64").matrix()
        for n, m, factor in zip(shape[2:], sizes, factors, strict=True)
    )
    x = rng.normal(size=shape)
    properties.assert_close(
        ops.upsample_bilinear2d(x, sizes, aligned, *factors), rows @ x @ columns.T
    )


def test_input_as_people_type_it():
    assert ops.upsample_bilinear2d([[[[0, 12]]]], np.array([1, 4])).ravel().tolist() == [
        0,
        3,
        9,
        12,
    ]
    assert ops.upsample_bilinear2d_grad(np.ones((0, 3, 5, 5)), [0, 3, 2, 2]).shape == (0, 3, 2, 2)
    typed = tiling.upsample_bilinear2d_grad(np.array([1, 1, 2, 2]), np.int8(4), 1, None, -2)
    assert typed == tiling.upsample_bilinear2d_grad((1, 1, 2, 2), (4, 4), True)


@pytest.mark.parametrize(
    ("infinite", "outputs", "inputs", "aligned", "spoiled"),
    [
        (2, 5, 3, True, [1, 2]),
        (0, 4, 2, False, [0, 1]),
        (3, 4, 2, False, [1]),
        (1, 3, 3, False, [1]),
    ],
)
def test_an_infinity_spoils_pytorchs_cells(infinite, outputs, inputs, aligned, spoiled):
    """A neighbour with a weight of 0 is multiplied too, and nothing further away is."""
    dy = np.zeros((1, 1, 2, outputs))
    dy[..., infinite] = np.inf
    dx = ops.upsample_bilinear2d_grad(dy, (1, 1, 1, inputs), aligned)
    assert np.flatnonzero(~np.isfinite(dx)).tolist() == spoiled


def test_forward_a_weight_of_zero_makes_nan_as_in_pytorch():
    y = ops.upsample_bilinear2d([[[[0, np.inf, 0]]]], (1, 5), True)
    assert np.isfinite(y).ravel().tolist() == [False, False, False, False, True]
