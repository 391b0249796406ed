"""Placing a core's steps on a timeline: each begins when all that it waits for is over."""

from opsviz.asc.core.records import PIPES, Step


def place(steps: list[Step]) -> None:
    """A step is as long as its bytes of work."""
    free = dict.fromkeys((*PIPES, "S"), 0)
    for step in steps:
        step.start = max(free[step.pipe], *(steps[n].stop for n in step.after if n >= 0), 0)
        step.stop = free[step.pipe] = step.start + step.work
