"""Lesson 26: its claims hold, and its checks mean what they say."""

import inspect

import numpy as np
import pytest

from opsviz import Chip, kernels, ops, tiling
from opsviz.asc.calls.cube_tiling import L0C_BYTES
from opsviz.asc.core import estimate
from opsviz.exercises import exercise
from opsviz.exercises.slips import edited
from opsviz.lessons.the_cube import explorers, helpers, host, pictures, solutions
from tests.asc.pyasc import ascend_c_of
from tests.lessons.kernel_lessons import KernelLesson, because, cases, checked, solved

LESSON = KernelLesson("26_the_cube")
for one in LESSON.kernels.values():  # The notebook imports these.
    inspect.unwrap(one).__globals__.update(in_gm=helpers.in_gm, STRIP=helpers.STRIP)
LAST_END = because("the manual asks for it only between two Matmuls", "cube.end()  # dropped")
PASSES = because(
    "the tiler leaves spare rows in a slot",
    "cube, work = (new_cube(pipe, system, tiles), floats(pipe, room - STRIP))",
    "cube, work = (new_cube(pipe, system, tiles), floats(pipe, room))",
) | because(
    "only even cores have jobs", "slot = in_gm(slots + -(-asc.get_block_idx() // 2) * room)"
)
EQUIVALENT = {
    "kernel_cube_strips": LAST_END
    | because(
        "either will do when they are equal",
        "cube.set_single_shape(m, STRIP if n - start >= STRIP else n - start, k)",
    ),
    "kernel_cube_reach": LAST_END,
    "kernel_cube_width": PASSES,
    "kernel_cube_gradient": PASSES,
}


def product(m, n, k, tile=(-1, -1)):
    a, b, c = (np.ones(shape, np.float32) for shape in [(m, k), (k, n), (m, n)])
    given = a, b, c, host.tiles_for(m, n, k, tile), np.zeros(8, np.uint8)
    return kernels.trace(LESSON.kernels["product"], *given, cores=1)


def test_the_notebook_shows_the_cubes_helper():
    assert LESSON.shows(helpers.new_cube)


def test_the_first_starter_races():
    assert LESSON.fault_met("kernel_cube_strips") == "race"


def test_the_prediction_is_what_a_trace_counts():
    trace = product(17, 17, 17)
    said = f"= {trace.cube_blocks} blocks, and {trace.cube_padding:.0%} is padding"
    assert said in pictures.blocks_picture(17).alt


@pytest.mark.parametrize("tile", [(16, 256), (64, 64), (128, 32), (128, 256)])
def test_the_explorer_counts_what_a_trace_reads(tile):
    assert product(256, 256, 256, tile).bytes_read[0] == 4 * explorers.values_read(*tile)


def test_the_best_tile_that_fits():
    assert L0C_BYTES // 4 == 32_768
    fitting = [(h, w) for h in explorers.SIDES for w in explorers.SIDES if h * w <= 32_768]
    assert min(fitting, key=lambda tile: explorers.values_read(*tile)) == (128, 256)
    assert "85.3 products" in explorers.tiles_picture(128, 256).alt
    assert "does not fit" in explorers.tiles_picture(256, 256).alt


def test_the_opening_strip_and_its_cost():
    a = ops.BilinearAxis(96, 192).matrix()
    assert np.flatnonzero(a[:, 16:32].any(axis=1)).tolist() == list(range(31, 65))
    assert a[:, 16:48].any(axis=1).sum() == 66
    assert "92%" in pictures.strip_picture().alt
    assert product(16, 16, 34).reads("a").sum() * 4 == 2176
    assert estimate.CORE_BYTES_A_MICROSECOND == 50_000
    assert round(2176 / 50_000 * estimate.CYCLES_A_MICROSECOND, -1) == 80


def test_the_cases_have_whole_strips_tails_and_divided_leftovers():
    for table in ("jobs", "height_jobs"):
        rows = np.concatenate([case[table][4:] for case in cases("kernel_cube_gradient")])
        assert {True, False} == set(rows[:, 1] == 16) == set(rows[:, 2] == 0)


@pytest.mark.parametrize(
    ("shape", "sides"), [((2, 1, 3, 50), (3, 1)), ((1, 2, 20, 7), (33, 7)), ((1, 1, 1, 1), (4, 5))]
)
def test_the_gradient_on_other_plans(shape, sides):
    dy = np.random.default_rng(0).normal(size=shape[:2] + sides)
    given = host.arguments(
        tiling.upsample_bilinear2d_grad(shape, sides, chip=Chip(6, 3, 196352)), dy
    )
    assert not kernels.trace(solutions.bilinear_grad, **given).faults
    assert np.allclose(given["dx"], ops.upsample_bilinear2d_grad(dy, shape), atol=1e-4)


def test_the_host_refuses_what_the_kernels_cannot_do():
    shape, dy = (1, 1, 4, 4), np.ones((1, 1, 8, 8))
    with pytest.raises(ValueError, match="edges meet"):
        host.arguments(tiling.upsample_bilinear2d_grad(shape, (8, 8), True), dy)
    with pytest.raises(ValueError, match="a dy of shape"):
        host.arguments(tiling.upsample_bilinear2d_grad(shape, (8, 9)), dy)


def test_one_core_that_does_every_strip_is_refused():
    task = exercise("kernel_cube_strips")
    alone = edited(task.starter, "cube.iterate_all", "if start == 0: cube.iterate_all")
    assert "its own share" in task.check(alone).sentence


def test_a_product_for_each_row_is_refused():
    result = checked(
        "kernel_cube_reach",
        *("single_shape(rows", "single_shape(1"),
        "cube.iterate_all(in_gm(m + start))",
        "for row in range(rows): cube.set_tensor_a(in_gm(dy + row * dy_width + first)); "
        "cube.iterate_all(in_gm(m + row * width + start))",
    )
    assert "in one product" in result.sentence


def test_a_weight_at_a_time_is_refused():
    result = checked(
        "kernel_cube_weights",
        "asc.adds(w_ub[row * STRIP :], i_ub, 0 - p, STRIP)",
        "for i in range(STRIP): w_ub.set_value(row * STRIP + i, i_ub.get_value(i) - p)",
    )
    assert "one weight at a time" in result.sentence


@pytest.mark.slow
def test_weights_for_each_plane_are_refused():
    call, loop = (
        "send_weights(slot, work, start, first, depth, height, dy_height)",
        "top + planes):",
    )
    result = checked("kernel_cube_gradient", call, "", loop, f"{loop}\n            {call}")
    assert "sent again" in result.sentence


def test_other_right_answers_pass():
    assert checked("kernel_cube_strips", "set_single_shape(m,", "set_tail(-1,").passed
    assert checked("kernel_cube_reach", " m: asc", " out: asc", "m + start", "out + start").passed
    assert checked(
        "kernel_cube_weights", "asc.relu(w_ub, w_ub,", "asc.maxs(w_ub, w_ub, 0.0,"
    ).passed


@pytest.mark.parametrize("puzzle", LESSON.puzzles)
def test_a_stub_has_its_solutions_arguments(puzzle):
    stub, solution = LESSON.handed_out(puzzle), exercise(puzzle).reference
    assert list(inspect.signature(stub).parameters) == list(inspect.signature(solution).parameters)


@pytest.mark.slow
def test_real_pyasc_accepts_every_kernel():
    traces = [product(3, 4, 5), *map(solved, LESSON.puzzles)]
    assert [text.count(".IterateAll") for text in ascend_c_of(traces)] == [1, 1, 1, 0, 1, 2]
