"""The dtypes, as pyasc spells them."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from opsviz.words import say


@dataclass(frozen=True)
class DataType:
    name: str

    def __post_init__(self) -> None:
        if not re.fullmatch("float(16|32)|u?int(8|16|32|64)|bool", self.name):
            raise ValueError(say("the dtype {name} is not modelled", name=self.name))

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
