"""Running a kernel that someone wrote, on the model in `opsviz.asc`."""

from collections.abc import Mapping
from typing import Any

from opsviz import arguments
from opsviz.asc.kernel import Kernel
from opsviz.asc.pictures import show_times
from opsviz.asc.trace import Trace
from opsviz.chip import Chip
from opsviz.draw import Picture
from opsviz.words import say


def compare(traces: Mapping[str, Trace] | None = None, /, **named: Trace) -> Picture:
    """Label -> Trace, side by side: each one's estimated time, and what limits it."""
    if not isinstance(traces, Mapping | None) or not (every := {**(traces or {}), **named}):
        raise ValueError(say("give each trace a label, as in compare(before=one, after=other)"))
    for label, one in every.items():
        if not isinstance(one, Trace):
            raise ValueError(
                say(
                    "{label} must be what kernels.trace returns, got {one}",
                    label=label,
                    one=arguments.brief(one),
                )
            )
        if one.faults:
            raise ValueError(
                say(
                    "{label} has a fault, so its time says nothing: {fault}",
                    label=label,
                    fault=one.faults[0],
                )
            )
    return show_times({str(label): one for label, one in every.items()})


def trace(
    kernel: Kernel, /, *args: Any, cores: int, chip: Chip | str = "ascend910b", **kwargs: Any
) -> Trace:
    """Run a kernel, write its arrays in place, and go on after a fault where the chip would."""
    if not isinstance(kernel, Kernel):
        raise ValueError(
            say(
                "the kernel must be marked with @asc.jit, got {kernel}",
                kernel=arguments.brief(kernel),
            )
        )
    return kernel.run(args, kwargs, cores, chip, raises=False)
