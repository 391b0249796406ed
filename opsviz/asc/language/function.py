"""A function as pyasc reads it: checked, rewritten, and able to see only what it may name."""

import ast
import contextlib
import inspect
import warnings
from collections import ChainMap
from collections.abc import Mapping
from types import FunctionType
from typing import Any, get_args

from opsviz.asc.language import scope
from opsviz.asc.language.crashes import crashes
from opsviz.asc.language.flow import Flow
from opsviz.asc.language.rewrite import HOOKS, WithAsLoop, compiled
from opsviz.asc.language.source import Refused, Source, refuse
from opsviz.asc.language.syntax import check_syntax, lacks
from opsviz.words import say

SOURCE = "__source__"  # the global that marks a frame as the learner's


class Function:
    def __init__(self, fn: FunctionType) -> None:
        self.fn, self.signature = fn, inspect.signature(fn)
        # The arguments that are annotated `asc.ConstExpr[kind]`, and their kinds.
        self.constants: dict[str, type] = {
            name: (*get_args(annotation), object)[0]
            for name, annotation in fn.__annotations__.items()
            if "ConstExpr" in str(annotation)
        }
        self.source, tree = _read(fn)
        if fn.__qualname__.split(".")[-2:-1] not in ([], ["<locals>"]):
            refuse(
                self.source, tree.lineno, say("A kernel is no method: move it out of the class.")
            )
        if any(isinstance(annotation, str) for annotation in fn.__annotations__.values()):
            advice = say(
                "pyasc cannot read an annotation that is a string: before it compiles the kernel, "
                "remove the quotes and any `from __future__ import annotations`"
            )
            warnings.warn_explicit(advice, UserWarning, fn.__name__, tree.lineno)
        check_syntax(tree, self.source)
        tree = WithAsLoop().visit(tree)
        self.paths = scope.paths_of(tree)
        scope.check_builtins(self.paths, self.defined(), self.source)
        flow = Flow(tree, self.source, self.constants)
        self.refusals = [*flow.refusals, *crashes(tree.body, flow, {})]
        self.code = compiled(tree, flow, fn.__code__.co_filename)

    def defined(self) -> Mapping[str, Any]:
        """The names around the function, as they are now."""
        enclosing = {}
        for name, cell in zip(self.fn.__code__.co_freevars, self.fn.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):
                enclosing[name] = cell.cell_contents
        return ChainMap(enclosing, self.fn.__globals__)

    def link(
        self, hooks: Mapping[str, Any], as_before: Mapping[Any, Mapping[str, Any]] | None = None
    ) -> tuple[dict[Any, FunctionType], list[Any]]:
        """It and its helpers, with today's globals or earlier ones; and all that they name."""
        functions: dict[Any, FunctionType] = {}
        reached: list[Any] = [self]
        for one in reached:
            if isinstance(one, Function) and one not in functions:
                for refusal in one.refusals:
                    refuse(one.source, *refusal)
                names, more = scope.namespace(
                    one.paths, as_before[one] if as_before else one.defined(), one.source
                )
                names |= {SOURCE: one.source, "__builtins__": {**scope.BUILTINS, **HOOKS, **hooks}}
                functions[one] = FunctionType(one.code, names)
                reached += more
        return functions, reached


def _read(fn: FunctionType) -> tuple[Source, ast.FunctionDef]:
    try:
        lines, first = inspect.getsourcelines(fn)
    except OSError:
        raise Refused(
            say(
                "{name} has no source, which pyasc needs: define it in a file or a cell",
                name=fn.__name__,
            )
        ) from None
    indented = lines[0][0].isspace()
    module = ast.parse("if True:\n" * indented + "".join(lines))
    ast.increment_lineno(module, first - 1 - indented)
    tree: Any = module.body[0]
    ours = str(fn.__module__).startswith("opsviz.")
    source = Source(fn.__name__, first, tuple(line.rstrip() for line in lines), ours)
    tree = tree.body[0] if indented else tree
    if not isinstance(tree, ast.FunctionDef):
        refuse(source, tree.lineno, lacks("async", say("Write a plain def.")))
    return source, tree
