"""Explorers: controls joined to pictures."""

from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import EXPLORERS, explore
from opsviz.widgets.stepping import stepper

__all__ = ["EXPLORERS", "Explorer", "explore", "stepper"]
