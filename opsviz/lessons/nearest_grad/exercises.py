"""Lesson 07: the gradient of nearest-neighbour resizing."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from opsviz.exercises.attempt import Case
from opsviz.exercises.checker import Exercise, register

register(
    Exercise(
        "nearest_send_back",
        reference=([3, 3, 9, 6], [10, 0, 20, 0, 0]),
        parts=["`dx_enlarged`", "`dx_shrunk`"],
        hints=[
            "First list the source of each output, `j * inputs // outputs`.",
            "From 4 to 6 the sources are 0, 0, 1, 2, 2, 3. Raise `x[0]` a little: which outputs "
            "rise, and by how much?",
            "From 5 to 2, raise `x[1]` a little. Does any output change?",
        ],
        explanation=(
            "From 4 to 6 the sources are 0, 0, 1, 2, 2, 3, so `dx` is `[1 + 2, 3, 4 + 5, 6]`. From "
            "5 to 2 they are 0 and 2. No other pixel affects `y`, so the others get 0."
        ),
        mistakes={
            "Each copy moves as much as its source does, so the gradients add. Take no mean.": (
                [1.5, 3, 4.5, 6],
                [10, 0, 20, 0, 0],
            ),
            "Those are the sources of exact mode. Plain mode looks from the left edge.": (
                [1, 5, 4, 11],
                [0, 10, 0, 20, 0],
            ),
            "The first is right. In the second, `y[1]` looks at 2.5, which lies in `x[2]`.": (
                [3, 3, 9, 6],
                [10, 0, 0, 20, 0],
            ),
            "The first is right. But shrinking takes no mean, so neighbours get no part.": (
                [3, 3, 9, 6],
                [4, 4, 6, 8, 8],
            ),
            "The first is right. But `dx` has a value for every pixel of `x`, read or not.": (
                [3, 3, 9, 6],
                [10, 20],
            ),
            "The first is right. But the second stretches `dy`. Only a source gets a gradient.": (
                [3, 3, 9, 6],
                [10, 10, 10, 20, 20],
            ),
        },
    )
)


def exact_edges(inputs: int, outputs: int) -> list[int]:
    return [math.ceil(i * outputs / inputs - 0.5) for i in range(inputs + 1)]


def _sizes(rng: np.random.Generator) -> Iterator[Case]:
    chosen = [(2, 3), (3, 4), (2, 5), (3, 7), (5, 2), (6, 3), (4, 8), (4, 1), (1, 5), (8, 11)]
    for inputs, outputs in [*chosen, *rng.integers(2, 14, (8, 2)).tolist()]:
        yield {"inputs": inputs, "outputs": outputs}


def _edges_by(whole: Callable[[float], int]) -> Callable[[int, int], list[int]]:
    return lambda inputs, outputs: [whole(i * outputs / inputs) for i in range(inputs + 1)]


register(
    Exercise(
        "nearest_exact_edges",
        reference=exact_edges,
        cases=_sizes,
        hints=[
            "Output j copies pixel i when `i <= (j + 0.5) * inputs / outputs < i + 1`.",
            "Solve the left inequality for j. The edge is the first whole j that satisfies it.",
            "Multiply by `outputs / inputs` first, and only then move the half to the other side.",
        ],
        explanation=(
            "`i <= (j + 0.5) * inputs / outputs` means `j >= i * outputs / inputs - 0.5`, and the "
            "first whole j is the ceiling of that. The half is half a pixel of `y`."
        ),
        mistakes={
            "These are the plain edges. The half pixel is missing.": _edges_by(math.ceil),
            "The half has the wrong sign: it is added to j, so it is taken from the edge.": (
                _edges_by(lambda edge: math.ceil(edge + 0.5))
            ),
            "Nearly. A centre that lies exactly on a boundary belongs to the later pixel, so an "
            "edge of 1.5 must become 1.": _edges_by(lambda edge: math.floor(edge + 0.5)),
            "`round` sends a tie to the even number. Here a tie must always go down.": (
                _edges_by(round)
            ),
            "The half is half a pixel of `y`, so take it away after you multiply.": (
                lambda n, m: [math.ceil((i - 0.5) * m / n) for i in range(n + 1)]
            ),
            "The last edge is missing: `inputs` runs have `inputs + 1` edges.": (
                lambda *sizes: exact_edges(*sizes)[:-1]
            ),
        },
    )
)


def grad_by_factor(dy: np.ndarray, inputs: int, factor: float) -> list[float]:
    dx = []
    for i in range(inputs):
        first = math.ceil(i * factor)
        end = math.ceil((i + 1) * factor)
        dx.append(dy[first:end].sum())
    return dx


def _faulty_grad(from_sizes: bool, equal_runs: bool) -> Callable[..., list[float]]:
    def grad(dy: np.ndarray, inputs: int, factor: float) -> list[float]:
        copies = len(dy) / inputs if from_sizes else factor
        edges = [math.ceil(i * copies) for i in range(inputs + 1)]
        ends = [first + math.ceil(copies) for first in edges] if equal_runs else edges[1:]
        return [dy[edges[i] : ends[i]].sum() for i in range(inputs)]

    return grad


def _factors(rng: np.random.Generator) -> Iterator[Case]:
    for inputs, factor in [
        (2, 2),
        (2, 1.5),
        (3, 1.625),
        (4, 0.5),
        (7, 0.375),
        (5, 2.75),
        (9, 1.75),
    ]:
        dy = rng.permutation(int(inputs * factor)) + 1.0
        yield {"dy": dy, "inputs": inputs, "factor": factor}
    yield {"dy": np.array([-3, 1, 0, 2.5, -4, 1.5]), "inputs": 4, "factor": 1.5}


register(
    Exercise(
        "nearest_grad_by_factor",
        reference=grad_by_factor,
        cases=_factors,
        starter=_faulty_grad(from_sizes=True, equal_runs=True),
        hints=[
            "Print `first` and `end` for the failing case. Is any value of `dy` used twice?",
            "Runs differ in length. Where one ends, the next must start.",
            "The length of `dy` was rounded down, so it cannot give the factor back.",
        ],
        explanation=(
            "The forward pass stepped by the factor, so the edges must come from the factor too. "
            "And a run ends at the next pixel's edge: with a fixed length, runs overlap. A last "
            "edge beyond `dy` does no harm here, because a slice stops at the end."
        ),
        mistakes={
            "The runs no longer overlap. But they come from the sizes, not from `factor`.": (
                _faulty_grad(from_sizes=True, equal_runs=False)
            ),
            "The runs start in the right places. But they all have one length, so they overlap.": (
                _faulty_grad(from_sizes=False, equal_runs=True)
            ),
            "That is the step. The edges lie in `dy`, so multiply by the factor.": (
                lambda dy, inputs, factor: grad_by_factor(dy, inputs, 1 / factor)
            ),
        },
    )
)
