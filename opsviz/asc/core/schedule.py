"""Placing steps on a timeline: each begins when its pipe is free and all that it waits for is over.

What a step costs is a `Tariff`, so the same scheduler counts bytes or estimates microseconds.
"""

import heapq
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from opsviz.asc.core.records import PIPES, Log, Step

UNPLACED = -1.0


class Cost(NamedTuple):
    busy: float  # how long the step holds its pipe
    delay: float = 0  # how much later its result is there
    shared: float = 0  # how long it holds the way to global memory, which all cores share


class Tariff(NamedTuple):
    cost: Callable[[Step], Cost]
    issue: float = 0  # what the scalar unit spends on each call
    cores_a_cube: int = 1


class Timeline(NamedTuple):
    """For each step of one core: when it starts, when it frees its pipe, and when it is over."""

    starts: list[float]
    frees: list[float]
    stops: list[float]


class _Core:
    def __init__(self, log: Log) -> None:
        self.timeline = Timeline(*([UNPLACED] * len(log.steps) for _ in range(3)))
        self.free = dict.fromkeys((*PIPES, "S"), 0.0)
        # Each pipe's steps, with the scalar unit's latest own step before each.
        self.streams: dict[str, deque[tuple[Step, int]]] = {pipe: deque() for pipe in self.free}
        scalar = -1
        for step in log.steps:
            self.streams[step.pipe].append((step, scalar))
            scalar = step.number if step.pipe == "S" else scalar
        self.idle, self.barriers = set(self.free), set(log.barriers)

    def ready(self, issue: float) -> list[tuple[float, str]]:
        """The idle pipes whose next step can now be placed, and when that step starts."""
        found, stops = [], self.timeline.stops
        for pipe in [pipe for pipe in self.idle if self.streams[pipe]]:
            step, scalar = self.streams[pipe][0]
            waits = [stops[number] for number in (scalar, *step.after) if number >= 0]
            if UNPLACED not in waits:
                issued = (stops[scalar] if scalar >= 0 else 0) + issue * (step.number - scalar - 1)
                found.append((max(self.free[pipe], issued, *waits), pipe))
                self.idle.remove(pipe)
        return found


def schedule(logs: list[Log], tariff: Tariff) -> list[Timeline]:
    cores, shared_free, cubes_free = list(map(_Core, logs)), 0.0, [0.0] * len(logs)
    due: list[tuple[float, int, str]] = []
    at_barrier: list[tuple[float, int]] = []

    def place(index: int, pipe: str, start: float, free: float, stop: float) -> None:
        core = cores[index]
        step, _ = core.streams[pipe].popleft()
        for times, time in zip(core.timeline, (start, free, stop), strict=True):
            times[step.number] = time
        core.free[pipe] = free
        core.idle.add(pipe)
        wake(index)

    def wake(index: int) -> None:
        for start, pipe in cores[index].ready(tariff.issue):
            heapq.heappush(due, (start, index, pipe))

    for index in range(len(cores)):
        wake(index)
    while due or at_barrier:
        if not due:  # Every core that will come to the barrier is there.
            arrived, at_barrier = at_barrier, []
            opens = max(arrived)[0] + tariff.issue
            for _, index in arrived:
                place(index, "S", opens - tariff.issue, opens, opens)
            continue
        start, index, pipe = heapq.heappop(due)
        step = cores[index].streams[pipe][0][0]
        if step.number in cores[index].barriers:
            at_barrier.append((start, index))
            continue
        (busy, delay, shared), cube = tariff.cost(step), index // tariff.cores_a_cube
        if pipe == "CUBE":
            start = max(start, cubes_free[cube])
        free = start + busy
        if shared:
            shared_free = max(shared_free, start) + shared
            free = max(free, shared_free)
        if pipe == "CUBE":
            cubes_free[cube] = free
        place(index, pipe, start, free, free + delay)
    return [core.timeline for core in cores]
