"""Readers for arguments. Each returns a clean value or raises a ValueError that names the cause."""

import math
import reprlib
from collections.abc import Collection, Iterable, Mapping, Set
from numbers import Integral, Real
from typing import Any, cast

import numpy as np
from ml_dtypes import bfloat16
from numpy.typing import ArrayLike

Shape = tuple[int, ...]
Numbers = int | Iterable[int]

INT32_MAX = 2**31 - 1
INT64_MAX = 2**63 - 1
MAX_ARRAY_ELEMENTS = 2**28

DTYPES: dict[str, np.dtype] = {
    "float64": np.dtype(np.float64),
    "float32": np.dtype(np.float32),
    "float16": np.dtype(np.float16),
    "bfloat16": np.dtype(bfloat16),
}
DEVICE_DTYPES = ("float32", "float16", "bfloat16")

brief = reprlib.repr


def whole(name: str, value: Any, least: int | None = None, most: int = INT64_MAX) -> int:
    """One whole number, as a Python int so that products cannot overflow."""
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and (isinstance(value, Integral) or float(value).is_integer())):
        raise ValueError(f"{name} must be a whole number, got {brief(value)}")
    number = int(value)
    if abs(number) > INT64_MAX:
        raise ValueError(f"{name} is too large: it must fit in a 64-bit integer")
    if least is not None and number < least:
        raise ValueError(f"{name} must be at least {least}, got {number}")
    if number > most:
        raise ValueError(f"{name} must be at most {most:,}, got {number:,}")
    return number


def wholes(
    name: str, values: Any, lengths: Collection[int] | None = None, least: int | None = None
) -> Shape:
    """A list of whole numbers. A bare number counts as a list of one."""
    if isinstance(values, np.ndarray):
        values = values.tolist()
    if isinstance(values, Real):
        values = [values]
    if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Collection):
        raise ValueError(f"{name} must be a list of whole numbers, got {brief(values)}")
    if lengths is not None and len(values) not in lengths:
        raise ValueError(f"{name} must hold {either(lengths)} numbers, got {brief(values)}")
    return tuple(whole(f"{name}[{place}]", value, least) for place, value in enumerate(values))


def shape(name: str, values: Any, ranks: Collection[int] | None = None, least: int = 1) -> Shape:
    """A tensor's shape, whose element count fits in a 64-bit integer."""
    sizes = wholes(name, values, ranks, least)
    if math.prod(sizes) > INT64_MAX:
        raise ValueError(f"{name} {list(sizes)} is too large: the limit is 2**63 - 1 elements")
    return sizes


def real(name: str, value: Any) -> float:
    """One finite number."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Real)
        or not -1e308 < cast(float, value) < 1e308
    ):
        raise ValueError(f"{name} must be a finite number, got {brief(value)}")
    return float(value)


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, Integral | np.bool_) or value not in (0, 1):
        raise ValueError(f"{name} must be True or False, got {brief(value)}")
    return bool(value)


def exactly(name: str, value: Any, options: Collection[str]) -> str:
    """One of `options`, letter for letter, as upstream's tilers demand."""
    if not isinstance(value, str) or value not in options:
        raise ValueError(f"{name} must be {either(map(repr, options))}, got {brief(value)}")
    return value


def keyword(name: str, value: Any, options: Collection[str]) -> str:
    """One of the upper-case `options`, typed in any case."""
    typed = value.strip().upper() if isinstance(value, str) else None
    return exactly(name, typed if typed in options else value, options)


def dtype_name(name: str, value: Any, options: Collection[str] = DEVICE_DTYPES) -> str:
    """The name of a dtype given as text or as a NumPy type."""
    if isinstance(value, np.dtype | type):
        value = np.dtype(value).name
    return exactly(name, value, options)


def array(name: str, value: ArrayLike) -> np.ndarray:
    try:
        return np.asarray(value)
    except ValueError:
        raise ValueError(f"{name} must be an array: its rows differ in length") from None


def floats(name: str, value: ArrayLike, ranks: Collection[int] | None = None) -> np.ndarray:
    """An array of floats. Lists and integer arrays become float64."""
    tensor = array(name, value)
    if tensor.dtype.kind not in "biu" and tensor.dtype.name not in DTYPES:
        raise ValueError(f"{name} must hold {either(DTYPES)} numbers, got dtype {tensor.dtype}")
    if ranks is not None and tensor.ndim not in ranks:
        raise ValueError(f"{name} must have rank {either(ranks)}, got shape {list(tensor.shape)}")
    allocatable(name, tensor.shape)
    return tensor.astype(DTYPES.get(tensor.dtype.name, np.float64), copy=False)


def shaped(name: str, tensor: np.ndarray, expected: Shape, because: str) -> np.ndarray:
    if tensor.shape != expected:
        raise ValueError(
            f"{name} must have shape {list(expected)} ({because}), got {list(tensor.shape)}"
        )
    return tensor


def allocatable(name: str, sizes: Shape) -> Shape:
    """Refuse an array that would exhaust a laptop's memory, before it is made."""
    if math.prod(max(size, 1) for size in sizes) > MAX_ARRAY_ELEMENTS:
        raise ValueError(
            f"{name} {list(sizes)} is too large: the limit is {MAX_ARRAY_ELEMENTS:,} elements"
        )
    return sizes


def widened(tensor: np.ndarray) -> np.ndarray:
    """The tensor in the dtype that sums are kept in: float32 for 16-bit data."""
    return tensor.astype(np.float32) if tensor.itemsize == 2 else tensor


def either(options: Iterable[object]) -> str:
    *others, last = map(str, options)
    return f"{', '.join(others)} or {last}" if others else last
