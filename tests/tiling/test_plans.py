"""The parts that every operator shares: chips, splits, Plan and the machine."""

import dataclasses
import pickle

import numpy as np
import pytest

from opsviz import CHIPS, Chip, kernels, tiling
from opsviz.tiling import splits

PLAN = tiling.avg_pool_grad((1, 5, 5, 1), 3, 2, "SAME", chip=Chip(4, 2, 8192))
DY = np.arange(9.0).reshape(1, 3, 3, 1)


@pytest.mark.parametrize("parts", [(-1, 1, 1), (1.5, 1, 1), (1, 1, "8k"), (10**6, 1, 1)])
def test_bad_chips_are_refused(parts):
    with pytest.raises(ValueError, match="chip"):
        Chip(*parts)


def test_a_chip_can_be_named():
    assert tiling.avg_pool_grad((1, 4, 4, 1), 2, 2, chip=" Ascend910B").chip == CHIPS["ascend910b"]


@pytest.mark.parametrize("cores", [1, 3, 8])
@pytest.mark.parametrize("items", [1, 2, 7, 8, 9, 50])
def test_every_split_deals_each_item_once(items, cores):
    for split in (
        splits.equal_shares(items, cores),
        splits.big_and_small(items, cores),
        splits.grid_stride(items, cores, 3),
    ):
        dealt = [
            [item for turn in split.turns(core) for item in turn]
            if isinstance(split, splits.GridStride)
            else list(split.piece(core))
            for core in range(split.count)
        ]
        assert split.count <= cores
        assert sorted(sum(dealt, [])) == list(range(items))
        assert split.loads().tolist() == list(map(len, dealt))
        assert all(split.owner(item) == core for core, own in enumerate(dealt) for item in own)


def test_a_plan_is_frozen_and_repeatable():
    with pytest.raises(dataclasses.FrozenInstanceError):
        PLAN.key = 0
    with pytest.raises(TypeError, match="frozen"):
        PLAN.fields["usedCoreNum"] = 9
    assert eval(PLAN.call, {"tiling": tiling, "Chip": Chip}) == PLAN
    assert pickle.loads(pickle.dumps(PLAN)) == PLAN


def test_a_chip_name_stays_text():
    plan = tiling.avg_pool_grad((1, 4, 4, 1), 2, 2, chip=Chip(2, 1, 8192, "<script>"))
    assert "<script>" not in plan._repr_html_()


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


def test_the_machine_catches_a_box_outside_its_tensor(monkeypatch):
    monkeypatch.setattr(kernels.avg_pool, "dy_box", lambda problem, box: box)
    monkeypatch.setattr(kernels.avg_pool, "scatter_tile", lambda *args: 0)
    with pytest.raises(ValueError, match="core 0 goes out of bounds"):
        kernels.run(PLAN, DY)
