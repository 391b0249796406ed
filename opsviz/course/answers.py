"""Where in the course's own cells a learner is meant to write. The code is parsed, never run."""

import ast
from collections.abc import Iterator

from opsviz.exercises.progress import Cell, checked_names


def statements(cell: Cell) -> list[ast.stmt]:
    return ast.parse(cell["source"]).body if cell["cell_type"] == "code" else []


def checks(node: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    """The name and the answer of each `exercise("name").check(answer)`."""
    for call in ast.walk(node):
        match call:
            case ast.Call(
                ast.Attribute(ast.Call(ast.Name("exercise"), [ast.Constant(str(name))]), "check"),
                [answer, *_],
            ):
                yield name, answer


def answer_names(node: ast.AST) -> set[str]:
    parts = (part for _, answer in checks(node) for part in ast.walk(answer))
    return {part.id for part in parts if isinstance(part, ast.Name)}


def defined_by(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return {node.name}
    names = (part for part in ast.walk(node) if isinstance(part, ast.Name))
    return {name.id for name in names if isinstance(name.ctx, ast.Store)}


def asking(cells: list[Cell]) -> set[str]:
    """The ids of the cells that hold a check, an answer to one, or a guess."""
    code = [(cell, node) for cell in cells for node in statements(cell)]
    answers = {"guess"}.union(*(answer_names(node) for _, node in code))
    return {cell["id"] for cell, node in code if checked_names(cell) or defined_by(node) & answers}
