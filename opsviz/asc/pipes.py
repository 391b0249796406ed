"""A core's three pipes run side by side. This file knows which of their steps are in order.

Each pipe has a *vector clock*: for every pipe, the last of its steps that is surely over before
this pipe's next step begins. A flag or a queue carries a copy of one pipe's clock to another.
"""

from typing import NamedTuple

import numpy as np

from opsviz.asc.records import Index
from opsviz.chip import BLOCK_BYTES

PIPES = ("MTE2", "V", "MTE3")


class Clock(NamedTuple):
    MTE2: int = -1
    V: int = -1
    MTE3: int = -1
    work: int = 0  # the place on the timeline, in bytes


class Pipes:
    def __init__(self) -> None:
        self.clocks = dict.fromkeys((*PIPES, "S"), Clock())
        # For each pipe and each block of UB, the last step that wrote it, or touched it at all.
        self.written = self.touched = np.empty((len(PIPES), 0), np.int32)

    def reach(self, ub_bytes: int) -> None:
        more = ub_bytes // BLOCK_BYTES + 1 - self.written.shape[1]
        never = np.full((len(PIPES), more), -1, np.int32)
        self.written = np.concatenate([self.written, never], axis=1)
        self.touched = np.concatenate([self.touched, never], axis=1)

    def issue(self, pipe: str, step: int, work: int) -> int:
        """Put a step on a pipe, and say where on the timeline it starts."""
        clock = self.clocks[pipe]
        if work:
            self.clocks[pipe] = clock._replace(**{pipe: step}, work=clock.work + work)
        return clock.work

    def wait(self, pipe: str, clock: Clock) -> None:
        """The scalar unit hands out all steps, so when it waits every pipe does."""
        for waiter in self.clocks if pipe == "S" else [pipe]:
            self.clocks[waiter] = Clock(*map(max, self.clocks[waiter], clock))

    def touch(self, pipe: str, where: Index, writes: bool) -> list[int]:
        """Note that a pipe's newest step touches bytes of UB. Returns the steps it may overtake."""
        if isinstance(where, slice):
            blocks: Index = slice(where.start // BLOCK_BYTES, -(-where.stop // BLOCK_BYTES))
        else:
            blocks = np.unique(where // BLOCK_BYTES)
        clock, own = self.clocks[pipe], PIPES.index(pipe)
        rivals = (self.touched if writes else self.written)[:, blocks].max(axis=1, initial=-1)
        self.touched[own, blocks] = clock[own]
        if writes:
            self.written[own, blocks] = clock[own]
        return [step for step, over in zip(rivals.tolist(), clock, strict=False) if step > over]
