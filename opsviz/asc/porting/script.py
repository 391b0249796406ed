"""A launch as one file: its functions and constants, its arguments, and what the model gave."""

import ast
import base64
import copy
import hashlib
import math
import textwrap
import zlib
from collections.abc import Callable, Iterator, Mapping
from enum import Enum
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from opsviz.asc import adv
from opsviz.asc.calls.chips import Property
from opsviz.asc.calls.cube_tiling import TCubeTiling
from opsviz.asc.core.run import Run
from opsviz.asc.language.core.struct import Field, Struct
from opsviz.asc.language.dtypes import DataType
from opsviz.asc.language.function import Function
from opsviz.asc.language.scope import PACKAGE
from opsviz.asc.language.source import Refused
from opsviz.asc.language.syntax import is_print
from opsviz.asc.runtime.config import KernelType
from opsviz.words import say

SHORT_ARRAY = 64
SEAL = "# Written by opsviz: "
FORM = '''\
"""{name} on {cores} cores, for Huawei's pyasc 1.1.1. It compares its result with the model's.

Run `python FILE` on a machine with an NPU and CANN, or `python FILE Model` for CANN's simulator.
"""

import base64
import sys
import zlib

import asc
import asc.runtime.config
import numpy as np

{code}


def unpacked(text, dtype, shape):
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype).reshape(shape).copy()


def launch():
    given = {given}
    {name}[{cores}](*given.values(){options})
    return given


def main():
    asc.runtime.config.set_platform(sys.argv[1] if len(sys.argv) > 1 else "NPU")
    got = launch()
    modelled = {modelled}
    for name, right in modelled.items():
        # A chip may add in another order, and round its last bits in another way.
        margin = {{"float16": 1e-2, "float32": 1e-4}}.get(right.dtype.name, 0)
        np.testing.assert_allclose(got[name], right, margin, margin, err_msg=name)
        print(name, "is as the model gave it.")


if __name__ == "__main__":
    main()
'''
FIRST_HELPER = """# pyasc 1.1.1 forgets what the first helper calls, so this one comes first.
@asc.jit
def first_helper():
    pass"""


class Launched(NamedTuple):
    globals: Mapping[Function, Mapping[str, Any]]  # of the kernel, and then of each helper
    given: dict[str, Any]  # the arguments, as they were before
    options: Mapping[str, Any]
    cores: int


def script_of(
    run: Run, launched: Launched, again: Callable[[dict[str, Any]], object] | None = None
) -> str:
    """Without a way to run it `again`, the file is only for compiling, and holds no data."""
    given, after = launched.given, copy.deepcopy(launched.given) if again else {}
    if again:
        again(after)
    else:
        given = {n: np.zeros(1, v.dtype) if n in run.arrays else v for n, v in given.items()}
    changed = [n for n in run.arrays if again and any(run.spans(n, True, range(run.cores)))]
    options = dict(launched.options)
    barrier = any(step.call == "sync_all" and not step.operands for step in run.logs[0].steps)
    if barrier and run.kind == "vector":  # This type would start no cube cores.
        options.setdefault("kernel_type", KernelType.MIX_AIV_1_0)  # SyncAll.md
    lines = dict(pair for value in given.values() for pair in _classes(value))
    lines |= _definitions(launched.globals)
    kernel, *helpers = launched.globals
    if any(isinstance(v, Function) for one in helpers for v in launched.globals[one].values()):
        head, define, first, *rest = lines[kernel.source.name].split("\n")
        call = first[: len(first) - len(first.lstrip())] + "first_helper()"
        lines = {"first_helper": FIRST_HELPER} | lines
        lines[kernel.source.name] = "\n".join([head, define, call, first, *rest])
    return FORM.format(
        name=run.name,
        cores=launched.cores,
        code="\n\n\n".join(lines.values()),
        given=_table(given),
        options="".join(f", {name}={_literal(value)}" for name, value in options.items()),
        modelled=_table({name: after[name] for name in changed}),
    )


def save_script(path: Path, text: str) -> None:
    """Its last line is a digest of the rest, which shows later that nobody has edited it."""
    if path.exists():
        old = path.read_text(encoding="utf-8")
        if old != _sealed(old.rpartition(SEAL)[0]):
            raise Refused(
                say("{path} has your own work in it: move it, or choose another name", path=path)
            )
    path.write_text(_sealed(text), encoding="utf-8")


def _sealed(text: str) -> str:
    return f"{text}{SEAL}{hashlib.sha256(text.encode()).hexdigest()[:16]}\n"


def _definitions(functions: Mapping[Function, Mapping[str, Any]]) -> Iterator[tuple[str, str]]:
    """(name, its text): classes and constants, the functions, and then other names for them."""
    named = [(one.source.name, one) for one in reversed(list(functions))]
    for function, names in functions.items():
        for _, name, attributes in function.paths:
            if name and name in names:
                named += _reached(name, names[name], attributes)
    seen: dict[str, str] = {}
    for name, value in sorted(
        named, key=lambda pair: (isinstance(pair[1], Function), _is_alias(*pair))
    ):
        text = _definition(name, value)
        if seen.setdefault(name, text) != text:
            raise Refused(
                say("the kernel and its helpers mean two things by {name}: rename one", name=name)
            )
        if text:
            yield name, text


def _classes(value: Any) -> Iterator[tuple[str, str]]:
    """The definition of a struct's class, after those of the structs inside it."""
    if isinstance(value, Struct) and not isinstance(value, TCubeTiling):
        lines = [f"class {type(value).__name__}(Struct):"]
        for name, field in value.struct_fields.items():
            if isinstance(field, Field):
                lines.append(f"    {name} = Field(asc.{field.dtype}, 0)")
            else:
                yield from _classes(getattr(value, name))
                lines.append(f"    {name} = StructField({field.struct_cls.__name__})")
        yield "Struct", "from asc.language.core.struct import Field, Struct, StructField"
        yield type(value).__name__, "\n".join(lines)


def _is_alias(name: str, value: Any) -> bool:
    return isinstance(value, Function) and name != value.source.name


def _reached(name: str, value: Any, attributes: list[str]) -> Iterator[tuple[str, Any]]:
    """A module other than asc becomes an empty class, which gets what the kernel takes from it."""
    yield name, value
    if isinstance(value, ModuleType) and not value.__name__.startswith(PACKAGE) and attributes:
        yield from _reached(
            f"{name}.{attributes[0]}", getattr(value, attributes[0]), attributes[1:]
        )


def _definition(name: str, value: Any) -> str:
    if isinstance(value, Function):
        return f"{name} = {value.source.name}" if _is_alias(name, value) else _function(value)
    if isinstance(value, ModuleType):
        if not value.__name__.startswith(PACKAGE):
            return "" if name == "np" else f"{name} = type({name!r}, (), {{}})"
        return "" if name == "asc" else f"{name} = {value.__name__.removeprefix('opsviz.')}"
    return "" if name.startswith("np.") else f"{name} = {_literal(value)}"


def _function(function: Function) -> str:
    """Its own lines, but without prints, and with only the annotations that pyasc needs."""
    lines = textwrap.dedent("\n".join(function.source.lines)).split("\n")
    (tree,) = ast.parse("\n".join(lines)).body
    assert isinstance(tree, ast.FunctionDef)
    prints = [n for n in ast.walk(tree) if isinstance(n, ast.Expr) and is_print(n.value)]
    for node in sorted(prints, key=lambda node: (-node.lineno, -node.col_offset)):
        first, last = lines[node.lineno - 1].encode(), lines[(node.end_lineno or 0) - 1].encode()
        line = first[: node.col_offset] + b"pass" + last[node.end_col_offset :]
        lines[node.lineno - 1 : node.end_lineno] = [line.decode()]
    arguments = []
    for name, parameter in function.signature.parameters.items():
        kind = function.constants.get(name)
        inner = f"[{kind.__name__}]" if kind in (int, float, bool, str) else ""
        annotation = f": asc.ConstExpr{inner}" if kind else ""
        default = (
            "" if parameter.default is parameter.empty else f" = {_literal(parameter.default)}"
        )
        arguments.append(name + annotation + default)
    start = tree.body[0]
    body = lines[start.lineno - 1 :]
    body[0] = " " * start.col_offset + body[0].encode()[start.col_offset :].decode()
    return "\n".join(["@asc.jit", f"def {tree.name}({', '.join(arguments)}):", *body])


def _table(values: Mapping[str, Any]) -> str:
    rows = (f'        "{name}": {_literal(value)},\n' for name, value in values.items())
    return f"{{\n{''.join(rows)}    }}"


def _literal(value: Any) -> str:
    match value:
        case np.ndarray() if value.size <= SHORT_ARRAY:
            return f"np.array({_literal(value.tolist())}, np.{value.dtype})"
        case np.ndarray():
            text = base64.b64encode(zlib.compress(value.tobytes(), 1)).decode()
            return f'unpacked("{text}", np.{value.dtype}, {value.shape})'
        case np.generic():
            return f"np.{value.dtype}({_literal(value.item())})"
        case float() if not math.isfinite(value):
            return f'float("{value}")'
        case list():
            return f"[{', '.join(map(_literal, value))}]"
        case tuple():
            return f"({''.join(f'{_literal(part)}, ' for part in value)})"
        case Struct():
            fields = ", ".join(f"{name}={_literal(part)}" for name, part in value.numbers().items())
            return f"{'asc.adv.' * isinstance(value, TCubeTiling)}{type(value).__name__}({fields})"
        case Property():
            return f"asc.{value.name}"
        case DataType():
            return f"asc.{value}"
        case KernelType():
            return f"asc.runtime.config.{value}"
        case Enum():
            return f"asc.{value}"
    if callable(value):
        return f"{'asc.adv' if value.__name__ in adv.__all__ else 'asc'}.{value.__name__}"
    return repr(value)
