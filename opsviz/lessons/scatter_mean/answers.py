"""Lesson 14: the answer to its prediction, kept out of the cell that asks."""

import numpy as np

from opsviz import draw
from opsviz.words import say


def show_attempt(x: np.ndarray, index: np.ndarray, attempt: np.ndarray) -> draw.Picture:
    why = say(
        "9, not 12. NumPy reads all six old sums, adds, and then writes: the last write wins."
    )
    return draw.show(why, x=x, index=index[:, None], sums_wrong=attempt)
