"""An explorer over any Trace: step through one core's calls."""

from opsviz import arguments
from opsviz.asc.trace import Trace
from opsviz.widgets.controls import slider
from opsviz.widgets.explorer import Explorer


def stepper(trace: Trace) -> Explorer:
    """The three pipes with the source line lit. It opens at the first fault, or the first copy."""
    if not isinstance(trace, Trace):
        raise ValueError(f"stepper needs what kernels.trace returns, got {arguments.brief(trace)}")

    def steps(core: int = 0) -> tuple[int, int]:
        return 0, max(len(trace.steps(core)) - 1, 0)

    working = (step for step in trace.steps() if step.work)
    first = trace.faults[0].step if trace.faults else next(working, None)
    core, step = (first.core, first.number) if first else (0, 0)
    controls = {"step": slider("step", step, *steps(core))}
    if trace.cores > 1:
        controls["core"] = slider("core", core, 0, trace.cores - 1)
    return Explorer(
        trace.show_timeline, controls, limits={"step": steps}, play="step", picks={"step": "step"}
    )
