"""An explorer over any Trace: step through one core's calls."""

from opsviz import arguments
from opsviz.asc.trace import Trace
from opsviz.draw import Picture
from opsviz.widgets.controls import slider
from opsviz.widgets.explorer import Explorer
from opsviz.words import say


def stepper(trace: Trace, in_bytes: bool = False) -> Explorer:
    """The pipes, a lit line and its tensors' values. It opens at the first fault, or copy."""
    if not isinstance(trace, Trace):
        raise ValueError(
            say(
                "stepper needs what kernels.trace returns, got {trace}",
                trace=arguments.brief(trace),
            )
        )

    def steps(core: int = 0) -> tuple[int, int]:
        return 0, max(len(trace.steps(core)) - 1, 0)

    def view(step: int, core: int = 0) -> Picture:
        return trace.show_timeline(core, step, in_bytes)

    working = (step for step in trace.steps() if step.work)
    first = trace.faults[0].step if trace.faults else next(working, None)
    core, step = (first.core, first.number) if first else (0, 0)
    controls = {"step": slider(say("step"), step, *steps(core))}
    if trace.cores > 1:
        controls["core"] = slider(say("core"), core, 0, trace.cores - 1)
    return Explorer(view, controls, limits={"step": steps}, play="step", picks={"step": "step"})
