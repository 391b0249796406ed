"""Running the cores: one after another, each as far as its next barrier.

A core is a generator, which yields at a barrier. What the cores did to global memory is compared
afterwards, so their order does not matter.
"""

import traceback
from collections.abc import Callable, Iterator

import numpy as np

from opsviz.asc.core.cache import Caches
from opsviz.asc.core.races import races
from opsviz.asc.core.records import Fault, KernelFault, Log
from opsviz.asc.core.state import Core, Halt, Launch, running
from opsviz.asc.language.function import SOURCE
from opsviz.asc.language.source import Refused
from opsviz.words import say

Body = Callable[[], Iterator[None]]


def run_cores(launch: Launch, body: Body) -> list[Log]:
    logs, caches = [Log() for _ in range(launch.cores)], Caches()
    cores = [_life(launch, index, log, body) for index, log in enumerate(logs)]
    while True:
        with np.errstate(all="ignore"):
            states = [next(core) for core in cores]
        waiting = {i: logs[i].steps[-1] for i, state in enumerate(states) if state == "waiting"}
        if waiting and "finished" in states:
            gone = states.index("finished")
            sentence = say(
                "This barrier waits for every core, but core {gone} ends without reaching it.",
                gone=gone,
            )
            launch.report(Fault("deadlock", sentence, waiting[min(waiting)], waiting=waiting))
        touches, launch.touches = launch.touches, []
        for fault in races(touches):
            launch.report(fault)
        if not any(kind == "race" for kind, *_ in launch.faults):  # A race would be named twice.
            for fault in caches.faults(touches):
                launch.report(fault)
        if len(waiting) < launch.cores:
            return logs


def _life(launch: Launch, index: int, log: Log, body: Body) -> Iterator[str]:
    """One core. Yields "waiting" at each barrier, and at last "finished" or "halted"."""
    core, lines, state = Core(launch, index, log), body(), "waiting"
    while state == "waiting":
        token = running.set(core)
        try:
            next(lines)
        except StopIteration:
            state = "finished"
        except Halt:
            state = "halted"
        except KernelFault:
            raise
        except Exception as error:
            kind = type(error) if isinstance(error, Refused) else Refused
            raise kind(str(error), _place(error, index)) from None
        finally:
            running.reset(token)
        if launch.after_step and log.steps:
            launch.after_step(core)
        if state == "waiting":
            log.barriers.append(core.step.number)
            yield state
    for left_overs in core.left_overs if state == "finished" else ():
        for fault in left_overs(core):
            launch.report(fault)
    del core  # Its UB is no longer needed.
    yield state


def _place(error: Exception, core: int) -> str:
    frames = traceback.walk_tb(error.__traceback__)
    lines = [(f.f_globals[SOURCE], line) for f, line in frames if SOURCE in f.f_globals]
    places = [source.locate(line) for source, line in lines]
    if len(places) > 1:
        return say(
            "{last} (called from {first}), on core {core}",
            last=places[-1],
            first=places[0],
            core=core,
        )
    return say("{first}, on core {core}", first=places[0], core=core) if places else ""
