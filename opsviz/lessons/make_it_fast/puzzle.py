"""A kernel puzzle whose goal is an estimated time."""

import math
from dataclasses import dataclass

from opsviz.asc.pictures.timeline import microseconds
from opsviz.exercises.checker import Outcomes, Overall
from opsviz.exercises.kernel_puzzle import KernelPuzzle
from opsviz.words import say

SLACK = 1.15


@dataclass(repr=False, eq=False, kw_only=True)
class SpeedPuzzle(KernelPuzzle):
    """The kernel must be right on every case. Only the last is timed."""

    @property
    def goal(self) -> float:
        return math.ceil(10 * SLACK * self._solved[-1].microseconds) / 10

    def verdict(self, outcomes: Outcomes) -> Overall:
        timed = outcomes(len(self._cases) - 1)
        trace = timed.value.trace
        own, goal = microseconds(trace.microseconds), microseconds(self.goal)
        if passed := trace.microseconds <= self.goal:
            sentence = say(
                "It is right, and its estimate of {own} meets the goal of {goal}.",
                own=own,
                goal=goal,
            )
            sentence = f"{sentence} {self.explanation}"
        else:
            sentence = say(
                "It is right, but its estimate is {own}, and the goal is {goal}.",
                own=own,
                goal=goal,
            )
        return Overall(passed, sentence, trace.show_time(), timed.printed)
