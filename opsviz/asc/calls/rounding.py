"""What `asc.cast` does to a value, and which casts an Ascend 910B has."""

from enum import Enum

import numpy as np

from opsviz.arguments import either
from opsviz.asc.language.dtypes import DataType, float16, float32, int8, int16, int32, int64, uint8
from opsviz.words import say

RoundMode = Enum(
    "RoundMode",
    ["CAST_NONE", "CAST_RINT", "CAST_FLOOR", "CAST_CEIL", "CAST_ROUND", "CAST_TRUNC", "CAST_ODD"],
)
NONE, RINT, FLOOR, CEIL, ROUND, TRUNC, ODD = RoundMode
ROUNDED = (RINT, FLOOR, CEIL, ROUND, TRUNC)
MODES = {
    (float32, float16): (NONE, *ROUNDED, ODD),
    **{(float32, to): ROUNDED for to in (float32, int16, int32, int64)},
    **{(float16, to): ROUNDED for to in (int16, int32)},
    **{(float16, to): (NONE, *ROUNDED) for to in (int8, uint8)},
    **{(narrow, float16): (NONE,) for narrow in (int8, uint8)},
    **{(narrow, float32): (NONE,) for narrow in (float16, int16)},
    **{(int32, to): (NONE,) for to in (int16, int64)},
    (int16, float16): (NONE, *ROUNDED),
    (int32, float32): (NONE, *ROUNDED),
    (int64, float32): ROUNDED,
    (int64, int32): (NONE,),
}


def check_cast(source: DataType, target: DataType, mode: RoundMode) -> None:
    if (source, target) not in MODES:
        targets = [to for start, to in MODES if start == source]
        if not targets:
            raise ValueError(say("a cast from {source} is not modelled", source=source))
        raise ValueError(
            say(
                "{source} casts to {choices}, but not to {target}",
                source=source,
                choices=either(targets),
                target=target,
            )
        )
    if mode not in MODES[source, target]:
        modes = either(mode.name for mode in MODES[source, target])
        raise ValueError(
            say(
                "a cast from {source} to {target} needs {modes}, got {name}",
                source=source,
                target=target,
                modes=modes,
                name=mode.name,
            )
        )


def rounded(values: np.ndarray, target: np.dtype, mode: RoundMode) -> np.ndarray:
    """Each value goes to the one just below it or just above it. Integers saturate."""
    exact = values.astype(np.longdouble)
    if target.kind == "f" and target != values.dtype:
        nearest = values.astype(target)
        below = np.where(nearest > exact, np.nextafter(nearest, target.type(-np.inf)), nearest)
        above = np.where(nearest < exact, np.nextafter(nearest, target.type(np.inf)), nearest)
    else:
        nearest, below, above = np.rint(exact), np.floor(exact), np.ceil(exact)
    inwards, outwards = np.where(exact < 0, above, below), np.where(exact < 0, below, above)
    if mode is ROUND:
        result = np.where(exact - below == above - exact, outwards, nearest)
    elif mode is ODD:
        result = np.where(inwards.view(np.uint16) % 2 == 1, inwards, outwards)
    else:
        result = {FLOOR: below, CEIL: above, TRUNC: inwards}.get(mode, nearest)
    if target.kind == "f":
        return result.astype(target)
    limits = np.iinfo(target)
    inside = np.maximum(np.nan_to_num(result), limits.min).astype(target)
    return np.where(result >= limits.max, target.type(limits.max), inside)
