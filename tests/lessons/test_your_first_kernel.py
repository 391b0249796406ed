"""Lesson 19: its faults are met, its helpers are shown, and its claims hold."""

import numpy as np
import pytest

from opsviz import CHIPS, helpers, kernels
from opsviz.exercises import exercise
from tests.asc.pyasc import ascend_c
from tests.lessons.kernel_lessons import KernelLesson, because, checked, solved

LESSON = KernelLesson("19_your_first_kernel")
FULL_TAIL = because("either will do when they are equal", "count = tile if left >= tile else left")
EQUIVALENT = {
    "kernel_tail": FULL_TAIL,
    "kernel_pad": FULL_TAIL,
    "kernel_dot": FULL_TAIL
    | because(
        "a buffer may have room to spare",
        *(f"pipe.init_buffer({name}_buf, 5 * tile)" for name in ("x", "w", "total")),
    ),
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


def test_print_shows_the_gap_and_only_ceildiv_rounds_up(capsys):
    kernels.trace(LESSON.kernels["look"], np.ones(12, np.float32), 12, cores=1)
    values, blocks = capsys.readouterr().out.splitlines()
    assert values.count("1") == 8
    assert "?" in values
    assert blocks == "blocks: 1    n / 8: 1    ceildiv: 2"


@pytest.mark.parametrize("puzzle", ["kernel_tiles", "kernel_tail", "kernel_pad", "kernel_dot"])
@pytest.mark.parametrize("size", ["n", "8"])
def test_tile_may_not_be_ignored(puzzle, size):
    result = checked(puzzle, "    x_gm, ", f"    tile = {size}\n    x_gm, ")
    too_large = (puzzle, size) == ("kernel_tiles", "n")
    assert not result.passed
    assert ("ub_overflow" if too_large else "`tile` elements at a time") in result.sentence


@pytest.mark.parametrize("puzzle", ["kernel_tail", "kernel_pad"])
def test_a_buffer_may_not_be_sized_by_the_tensor(puzzle):
    assert "ub_overflow" in checked(puzzle, ", 0, tile)", ", 0, n)").sentence


@pytest.mark.parametrize(
    ("puzzle", "call", "element"),
    [
        ("kernel_add_ten", "asc.adds(x_ub, x_ub, 10.0, n)", "10.0"),
        ("kernel_two_inputs", "asc.mul(x_ub, x_ub, w_ub, n)", "(w_ub.get_value(i) - 1.0) * old"),
    ],
)
def test_a_scalar_loop_is_refused(puzzle, call, element):
    loop = f"for i in range(n): old = x_ub.get_value(i); x_ub.set_value(i, old + {element})"
    assert "a step for each element" in checked(puzzle, call, loop).sentence


def test_a_dot_product_may_add_up_each_tile_as_a_scalar():
    assert checked(
        "kernel_dot",
        "asc.add(total, total, x_ub, count)",
        "asc.reduce_sum(w_ub, x_ub, total, count); dot_sum = dot_sum + w_ub.get_value(0)",
        *("asc.duplicate(total, 0.0, tile)", "dot_sum = asc.number(0, asc.float32)"),
        *("asc.reduce_sum(x_ub, total, w_ub, tile)", "x_ub.set_value(0, dot_sum)"),
    ).passed


def test_a_lone_cores_cells_are_not_numbered():
    svg = solved("kernel_add_ten", 0).show_cells("y").svg
    assert svg.count(">0<") == 1  # the row's first index


def test_the_model_is_a_910b_with_about_192_kib():
    assert solved("kernel_add_ten").chip == CHIPS["ascend910b"]
    assert round(CHIPS["ascend910b"].ub_bytes / 1024) == 192


@pytest.mark.slow
def test_real_pyasc_accepts_the_kernels_in_the_cells():
    x = np.ones(8, np.float32)
    shown = (LESSON.kernels["double"], x, x, 8), (LESSON.kernels["look"], x, 8)
    texts = ascend_c(*shown, *LESSON.starters())
    assert len(texts) == 7
    assert all("DataCopy" in text for text in texts)
