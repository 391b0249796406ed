"""Lesson 09: bilinear positions, weights and gradients."""

from collections.abc import Callable, Iterator

import numpy as np

from opsviz.exercises.attempt import Case
from opsviz.exercises.checker import Exercise, register
from opsviz.ops import BilinearAxis

register(
    Exercise(
        "bilinear_one_pixel",
        reference=(48.0, 50.0),
        tolerance=1e-4,
        parts=["the value where the edges meet", "the value with aligned corners"],
        hints=[
            "The steps are 4 / 10 and 3 / 9. Where does each put output 4?",
            "Both positions lie between x[1] = 30 and x[2] = 90. How far along?",
        ],
        explanation=(
            "Where the edges meet, the position is `4.5 * 0.4 - 0.5 = 1.3`, and "
            "`0.7 * 30 + 0.3 * 90 = 48`. With aligned corners it is `4 * 3 / 9`, a third of the "
            "way from 30 to 90, which gives 50."
        ),
        mistakes={
            "Those are the right values in the other order.": (50, 48),
            "The first position is not `4 * 0.4`: measure from the centres of pixels.": (66, 50),
            "`4.5 * 0.4` is measured from the edge of x, half a pixel before position 0.": (78, 50),
            "The weights are swapped. The nearer pixel gets the larger one.": (72, 70),
            "Aligned corners count gaps, not pixels: the step is 3 / 9, not 4 / 10.": (48, 66),
        },
    )
)


def row_grad(dy: np.ndarray, samples: np.ndarray, inputs: int) -> np.ndarray:
    dx = np.zeros(inputs)
    for gradient, position in zip(dy, samples, strict=True):
        left = int(position)
        fraction = position - left
        dx[left] += (1 - fraction) * gradient
        dx[min(left + 1, inputs - 1)] += fraction * gradient
    return dx


def _faulty_grad(fault: str) -> Callable[..., np.ndarray]:
    def grad(dy: np.ndarray, samples: np.ndarray, inputs: int) -> np.ndarray:
        left, fraction = samples.astype(int), samples % 1
        right = left + 1 if fault == "dropped" else np.minimum(left + 1, inputs - 1)
        fraction = 1 - fraction if fault == "swapped" else fraction
        dx = np.zeros(inputs + 1)
        for pixels, parts in ((left, (1 - fraction) * dy), (right, fraction * dy)):
            if fault == "repeated":
                dx[pixels] += parts
            else:
                np.add.at(dx, pixels, parts)
        return dx[:inputs]

    return grad


def _in_integers(dy: np.ndarray, samples: np.ndarray, inputs: int) -> np.ndarray:
    dx = np.zeros(inputs, int)
    for gradient, position in zip(dy, samples, strict=True):
        dx[int(position)] += (1 - position % 1) * gradient
        dx[min(int(position) + 1, inputs - 1)] += position % 1 * gradient
    return dx


def _rows(rng: np.random.Generator) -> Iterator[Case]:
    for inputs, outputs, aligned in [
        (2, 4, False),
        (3, 5, True),
        (1, 3, False),
        (8, 3, False),
        (5, 13, False),
        (7, 10, True),
    ]:
        samples = BilinearAxis(inputs, outputs, aligned, dtype="float64").coordinates()
        yield {"dy": 4.0 * (rng.permutation(outputs) - 1), "samples": samples, "inputs": inputs}


register(
    Exercise(
        "bilinear_row_grad",
        reference=row_grad,
        cases=_rows,
        hints=[
            "Start from zeros. Output `j` read two pixels, so `dy[j]` goes back to those two.",
            "The pixel `int(position)` gets `1 - fraction` of it, and the next gets `fraction`.",
            "After the last pixel there is no next one. Who was read in its place?",
        ],
        explanation=(
            "This is the forward loop with the reads turned into additions. It is a scatter: "
            "several outputs add to one pixel, so it needs `+=`. Past the end, both parts go to "
            "the last pixel, and no gradient is lost."
        ),
        mistakes={
            "The weights are swapped. The nearer pixel gets the larger part.": (
                _faulty_grad("swapped")
            ),
            "The part that falls past the end is lost. It belongs to the last pixel.": (
                _faulty_grad("dropped")
            ),
            "`dx[indices] += ...` adds only once to a repeated index. Loop, or use `np.add.at`.": (
                _faulty_grad("repeated")
            ),
            "An array of integers cuts off every fraction. Start from `np.zeros(inputs)`.": (
                _in_integers
            ),
        },
    )
)


def step_of(inputs: int, outputs: int, align_corners: bool, factor: float | None) -> float:
    if align_corners:
        return (inputs - 1) / (outputs - 1) if outputs > 1 else 0
    if factor:
        return 1 / factor
    return inputs / outputs


def _faulty_step(inverts: bool, corners_first: bool) -> Callable[..., float]:
    def step(inputs: int, outputs: int, align_corners: bool, factor: float | None) -> float:
        if factor and not (corners_first and align_corners):
            return 1 / factor if inverts else factor
        return step_of(inputs, outputs, align_corners, None)

    return step


def _calls(rng: np.random.Generator) -> Iterator[Case]:
    sizes = [(2, 2.0), (3, 1.5), (4, 0.25), (5, 0.5), (7, 0.5), (int(rng.integers(11, 20)), 2.3)]
    for inputs, factor in sizes:
        for aligned in (False, True):
            for given in (None, factor):
                yield {
                    "inputs": inputs,
                    "outputs": int(inputs * factor),
                    "align_corners": aligned,
                    "factor": given,
                }


register(
    Exercise(
        "bilinear_step",
        reference=step_of,
        cases=_calls,
        starter=_faulty_step(inverts=False, corners_first=False),
        hints=[
            "When an image grows, are the samples more or less than one pixel of x apart?",
            "With aligned corners, the last output samples the last pixel, whatever the factor.",
        ],
        explanation=(
            "A factor counts outputs for each input, and a step counts inputs for each output, so "
            "one is the reciprocal of the other. Aligned corners fix both ends, which leaves the "
            "factor nothing to decide: that test must come first."
        ),
        mistakes={
            "The factor is inverted now. But aligned corners must ignore it.": (
                _faulty_step(inverts=True, corners_first=False)
            ),
            "Aligned corners are right now. But a factor is not a step.": (
                _faulty_step(inverts=False, corners_first=True)
            ),
            "`inputs / outputs` equals `1 / factor` only if `inputs * factor` is whole.": (
                lambda inputs, outputs, aligned, factor: step_of(inputs, outputs, aligned, None)
            ),
        },
    )
)
