"""Imports run one way."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import opsviz

PACKAGE = Path(opsviz.__file__).parent
LEVELS = [
    {"words", "frozen", "caches"},
    {"arguments", "draw", "networks"},
    {"chip", "catalogue", "typed"},
    {"ops", "dumps"},
    {"tiling"},
    {"asc"},
    {"kernels", "helpers"},
    {"widgets", "exercises"},
    {"lessons"},
    {"course"},
    {"jupyter"},
    {"__init__", "__main__"},
]
LEVEL = {name: level for level, names in enumerate(LEVELS) for name in names}
MODULES = sorted(path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py"))


def imported(module):
    """Dotted names, with `from a import b` as a.b."""
    for node in ast.walk(ast.parse((PACKAGE / module).read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0
            yield from ([*node.module.split("."), alias.name] for alias in node.names)


@pytest.mark.parametrize("module", MODULES, ids=str)
def test_imports_point_downwards(module):
    own = module.parts[0].removesuffix(".py")
    for top, *rest in imported(module):
        if top == "opsviz":
            other = "chip" if rest[0] in ("Chip", "CHIPS") else rest[0]
            assert other == own or LEVEL[other] < LEVEL[own], rest
            assert not rest[-1].startswith("_"), rest
        elif own in ("ops", "tiling", "kernels"):
            assert top in {"numpy", "ml_dtypes", *sys.stdlib_module_names}


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("opsviz.widgets, opsviz.exercises", ["matplotlib"]),
        ("opsviz.kernels", ["ml_dtypes", "matplotlib", "IPython", "ipywidgets"]),
    ],
)
def test_heavy_libraries_are_not_loaded(modules, unwanted):
    code = f"import sys, {modules}; print([name for name in {unwanted} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
