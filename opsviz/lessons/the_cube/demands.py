"""What lesson 26 asks of a kernel, beyond a right result."""

from collections.abc import Callable

import numpy as np

from opsviz.asc.core.records import Array
from opsviz.asc.trace import Trace
from opsviz.exercises.result import Miss
from opsviz.lessons.the_cube.helpers import STRIP
from opsviz.words import say

Demand = Callable[[Trace, Trace], Miss | None]


def on_the_cube(result: str) -> Demand:
    def demand(trace: Trace, solution: Trace) -> Miss | None:
        array = trace.arrays[_own(result, trace, solution)]
        for step in (step for core in range(trace.cores) for step in trace.steps(core)):
            writes = any(one.memory is array and one.mode != "read" for one in step.accesses)
            if writes and step.pipe != "CUBE":
                return Miss(
                    say(
                        "The result is right, but `{step.call}` on {step.place} writes it. Let "
                        "the cube compute it, with `iterate_all`.",
                        step=step,
                    )
                )
        return None

    return demand


def shared_out(result: str) -> Demand:
    def demand(trace: Trace, solution: Trace) -> Miss | None:
        own = _own(result, trace, solution)
        if np.array_equal(_by_cube(trace, own), _by_cube(solution, result)):
            return None
        sentence = say(
            "The result is right, but a core does not write exactly its own share, once."
        )
        return Miss(sentence, trace.show_cells(own))

    return demand


def wastes_no_block(trace: Trace, solution: Trace) -> Miss | None:
    if trace.cube_blocks > solution.cube_blocks:
        return Miss(
            say(
                "The result is right, but it takes {own:,} blocks, and "
                "{enough:,} are enough. Multiply all of a strip's rows in one "
                "product.",
                own=trace.cube_blocks,
                enough=solution.cube_blocks,
            )
        )
    return None


def weighs_once(trace: Trace, solution: Trace) -> Miss | None:
    if trace.writes(_own("slots", trace, solution)).max() > solution.writes("slots").max():
        return Miss(
            say(
                "The result is right, but the same weights are sent again. Send them once for "
                "each job, and use them for all its rows or planes."
            )
        )
    return None


def uses_vector_calls(trace: Trace) -> Miss | None:
    single = [step for step in trace.steps() if step.call == "set_value"]
    in_gm = [step for step in single if any(isinstance(a.memory, Array) for a in step.accesses)]
    for step in in_gm or single[STRIP:]:
        return Miss(
            say(
                "The result is right, but `set_value` on {place} writes one weight at a time. Let "
                "a vector call make a whole row.",
                place=step.place,
            )
        )
    return None


def _own(name: str, trace: Trace, solution: Trace) -> str:
    """Arguments go by position, so the learner may have another name for the array."""
    return dict(zip(solution.arrays, trace.arrays, strict=True))[name]


def _by_cube(trace: Trace, name: str) -> np.ndarray:
    """What each cube core wrote. In a mixed launch, either of its vector cores may ask for it."""
    writes = np.array([trace.writes(name, core).ravel() for core in range(trace.cores)])
    return writes[::2] + writes[1::2] if trace.kind == "mixed" else writes
