"""Numbers that are known only when the kernel runs. They have a dtype, and follow C's rules.

pyasc works some of them out while compiling, and not always by the rules of its own C. Where the
two would differ, we refuse.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from opsviz.asc.language.dtypes import DataType, float32, int32, int64, truth
from opsviz.asc.language.values import Value, modelled, require
from opsviz.words import say

Operation = Callable[[Any, Any], Any]


def c_divide(a: float, b: float) -> float:
    """Whole numbers round towards zero: −7 // 2 is −3, where Python says −4."""
    if isinstance(a, float):
        return float(np.divide(a, b))
    if b == 0:
        raise ValueError(say("a whole number is divided by zero"))
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def c_remainder(a: float, b: float) -> float:
    return a - c_divide(a, b) * b


def plain(value: Any) -> Any:
    return value.value if isinstance(value, Scalar) else value


def _drops_a_fraction(scalar: "Scalar") -> NoReturn:
    raise ValueError(
        say(
            "pyasc works this out as an {dtype}, and would drop the fraction: write "
            "n.cast(asc.float32) for the whole number n",
            dtype=scalar.dtype,
        )
    )


def _shift(operation: Operation) -> Operation:
    def shift(a: int, b: int) -> int:
        if not 0 <= b < 64:
            raise ValueError(say("a shift by {b} bits has no meaning in C", b=b))
        return operation(a, b)

    return shift


def _arithmetic(operation: Operation, floats: bool = True) -> tuple[Operation, Operation]:
    """The operator with the Scalar on its left, and on its right."""

    def apply(scalar: "Scalar", other: Any, flipped: bool = False) -> "Scalar":
        if scalar.dtype is truth or (not floats and scalar.dtype.is_float()):
            raise ValueError(
                say(
                    "pyasc cannot do this arithmetic on a {dtype}: cast it first",
                    dtype=scalar.dtype,
                )
            )
        a, b = scalar.value, scalar.partner(other)
        a, b = (b, a) if flipped else (a, b)
        mixed = isinstance(a, int) and isinstance(plain(other), float)
        if operation is c_divide and mixed and c_remainder(a, b):
            _drops_a_fraction(scalar)
        result = Scalar(operation(a, b), scalar.dtype)
        if scalar.branched and not flipped and other.__class__ is int and operation(7, b) == 7:
            result.branched = True  # pyasc drops a + 0 or a * 1.
        return result

    def flipped(scalar: "Scalar", other: Any) -> "Scalar":
        return apply(scalar, other, True)

    return apply, flipped


def _comparison(operation: Operation) -> Operation:
    return lambda scalar, other: Scalar(operation(scalar.value, scalar.partner(other)), truth)


class Scalar(Value):
    def __init__(self, value: Any, dtype: DataType) -> None:
        self.dtype = dtype
        if dtype is int32 and type(value) is int and -(2**31) <= value < 2**31:
            self.value: Any = value
        elif dtype is truth:
            self.value = bool(value)
        elif dtype.is_float():
            self.value = float(dtype.numpy.type(value))
        else:
            limits, whole = np.iinfo(dtype.numpy), int(value) if math.isfinite(value) else 0
            self.value = (whole - limits.min) % 2**limits.bits + limits.min

    def content(self) -> object:
        return repr(self.value)  # so that a NaN equals itself

    def kind(self) -> str:
        return "int" if self.dtype in (int32, int64) else str(self.dtype)  # NumPy's int is int64.

    def partner(self, other: Any) -> Any:
        """pyasc turns the other operand into this one's dtype, so n * 0.5 would be n * 0."""
        if self.dtype.numpy.kind == "u":
            raise ValueError(
                say(
                    "pyasc cannot compute with a {dtype}: write value.cast(asc.int32) first",
                    dtype=self.dtype,
                )
            )
        if self.dtype.is_int() and isinstance(plain(other), float) and plain(other) % 1:
            _drops_a_fraction(self)
        return number(other, self.dtype).value

    def cast(self, dtype: DataType) -> "Scalar":
        if dtype is self.dtype or dtype == self.dtype:
            return self
        require("dtype", dtype, DataType)
        if self.dtype is truth:
            raise ValueError(
                say("pyasc turns a true comparison into 1 or into −1: write 1 if test else 0")
            )
        if dtype.is_float() != self.dtype.is_float() and dtype.sizeof() != self.dtype.sizeof():
            raise ValueError(
                say(
                    "pyasc cannot turn a {dtype} into a {target} at once: change the width "
                    "and the kind in two casts, as in n.cast(asc.float32).cast(asc.float16)",
                    dtype=self.dtype,
                    target=dtype,
                )
            )
        return Scalar(self.value, dtype)

    def ceildiv(self, other: Any) -> "Scalar":
        a, b = self.value, self.partner(other)
        if self.dtype.is_float() or c_divide(a + b - 1, b) != -(-a // b):
            raise ValueError(
                say(
                    "pyasc's ceildiv does not round {a} / {b} up: give it a whole number of 0 or "
                    "more, and a divisor of 1 or more",
                    a=a,
                    b=b,
                )
            )
        return Scalar(-(-a // b), self.dtype)

    __add__, __radd__ = _arithmetic(operator.add)
    __sub__, __rsub__ = _arithmetic(operator.sub)
    __mul__, __rmul__ = _arithmetic(operator.mul)
    __truediv__, __rtruediv__ = __floordiv__, __rfloordiv__ = _arithmetic(c_divide)
    __mod__, __rmod__ = _arithmetic(c_remainder, floats=False)
    __lshift__, __rlshift__ = _arithmetic(_shift(operator.lshift), floats=False)
    __rshift__, __rrshift__ = _arithmetic(_shift(operator.rshift), floats=False)
    __lt__, __le__, __gt__ = map(_comparison, (operator.lt, operator.le, operator.gt))
    __ge__, __eq__, __ne__ = map(_comparison, (operator.ge, operator.eq, operator.ne))

    def _bits(self, other: Any, operation: Operation) -> "Scalar":
        if self.dtype.is_float():
            raise ValueError(say("&, | and ^ need whole numbers, got a {dtype}", dtype=self.dtype))
        return Scalar(operation(self.value, self.partner(other)), self.dtype)

    __and__ = __rand__ = lambda self, other: self._bits(other, operator.and_)
    __or__ = __ror__ = lambda self, other: self._bits(other, operator.or_)
    __xor__ = __rxor__ = lambda self, other: self._bits(other, operator.xor)

    def __neg__(self) -> "Scalar":
        if self.dtype.is_float():
            raise ValueError(say("pyasc cannot negate a float at run time: write 0 - value"))
        return self * -1

    def __pos__(self) -> "Scalar":
        return self

    def __bool__(self) -> bool:
        if self.dtype.is_float() or (self.value and self.value % 2 == 0):
            raise ValueError(
                say(
                    "pyasc may not take the number {value} as true: compare it, as in n != 0",
                    value=self.value,
                )
            )
        return bool(self.value)

    def __repr__(self) -> str:
        return repr(self.value)

    def __format__(self, spec: str) -> str:
        return format(self.value, spec)

    def _needs_a_constant(self, *_: Any) -> NoReturn:
        raise ValueError(
            say(
                "pyasc needs a constant here, and this value is known only at run time. For int() "
                "or float() write value.cast(asc.int32) or value.cast(asc.float32); for ** "
                "multiply; for an index into a list, loop over asc.static_range"
            )
        )

    __index__ = __int__ = __float__ = __pow__ = __rpow__ = __invert__ = _needs_a_constant


@modelled
def number(value: Any, dtype: DataType) -> Scalar:
    """A constant as a run-time value, which a loop or an `if` may then change."""
    if isinstance(value, Scalar):
        return value.cast(dtype)
    if not isinstance(value, int | float):
        raise ValueError(say("a number is needed here, got {name}", name=type(value).__name__))
    return Scalar(value, require("dtype", dtype, DataType))


def at_run_time(value: Any) -> Any:
    """A constant in the dtype that pyasc gives it. Anything else stays as it is."""
    if isinstance(value, int | float):
        kind = truth if isinstance(value, bool) else int32 if isinstance(value, int) else float32
        return Scalar(value, kind)
    return value


def whole(name: str, value: Any, most: int | None = None) -> int:
    """An offset, a count or a size. With `most`, it must lie from 0 to that."""
    if isinstance(value, Scalar):
        value = value.cast(int32).value if value.dtype is truth else value.value
    if not isinstance(value, int):
        raise ValueError(
            say("{name} must be a whole number, got {value!r}", name=name, value=value)
        )
    if most is not None and not 0 <= value <= most:
        raise ValueError(
            say(
                "{name} must be from 0 to {most:,}, got {value:,}",
                name=name,
                most=most,
                value=value,
            )
        )
    return value


@modelled
def ceildiv(x: Any, y: Any) -> Any:
    return (x + y - 1) // y
