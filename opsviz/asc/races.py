"""Two cores race if, between two barriers, they touch the same global bytes and one writes.

Nothing here depends on which core ran first: it looks only at who touched what.
"""

from collections.abc import Iterator
from typing import NamedTuple

from opsviz.asc.records import Access, Array, Buffer, Fault, Step
from opsviz.words import spanned

VERBS = {"read": "reads", "write": "writes", "add": "adds atomically to"}


class Touch(NamedTuple):
    start: int
    stop: int
    step: Step
    access: Access


def races(accesses: list[tuple[Step, Access]]) -> Iterator[Fault]:
    """Sweep along the addresses, comparing each touch with earlier ones that reach it."""
    # For each line: the touch that reaches furthest, and the furthest by any other core.
    furthest: dict[tuple, list[Touch]] = {}
    for touch in sorted(_touches(accesses), key=lambda touch: touch.start):
        for leaders in furthest.values():
            if rival := next((rival for rival in leaders if _race(touch, rival)), None):
                yield _fault(touch, rival)
        leaders = furthest.setdefault((touch.step.source, touch.step.line, touch.access.mode), [])
        first, *rest = sorted([*leaders, touch], key=lambda touch: -touch.stop)
        leaders[:] = [first, *(other for other in rest if other.step.core != first.step.core)][:2]


def _race(touch: Touch, earlier: Touch) -> bool:
    both_harmless = touch.access.mode == earlier.access.mode != "write"
    return earlier.stop > touch.start and earlier.step.core != touch.step.core and not both_harmless


def _touches(accesses: list[tuple[Step, Access]]) -> Iterator[Touch]:
    """Arrays that share no bytes with a written one cannot be in a race."""
    written = {access.memory for _, access in accesses if access.mode != "read"}
    arrays = {access.memory for _, access in accesses}
    at_risk = {array for array in arrays if any(_overlap(array, other) for other in written)}
    for step, access in accesses:
        if access.memory in at_risk:
            base = access.memory.address
            for start, stop in access.intervals():
                yield Touch(base + start, base + stop, step, access)


def _overlap(one: Array | Buffer, other: Array | Buffer) -> bool:
    return one.address < other.address + other.size and other.address < one.address + one.size


def _fault(one: Touch, other: Touch) -> Fault:
    """The fault is the writer's. Of two writers, it is the core with the higher number."""
    blame = {"read": 0, "add": 1, "write": 2}
    other, one = sorted((one, other), key=lambda touch: (blame[touch.access.mode], touch.step.core))
    array, size = one.access.memory, one.access.dtype.sizeof()
    start = max(one.start, other.start) - array.address
    stop = min(one.stop, other.stop) - array.address
    also = "also " * (one.access.mode == other.access.mode)
    sentence = (
        f"Core {one.step.core} {VERBS[one.access.mode]} "
        f"{spanned('element', range(start // size, -(-stop // size)))} of {array.name}, which core "
        f"{other.step.core} {also}{VERBS[other.access.mode]} on {other.step.place}, "
        "and nothing orders them."
    )
    return Fault("race", sentence, one.step, one.access, other.step, other.access)
