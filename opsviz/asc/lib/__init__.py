"""What the host calls, in pyasc's spelling."""

from opsviz.asc.lib import host, runtime

__all__ = ["host", "runtime"]
