"""How a product is cut up for the cube, and what makes a cut legal (TCubeTiling结构体.md)."""

from opsviz.asc.language.core.struct import Field, Struct
from opsviz.asc.language.dtypes import int32
from opsviz.words import say

SIDE = 16  # The cube multiplies blocks of 16×16×16.
L0_BYTES, L0C_BYTES, L1_BYTES = 64 * 1024, 128 * 1024, 512 * 1024 - 128


class TCubeTiling(Struct):
    """C is m×n. A core's share is single_core_m×single_core_n, in tiles of base_m×base_n."""

    used_core_num = m = n = k_a = k_b = Field(int32, 0)
    single_core_m = single_core_n = single_core_k = base_m = base_n = base_k = Field(int32, 0)
    is_bias = iterate_order = Field(int32, 0)
    # How many slices of the tiles wait in the cube's own buffers. Only their limits are modelled.
    depth_a1 = depth_b1 = step_m = step_n = step_k_a = step_k_b = Field(int32, 0)
    db_l0a = db_l0b = db_l0c = Field(int32, 0)
    share_mode = share_l1_size = share_l0c_size = share_ub_size = trans_length = Field(int32, 0)


def check_tiling(tiling: dict[str, int], size: int) -> None:
    """`size` is the bytes of an element of A or B."""
    for name in ("m", "n", "k_a", "k_b", "single_core_m", "single_core_n", "single_core_k"):
        if tiling[name] < 1:
            raise ValueError(
                say(
                    "the tiling's {name} is {value}: fill it in with get_tiling",
                    name=name,
                    value=tiling[name],
                )
            )
    for name in ("depth_a1", "depth_b1", "step_m", "step_n"):
        if tiling[name] < 1:
            raise ValueError(
                say(
                    "the tiling's {name} must be at least 1, got {value}",
                    name=name,
                    value=tiling[name],
                )
            )
    for name, unit in (("base_m", SIDE), ("base_n", SIDE), ("base_k", 32 // size)):
        if tiling[name] < 1 or tiling[name] % unit:
            raise ValueError(
                say(
                    "{name} counts elements, in multiples of {unit}; got {value}",
                    name=name,
                    unit=unit,
                    value=tiling[name],
                )
            )
    a, b = (tiling[side] * tiling["base_k"] * size for side in ("base_m", "base_n"))
    needs = {
        "L0A": (a * max(tiling["db_l0a"], 1), L0_BYTES),
        "L0B": (b * max(tiling["db_l0b"], 1), L0_BYTES),
        "L0C": (4 * tiling["base_m"] * tiling["base_n"] * max(tiling["db_l0c"], 1), L0C_BYTES),
        "L1": (a * tiling["depth_a1"] + b * tiling["depth_b1"], L1_BYTES + 128),
    }
    for buffer, (needed, room) in needs.items():
        if needed > room:
            raise ValueError(
                say(
                    "these base tiles need {needed:,} bytes of the cube's {buffer}, which has "
                    "{room:,}",
                    needed=needed,
                    buffer=buffer,
                    room=room,
                )
            )
