"""Every chip gets the 910B's calls, but for those that their pages deny it."""

from opsviz.asc.core.state import current

LACKING = {
    "310P": {
        "data_copy_pad",
        "sync_all()",
        "set_atomic_add(int8)",
        "set_atomic_add(int32)",
        "set_atomic_max",
        "set_atomic_min",
        "dcci_dst",
    }
}


def check_chip_has(call: str, instead: str) -> None:
    launch = current().launch
    if call in LACKING.get(launch.family or "", ()):
        raise ValueError(f"{launch.chip.name} has no {call}. {instead}")
