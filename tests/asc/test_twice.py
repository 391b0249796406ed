"""Every kernel of the course, and hundreds of random ones, make the same calls under pyasc."""

import contextlib
import io
import re

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell

from opsviz.asc.kernel import Kernel
from opsviz.course import source
from opsviz.exercises import EXERCISES
from opsviz.exercises.kernel_puzzle import KernelPuzzle
from tests.asc import random_kernels, twice

pytestmark = pytest.mark.slow
LONGEST = 20_000  # steps
KERNEL_LESSONS = [
    path
    for path in sorted(source.NOTEBOOKS.glob("*.ipynb"))
    if "@asc.jit" in path.read_text("utf-8")
]


@pytest.fixture
def launches(monkeypatch):
    """For each kernel that runs with no fault, its longest trace that is not too long."""
    found, run = {}, Kernel.run

    def length(trace):
        return sum(len(log.steps) for log in trace.logs)

    def noting(kernel, *args, **kwargs):
        trace = run(kernel, *args, **kwargs)
        key = tuple(kernel.source.lines)
        if (
            not trace.faults
            and (length(found[key]) if key in found else 0) < length(trace) < LONGEST
        ):
            found[key] = trace
        return trace

    monkeypatch.setattr(Kernel, "run", noting)
    return found


def assert_same_calls(traces):
    found = twice.differences(list(traces.values()))
    assert {key: why for key, why in zip(traces, found, strict=True) if why} == {}


def test_every_solution(launches):
    puzzles = [one for one in EXERCISES.values() if isinstance(one, KernelPuzzle)]
    for puzzle in puzzles:
        assert puzzle.check(puzzle.reference).passed, puzzle.name
    assert len(launches) >= len({tuple(one.reference.source.lines) for one in puzzles}) >= 20
    assert_same_calls(launches)


@pytest.mark.parametrize("path", KERNEL_LESSONS, ids=lambda path: path.stem)
def test_every_kernel_that_a_lesson_runs(path, launches, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shell = InteractiveShell()
    for cell in nbformat.read(path, 4).cells:
        if cell.cell_type == "code":
            with contextlib.redirect_stdout(io.StringIO()):
                shell.run_cell(
                    re.sub(r"(?m)^exercise\(.*\.check\(.*", "", cell.source)
                ).raise_error()
    assert launches
    assert_same_calls(launches)


def test_random_kernels():
    traces = random_kernels.accepted(range(500))
    assert len(traces) > 250
    assert_same_calls(traces)
