"""Lesson 21: its faults are met, its helpers are shown, and its claims hold."""

import inspect
from itertools import permutations

import pytest

from opsviz import asc
from opsviz.course import refresh, source
from opsviz.exercises import exercise
from opsviz.exercises.slips import edited, redefined
from opsviz.helpers import in_gm
from opsviz.lessons.three_pipes import exercises, pictures, solutions
from tests.asc.pyasc import ascend_c
from tests.asc.samples import build
from tests.lessons.kernel_lessons import KernelLesson, because, cases, solved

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


def test_the_faults_that_the_starters_meet():
    met = list(map(LESSON.fault_met, LESSON.main_path))
    assert met == ["missing_sync", "missing_sync", "overlap", None, None]
    assert LESSON.fault_met("kernel_lost_buffer") == "queue"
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
        ("x_queue, 2", "x_queue, 1", "`x_queue` has one buffer"),
        ("y_queue, 2", "y_queue, 1", "`y_queue` has one buffer"),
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


@pytest.mark.parametrize("divisor", [8, 16])
def test_deeper_queues_are_told_that_the_number_is_the_depth(divisor):
    deeper = edited(
        solutions.double_buffered,
        *("VECIN, 1", "VECIN, 2", "VECOUT, 1", "VECOUT, 2", "// 16", f"// {divisor}"),
        *("x_queue, 2", "x_queue, 1", "y_queue, 2", "y_queue, 1"),
    )
    result = exercise("kernel_double_buffer").check(deeper)
    assert "only its depth" in result.sentence
    assert "larger" not in result.sentence


def test_the_stepper_runs_on_the_chip_of_the_check():
    notebook = refresh.read(source.NOTEBOOKS / "21_three_pipes.ipynb")
    (cell,) = (cell.source for cell in notebook.cells if "stepper(" in cell.source)
    case = cases("kernel_double_buffer")[0]
    assert case["chip"] == exercises.small_chip(512)
    assert f"{case['n']}, {case['ub_bytes']}, cores=1, chip=chip" in cell
    assert "small_chip(512)" in cell


def test_huaweis_published_gain():
    """Cases 3 and 4 of add_high_performance, in cannmirror/asc-devkit at 0da921b91aeb."""
    assert round(100 * (1 - 264.02 / 268.5), 1) == 1.7


def with_lines(puzzle, first="", last=""):
    """The solution, with a line before all its work and one after."""
    kernel = exercise(puzzle).reference
    text = inspect.getsource(kernel).replace("-> None:\n", f"-> None:\n    {first}\n")
    return redefined(kernel, f"{text}    {last}\n")


@pytest.mark.parametrize("puzzle", LESSON.puzzles)
def test_the_manuals_first_and_last_lines_pass(puzzle):
    kernel = with_lines(puzzle, "asc.init_soc_state()", "asc.pipe_barrier(asc.PipeID.PIPE_ALL)")
    assert exercise(puzzle).check(kernel).passed


@pytest.mark.parametrize(
    ("puzzle", "call"), [("kernel_flag", "asc.muls("), ("kernel_lost_buffer", "asc.mul(")]
)
def test_a_barrier_on_v_passes_and_one_on_all_pipes_does_not(puzzle, call):
    task = exercise(puzzle)
    on_v, on_all = (
        task.check(edited(task.reference, call, f"asc.pipe_barrier(asc.PipeID.{pipe}); {call}"))
        for pipe in ("PIPE_V", "PIPE_ALL")
    )
    assert on_v.passed
    assert "stops all three pipes" in on_all.sentence


BY_ELEMENT = """@asc.jit
def answer({arrays}, n: int{tile}):
    for i in range(n):
        in_gm(y).set_value(i, in_gm(x).get_value(i) + in_gm({other}).get_value(i))
"""


@pytest.mark.parametrize(
    ("puzzle", "arrays", "tile"),
    [("kernel_flag", "xy", ""), ("kernel_whole_add", "xwy", ", tile: int")],
)
def test_a_loop_over_elements_is_refused(puzzle, arrays, tile):
    addresses = ", ".join(f"{name}: asc.GlobalAddress" for name in arrays)
    text = BY_ELEMENT.format(arrays=addresses, tile=tile, other=arrays[-2])
    result = exercise(puzzle).check(build(text, "answer", in_gm=in_gm))
    assert "one element at a time" in result.sentence


@pytest.mark.parametrize(
    ("puzzle", "kernel", "said"),
    [
        ("kernel_queues", solutions.flags_in_a_loop, "goes through the queues"),
        ("kernel_ping_pong", solutions.with_queues, "by hand"),
        ("kernel_ping_pong", solutions.flags_in_a_loop, "both halves"),
        ("kernel_queues", with_lines("kernel_queues", "tile = n"), "Work in tiles of 16"),
        ("kernel_whole_add", with_lines("kernel_whole_add", "tile = n"), "Work in tiles of 8"),
    ],
)
def test_a_right_result_that_misses_the_point_is_refused(puzzle, kernel, said):
    assert said in exercise(puzzle).check(kernel).sentence


def test_more_buffers_do_not_mend_the_lost_one():
    task = exercise("kernel_lost_buffer")
    hoarding = edited(task.starter, "x_queue, 1,", "x_queue, 8,")
    assert "Fault `queue`" in task.check(hoarding).sentence


def test_one_barrier_before_the_adds_passes_and_mte2_works_meanwhile():
    task, barrier = exercise("kernel_two_copies"), "asc.pipe_barrier(asc.PipeID.PIPE_MTE3)"
    once = edited(task.starter, "asc.set_atomic_add", f"{barrier}\n    asc.set_atomic_add")
    assert task.check(once).passed
    zeros, fetch, *_ = (s for s in solved(task.name).steps() if s.call == "data_copy")
    assert fetch.start < zeros.stop < fetch.stop


def test_the_traced_add_lights_its_add():
    assert "add on V" in pictures.traced_add().svg


@pytest.mark.slow
def test_real_pyasc_accepts_the_kernels_in_the_cells():
    texts = ascend_c(*LESSON.starters())
    assert ["SetFlag" in text for text in texts] == [True, True, True, False, False, True]
