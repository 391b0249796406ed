"""The scalar unit reaches global memory through a cache, which each core has to itself.

It holds whole lines of 64 bytes. A value that is set stays in its line until the line is cleaned
or the kernel ends, and then all 64 bytes go back. Copies and other cores pass the cache by.
The rules are those of Scalar读写数据.md and GlobalTensor/SetValue.md.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from opsviz.asc.core.records import Fault, Touch, fault_between
from opsviz.words import say

LINE_BYTES = 64


@dataclass
class Line:
    """One line in one core's cache. Each dict goes from a byte's address to who wrote it."""

    sets: dict[int, Touch] = field(default_factory=dict)  # here, but not in global memory
    missed: dict[int, Touch] = field(default_factory=dict)  # in global memory, but not here

    def used(self, touch: Touch, cells: list[int]) -> Iterator[Fault]:
        """Its own core gets or sets a value."""
        if touch.access.mode == "read":
            yield from [_old_copy(touch, self.missed[at]) for at in cells if at in self.missed][:1]
        else:
            yield from [_overwrites(touch, newer) for newer in [*self.missed.values()][:1]]
            self.sets |= dict.fromkeys(cells, touch)

    def passed_by(self, touch: Touch, cells: list[int]) -> Iterator[Fault]:
        """A copy, or another core, touches these bytes of the line."""
        if touch.access.mode == "read":
            unsent = [self.sets[at] for at in cells if at in self.sets]
            yield from [_not_out_yet(touch, setter) for setter in unsent[:1]]
        elif cells:
            yield from [_overwrites(setter, touch) for setter in [*self.sets.values()][:1]]
            self.missed |= dict.fromkeys(cells, touch)


class Caches:
    def __init__(self) -> None:
        self.cores: defaultdict[int, dict[int, Line]] = defaultdict(dict)  # core -> number -> line

    def faults(self, touches: list[Touch]) -> Iterator[Fault]:
        """Take in all that the cores did between two barriers."""
        if not self.cores and all(touch.step.pipe != "S" for touch in touches):
            return
        # To the other cores, a value that was cleaned out since the barrier may still be held.
        cleaned: defaultdict[tuple[int, int], Line] = defaultdict(Line)
        yield from self._within_each_core(touches, cleaned)
        holders = defaultdict(list)
        live = {(core, n): line for core, own in self.cores.items() for n, line in own.items()}
        for (core, number), line in (*cleaned.items(), *live.items()):
            holders[number].append((core, line))
        unsent = {n for n, lines in holders.items() if any(line.sets for _, line in lines)}
        for touch in touches:
            among = {"read": unsent, "clean": ()}.get(touch.access.mode, holders)
            for number in _numbers(touch, among):
                cells = _cells(touch, number)
                for core, line in holders[number]:
                    if core != touch.step.core:
                        yield from line.passed_by(touch, cells)

    def _within_each_core(
        self, touches: list[Touch], cleaned: dict[tuple[int, int], Line]
    ) -> Iterator[Fault]:
        copies: defaultdict[int, list[Touch]] = defaultdict(list)  # out of UB, perhaps unfinished
        for touch in touches:
            (step, access), own = touch, self.cores[touch.step.core]
            if access.mode == "clean":
                for number in _numbers(touch, own):
                    cleaned[step.core, number].sets |= own.pop(number).sets
            elif step.pipe != "S":
                copies[step.core] += [touch] * (access.mode != "read")
                for number in _numbers(touch, own):
                    yield from own[number].passed_by(touch, _cells(touch, number))
            elif access.touched():
                number = (access.memory.address + access.span.start) // LINE_BYTES
                line = own.setdefault(number, Line())
                for copy in reversed(copies[step.core]) if access.mode != "read" else ():
                    if step.follows(copy.step):
                        break
                    line.missed |= dict.fromkeys(_cells(copy, number), copy)
                yield from line.used(touch, _cells(touch, number))


def _numbers(touch: Touch, among: Collection[int]) -> list[int]:
    """Which of these lines the touch may reach."""
    address, span = touch.access.memory.address, touch.access.span
    first, last = (address + span.start) // LINE_BYTES, (address + span.stop - 1) // LINE_BYTES
    if last - first < len(among):
        return [number for number in range(first, last + 1) if number in among]
    return [number for number in among if first <= number <= last]


def _cells(touch: Touch, number: int) -> list[int]:
    """The addresses of the bytes that it touches in that line."""
    access, address = touch.access, touch.access.memory.address
    low = max(number * LINE_BYTES - address, access.low)
    high = min((number + 1) * LINE_BYTES - address, access.high)
    starts, length = access.span.starts, access.span.length
    if isinstance(starts, range):
        starts = starts[max((low - length - starts.start) // starts.step, 0) * (len(starts) > 1) :]
        starts = starts[: LINE_BYTES + 2]
    rows = (range(max(start, low), min(start + length, high)) for start in starts)
    return [address + at for row in rows for at in row]


def _overwrites(setter: Touch, other: Touch) -> Fault:
    core, rival, place = setter.step.core, other.step.core, other.step.place
    name = setter.access.memory.name
    if core == rival:
        sentence = say(
            "This value goes back to {name} with its whole cache line of {line_bytes} bytes, over "
            "what the copy on {place} writes there. Put data_cache_clean_and_invalid and a "
            "barrier between the two.",
            name=name,
            line_bytes=LINE_BYTES,
            place=place,
        )
    else:
        sentence = say(
            "Core {core}'s value goes back to {name} with its whole cache line of {line_bytes} "
            "bytes, over what core {rival} writes there on {place}. Give each core lines of its "
            "own, or copy the value out of UB.",
            core=core,
            name=name,
            line_bytes=LINE_BYTES,
            rival=rival,
            place=place,
        )
    return fault_between("stale_cache", sentence, setter, other)


def _not_out_yet(reader: Touch, setter: Touch) -> Fault:
    sentence = say(
        "This reads {name}, but the value from {place} may still be in the cache of core {core}. "
        "Call data_cache_clean_and_invalid after setting it.",
        name=reader.access.memory.name,
        place=setter.step.place,
        core=setter.step.core,
    )
    return fault_between("stale_cache", sentence, reader, setter)


def _old_copy(reader: Touch, writer: Touch) -> Fault:
    sentence = say(
        "This may get an old value of {name} from the cache, which took that line before core "
        "{core} wrote it on {place}. Call data_cache_clean_and_invalid before getting it.",
        name=reader.access.memory.name,
        core=writer.step.core,
        place=writer.step.place,
    )
    return fault_between("stale_cache", sentence, reader, writer)
