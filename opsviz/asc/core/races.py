"""Who touched the same global bytes between two barriers, with nothing to order them.

Two cores race if one of them writes. One core's copies need a flag or a barrier, as they do in UB.
Nothing here depends on which core ran first: it looks only at who touched what.
"""

import math
from collections.abc import Iterator

import numpy as np

from opsviz.asc.core.pipes import unordered
from opsviz.asc.core.records import Array, Buffer, Fault, Touch, fault_between
from opsviz.words import say, spanned


def races(touches: list[Touch]) -> Iterator[Fault]:
    touches = [touch for touch in touches if touch.access.mode != "clean"]
    written = {access.memory for _, access in touches if access.mode != "read"}
    arrays = {access.memory for _, access in touches}
    at_risk = {array for array in arrays if any(_overlap(array, other) for other in written)}
    for group in _neighbours([touch for touch in touches if touch.access.memory in at_risk]):
        if len(group) > 1 and any(touch.access.mode != "read" for touch in group):
            for touch, earlier in _clashes(group):
                if touch.step.core != earlier.step.core:
                    yield _race(touch, earlier)
                elif (
                    touch.step is not earlier.step
                    and touch.step.pipe != "S"
                    and not touch.step.follows(earlier.step)
                ):
                    yield unordered(touch, earlier)


def _overlap(one: Array | Buffer, other: Array | Buffer) -> bool:
    return one.address < other.address + other.size and other.address < one.address + one.size


def _start(touch: Touch) -> int:
    return touch.access.memory.address + touch.access.span.start


def _stop(touch: Touch) -> int:
    return touch.access.memory.address + touch.access.span.stop


def _neighbours(touches: list[Touch]) -> Iterator[list[Touch]]:
    """Groups whose addresses interleave. A touch can clash only within its group."""
    group: list[Touch] = []
    reach = 0
    for touch in sorted(touches, key=_start):
        if _start(touch) >= reach:
            yield group
            group = []
        group.append(touch)
        reach = max(reach, _stop(touch))
    yield group


def _clashes(group: list[Touch]) -> Iterator[tuple[Touch, Touch]]:
    """Replay the touches on a shadow of the memory, whose cells remember who was there.

    There is a shadow for each way of touching. A cell keeps the highest rank: that of the
    lowest core, and of that core's steps the latest.
    """
    ranked = sorted(group, key=lambda touch: (-touch.step.core, touch.step.number))
    spans = [touch.access.touched() for touch in ranked]
    inside = [(t.access.memory.address, s) for t, s in zip(ranked, spans, strict=True) if s]
    base = min((address + span.start for address, span in inside), default=0)
    size = max((address + span.stop for address, span in inside), default=0) - base
    unit = math.gcd(*(span.grain(base - address) for address, span in inside))
    shadows: dict[tuple[str, str], np.ndarray] = {}
    for rank in sorted(range(len(ranked)), key=lambda rank: ranked[rank].step.core):
        if not (span := spans[rank]):
            continue
        touch = ranked[rank]
        mode, offset = touch.access.mode, base - touch.access.memory.address
        for (other_mode, _), shadow in shadows.items():
            if mode != other_mode or mode == "write":
                array, index = span.cells(shadow, offset, unit)
                if highest := int(array[index].max()):
                    yield touch, ranked[highest - 1]
        if (mode, touch.step.pipe) not in shadows:
            shadows[mode, touch.step.pipe] = np.zeros(size // unit, np.int32)
        array, index = span.cells(shadows[mode, touch.step.pipe], offset, unit)
        array[index] = np.maximum(array[index], rank + 1)


def _race(one: Touch, other: Touch) -> Fault:
    """The fault is the writer's. Of two writers, it is the core with the higher number."""
    blame = {"read": 0, "write": 2}
    other, one = sorted((one, other), key=lambda t: (blame.get(t.access.mode, 1), t.step.core))
    array, core, rival, place = one.access.memory, one.step.core, other.step.core, other.step.place
    both = one.access.span.shared(other.access.span, other.access.memory.address - array.address)
    cells = spanned("element", range(*one.access.elements(both.start, both.stop)))
    sentence = (
        say(
            "Core {core} writes {cells} of {name}, which core {rival} reads on {place}, and "
            "nothing orders them.",
            core=core,
            cells=cells,
            name=array.name,
            rival=rival,
            place=place,
        )
        if other.access.mode == "read"
        else say(
            "Core {core} writes {cells} of {name}, which core {rival} also writes on {place}, and "
            "nothing orders them.",
            core=core,
            cells=cells,
            name=array.name,
            rival=rival,
            place=place,
        )
    )
    return fault_between("race", sentence, one, other)
