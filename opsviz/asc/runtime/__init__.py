"""What a launch is told, in pyasc's spelling."""

from opsviz.asc.runtime import config

__all__ = ["config"]
