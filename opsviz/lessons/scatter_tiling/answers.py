"""Lesson 15: the answers to its predictions, kept out of the cells that ask."""

import numpy as np

from opsviz import draw
from opsviz.words import say

WHY_ORDER = say("Near 10⁸, float32 numbers are 8 apart, so a 1 that is added there is lost.")


def show_race(sums: np.ndarray, index: np.ndarray) -> draw.Picture:
    why = say(
        "{kept:.0f} of {adds}. Cores that add to one bucket in the same round all read the same "
        "old sum, so only one of their adds is kept.",
        kept=sums.sum(),
        adds=len(index),
    )
    return draw.show(why, sums=sums, sums_wanted=np.bincount(index))
