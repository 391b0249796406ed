"""Where a kernel runs, and as what. Here it always runs on the model."""

from enum import Enum

from opsviz.chip import read_chip

Backend = Enum("Backend", {"Model": "Model", "NPU": "NPU"})
Platform = Enum("Platform", {f"Ascend910B{n}": f"Ascend910B{n}" for n in "1234"})  # type: ignore[misc]


class KernelType(Enum):
    AIV_ONLY = 0
    MIX_AIV_1_0 = 4  # the type that the manual wants for a hardware sync_all


class Chosen:
    chip = read_chip("ascend910b")  # the one on which `kernel[cores](...)` runs


def set_platform(
    backend: Backend | str,
    soc_version: Platform | None = None,
    device_id: int | None = None,
    check: bool = True,
) -> None:
    Backend(backend)
    Chosen.chip = read_chip(Platform(soc_version).value if soc_version else "ascend910b")
