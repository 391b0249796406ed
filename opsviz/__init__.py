"""How Ascend NPU operators work: the maths (`ops`), the host (`tiling`), the cores (`kernels`)."""

from opsviz import draw, kernels, ops, tiling
from opsviz.chip import CHIPS, Chip

__all__ = ["CHIPS", "Chip", "draw", "kernels", "ops", "tiling"]
