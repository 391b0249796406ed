"""Lesson 11: batch norm's gradient."""

from collections.abc import Callable, Iterator

import numpy as np

from opsviz.exercises.attempt import Case
from opsviz.exercises.checker import Exercise, register

register(
    Exercise(
        "dx_without_the_line",
        reference=[3.3, -6.9, 6.0, -5.1, 2.7],
        tolerance=1e-3,
        hints=[
            "dx is linear in dy. Take the three parts `2 * dy`, `7` and `-x` one at a time.",
            "Plot 7 against the normalised x, and then x itself. What does a straight line miss?",
        ],
        explanation=(
            "The constant 7 is a straight line, and so is x, which is 4 + 2 × the normalised x. "
            "Both are taken away whole. Only `2 * dy` is left, so dx doubles."
        ),
        mistakes={
            "The 7 and the x do vanish. But dx is linear in dy, so the factor 2 stays.": (
                [1.65, -3.45, 3.0, -2.55, 1.35]
            ),
            "The 7 vanishes through the mean. What does the path through the variance do to x?": (
                [7.8, -5.4, 6.0, -6.6, -1.8]
            ),
            "Those are the stems. They are still to be multiplied by weight × rstd.": (
                [2.2, -4.6, 4.0, -3.4, 1.8]
            ),
            "Adding 7 to dy is a lift. Try one in the explorer, and watch dx.": (
                [10.3, 0.1, 13.0, 1.9, 9.7]
            ),
            "The 7 does vanish. But x is a straight line too: a lift and a tilt together.": (
                [2.3, -9.9, 2.0, -10.1, -4.3]
            ),
            "That is the tempting answer, 1.5 × dy. A training dx must sum to zero.": (
                [15.0, 6.0, 19.5, 9.0, 18.0]
            ),
        },
    )
)


def channel_dx(dy: np.ndarray, x: np.ndarray, weight: float) -> np.ndarray:
    centred = x - x.mean()
    spread = np.sqrt((centred**2).sum() / len(x) + 1e-5)
    slope = (dy * centred).mean() / spread**2
    return weight / spread * (dy - dy.mean() - slope * centred)


def _faulty_channel(ddof: int, power: int, eps: float = 1e-5) -> Callable[..., np.ndarray]:
    def faulty(dy: np.ndarray, x: np.ndarray, weight: float) -> np.ndarray:
        spread, centred = np.sqrt(x.var(ddof=ddof) + eps), x - x.mean()
        return weight / spread * (dy - dy.mean() - (dy * centred).mean() / spread**power * centred)

    return faulty


def _channels(rng: np.random.Generator) -> Iterator[Case]:
    yield {"dy": np.array([2.0, 0, 5, 2, 6]), "x": np.array([1.0, 3, 4, 5, 7]), "weight": 3.0}
    for length, weight in [(3, 1.0), (6, -2.0), (17, 0.5), (4, 0.0)]:
        dy, x = rng.normal(1, 3, (2, length)).round(1)
        yield {"dy": dy, "x": x, "weight": weight}
    yield {"dy": np.array([3.0, -1, 4, 2]), "x": np.array([0, 1, 5, 3]) / 1000, "weight": 2.0}


register(
    Exercise(
        "batch_norm_weak_tests",
        reference=channel_dx,
        cases=_channels,
        starter=_faulty_channel(ddof=1, power=1),
        tolerance=1e-4,
        hints=[
            "Print `spread` for our channel. It should be 2.",
            "Write the third term with `centred` in place of x̂. How often does x̂ occur in it, "
            "if you count the one inside dγ?",
        ],
        explanation=(
            "The forward pass divides by M, so the backward must too. And x̂ occurs twice in the "
            "third term, once inside dγ, so `spread` divides it twice. Neither fault moves the "
            "sum of dx, because `centred` sums to zero whatever multiplies it."
        ),
        mistakes={
            "The variance is right now. But the third term holds x̂ twice, and each needs its "
            "own division by `spread`.": _faulty_channel(ddof=0, power=1),
            "The slope is right now. But batch norm's variance divides by M, not by M − 1.": (
                _faulty_channel(ddof=1, power=2)
            ),
            "Keep ε in `spread`. It matters when a channel's values are close together.": (
                _faulty_channel(ddof=0, power=2, eps=0)
            ),
        },
    )
)


def tensor_dx(dy: np.ndarray, x: np.ndarray, weight: np.ndarray, axis: int) -> np.ndarray:
    view = (int(np.prod(x.shape[:axis])), x.shape[axis], -1)
    shape, dy, x = x.shape, dy.reshape(view), x.reshape(view)
    rstd = 1 / np.sqrt(x.var(axis=(0, 2), keepdims=True) + 1e-5)
    x_hat = (x - x.mean(axis=(0, 2), keepdims=True)) * rstd
    height = dy.mean(axis=(0, 2), keepdims=True)
    slope = (dy * x_hat).mean(axis=(0, 2), keepdims=True)
    return (weight[:, None] * rstd * (dy - height - slope * x_hat)).reshape(shape)


def _tensors(rng: np.random.Generator) -> Iterator[Case]:
    shapes = [(2, 2, 1, 2), (2, 1, 3, 2), (3, 2, 2, 4), (3, 3, 3, 3), (5, 3), (2, 3, 2, 2, 4)]
    for shape, axis in zip(shapes, (1, 3, 1, 3, 1, 4), strict=True):
        dy, x = rng.normal(1, 3, (2, *shape)).round(1)
        yield {"dy": dy, "x": x, "weight": rng.permutation(shape[axis]) + 2.0, "axis": axis}
    dy, x = rng.integers(-9, 10, (2, 4, 2, 1, 3))
    yield {"dy": dy / 1000, "x": x / 1000, "weight": np.array([2.0, 3]), "axis": 1}  # ε matters
    dy, x = rng.normal(1, 3, (2, 4, 3)).round(1)
    yield {"dy": dy, "x": x, "weight": np.array([-2, 0, 0.5]), "axis": 1}


def _each_row_alone(dy: np.ndarray, x: np.ndarray, weight: np.ndarray, axis: int) -> np.ndarray:
    rows = (tensor.reshape(-1, *x.shape[axis:]) for tensor in (dy, x))
    return np.reshape([tensor_dx(a, b, weight, 0) for a, b in zip(*rows, strict=True)], x.shape)


def _each_pixel_alone(dy: np.ndarray, x: np.ndarray, weight: np.ndarray, axis: int) -> np.ndarray:
    view = (int(np.prod(x.shape[:axis])), -1)
    weights = np.repeat(weight, int(np.prod(x.shape[axis + 1 :])))
    return tensor_dx(dy.reshape(view), x.reshape(view), weights, 1).reshape(x.shape)


def _channels_first(dy: np.ndarray, x: np.ndarray, weight: np.ndarray, axis: int) -> np.ndarray:
    view = (len(weight), -1)
    return tensor_dx(dy.reshape(view), x.reshape(view), weight, 0).reshape(x.shape)


def _faulty_tensor(
    ddof: int = 0, reduce: Callable[..., np.ndarray] = np.mean, eps: float = 1e-5
) -> Callable[..., np.ndarray]:
    def faulty(dy: np.ndarray, x: np.ndarray, weight: np.ndarray, axis: int) -> np.ndarray:
        others = tuple(other for other in range(x.ndim) if other != axis)
        spread = np.sqrt(x.var(others, ddof=ddof, keepdims=True) + eps)
        x_hat = (x - x.mean(others, keepdims=True)) / spread
        height, slope = (reduce(terms, others, keepdims=True) for terms in (dy, dy * x_hat))
        return np.expand_dims(weight, others) / spread * (dy - height - slope * x_hat)

    return faulty


register(
    Exercise(
        "batch_norm_any_layout",
        reference=tensor_dx,
        cases=_tensors,
        tolerance=1e-4,
        hints=[
            "R1 is `int(np.prod(x.shape[:axis]))`. Reshape dy and x to `(R1, A, -1)`.",
            "`.mean(axis=(0, 2), keepdims=True)` gives one number a channel, in a shape that "
            "broadcasts over the view. `weight[:, None]` broadcasts in the same way.",
            "The height dβ/M and the slope dγ/M are both means, so you never need M itself.",
        ],
        explanation=(
            "After the reshape, nothing depends on the layout or the rank. Every mean runs over "
            "axes 0 and 2, and the last reshape restores the caller's shape."
        ),
        mistakes={
            "Each row is normalised alone. A channel's means run over R1 as well as R0.": (
                _each_row_alone
            ),
            "Your means run over R1 alone. They must run over R0 too.": _each_pixel_alone,
            "Reshaping to (A, M) mixes the channels, because a reshape moves no value. Keep R1 "
            "in front.": _channels_first,
            "The factor in front is weight × rstd, and the weight is missing.": (
                lambda dy, x, weight, axis: tensor_dx(dy, x, np.ones_like(weight), axis)
            ),
            "A plain `weight` lines up with the last axis. It must line up with the channels.": (
                lambda dy, x, weight, axis: weight * tensor_dx(dy, x, np.ones_like(weight), axis)
            ),
            "The height and the slope are means. Both sums are still to be divided by M.": (
                _faulty_tensor(reduce=np.sum)
            ),
            "Batch norm's variance divides by M, not by M − 1.": _faulty_tensor(ddof=1),
            "Add ε to the variance. It matters when a channel's values are close together.": (
                _faulty_tensor(eps=0)
            ),
        },
    )
)
