"""The launch that goes to a chip."""

from typing import Any

from IPython.display import display

from opsviz import arguments
from opsviz.asc.trace import Trace
from opsviz.draw import palette
from opsviz.exercises.result import Miss
from opsviz.lessons.your_own_operator.sweep import Judgement, waiting
from opsviz.lessons.your_own_operator.trial import Call, Parts
from opsviz.words import say


def checked_trace(
    maths: Any, tiler: Any, kernel: Any, *, rows: int, width: int, cores: int, ub_bytes: int
) -> Trace | None:
    """The trace of one call, if it agrees with the maths. Otherwise it shows what is missing."""
    parts, sizes = Parts(maths, tiler, kernel), Call(rows, width, cores, ub_bytes)._asdict()
    call = Call(*(arguments.whole(name, size, 1) for name, size in sizes.items()))
    outcome = waiting(parts) or parts.run(call)
    if isinstance(outcome, Trace):
        return outcome
    if isinstance(outcome, Miss):
        title = say("✗ Not ready for a chip")
        outcome = Judgement(title, outcome.sentence, outcome.picture, palette.BAD)
    display(outcome)
    return None
