"""Which names a cell's statements read and define. The code is parsed, never run."""

import ast
import symtable
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field

from IPython.core.inputtransformer2 import TransformerManager

from opsviz.exercises.progress import Cell

_MUTATORS = ("append", "extend", "update")


@dataclass(eq=False)
class Statement:
    """`reads` gives, for each name, the statement that last defined it in the same notebook."""

    text: str
    node: ast.stmt
    defines: set[str]
    reads: "dict[str, Statement | None]" = field(default_factory=dict)

    @property
    def is_import(self) -> bool:
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    def says_the_same(self, other: "Statement") -> bool:
        return ast.dump(self.node) == ast.dump(other.node)


def parse(code: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def statements(cells: list[Cell]) -> list[list[Statement]]:
    """One list a cell. It is empty for text, and for code that is not valid."""
    defined: dict[str, Statement] = {}
    found: list[list[Statement]] = []
    for cell in cells:
        found.append([])
        for text, node in _top_level(cell):
            reads, defines = _names(node)
            statement = Statement(text, node, defines)
            statement.reads = {name: defined.get(name) for name in sorted(reads)}
            defined |= dict.fromkeys(defines, statement)
            found[-1].append(statement)
    return found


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


def first_line(node: ast.stmt) -> int:
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])


def _top_level(cell: Cell) -> Iterator[tuple[str, ast.stmt]]:
    if cell["cell_type"] != "code":
        return
    code = cell["source"]
    tree = parse(code)
    if not tree:
        # `%%time` and its like wrap a body that is plain Python.
        body = code.partition("\n")[2] if code.startswith("%%") else code
        try:
            code = TransformerManager().transform_cell(body)
        except (SyntaxError, ValueError, RuntimeError):
            return
        tree = parse(code)
    for node in tree.body if tree else []:
        decorators = code.split("\n")[first_line(node) - 1 : node.lineno - 1]
        yield "\n".join([*decorators, ast.get_source_segment(code, node) or ""]), node


def _names(node: ast.stmt) -> tuple[set[str], set[str]]:
    try:
        with warnings.catch_warnings(action="ignore"):
            table = symtable.symtable(ast.unparse(node), "cell", "exec")
    except (SyntaxError, RecursionError):
        return set(), set()
    defines = {s.get_name() for s in table.get_symbols() if s.is_assigned() or s.is_imported()}
    reads = set(_globals_read(table))
    if hasattr(node, "body"):
        reads -= defines
    changed = set() if isinstance(node, ast.FunctionDef | ast.ClassDef) else set(_changed(node))
    return reads | changed, defines | changed


def _globals_read(table: symtable.SymbolTable) -> Iterator[str]:
    for symbol in table.get_symbols():
        if symbol.is_referenced() and symbol.is_global():
            yield symbol.get_name()
    for child in table.get_children():
        yield from _globals_read(child)


def _changed(node: ast.stmt) -> Iterator[str]:
    """Names whose values are changed in place."""
    for part in ast.walk(node):
        match part:
            case ast.AugAssign(ast.Name(name)) | ast.Subscript(ast.Name(name), ctx=ast.Store()):
                yield name
            case ast.Expr(ast.Call(ast.Attribute(ast.Name(name), method))) if method in _MUTATORS:
                yield name
