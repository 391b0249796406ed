"""Running a kernel that someone wrote, on the model in `opsviz.asc`."""

from typing import Any

from opsviz import arguments
from opsviz.asc.kernel import Kernel
from opsviz.asc.trace import Trace
from opsviz.chip import Chip


def trace(
    kernel: Kernel, /, *args: Any, cores: int, chip: Chip | str = "ascend910b", **kwargs: Any
) -> Trace:
    """Run a kernel, write its arrays in place, and go on after a fault where the chip would."""
    if not isinstance(kernel, Kernel):
        raise ValueError(f"the kernel must be marked with @asc.jit, got {arguments.brief(kernel)}")
    return kernel.run(args, kwargs, cores, chip, raises=False)
