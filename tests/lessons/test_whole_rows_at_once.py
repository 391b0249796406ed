"""Lesson 25: its explorer agrees with the model, its checks refuse loops, and its claims hold."""

import numpy as np
import pytest

from opsviz import asc, kernels
from opsviz.course import refresh, source
from opsviz.exercises import exercise
from opsviz.helpers import in_gm, wait
from opsviz.lessons.whole_rows_at_once import explorers, pictures, solutions
from opsviz.lessons.whole_rows_at_once.exercises import vector_calls
from opsviz.lessons.whole_rows_at_once.solutions import buffer, load
from tests.asc import twice
from tests.lessons.kernel_lessons import KernelLesson, because, checked, solved

NAME = "25_whole_rows_at_once"
LESSON = KernelLesson(NAME)
RELU = "asc.relu(x_ub, x_ub, columns, rows, asc.UnaryRepeatParams(1, 1, 8, 8))"

EQUIVALENT = {
    "kernel_minus_max": because(
        "a spare repeat is harmless",
        "asc.brcb(spread, each, asc.ceildiv(rows, 7), asc.BrcbRepeatParams(1, 8))",
    ),
    "kernel_softmax_rows": because(
        "a spare repeat is harmless",
        "eights, packed = (asc.ceildiv(rows, 7), asc.BrcbRepeatParams(1, 8))",
    ),
}


@asc.jit
def one_call(x: asc.GlobalAddress, mask: int, repeats: int, block: int, repeat: int):
    pipe = asc.TPipe()
    x_ub, y_ub = load(pipe, in_gm(x), 64, 64), buffer(pipe)
    asc.relu(y_ub, x_ub, mask, repeats, asc.UnaryRepeatParams(1, block, 8, repeat))


@pytest.mark.parametrize("call", [(20, 16, 1, 3), (36, 4, 0, 1), (64, 3, 8, 0), (9, 5, 2, 16)])
def test_the_cell_and_the_explorer_take_what_the_model_takes(call):
    cells, names = refresh.read(source.NOTEBOOKS / f"{NAME}.ipynb").cells, {}
    exec(next(cell.source for cell in cells if "def elements" in cell.source), names)
    trace = kernels.trace(one_call, np.ones(4096, np.float32), *call, cores=1)
    taken = (trace.steps()[-1].accesses[0].span.addresses()[::4] // 4).tolist()
    assert list(names["elements"](*call)) == taken
    visits = explorers.visits(*call).items()
    drawn = [8 * block + at for block, each in visits for _, lanes in each for at in range(lanes)]
    assert sorted(drawn) == sorted(taken)


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ((36, 16, 1, 5), "all 576 values, once each"),
        ((36, 16, 1, 0), "36 of the 576 values, some of them 16 times"),
        ((40, 16, 1, 5), "576 of the 576 values, and 64 of the padding"),
        ((36, 16, 1, 8), "reaches block 124, and the last is 79"),
        ((36, 2, 1, 5), "72 of the 576 values."),
    ],
)
def test_the_explorers_headline(call, said):
    assert said in explorers.blocks_picture(36, *call).alt


def test_the_notebook_shows_the_helpers():
    assert all(map(LESSON.shows, (in_gm, wait, buffer, load, solutions.store)))


def test_loops_over_rows_are_refused():
    loop = "for row in range(rows):\n        asc.relu(x_ub[64 * row :], x_ub[64 * row :], columns)"
    assert "takes 9 vector calls" in checked("kernel_relu_columns", RELU, loop).sentence
    assert (
        "one value at a time" in exercise("kernel_softmax_rows").check(pictures.row_by_row).sentence
    )
    assert LESSON.fault_met("kernel_pool_at_once") is None


def test_other_right_answers_pass():
    masked = "width, rows, asc.UnaryRepeatParams(1, 1, blocks, blocks)"
    assert checked("kernel_softmax_rows", masked, "rows * 8 * blocks").passed
    into_x = "asc.add(x_ub, bias_ub, x_ub"
    swapped = "asc.add(x_ub, x_ub, bias_ub", into_x, "blocks, blocks, 0", "blocks, 0, blocks"
    assert checked("kernel_add_bias", *swapped).passed


def test_the_pooling_picture_shows_the_solutions_call():
    add = next(step for step in solved("kernel_pool_at_once", 0).steps() if step.call == "add")
    assert (add.operands[3], add.operands[-1]) == (20, 6)


def test_what_is_gained():
    assert list(map(vector_calls, pictures.softmax_traces(16, 20).values())) == [80, 7]
    gains = []
    for rows in (1, 16, 64):
        slow, fast = pictures.softmax_traces(rows, 20).values()
        assert slow.total_bytes == fast.total_bytes
        assert vector_calls(fast) == 7
        gains.append(slow.microseconds / fast.microseconds)
    assert 0.9 < gains[0] < 1.1 < gains[1] < gains[2]


def test_exp_overflows_at_89():
    assert np.exp(88) < np.finfo(np.float32).max < np.exp(89)


@pytest.mark.slow
def test_pyasc_makes_the_same_calls():
    traces = [*map(solved, LESSON.puzzles), *pictures.softmax_traces(16, 20).values()]
    assert twice.differences(traces) == [None] * len(traces)
