"""How arguments arrive: from Python in a kernel, and from a kernel in a helper."""

from typing import Any

import numpy as np

from opsviz.arguments import brief, either
from opsviz.asc.memory import View
from opsviz.asc.names import DTYPES, int8, int32, int64
from opsviz.asc.queues import TBuf, TQue
from opsviz.asc.records import Array
from opsviz.asc.scalars import Scalar, at_run_time
from opsviz.asc.scope import is_constant, plain
from opsviz.asc.tensors import GlobalAddress


def constant(name: str, value: Any, kind: type) -> Any:
    """An argument that is annotated `asc.ConstExpr[kind]`."""
    value = plain(value)
    if isinstance(value, Scalar):
        raise ValueError(
            f"{name} is an asc.ConstExpr, but its value is known only at run time: "
            "annotate it as int or float, or make the caller's value a ConstExpr too"
        )
    if not is_constant(value) or not isinstance(value, kind):
        wanted = "number or dtype" if kind is object else kind.__name__
        raise ValueError(f"{name} must be a constant {wanted}, got {brief(value)}")
    return value


def from_python(name: str, value: Any) -> GlobalAddress | Scalar:
    if isinstance(value, np.generic) and value.dtype.name in DTYPES:
        return Scalar(value.item(), DTYPES[value.dtype.name])
    value = plain(value)
    if isinstance(value, bool):
        return Scalar(value, int8)
    if isinstance(value, int) and not -(2**31) <= value < 2**31:
        raise ValueError(f"{name} does not fit in an int32: pass np.int64({name})")
    if isinstance(value, int | float):
        with np.errstate(over="ignore"):
            return at_run_time(value)
    array = _array(name, value)
    return GlobalAddress(View(array, array.dtype, 0, 0, array.size))


def _array(name: str, value: Any) -> Array:
    if not isinstance(value, np.ndarray) and hasattr(value, "__dlpack__"):
        value = np.from_dlpack(value)
    if not isinstance(value, np.ndarray) or isinstance(value, np.ma.MaskedArray):
        raise ValueError(
            f"{name} must be a NumPy array or a number, got a {type(value).__name__}. "
            f"A kernel works in place, so make it first: {name} = np.array({name}, np.float32)"
        )
    if value.dtype.name not in DTYPES or not value.dtype.isnative:
        raise ValueError(
            f"{name} has dtype {value.dtype}, and a vector core needs {either(DTYPES)}: "
            f"pass {name}.astype(np.float32)"
        )
    if not value.flags.c_contiguous:
        raise ValueError(
            f"{name} is not contiguous, and a kernel sees only an address: "
            f"make it with np.ascontiguousarray({name})"
        )
    flat = np.asarray(value).reshape(-1).view(np.uint8)
    return Array(name, value.shape, DTYPES[value.dtype.name], flat.ctypes.data, flat)


def from_kernel(name: str, value: Any) -> Any:
    """An argument or a result of a helper. A constant becomes a run-time value."""
    value = at_run_time(value)
    if is_constant(value) or isinstance(value, tuple | list):
        raise ValueError(
            f"pyasc cannot pass {value!r} as {name} at run time: "
            "pass numbers and tensors one by one, or annotate a constant as asc.ConstExpr"
        )
    return value


def type_of(value: Any) -> str:
    """What pyasc specialises a helper for."""
    if is_constant(value):
        return repr(value)
    if isinstance(value, Scalar):  # An int64 is often just NumPy's way to say int.
        return "an int" if value.dtype in (int32, int64) else f"a {value.dtype}"
    if isinstance(value, TQue | TBuf):
        depth = f" and depth {value.depth}" if isinstance(value, TQue) else ""
        return f"a {type(value).__name__} of {value.pos.name}{depth}"
    return f"a {type(value).__name__}" + (f" of {value.dtype}" if hasattr(value, "dtype") else "")
