"""Huawei's compiler turns the solution of every kernel puzzle into Ascend C."""

import numpy as np
import pytest

from opsviz.exercises import EXERCISES
from opsviz.exercises.kernel_puzzle import LAUNCH, KernelPuzzle
from tests.asc.pyasc import ascend_c

PUZZLES = [each for each in EXERCISES.values() if isinstance(each, KernelPuzzle)]


def test_there_are_twenty_puzzles():
    assert len(PUZZLES) >= 20


@pytest.mark.slow
def test_every_solution_compiles():
    launches = []
    for puzzle in PUZZLES:
        case = next(iter(puzzle.cases(np.random.default_rng(0))))
        launches.append((puzzle.reference, *(case[name] for name in case if name not in LAUNCH)))
    for puzzle, text in zip(PUZZLES, ascend_c(*launches), strict=True):
        assert "__aicore__" in text, puzzle.name
