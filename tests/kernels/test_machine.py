"""The machine, on a real plan and on a made-up kernel with planted faults."""

import dataclasses
from types import SimpleNamespace

import numpy as np
import pytest

from opsviz import Chip, kernels, tiling
from opsviz.kernels.model import Job, Operand, Program, Stage
from opsviz.kernels.programs import OPERATORS, Operator

PLAN = tiling.avg_pool_grad((1, 5, 5, 1), 3, 2, "SAME", chip=Chip(4, 2, 8192))
DY = np.arange(9.0).reshape(1, 3, 3, 1)


def test_tasks_of_one_core():
    assert [task.writes["dx"][1] for task in kernels.tasks(PLAN, 1)] == [range(2, 3), range(3, 4)]
    assert list(kernels.tasks(PLAN, 3)) == []


def test_cores_may_run_in_any_order():
    backwards = kernels.run(PLAN, dy=DY, core_order=reversed(range(3)))
    assert backwards.tolist() == kernels.run(PLAN, DY).tolist()


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: kernels.run(PLAN), "dy"),
        (lambda: kernels.run(PLAN, DY[0]), "dy must have shape"),
        (lambda: kernels.run(PLAN, DY, core_order=[0, 0, 1]), "core_order"),
        (lambda: kernels.tasks("plan"), "Plan"),
    ],
)
def test_bad_runs_are_named(call, named):
    with pytest.raises(ValueError, match=named):
        call()


@pytest.fixture
def doubling(monkeypatch):
    def install(*owned):
        """Core c doubles the cells in `owned[c]`."""

        def kernel(core):
            yield Job({"dy": (owned[core],)}, lambda dy: 2 * dy, {"dx": (owned[core],)})

        tensors = {
            "dy": Operand((6,), "float16", "input"),
            "dx": Operand((6,), "float32", "output"),
        }
        program = Program(tensors, [Stage("dx", kernel, np.array(list(map(len, owned))))])
        moved = SimpleNamespace(
            by_job=OPERATORS[PLAN.op].moved.by_job,
            by_stage=lambda plan, loads: [(2 * loads, 4 * loads)],
        )
        monkeypatch.setitem(OPERATORS, PLAN.op, Operator(lambda plan: program, moved))

    return install


def test_a_cell_that_no_task_writes_is_nan(doubling):
    doubling(range(2), range(3, 5), range(5, 6))
    np.testing.assert_equal(kernels.run(PLAN, np.zeros(6)), [0, 0, np.nan, 0, 0, 0])


def test_a_box_outside_its_tensor_is_caught(doubling):
    doubling(range(2), range(2, 4), range(4, 7))
    with pytest.raises(ValueError, match="core 2 goes out of bounds"):
        kernels.run(PLAN, np.zeros(6))


def test_bytes_follow_each_tensors_dtype(doubling):
    doubling(range(3), range(2, 5), range(5, 6))
    traffic = kernels.traffic(PLAN)
    assert (traffic.bytes_read.tolist(), traffic.bytes_written.tolist()) == ([6, 6, 2], [12, 12, 4])
    assert (traffic.total_bytes, traffic.least_bytes) == (42, 36)
    assert [task.bytes_read for task in kernels.tasks(PLAN)] == [6, 6, 2]
    assert [task.bytes_written for task in kernels.tasks(PLAN)] == [12, 12, 4]


def test_a_wrong_result_must_be_asked_for():
    plan = dataclasses.replace(PLAN, defects=(tiling.Defect("slip", "It slips.", "wrong_result"),))
    with pytest.raises(ValueError, match="'slip'.*It slips.*faulty=True"):
        kernels.run(plan, DY)
    assert kernels.run(plan, DY, faulty=True).shape == (1, 5, 5, 1)


def test_an_input_is_rounded_to_the_plans_dtype_before_any_sum():
    plan = tiling.upsample_nearest2d_grad((1, 1, 1, 1), (1, 2), dtype="float16")
    assert kernels.run(plan, [[[[2049, -2048]]]]).item() == 0


def test_a_result_is_too_large_even_if_the_tasks_write_little_of_it():
    plan = tiling.upsample_bilinear2d_grad((1, 1, 2**25, 4), (2, 8), step_h=1)
    assert kernels.program(plan).views["dx"] == (1, 2, 4)
    with pytest.raises(ValueError, match="dx has 134,217,728 elements.*limit"):
        kernels.run(plan, np.ones((1, 1, 2, 8)), faulty=True)
