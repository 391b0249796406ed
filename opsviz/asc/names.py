"""The dtypes and the enumerations, as pyasc spells them."""

import re
from dataclasses import dataclass
from enum import Enum
from functools import cached_property

import numpy as np


@dataclass(frozen=True)
class DataType:
    name: str

    def __post_init__(self) -> None:
        if not re.fullmatch("float(16|32)|u?int(8|16|32|64)|bool", self.name):
            raise ValueError(f"the dtype {self.name} is not modelled")

    def __repr__(self) -> str:
        return self.name

    def sizeof(self) -> int:
        return self.numpy.itemsize

    def is_float(self) -> bool:
        return self.numpy.kind == "f"

    def is_int(self) -> bool:
        return not self.is_float()

    @cached_property
    def numpy(self) -> np.dtype:
        return np.dtype(self.name)


float16, float32 = DataType("float16"), DataType("float32")
int8, int16, int32, int64 = (DataType(f"int{bits}") for bits in (8, 16, 32, 64))
uint8, uint16, uint32, uint64 = (DataType(f"uint{bits}") for bits in (8, 16, 32, 64))
half, float_, int_ = float16, float32, int32
truth = DataType("bool")

FLOATS = (float16, float32)
DTYPES = {
    dtype.name: dtype
    for dtype in (*FLOATS, int8, int16, int32, int64, uint8, uint16, uint32, uint64)
}


class TPosition(Enum):
    """What a piece of UB is for. A queue's position says which pipe fills it and which reads it."""

    VECIN = ("MTE2", "V")
    VECOUT = ("V", "MTE3")
    VECCALC = ("V", "V")


class HardEvent(Enum):
    """A flag from one pipe to another. S is the scalar unit."""

    MTE2_V = ("MTE2", "V")
    V_MTE2 = ("V", "MTE2")
    V_MTE3 = ("V", "MTE3")
    MTE3_V = ("MTE3", "V")
    MTE2_MTE3 = ("MTE2", "MTE3")
    MTE3_MTE2 = ("MTE3", "MTE2")
    V_V = ("V", "V")
    S_V = ("S", "V")
    V_S = ("V", "S")
    S_MTE2 = ("S", "MTE2")
    MTE2_S = ("MTE2", "S")
    S_MTE3 = ("S", "MTE3")
    MTE3_S = ("MTE3", "S")


PipeID = Enum("PipeID", ["PIPE_S", "PIPE_V", "PIPE_MTE2", "PIPE_MTE3", "PIPE_ALL"])
RoundMode = Enum(
    "RoundMode",
    ["CAST_NONE", "CAST_RINT", "CAST_FLOOR", "CAST_CEIL", "CAST_ROUND", "CAST_TRUNC", "CAST_ODD"],
)
