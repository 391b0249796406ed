"""A lesson with each exercise's own solution written in, and run."""

import ast
import re

from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from opsviz.course import refresh
from opsviz.course.answers import answer_names, checks, defined_by, statements
from opsviz.exercises import exercise
from opsviz.exercises.progress import PASSED, Cell, checked_names, saved_marks
from opsviz.words import say

_FENCED = re.compile(r"```python\n(.*?)\n```", re.DOTALL)


def solution_notebook(notebook: NotebookNode) -> NotebookNode:
    cells = []
    for cell in notebook.cells:
        cells.append(NotebookNode(cell, source=solved(cell)))
        for name in checked_names(cell):
            # The check of a value explains itself when it passes.
            if callable(exercise(name).reference):
                why = say("**Solution.** {why}", why=exercise(name).explanation)
                cells.append(new_markdown_cell(why, id=f"why-{name}"[:64]))
    try:
        ran = refresh.rebuilt(NotebookNode(notebook, cells=cells))
    except CellExecutionError as error:
        raise ValueError(f"a lesson does not run with its solutions.\n{error}") from None
    for cell in ran.cells:
        marks = {name: mark.status for name, mark in saved_marks(cell)}
        for name in checked_names(cell):
            if marks.get(name) != PASSED:
                raise ValueError(f"the solution of {name} does not pass its own check")
    return ran


def solved(cell: Cell) -> str:
    """The cell's text. A solution replaces the stub, or comes first if the stub is further up."""
    lines = cell["source"].split("\n")
    if not checked_names(cell):
        return cell["source"]
    found = statements(cell)
    edits: dict[tuple[int, int], str] = {}
    for statement in found:
        for name, answer in checks(statement):
            code, names = _answer_code(name, answer), answer_names(statement)
            stubs = [node for node in found if defined_by(node) & names]
            edits |= {_lines(stub): "" for stub in stubs}
            if stubs:
                edits[_lines(stubs[-1])] = code
            else:
                edits[statement.lineno - 1, statement.lineno - 1] = f"{code}\n\n"
    for (start, stop), code in sorted(edits.items(), reverse=True):
        lines[start:stop] = [code] if code else []
    return "\n".join(lines)


def _lines(node: ast.stmt) -> tuple[int, int]:
    first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
    return first - 1, node.end_lineno or 0


def _answer_code(name: str, answer: ast.expr) -> str:
    task, target = exercise(name), ast.unparse(answer)
    code = _FENCED.findall(task.solution().data)[0]
    last = ast.parse(code).body[-1]
    if isinstance(last, ast.FunctionDef | ast.ClassDef):
        return code if last.name == target else f"{code}\n\n\n{target} = {last.name}"
    return f"{target.strip('()')} = {code}"
