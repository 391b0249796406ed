"""The UB of rar_split_core_r1."""

from opsviz.tiling.batch_norm.defects import stage0_bytes

__all__ = ["stage0_bytes"]
