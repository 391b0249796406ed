"""What each lesson's own test file says about its exercises."""

import functools
import importlib
from pathlib import Path


@functools.cache
def listed(table):
    """One dict from that of this name in every file of tests/lessons."""
    entries = {}
    for path in sorted((Path(__file__).parents[1] / "lessons").glob("test_*.py")):
        entries |= getattr(importlib.import_module(f"tests.lessons.{path.stem}"), table, {})
    return entries
