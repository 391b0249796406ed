"""What a lesson's own test file says about its exercises."""

import importlib
from pathlib import Path


def listed(table, name, default=None):
    """The exercise's entry in the dict called `table`, in whichever file of tests/lessons."""
    for path in sorted((Path(__file__).parents[1] / "lessons").glob("test_*.py")):
        if f'"{name}"' in path.read_text(encoding="utf-8"):
            entries = getattr(importlib.import_module(f"tests.lessons.{path.stem}"), table, {})
            default = entries.get(name, default)
    return default
