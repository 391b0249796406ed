"""Readers for arguments. Each returns a clean value or raises a ValueError that names the cause."""

import math
import re
import reprlib
from collections.abc import Collection, Iterable, Mapping, Sequence, Set
from itertools import islice
from numbers import Integral, Real
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from opsviz.words import say

Shape = tuple[int, ...]
Numbers = int | Iterable[int]

INT32_MAX = 2**31 - 1
INT64_MAX = 2**63 - 1
MAX_ARRAY_ELEMENTS = 2**26
MAX_LIST_LENGTH = 2**16
MAX_RANK = 32

SIZES = {"float64": 8, "float32": 4, "float16": 2, "bfloat16": 2}  # in bytes
DEVICE_DTYPES = ("float32", "float16", "bfloat16")
# As in CANN and PyTorch, the word "float" means float32.
_DTYPE_WORDS = {
    "float64": "double|fp?64",
    "float32": "float|fp?32",
    "float16": "half|fp?16",
    "bfloat16": "bfp?16",
}
_DTYPE_PREFIX = r"(\w+(\.|::))*(dt_|acl_)?"


class Brief(reprlib.Repr):
    """Plain reprlib builds the whole text first, which can fail or never end."""

    def repr_int(self, x: int, level: int) -> str:
        bits = x.bit_length()
        return (
            say("a number of {bits:,} bits", bits=bits)
            if bits > 1024
            else super().repr_int(x, level)
        )

    def repr_ndarray(self, x: np.ndarray, level: int) -> str:
        large = _cells(x.shape) > 1000
        return (
            say("an array of shape {shape}", shape=list(x.shape))
            if large
            else self.repr_instance(x, level)
        )


brief = Brief().repr


def whole(name: str, value: Any, least: int | None = None, most: int = INT64_MAX) -> int:
    """One whole number, as a Python int so that products cannot overflow."""
    value = _plain(value)
    if isinstance(value, bool) or not isinstance(value, Real) or value % 1 != 0:
        raise ValueError(
            say("{name} must be a whole number, got {value}", name=name, value=brief(value))
        )
    number = int(cast(float, value))
    if abs(number) > INT64_MAX:
        raise ValueError(say("{name} is too large: it must fit in a 64-bit integer", name=name))
    if least is not None and number < least:
        raise ValueError(
            say(
                "{name} must be at least {least}, got {number}",
                name=name,
                least=least,
                number=number,
            )
        )
    if number > most:
        raise ValueError(
            say(
                "{name} must be at most {most:,}, got {number:,}",
                name=name,
                most=most,
                number=number,
            )
        )
    return number


def wholes(
    name: str, values: Any, lengths: Collection[int] | None = None, least: int | None = None
) -> Shape:
    """A list of whole numbers. A bare number counts as a list of one."""
    values = _plain(values)
    if isinstance(values, Real):
        values = [values]
    if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Collection):
        raise ValueError(
            say(
                "{name} must be a list of whole numbers, got {values}",
                name=name,
                values=brief(values),
            )
        )
    listed = list(islice(values, MAX_LIST_LENGTH + 1))
    if len(listed) > MAX_LIST_LENGTH or (lengths is not None and len(listed) not in lengths):
        wanted = (
            say("at most {most:,}", most=MAX_LIST_LENGTH) if lengths is None else either(lengths)
        )
        raise ValueError(
            say(
                "{name} must hold {wanted} numbers, got {values}",
                name=name,
                wanted=wanted,
                values=brief(values),
            )
        )
    return tuple(whole(f"{name}[{place}]", value, least) for place, value in enumerate(listed))


def shape(name: str, values: Any, ranks: Collection[int] | None = None, least: int = 1) -> Shape:
    """A tensor's shape, whose element count fits in a 64-bit integer."""
    sizes = wholes(name, values, ranks, least)
    if len(sizes) > MAX_RANK:
        raise ValueError(
            say(
                "{name} must have at most {most} axes, got {count:,}",
                name=name,
                most=MAX_RANK,
                count=len(sizes),
            )
        )
    if math.prod(sizes) > INT64_MAX:
        raise ValueError(
            say(
                "{name} {sizes} is too large: the limit is 2**63 - 1 elements",
                name=name,
                sizes=list(sizes),
            )
        )
    return sizes


def real(name: str, value: Any) -> float:
    """One finite number."""
    value = _plain(value)
    if (
        isinstance(value, bool)
        or not isinstance(value, Real)
        or not -1e308 < cast(float, value) < 1e308
    ):
        raise ValueError(
            say("{name} must be a finite number, got {value}", name=name, value=brief(value))
        )
    return float(value)


def flag(name: str, value: Any) -> bool:
    value = _plain(value)
    if not isinstance(value, Integral) or value not in (0, 1):
        raise ValueError(
            say("{name} must be True or False, got {value}", name=name, value=brief(value))
        )
    return bool(value)


def exactly(name: str, value: Any, options: Collection[str]) -> str:
    """One of `options`, letter for letter, as upstream's tilers demand."""
    if not isinstance(value, str) or value not in options:
        raise ValueError(
            say(
                "{name} must be {choices}, got {value}",
                name=name,
                choices=either(map(repr, options)),
                value=brief(value),
            )
        )
    return value


def keyword(name: str, value: Any, options: Collection[str]) -> str:
    """One of the upper-case `options`, typed in any case."""
    typed = value.strip().upper() if isinstance(value, str) else None
    return exactly(name, typed if typed in options else value, options)


def dtype_name(name: str, value: Any, options: Collection[str] = DEVICE_DTYPES) -> str:
    """The name of a dtype, given as a type or as tools print it: `DT_FLOAT`, `torch.half`."""
    if isinstance(value, np.dtype):
        value = value.name
    elif isinstance(value, type):
        value = "float64" if value is float else value.__name__
    elif type(value).__name__ == "dtype":  # PyTorch's
        value = str(value)
    if isinstance(value, str):
        word = value[:100].strip().strip("\"'").lower()
        for dtype, others in _DTYPE_WORDS.items():
            if re.fullmatch(f"{_DTYPE_PREFIX}({dtype}(_t)?|{others})", word):
                value = dtype
    return exactly(name, value, options)


def array(name: str, value: ArrayLike) -> np.ndarray:
    """An array of any dtype. Its size is checked first: a range or a broadcast view may be vast."""
    if isinstance(value, np.ndarray) and np.any(getattr(value, "mask", False)):
        raise ValueError(
            say("{name} has masked values; fill them first, as in {name}.filled(0)", name=name)
        )
    allocatable(name, _outline(name, value))
    try:
        return np.asarray(value)
    except ValueError:
        raise ValueError(
            say("{name} must be an array: its rows differ in length", name=name)
        ) from None


def floats(name: str, value: ArrayLike, ranks: Collection[int] | None = None) -> np.ndarray:
    """An array of floats. Lists and integer arrays become float64."""
    tensor = array(name, value)
    if tensor.dtype.kind not in "biu" and tensor.dtype.name not in SIZES:
        raise ValueError(
            say(
                "{name} must hold {choices} numbers, got dtype {dtype}",
                name=name,
                choices=either(SIZES),
                dtype=tensor.dtype,
            )
        )
    if ranks is not None and tensor.ndim not in ranks:
        raise ValueError(
            say(
                "{name} must have rank {choices}, got shape {shape}",
                name=name,
                choices=either(ranks),
                shape=list(tensor.shape),
            )
        )
    kept = tensor.dtype.name in SIZES
    return tensor.astype(tensor.dtype.type if kept else np.float64, copy=False)


def shaped(name: str, tensor: np.ndarray, expected: Shape, because: str) -> np.ndarray:
    if tensor.shape != expected:
        raise ValueError(
            say(
                "{name} must have shape {expected} ({because}), got {shape}",
                name=name,
                expected=list(expected),
                because=because,
                shape=list(tensor.shape),
            )
        )
    return tensor


def allocatable(name: str, sizes: Shape) -> Shape:
    """Refuse an array that would exhaust a laptop's memory, before it is made."""
    if _cells(sizes) > MAX_ARRAY_ELEMENTS:
        raise ValueError(
            say(
                "{name} {sizes} is too large: the limit is {most:,} elements",
                name=name,
                sizes=brief(list(sizes)),
                most=MAX_ARRAY_ELEMENTS,
            )
        )
    return sizes


def widened(tensor: np.ndarray) -> np.ndarray:
    """The tensor in the dtype that sums are kept in: float32 for 16-bit data."""
    return tensor.astype(np.float32) if tensor.itemsize == 2 else tensor


def either(options: Iterable[object]) -> str:
    *others, last = map(str, options)
    return say("{listed} or {last}", listed=", ".join(others), last=last) if others else last


def _plain(value: Any) -> Any:
    """A NumPy scalar, or an array with no axes, as Python's own kind of value."""
    return value.item() if isinstance(value, np.generic | np.ndarray) and not value.ndim else value


def _cells(sizes: Shape) -> int:
    """An empty array counts by its other axes, since work along them still takes time."""
    return math.prod(max(size, 1) for size in sizes)


def _outline(name: str, value: Any) -> Shape:
    """The shape that nested lists will have, judged by the first entry at each depth."""
    sizes: list[int] = []
    while isinstance(value, Sequence) and not isinstance(value, str) and value:
        if isinstance(value, range):
            return *sizes, (value[-1] - value[0]) // value.step + 1
        if len(sizes) == MAX_RANK:
            raise ValueError(
                say("{name} must have at most {max_rank} axes", name=name, max_rank=MAX_RANK)
            )
        sizes.append(len(value))
        value = value[0]
    return *sizes, *(value.shape if isinstance(value, np.ndarray) else ())
