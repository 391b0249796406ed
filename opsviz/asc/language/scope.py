"""What a kernel may name: constants, helpers and the calls that are modelled. NumPy is not one."""

import ast
import builtins
import difflib
from collections.abc import Collection, Iterator, Mapping
from enum import EnumType
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from opsviz.arguments import either
from opsviz.asc.language.loops import run_time_range
from opsviz.asc.language.source import Source, refuse
from opsviz.asc.language.syntax import lacks, names_in
from opsviz.asc.language.values import MEMBERS, from_numpy, is_constant
from opsviz.words import later, say

PACKAGE = "opsviz.asc"
BUILTINS = {
    **{kept.__name__: kept for kept in (float, int, isinstance, len, list, print, str, tuple)},
    "range": run_time_range,
}
INSTEAD = {
    "min": later("Write a if a < b else b."),
    "max": later("Write a if a > b else b."),
    "abs": later("Write a if a > 0 else 0 - a."),
    "divmod": later("Write a // b and a % b."),
    "sum": later("Write a for loop over range, or use asc.reduce_sum."),
    "breakpoint": later(
        "To look at values, print them, or give the kernel's trace to widgets.stepper."
    ),
}


class Dotted(NamedTuple):
    """An a.b.c in the code. `name` is a, or None unless that is a global."""

    line: int
    name: str | None
    attributes: list[str]


def not_modelled(path: str, known: Collection[str]) -> str:
    """Tells a name of pyasc that we lack from a slip of the pen. `known` are ours in its place."""
    real = (Path(__file__).parent / "pyasc_names.txt").read_text(encoding="utf-8").split()
    owner, _, name = path.rpartition(".")
    if any(path == one or path.endswith(f".{one}") for one in real):
        return say(
            "{path} is a name of pyasc, but opsviz.asc does not model it; see docs/kernels.md",
            path=path,
        )
    plain = {one.lower().replace("_", ""): f"{owner}.{one}" for one in known}
    near = difflib.get_close_matches(name.lower().replace("_", ""), plain)
    if near:
        return say(
            "pyasc has no {path}; did you mean {choices}?",
            path=path,
            choices=either(plain[one] for one in near),
        )
    return say("pyasc has no {path}", path=path)


def paths_of(function: ast.FunctionDef) -> list[Dotted]:
    own = {name.id for name in names_in(ast.Store, function)}
    own |= {given.arg for given in function.args.args}
    return [path for statement in function.body for path in _paths(statement, own)]


def _paths(node: ast.AST, own: Collection[str]) -> Iterator[Dotted]:
    attributes: list[str] = []
    while isinstance(node, ast.Attribute):
        attributes, node = [node.attr, *attributes], node.value
    name = node.id if isinstance(node, ast.Name) and node.id not in own else None
    if name or attributes:
        yield Dotted(getattr(node, "lineno", 0), name, attributes)
    for child in ast.iter_child_nodes(node):
        if child is not getattr(node, "annotation", None):
            yield from _paths(child, own)


def check_builtins(paths: list[Dotted], defined: Mapping[str, Any], source: Source) -> None:
    for line, name, _ in paths:
        if name and hasattr(builtins, name) and name not in BUILTINS and name not in defined:
            instead = INSTEAD.get(name, later("Write it out with operators and loops."))
            refuse(source, line, lacks(name, say(instead)))


def namespace(
    paths: list[Dotted], defined: Mapping[str, Any], source: Source
) -> tuple[dict[str, Any], list[Any]]:
    """The globals that the code names, and what it reaches through them, such as `asc.add`."""
    names, reached = {}, []
    for line, name, attributes in paths:
        try:
            if name is None or (name in BUILTINS and name not in defined):
                _check_members(attributes)
            elif name in defined:
                names[name] = from_numpy(defined[name])
                reached.append(_follow(name, names[name], attributes))
            else:
                raise ValueError(say("{name} is not defined", name=name))
        except ValueError as error:
            refuse(source, line, str(error))
    return names, reached


def _follow(path: str, value: Any, attributes: list[str]) -> Any:
    for place, attribute in enumerate(attributes):
        if _allowed(value) and not isinstance(value, EnumType):
            _check_members(attributes[place:])
            break
        path += f".{attribute}"
        ours = getattr(value, "__name__", "").startswith(PACKAGE)
        known = getattr(value, "__all__" if ours else "__members__", None)
        if not hasattr(value, attribute) or (known and attribute not in known):
            raise ValueError(not_modelled(path, known or ()))
        value = getattr(value, attribute)
    if _allowed(value):
        return value
    if isinstance(value, FunctionType) and "numpy" not in str(value.__module__):
        raise ValueError(
            say("{path} is a plain function, which is not modelled: mark it @asc.jit", path=path)
        )
    raise ValueError(
        say(
            "a kernel cannot use {path}: the core has no NumPy and no Python objects. Pass arrays "
            "as arguments, and compute with the calls of asc",
            path=path,
        )
    )


def _allowed(value: Any) -> bool:
    module = "" if isinstance(value, ModuleType) else getattr(value, "__module__", None) or ""
    ours = module.startswith(PACKAGE) or type(value).__module__.startswith(PACKAGE)
    return ours or is_constant(value)


def _check_members(attributes: list[str]) -> None:
    for attribute in attributes:
        if attribute not in MEMBERS:
            raise ValueError(not_modelled(f".{attribute}", MEMBERS))
