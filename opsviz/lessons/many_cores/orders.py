"""The answer to lesson 20's prediction, kept out of the cell that asks for it."""

from collections import Counter
from itertools import permutations

import numpy as np

from opsviz.words import say


def after_atomic_adds(*values: float) -> str:
    """What one float32 cell holds, for every order in which the values may arrive."""
    ends = Counter(np.cumsum(order, dtype=np.float32)[-1] for order in permutations(values))
    counts = say(", and ").join(
        say("{count} give `{end:g}`", count=count, end=end) for end, count in sorted(ends.items())
    )
    return say(
        "The cores can arrive in {total} orders: {counts}.", total=ends.total(), counts=counts
    )
