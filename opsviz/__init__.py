"""How Ascend NPU operators work: the maths (`ops`), the host (`tiling`), the cores (`kernels`)."""

import importlib
from typing import TYPE_CHECKING, Any

__all__ = [
    "CHIPS",
    "Chip",
    "asc",
    "draw",
    "exercises",
    "kernels",
    "language",
    "ops",
    "tiling",
    "widgets",
]

if TYPE_CHECKING:
    from opsviz import asc, draw, exercises, kernels, ops, tiling, widgets
    from opsviz.catalogue import language
    from opsviz.chip import CHIPS, Chip


def __getattr__(name: str) -> Any:
    """Import on first use, so that `opsviz doctor` runs even when NumPy is what is missing."""
    if name in ("CHIPS", "Chip"):
        return getattr(importlib.import_module("opsviz.chip"), name)
    if name == "language":
        return importlib.import_module("opsviz.catalogue").language
    if name in __all__:
        return importlib.import_module(f"opsviz.{name}")
    raise AttributeError(f"module 'opsviz' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
