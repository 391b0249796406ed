"""Lesson 15: the numbers that its prose states, and its pictures against the kernels."""

from itertools import combinations

import numpy as np
import pytest

from opsviz import Chip, kernels, tiling
from opsviz.course import refresh, source
from opsviz.exercises import exercise
from opsviz.lessons.scatter_tiling.contention import contention
from opsviz.lessons.scatter_tiling.explorers import plan_for, skewed_index
from opsviz.lessons.scatter_tiling.order import ORDERS, VALUES, arrivals
from opsviz.widgets import explore
from tests.lessons.cells import curves, run_cells

TOY = Chip(4, 2, 8704)


def cores_and_reads():
    plan = tiling.scatter_mean((3, 1000), (3, 1000), (3, 20), 1)
    return plan.block_dim, kernels.workload(plan)["scatter"].sum()


def named_by_two_cores(index, loads):
    runs = [set(run) for run in np.split(index, np.cumsum(loads)[:-1])]
    return {bucket for one, other in combinations(runs, 2) for bucket in one & other}


def kernels_sums(x, index, out, first, size):
    plan = tiling.scatter_mean(x.shape, x.shape, out.shape, chip=TOY)
    return kernels.run(plan, x, index, out)[0][first : first + size]


SECOND_OPINIONS = {
    "scatter_reads": cores_and_reads,
    "contested_buckets": named_by_two_cores,
    "bucket_window": kernels_sums,
}
EQUIVALENT = {}


def test_contested_buckets_are_where_the_kernel_has_cores_meet():
    contested = exercise("contested_buckets").reference
    assert contested(np.array([0, 0, 1, 1, 2]), [3, 2]) == {1}
    plan = tiling.scatter_mean((10, 3), (10,), (6, 3), chip=TOY)
    for index in np.random.default_rng(0).integers(0, 6, (20, 10)):
        meeting = contention(plan, index).cores_meeting
        assert contested(index, [4, 3, 3]) == set(np.flatnonzero(meeting > 1))


def test_the_worked_bucket_range():
    task = exercise("bucket_window")
    assert task.reference(**next(task.cases(np.random.default_rng(1)))).tolist() == [39, 44]


def test_six_adds_survive_the_race():
    cells = refresh.read(source.NOTEBOOKS / "15_scatter_tiling.ipynb").cells
    names = {"np": np}
    exec(next(cell.source for cell in cells if "raced = " in cell.source), names)
    assert names["raced"].sum() == 6


def test_a_head_of_100_buckets_takes_three_tiles():
    plan = tiling.scatter_mean((5, 16), (5, 16), (5, 100), 1, chip=TOY)
    assert [len(buckets) for _, buckets in plan.layout.tasks(1)] == [48, 48, 4]


def test_reads_and_idle_cores():
    for cores, reads in ((2, 48), (4, 96), (6, 96)):
        assert f"{reads} reads" in explore("scatter_modes", tail=1, cores=cores).picture.alt
    assert [plan_for(24, heads, 4, 1, 4).block_dim for heads in (4, 3, 2)] == [4, 3, 4]
    assert plan_for(2500, 25, 96, 1, 48).block_dim == 25
    assert plan_for(1000, 1, 1, 1, 48).block_dim == 1


def test_each_mode_opens_on_its_price():
    inputs, outputs = (explore("scatter_modes", tail=tail).picture for tail in (3, 1))
    assert inputs.notes[inputs.pinned].startswith(
        "Bucket 0 gets adds from cores 1, 2, 3. They collide"
    )
    assert "read by cores 0, 1, 2, 3," in outputs.notes[outputs.pinned]


def test_only_a_core_that_reads_nothing_is_called_idle():
    assert ">idle<" not in explore("scatter_skew", skew=100).svg
    assert explore("scatter_modes", tail=1, cores=6).svg.count(">idle<") == 2


@pytest.mark.parametrize("cores", [2, 4, 8])
def test_full_skew(cores):
    inputs, outputs, heads = (
        contention(plan_for(960, heads, 16, tail, cores), skewed_index(100, 5).reshape(heads, -1))
        for heads, tail in ((1, 3), (1, 1), (24, 1))
    )
    assert set(inputs.adds) == set(heads.adds) == {960 // cores}
    assert inputs.cores_meeting[5] == cores
    assert set(outputs.reads) == {outputs.adds.max()} == {960}


@pytest.mark.parametrize("values", VALUES)
@pytest.mark.parametrize("tail", [1, 3])
def test_the_pictured_sums_are_the_kernels(values, tail):
    plan, x = plan_for(16, 1, 4, tail, 4), np.repeat(np.float32(VALUES[values]), tail)
    inputs = x.reshape(1, 16, tail), np.zeros((1, 16), int)
    sums = [kernels.run(plan, *inputs, core_order=order)[0][0, 0, 0] for order in ORDERS]
    assert arrivals(values, tail)[2].tolist() == sums
    assert (len(set(sums)) == 1) == (tail == 1 or values == "whole")


def test_changed_bits_are_counted():
    assert "2 bits changed" in explore("atomic_order").svg
    assert "no bit changed" in explore("atomic_order", tail=1).svg


def test_rounding():
    assert sum(VALUES["decimals"]) == pytest.approx(56.2)
    assert np.spacing(np.float32(1e8)) == 8
    assert (sum(VALUES["cancelling"]), arrivals("cancelling", 1)[2][0]) == (14, 4)


def test_clicking_an_order_chooses_it():
    explorer = explore("atomic_order")
    explorer.click(("order", 17))
    assert explorer.controls["order"].value == 17


def test_loading_the_wrong_part_of_out_is_named():
    def from_the_start(x, index, out, first, size):
        return [out[slot] + x[index == first + slot].sum() for slot in range(size)]

    assert "starts at bucket `first`" in str(exercise("bucket_window").check(from_the_start))


def test_the_chart_of_skew():
    def gains(hot):
        return curves(run_cells("15", "c15a7102", change=("[0]", hot))["ax"])

    many, _, few = one = gains("[0]")
    assert [many[0], round(many[2]), round(few[2]), int(many[20])] == [48, 25, 4, 4]
    assert gains("range(10)") == one
    assert gains("range(0, 960, 96)")[0][20] == 48_000 / (9600 / 10 + 38_400 / 48)
