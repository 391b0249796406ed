"""Lesson 02: the numbers that its prose states but no cell shows."""

import re
from itertools import product

import numpy as np

from opsviz import Chip, kernels, tiling
from opsviz.draw.figure import SMALL_SIZE
from opsviz.exercises import exercise
from opsviz.lessons.cores_and_tiles.explorers import schedule
from opsviz.tiling.splits import big_and_small, equal_shares, grid_stride, round_up
from opsviz.widgets import explore
from tests.lessons.cells import curves, run_cells


def by_hand(cut):
    return cut.size, cut.count, cut.tail


def ends(items, cores, core):
    stop = sum(map(len, np.array_split(range(items), cores)[: core + 1]))
    return stop - len(range(core, items, cores)), stop


def largest_by_trying(ub_bytes, buffers, element_bytes):
    fits = buffers * round_up(np.arange(ub_bytes) * element_bytes, 32) <= ub_bytes
    return np.flatnonzero(fits)[-1]


SECOND_OPINIONS = {
    "equal_shares_by_hand": lambda: by_hand(equal_shares(50, 16)),
    "big_and_small_range": ends,
    "largest_tile_in_ub": largest_by_trying,
}


def test_the_worked_case():
    assert by_hand(equal_shares(9, 4)) == (3, 3, 3)


def test_upstream_gives_three_whole_channels_to_three_cores():
    plan = tiling.avg_pool_grad((1, 9, 12, 12), 2, 2, data_format="NCHW", chip=Chip(4, 0, 6144))
    assert plan.layout.tile == (1, 12, 12, 1)
    assert kernels.workload(plan)["dx"].tolist() == [3 * 144] * 3


def test_the_range_of_a_core():
    my_items = exercise("big_and_small_range").reference
    assert [my_items(9, 4, core) for core in (0, 2)] == [(0, 3), (5, 7)]
    for items, core in product(range(20), range(6)):
        assert range(*my_items(items, 6, core)) == big_and_small(items, 6).piece(core)


def test_things_to_try_with_splits():
    assert [equal_shares(19, cores).size for cores in (5, 6, 7)] == [4, 4, 3]
    assert "takes 4, or 6 with" in explore("three_splits", items=21, threads=3).picture.alt
    assert [equal_shares(*work).count for work in ((9, 8), (65, 64), (100, 64))] == [5, 33, 50]
    assert big_and_small(100, 64).loads().max() == 2
    for items, cores in product(range(1, 41), range(2, 9)):
        loads = big_and_small(items, cores).loads()
        assert loads.max() == equal_shares(items, cores).size
        assert grid_stride(items, cores, 1).loads().tolist() == loads[loads > 0].tolist()


def test_the_word_idle_stays_under_the_lowest_load_line():
    svg = explore("three_splits", items=1).svg
    baseline = float(re.search(r'y="([\d.]+)">idle<', svg)[1])
    line = float(re.search(r'd="M0 (-?[\d.]+)L[^>]*dasharray', svg)[1])
    assert baseline - SMALL_SIZE > line


def test_things_to_try_with_ub():
    def headline(tile, element_bytes=4):
        return explore("filling_ub", tile=tile, element_bytes=element_bytes).picture.alt

    assert ["need 256 of" in headline(tile) for tile in (27, 32, 33)] == [True, True, False]
    assert ["too many" in headline(tile) for tile in (40, 41)] == [False, True]
    assert "need 320 of 352" in headline(80, 2)
    assert "too many" in headline(81, 2)
    assert round_up(9 * 4, 32) == 64


def test_the_largest_tile_fits_and_the_next_does_not():
    largest_tile = exercise("largest_tile_in_ub").reference
    assert (largest_tile(256, 2, 4), largest_tile(352, 2, 2)) == (32, 80)
    for ub_bytes, buffers, size in product(range(128, 700, 32), (1, 2, 3), (2, 4)):
        tile = largest_tile(ub_bytes, buffers, size)
        fitting, larger = (buffers * round_up(n * size, 32) for n in (tile, tile + 1))
        assert fitting <= ub_bytes < larger


def test_clicking_a_tile_brings_it_into_ub():
    explorer = explore("filling_ub")
    explorer.click(("tile", 3))
    assert "holds 3 of 8" in explorer.picture.notes["block", 2]
    assert explorer.set(step=1).picture.pinned == ("tile", 1)


def test_the_timeline():
    assert "32 ticks with single buffers and 21" in explore("double_buffering").picture.alt
    assert [schedule(6, [5, compute, 1], 2)[-1][-1] for compute in (3, 1)] == [34, 32]


def test_the_right_items_in_place_of_the_pair_are_recognised():
    task = exercise("big_and_small_range")
    result = task.check(lambda *split: list(range(*task.reference(*split))))
    assert "Return just the pair" in str(result)


EQUIVALENT = {
    "largest_tile_in_ub": {
        "return blocks * -(-32 // element_bytes)": "every dtype's size divides 32"
    }
}


def test_the_chart_of_ticks():
    single, double = curves(run_cells("02", "07761cbd", "c02a7102")["ax"])
    assert 1 < min(single, key=single.get) < 60
    assert min(double.values()) == double[10]
    assert round(double[20] / double[10], 2) == 1.07
    costly = run_cells("02", "07761cbd", "c02a7102", change=("= 2, range", "= 20, range"))
    _, double = curves(costly["ax"])
    assert min(double, key=double.get) == 3
