"""How arguments arrive: from Python in a kernel, and from a kernel in a helper."""

import copy
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from opsviz.arguments import brief, either
from opsviz.asc.calls.tensors import GlobalAddress
from opsviz.asc.core.memory import View
from opsviz.asc.core.records import Array
from opsviz.asc.language.core.struct import Struct
from opsviz.asc.language.dtypes import DTYPES, int8
from opsviz.asc.language.scalars import Scalar, at_run_time
from opsviz.asc.language.values import Value, from_numpy, is_constant
from opsviz.words import say

ALLOCATION_BYTES = 512  # An array in global memory starts at a multiple of this.


def constant(name: str, value: Any, kind: type) -> Any:
    """An argument that is annotated `asc.ConstExpr[kind]`."""
    value = from_numpy(value)
    if isinstance(value, Scalar):
        raise ValueError(
            say(
                "{name} is an asc.ConstExpr, but its value is known only at run time: annotate it "
                "as int or float, or make the caller's value a ConstExpr too",
                name=name,
            )
        )
    if not is_constant(value):
        raise ValueError(
            say(
                "{name} must be a constant number or dtype, got {value}",
                name=name,
                value=brief(value),
            )
        )
    if not isinstance(value, kind):
        raise ValueError(
            say(
                "{name} must be a constant {kind_name}, got {value}",
                name=name,
                kind_name=kind.__name__,
                value=brief(value),
            )
        )
    return value


def from_python(
    given: Mapping[str, Any], constants: Collection[str]
) -> tuple[dict[str, Any], dict[str, Array]]:
    """What the kernel sees of its arguments, and the arrays among them."""
    values = {n: v if n in constants else _argument(n, v) for n, v in given.items()}
    arrays = _in_global_memory({n: v for n, v in values.items() if isinstance(v, np.ndarray)})
    for name, array in arrays.items():
        values[name] = GlobalAddress(View(array, array.dtype, 0, 0, array.size))
    return values, arrays


def _argument(name: str, value: Any) -> Scalar | Struct | np.ndarray:
    if isinstance(value, Struct):
        return value
    if isinstance(value, np.generic) and value.dtype.name in DTYPES:
        return Scalar(value.item(), DTYPES[value.dtype.name])
    value = from_numpy(value)
    if isinstance(value, bool):
        return Scalar(value, int8)
    if isinstance(value, int) and not -(2**31) <= value < 2**31:
        raise ValueError(say("{name} does not fit in an int32: pass np.int64({name})", name=name))
    if isinstance(value, int | float):
        with np.errstate(over="ignore"):
            return at_run_time(value)
    if not isinstance(value, np.ndarray) and hasattr(value, "__dlpack__"):
        value = np.from_dlpack(value)
    if not isinstance(value, np.ndarray) or isinstance(value, np.ma.MaskedArray):
        raise ValueError(
            say(
                "{name} must be a NumPy array or a number, got a {type_name}. A kernel works in "
                "place, so make it first: {name} = np.array({name}, np.float32)",
                name=name,
                type_name=type(value).__name__,
            )
        )
    if value.dtype.name not in DTYPES or not value.dtype.isnative:
        raise ValueError(
            say(
                "{name} has dtype {dtype}, and a vector core needs {choices}: pass "
                "{name}.astype(np.float32)",
                name=name,
                dtype=value.dtype,
                choices=either(DTYPES),
            )
        )
    if not value.flags.c_contiguous:
        raise ValueError(
            say(
                "{name} is not contiguous, and a kernel sees only an address: make it with "
                "np.ascontiguousarray({name})",
                name=name,
            )
        )
    return np.asarray(value)


def _in_global_memory(tensors: dict[str, np.ndarray]) -> dict[str, Array]:
    """Each gets an allocation of its own, unless it shares bytes with another."""
    arrays, shift, end = dict[str, Array](), 0, 0
    for name, tensor in sorted(tensors.items(), key=lambda item: item[1].ctypes.data):
        if not arrays or tensor.ctypes.data + shift >= end:
            shift = (end // ALLOCATION_BYTES + 1) * ALLOCATION_BYTES - tensor.ctypes.data
        address, flat = tensor.ctypes.data + shift, tensor.reshape(-1).view(np.uint8)
        arrays[name] = Array(name, tensor.shape, DTYPES[tensor.dtype.name], address, flat)
        end = max(end, address + tensor.nbytes)
    return {name: arrays[name] for name in tensors}


def snapshot(value: Any, array: Array | None) -> Any:
    """An argument as it is before the launch."""
    if array is None:
        return copy.deepcopy(value)
    return array.bytes.view(array.dtype.numpy).reshape(array.shape).copy()


def from_kernel(name: str, value: Any) -> Any:
    """An argument or a result of a helper. A constant becomes a run-time value."""
    value = at_run_time(value)
    if not isinstance(value, Value):
        raise ValueError(
            say(
                "pyasc cannot pass {value!r} as {name} at run time: pass numbers and tensors one "
                "by one, or annotate a constant as asc.ConstExpr",
                value=value,
                name=name,
            )
        )
    return value.renewed(value.branched)
