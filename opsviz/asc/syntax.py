"""Python accepts more than pyasc does. These are the statements and expressions that it lacks."""

import ast
import warnings
from typing import NoReturn

from opsviz.asc.records import Source

WRITE_A_LOOP = "write a for loop over range"
USE_A_HELPER = "write a helper outside the kernel, and mark it with @asc.jit"
OUTSIDE = "do that outside the kernel"
MISSING: dict[type | tuple[type, ...], tuple[str, str]] = {
    ast.Continue: ("continue", "put the rest of the loop's body under an if"),
    ast.Break: ("break", "work out the number of turns first, or put the body under an if"),
    (ast.FunctionDef, ast.AsyncFunctionDef): ("a nested or async function", USE_A_HELPER),
    ast.Lambda: ("lambda", USE_A_HELPER),
    ast.ClassDef: ("a class", USE_A_HELPER),
    (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp): ("a comprehension", WRITE_A_LOOP),
    (ast.Yield, ast.YieldFrom): ("yield", WRITE_A_LOOP),
    (ast.Global, ast.Nonlocal): ("global or nonlocal", "pass the value as an argument"),
    (ast.Import, ast.ImportFrom): ("import", OUTSIDE),
    ast.Raise: ("raise", "check the arguments before the launch"),
    (ast.Try, ast.TryStar): ("try", "test with an if"),
    ast.With: ("this with", OUTSIDE),
    ast.Match: ("match", "write if and elif"),
    ast.Delete: ("del", "leave it out"),
    (ast.Dict, ast.Set): ("a dict or a set", "use one variable for each value"),
    ast.NamedExpr: (":=", "assign on a line of its own"),
    ast.Starred: ("unpacking with *", "name each value"),
    (ast.In, ast.NotIn): ("in", "compare with ==, and join with or"),
    ast.MatMult: ("@", "multiply with asc.mul"),
}
UNWISE = {
    "print": "print works here, but it must go before pyasc compiles the kernel",
    "while": "pyasc 1.1.1 emits a while loop that tests its condition only once; " + WRITE_A_LOOP,
    "annotations": (
        "pyasc cannot read an annotation that is a string: before it compiles the kernel, "
        "remove the quotes and any `from __future__ import annotations`"
    ),
}


class Refused(ValueError):
    """It names the learner's line, so IPython need not show the frames of our checker."""

    def _render_traceback_(self) -> list[str]:
        return [f"Refused: {self}"]


def refuse(source: Source, line: int, what: str, instead: str) -> NoReturn:
    raise Refused(f"{source.locate(line)}: pyasc does not accept {what}; {instead}")


def warn(source: Source, line: int, advice: str, seen: dict | None = None) -> None:
    """For what works here but not in pyasc. With `seen`, each line is warned of once."""
    warnings.warn_explicit(advice, UserWarning, source.name, line, registry=seen)


def check_syntax(function: ast.FunctionDef, source: Source) -> None:
    given = function.args
    if given.kwonlyargs or given.posonlyargs or given.vararg or given.kwarg:
        refuse(source, function.lineno, "* or / among the arguments", "list plain arguments")
    for statement in function.body:
        _check(statement, source, statement.lineno)


def _check(node: ast.AST, source: Source, line: int) -> None:
    line = getattr(node, "lineno", line)
    if problem := _problem(node):
        refuse(source, line, *problem)
    if isinstance(node, ast.While) or is_print(node):
        warn(source, line, UNWISE["print" if is_print(node) else "while"])
    if not is_print(node):
        for child in ast.iter_child_nodes(node):
            _check(child, source, line)


def is_print(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and getattr(node.func, "id", "") == "print"


def _problem(node: ast.AST) -> tuple[str, str] | None:
    match node:
        case ast.Compare(ops=[_, _, *_]):
            return "a chained comparison", "write a < b and b < c"
        case ast.BoolOp(values=[_, _, _, *_]):
            return "three conditions in a row", "group them in pairs, as in (a and b) and c"
        case ast.For(orelse=[_, *_]) | ast.While(orelse=[_, *_]):
            return "else after a loop", "put those lines after the loop"
        case ast.For(target=target, iter=turns) if loop_kind(turns) is None or not _name(target):
            return "this loop", "write for i in range(...)"
        case ast.Assign(targets=[_, _, *_]):
            return "a = b = value", "assign one name a line"
        case ast.Assign(targets=[ast.List()]):
            return "a list on the left of =", "write a, b = ..."
        case ast.Assign(targets=[ast.Tuple(elts=parts)]) if not all(map(_name, parts)):
            return "this target", "assign to plain names"
        case ast.Attribute(ctx=ast.Store()):
            return "assigning to a field, which it ignores", "build a new object with the new value"
        case ast.keyword(arg=None):
            return "unpacking with **", "name each argument"
    return next((why for kinds, why in MISSING.items() if isinstance(node, kinds)), None)


def loop_kind(turns: ast.expr) -> str | None:
    """'range', 'static_range' or None."""
    name = ast.unparse(turns.func).rpartition(".")[2] if isinstance(turns, ast.Call) else None
    return name if name in ("range", "static_range") else None


def _name(node: ast.AST) -> bool:
    return isinstance(node, ast.Name)
