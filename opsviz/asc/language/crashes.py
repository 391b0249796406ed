"""Two things that crash pyasc 1.1.1 even on a line that never runs, so we look at the text.

One is a loop that hands on its own variable. The other is a copy out of UB with an operand that
comes straight from a loop or an `if`; `calls/copies.py` also finds those that pass through helpers.
"""

import ast
from collections.abc import Iterator

from opsviz.asc.language.flow import Flow
from opsviz.asc.language.syntax import called, names_in
from opsviz.words import later, say

STRAIGHT_FROM_A_BLOCK = later(
    "pyasc crashes, or copies the wrong bytes, when a copy out of UB takes its count, a tensor or "
    "its params straight from an if or a loop. Work both numbers out first and then choose, as in "
    "left = n - at; count = tile if left > tile else left. Make slices and params after that."
)
IN_UB = {"LocalTensor", "alloc_tensor", "deque", "get", "reinterpret_cast"}
# For each name: "ub" if it is a tensor there, and the block whose result or variable it is.
Marks = dict[str, set[object]]


def crashes(body: list[ast.stmt], flow: Flow, marks: Marks) -> Iterator[tuple[int, str]]:
    for node in body:
        match node:
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                new = [_marks(value, flow, marks) for value in values]
                marks |= dict(zip(map(ast.unparse, targets), new, strict=False))
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                marks[name] = _marks(value, flow, marks)
            case ast.Assign() | ast.AugAssign():
                marks |= {name.id: set() for name in names_in(ast.Store, node)}
            case ast.Expr(ast.Call(_, args, words) as call) if called(call).startswith("data_copy"):
                given = dict(zip(("dst", "src", "", " "), args, strict=False))
                given |= {str(word.arg): word.value for word in words}
                found = {name: _marks(value, flow, marks) for name, value in given.items()}
                goes_out = "ub" in found.get("src", set()) - found.get("dst", set())
                if goes_out and any("result" in one for one in found.values()):
                    yield node.lineno, say(STRAIGHT_FROM_A_BLOCK)
            case ast.For() | ast.If() if node in flow.results:
                yield from _run_time_block(node, flow, marks)
            case ast.For() | ast.If():
                yield from crashes([*node.body, *node.orelse], flow, marks)


def _run_time_block(node: ast.For | ast.If, flow: Flow, marks: Marks) -> Iterator[tuple[int, str]]:
    changed = flow.results[node]
    kept = {name: marks.get(name, set()) & {"ub"} for name in changed}
    for body in (node.body, node.orelse):
        inner = dict(marks)
        if isinstance(node, ast.For):
            inner |= {**kept, ast.unparse(node.target): {node}}
        yield from crashes(body, flow, inner)
        for name in sorted(name for name in changed if node in inner.get(name, ())):
            reason = say(
                "pyasc can crash when {name} leaves a loop as the loop's own variable: add + 0.",
                name=name,
            )
            yield node.lineno, reason
    marks |= {
        name: kept[name] | ({"result"} if node in flow.branches else set()) for name in changed
    }


def _marks(node: ast.expr | None, flow: Flow, marks: Marks) -> set[object]:
    match node:
        case ast.Name(name):
            return marks.get(name, set())
        case ast.UnaryOp(ast.UAdd(), value):
            return _marks(value, flow, marks)
        case ast.Call(_, [value, _]) if called(node) == "number":
            return _marks(value, flow, marks)
        case ast.Subscript(value):
            return _marks(value, flow, marks) & {"ub"}
        case ast.IfExp() if node in flow.branches:
            return {"result"}
    return {"ub"} if node and called(node) in IN_UB else set()
