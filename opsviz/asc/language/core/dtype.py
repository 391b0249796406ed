"""The dtypes under one name."""

from types import SimpleNamespace

from opsviz.asc.language.dtypes import DTYPES, DataType, float_, half, int_

__all__ = ["DataType", "KnownTypes"]

KnownTypes = SimpleNamespace(**DTYPES, half=half, float_=float_, int_=int_)
