"""A learner's code, with the names that have moved or changed since it was written."""

import ast
import difflib
import functools
import importlib
import re
from collections.abc import Iterator
from pathlib import Path

from opsviz.course.statements import parse

PACKAGE = Path(__file__).parents[1]
# A name that only moves needs no entry: it is looked for in the package.
RENAMED = {
    "opsviz.kernels.fold.fold": "opsviz.kernels.fold_chunks",
    "opsviz.tiling.tiling_data": "opsviz.lessons.tiling_data.registry",
}
# These cells of the first release show a wrong result, which `kernels.run` now must be asked for.
SHOW_WRONG_RESULTS = ("39898874", "8c31ce1e")
_IMPORT = re.compile(r"^([ \t]*)((?:from|import) opsviz\b(?:[^\n(#;]*\([^)]*\)|[^\n#;]*))", re.M)


def modernised(code: str, first_release: bool, cell_id: str = "") -> str:
    """Each line that had to change stays at the end, as a comment."""
    new = _IMPORT.sub(_import_lines, code)
    if first_release:
        new = _with_todays_arguments(new, cell_id in SHOW_WRONG_RESULTS)
    kept = set(new.split("\n"))
    changed = [line for line in code.split("\n") if line not in kept]
    if not changed:
        return new
    return "\n".join([new.rstrip(), "", "# Before the update:", *(f"# {c}" for c in changed)])


def lost_imports(code: str) -> set[str]:
    """The names that the code imports from opsviz, and that opsviz no longer has."""
    trees = filter(None, (parse(found[2]) for found in _IMPORT.finditer(code)))
    pairs = (pair for tree in trees for pair in _moved_imports(tree.body[0]))
    return {old.split()[-1] for old, new in pairs if not new}


def _import_lines(found: re.Match[str]) -> str:
    indent, text = found.groups()
    tree = parse(text)
    if not tree:
        return found[0]
    pairs = list(_moved_imports(tree.body[0]))
    if all(old == new for old, new in pairs):
        return found[0]
    return "\n".join(indent + line for line in [new for _, new in pairs if new] or ["pass"])


def _moved_imports(node: ast.stmt) -> Iterator[tuple[str, str]]:
    """One import a name, as it was and as it is now. A name that is gone has an empty one."""
    assert isinstance(node, ast.Import | ast.ImportFrom)
    for alias in node.names:
        if isinstance(node, ast.Import):
            old = f"import {ast.unparse(alias)}"
            module, _, name = alias.name.rpartition(".")
            if _has(alias.name):
                yield old, old
            else:
                yield old, _new_import(module, name, alias.asname) if alias.asname else ""
        else:
            module, name = str(node.module), alias.name
            old = f"from {module} import {ast.unparse(alias)}"
            yield (
                old,
                old if _has(module, name) else _new_import(module, name, alias.asname or name),
            )


def _new_import(module: str, name: str, known_as: str) -> str:
    if renamed := RENAMED.get(f"{module}.{name}"):
        module, _, name = renamed.rpartition(".")
    elif homes := difflib.get_close_matches(module, _homes(name), 1, 0):
        module = homes[0]
    else:
        return ""
    return f"from {module} import {name}" + f" as {known_as}" * (known_as != name)


def _has(module: str, name: str = "*") -> bool:
    """Only the package's own modules are imported to find out."""
    if module not in _modules():
        return not module.startswith("opsviz.") and module != "opsviz"
    if name == "*" or f"{module}.{name}" in _modules():
        return True
    return hasattr(importlib.import_module(module), name)


def _homes(name: str) -> list[str]:
    definition = re.compile(
        rf"^(?:(?:def|class) {re.escape(name)}\b|{re.escape(name)}(?::| =))", re.M
    )
    return [
        module
        for module, code in _modules().items()
        if definition.search(code) or f"{module}.{name}" in _modules()
    ]


@functools.cache
def _modules() -> dict[str, str]:
    paths = sorted(set(PACKAGE.rglob("*.py")) - {PACKAGE / "__main__.py"})
    names = (".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts) for path in paths)
    return {
        name.removesuffix(".__init__"): path.read_text(encoding="utf-8")
        for name, path in zip(names, paths, strict=True)
    }


def _with_todays_arguments(code: str, faulty: bool) -> str:
    """The bilinear tiler's `scales_*` became `step_*`. In `ops` the word has not changed."""
    edits = []
    for call in ast.walk(parse(code) or ast.Module([], [])):
        if not isinstance(call, ast.Call):
            continue
        function = ast.unparse(call.func)
        if function.endswith("tiling.upsample_bilinear2d_grad"):
            scales = (word for word in call.keywords if word.arg in ("scales_h", "scales_w"))
            edits += [(word.lineno, word.col_offset, len("scales"), "step") for word in scales]
        elif faulty and function == "kernels.run" and call.args and not call.keywords:
            last = call.args[-1]
            edits.append((last.end_lineno or 0, last.end_col_offset or 0, 0, ", faulty=True"))
    lines = code.encode(errors="surrogatepass").splitlines(True)
    for number, start, length, new in sorted(edits, reverse=True):
        line = lines[number - 1]
        lines[number - 1] = line[:start] + new.encode() + line[start + length :]
    return b"".join(lines).decode(errors="surrogatepass")
