"""Lesson 20: its faults are met, its helpers are shown, and its claims hold."""

from itertools import permutations

import numpy as np
import pytest

from opsviz.exercises import exercise
from opsviz.exercises.slips import edited
from opsviz.lessons.many_cores import solutions
from opsviz.lessons.many_cores.orders import after_atomic_adds
from opsviz.lessons.your_first_kernel import helpers
from tests.asc.pyasc import ascend_c
from tests.lessons.kernel_lessons import KernelLesson, because, solved

LESSON = KernelLesson("20_many_cores")
EITHER = "either will do when they are equal"
FULL_TAIL = because(EITHER, "stop = first + share if first + share <= rows else rows")
EQUIVALENT = {
    "kernel_shares": FULL_TAIL,
    "kernel_running_sum": FULL_TAIL,
    "kernel_atomic_sum": because(
        "an idle core adds zeros, and misses the goal", "if core <= rows:"
    ),
    "kernel_owner_sum": because(EITHER, "count = share if left >= share else left")
    | because("a count of 0 does nothing", "if left > -1:", "if left >= 0:"),
}


def test_a_race_and_a_deadlock_are_met_on_the_main_path():
    met = list(map(LESSON.fault_met, LESSON.main_path))
    assert met == ["race", None, "race", None, "deadlock"]


@pytest.mark.parametrize("puzzle", LESSON.puzzles)
def test_the_solution_meets_the_goal(puzzle):
    assert "meets the goal" in exercise(puzzle).check(exercise(puzzle).reference).sentence


def test_the_notebook_shows_each_helper():
    kept = helpers.in_gm, helpers.wait, helpers.copy_in, helpers.copy_out
    assert all(map(LESSON.shows, (*kept, solutions.add_rows, solutions.divide_rows)))


def test_ten_rows_on_four_cores():
    trace = solved("kernel_shares")
    assert [trace.writes("y", core)[:, 0].sum() for core in range(4)] == [3, 3, 3, 1]


def test_one_core_may_not_do_all_the_work():
    lonely = edited(solutions.in_shares, "asc.ceildiv(rows, cores)", "rows")
    assert "more than a share" in exercise("kernel_shares").check(lonely).sentence


def test_idle_cores_that_add_zeros_pass_but_miss_the_goal():
    eager = edited(solutions.atomic_sum, "core < rows", "core >= 0")
    result = exercise("kernel_atomic_sum").check(eager)
    assert result.passed
    assert "try next for the goal" in result.sentence


def test_the_one_survives_only_if_it_comes_last():
    for a, b, c in permutations(np.float32([1e8, 1, -1e8])):
        assert a + b + c == (c == 1)
    assert "6 orders: 4 give `0`, and 2 give `1`" in after_atomic_adds(1e8, 1, -1e8)


@pytest.mark.slow
def test_real_pyasc_accepts_the_kernels_in_the_cells():
    texts = ascend_c(*LESSON.starters())
    assert ["SyncAll" in text for text in texts] == [False, False, True]
