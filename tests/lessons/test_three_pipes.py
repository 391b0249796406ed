"""Lesson 21: its faults are met, its helpers are shown, and its claims hold."""

from itertools import permutations

import pytest

from opsviz import asc
from opsviz.exercises import exercise
from opsviz.exercises.slips import edited
from opsviz.helpers import in_gm
from opsviz.lessons.three_pipes import pictures, solutions
from tests.asc.pyasc import ascend_c
from tests.lessons.kernel_lessons import KernelLesson, because, solved

LESSON = KernelLesson("21_three_pipes")
DEEPER = "a deeper queue is harmless"
FULL_TAIL = because("either will do when they are equal", "count = tile if left >= tile else left")
DEEPER_QUEUES = because(
    DEEPER,
    "x_queue, y_queue = (asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 2))",
    "x_queue, y_queue = (asc.TQue(asc.TPosition.VECIN, 2), asc.TQue(asc.TPosition.VECOUT, 1))",
)
DEEPER_Y = because(DEEPER, "y_queue = asc.TQue(asc.TPosition.VECOUT, 2)")


def roomier(arrays, buffers):
    sizes = f"{buffers}, 5 * tile", f"{buffers + 1}, 4 * tile"
    lines = (f"pipe.init_buffer({array}_queue, {size})" for array in arrays for size in sizes)
    return because("more or larger buffers are harmless", *lines)


EQUIVALENT = {
    "kernel_queues": roomier("xy", 1)
    | DEEPER_Y
    | because(DEEPER, "x_queue = asc.TQue(asc.TPosition.VECIN, 2)"),
    "kernel_lost_buffer": roomier("xy", 1) | DEEPER_QUEUES,
    "kernel_double_buffer": DEEPER_QUEUES
    | because("either will do when they are equal", "count = tile if n - at >= tile else n - at")
    | because("16 divides ub_bytes", "tile = -(-ub_bytes // 16)")
    | because("a slightly smaller tile overlaps as well", "tile = ub_bytes // 17"),
    "kernel_ping_pong": because("tile divides at", "half = -(-at // tile) % 2")
    | because(
        "a larger buffer is harmless",
        "both = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 3 * tile)",
    ),
    "kernel_whole_add": roomier("xwy", 2)
    | DEEPER_Y
    | FULL_TAIL
    | because(
        "an add and a copy out fit in the span of two copies in",
        "pipe.init_buffer(y_queue, 1, 4 * tile)",
    ),
}


def test_missing_sync_and_queue_are_met_on_the_main_path():
    met = list(map(LESSON.fault_met, LESSON.main_path))
    assert met == ["missing_sync", "missing_sync", None, "queue", None]
    assert LESSON.fault_met("kernel_ping_pong") == "deadlock"


@pytest.mark.parametrize("puzzle", LESSON.puzzles)
def test_the_solution_meets_the_goal(puzzle):
    assert "meets the goal" in exercise(puzzle).check(exercise(puzzle).reference).sentence


def test_the_notebook_shows_each_helper():
    assert all(map(LESSON.shows, (in_gm, solutions.fetch, solutions.send)))


def test_any_two_pipes_make_a_flag():
    names = {"_".join(pair) for pair in permutations(("MTE2", "V", "MTE3"), 2)}
    assert names <= set(asc.HardEvent.__members__)


def test_six_tiles_take_8_rounds_in_place_of_18():
    tile_bytes = 32 * 4
    assert solved("kernel_double_buffer", 0).span() == 8 * tile_bytes
    assert f"lesson 19: {18 * tile_bytes:,} " in pictures.before_and_after().alt


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("x_queue, 2", "x_queue, 1", "has to pause"),
        ("y_queue, 2", "y_queue, 1", "has to pause"),
        ("// 16", "// 32", "unused"),
    ],
)
def test_half_a_double_buffering_is_refused(old, new, said):
    result = exercise("kernel_double_buffer").check(edited(solutions.double_buffered, old, new))
    assert not result.passed
    assert said in result.sentence


def test_one_flag_that_stops_all_overlap_is_refused():
    blunt = edited(
        solutions.flags_in_a_loop,
        *("set_flag(asc.HardEvent.MTE3_V)", "set_flag(asc.HardEvent.MTE3_MTE2)"),
        *("wait_flag(asc.HardEvent.MTE3_V)", "wait_flag(asc.HardEvent.MTE3_MTE2)"),
    )
    result = exercise("kernel_flag_back").check(blunt)
    assert "no two pipes ever work at once" in result.sentence
    assert "waits for too much" in result.mistake


def test_the_traced_add_lights_its_add():
    assert "add on V" in pictures.traced_add().svg


@pytest.mark.slow
def test_real_pyasc_accepts_the_kernels_in_the_cells():
    texts = ascend_c(*LESSON.starters())
    assert ["SetFlag" in text for text in texts] == [True, True, False, False, True]
