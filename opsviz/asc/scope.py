"""What a kernel may name: constants, helpers and the calls that are modelled. NumPy is not one."""

import builtins
import dis
from collections.abc import Iterator, Mapping
from enum import Enum, EnumType
from functools import lru_cache
from types import CodeType, FunctionType, GenericAlias
from typing import Any

import numpy as np

from opsviz.asc.names import DataType
from opsviz.asc.records import Source
from opsviz.asc.scalars import run_time_range
from opsviz.asc.syntax import USE_A_HELPER, WRITE_A_LOOP, refuse

PACKAGE = "opsviz.asc"
GLOBALS, ATTRIBUTES = ("LOAD_GLOBAL", "LOAD_DEREF"), ("LOAD_ATTR", "LOAD_METHOD")
BUILTINS = {
    **{kept.__name__: kept for kept in (float, int, isinstance, len, list, print, str, tuple)},
    "range": run_time_range,
}
INSTEAD = {
    "min": "write a if a < b else b",
    "max": "write a if a > b else b",
    "abs": "write a if a > 0 else 0 - a",
    "divmod": "write a // b and a % b",
    "sum": WRITE_A_LOOP + ", or use asc.reduce_sum",
}
METHODS = {
    *("dtype", "sizeof", "is_float", "is_int", "cast", "ceildiv", "append", "__len__"),
    *("set_global_buffer", "get_value", "set_value", "reinterpret_cast"),
    *("init_buffer", "get", "alloc_tensor", "enque", "deque", "free_tensor"),
}


class ConstExpr:
    """As an annotation, `asc.ConstExpr[int]` makes an argument a constant."""

    def __new__(cls, value: Any) -> Any:
        return value

    def __class_getitem__(cls, kind: type) -> Any:
        return GenericAlias(cls, kind)


def not_modelled(name: str) -> str:
    return f"{name} is not modelled by opsviz.asc, or is no name of pyasc; see help(asc)"


def is_constant(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return all(map(is_constant, value))
    return value is None or isinstance(value, int | float | str | Enum | DataType)


def plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def check_code(code: CodeType, defined: Mapping[str, Any], source: Source) -> None:
    """What can be refused at once, even with no source to read."""
    for line, name, _ in _paths(code):
        if name and hasattr(builtins, name) and name not in BUILTINS and name not in defined:
            refuse(source, line, name, INSTEAD.get(name, "write it out with operators and loops"))
    for line, instruction in _instructions(code):
        if instruction.opname == "JUMP_BACKWARD" and instruction.argval == instruction.offset:
            raise ValueError(f"{source.locate(line)}: this loop would pass any limit of steps")
        if instruction.opname == "MAKE_FUNCTION":
            refuse(source, line, "a nested function or a comprehension", USE_A_HELPER)
        if instruction.opname in ("IMPORT_NAME", "STORE_GLOBAL", "STORE_ATTR", "RETURN_GENERATOR"):
            refuse(source, line, "import, global, yield or setting a field", "leave it out")


def namespace(
    code: CodeType, defined: Mapping[str, Any], source: Source
) -> tuple[dict[str, Any], list[Any]]:
    """The globals that the code names, and what it reaches through them, such as `asc.add`."""
    names, reached = {}, []
    for line, name, attributes in _paths(code):
        try:
            if name is None or (name in BUILTINS and name not in defined):
                _check_methods(attributes)
            elif name in defined:
                names[name] = plain(defined[name])
                reached.append(_follow(name, names[name], attributes))
            else:
                raise ValueError(f"{name} is not defined")
        except ValueError as error:
            raise ValueError(f"{source.locate(line)}: {error}") from None
    return names | {"__builtins__": BUILTINS}, reached


def _follow(path: str, value: Any, attributes: list[str]) -> Any:
    for place, attribute in enumerate(attributes):
        if _allowed(value) and not isinstance(value, EnumType):
            _check_methods(attributes[place:])
            break
        path += f".{attribute}"
        ours = getattr(value, "__name__", "") == PACKAGE
        if not hasattr(value, attribute) or (ours and attribute not in value.__all__):
            raise ValueError(not_modelled(path))
        value = getattr(value, attribute)
    if _allowed(value):
        return value
    if isinstance(value, FunctionType) and "numpy" not in str(value.__module__):
        raise ValueError(f"{path} is a plain function, which is not modelled: mark it @asc.jit")
    raise ValueError(
        f"a kernel cannot use {path}: the core has no NumPy and no Python objects. "
        "Pass arrays as arguments, and compute with the calls of asc"
    )


def _allowed(value: Any) -> bool:
    module = getattr(value, "__module__", None) or ""
    ours = module.startswith(PACKAGE) or type(value).__module__.startswith(PACKAGE)
    return ours or is_constant(value)


def _check_methods(attributes: list[str]) -> None:
    for attribute in attributes:
        if attribute not in METHODS:
            raise ValueError(not_modelled(f".{attribute}"))


@lru_cache(maxsize=256)
def _paths(code: CodeType) -> list[tuple[int, str | None, list[str]]]:
    """Each a.b.c in the code: its line, a (None unless it is a global), and [b, c]."""
    paths: list[tuple[int, str | None, list[str]]] = []
    chained = False
    for line, instruction in _instructions(code):
        if instruction.opname in GLOBALS:
            paths.append((line, instruction.argval, []))
        elif instruction.opname in ATTRIBUTES:
            if not chained:
                paths.append((line, None, []))
            paths[-1][2].append(instruction.argval)
        chained = instruction.opname in (*GLOBALS, *ATTRIBUTES)
    return paths


def _instructions(code: CodeType) -> Iterator[tuple[int, dis.Instruction]]:
    for instruction in dis.get_instructions(code):
        line = instruction.positions and instruction.positions.lineno
        if instruction.opname != "EXTENDED_ARG":
            yield line or code.co_firstlineno, instruction
