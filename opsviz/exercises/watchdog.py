"""Stops code that never ends. Signals would not work on Windows, so a thread does it."""

import ctypes
import threading
import time
from collections.abc import Callable
from typing import Any

PATIENCE_SECONDS = 3.0
# Computing time is what counts, so that a busy machine fails nobody. This catches code that sleeps.
WAITING_FACTOR = 10


class Endless(BaseException):
    """Not an `Exception`, so that `except Exception` in the stopped code lets it through."""


def in_time(work: Callable[[], Any]) -> Any:
    """The result of `work()`. Raises `Endless` inside it once it has used up its time."""
    worker, running, ended = ctypes.c_ulong(threading.get_ident()), True, threading.Event()
    cpu_deadline = time.process_time() + PATIENCE_SECONDS
    deadline = time.monotonic() + PATIENCE_SECONDS * WAITING_FACTOR

    def watch() -> None:
        # Again and again, as a bare `except` may swallow it.
        while not ended.wait(0.05) and running:
            if time.process_time() > cpu_deadline or time.monotonic() > deadline:
                ctypes.pythonapi.PyThreadState_SetAsyncExc(worker, ctypes.py_object(Endless))

    watcher = threading.Thread(target=watch, daemon=True)
    try:
        watcher.start()
        return work()
    finally:
        running = False  # first, as no exception can arrive during a plain assignment
        ended.set()
        watcher.join()  # so that a late one arrives here, and not in the caller
