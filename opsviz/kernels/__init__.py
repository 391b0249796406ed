"""The cores: a Plan in; who does what, and the result, out."""

from opsviz.asc.trace import Trace
from opsviz.kernels.counting import Task, Traffic, tasks, traffic, workload
from opsviz.kernels.machine import run
from opsviz.kernels.model import Stage
from opsviz.kernels.programs import program
from opsviz.kernels.summing import fold_chunks, tree_sum
from opsviz.kernels.tracing import compare, trace
from opsviz.tiling.splits import Box
