"""One-line slips in a function: an operator, a bound, a sign, a dropped term."""

import ast
import copy
import inspect
import textwrap

SWAPS = {
    ast.Add: [ast.Sub],
    ast.Sub: [ast.Add],
    ast.Mult: [ast.Add],
    ast.Div: [ast.Mult],
    ast.FloorDiv: [ast.Mod],
    ast.Mod: [ast.FloorDiv],
    ast.LShift: [ast.RShift],
    ast.RShift: [ast.LShift],
    ast.BitAnd: [ast.BitOr],
    ast.BitOr: [ast.BitAnd],
    ast.And: [ast.Or],
    ast.Or: [ast.And],
    ast.Lt: [ast.LtE],
    ast.LtE: [ast.Lt],
    ast.Gt: [ast.GtE],
    ast.GtE: [ast.Gt],
    ast.Eq: [ast.NotEq],
    ast.NotEq: [ast.Eq],
    ast.In: [ast.NotIn],
    ast.NotIn: [ast.In],
}
OPPOSITES = {"min": "max", "max": "min", "any": "all", "all": "any"}


def changed(node, **fields):
    other = copy.copy(node)
    vars(other).update(fields)
    return other


def slips(node):
    """What a careless hand might have written in place of this node."""
    if isinstance(node, ast.BinOp | ast.BoolOp | ast.AugAssign):
        yield from (changed(node, op=op()) for op in SWAPS.get(type(node.op), []))
    match node:
        case ast.BinOp(left, ast.FloorDiv(), right):
            yield from (left, right)
            yield ast.UnaryOp(ast.USub(), changed(node, left=ast.UnaryOp(ast.USub(), left)))
        case ast.BinOp(left, _, right):
            yield from (left, right)
        case ast.BoolOp(_, values):
            yield from values
        case ast.UnaryOp(_, operand):
            yield operand
        case ast.AugAssign(target, _, value):
            yield ast.Assign([target], value, lineno=0)
        case ast.Compare(_, ops):
            for at, old in enumerate(ops):
                for op in SWAPS.get(type(old), []):
                    yield changed(node, ops=[*ops[:at], op(), *ops[at + 1 :]])
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value) | float(value)):
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.Call(ast.Name(name), args) if name in OPPOSITES:
            yield changed(node, func=ast.Name(OPPOSITES[name]))
            yield from args if len(args) > 1 else ()
        case ast.Expr(ast.Call()):
            yield ast.Pass()


def places(node):
    """(container, key) of every node below this one, leaving out annotations and messages."""
    for field, value in ast.iter_fields(node):
        if (
            field in ("annotation", "returns", "decorator_list", "exc")
            or getattr(node, "arg", "") == "strict"
        ):
            continue
        holder, keys = (
            (value, range(len(value))) if isinstance(value, list) else (vars(node), [field])
        )
        for key in keys:
            if isinstance(holder[key], ast.AST):
                yield holder, key
                yield from places(holder[key])


def mutants(function):
    """Yields (the changed line, the source of the changed function)."""
    tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    lines, seen = ast.unparse(tree).splitlines(), set()
    for holder, key in list(places(tree)):
        original = holder[key]
        for slip in slips(original):
            holder[key] = slip
            source = ast.unparse(tree)
            holder[key] = original
            for old, new in zip(lines, source.splitlines(), strict=True):
                if old != new and source not in seen:
                    seen.add(source)
                    yield (
                        f"{old.strip()}  # dropped" if new.strip() == "pass" else new.strip(),
                        source,
                    )
