"""Lesson 13: rounding error in long sums."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from opsviz.exercises.attempt import Case
from opsviz.exercises.checker import Exercise, register
from opsviz.exercises.compare import shown
from opsviz.exercises.result import Miss
from opsviz.exercises.slips import edited
from opsviz.kernels.summing import tree_sum
from opsviz.tiling.batch_norm.layout import fold_width
from opsviz.words import say

register(
    Exercise(
        "stalled_quarters",
        reference=(512, 64),
        parts=["the float16 sum", "the bfloat16 sum"],
        hints=[
            "A sum of ones stops where the gap becomes 2. What gap stops a sum of quarters?",
            "Dividing by 4 changes only the power of two. The significant bits stay the same.",
        ],
        explanation=(
            "The sum stops where the gap is twice the addend, here 0.5. That is after the same "
            "2,048 or 256 additions as before: changing the scale of the data gains nothing."
        ),
        mistakes={
            "Those are the limits for ones. A smaller addend is lost sooner.": (2048, 256),
            "Where the gap is 0.25, adding 0.25 is still exact. Go on until it doubles.": (256, 32),
            "The sum stops sooner: a tie is enough, where 0.25 is exactly half a gap.": (1024, 128),
            "2,500 is the true sum, but the running sum does not get that far.": (2500, 2500),
            "bfloat16 has fewer significant bits, so it stops first.": (64, 512),
        },
    )
)


def fold_once(chunks: list[int]) -> list[int]:
    width = 1
    while 2 * width < len(chunks):
        width *= 2
    return [sum(chunks[place::width]) for place in range(width)]


def _chunk_lists(rng: np.random.Generator) -> Iterator[Case]:
    for count in (3, 5, 6, 2, 4, 1, 7, 8, 9, 13, 33):
        yield {"chunks": rng.integers(1, 50, count).tolist()}
    yield {"chunks": [0, -3, 5, 0, 0, 2, -5, -8, 0, -1]}


def _left_over_to_first(chunks: list[int]) -> list[int]:
    width = fold_width(len(chunks))
    return [chunks[0] + sum(chunks[width:]), *chunks[1:width]]


register(
    Exercise(
        "fold_to_power_of_two",
        reference=fold_once,
        cases=_chunk_lists,
        hints=[
            "Find P first: start at 1, and double it while the double is still below the length.",
            "Value `i` is `chunks[i]`, plus `chunks[i + P]` if the list is that long.",
        ],
        explanation=(
            "P is at least half the length, so `chunks[place::width]` holds one chunk or two. "
            "The fold therefore costs each chunk one addition at most."
        ),
        mistakes={
            "P is strictly below the length, so 2 chunks fold into 1 value, and 4 into 2.": (
                lambda chunks: chunks if len(chunks).bit_count() == 1 else fold_once(chunks)
            ),
            "The chunks from P on are lost. Add them onto the first ones.": (
                lambda chunks: chunks[: fold_width(len(chunks))]
            ),
            "All the extra chunks land on value 0, which is a running sum again. Chunk `i + P` "
            "belongs to value `i`.": _left_over_to_first,
        },
    )
)


def slope_of(dy: np.ndarray, x_hat: np.ndarray) -> np.float16:
    terms = dy.astype(np.float32) * x_hat.astype(np.float32)
    total = tree_sum(terms)
    return np.float16(total / len(terms))


LATE_WIDENING = "dy.astype(np.float32) * x_hat", "(dy * x_hat)"
EARLY_ROUNDING = "tree_sum(terms)", "np.float16(tree_sum(terms))"


def _large_gradients(rng: np.random.Generator) -> Iterator[Case]:
    x = rng.normal(size=3000)
    for dy, x_hat in [
        ([2, 0, 5, 2, 6], [-1.5, -0.5, 0, 0.5, 1.5]),
        ([-30000, 30000, -30000, 30000], [-1, 1, -1, 1]),
        ([40000, 0, 0, 0, 48000], [-1.5, -0.5, 0, 0.5, 1.5]),
        ([6, 2, -5, 0, -2], [-1.5, -0.5, 0, 0.5, 1.5]),
        ([0, 0], [-1, 1]),
        (40 * x + rng.normal(size=len(x)), x),
        (x / 5000, x),
    ]:
        yield {"dy": np.array(dy, np.float16), "x_hat": np.array(x_hat, np.float16)}


def _judge_slope(slope: Any, dy: np.ndarray, x_hat: np.ndarray) -> Miss | None:
    exact = np.mean(dy.astype(float) * x_hat.astype(float))
    if not abs(float(slope) - exact) <= 1e-3 * abs(exact):
        return Miss(
            say(
                "The result is `{slope}`; it should be about {exact:.5g}.",
                slope=shown(slope),
                exact=exact,
            )
        )
    if np.asarray(slope).dtype != np.float16:
        return Miss(say("The value is right, but the result should be a `np.float16`."))
    return None


register(
    Exercise(
        "widen_first_round_last",
        reference=slope_of,
        cases=_large_gradients,
        judge=_judge_slope,
        starter=edited(slope_of, *LATE_WIDENING, *EARLY_ROUNDING),
        hints=[
            "float16 ends at 65,504. Which values on the way to the answer are larger than that?",
            "In which type is `dy * x_hat` computed? The `.astype` comes only after it.",
        ],
        explanation=(
            "Widen before the first operation and round after the last. A product or a total can "
            "be too large for float16 even when the inputs and the answer all fit."
        ),
        mistakes={
            "The products are safe now. But the total is rounded to float16 before the division.": (
                edited(slope_of, *EARLY_ROUNDING)
            ),
            "The total is safe now. But the products are made in float16, and widened too late.": (
                edited(slope_of, *LATE_WIDENING)
            ),
            "Dividing first avoids `inf`, but now small values round to 0 in float16. Widen "
            "first.": lambda dy, x_hat: tree_sum(dy / len(dy) * x_hat),
        },
    )
)
