"""Every small pair of sizes at once: where the kernel's ceiling misses the forward's floor."""

from functools import cache
from typing import NamedTuple

import numpy as np

LARGEST = 64


class Slip(NamedTuple):
    """The first output pixel whose gradient goes astray, and the input pixel by each rule."""

    output: int
    copied: int
    credited: int
    unrounded: int


@cache
def slips(exact: bool) -> dict[tuple[int, int], Slip]:
    """(inputs, outputs) -> its first slip, for the sizes up to LARGEST that have one."""
    sizes = np.arange(1, LARGEST + 1, dtype=np.float32)
    inputs, outputs, pixel = sizes[:, None, None], sizes[:, None], sizes - 1
    half, factor = np.float32(exact / 2), outputs / inputs
    copied = np.minimum(np.floor((pixel + half) * (inputs / outputs)), inputs - 1)
    early = pixel < np.ceil(copied * factor - half)
    late = pixel >= np.ceil((copied + 1) * factor - half)
    astray = (early | late) & (pixel < outputs)
    found = {}
    for row, column in np.argwhere(astray.any(axis=2)).tolist():
        n, m, j = row + 1, column + 1, int(astray[row, column].argmax())
        source = int(copied[row, column, j])
        credited = source - 1 if early[row, column, j] else source + 1
        found[n, m] = Slip(j, source, credited, (2 * j + exact) * n // (2 * m))
    return found
