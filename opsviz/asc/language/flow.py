"""What pyasc lets a variable do in a loop or an `if`.

It sees each name as a constant, worked out while compiling, or as a run-time value. A run-time
block keeps its new names to itself, and may change only run-time values, to run-time values.
It reads a block once, however often that runs, so the block must not change an older object.
"""

import ast
from collections.abc import Collection, Iterator

from opsviz.asc.language.source import Source, refuse
from opsviz.asc.language.syntax import called, changed_in_place, is_print, names_in
from opsviz.words import say

CONSTANT_CALLS = {"ceildiv", "sizeof", "is_float", "is_int", "len", "isinstance", "int", "float"}
Constant = dict[str, bool]  # for each name in sight, whether it is a constant


class Flow:
    def __init__(
        self, function: ast.FunctionDef, source: Source, constants: Collection[str]
    ) -> None:
        self.source, self.locals = source, _stored(function)
        self.shared = _shared(function)
        # Where a run-time block assigns to a name from outside, which must keep its type.
        self.carried: set[ast.Name] = set()
        # The names that each run-time block hands on.
        self.results: dict[ast.AST, set[str]] = {}
        # The blocks, and each a if t else b, that compute what they hand on.
        self.branches: set[ast.AST] = set()
        # Refusals that wait for a launch, as pyasc's own do: (line, reason).
        self.refusals: list[tuple[int, str]] = []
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
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), "set_global_buffer"))):
                names[name] = False
                self._constant(node, names)
            case ast.If(test, body, orelse) if self._constant(test, names):
                taken, other = self._block(body, names, nested), self._block(orelse, names, nested)
                merged = {n: taken.get(n, True) and other.get(n, True) for n in taken | other}
                lost = names.keys() - (taken.keys() & other.keys())
                _become(names, {name: merged[name] for name in merged.keys() - lost})
            case ast.If(_, body, orelse):
                self._run_time_block(node, [body, orelse], names, {})
            case ast.For(ast.Name(name), turns, body) if called(turns) == "static_range":
                self._constant(turns, names)
                _become(names, self._block(body, names | {name: True}, nested))
            case ast.For(ast.Name(name), turns, body):
                self._constant(turns, names)
                if name in names:
                    reason = say(
                        "pyasc mixes up this loop's {name} with the one above: rename one.",
                        name=name,
                    )
                    self.refusals.append((node.lineno, reason))
                self._run_time_block(node, [body], names, {name: False})
                for gone in sorted(self.results[node]) if called(turns) == "iterate" else ():
                    reason = say(
                        "pyasc forgets {gone} after each turn of a with: use the count.", gone=gone
                    )
                    self.refusals.append((node.lineno, reason))
            case ast.Return() if nested:
                reason = say(
                    "pyasc does not accept return inside a loop or an if. Put the remaining lines "
                    "under an if, and return once at the end."
                )
                refuse(self.source, node.lineno, reason)
            case ast.Assert(test) if not self._constant(test, names):
                reason = say("pyasc cannot assert on a run-time value. Check before the launch.")
                refuse(self.source, node.lineno, reason)
            case _:
                self._constant(node, names)

    def _assign(self, target: ast.expr, value: ast.expr | None, names: Constant) -> None:
        if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
            sorts = [self._constant(part, names) for part in value.elts]
            names |= dict(zip(map(ast.unparse, target.elts), sorts, strict=False))
        elif value is not None:
            names |= dict.fromkeys(_stored(target), self._constant(value, names))

    def _run_time_block(
        self, node: ast.stmt, bodies: list[list[ast.stmt]], names: Constant, own: Constant
    ) -> None:
        for name in [name for body in bodies for name in self._pointed_anew(body, names)]:
            names.pop(name, None)  # It is good only from that line to the end of the block.
        for body in bodies:
            after = self._block(body, names | own, nested=True)
            carried = [name for name in names_in(ast.Store, *body) if name.id in names]
            self.carried.update(carried)
            self.results.setdefault(node, set()).update(name.id for name in carried)
            if isinstance(node, ast.For) or not all(map(_only_renames, body)):
                self.branches.add(node)
            for name, line in {name.id: name.lineno for name in carried}.items():
                if names[name] or after.get(name):
                    self.refusals.append((line, _changes_sort(name, names[name])))

    def _pointed_anew(self, body: list[ast.stmt], names: Constant) -> Iterator[str]:
        """The older tensors that a block gives an address. It may change no other older object."""
        for node in (node for statement in body for node in ast.walk(statement)):
            if (changed := changed_in_place(node)) is None:
                continue
            name, is_list = ast.unparse(changed), called(node) != "set_global_buffer"
            alone = name in self.locals and name not in self.shared
            if alone and name not in names:
                continue
            if is_list or not alone or name in _stored(*body):
                reason = say(
                    "pyasc would change {name} once, while it compiles, whatever the loop or the "
                    "if around this line does. Make it inside the block, or keep the values in "
                    "variables or with a tensor's set_value.",
                    name=name,
                )
                refuse(self.source, changed.lineno, reason)
            yield name

    def _constant(self, node: ast.AST, names: Constant) -> bool:
        """Whether an expression is a constant. On the way, check the names that it reads."""
        if is_print(node):
            return True
        parts = [self._constant(child, names) for child in ast.iter_child_nodes(node)]
        match node:
            case ast.Name(name, ast.Load()) if name in self.locals and name not in names:
                reason = say(
                    "pyasc cannot see {name} here, as it is set only later, or inside a loop or "
                    "an if. Give it a value before that block, or write {name} = a if test else b.",
                    name=name,
                )
                refuse(self.source, node.lineno, reason)
            case ast.Name(name):
                return names.get(name, True)
            case ast.Attribute(attr="dtype"):
                return True
            case ast.IfExp(_, a, b):
                sides = zip((a, b), parts[1:], strict=True)
                if not all(constant or isinstance(side, ast.Name) for side, constant in sides):
                    self.branches.add(node)
                return False
            case ast.Call() if called(node) not in CONSTANT_CALLS:
                return False
            case ast.BoolOp() | ast.UnaryOp(ast.Not()) if all(parts):
                reason = say(
                    "pyasc does not accept and, or and not on constants alone. Nest two ifs, or "
                    "compare with == 0."
                )
                self.refusals.append((node.lineno, reason))
        return all(parts)


def _shared(function: ast.FunctionDef) -> set[str]:
    """The names whose object may have a second name."""
    shared = set()
    for node in ast.walk(function):
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            parts = node.value.elts if isinstance(node.value, ast.Tuple) else [node.value]
            if not all(isinstance(part, ast.Call | ast.List | ast.BinOp) for part in parts):
                shared |= _stored(node)
            held = [part for one in parts if isinstance(one, ast.List) for part in one.elts]
            shared |= {part.id for part in (*parts, *held) if isinstance(part, ast.Name)}
    return shared


def _only_renames(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign) and isinstance(node.value, ast.Name)


def _changes_sort(name: str, was_constant: bool) -> str:
    if was_constant:
        return say(
            "pyasc does not let a loop or an if change {name}, which starts as a constant. Start "
            "it as a run-time value, {name} = asc.number(0, dtype) with asc.int32 or asc.float32, "
            "or write {name} = a if test else b.",
            name=name,
        )
    return say(
        "pyasc does not accept a constant for {name}, which is a run-time value. Write {name} = a "
        "if test else b, or {name} = asc.number(value, dtype) with asc.int32 or asc.float32.",
        name=name,
    )


def _become(names: Constant, new: Constant) -> None:
    names.clear()
    names.update(new)


def _stored(*nodes: ast.AST) -> set[str]:
    return {node.id for node in names_in(ast.Store, *nodes)}
