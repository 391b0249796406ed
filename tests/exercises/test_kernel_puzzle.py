"""The checker of kernels, on a toy puzzle."""

import numpy as np
import pytest

from opsviz import asc
from opsviz.exercises.kernel_puzzle import KernelPuzzle
from opsviz.exercises.slips import Slips, edited


@asc.jit
def copy_blocks(x: asc.GlobalAddress, z: asc.GlobalAddress):
    gx, gz = asc.GlobalTensor(), asc.GlobalTensor()
    gx.set_global_buffer(x)
    gz.set_global_buffer(z)
    tile = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, 8)
    at = 8 * asc.get_block_idx()
    asc.data_copy(tile, gx[at:], 8)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(gz[at:], tile, 8)


def cases(rng):
    for cores in (1, 3):
        x = rng.normal(size=8 * cores).astype(np.float32)
        yield {"cores": cores, "x": x, "z": np.full_like(x, np.nan)}


PUZZLE = KernelPuzzle(
    "toy",
    copy_blocks,
    ["a hint"],
    "Because.",
    Slips(copy_blocks, {"All cores begin at 0.": ("8 * asc.get_block_idx()", "0")}),
    cases,
    starter=edited(copy_blocks, "    asc.pipe_barrier(asc.PipeID.PIPE_ALL)\n", ""),
    expected=lambda x: {"z": x},
)


def check(*edits):
    return PUZZLE.check(edited(copy_blocks, *edits))


def test_a_right_kernel_passes_under_any_names_and_is_drawn():
    result = check("z: asc", "out: asc", "buffer(z)", "buffer(out)")
    assert result.passed
    assert "256 bytes, which meets the goal of 256" in result.sentence
    assert "out" in result.picture.svg


def test_a_wasteful_kernel_passes_and_is_set_the_goal():
    again = "asc.data_copy(tile, gx[at:], 8)"
    result = check(again, f"{again}; asc.pipe_barrier(asc.PipeID.PIPE_MTE2); {again}")
    assert result.passed
    assert "384 bytes, so try next for the goal of 256" in result.sentence


def test_the_goal_is_the_solutions_whatever_else_the_kernel_touches():
    last = "asc.data_copy(gz[at:], tile, 8)"
    useless = "asc.pipe_barrier(asc.PipeID.PIPE_ALL); asc.data_copy(tile, gz[at:], 8)"
    assert "try next for the goal of 256" in check(last, f"{last}; {useless}").sentence


def test_a_division_as_in_c_is_named_with_its_line():
    result = check("8 * asc.get_block_idx()", "8 * -(-asc.get_block_idx() // 4)")
    assert "as C does" in result.mistake and "line 7 of copy_blocks" in result.mistake


def test_a_fault_is_named_with_its_line_and_its_likely_cause():
    result = check("8 * asc.get_block_idx()", "0 * asc.get_block_idx()")
    assert (result.status, result.mistake) == ("failed", "All cores begin at 0.")
    assert "`race`" in result.sentence
    assert "line 10" in result.sentence
    assert result.case.startswith("cores = 3")


@pytest.mark.parametrize(
    ("edits", "status", "said"),
    [
        (("(tile, gx[at:], 8)", "(tile, gx, 8)"), "failed", "`z` has"),
        (("asc.data_copy(gz[at:], tile, 8)", "pass"), "failed", "`z` has nan at [0]"),
        (("z: asc.GlobalAddress", "z: asc.GlobalAddress, n: int"), "failed", "takes (x, z, n)"),
        (("8 * asc.get_block_idx()", "..."), "not attempted yet", "Replace"),
        (("asc.pipe_barrier(asc.PipeID.PIPE_ALL)", "pass"), "not attempted yet", "missing_sync"),
        (("PIPE_ALL", "PIPE_V"), "failed", "missing_sync"),
        (("@asc.jit\n", ""), "failed", "is not a kernel"),
    ],
)
def test_what_a_learner_is_told(edits, status, said):
    result = check(*edits)
    assert result.status == status
    assert said in result.sentence


def test_a_fault_in_a_helper_names_the_line_that_called_it():
    result = PUZZLE.check(edited(copy_blocks, "asc.data_copy(tile, gx[at:], 8)", "fetch(tile, gx)"))
    assert "(called from line 8)" in result.sentence


@asc.jit
def fetch(tile: asc.LocalTensor, gx: asc.GlobalTensor):
    asc.data_copy(tile, gx[99:], 8)
