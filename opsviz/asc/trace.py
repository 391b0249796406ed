"""A run, and the pictures that it can draw of itself."""

import copy
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from opsviz import arguments
from opsviz.asc import pictures
from opsviz.asc.core.run import Run
from opsviz.asc.language.source import Refused
from opsviz.asc.porting.compiler import ascend_c_of
from opsviz.asc.porting.script import Launched, save_script, script_of
from opsviz.draw import Picture, show_traffic
from opsviz.words import say


@dataclass(frozen=True, eq=False, repr=False)
class Trace(Run):
    launched: Launched
    again: Callable[..., "Trace"]  # runs the same launch on a copy of its arguments

    def script(self) -> str:
        """One Python file that runs this launch under Huawei's pyasc, and checks its result."""
        if self.faults:
            raise Refused(
                say(
                    "mend this fault before the kernel goes to a chip: {fault}",
                    fault=self.faults[0],
                )
            )
        return script_of(self, self.launched, self.again)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `script()` to a file. One that is there already is replaced only if it is ours."""
        save_script(Path(path), self.script())

    def ascend_c(self) -> str:
        """What Huawei's front end makes of the kernel. It needs `opsviz pyasc`, but no CANN."""
        return ascend_c_of(script_of(self, self.launched))

    def show_ascend_c(self) -> None:
        """Print it, or else a line that says what is missing."""
        try:
            print(self.ascend_c())
        except Refused as reason:
            print(reason)

    def show(self) -> Picture:
        """The first fault if there is one, and otherwise the cells and the traffic."""
        return self.show_fault() if self.faults else pictures.show_overview(self)

    def show_cells(self, *names: str) -> Picture:
        """Which core read and wrote which cells of these arrays, or of all."""
        return pictures.show_cells(self, names or list(self.arrays))

    def show_traffic(self) -> Picture:
        return show_traffic(
            {self.name: self}, say("Bytes to and from GM, core by core"), per_core=True
        )

    def show_buffers(self, core: int = 0) -> Picture:
        return pictures.show_buffers(self, self.core_number(core))

    def show_timeline(
        self, core: int = 0, step: int | None = None, in_bytes: bool = False
    ) -> Picture:
        """A core's pipes, in estimated time if the chip has that. A `step` is lit."""
        if step is None or not self.steps(core):
            label = say("{name}, core {core}", name=self.name, core=core)
            return pictures.show_timelines({label: self}, self.core_number(core), in_bytes)
        step = arguments.whole("step", step, 0, len(self.steps(core)) - 1)
        return pictures.show_step(self._watched, core, step, in_bytes)

    def show_time(self) -> Picture:
        """The estimated time, what limits it, and the slowest core's first steps."""
        return pictures.show_times({self.name: self})

    @cached_property
    def _watched(self) -> "Trace":
        """The same run, with the values that each step left. Keeping those slows a trace."""
        return self.again(copy.deepcopy(self.launched.given), watched=True)

    def show_fault(self, number: int = 0) -> Picture:
        if not self.faults:
            raise ValueError(say("the trace of {name} has no fault to show", name=self.name))
        number = arguments.whole(say("the fault's number"), number, 0, len(self.faults) - 1)
        return pictures.show_fault(self, self.faults[number])

    def _repr_html_(self) -> str:
        return self.show()._repr_html_()
