"""`asc` has rooms: each imports only those before it, and no files import each other in a ring."""

import ast
import graphlib
from pathlib import Path

from opsviz import asc

ROOT = Path(asc.__file__).parent
ROOMS = ["language", "core", "calls"]


def imports(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


GRAPH = {
    ".".join(["opsviz.asc", *path.relative_to(ROOT).with_suffix("").parts]): set(imports(path))
    for path in ROOT.rglob("*.py")
}


def test_no_ring_and_no_thread():
    order = list(graphlib.TopologicalSorter(GRAPH).static_order())
    assert "opsviz.asc.kernel" in order and "threading" not in order


def test_a_room_imports_only_those_before_it():
    for name, used in GRAPH.items():
        if (room := name.split(".")[2]) in ROOMS:
            reached = {one.split(".")[2] for one in used & GRAPH.keys()}
            assert reached - {"runtime"} <= set(ROOMS[: ROOMS.index(room) + 1]), name
