"""The gradient of batch normalisation, as PyTorch defines it.

Every tensor is seen as (R1, A, R0): A is the channel axis, which is kept, and R1 and R0 are the
axes before and after it, which are summed over. A channel has M = R1·R0 values.

    forward    x̂ = (x − mean)·rstd, where rstd = 1/√(var + eps);  y = weight·x̂ + bias
    backward   dbias = Σ dy;  dweight = Σ dy·x̂;  dx = weight·rstd·(dy − dbias/M − x̂·dweight/M)

In inference the mean and variance are constants, and the two terms over M are absent.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from opsviz import arguments
from opsviz.arguments import Numbers
from opsviz.words import say

DATA_FORMATS = ("NC", "NCL", "NLC", "NCHW", "NHWC", "NCDHW", "NDHWC")


@np.errstate(all="ignore")
def batch_norm_grad(
    dy: ArrayLike,
    x: ArrayLike,
    weight: ArrayLike,
    mean: ArrayLike | None = None,
    var: ArrayLike | None = None,
    eps: float = 1e-5,
    training: bool = True,
    data_format: str | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """dx in the dtype of x; dweight and dbias in that of weight. Channels are axis 1 by default.

    In training, mean and var are the batch's own, and may be left out. In inference they are the
    running statistics: constants, so no gradient flows through them.
    """
    training = arguments.flag("training", training)
    x, weight = arguments.floats("x", x), arguments.floats("weight", weight)
    dy = arguments.shaped("dy", arguments.floats("dy", dy), x.shape, say("that of x"))
    rows, channels, run = view = channel_view(x.shape, data_format)
    dy, values = arguments.widened(dy).reshape(view), arguments.widened(x).reshape(view)
    mean, var = _statistics(values, mean, var, training)

    rstd = reciprocal_std(var, eps)
    x_hat = (values - mean) * rstd
    dbias = _channel_sums(dy)
    dweight = _channel_sums(dy * x_hat)
    # In training every x also moves its channel's mean and variance, and through them every y.
    through_statistics = (dbias + x_hat * dweight) / (rows * run) if training else 0
    dx = per_channel("weight", weight, channels) * rstd * (dy - through_statistics)
    return (
        dx.reshape(x.shape).astype(x.dtype),
        dweight.ravel().astype(weight.dtype),
        dbias.ravel().astype(weight.dtype),
    )


def channel_view(shape: Numbers, data_format: str | None = None) -> tuple[int, int, int]:
    """(R1, A, R0): NCHW gives (N, C, H·W) and NHWC gives (N·H·W, C, 1). No byte has to move."""
    sizes = arguments.shape("shape", shape, least=0)
    if not 2 <= len(sizes) <= 5:
        raise ValueError(say("batch norm takes rank 2 to 5, got shape {sizes}", sizes=list(sizes)))
    axis = 1
    if data_format is not None:
        axes = arguments.keyword("data_format", data_format, DATA_FORMATS)
        if len(sizes) != len(axes):
            raise ValueError(
                say(
                    "data_format {axes} needs rank {count}, got shape {sizes}",
                    axes=axes,
                    count=len(axes),
                    sizes=list(sizes),
                )
            )
        axis = axes.index("C")
    return math.prod(sizes[:axis]), sizes[axis], math.prod(sizes[axis + 1 :])


def per_channel(name: str, values: ArrayLike, channels: int) -> np.ndarray:
    """One number a channel, as (A, 1) so that it broadcasts over (R1, A, R0)."""
    vector = np.atleast_1d(arguments.floats(name, values))
    vector = arguments.shaped(name, vector, (channels,), say("one per channel"))
    return arguments.widened(vector)[:, None]


def reciprocal_std(var: np.ndarray, eps: float) -> np.ndarray:
    eps = arguments.real("eps", eps)
    if eps < 0:
        raise ValueError(say("eps must be at least 0, got {eps}", eps=eps))
    if (bad := np.flatnonzero((var < 0) | (var + eps == 0))).size:
        raise ValueError(
            say(
                "var must be at least 0 and var + eps above 0, got var[{first}] = {value:g} and "
                "eps = {eps:g}",
                first=bad[0],
                value=var.flat[bad[0]],
                eps=eps,
            )
        )
    return 1 / np.sqrt(var + eps)


def _statistics(
    x: np.ndarray, mean: ArrayLike | None, var: ArrayLike | None, training: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and var given, or else the batch's own. Its variance divides by M, not M − 1."""
    rows, channels, run = x.shape
    if mean is not None and var is not None:
        return per_channel("mean", mean, channels), per_channel("var", var, channels)
    if not training:
        raise ValueError(
            say("mean and var must be given in inference: pass the running statistics")
        )
    if mean is not None or var is not None:
        raise ValueError(say("give both mean and var, or neither to use the batch's own"))
    if (m := rows * run) < 2:
        raise ValueError(say("training needs 2 or more values a channel, and x has {m}", m=m))
    mean = _channel_sums(x, over=m)
    return mean, _channel_sums((x - mean) ** 2, over=m)


def _channel_sums(view: np.ndarray, over: int = 1) -> np.ndarray:
    # NumPy adds row after row here, so a float32 total would lose digits as R1 grows.
    totals = view.sum(axis=(0, 2), dtype=np.float64)
    return (totals / over).astype(view.dtype)[:, None]
