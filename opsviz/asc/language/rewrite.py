"""A kernel's text, rewritten to mean in Python what it means in pyasc.

Every function becomes a generator, so that a core can pause at a barrier inside any helper.
Each <name> in the new code is a function below, or one that the launch supplies.
"""

import ast
from collections.abc import Generator
from types import CodeType, GeneratorType
from typing import Any

from opsviz.asc.language.core.struct import Struct
from opsviz.asc.language.dtypes import truth
from opsviz.asc.language.flow import Flow
from opsviz.asc.language.loops import Loop, handovers
from opsviz.asc.language.scalars import Scalar, at_run_time, c_divide
from opsviz.asc.language.syntax import is_print, names_in
from opsviz.asc.language.values import Resource, Value, kind_of
from opsviz.words import say


def finished(result: Any) -> Generator[None, None, Any]:
    """A call's result. If the call pauses, so does its caller."""
    return (yield from result) if isinstance(result, GeneratorType) else result


def divisor(a: Any, b: Any) -> Any:
    """pyasc floors two constants as Python does, but truncates anything else as C does."""
    if isinstance(a, int) and isinstance(b, int) and c_divide(a, b) != a // b:
        raise ValueError(
            say(
                "{a} and {b} are constants, so pyasc divides them as Python does ({python}), "
                "but run-time values as C does ({in_c}). Keep both at 0 or more, and round up "
                "with asc.ceildiv",
                a=a,
                b=b,
                python=a // b,
                in_c=c_divide(a, b),
            )
        )
    return b


def remainder(a: Any, b: Any) -> Any:
    return a % divisor(a, b)


def both(a: Any, b: Any) -> Scalar:
    return Scalar(bool(a) & bool(b), truth)


def either(a: Any, b: Any) -> Scalar:
    return Scalar(bool(a) | bool(b), truth)


def chosen(*values: Any) -> Scalar:
    """The value of `a if test else b`, and then whichever of a and b is safe to look at."""
    numbers = list(map(at_run_time, values))
    for number in numbers:
        if not isinstance(number, Scalar):
            raise ValueError(
                say(
                    "in pyasc, a if test else b chooses between numbers, got {kind}: choose an "
                    "offset, or write an if statement",
                    kind=kind_of(number),
                )
            )
        if number.kind() != numbers[0].kind():
            raise ValueError(
                say(
                    "pyasc needs one dtype on both sides of else, got {dtype} and {number_dtype}: "
                    "write 0.0 for a float, or use value.cast(dtype)",
                    dtype=numbers[0].dtype,
                    number_dtype=number.dtype,
                )
            )
    return numbers[0].renewed(numbers[0].branched)


def carried(old: Any, new: Any) -> Any:
    if kind_of(old) != kind_of(new):
        raise ValueError(
            say(
                "in pyasc a variable keeps its type and dtype through a loop or an if, but "
                "{before} becomes {after}: use a new name",
                before=kind_of(old),
                after=kind_of(new),
            )
        )
    return new


def struct(owner: Any) -> Struct:
    if not isinstance(owner, Struct):
        raise ValueError(say("pyasc ignores an assignment to this field: build a new object"))
    return owner


def result(value: Any, branched: bool) -> Value:
    """What a block hands on."""
    if not isinstance(value, Value) or isinstance(value, Resource):
        raise ValueError(
            say(
                "in pyasc a loop or an if can change numbers and tensors, but not {kind}",
                kind=kind_of(value),
            )
        )
    return value.renewed(branched or value.branched)


HOOKS = {
    f"<{hook.__name__}>": hook
    for hook in (finished, remainder, both, either, chosen, carried, struct, result, Loop, locals)
}
DIVISIONS = {ast.Div: "divide", ast.FloorDiv: "floor_divide", ast.Mod: "remainder"}


def _read(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def _call(hook: str, *values: Any) -> ast.Call:
    parts = [value if isinstance(value, ast.expr) else ast.Constant(value) for value in values]
    return ast.Call(_read(f"<{hook}>"), parts, [])


def _update(name: str, hook: str, *values: Any) -> ast.Assign:
    return ast.Assign([ast.Name(name, ast.Store())], _call(hook, _read(name), *values))


class WithAsLoop(ast.NodeTransformer):
    """`with matmul.iterate() as count:` is a loop in pyasc."""

    def visit_With(self, node: ast.With) -> ast.For:
        (item,), unnamed = node.items, ast.Name(f"<count {node.lineno}>", ast.Store())
        loop = ast.For(item.optional_vars or unnamed, item.context_expr, node.body, [])
        return ast.fix_missing_locations(ast.copy_location(loop, self.generic_visit(node)))


class Rewriter(ast.NodeTransformer):
    def __init__(self, flow: Flow) -> None:
        self.flow = flow

    def visit(self, node: ast.AST) -> Any:
        if is_print(node) and any(isinstance(part, ast.IfExp) for part in ast.walk(node)):
            return node  # It may choose between texts.
        changed = sorted(self.flow.results.get(node, ()))
        if isinstance(node, ast.For) and changed:
            return [ast.copy_location(line, node) for line in self._watched(node, changed)]
        new = ast.copy_location(self._rewritten(self.generic_visit(node)), node)
        after = [_update(name, "result", node in self.flow.branches) for name in changed]
        return [new, *(ast.copy_location(line, node) for line in after)] if after else new

    def _watched(self, node: ast.For, changed: list[str]) -> list[ast.stmt]:
        """The loop, with a `Loop` that sees its variables at each turn and at the end."""
        read = tuple(sorted({name.id for name in names_in(ast.Load, *node.body)}))
        facts = tuple(changed), read, handovers(node.body, set(changed))
        loop = f"<loop {node.lineno} {node.col_offset}>"

        def through(method: str) -> ast.stmt:
            values: list[ast.expr] = [_call("result", _read(name), False) for name in changed]
            call = ast.Call(ast.Attribute(_read(loop), method, ast.Load()), values, [])
            names = ast.Tuple([ast.Name(name, ast.Store()) for name in changed], ast.Store())
            return ast.copy_location(ast.Assign([names], call), node)

        start = ast.Assign([ast.Name(loop, ast.Store())], _call("Loop", *facts, _call("locals")))
        self._rewritten(self.generic_visit(node))
        node.body.insert(0, through("turn"))
        return [start, node, through("end")]

    def _rewritten(self, node: ast.AST) -> ast.AST:
        match node:
            case ast.Call():
                return ast.YieldFrom(_call("finished", node))
            case ast.For():
                node.iter = _call("turns", node.iter)
            case ast.BinOp(a, op, b) if type(op) in DIVISIONS:
                return _call(DIVISIONS[type(op)], a, b)
            case ast.AugAssign(ast.Name(name), op, value) if type(op) in DIVISIONS:
                return _update(name, DIVISIONS[type(op)], value)
            case ast.AugAssign(ast.Name(name), op, value):  # pyasc never changes a list in place.
                updated = ast.BinOp(_read(name), op, value)
                return ast.Assign([ast.Name(name, ast.Store())], updated)
            case ast.Assign([ast.Name(name) as target], value) if target in self.flow.carried:
                return _update(name, "carried", value)
            case ast.Attribute(owner, _, ast.Store()):
                node.value = _call("struct", owner)
            case ast.BoolOp(op, [a, b]):  # Both sides are always worked out.
                return _call("both" if isinstance(op, ast.And) else "either", a, b)
            case ast.UnaryOp(ast.Not(), value):
                return ast.Compare(value, [ast.Eq()], [ast.Constant(0)])
            case ast.IfExp(_, a, b):
                safe = [side for side in (a, b) if isinstance(side, ast.Name | ast.Constant)]
                value = _call("chosen", node, *safe)
                return _call("result", value, True) if node in self.flow.branches else value
        return node


def compiled(function: ast.FunctionDef, flow: Flow, filename: str) -> CodeType:
    """The function's code, with the learner's own line numbers."""
    pause = ast.Expr(ast.YieldFrom(ast.Tuple([], ast.Load())))
    body = Rewriter(flow).visit(ast.Module(function.body, [])).body
    function.body, function.decorator_list = [ast.copy_location(pause, function), *body], []
    parts = compile(ast.fix_missing_locations(ast.Module([function], [])), filename, "exec")
    return next(part for part in parts.co_consts if getattr(part, "co_name", "") == function.name)
