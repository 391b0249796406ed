"""An exercise whose answer is a kernel: it must give the right result, with no fault."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from opsviz import kernels
from opsviz.asc.kernel import Kernel
from opsviz.asc.trace import Trace
from opsviz.exercises.attempt import Case, attempt, describe, has_gap
from opsviz.exercises.checker import Exercise
from opsviz.exercises.compare import difference, shown
from opsviz.exercises.result import Fault, Result

LAUNCH = ("cores", "chip")


class Run(NamedTuple):
    """One launch: its trace and the arguments afterwards, or why it stopped."""

    trace: Trace | None
    after: Mapping[str, Any]
    error: str
    printed: str


Runs = Callable[[int], Run]


@dataclass(repr=False, eq=False, kw_only=True)
class KernelPuzzle(Exercise):
    """A case holds `cores`, perhaps `chip`, and the kernel's arguments in order.

    Each function below is given, by name, those of them that it has parameters for.

    - `expected`: the arguments before the run -> {array: what it must hold afterwards}, by plain
      NumPy. Other arrays must not change, except those in `scratch`.
    - `demand`: (`trace`, ...) -> a Fault if the kernel misses this puzzle's point.
    - `goal`: the bytes of traffic to aim for. By default, each touched element moves once.
    - `picture`: `trace` -> what to show of a kernel that passes, on the case `shown_case`.
    """

    expected: Callable[..., Mapping[str, np.ndarray]]
    scratch: tuple[str, ...] = ()
    demand: Callable[..., Fault | None] | None = None
    goal: Callable[..., int] = lambda trace: trace.least_bytes
    picture: Callable[[Trace], Any] = lambda trace: trace.show()
    shown_case: int = -1
    tolerance: float = 1e-5

    def check(self, answer: Any) -> Result:
        if not isinstance(answer, Kernel):
            advice = "write `@asc.jit` above it, and pass its name with no brackets"
            sentence = f"`{shown(answer)}` is not a kernel: {advice}."
            blank = answer is None or answer is ...
            return self._not_attempted() if blank else Result(self.name, "failed", sentence)
        if has_gap(answer):
            return self._not_attempted()
        runs = self._runs_of(answer)
        for number, case in enumerate(self._cases):
            if fault := self._judge(runs(number), case):
                return self._failed(runs, number, fault)
        return self._passed([runs(number) for number in range(len(self._cases))])

    def _runs_of(self, kernel: Any) -> Runs:
        """A case's number -> the kernel's run on it, launched once and only if asked for."""
        return cache(lambda number: launch(kernel, self._cases[number]))

    def _judge(self, run: Run, case: Case) -> Fault | None:
        if run.trace is None:
            return Fault(run.error)
        if faults := run.trace.faults:
            first, others = faults[0], sorted({f.kind for f in faults} - {faults[0].kind})
            also = f" Also found: {', '.join(others)}." if others else ""
            place = f"on core {first.core}, {first.step.place}"
            return Fault(f"Fault `{first.kind}` {place}.{also}", run.trace.show_fault(0))
        wanted = _call(self.expected, case)
        for name, before in case.items():
            if isinstance(before, np.ndarray) and name not in self.scratch:
                right = np.asarray(wanted.get(name, before)).reshape(before.shape)
                if fault := difference(run.after[name], right, self.tolerance):
                    sentence = fault.sentence.replace("The result", f"`{name}`")
                    cells = list(run.trace.arrays)[_arrays(case).index(name)]
                    # If every cell was written, who wrote it explains less than the values do.
                    gaps = name not in wanted or not run.trace.writes(cells).all()
                    return Fault(sentence, run.trace.show_cells(cells) if gaps else fault.picture)
        return _call(self.demand, {**case, "trace": run.trace}) if self.demand else None

    def _missed(self, run: Run, case: Case) -> str:
        """Which demand a run without a fault misses, leaving out the numbers."""
        fault = self._judge(run, case) if run.trace and not run.trace.faults else None
        return re.sub(r"[\d,.]+|`.*?`", "", fault.sentence) if fault else ""

    def _failed(self, runs: Runs, number: int, fault: Fault) -> Result:
        case = self._cases[number]
        inputs = ", ".join(f"{name} = {_outline(value)}" for name, value in case.items())
        result = Result(
            self.name, "failed", fault.sentence, inputs, fault.picture, "", runs(number).printed
        )
        if self.starter and self._is_untouched(runs, number):
            symptom = f"The kernel still behaves as it was handed out. {fault.sentence}"
            return replace(result, status="not attempted yet", sentence=symptom)
        mistakes = {why: self._runs_of(wrong) for why, wrong in self.mistakes.items()}
        known = (why for why, wrong in mistakes.items() if self._acts_like(runs, wrong, number))
        return replace(result, mistake=next(known, ""))

    def _is_untouched(self, runs: Runs, failing: int) -> bool:
        """A new call or a larger buffer is an attempt, even if the symptoms stay."""
        handed_out = self._runs_of(self.starter)
        same_calls = _doings(runs(failing)) == _doings(handed_out(failing))
        return same_calls and self._acts_like(runs, handed_out, failing)

    def _acts_like(self, runs: Runs, other: Runs, failing: int) -> bool:
        # The failing case first: it tells most kernels apart.
        for number in sorted(range(len(self._cases)), key=lambda number: number != failing):
            own, theirs = runs(number), other(number)
            if _symptoms(own) != _symptoms(theirs):
                return False
            case = self._cases[number]
            if number == failing and self._missed(own, case) != self._missed(theirs, case):
                return False
            results = (name for name in _arrays(own.after) if name not in self.scratch)
            if not all(self._same(own.after[name], theirs.after[name]) for name in results):
                return False
        return True

    def _passed(self, runs: list[Run]) -> Result:
        traces = [run.trace for run in runs if run.trace]
        moved = sum(trace.total_bytes for trace in traces)
        pairs = zip(self._cases, traces, strict=True)
        goal = sum(_call(self.goal, {**case, "trace": trace}) for case, trace in pairs)
        verdict = "which meets the goal of" if moved <= goal else "so try next for the goal of"
        sentence = (
            f"Right on all {len(runs)} cases, with no fault. "
            f"In all they moved {moved:,} bytes, {verdict} {goal:,}. {self.explanation}"
        )
        run = runs[self.shown_case]
        picture = self.picture(traces[self.shown_case])
        return Result(self.name, "passed", sentence, picture=picture, printed=run.printed)


def launch(kernel: Any, case: Case) -> Run:
    """Run a kernel on a copy of the case. Arguments go by position, so their names are free."""

    def traced(*values: Any) -> tuple[Trace, dict[str, Any]]:
        after = dict(zip(case, values, strict=True))
        options = {name: after[name] for name in LAUNCH if name in after}
        given = [value for name, value in after.items() if name not in LAUNCH]
        return kernels.trace(kernel, *given, **options), after

    tried = attempt(traced, case)
    if tried.error:
        plain = isinstance(tried.error, ValueError)
        error = (
            f"The kernel did not run: {tried.error}" if plain else describe(tried.error, kernel.fn)
        )
        return Run(None, {}, error, tried.printed)
    trace, after = tried.value
    return Run(trace, after, "", tried.printed)


def _symptoms(run: Run) -> object:
    """What a run looks like from outside, whatever the kernel's names and line numbers."""
    if run.trace is None:
        return re.sub(r".*on core \d+: ", "", run.error)
    faults = {(fault.kind, fault.core, fault.step.call) for fault in run.trace.faults}
    return faults, run.trace.bytes_read.tolist(), run.trace.bytes_written.tolist()


def _doings(run: Run) -> object:
    trace = run.trace
    return trace and (
        [(step.call, step.start) for core in range(trace.cores) for step in trace.steps(core)],
        [buffer.size for buffer in trace.buffers()],
    )


def _arrays(case: Case) -> list[str]:
    return [name for name, value in case.items() if isinstance(value, np.ndarray)]


def _outline(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"{value.dtype}[{', '.join(map(str, value.shape))}]"
    return shown(value)


def _call(function: Callable[..., Any], values: Mapping[str, Any]) -> Any:
    return function(**{name: values[name] for name in inspect.signature(function).parameters})
