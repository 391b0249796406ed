"""A run, and the pictures that it can draw of itself."""

from opsviz import arguments
from opsviz.asc import pictures
from opsviz.asc.core.run import Run
from opsviz.draw import Picture, show_traffic


class Trace(Run):
    def show(self) -> Picture:
        """The first fault if there is one, and otherwise the cells and the traffic."""
        return self.show_fault() if self.faults else pictures.show_overview(self)

    def show_cells(self, *names: str) -> Picture:
        """Which core read and wrote which cells of these arrays, or of all."""
        return pictures.show_cells(self, names or list(self.arrays))

    def show_traffic(self) -> Picture:
        return show_traffic({self.name: self}, "Bytes to and from GM, core by core", per_core=True)

    def show_buffers(self, core: int = 0) -> Picture:
        return pictures.show_buffers(self, self.core_number(core))

    def show_timeline(self, core: int = 0, step: int | None = None) -> Picture:
        """A core's three pipes. With a `step`, that step and its line are lit."""
        if step is None or not self.steps(core):
            return pictures.show_timelines({f"{self.name}, core {core}": self}, core)
        last = len(self.steps(core)) - 1
        return pictures.show_step(self, core, arguments.whole("step", step, 0, last))

    def show_fault(self, number: int = 0) -> Picture:
        if not self.faults:
            raise ValueError(f"the trace of {self.name} has no fault to show")
        number = arguments.whole("the fault's number", number, 0, len(self.faults) - 1)
        return pictures.show_fault(self, self.faults[number])

    def _repr_html_(self) -> str:
        return self.show()._repr_html_()
