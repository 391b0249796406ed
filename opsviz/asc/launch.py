"""Running the cores: one after another, each as far as its next barrier.

Races are looked for afterwards, among all that the cores touched, so their order does not matter.
"""

import sys
import threading
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any

import numpy as np

from opsviz.asc.core import SOURCE, Core, Halt, Launch, running
from opsviz.asc.races import races
from opsviz.asc.records import Fault, KernelFault, Log


class Runner:
    """Runs one core from its first line to its last."""

    def __init__(self, launch: Launch, index: int, body: Callable[[], None]) -> None:
        self.launch, self.index, self.body = launch, index, body
        self.log, self.state = Log(), "ready"

    def advance(self) -> None:
        token = running.set(Core(self.launch, self.index, self.log, self.barrier))
        try:
            with np.errstate(all="ignore"):
                self.body()
            self.state = "finished"
        except Halt:
            self.state = "halted"
        except KernelFault:
            raise
        except Exception as error:
            raise ValueError(f"{_learners_line(error)}, on core {self.index}: {error}") from None
        finally:
            running.reset(token)

    def barrier(self) -> None:
        """A lone core waits for nobody."""

    def close(self) -> None:
        pass


class PausingRunner(Runner):
    """Python can pause a function at a barrier only if it has a thread. One runs at a time."""

    def __init__(self, launch: Launch, index: int, body: Callable[[], None]) -> None:
        super().__init__(launch, index, body)
        self.go, self.stopped = threading.Semaphore(0), threading.Semaphore(0)
        self.thread = threading.Thread(target=self._work, daemon=True)
        self.error: BaseException | None = None

    def advance(self) -> None:
        if self.state == "ready":
            self.thread.start()
        else:
            self.go.release()
        while not self.stopped.acquire(timeout=0.1):  # Windows cannot interrupt an endless wait.
            pass
        if self.error:
            raise self.error

    def barrier(self) -> None:
        self.state = "waiting"
        self.stopped.release()
        self.go.acquire()
        if self.launch.over:
            raise Halt

    def close(self) -> None:
        self.go.release()
        if self.thread.is_alive():
            self.thread.join()

    def _work(self) -> None:
        try:
            super().advance()
        except BaseException as error:
            self.error = error
        self.stopped.release()


def run_cores(launch: Launch, body: Callable[[], None], has_barrier: bool) -> list[Log]:
    pauses = has_barrier and 1 < launch.cores <= launch.chip.vector_cores
    runners = [(PausingRunner if pauses else Runner)(launch, i, body) for i in range(launch.cores)]
    try:
        while _round(launch, runners):
            pass
    finally:
        launch.over = True
        for runner in runners:
            runner.close()
    return [runner.log for runner in runners]


def _round(launch: Launch, runners: list[Runner]) -> bool:
    """Take every core to its next barrier or its end. Returns whether the barrier opens."""
    for runner in runners:
        runner.advance()
    waiting = {
        runner.index: runner.log.steps[-1] for runner in runners if runner.state == "waiting"
    }
    gone = [runner.index for runner in runners if runner.state == "finished"]
    if waiting and gone:
        sentence = (
            f"This sync_all waits for every core, but core {gone[0]} ends without reaching it."
        )
        launch.report(Fault("deadlock", sentence, waiting[min(waiting)], waiting=waiting))
    for fault in races(launch.global_accesses):
        launch.report(fault)
    launch.global_accesses.clear()
    return len(waiting) == len(runners)


def counting_turns(launch: Launch, body: Callable[[], None]) -> Callable[[], None]:
    """With no source, a while loop cannot be made to count itself: watch for jumps back."""

    def on_call(frame: FrameType, event: str, _: Any) -> Any:
        previous = -1

        def on_line(frame: FrameType, event: str, _: Any) -> Any:
            nonlocal previous
            if event == "line" and frame.f_lasti <= previous:
                launch.count_step()
            previous = frame.f_lasti
            return on_line

        return on_line if SOURCE in frame.f_globals else None

    def watched() -> None:
        before = sys.gettrace()
        sys.settrace(on_call)
        try:
            body()
        finally:
            sys.settrace(before)

    return watched


def _learners_line(error: Exception) -> str:
    frames = traceback.walk_tb(error.__traceback__)
    places = [f.f_globals[SOURCE].locate(line) for f, line in frames if SOURCE in f.f_globals]
    if len(places) > 1:
        return f"{places[-1]} (called from {places[0]})"
    return places[0] if places else "at the end of the kernel"
