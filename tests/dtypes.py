"""NumPy's dtypes by name. ml_dtypes adds bfloat16, where it can be installed."""

import contextlib

import numpy as np

from opsviz.arguments import SIZES

DTYPES = {name: np.dtype(name) for name in SIZES if name != "bfloat16"}
with contextlib.suppress(ImportError):
    from ml_dtypes import bfloat16

    DTYPES["bfloat16"] = np.dtype(bfloat16)
