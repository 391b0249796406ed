"""The few expressions that mean something else in pyasc, and that a class cannot overload."""

import ast
import copy
from types import CodeType
from typing import Any

from opsviz.asc.copies import DataCopyExtParams
from opsviz.asc.core import current
from opsviz.asc.flow import Flow
from opsviz.asc.names import truth
from opsviz.asc.passing import type_of
from opsviz.asc.scalars import Scalar, at_run_time, c_divide
from opsviz.asc.syntax import is_print
from opsviz.asc.tensors import Tensor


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


def chosen(*values: Any) -> Scalar:
    """The value of `a if test else b`, and then whichever of a and b is safe to look at."""
    numbers = list(map(at_run_time, values))
    for number in numbers:
        if not isinstance(number, Scalar):
            raise ValueError(
                f"in pyasc, a if test else b chooses between numbers, got {type_of(number)}: "
                "choose an offset, or write an if statement"
            )
        if type_of(number) != type_of(numbers[0]):
            raise ValueError(
                f"pyasc needs one dtype on both sides of else, got {numbers[0].dtype} and "
                f"{number.dtype}: write 0.0 for a float, or use value.cast(dtype)"
            )
    return Scalar(numbers[0].value, numbers[0].dtype)


def carried(old: Any, new: Any) -> Any:
    if type_of(old) != type_of(new):
        raise ValueError(
            f"in pyasc a variable keeps its type and dtype through a loop or an if, but "
            f"{type_of(old)} becomes {type_of(new)}: use a new name"
        )
    return new


def branched(value: Any) -> Any:
    """Mark what comes out of a loop or an `if`, which pyasc cannot give to a copy out of UB."""
    if isinstance(value, Scalar | Tensor | DataCopyExtParams):
        value = copy.copy(value)
        value.branched = True
    return value


def turn(test: Any) -> Any:
    current().launch.count_step()
    return test


HOOKS = {
    f"<{hook.__name__}>": hook
    for hook in (floor_divide, remainder, both, either, chosen, carried, branched, turn)
}
DIVISIONS = {ast.FloorDiv: floor_divide, ast.Mod: remainder}


def _call(hook: Any, *values: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(f"<{hook.__name__}>", ast.Load()), list(values), [])


def _update(name: str, hook: Any, *values: ast.expr) -> ast.Assign:
    updated = _call(hook, ast.Name(name, ast.Load()), *values)
    return ast.Assign([ast.Name(name, ast.Store())], updated)


class Rewriter(ast.NodeTransformer):
    def __init__(self, flow: Flow) -> None:
        self.flow = flow

    def visit(self, node: ast.AST) -> Any:
        if is_print(node) and any(isinstance(part, ast.IfExp) for part in ast.walk(node)):
            return node  # It may choose between texts.
        new = ast.copy_location(self._rewritten(self.generic_visit(node)), node)
        marks = [_update(name, branched) for name in self.flow.results.get(node, ())]
        return [new, *(ast.copy_location(mark, node) for mark in marks)] if marks else new

    def _rewritten(self, node: ast.AST) -> ast.AST:
        match node:
            case ast.BinOp(a, op, b) if type(op) in DIVISIONS:
                return _call(DIVISIONS[type(op)], a, b)
            case ast.AugAssign(ast.Name(name), op, value) if type(op) in DIVISIONS:
                return _update(name, DIVISIONS[type(op)], value)
            case ast.Assign([ast.Name(name) as target], value) if target in self.flow.carried:
                return _update(name, carried, value)
            case ast.BoolOp(op, [a, b]):  # Both sides are always worked out.
                return _call(both if isinstance(op, ast.And) else either, a, b)
            case ast.UnaryOp(ast.Not(), value):
                return ast.Compare(value, [ast.Eq()], [ast.Constant(0)])
            case ast.IfExp(_, a, b):
                safe = [side for side in (a, b) if isinstance(side, ast.Name | ast.Constant)]
                value = _call(chosen, node, *safe)
                return _call(branched, value) if node in self.flow.branches else value
            case ast.While(test, body):
                return ast.While(_call(turn, test), body, [])
        return node


def compiled(function: ast.FunctionDef, flow: Flow, filename: str) -> CodeType:
    """The function's code, with the learner's own line numbers."""
    function.decorator_list = []
    module = ast.fix_missing_locations(ast.Module([Rewriter(flow).visit(function)], []))
    parts = compile(module, filename, "exec").co_consts
    return next(part for part in parts if getattr(part, "co_name", "") == function.name)
