"""What pyasc lets a variable do in a loop or an `if`.

It sees each name as a constant, worked out while compiling, or as a run-time value. A run-time
block keeps its new names to itself, and may change only run-time values, to run-time values.
"""

import ast
from collections.abc import Collection

from opsviz.asc.records import Source
from opsviz.asc.syntax import is_print, loop_kind, refuse, warn

CONSTANT_CALLS = {"ceildiv", "sizeof", "is_float", "is_int", "len", "isinstance", "int", "float"}
Constant = dict[str, bool]  # for each name in sight, whether it is a constant


class Flow:
    def __init__(
        self, function: ast.FunctionDef, source: Source, constants: Collection[str]
    ) -> None:
        self.source = source
        self.locals = _stored(function)
        # Where a run-time block assigns to a name from outside, which must keep its type.
        self.carried: set[ast.Name] = set()
        # The names that each run-time block hands on, and each a if t else b that computes a side.
        self.results: dict[ast.AST, list[str]] = {}
        self.branches: set[ast.AST] = set()
        self.copies: set[frozenset[str]] = set()
        # Refusals that wait for a launch, as pyasc's own do: (line, what, what to write instead).
        self.refusals: list[tuple[int, str, str]] = []
        names = {given.arg: given.arg in constants for given in function.args.args}
        self._block(function.body, names, nested=False)

    def _block(self, body: list[ast.stmt], names: Constant, nested: bool) -> Constant:
        names = dict(names)
        for statement in body:
            self._statement(statement, names, nested)
        return names

    def _statement(self, node: ast.stmt, names: Constant, nested: bool) -> None:
        match node:
            case ast.Assign(targets=[target], value=value) | ast.AnnAssign(target, _, value):
                self._assign(target, value, names)
            case ast.AugAssign(ast.Name(name), op, value):
                read = ast.copy_location(ast.Name(name, ast.Load()), node)
                names[name] = self._constant(ast.BinOp(read, op, value), names)
            case ast.If(test, body, orelse) if self._constant(test, names):
                taken, other = self._block(body, names, nested), self._block(orelse, names, nested)
                names |= {n: taken.get(n, True) and other.get(n, True) for n in taken | other}
            case ast.If(_, body, orelse):
                self._run_time_block(node, [body, orelse], names, names)
            case ast.For(ast.Name(name), turns, body) if loop_kind(turns) == "static_range":
                self._constant(turns, names)
                names |= self._block(body, names | {name: True}, nested)
            case ast.For(ast.Name(name), turns, body):
                self._constant(turns, names)
                if names.get(name):
                    what = f"a loop variable {name} that is already a constant"
                    self.refusals.append((node.lineno, what, "rename one of them"))
                self._run_time_block(node, [body], names, names | {name: False})
            case ast.While(test, body):
                self._constant(test, names)
                self._run_time_block(node, [body], names, names)
            case ast.Return() if nested:
                instead = "put the remaining lines under an if, and return once at the end"
                refuse(self.source, node.lineno, "return inside a loop or an if", instead)
            case ast.Assert(test) if not self._constant(test, names):
                instead = "check before the launch"
                refuse(self.source, node.lineno, "assert on a run-time value", instead)
            case _:
                self._constant(node, names)

    def _assign(self, target: ast.expr, value: ast.expr | None, names: Constant) -> None:
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
            sorts = [self._constant(part, names) for part in value.elts]
            names |= dict(zip(map(ast.unparse, target.elts), sorts, strict=False))
        elif value is not None:
            if isinstance(target, ast.Name) and isinstance(value, ast.Name):
                self.copies.add(frozenset((target.id, value.id)))
            names |= dict.fromkeys(_stored(target), self._constant(value, names))

    def _run_time_block(
        self, node: ast.stmt, bodies: list[list[ast.stmt]], names: Constant, inside: Constant
    ) -> None:
        for body in bodies:
            copies = set(self.copies)
            after = self._block(body, inside, nested=True)
            self.copies = copies
            carried = [name for name in _names(body, ast.Store) if name.id in names]
            self.carried.update(carried)
            changes = {name.id: name for name in carried}
            if not (isinstance(node, ast.If) and all(map(_only_renames, body))):
                self.results.setdefault(node, []).extend(changes)
            for name, change in changes.items():
                if names[name] or after[name]:
                    self.refusals.append((change.lineno, *_changes_sort(name, names[name])))
                if not isinstance(node, ast.If):
                    self._warn_of_copies(name, body, change.lineno)

    def _warn_of_copies(self, name: str, body: list[ast.stmt], line: int) -> None:
        for other in sorted({read.id for read in _names(body, ast.Load)} - {name}):
            if frozenset((name, other)) in self.copies:
                advice = (
                    f"{name} and {other} start as one value, and pyasc 1.1.1 would change both in "
                    f"this loop: add + 0 where one is copied from the other"
                )
                warn(self.source, line, advice)

    def _constant(self, node: ast.AST, names: Constant) -> bool:
        """Whether an expression is a constant. On the way, check the names that it reads."""
        if is_print(node):
            return True
        parts = [self._constant(child, names) for child in ast.iter_child_nodes(node)]
        match node:
            case ast.Name(name, ast.Load()) if name in self.locals and name not in names:
                what = f"{name} here, as no line above defines it outside a loop or an if"
                instead = f"give it a value before that block, or write {name} = a if test else b"
                refuse(self.source, node.lineno, what, instead)
            case ast.Name(name):
                return names.get(name, True)
            case ast.Attribute(attr="dtype"):
                return True
            case ast.IfExp(_, a, b):
                sides = zip((a, b), parts[1:], strict=True)
                if not all(constant or isinstance(side, ast.Name) for side, constant in sides):
                    self.branches.add(node)
                return False
            case ast.Call(called):
                if ast.unparse(called).rpartition(".")[2] not in CONSTANT_CALLS:
                    return False
            case ast.BoolOp() | ast.UnaryOp(ast.Not()) if all(parts):
                instead = "nest two ifs, or compare with == 0"
                self.refusals.append((node.lineno, "and, or and not on constants alone", instead))
        return all(parts)


def _only_renames(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign) and isinstance(node.value, ast.Name)


def _changes_sort(name: str, was_constant: bool) -> tuple[str, str]:
    choose, dtypes = f"write {name} = a if test else b", "with asc.int32 or asc.float32"
    if was_constant:
        return (
            f"a loop or an if that changes {name}, which starts as a constant",
            f"start it as a run-time value, {name} = asc.number(0, dtype) {dtypes}, or {choose}",
        )
    return (
        f"a constant for {name}, which is a run-time value",
        f"{choose}, or {name} = asc.number(value, dtype) {dtypes}",
    )


def _names(nodes: Collection[ast.AST], context: type) -> list[ast.Name]:
    every = (node for root in nodes for node in ast.walk(root))
    return [node for node in every if isinstance(node, ast.Name) and isinstance(node.ctx, context)]


def _stored(*nodes: ast.AST) -> set[str]:
    return {node.id for node in _names(nodes, ast.Store)}
