"""Division by a fixed number, done with one multiplication, one addition and one shift."""

from dataclasses import dataclass

from opsviz.tiling.splits import Amount


@dataclass(frozen=True)
class MagicDivisor:
    """A divisor prepared for unsigned words of `bits` bits. Real cores use 32 or 64."""

    divisor: int
    bits: int = 32

    @property
    def shift(self) -> int:
        """⌈log₂ divisor⌉."""
        return (self.divisor - 1).bit_length()

    @property
    def magic(self) -> int:
        """2**(bits + shift) / divisor, taken to the next whole number, less its top bit."""
        return 2 ** (self.bits + self.shift) // self.divisor + 1 - 2**self.bits

    def divide(self, number: Amount) -> Amount:
        """`number // divisor`, unless the addition wraps. Below 2**(bits - 1) it never does."""
        high_half = number * self.magic >> self.bits
        return (number + high_half) % 2**self.bits >> self.shift
