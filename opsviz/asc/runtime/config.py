"""The values of `@asc.jit(kernel_type=...)`."""

from enum import Enum


class KernelType(Enum):
    AIV_ONLY = 0
    MIX_AIV_1_0 = 4  # the type that the manual wants for a hardware sync_all
