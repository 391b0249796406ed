"""A core's pipes run side by side. This file knows which of their steps are in order.

Each pipe has a *vector clock*: for every pipe, the last of its steps that is surely over before
this pipe's next step begins. A flag or a queue carries a copy of one pipe's clock to another.
Even one pipe's own copies may overlap in time. Only V's steps are kept in order, by the compiler
(核内同步/关键特性说明.md, table 1).
"""

from opsviz.asc.core.records import LANE, PIPES, Clock, Fault, Step, Touch, fault_between
from opsviz.words import say

START: Clock = (-1,) * len(PIPES)


def including(clock: Clock, lane: int, number: int) -> Clock:
    return (*clock[:lane], number, *clock[lane + 1 :])


class Pipes:
    def __init__(self) -> None:
        self.clocks = dict.fromkeys((*PIPES, "S"), START)
        self.newest = list(START)
        # (a pipe, whether it writes) -> its latest touch of each span of UB, the oldest first
        self.touches: dict[tuple[str, bool], dict[object, Touch]] = {}

    def signal(self, pipe: str) -> Clock:
        """What is over when a flag from this pipe arrives."""
        if pipe == "S":
            return self.clocks[pipe]
        return including(self.clocks[pipe], LANE[pipe], self.newest[LANE[pipe]])

    def finish(self, step: Step) -> Clock:
        """Note a step whose work was not known when it began. Returns what is over when it is."""
        self.newest[LANE[step.pipe]] = step.number
        return ending(step)

    def wait(self, pipe: str, clock: Clock) -> None:
        """The scalar unit hands out all steps, so when it waits every pipe does."""
        for waiter in self.clocks if pipe == "S" else (pipe,):
            self.clocks[waiter] = tuple(map(max, self.clocks[waiter], clock))

    def rivals(self, touch: Touch) -> list[Touch]:
        """Note a touch of UB. Returns unfinished ones that it clashes with, the latest first."""
        (step, access), found = touch, []
        span, writes = access.span, access.mode != "read"
        for (pipe, wrote), earlier in self.touches.items():
            if (writes or wrote) and not pipe == step.pipe == "V":
                over = step.after[LANE[pipe]]
                for rival in reversed(earlier.values()):
                    if rival.step.number <= over:
                        break
                    if span.shared(rival.access.span):
                        found.append(rival)
                        break
        if step.pipe != "S":
            own = self.touches.setdefault((step.pipe, writes), {})
            key = (span.starts, span.length) if isinstance(span.starts, range) else span
            own.pop(key, None)
            own[key] = touch
        return sorted(found, key=lambda rival: -rival.step.number) if found else found


def ending(step: Step) -> Clock:
    """What is over when this step is."""
    return including(step.after, LANE[step.pipe], step.number)


def unordered(touch: Touch, earlier: Touch) -> Fault:
    """Two steps of one core touch the same bytes, one writes, and nothing orders them."""
    pipe, other, place = touch.step.pipe, earlier.step.pipe, earlier.step.place
    name = touch.access.memory.name
    if pipe == other:  # PipeBarrier(ISASI).md
        sentence = say(
            "This copy writes bytes of {name} that the copy on {place} may still be writing, so "
            "either can land last. Put asc.pipe_barrier(asc.PipeID.PIPE_{pipe}) between them.",
            name=name,
            place=place,
            pipe=pipe,
        )
        return fault_between("overlap", sentence, touch, earlier)
    if touch.access.mode == "read":
        clash = say(
            "{pipe} reads {name} while {other} may still be writing it on {place}.",
            pipe=pipe,
            name=name,
            other=other,
            place=place,
        )
    elif earlier.access.mode == "read":
        clash = say(
            "{pipe} writes {name} while {other} may still be reading it on {place}.",
            pipe=pipe,
            name=name,
            other=other,
            place=place,
        )
    else:
        clash = say(
            "{pipe} writes {name} while {other} may still be writing it on {place}.",
            pipe=pipe,
            name=name,
            other=other,
            place=place,
        )
    cure = say(
        "Make {pipe} wait for {other}, with a flag, a queue or a barrier.", pipe=pipe, other=other
    )
    if pipe == "CUBE":
        cure = say("Put asc.pipe_barrier(asc.PipeID.PIPE_ALL) before the product.")
    return fault_between("missing_sync", f"{clash} {cure}", touch, earlier)
