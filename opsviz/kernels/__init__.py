"""The cores: a Plan in; who does what, and the result, out."""

from opsviz.kernels.machine import program, run, tasks, workload
from opsviz.kernels.model import Stage, Task
from opsviz.tiling.splits import Box

__all__ = ["Box", "Stage", "Task", "program", "run", "tasks", "workload"]
