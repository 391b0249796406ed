"""Explorers: controls joined to pictures."""

from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import EXPLORERS, explore

__all__ = ["EXPLORERS", "Explorer", "explore"]
