"""An exercise whose answer is a kernel: it must give the right result, with no fault."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from opsviz import kernels
from opsviz.asc.kernel import Kernel
from opsviz.asc.language.source import Refused
from opsviz.asc.trace import Trace
from opsviz.exercises.attempt import Case, attempt, describe
from opsviz.exercises.checker import Exercise, Outcome, Outcomes, Overall
from opsviz.exercises.compare import difference, shown
from opsviz.exercises.result import Miss
from opsviz.words import say

LAUNCH = ("cores", "chip")


class Launched(NamedTuple):
    """One launch: its trace and the arguments afterwards, or why it stopped."""

    trace: Trace | None
    after: Mapping[str, Any]
    error: BaseException | None
    printed: str


class Results(dict[str, np.ndarray]):
    """What a kernel left in its arrays, with its trace."""

    trace: Trace | None = None


@dataclass(repr=False, eq=False, kw_only=True)
class KernelPuzzle(Exercise):
    """A case holds `cores`, perhaps `chip`, and the kernel's arguments in order.

    Each function below is given, by name, those of them that it has parameters for.

    - `expected`: the arguments before the run -> {array: what it must hold afterwards}, by plain
      NumPy. Other arrays must not change, except those in `scratch`.
    - `demands`: each (`trace`, `solution`, ...) -> a Miss if the kernel misses a point of this
      puzzle. `solution` is the solution's trace on the same case.
    - `picture`: `trace` -> what to show of a kernel that passes, on the case `shown_case`.

    A kernel that passes is told its traffic, with the solution's as its goal.
    """

    expected: Callable[..., Mapping[str, np.ndarray]]
    scratch: tuple[str, ...] = ()
    demands: Sequence[Callable[..., Miss | None]] = ()
    picture: Callable[[Trace], Any] = lambda trace: trace.show()
    shown_case: int = -1
    tolerance: float = 1e-5

    def not_runnable(self, answer: Any) -> str:
        if isinstance(answer, Kernel):
            return ""
        return say(
            "`{answer}` is not a kernel: write `@asc.jit` above it, and pass its name with no "
            "brackets.",
            answer=shown(answer),
        )

    def outcome(self, answer: Any, number: int) -> Outcome:
        case = self._cases[number]
        run = launch(answer, case)
        miss = what_is_wrong(
            answer, run, case, _call(self.expected, case), self.tolerance, self.scratch
        )
        results = Results(
            {name: run.after[name] for name in _arrays(run.after) if name not in self.scratch}
        )
        results.trace = trace = run.trace
        if trace is None:
            return Outcome(
                results, miss, getattr(run.error, "reason", type(run.error)), run.printed
            )
        missed = None
        for demand in self.demands if not miss else ():
            if miss := _call(demand, {**case, "trace": trace, "solution": self._solved[number]}):
                missed = demand
                break
        faults = {(fault.kind, fault.core, fault.step.call) for fault in trace.faults}
        moved = trace.bytes_read.tolist(), trace.bytes_written.tolist()
        return Outcome(results, miss, (faults, moved, missed), run.printed)

    def verdict(self, outcomes: Outcomes) -> Overall:
        every = [outcomes(number) for number in range(len(self._cases))]
        cases, moved = len(every), sum(one.value.trace.total_bytes for one in every)
        goal = sum(trace.total_bytes for trace in self._solved)
        traffic = (
            say(
                "In all they moved {moved:,} bytes, which meets the goal of {goal:,}.",
                moved=moved,
                goal=goal,
            )
            if moved <= goal
            else say(
                "In all they moved {moved:,} bytes, so try next for the goal of {goal:,}.",
                moved=moved,
                goal=goal,
            )
        )
        sentences = [
            say("Right on all {cases} cases, with no fault.", cases=cases),
            traffic,
            self.explanation,
        ]
        if all(trace.has_estimate for trace in self._solved):  # Fewer bytes need not be faster.
            own = sum(one.value.trace.microseconds for one in every)
            if (ratio := own / sum(trace.microseconds for trace in self._solved)) > 1.25:
                sentences.insert(
                    2,
                    say(
                        "By our estimate they take {ratio:.1f} times as long as the solution.",
                        ratio=ratio,
                    ),
                )
        shown_one = every[self.shown_case]
        return Overall(
            True, " ".join(sentences), self.picture(shown_one.value.trace), shown_one.printed
        )

    def is_untouched(self, own: Outcome, handed_out: Outcome) -> bool:
        """A new call or a larger buffer is an attempt, even if the symptoms stay."""
        return _doings(own.value.trace) == _doings(handed_out.value.trace)

    def inputs(self, case: Case) -> str:
        return ", ".join(f"{name} = {_outline(value)}" for name, value in case.items())

    @cached_property
    def _solved(self) -> list[Any]:
        return [launch(self.reference, case).trace for case in self._cases]


def launch(kernel: Any, case: Case) -> Launched:
    """Run a kernel on a copy of the case. Arguments go by position, so their names are free."""

    def traced(*values: Any) -> tuple[Trace, dict[str, Any]]:
        after = dict(zip(case, values, strict=True))
        options = {name: after[name] for name in LAUNCH if name in after}
        given = [value for name, value in after.items() if name not in LAUNCH]
        return kernels.trace(kernel, *given, **options), after

    tried = attempt(traced, case, timed=False)  # The model has limits of its own.
    trace, after = tried.value or (None, {})
    return Launched(trace, after, tried.error, tried.printed)


def what_is_wrong(
    kernel: Kernel,
    run: Launched,
    case: Case,
    wanted: Mapping[str, Any],
    tolerance: float,
    scratch: Sequence[str] = (),
) -> Miss | None:
    """Its refusal, its first fault, or the first array that does not hold what it should."""
    if (trace := run.trace) is None:
        assert run.error
        if isinstance(run.error, Refused):
            return Miss(say("The kernel did not run: {error}", error=run.error))
        return Miss(describe(run.error, kernel.fn))
    miss = _first_fault(trace) or _wrong_array(trace, run.after, case, wanted, tolerance, scratch)
    for source, line, written, result in trace.truncations[:1] if miss else ():
        cause = say(
            "A kernel divides whole numbers as C does, towards zero: on {place}, `{written}` is "
            "{result}. Round up with `asc.ceildiv`, or cast to `asc.float32` first.",
            place=source.locate(line),
            written=written,
            result=result,
        )
        return miss and replace(miss, cause=cause)
    return miss


def _first_fault(trace: Trace) -> Miss | None:
    if not trace.faults:
        return None
    first, others = trace.faults[0], {fault.kind for fault in trace.faults}
    sentences = [
        say(
            "Fault `{first.kind}` on core {first.core}, {place}.",
            first=first,
            place=first.step.place,
        )
    ]
    if kinds := ", ".join(sorted(others - {first.kind})):
        sentences.append(say("Also found: {kinds}.", kinds=kinds))
    return Miss(" ".join(sentences), trace.show_fault(0))


def _wrong_array(
    trace: Trace,
    after: Mapping[str, Any],
    case: Case,
    wanted: Mapping[str, Any],
    tolerance: float,
    scratch: Sequence[str],
) -> Miss | None:
    for name, own_name in zip(_arrays(case), trace.arrays, strict=True):
        right = np.asarray(wanted.get(name, case[name])).reshape(case[name].shape)
        if name not in scratch and (miss := difference(after[name], right, tolerance, name=name)):
            # If every cell was written, who wrote it explains less than the values do.
            gaps = name not in wanted or not trace.writes(own_name).all()
            return Miss(miss.sentence, trace.show_cells(own_name) if gaps else miss.picture)
    return None


def _doings(trace: Trace | None) -> object:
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
