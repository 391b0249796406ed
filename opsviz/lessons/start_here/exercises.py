"""Lesson 00: a first exercise, to show how they all work."""

from opsviz.exercises.checker import Exercise, register

register(
    Exercise(
        "first_gradient",
        reference=4,
        hints=[
            "A 2×2 window has four cells, so each received a quarter. How many has a 3×3 window?",
            "The mean of nine cells rises by 1/9 when one of them rises by 1.",
        ],
        explanation=(
            "A 3×3 window holds nine cells. Each has a weight of 1/9 in the mean, so each "
            "receives `36 / 9 = 4`."
        ),
        mistakes={
            "That is all of dy. It would be right for a sum, but a mean also divides.": 36,
            "You divided by the side of the window. Divide by its number of cells.": 12,
            "That is the weight of one cell. Multiply it by dy, which is 36.": 1 / 9,
            "A quarter was right for four cells. This window has more.": 9,
            "The forward pass divides by the number of cells, and so does the backward pass.": 324,
        },
    )
)
