"""Lesson 20: its faults are met, its helpers are shown, and its claims hold."""

import inspect
from itertools import permutations

import numpy as np
import pytest

from opsviz import helpers, kernels
from opsviz.asc.core.cache import LINE_BYTES
from opsviz.exercises import exercise
from opsviz.exercises.slips import edited
from opsviz.lessons.many_cores import solutions
from opsviz.lessons.many_cores.orders import after_atomic_adds
from tests.asc.pyasc import ascend_c
from tests.lessons.kernel_lessons import KernelLesson, because, checked, solved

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


def test_races_and_a_stale_cache_are_met_on_the_main_path():
    met = list(map(LESSON.fault_met, LESSON.main_path))
    assert met == ["race", None, "stale_cache", "race", None]
    assert LESSON.fault_met("kernel_normalise") == "deadlock"


@pytest.mark.parametrize("puzzle", LESSON.puzzles)
def test_the_solution_meets_the_goal(puzzle):
    assert "meets the goal" in exercise(puzzle).check(exercise(puzzle).reference).sentence


def test_the_notebook_shows_each_helper():
    kept = helpers.in_gm, helpers.wait, helpers.copy_in, helpers.copy_out
    assert all(map(LESSON.shows, (*kept, solutions.add_rows, solutions.divide_rows)))


def test_ten_rows_on_four_cores():
    trace = solved("kernel_shares")
    assert [trace.writes("y", core)[:, 0].sum() for core in range(4)] == [3, 3, 3, 1]


@pytest.mark.parametrize(
    ("puzzle", "edits", "sentence"),
    [
        ("kernel_shares", ("asc.ceildiv(rows, cores)", "rows"), "more rows than its share"),
        ("kernel_owner_sum", ("asc.get_block_num()", "1"), "more columns than its share"),
        (
            "kernel_shares",
            ("asc.muls(x_ub", "asc.abs(x_ub, x_ub, width); asc.muls(x_ub"),
            "`y` has",
        ),
        ("kernel_atomic_sum", ("asc.set_atomic_none()", "pass"), "left_over"),
        (
            "kernel_my_row",
            (
                "asc.muls(x_ub, x_ub, 2.0, width)",
                "for i in range(width): x_ub.set_value(i, 2.0 * x_ub.get_value(i))",
            ),
            "a step for each element",
        ),
        (
            "kernel_workspace_sum",
            (
                "copy_out(y_gm, total, width)",
                "copy_out(y_gm, total, width); asc.duplicate(total, 0.0, width); "
                "asc.set_atomic_add(asc.float32); copy_out(y_gm, total, width); "
                "asc.set_atomic_none()",
            ),
            "Do without them",
        ),
    ],
)
def test_an_answer_that_misses_the_point_is_refused(puzzle, edits, sentence):
    result = checked(puzzle, *edits)
    assert result.status == "failed"
    assert sentence in result.sentence


def test_the_arrays_may_have_other_names():
    assert checked("kernel_my_row", "(x: ", "(table: ", "in_gm(x)", "in_gm(table)").passed


@pytest.mark.parametrize("source", ["x_gm", "y_gm"])
def test_a_useless_read_misses_the_goal(source):
    result = checked("kernel_my_row", "copy_in(", f"copy_in(x_ub, {source}[at:], width); copy_in(")
    assert result.passed
    assert "try next for the goal" in result.sentence


def test_rounding_up_as_in_python_is_told_its_line():
    result = checked("kernel_shares", "asc.ceildiv(rows, cores)", "-(-rows // cores)")
    assert "divides whole numbers as C does" in result.mistake
    assert "line 6" in result.mistake


@pytest.mark.parametrize(("spacing", "faults"), [(15, {"stale_cache"}), (16, set())])
def test_a_cache_line_holds_sixteen_values(spacing, faults):
    assert LINE_BYTES == 64
    spaced = edited(exercise("kernel_one_value").starter, "(core, ", f"(core * {spacing}, ")
    trace = kernels.trace(spaced, np.ones(16, np.float32), np.zeros(32, np.float32), 8, cores=2)
    assert {fault.kind for fault in trace.faults} == faults


def test_each_hardware_barrier_has_its_kernel_type_but_an_answer_needs_none():
    for kernel in (*LESSON.kernels.values(), *(exercise(one).reference for one in LESSON.puzzles)):
        text = inspect.getsource(kernel)
        assert ("sync_all()" in text) <= ("MIX_AIV_1_0" in text)
    bare = "(kernel_type=asc.runtime.config.KernelType.MIX_AIV_1_0)", ""
    assert checked("kernel_workspace_sum", *bare).passed


def test_rotating_is_a_race_without_its_barrier():
    hasty = edited(LESSON.kernels["rotate"], "asc.sync_all(", "# ")
    trace = kernels.trace(hasty, np.ones(4, np.float32), np.zeros(32, np.int32), cores=4)
    assert {fault.kind for fault in trace.faults} == {"race"}


def test_idle_cores_that_add_zeros_pass_but_miss_the_goal():
    result = checked("kernel_atomic_sum", "core < rows", "core >= 0")
    assert result.passed
    assert "try next for the goal" in result.sentence


def test_the_one_survives_only_if_it_comes_last():
    for a, b, c in permutations(np.float32([1e8, 1, -1e8])):
        assert a + b + c == (c == 1)
    assert "6 orders: 4 give `0`, and 2 give `1`" in after_atomic_adds(1e8, 1, -1e8)


@pytest.mark.slow
def test_real_pyasc_accepts_the_kernels_in_the_cells():
    rotate = LESSON.kernels["rotate"], np.ones(4, np.float32), np.zeros(32, np.int32)
    texts = ascend_c(*LESSON.starters(), rotate)
    assert ["SyncAll" in text for text in texts] == [False, False, False, True, True]
