"""Numbers that are known only when the kernel runs. They have a dtype, and follow C's rules.

Literals, globals and `ConstExpr` arguments are constants. pyasc works those out in Python.
"""

import math
import operator
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import numpy as np

from opsviz.asc.core import current, modelled, require
from opsviz.asc.names import DataType, float32, int32, truth

Operation = Callable[[Any, Any], Any]


def c_divide(a: float, b: float) -> float:
    """Whole numbers round towards zero: −7 // 2 is −3, where Python says −4."""
    if isinstance(a, float):
        return float(np.divide(a, b))
    if b == 0:
        raise ValueError("a whole number is divided by zero")
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def c_remainder(a: float, b: float) -> float:
    return a - c_divide(a, b) * b


def _plain(value: Any) -> Any:
    return value.value if isinstance(value, Scalar) else value


def _drops_a_fraction(scalar: "Scalar") -> NoReturn:
    raise ValueError(
        f"pyasc works this out as an {scalar.dtype}, and would drop the fraction: "
        "write n.cast(asc.float32) for the whole number n"
    )


def _shift(operation: Operation) -> Operation:
    def shift(a: int, b: int) -> int:
        if not 0 <= b < 64:
            raise ValueError(f"a shift by {b} bits has no meaning in C")
        return operation(a, b)

    return shift


def _arithmetic(operation: Operation, floats: bool = True) -> tuple[Operation, Operation]:
    """The operator with the Scalar on its left, and on its right."""

    def apply(scalar: "Scalar", other: Any, flipped: bool = False) -> "Scalar":
        if scalar.dtype is truth or (not floats and scalar.dtype.is_float()):
            raise ValueError(f"pyasc cannot do this arithmetic on a {scalar.dtype}: cast it first")
        a, b = scalar.value, scalar.partner(other)
        a, b = (b, a) if flipped else (a, b)
        mixed = isinstance(a, int) and isinstance(_plain(other), float)
        if operation is c_divide and mixed and c_remainder(a, b):
            _drops_a_fraction(scalar)
        return Scalar(operation(a, b), scalar.dtype)

    def flipped(scalar: "Scalar", other: Any) -> "Scalar":
        return apply(scalar, other, True)

    return apply, flipped


def _comparison(operation: Operation) -> Operation:
    return lambda scalar, other: Scalar(operation(scalar.value, scalar.partner(other)), truth)


class Scalar:
    __slots__ = ("branched", "dtype", "value")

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

    def partner(self, other: Any) -> Any:
        """pyasc turns the other operand into this one's dtype, so n * 0.5 would be n * 0."""
        if self.dtype.numpy.kind == "u":
            raise ValueError(
                f"pyasc cannot compute with a {self.dtype}: write value.cast(asc.int32) first"
            )
        if self.dtype.is_int() and isinstance(_plain(other), float) and _plain(other) % 1:
            _drops_a_fraction(self)
        return number(other, self.dtype).value

    def cast(self, dtype: DataType) -> "Scalar":
        if dtype is self.dtype:
            return self
        require("dtype", dtype, DataType)
        if dtype.is_float() != self.dtype.is_float() and dtype.sizeof() != self.dtype.sizeof():
            raise ValueError(
                f"pyasc cannot turn a {self.dtype} into a {dtype} at once: change the width and "
                "the kind in two casts, as in n.cast(asc.float32).cast(asc.float16)"
            )
        return Scalar(self.value, dtype)

    def ceildiv(self, other: Any) -> "Scalar":
        a, b = self.value, self.partner(other)
        return Scalar(c_divide(a, b) + (c_remainder(a, b) * b > 0), self.dtype)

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
            raise ValueError(f"&, | and ^ need whole numbers, got a {self.dtype}")
        return Scalar(operation(self.value, self.partner(other)), self.dtype)

    __and__ = __rand__ = lambda self, other: self._bits(other, operator.and_)
    __or__ = __ror__ = lambda self, other: self._bits(other, operator.or_)
    __xor__ = __rxor__ = lambda self, other: self._bits(other, operator.xor)

    def __neg__(self) -> "Scalar":
        if self.dtype.is_float():
            raise ValueError("pyasc cannot negate a float at run time: write 0 - value")
        return self * -1

    def __pos__(self) -> "Scalar":
        return self

    def __bool__(self) -> bool:
        return bool(self.value)

    def __repr__(self) -> str:
        return repr(self.value)

    def __format__(self, spec: str) -> str:
        return format(self.value, spec)

    def _needs_a_constant(self, *_: Any) -> NoReturn:
        raise ValueError(
            "pyasc needs a constant here, and this value is known only at run time. For int() or "
            "float() write value.cast(asc.int32) or value.cast(asc.float32); for ** multiply; "
            "for an index into a list, loop over asc.static_range"
        )

    __index__ = __int__ = __float__ = __pow__ = __rpow__ = __invert__ = _needs_a_constant


@modelled
def number(value: Any, dtype: DataType) -> Scalar:
    """A constant as a run-time value, which a loop or an `if` may then change."""
    if isinstance(value, Scalar):
        return value.cast(dtype)
    if not isinstance(value, int | float):
        raise ValueError(f"a number is needed here, got {type(value).__name__}")
    return Scalar(value, require("dtype", dtype, DataType))


def at_run_time(value: Any) -> Any:
    """A constant in the dtype that pyasc gives it. Anything else stays as it is."""
    if isinstance(value, int | float):
        kind = truth if isinstance(value, bool) else int32 if isinstance(value, int) else float32
        return Scalar(value, kind)
    return value


def whole(name: str, value: Any, most: int | None = None) -> int:
    """An offset, a count or a size. With `most`, it must lie from 0 to that."""
    plain = _plain(value)
    if not isinstance(plain, int):
        raise ValueError(f"{name} must be a whole number, got {plain!r}")
    if most is not None and not 0 <= plain <= most:
        raise ValueError(f"{name} must be from 0 to {most:,}, got {plain:,}")
    return plain


@modelled
def ceildiv(x: Any, y: Any) -> Any:
    return (x + y - 1) // y


def run_time_range(*bounds: Any) -> Iterator[Scalar]:
    """What `range` means in a kernel: a loop in the emitted code, which counts upwards."""
    turns = range(*(whole("a bound of range", bound) for bound in bounds))
    if turns.step < 0:
        raise ValueError(
            "pyasc's loop would not run with a negative step: count up, and use n - 1 - i"
        )
    return (Scalar(turn, int32) for turn in _counted(turns))


def static_range(*bounds: int) -> Iterator[int]:
    """A loop that pyasc unrolls, so its bounds and its variable are constants."""
    return _counted(range(*bounds))


def _counted(turns: range) -> Iterator[int]:
    launch = current().launch
    for turn in turns:
        launch.count_step()
        yield turn
