"""Lesson 14: scatter-mean and its gradient."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from opsviz import ops
from opsviz.exercises.attempt import Case
from opsviz.exercises.checker import Exercise, register
from opsviz.exercises.compare import difference, shown
from opsviz.exercises.result import Miss
from opsviz.words import say

MEANS_WITH_OUT = (15, 6, 5)


def _judge_means(answer: ArrayLike) -> Miss | None:
    """The lesson's own `y` is a column, so a column is as good as a row."""
    means = np.ravel(answer)
    if len(means) != len(MEANS_WITH_OUT):
        return Miss(
            say(
                "Give one mean for each of the three buckets, not `{answer}`.", answer=shown(answer)
            )
        )
    for bucket, (got, wanted) in enumerate(zip(means, MEANS_WITH_OUT, strict=True)):
        if difference(got, wanted, 1e-6):
            return Miss(
                say("The mean of bucket {bucket} is not `{got}`.", bucket=bucket, got=shown(got))
            )
    return None


register(
    Exercise(
        "mean_with_out",
        reference=MEANS_WITH_OUT,
        judge=_judge_means,
        hints=[
            "Start each bucket's sum at its value in `out`, and each count at 0.",
            "Bucket 2 receives 4, 1 and 7. Bucket 1 receives nothing: what is its divisor?",
        ],
        explanation=(
            "Bucket 0 is `(5 + 10) / 1`, bucket 1 is `6 / 1`, and bucket 2 is "
            "`(3 + 4 + 1 + 7) / 3`. The 15 is larger than both values that went into it."
        ),
        mistakes={
            "That is `include_self=True`. Upstream adds `out` but does not count it.": (
                (7.5, 6, 3.75)
            ),
            "That is `include_self=False`. Upstream keeps `out` in the sum.": (10, 6, 4),
            "An empty bucket is 0 only if its sum started at 0.": (15, 0, 5),
            "`out` joins the sum before the division, not after it.": (15, 6, 7),
            "That ignores `out`. The sums start from it.": (10, 0, 4),
            "Those are the sums. Now divide each by its count.": (15, 6, 15),
        },
    )
)


def mean_by_head(x: np.ndarray, index: np.ndarray, buckets: int) -> np.ndarray:
    heads = len(x)
    targets = (np.arange(heads)[:, None] * buckets + index).ravel()
    sums, counts = np.zeros(heads * buckets), np.zeros(heads * buckets)
    np.add.at(sums, targets, x.ravel())
    np.add.at(counts, targets, 1)
    return (sums / np.maximum(counts, 1)).reshape(heads, buckets)


def _faulty_mean(apart: bool, repeats: bool) -> Callable[..., np.ndarray]:
    def mean(x: np.ndarray, index: np.ndarray, buckets: int) -> np.ndarray:
        targets = (np.arange(len(x))[:, None] * (buckets if apart else 1) + index).ravel()
        sums, counts = (np.bincount(targets, w, len(x) * buckets) for w in (x.ravel(), None))
        return (sums / np.maximum(counts * repeats, 1)).reshape(len(x), buckets)

    return mean


def _batches(rng: np.random.Generator) -> Iterator[Case]:
    yield {
        "x": np.array([[2.0, 4, 9], [1, 5, 7]]),
        "index": np.array([[0, 0, 1], [0, 1, 1]]),
        "buckets": 2,
    }
    for heads, length, buckets in [(1, 4, 3), (3, 2, 5), (2, 7, 3), (4, 5, 1), (3, 9, 4)]:
        x = rng.integers(-9, 20, (heads, length)).astype(float)
        yield {"x": x, "index": rng.integers(0, buckets, x.shape), "buckets": buckets}


register(
    Exercise(
        "mean_by_head",
        reference=mean_by_head,
        cases=_batches,
        starter=_faulty_mean(apart=False, repeats=False),
        hints=[
            "Print `targets` and `counts`. Which values should they hold for the worked case?",
            "Bucket 1 of head 0 and bucket 0 of head 1 must not have the same target.",
            "`counts[targets] += 1` reads all the old counts first, then writes. What happens to "
            "a target that appears twice?",
        ],
        explanation=(
            "Each head needs `buckets` places of its own, so head `h` starts at `h * buckets`. "
            "And `+=` through an index array adds only once to a repeated target, for counts just "
            "as for sums."
        ),
        mistakes={
            "The heads are apart now. But no count is ever more than 1.": (
                _faulty_mean(apart=True, repeats=False)
            ),
            "The counts are right now. But the heads still use the same targets.": (
                _faulty_mean(apart=False, repeats=True)
            ),
        },
    )
)


def centred_grad(dy: np.ndarray, index: np.ndarray) -> np.ndarray:
    return dy - ops.scatter_mean(dy, index)[index]


def _clouds(rng: np.random.Generator) -> Iterator[Case]:
    yield {"dy": np.array([[1.0], [5.0], [3.0]]), "index": np.array([0, 1, 0])}
    for points, features, voxels in [(4, 2, 2), (5, 3, 7), (6, 2, 1), (11, 3, 5)]:
        dy = rng.integers(-9, 10, (points, features)).astype(float)
        yield {"dy": dy, "index": rng.integers(0, voxels, points)}


def _own_part(dy: np.ndarray, index: np.ndarray) -> np.ndarray:
    return dy - dy / np.bincount(index)[index, None]


register(
    Exercise(
        "centred_grad",
        reference=centred_grad,
        cases=_clouds,
        hints=[
            "`x` reaches `y` on two paths: directly, and through the means. Add the two gradients.",
            "Reading `means[index]` is a gather. Its gradient is a scatter: each bucket receives "
            "the sum of `dy` over its rows.",
            "That sum then goes back through the mean: divide by the count, and gather. What is a "
            "sum divided by its count?",
        ],
        explanation=(
            "The direct path gives `dy`. On the other path, `dy` is summed into the buckets, "
            "divided by the counts and gathered again, which is each bucket's mean of `dy`. So the "
            "backward pass centres `dy` exactly as the forward pass centres `x`."
        ),
        mistakes={
            "That treats the means as constants. They depend on `x` too.": lambda dy, index: dy,
            "A point moves its voxel's mean, and so the `y` of every point there, not only its "
            "own. Sum `dy` over the voxel.": _own_part,
            "That skips the way back through the gather. `scatter_mean_grad` needs one row for "
            "each voxel, but `dy` has one for each point.": (
                lambda dy, index: dy - ops.scatter_mean_grad(dy, index)
            ),
            "The means are subtracted, so their path has a minus sign.": (
                lambda dy, index: 2 * dy - centred_grad(dy, index)
            ),
            "That is the path through the means. `x` also reaches `y` directly.": (
                lambda dy, index: centred_grad(dy, index) - dy
            ),
            "The sum of `dy` must still go back through the mean: divide it by the count.": (
                lambda dy, index: dy - (index[:, None] == index) @ dy
            ),
            "That divides by the count twice. The way back through a gather is a sum, not a "
            "mean.": lambda dy, index: (
                dy - ops.scatter_mean_grad(ops.scatter_mean(dy, index), index)
            ),
            "That is the mean of all rows. Each voxel has its own.": (
                lambda dy, index: dy - dy.mean(axis=0)
            ),
        },
    )
)
