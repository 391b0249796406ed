"""Lesson 27: its goals mean what they say, and its numbers hold."""

import inspect
import math
import re
from dataclasses import replace

import pytest

from opsviz.asc.core import estimate
from opsviz.course import refresh, source
from opsviz.exercises import exercise
from opsviz.exercises.kernel_puzzle import launch
from opsviz.lessons.make_it_fast import explorers, ladder, solutions
from opsviz.lessons.make_it_fast.ladder import ELEMENTS, MEASURED
from tests.asc.samples import build
from tests.lessons.kernel_lessons import KernelLesson, because, cases, checked, solved

LESSON = KernelLesson("27_make_it_fast")
CELLS = refresh.read(source.NOTEBOOKS / "27_make_it_fast.ipynb").cells
TEXT = " ".join(" ".join(cell.source for cell in CELLS).split())
TIMED = [name for name in LESSON.puzzles if name != "fast_cores"]

SECOND_OPINIONS = {"fast_cores": lambda alone: min(48, max(1, round(math.sqrt(alone / 0.42))))}
ADD = build(
    inspect.getsource(LESSON.kernels["add"]),
    "add",
    **{name: getattr(solutions, name) for name in ("in_gm", "fetch", "send")},
)

ONE_BLOCK = because("only its first cell is used", *(f"work = scratch(pipe, {n})" for n in (7, 9)))
QUEUES = because(
    "deeper queues, and more or larger buffers, are harmless",
    "x_queue, y_queue = (asc.TQue(asc.TPosition.VECIN, 2), asc.TQue(asc.TPosition.VECOUT, 1))",
    "x_queue, y_queue = (asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 2))",
    *(f"pipe.init_buffer({a}_queue, {size} * width)" for a in "xy" for size in ("3, 4", "2, 5")),
)
BATCHES = because(
    "a slightly smaller batch is as fast", "pipe, batch = (asc.TPipe(), 31)"
) | because(
    "either will do when they are equal", "count = batch if rows - first >= batch else rows - first"
)
EQUIVALENT = {
    "fast_cores": because(
        "near its least, the time hardly changes",
        *(
            f"return min(range(1, {stop}), key=lambda cores: cores * {launch} + alone / cores)"
            for stop, launch in (
                (48, "20 / 48"),
                (49, "21 / 48"),
                (49, "19 / 48"),
                (49, "20 / 49"),
                (49, "20 / 47"),
            )
        ),
    ),
    "fast_rms_queues": ONE_BLOCK
    | QUEUES
    | because(
        "until the next puzzle, nothing asks for the second buffer in time",
        *(f"pipe.init_buffer({array}_queue, 1, 4 * width)" for array in "xy"),
    ),
    "fast_rms_ahead": ONE_BLOCK | QUEUES,
    "fast_rms_batches": ONE_BLOCK | BATCHES,
    "fast_rms_together": BATCHES
    | because(
        "8 divides the width",
        "asc.whole_reduce_sum(roots, y_ub, width, count, 1, 1, -(-width // 8))",
    ),
}


def test_the_notebook_shows_each_helper():
    helpers = solutions.fetch, solutions.send, solutions.normalise, solutions.scratch
    assert all(map(LESSON.shows, helpers))


def test_the_notebook_states_each_goal():
    stated = re.findall(r"The goal is an estimate of ([\d.]+) µs", TEXT)
    assert list(map(float, stated)) == [exercise(name).goal for name in TIMED]


@pytest.mark.parametrize("name", TIMED)
def test_the_step_before_is_right_but_misses_the_goal(name):
    puzzle = exercise(name)
    trace = launch(puzzle.starter, cases(name)[-1]).trace
    assert not trace.faults
    assert trace.microseconds > 1.2 * puzzle.goal


def test_a_fetch_just_before_the_send_is_too_late():
    fetch = "        if row + 1 < rows:\n"
    fetch += "            fetch(x_queue, in_gm(x + (row + 1) * width), width)\n"
    result = checked("fast_rms_ahead", fetch, "", "        send(", f"{fetch}        send(")
    assert "the goal is" in result.sentence
    assert not result.passed


@pytest.mark.slow
def test_other_right_answers_pass():
    assert checked("fast_rms_queues", "x_queue, 2", "x_queue, 3").passed
    assert checked("fast_rms_batches", "TPipe(), 32", "TPipe(), 24").passed


def test_all_rows_in_one_copy_are_refused():
    assert "more than 32 rows" in checked("fast_rms_batches", "TPipe(), 32", "TPipe(), 99").sentence


@pytest.mark.parametrize("answer", [0, 49, 4.1, "4", None, (4, 4)])
def test_only_a_number_of_cores_will_do(answer):
    assert not exercise("fast_cores").check(lambda alone: answer).passed


def test_the_notebooks_add_is_the_one_in_the_first_picture():
    own, shown = ladder.run(2, 512, 2, 3), ladder.run(2, 512, 2, 3, ADD)
    assert own.microseconds == shown.microseconds
    assert all(f'"{name}": {tuple(rung)}' in TEXT for name, rung in ladder.RUNGS.items())


@pytest.mark.slow
def test_what_is_said_of_the_ladder():
    _, vector, cores, tiles, buffers, past_l2, _ = MEASURED.values()
    ours = [ladder.full_size(*rung) for rung in list(ladder.RUNGS.values())[1:]]
    assert round(vector / cores) == 23
    assert f"{1 - tiles / cores:.0%} {1 - ours[1] / ours[0]:.0%}" == "12% 2%"
    assert f"{1 - buffers / tiles:.1%}" == "1.7%"
    assert ours[2] == pytest.approx(ours[1])
    assert past_l2 < 6 * ELEMENTS / estimate.SHARED_BYTES_A_MICROSECOND < buffers


def test_the_numbers_that_come_from_the_constants():
    bandwidth, call = estimate.SHARED_BYTES_A_MICROSECOND, estimate.CALL_MICROSECONDS
    for words in (
        f"3 × 256 × {call} = {3 * 256 * call:.1f} µs",
        f"bandwidth = {bandwidth:_}",
        f"peak = 48 * 128 * {estimate.CYCLES_A_MICROSECOND}",
        f"{bandwidth / 6:,.0f} additions",
        f"{48 * 128 * estimate.CYCLES_A_MICROSECOND / bandwidth:.1f} operations a byte",
        f"need {6 * ELEMENTS / bandwidth:.0f} µs",
        f"need {48 * 16 * 2048 * 8 / bandwidth:.1f} µs",
        f"{256 / estimate.CORE_BYTES_A_MICROSECOND:.3f} µs to move",
        f"take {call + estimate.COPY_DELAY_MICROSECONDS:.3f}",
        f"it is {solutions.best_cores(7)}.",
    ):
        assert words in TEXT


def test_a_second_buffer_pays_most_where_computing_matches_copying():
    def saved(cores, adds):
        one, two = (explorers.traced(cores, adds, buffers).estimate.work for buffers in (1, 2))
        return 1 - two / one

    assert max((1, 5, 10, 20, 40, 80), key=lambda adds: saved(1, adds)) == 20
    assert saved(48, 1) < 0.02 < 0.15 < saved(1, 1)


def test_the_explorer_may_copy_one_cores_steps():
    traced = ladder.run(32, explorers.TILE, 2, explorers.TURNS)
    assert explorers.traced(32, 1, 2).microseconds == traced.microseconds


def test_rms_norm_gains_less_on_48_cores():
    before = launch(solutions.rms_waiting, cases("fast_rms_ahead")[-1]).trace
    after = solved("fast_rms_ahead")
    assert f"{before.microseconds / after.microseconds:.1f} times as fast" in TEXT
    slow, fast = (replace(one, logs=one.logs * 48).estimate.work for one in (before, after))
    assert f"from {slow:.1f} to {fast:.1f} µs" in TEXT


@pytest.mark.slow
def test_pyasc_accepts_every_kernel():
    traces = [ladder.run(2, 512, 2, 2, ADD)]
    for name in TIMED:
        for kernel in exercise(name).starter, exercise(name).reference:
            traces.append(launch(kernel, cases(name)[0]).trace)
    assert all("__aicore__" in trace.ascend_c() for trace in traces)
