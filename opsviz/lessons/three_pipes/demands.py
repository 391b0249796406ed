"""What lesson 21 asks of a kernel, beyond a right result."""

from collections import Counter
from itertools import pairwise

from opsviz.asc.trace import Trace
from opsviz.exercises.result import Miss
from opsviz.tiling.splits import ceil_div


def only_flags(trace: Trace) -> Miss | None:
    calls = Counter(step.call for step in trace.steps())
    if calls["pipe_barrier"] or calls["sync_all"]:
        sentence = "The result is right, but this stops all three pipes. Use only flags or queues."
        return Miss(sentence, trace.show_timeline())
    if calls["set_flag"] > calls["wait_flag"]:
        return Miss("The result is right, but a flag is still set at the end. Wait for each one.")
    return None


def overlaps_with_only_flags(trace: Trace, n: int, tile: int) -> Miss | None:
    if n > tile and trace.span() == sum(step.work for step in trace.steps()):
        sentence = "The result is right, but no two pipes ever work at once."
        return Miss(sentence, trace.show_timeline())
    return only_flags(trace)


def copies_in_without_a_pause(trace: Trace) -> Miss | None:
    for core in range(trace.cores):
        steps = trace.steps(core)
        copies = [step for step in steps if step.pipe == "MTE2" and step.work]
        if any(one.stop < after.start for one, after in pairwise(copies)):
            sentence = "The result is right, but MTE2 has to pause between its copies."
            return Miss(sentence, trace.show_timeline(core))
    return None


def fills_ub_without_a_pause(trace: Trace, ub_bytes: int) -> Miss | None:
    if 2 * sum(buffer.size for buffer in trace.buffers()) <= ub_bytes:
        sentence = "The result is right, but half of UB or more is unused. Make the tile larger."
        return Miss(sentence, trace.show_buffers())
    return copies_in_without_a_pause(trace)


def keeps_all_cores_busy(trace: Trace, n: int, tile: int) -> Miss | None:
    tiles = ceil_div(n, trace.cores * tile)
    if any(trace.writes("y", core).sum() > tiles * tile for core in range(trace.cores)):
        sentence = "The result is right, but one core has more than its share of the tiles."
        return Miss(sentence, trace.show_cells("y"))
    return copies_in_without_a_pause(trace)
