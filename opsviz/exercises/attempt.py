"""Calling a learner's function so that nothing it does can harm the check or stop the notebook."""

import ast
import contextlib
import copy
import inspect
import io
import textwrap
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from opsviz.exercises import watchdog
from opsviz.words import say

Case = Mapping[str, Any]

MAX_PRINTED = 2000
MAX_YIELDED = 1_000_000


@dataclass(frozen=True)
class Attempt:
    value: Any = None
    error: BaseException | None = None
    printed: str = ""


class _Head(io.StringIO):
    """Keeps only the start of what is printed, so that a runaway loop cannot fill the memory."""

    def write(self, text: str) -> int:
        super().write(text[: MAX_PRINTED - self.tell()])
        return len(text)


def attempt(
    function: Callable[..., Any],
    case: Case,
    read: Callable[[Any], Any] | None = None,
    *,
    timed: bool = True,
) -> Attempt:
    """Call it on a copy of the case, and `read` its result. Only an interrupt gets through."""
    inputs, printed = copy.deepcopy(list(case.values())), _Head()

    def call() -> Any:
        value = function(*inputs)
        value = list(islice(value, MAX_YIELDED)) if isinstance(value, Iterator) else value
        return read(value) if read else value

    try:
        with contextlib.redirect_stdout(printed), np.errstate(all="ignore"):
            value = watchdog.in_time(call) if timed else call()
    except (Exception, SystemExit, watchdog.Endless) as error:
        return Attempt(error=error, printed=printed.getvalue())
    return Attempt(value, printed=printed.getvalue())


def describe(error: BaseException, function: Callable[..., Any]) -> str:
    """The exception, with the learner's own line rather than one inside NumPy."""
    own_file = getattr(getattr(function, "__code__", None), "co_filename", None)
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == own_file]
    line = (
        say("It was on line {lineno}, `{line}`.", lineno=frames[-1].lineno, line=frames[-1].line)
        if frames
        else ""
    )
    if isinstance(error, watchdog.Endless):
        seconds = watchdog.PATIENCE_SECONDS
        stopped = say(
            "Your code was stopped after {seconds:g} seconds on this one case.", seconds=seconds
        )
        return " ".join(filter(None, (stopped, say("Is there a loop that never ends?"), line)))
    kind, message = type(error).__name__, str(error)[:MAX_PRINTED]
    if frames:
        number, text = frames[-1].lineno, frames[-1].line
        return say(
            "Your code raised {kind} on line {number}, `{text}`: {message}",
            kind=kind,
            number=number,
            text=text,
            message=message,
        )
    return say("Your code raised {kind}: {message}", kind=kind, message=message)


def has_gap(function: Callable[..., Any]) -> bool:
    """Whether a stub's `...` still stands for a value, or for the whole of a block."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(function)))
    except (OSError, TypeError, SyntaxError):
        return False
    harmless: set[ast.AST] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Subscript):
            harmless.update(ast.walk(node.slice))
        for block in (getattr(node, "body", None), getattr(node, "orelse", None)):
            if isinstance(block, list) and not all(map(_is_bare_constant, block)):
                harmless.update(line.value for line in block if _is_bare_constant(line))
    return any(
        isinstance(node, ast.Constant) and node.value is ... and node not in harmless
        for node in ast.walk(tree)
    )


def _is_bare_constant(line: ast.stmt) -> bool:
    return isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant)
