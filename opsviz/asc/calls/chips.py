"""What a chip has. Every chip gets the 910B's calls, but for those that their pages deny it."""

from enum import Enum

from opsviz.asc.calls.cube_tiling import L0C_BYTES, L1_BYTES
from opsviz.asc.core.state import current
from opsviz.asc.language.dtypes import int16, int32, truth
from opsviz.asc.language.scalars import Scalar
from opsviz.asc.language.values import modelled, require
from opsviz.chip import BLOCK_BYTES
from opsviz.words import say

LACKING = {
    "310P": {
        *("data_copy_pad", "sync_all()", "dcci_dst", "set_atomic_max", "set_atomic_min"),
        *("set_atomic_add(int8)", "set_atomic_add(int32)"),
    }
}


class Property(Enum):
    DEFAULT_C0_SIZE = (BLOCK_BYTES, int32)
    ONE_BLK_SIZE = (BLOCK_BYTES, int16)
    TOTAL_L1_SIZE = (L1_BYTES, int32)
    TOTAL_L0C_SIZE = (L0C_BYTES, int32)


DEFAULT_C0_SIZE, ONE_BLK_SIZE, TOTAL_L1_SIZE, TOTAL_L0C_SIZE = Property


def check_chip_has(call: str, instead: str) -> None:
    launch = current().launch
    if call in LACKING.get(launch.family or "", ()):
        raise ValueError(
            say(
                "{name} has no {call}. {instead}", name=launch.chip.name, call=call, instead=instead
            )
        )


@modelled
def property(prop: Property) -> Scalar:
    return Scalar(*require("prop", prop, Property).value)


@modelled
def ascend_is_aic() -> Scalar:
    """Whether this is a cube core. In a mixed launch, the vector cores run the kernel."""
    return Scalar(current().launch.kind == "cube", truth)


@modelled
def ascend_is_aiv() -> Scalar:
    return Scalar(current().launch.kind != "cube", truth)
