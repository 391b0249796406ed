import numpy as np
import pytest

from opsviz import ops
from opsviz.ops.batch_norm import DATA_FORMATS
from tests import recorded

X = np.array([1.0, 2, 6]).reshape(3, 1, 1, 1)


@pytest.mark.parametrize(
    "case",
    recorded.cases("maths", "batch_norm_grad")
    + recorded.cases("maths_variants", "batch_norm_grad"),
)
def test_recorded_values(case):
    recorded.check_maths(case)


def forward(x, weight, bias, mean, var, eps, axis):
    x = np.moveaxis(x, axis, -1)
    if mean is None:
        others = tuple(range(x.ndim - 1))
        mean, var = x.mean(others), x.var(others)
    return np.moveaxis(weight * (x - mean) / np.sqrt(var + eps) + bias, -1, axis)


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("data_format", DATA_FORMATS)
def test_gradients_agree_with_finite_differences(data_format, training):
    rng = np.random.default_rng(1)
    shape = (6, 3, 2, 4, 5)[: len(data_format)]
    axis = data_format.index("C")
    dy, x = rng.normal(size=(2, *shape))
    weight, bias, mean, var = rng.uniform(0.5, 2, (4, shape[axis]))
    statistics = (None, None) if training else (mean, var)
    gradients = ops.batch_norm_grad(dy, x, weight, *statistics, 0.01, training, data_format)
    for place, gradient in enumerate(gradients):
        direction, losses = rng.normal(size=gradient.shape), []
        for step in (1e-6, -1e-6):
            moved = [x, weight, bias]
            moved[place] = moved[place] + step * direction
            losses.append(np.vdot(dy, forward(*moved, *statistics, 0.01, axis)))
        assert (losses[0] - losses[1]) / 2e-6 == pytest.approx(np.vdot(gradient, direction), 1e-6)


@pytest.mark.parametrize("data_format", ["NC", "NCL", "NCHW", "NCDHW"])
def test_channels_are_axis_1_by_default(data_format):
    dy, x = np.random.default_rng(2).normal(size=(2, *(4, 3, 3, 3, 3)[: len(data_format)]))
    named = ops.batch_norm_grad(dy, x, [1, 2, 3], data_format=data_format)
    np.testing.assert_equal(ops.batch_norm_grad(dy, x, [1, 2, 3]), named)


def test_long_float32_sums_stay_accurate():
    dy = np.full((10**6, 2), 0.1, np.float32)
    x = np.random.default_rng(0).normal(100, 1, dy.shape).astype(np.float32)
    np.testing.assert_allclose(ops.batch_norm_grad(dy, x, np.ones(2, np.float32))[2], 1e5, 1e-6)


def test_an_infinity_stays_in_its_channel_and_in_inference_in_its_cell():
    dy, x = np.random.default_rng(0).normal(size=(2, 4, 3, 2, 2))
    dy[0, 1, 0, 0] = np.inf
    for training, spoilt in ((True, 16), (False, 1)):
        dx, _, _ = ops.batch_norm_grad(dy, x, [1, 1, 1], [0] * 3, [1] * 3, training=training)
        assert (~np.isfinite(dx)).sum() == (~np.isfinite(dx[:, 1])).sum() == spoilt


def test_input_as_people_type_it():
    dx, dweight, dbias = ops.batch_norm_grad(
        [[[[1], [0], [0]]]], np.array([[[[1], [2], [6]]]]), np.int64(1), data_format=" nhwc"
    )
    np.testing.assert_allclose(dx.ravel(), [0.1763, -0.2204, 0.0441], atol=1e-4)
    np.testing.assert_allclose([*dweight, *dbias], [-0.9258, 1], atol=1e-4)


def test_an_empty_batch_has_zero_sums():
    empty = np.zeros((0, 2, 3, 3))
    dx, dweight, dbias = ops.batch_norm_grad(empty, empty, [1, 1], [0, 0], [1, 1])
    assert (dx.shape, dweight.tolist(), dbias.tolist()) == (empty.shape, [0, 0], [0, 0])


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"x": X[..., 0], "dy": X[..., 0], "data_format": "NHWC"}, "rank 4"),
        ({"x": X.ravel(), "dy": X.ravel()}, "rank 2 to 5"),
        ({"x": X[:1], "dy": X[:1]}, "2 or more values"),
        ({"x": X[:0], "dy": X[:0]}, "x has 0"),
        ({"weight": [1, 2]}, "weight"),
        ({"mean": [0]}, "both mean and var"),
        ({"mean": [0], "var": [-1]}, r"var\[0\] = -1"),
        ({"mean": [0], "var": [0], "eps": 0}, "var \\+ eps"),
        ({"eps": -1}, "eps"),
        ({"training": False}, "running statistics"),
        ({"training": "no"}, "training"),
        ({"data_format": "ND"}, "data_format"),
    ],
)
def test_bad_arrays_are_named(change, named):
    with pytest.raises(ValueError, match=named):
        ops.batch_norm_grad(**{"dy": X, "x": X, "weight": [1]} | change)
