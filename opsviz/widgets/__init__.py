"""Explorers: controls joined to pictures."""

from opsviz.catalogue import import_modules
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import EXPLORERS, explore

__all__ = ["EXPLORERS", "Explorer", "explore"]

import_modules(__name__, __path__)
