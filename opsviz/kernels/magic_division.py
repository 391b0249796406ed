"""Division by a fixed number, done with one multiplication, one addition and one shift."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from opsviz import arguments
from opsviz.tiling.splits import ceil_div


@dataclass(frozen=True)
class MagicDivisor:
    """A divisor prepared for unsigned words of `bits` bits. Real cores use 32 or 64."""

    divisor: int
    bits: int = 32

    def __post_init__(self) -> None:
        object.__setattr__(self, "bits", arguments.whole("bits", self.bits, 2, 64))
        divisor = arguments.whole("divisor", self.divisor, 1, 2 ** (self.bits - 1) - 1)
        object.__setattr__(self, "divisor", divisor)

    @property
    def shift(self) -> int:
        """⌈log₂ divisor⌉."""
        return (self.divisor - 1).bit_length()

    @property
    def magic(self) -> int:
        """2**(bits + shift) / divisor, taken to the next whole number, less its top bit."""
        return 2**self.bits * (2**self.shift - self.divisor) // self.divisor + 1

    @property
    def first_wrong(self) -> int | None:
        """The smallest number for which the addition wraps. It is never below 2**(bits - 1)."""
        number = ceil_div(4**self.bits, 2**self.bits + self.magic)
        return number if number < 2**self.bits else None

    def divide(self, numbers: Any) -> Any:
        """`numbers // divisor` below `first_wrong`, for one whole number or an array."""
        word = 2**self.bits - 1
        words = arguments.array("numbers", numbers)
        if words.dtype.kind not in "iu" or ((words < 0) | (words > word)).any():
            raise ValueError(
                f"numbers must be whole numbers from 0 to {word:,}, got {arguments.brief(numbers)}"
            )
        # The product is two words wide, and only Python's own integers hold 128 bits.
        words = words.astype(np.uint64 if self.bits <= 32 else object)
        high_half = (words * self.magic) >> self.bits
        quotients = ((words + high_half) & word) >> self.shift
        return (
            quotients.astype(np.int64 if self.bits < 64 else np.uint64)
            if words.ndim
            else int(quotients)
        )
