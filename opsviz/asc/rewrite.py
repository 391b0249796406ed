"""The few expressions that mean something else in pyasc, and that a class cannot overload."""

import ast
from collections.abc import Mapping
from types import CodeType
from typing import Any

from opsviz.asc.core import current
from opsviz.asc.names import truth
from opsviz.asc.scalars import Scalar, at_run_time, c_divide
from opsviz.asc.syntax import is_print


def _check_constants(a: Any, b: Any) -> None:
    """pyasc floors two constants as Python does, but truncates anything else as C does."""
    if isinstance(a, int) and isinstance(b, int) and c_divide(a, b) != a // b:
        raise ValueError(
            f"{a} and {b} are constants, so pyasc divides them as Python does ({a // b}), but "
            f"run-time values as C does ({c_divide(a, b)}). Keep both at 0 or more, and round "
            "up with asc.ceildiv"
        )


def floor_divide(a: Any, b: Any) -> Any:
    _check_constants(a, b)
    return a // b


def remainder(a: Any, b: Any) -> Any:
    _check_constants(a, b)
    return a % b


def both(a: Any, b: Any) -> Scalar:
    return Scalar(a and b, truth)


def either(a: Any, b: Any) -> Scalar:
    return Scalar(a or b, truth)


def chosen(value: Any) -> Scalar:
    if not isinstance(value, Scalar | int | float):
        raise ValueError(
            f"in pyasc, a if test else b chooses between numbers, got {type(value).__name__}: "
            "choose an offset, or write an if statement"
        )
    return at_run_time(value)


def turn(test: Any) -> Any:
    current().launch.count_step()
    return test


HOOKS = {
    f"<{hook.__name__}>": hook
    for hook in (floor_divide, remainder, both, either, chosen, turn, at_run_time)
}
DIVISIONS = {ast.FloorDiv: floor_divide, ast.Mod: remainder}


def _call(hook: Any, *values: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(f"<{hook.__name__}>", ast.Load()), list(values), [])


def _assign(name: str, hook: Any, *values: ast.expr) -> ast.Assign:
    value = _call(hook, ast.Name(name, ast.Load()), *values)
    return ast.Assign([ast.Name(name, ast.Store())], value)


class Rewriter(ast.NodeTransformer):
    def __init__(self, promoted: Mapping[ast.stmt, list[str]]) -> None:
        self.promoted = promoted

    def visit(self, node: ast.AST) -> Any:
        if is_print(node) and any(isinstance(part, ast.IfExp) for part in ast.walk(node)):
            return node
        self.generic_visit(node)
        if isinstance(node, ast.While):
            node.test = ast.copy_location(_call(turn, node.test), node)
        new: ast.AST = node
        match node:
            case ast.BinOp(a, op, b) if type(op) in DIVISIONS:
                new = _call(DIVISIONS[type(op)], a, b)
            case ast.AugAssign(ast.Name(name), op, value) if type(op) in DIVISIONS:
                new = _assign(name, DIVISIONS[type(op)], value)
            case ast.BoolOp(op, [a, b]):  # Both sides are always worked out.
                new = _call(both if isinstance(op, ast.And) else either, a, b)
            case ast.UnaryOp(ast.Not(), value):
                new = ast.Compare(value, [ast.Eq()], [ast.Constant(0)])
            case ast.IfExp():
                new = _call(chosen, node)
            case ast.stmt() if self.promoted.get(node):
                after = [_assign(name, at_run_time) for name in self.promoted[node]]
                return [node, *(ast.copy_location(line, node) for line in after)]
        return ast.copy_location(new, node)


def compiled(
    function: ast.FunctionDef, promoted: Mapping[ast.stmt, list[str]], filename: str
) -> CodeType:
    """The function's code, with the learner's own line numbers."""
    function.decorator_list = []
    module = ast.fix_missing_locations(ast.Module([Rewriter(promoted).visit(function)], []))
    parts = compile(module, filename, "exec").co_consts
    return next(part for part in parts if getattr(part, "co_name", "") == function.name)
