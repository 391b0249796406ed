"""Lesson 19: its faults are met, its helpers are shown, and its claims hold."""

import numpy as np
import pytest

from opsviz import CHIPS, kernels
from opsviz.exercises import exercise
from opsviz.lessons.your_first_kernel import helpers
from tests.asc.pyasc import ascend_c
from tests.lessons.kernel_lessons import KernelLesson, because, solved

LESSON = KernelLesson("19_your_first_kernel")
FULL_TAIL = because("either will do when they are equal", "count = tile if left >= tile else left")
EQUIVALENT = {
    "kernel_tail": FULL_TAIL,
    "kernel_pad": FULL_TAIL,
    "kernel_dot": FULL_TAIL,
    "kernel_neighbours": because(
        "one more element fits in the buffers, and is never copied out",
        "asc.sub(left, right, left, n - 0)",
        "asc.sub(left, right, left, n)",
        "copy_in(left, x_gm, n - 0)",
        "copy_in(left, x_gm, n)",
    ),
}


def test_four_faults_are_met_on_the_main_path():
    met = list(map(LESSON.fault_met, LESSON.main_path))
    assert met == [None, None, "ub_overflow", "out_of_bounds", "unaligned", "uninitialised"]
    assert LESSON.fault_met("kernel_neighbours") == "unaligned"


@pytest.mark.parametrize("puzzle", LESSON.puzzles)
def test_the_solution_meets_the_goal(puzzle):
    assert "meets the goal" in exercise(puzzle).check(exercise(puzzle).reference).sentence


@pytest.mark.parametrize("name", ["in_gm", "wait", "copy_in", "copy_out"])
def test_the_notebook_shows_each_helper(name):
    assert LESSON.shows(getattr(helpers, name))


def test_of_twelve_values_eight_arrive_and_sixteen_are_too_many():
    x, y = np.ones(12, np.float32), np.zeros(12, np.float32)
    kernels.trace(LESSON.kernels["double"], x, y, 12, cores=1)
    assert y.tolist() == [2] * 8 + [0] * 4
    faults = kernels.trace(LESSON.kernels["double"], x, y, 16, cores=1).faults
    assert {fault.kind for fault in faults} == {"out_of_bounds"}


def test_a_lone_cores_cells_are_not_numbered():
    svg = solved("kernel_add_ten", 0).show_cells("y").svg
    assert svg.count(">0<") == 1  # the row's first index


def test_the_model_is_a_910b_with_about_192_kib():
    assert solved("kernel_add_ten").chip == CHIPS["ascend910b"]
    assert round(CHIPS["ascend910b"].ub_bytes / 1024) == 192


@pytest.mark.slow
def test_real_pyasc_accepts_the_kernels_in_the_cells():
    x = np.ones(8, np.float32)
    texts = ascend_c((LESSON.kernels["double"], x, x, 8), *LESSON.starters())
    assert len(texts) == 6
    assert all("DataCopy" in text for text in texts)
