"""The pictures of a Trace. Its `show` methods are the way in."""

from opsviz.asc.pictures.cells import show_cells, show_overview
from opsviz.asc.pictures.faults import show_fault
from opsviz.asc.pictures.parts import show_buffers
from opsviz.asc.pictures.timeline import show_step, show_timelines, show_times

__all__ = [
    "show_buffers",
    "show_cells",
    "show_fault",
    "show_overview",
    "show_step",
    "show_timelines",
    "show_times",
]
