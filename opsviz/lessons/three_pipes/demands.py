"""What lesson 21 asks of a kernel, beyond a right result."""

from collections import Counter
from itertools import pairwise

from opsviz.asc import PipeID
from opsviz.asc.core.records import Step
from opsviz.asc.trace import Trace
from opsviz.exercises.result import Miss
from opsviz.tiling.splits import ceil_div
from opsviz.words import say


def uses_the_pipes(trace: Trace) -> Miss | None:
    for step in _steps(trace):
        if step.call == "set_value":
            return Miss(
                say(
                    "The result is right, but `set_value` on {place} writes one element at a "
                    "time, and uses none of the three pipes. Use copies and vector calls.",
                    place=step.place,
                )
            )
    return None


def never_stops_all_pipes(trace: Trace) -> Miss | None:
    """A barrier before all the work, or after it, holds nothing up."""
    for core in range(trace.cores):
        steps = trace.steps(core)
        working = [step.number for step in steps if step.work] or [0]
        for step in steps[working[0] : working[-1]]:
            if step.call == "sync_all" or (
                step.call == "pipe_barrier" and step.operands[0] is PipeID.PIPE_ALL
            ):
                sentence = say(
                    "The result is right, but {place} stops all three pipes. Hold up only the "
                    "pipe that has to wait.",
                    place=step.place,
                )
                return Miss(sentence, trace.show_timeline(core, in_bytes=True))
    return None


def keeps_to_the_tile(trace: Trace, tile: int) -> Miss | None:
    for step in _steps(trace):
        if step.pipe != "V" and step.work > 4 * tile:
            return Miss(
                say(
                    "The result is right, but {place} copies {count} elements at once. Work in "
                    "tiles of {tile}, since a large `x` would not fit in UB.",
                    place=step.place,
                    count=step.work // 4,
                    tile=tile,
                )
            )
    return None


def overlaps(trace: Trace, n: int, tile: int) -> Miss | None:
    if n > tile and trace.span() == sum(step.work for step in trace.steps()):
        sentence = say("The result is right, but no two pipes ever work at once.")
        return Miss(sentence, trace.show_timeline(in_bytes=True))
    return None


def adds_atomically(trace: Trace) -> Miss | None:
    if any(access.mode == "add" for step in trace.steps() for access in step.accesses):
        return None
    return Miss(
        say("The result is right, but the atomic adds are gone. Keep them, and order them.")
    )


def goes_through_queues(trace: Trace) -> Miss | None:
    deques = Counter(step.pipe for step in trace.steps() if step.call == "deque")
    if deques["V"] < len(_copies(trace, "MTE2")) or deques["MTE3"] < len(_copies(trace, "MTE3")):
        return Miss(
            say(
                "The result is right, but not every tile goes through the queues. Hand each one "
                "to V through a `VECIN` queue, and to MTE3 through a `VECOUT` queue."
            )
        )
    return None


def has_no_queue(trace: Trace) -> Miss | None:
    if any(step.call == "enque" for step in trace.steps()):
        return Miss(say("The result is right, but a queue sets its flags. Here, set them by hand."))
    return None


def uses_both_halves(trace: Trace, n: int, tile: int) -> Miss | None:
    if n > tile and len({step.operands[0].start for step in _copies(trace, "MTE2")}) < 2:
        sentence = say(
            "The result is right, but every tile lands in the same place. Use both halves."
        )
        return Miss(sentence, trace.show_timeline(in_bytes=True))
    return None


def has_a_second_buffer(trace: Trace) -> Miss | None:
    buffers = Counter(buffer.name for buffer in trace.buffers())
    for step in trace.steps() if _pauses(trace) else ():
        if step.call == "enque" and buffers[queue := step.operands[0].memory.name] == 1:
            sentence = say(
                "The result is right, but MTE2 has to pause, because `{queue}` has one buffer. "
                "The number in `TQue` is only its depth: how many tensors may be queued at once.",
                queue=queue,
            )
            return Miss(sentence, trace.show_timeline(in_bytes=True))
    return None


def fills_ub(trace: Trace, ub_bytes: int) -> Miss | None:
    if 2 * sum(buffer.size for buffer in trace.buffers()) <= ub_bytes:
        sentence = say(
            "The result is right, but half of UB or more is unused. Make the tile larger."
        )
        return Miss(sentence, trace.show_buffers())
    return None


def never_pauses(trace: Trace) -> Miss | None:
    for core in range(trace.cores):
        if _pauses(trace, core):
            sentence = say("The result is right, but MTE2 has to pause between its copies.")
            return Miss(sentence, trace.show_timeline(core, in_bytes=True))
    return None


def shares_the_tiles(trace: Trace, n: int, tile: int) -> Miss | None:
    tiles = ceil_div(n, trace.cores * tile)
    if any(trace.writes("y", core).sum() > tiles * tile for core in range(trace.cores)):
        sentence = say("The result is right, but one core has more than its share of the tiles.")
        return Miss(sentence, trace.show_cells("y"))
    return None


def _steps(trace: Trace) -> list[Step]:
    return [step for core in range(trace.cores) for step in trace.steps(core)]


def _copies(trace: Trace, pipe: str, core: int = 0) -> list[Step]:
    return [step for step in trace.steps(core) if step.pipe == pipe and step.work]


def _pauses(trace: Trace, core: int = 0) -> bool:
    return any(one.stop < after.start for one, after in pairwise(_copies(trace, "MTE2", core)))
