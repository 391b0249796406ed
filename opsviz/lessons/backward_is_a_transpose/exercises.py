"""Lesson 03: backward passes of linear operators."""

from collections.abc import Callable, Iterator

import numpy as np

from opsviz.exercises.attempt import Case
from opsviz.exercises.checker import Exercise, register

register(
    Exercise(
        "transpose_by_hand",
        reference=[8, -5, 0, 14],
        hints=[
            "Write A with one row for each output. Its first row is `[1, -1, 0, 0]`.",
            "`dx[i]` is column i of A, multiplied by dy and summed. Which outputs read `x[0]`?",
        ],
        explanation=(
            "`x[0]` is read twice, so it collects `5 + 3 = 8`. `x[1]` has the weight −1 and gets "
            "−5. Nothing reads `x[2]`, so it gets 0. `x[3]` has the weight 2 and gets `2 * 7 = 14`."
        ),
        mistakes={
            "`y[2]` reads `x[0]` too. The two gradients add up.": [5, -5, 0, 14],
            "`y[2]` has replaced the gradient from `y[0]`. The two add up.": [3, -5, 0, 14],
            "Backward does not undo the weight 2. It multiplies by it.": [8, -5, 0, 3.5],
            "`x[3]` has the weight 2, on the way back as well.": [8, -5, 0, 7],
            "A weight keeps its sign: raising `x[1]` lowers `y[0]`.": [8, 5, 0, 14],
        },
    )
)


def owned_dx(dy: np.ndarray, index: np.ndarray, start: int, stop: int) -> np.ndarray:
    return np.array([dy[index == i].sum() for i in range(start, stop)])


def _lookups(rng: np.random.Generator) -> Iterator[Case]:
    chosen = [([1, 0], 0, 2), ([1, 0, 1], 0, 2), ([3, 0, 3, 2], 1, 4), ([0, 5, 0], 2, 4)]
    drawn = [(rng.integers(0, 9, 14).tolist(), *cells) for cells in ((0, 4), (4, 7), (7, 10))]
    for index, start, stop in chosen + drawn:
        dy = (rng.permutation(len(index)) - 1) * 3 + 0.5
        yield {"dy": dy, "index": np.array(index), "start": start, "stop": stop}
    yield {"dy": np.array([0.0, -2, 0, 5]), "index": np.array([1, 1, 2, 0]), "start": 0, "stop": 3}


def _combined(combine: Callable[[np.ndarray], float]) -> Callable[..., np.ndarray]:
    def gradient(dy: np.ndarray, index: np.ndarray, start: int, stop: int) -> np.ndarray:
        return np.array([combine(dy[index == i]) if i in index else 0 for i in range(start, stop)])

    return gradient


def _no_lower_check(dy: np.ndarray, index: np.ndarray, start: int, stop: int) -> np.ndarray:
    dx = np.zeros(stop - start)
    np.add.at(dx, index[index < stop] - start, dy[index < stop])
    return dx


register(
    Exercise(
        "owned_lookup_gradient",
        reference=owned_dx,
        cases=_lookups,
        hints=[
            "Row j of A has a single 1, in column `index[j]`. What does column i look like?",
            "Loop over your own cells i. `index == i` marks the outputs that read `x[i]`.",
        ],
        explanation=(
            "Column i has a 1 wherever `index == i`, so `dx[i]` is the sum of those values of dy. "
            "Notice the price of owning: every core must search the whole of `index`. Lesson 15 "
            "weighs that against atomic adds."
        ),
        mistakes={
            "A cell that is read twice keeps only its last gradient. (NumPy's `dx[index] += dy` "
            "does this too.)": _combined(lambda values: values[-1]),
            "The forward pass takes no mean, so every weight is 1.": _combined(np.mean),
            "These are the cells from 0 on. Yours begin at `start`.": (
                lambda dy, index, start, stop: owned_dx(dy, index, 0, stop - start)
            ),
            "An index below `start` belongs to another core. Skip it: a negative position counts "
            "from the end of your cells.": _no_lower_check,
            "Return your own cells only: the first value is `dx[start]`.": (
                lambda dy, index, start, stop: owned_dx(dy, index, 0, stop)
            ),
        },
    )
)


def filter_backward(dy: np.ndarray, w: np.ndarray) -> np.ndarray:
    dx = np.zeros(len(dy) + len(w) - 1)
    for i in range(len(dx)):
        for k in range(len(w)):
            j = i - k
            if 0 <= j < len(dy):
                dx[i] += w[k] * dy[j]
    return dx


def _faulty_filter(direction: int) -> Callable[..., np.ndarray]:
    def backward(dy: np.ndarray, w: np.ndarray) -> np.ndarray:
        dx = np.zeros(len(dy) + len(w) - 1)
        for i, k in np.ndindex(len(dx), len(w)):
            if (j := i + direction * k) < len(dy):
                dx[i] += w[k] * dy[j]
        return dx

    return backward


def _filters(rng: np.random.Generator) -> Iterator[Case]:
    for outputs, weights in [(3, 1), (2, 2), (4, 2), (3, 3), (7, 4)]:
        yield {"dy": rng.permutation(outputs) + 1.0, "w": 10.0 ** np.arange(weights)}
    yield {"dy": rng.normal(size=6), "w": rng.normal(size=5)}
    yield {"dy": np.array([2.0, 0, -3]), "w": np.array([-1.0, 0, 4])}


register(
    Exercise(
        "filter_backward",
        reference=filter_backward,
        cases=_filters,
        starter=_faulty_filter(+1),
        hints=[
            "`y[j]` reads `x[j + k]` with the weight `w[k]`. If that cell is `x[i]`, what is j?",
            "Once j is right, it can leave dy at either end. What does Python do with `dy[-1]`?",
        ],
        explanation=(
            "From `i = j + k` follows `j = i - k`: the transpose walks through the weights in the "
            "opposite direction. And a gather must ask whether that output exists, at both ends."
        ),
        mistakes={
            "The direction is right now. But near the start, j is negative and reads the end of "
            "dy.": _faulty_filter(-1),
            "`dy[0]` is never used. A j of 0 is inside dy.": (
                lambda dy, w: filter_backward(np.append(0, dy[1:]), w)
            ),
            "The weights are mirrored. `w[0]` joins `dy[i]` to `dx[i]`.": (
                lambda dy, w: filter_backward(dy, w[::-1])
            ),
        },
    )
)
