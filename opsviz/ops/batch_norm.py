"""Batch normalisation and its gradient, as PyTorch defines them.

Every tensor is seen as (R1, A, R0): A is the channel axis, which is kept, and R1 and R0 are the
axes before and after it, which are summed over. A channel has M = R1·R0 values.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from opsviz import arguments
from opsviz.arguments import Numbers
from opsviz.ops.blocks import blocks

DATA_FORMATS = ("NCHW", "NHWC", "NCDHW", "NDHWC")


@np.errstate(all="ignore")
def batch_norm(
    x: ArrayLike,
    weight: ArrayLike,
    bias: ArrayLike,
    mean: ArrayLike | None = None,
    var: ArrayLike | None = None,
    eps: float = 1e-5,
    data_format: str = "NCHW",
) -> np.ndarray:
    """y = weight·x̂ + bias, where x̂ = (x − mean)/√(var + eps). Training leaves out mean and var."""
    x = arguments.floats("x", x)
    x_hat, _ = _normalised(x, mean, var, eps, data_format)
    y = _column("weight", weight, x_hat) * x_hat + _column("bias", bias, x_hat)
    return y.reshape(x.shape).astype(x.dtype, copy=False)


@np.errstate(all="ignore")
def batch_norm_grad(
    dy: ArrayLike,
    x: ArrayLike,
    weight: ArrayLike,
    mean: ArrayLike | None = None,
    var: ArrayLike | None = None,
    eps: float = 1e-5,
    training: bool = True,
    data_format: str = "NCHW",
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """dx in the dtype of x; dweight and dbias in that of weight.

    In training, mean and var are the batch's own, and may be left out. In inference they are the
    running statistics: constants, so no gradient flows through them.
    """
    training = arguments.flag("training", training)
    if not training and (mean is None or var is None):
        raise ValueError("mean and var must be given in inference: pass the running statistics")
    x, weight = arguments.floats("x", x), arguments.floats("weight", weight)
    x_hat, rstd = _normalised(x, mean, var, eps, data_format)
    dy = arguments.shaped("dy", arguments.floats("dy", dy), x.shape, "that of x")
    dy = _viewed(dy, data_format)
    scale = _column("weight", weight, dy) * rstd

    dbias, dweight = _channel_sums(dy), _channel_sums(dy * x_hat)
    if training:
        m = _values_per_channel(dy)
        dx = np.empty(dy.shape, np.result_type(dy, x_hat, scale))
        for rows in blocks(len(dy), dy.size):
            through_mean, through_var = dbias / m, x_hat[rows] * (dweight / m)
            dx[rows] = scale * (dy[rows] - through_mean - through_var)
    else:
        dx = scale * dy
    return (
        dx.reshape(x.shape).astype(x.dtype, copy=False),
        dweight.ravel().astype(weight.dtype),
        dbias.ravel().astype(weight.dtype),
    )


@np.errstate(all="ignore")
def batch_statistics(x: ArrayLike, data_format: str = "NCHW") -> tuple[np.ndarray, np.ndarray]:
    """Each channel's mean and biased variance (over M, not M − 1). float32 for 16-bit data."""
    x = arguments.floats("x", x)
    view = _viewed(x, data_format)
    m = _values_per_channel(view)
    if m == 0:
        raise ValueError(f"x has shape {list(x.shape)}, so its channels have no values to average")
    mean = _channel_sums(view, over=m)
    return mean.ravel(), _channel_sums(np.square(view - mean), over=m).ravel()


def channel_view(shape: Numbers, data_format: str = "NCHW") -> tuple[int, int, int]:
    """(R1, A, R0): NCHW gives (N, C, H·W) and NHWC gives (N·H·W, C, 1). No byte has to move."""
    data_format = arguments.keyword("data_format", data_format, DATA_FORMATS)
    sizes = arguments.shape("shape", shape, least=0)
    if len(sizes) != len(data_format):
        raise ValueError(
            f"data_format {data_format} needs rank {len(data_format)}, "
            f"got shape {arguments.brief(list(sizes))}"
        )
    axis = data_format.index("C")
    return math.prod(sizes[:axis]), sizes[axis], math.prod(sizes[axis + 1 :])


def per_channel(name: str, values: ArrayLike, channels: int) -> np.ndarray:
    vector = np.atleast_1d(arguments.floats(name, values))
    return arguments.widened(arguments.shaped(name, vector, (channels,), "one per channel"))


def reciprocal_std(var: np.ndarray, eps: float) -> np.ndarray:
    """ρ = 1/√(var + eps), which the forward pass saves for the backward."""
    eps = arguments.real("eps", eps)
    if eps < 0:
        raise ValueError(f"eps must be at least 0, got {eps}")
    if (bad := np.flatnonzero((var < 0) | (var + eps == 0))).size:
        raise ValueError(
            f"var must be at least 0 and var + eps above 0, "
            f"got var[{bad[0]}] = {var.flat[bad[0]]:g} and eps = {eps:g}"
        )
    return 1 / np.sqrt(var + eps)


def _normalised(
    x: np.ndarray, mean: ArrayLike | None, var: ArrayLike | None, eps: float, data_format: str
) -> tuple[np.ndarray, np.ndarray]:
    """x̂ as (R1, A, R0), and ρ."""
    view = _viewed(x, data_format)
    if mean is None and var is None:
        if _values_per_channel(view) == 1:
            raise ValueError(f"training needs 2 or more values a channel; x is {list(x.shape)}")
        mean, var = batch_statistics(x, data_format)
    if mean is None or var is None:
        raise ValueError("give both mean and var, or neither to use the batch's own")
    rstd = reciprocal_std(_column("var", var, view), eps)
    return (view - _column("mean", mean, view)) * rstd, rstd


def _viewed(tensor: np.ndarray, data_format: str) -> np.ndarray:
    return arguments.widened(tensor).reshape(channel_view(tensor.shape, data_format))


def _column(name: str, values: ArrayLike, view: np.ndarray) -> np.ndarray:
    """One number a channel, as (A, 1) so that it broadcasts over the view."""
    return per_channel(name, values, view.shape[1])[:, None]


def _values_per_channel(view: np.ndarray) -> int:
    return view.shape[0] * view.shape[2]


def _channel_sums(view: np.ndarray, over: int = 1) -> np.ndarray:
    # NumPy adds row after row here, so a float32 total would lose digits as R1 grows.
    totals = np.einsum("iaj->a", view, dtype=np.float64)
    return (totals / over).astype(view.dtype)[:, None]
