"""Python accepts more than pyasc does. These are the statements and expressions that it lacks."""

import ast

from opsviz.asc.language.source import Source, refuse
from opsviz.words import later, say

WRITE_A_LOOP = later("Write a for loop over range.")
USE_A_HELPER = later("Write a helper outside the kernel, and mark it with @asc.jit.")
OUTSIDE = later("Do that outside the kernel.")
# What pyasc lacks: how Python spells it, and what to write instead.
MISSING: dict[type | tuple[type, ...], tuple[str, str]] = {
    ast.Continue: ("continue", later("Put the rest of the loop's body under an if.")),
    ast.Break: ("break", later("Work out the number of turns first, or put the body under an if.")),
    (ast.FunctionDef, ast.AsyncFunctionDef): ("def", USE_A_HELPER),
    ast.Lambda: ("lambda", USE_A_HELPER),
    ast.ClassDef: ("class", USE_A_HELPER),
    (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp): ("[… for …]", WRITE_A_LOOP),
    (ast.Yield, ast.YieldFrom): ("yield", WRITE_A_LOOP),
    ast.Global: ("global", later("Pass the value as an argument.")),
    ast.Nonlocal: ("nonlocal", later("Pass the value as an argument.")),
    (ast.Import, ast.ImportFrom): ("import", OUTSIDE),
    ast.Raise: ("raise", later("Check the arguments before the launch.")),
    (ast.Try, ast.TryStar): ("try", later("Test with an if.")),
    ast.Match: ("match", later("Write if and elif.")),
    ast.Delete: ("del", later("Leave it out.")),
    (ast.Dict, ast.Set): ("{…}", later("Use one variable for each value of the dict or the set.")),
    ast.NamedExpr: (":=", later("Assign on a line of its own.")),
    ast.Starred: ("*values", later("Name each value.")),
    (ast.In, ast.NotIn): ("in", later("Compare with ==, and join with or.")),
    ast.MatMult: ("@", later("Multiply with asc.mul.")),
}


def lacks(spelling: str, instead: str) -> str:
    return say(
        "pyasc does not accept {spelling} in a kernel. {instead}",
        spelling=spelling,
        instead=instead,
    )


def check_syntax(function: ast.FunctionDef, source: Source) -> None:
    given = function.args
    if given.kwonlyargs or given.posonlyargs or given.vararg or given.kwarg:
        refuse(source, function.lineno, say("List plain arguments, with no * or / among them."))
    for statement in function.body:
        _check(statement, source, statement.lineno)


def _check(node: ast.AST, source: Source, line: int) -> None:
    line = getattr(node, "lineno", line)
    if reason := _problem(node):
        refuse(source, line, reason)
    if not is_print(node):
        for child in ast.iter_child_nodes(node):
            _check(child, source, line)


def _problem(node: ast.AST) -> str | None:
    match node:
        case ast.While():
            return say(
                "pyasc tests a while loop's condition only once, so the loop would never end. "
                "Write a for loop over range."
            )
        case ast.Compare(ops=[_, _, *_]):
            return lacks("a < b < c", say("Write a < b and b < c."))
        case ast.BoolOp(values=[_, _, _, *_]):
            return lacks("a and b and c", say("Group them in pairs, as in (a and b) and c."))
        case ast.For(orelse=[_, *_]):
            return lacks("for … else", say("Put those lines after the loop."))
        case ast.For(target=target, iter=turns) if not (is_loop(turns) and _name(target)):
            return say("pyasc does not accept this loop. Write for i in range(...).")
        case ast.Assign(targets=[_, _, *_]):
            return lacks("a = b = …", say("Assign one name a line."))
        case ast.Assign(targets=[ast.List()]):
            return lacks("[a, b] = …", say("Leave out the brackets."))
        case ast.Assign(targets=[ast.Tuple(elts=parts)]) if not all(map(_name, parts)):
            return say("pyasc does not accept this target. Assign to plain names.")
        case ast.AugAssign(ast.Attribute()):
            return lacks("a.b += …", say("Write a.b = a.b + … instead."))
        case ast.With(items) if len(items) > 1 or called(items[0].context_expr) != "iterate":
            return lacks("with", say("Its one use is: with matmul.iterate() as count."))
        case ast.keyword(arg=None):
            return lacks("**values", say("Name each argument."))
    return next(
        (
            lacks(spelling, say(instead))
            for kinds, (spelling, instead) in MISSING.items()
            if isinstance(node, kinds)
        ),
        None,
    )


def called(node: ast.AST) -> str:
    """'f' for f(...) or a.f(...), and '' for anything else."""
    function = getattr(node, "func", None)
    return getattr(function, "attr", getattr(function, "id", ""))


def is_print(node: ast.AST) -> bool:
    return called(node) == "print"


def is_loop(turns: ast.expr) -> bool:
    return called(turns) in ("range", "static_range")


def names_in(context: type, *roots: ast.AST) -> list[ast.Name]:
    """The names that are read (ast.Load) or assigned (ast.Store)."""
    every = (node for root in roots for node in ast.walk(root))
    return [node for node in every if isinstance(node, ast.Name) and isinstance(node.ctx, context)]


def changed_in_place(node: ast.AST) -> ast.expr | None:
    match node:
        case ast.Subscript(changed, _, ast.Store()):
            return changed
        case ast.Call(ast.Attribute(changed, "append" | "set_global_buffer")):
            return changed
    return None


def _name(node: ast.AST) -> bool:
    return isinstance(node, ast.Name)
