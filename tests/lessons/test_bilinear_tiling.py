"""Lesson 10: the numbers that its prose states but no cell shows."""

import re
from collections import Counter

import numpy as np
import pytest

from opsviz import kernels, tiling
from opsviz.exercises import exercise
from opsviz.ops.bilinear import BilinearAxis
from opsviz.tiling.bilinear.layout import Pass
from opsviz.widgets import explore
from tests.lessons.cells import curves, run_cells


def width_pass(strips, rows, cores):
    return Pass("width", BilinearAxis(16 * strips, 32 * strips), rows, cores)


def planned_groups():
    one = tiling.upsample_bilinear2d_grad((1, 2, 10, 464), (20, 928)).layout.width
    return one.leftovers, one.group.count, one.group.tail


SECOND_OPINIONS = {
    "bilinear_leftover_groups": planned_groups,
    "bilinear_strip_owner": lambda strip, row, *sizes: width_pass(*sizes).owner(16 * strip, row),
}
EQUIVALENT = {
    "bilinear_strip_window": {
        "return [j for j, position in enumerate(samples) if start - 1 <= position < stop]": (
            "A sample on `start - 1` has a weight of 0 in the strip, and upstream keeps it."
        )
    }
}


def test_the_quiz():
    assert list(width_pass(10, 400, 8).jobs(5)) == [
        (range(80, 96), range(400)),
        (range(144, 160), range(100, 200)),
    ]


def test_the_owner_solution_follows_the_plan():
    owner, rng = exercise("bilinear_strip_owner").reference, np.random.default_rng(10)
    assert owner(5, 300, 6, 480, 4) == 3
    for strips, rows, cores in rng.integers(1, (60, 200, 25), (200, 3)).tolist():
        strip, row = rng.integers((strips, rows)).tolist()
        planned = width_pass(strips, rows, cores).owner(16 * strip, row)
        assert owner(strip, row, strips, rows, cores) == planned


def test_reaches():
    task = exercise("bilinear_strip_window")
    assert task.reference([0, 0.25, 0.75, 1.25, 1.75, 2.25], 2, 3) == [3, 4, 5]
    assert task.check(lambda at, start, stop: np.flatnonzero((at >= start - 1) & (at < stop)))
    first, end = width_pass(8, 1, 1).reaches(range(8))
    assert (end - first).max() == 34
    assert (end[:-1] - first[1:] == 2).all()


def test_what_groups_gain():
    loads = width_pass(25, 480, 24).loads()
    assert loads.min() == loads.max()
    assert len(width_pass(7, 480, 24).loads()) == 24 - 3
    assert [r for r in range(1, 24) if width_pass(24 + r, 480, 24).group.count == 1] == [
        *range(13, 24)
    ]


def test_things_to_try():
    def cores_with_leftovers(name, **values):
        notes = explore("bilinear_strips", **values).picture.notes
        return sum(key[0] == name and "is a leftover" in note for key, note in notes.items())

    assert [cores_with_leftovers("height", planes=planes) for planes in (3, 4)] == [3, 4]
    assert cores_with_leftovers("width", width=112) == 3
    alone = {"cores": 24, "planes": 1}
    assert [cores_with_leftovers(name, **alone) for name in ("width", "height")] == [24, 5]
    note = explore("bilinear_strips", cores=8, height=32).picture.notes["height", 3]
    assert note.startswith("Core 3: rows 16 to 31, plane 0.")
    assert "offered 4 cores" in note


@pytest.mark.parametrize(("width", "listed"), [(64, True), (96, False), (128, True)])
def test_a_defect_is_mentioned_but_not_explained(width, listed):
    svg = explore("bilinear_strips", width=width).svg
    assert ("defect" in svg) == listed
    assert "divides by" not in svg


def test_a_wrong_reach_is_explained():
    check = exercise("bilinear_strip_window").check
    assert "mask" in str(check(lambda at, start, stop: (at > start - 1) & (at < stop)))
    short = check(lambda at, start, stop: np.flatnonzero((at > start - 1) & (at <= stop - 1)))
    assert "2.25, less than 1 away from the strip's pixel 2" in str(short)


def test_the_band_marks_a_reach():
    spots = explore("bilinear_band").picture.figure.spots
    assert spots["strip", 1][3] == pytest.approx(300 * 34 / 192)


@pytest.mark.parametrize("slot", [False, True])
def test_a_strip_may_read_nothing(slot):
    explorer = explore("bilinear_band", inputs=33, outputs=8, slot=slot)
    explorer.click(("strip", 2))
    assert explorer.error is None
    assert explorer.picture.notes["strip", 2] == "Strip 2 is column 32 of M. It reads nothing."


@pytest.mark.parametrize("search", [np.where, np.argwhere])
def test_nested_columns_are_explained(search):
    task = exercise("bilinear_strip_window")
    result = task.check(lambda at, start, stop: search((at > start - 1) & (at < stop)))
    assert "`np.flatnonzero` gives a flat list" in str(result)


@pytest.mark.parametrize(("width", "cores"), [(16, 24), (200, 12), (400, 24), (400, 13)])
def test_every_box_is_numbered(width, cores):
    picture = explore("bilinear_strips", width=width, cores=cores).picture
    notes = [note for key, note in picture.notes.items() if key[0] in ("width", "height")]
    owners = Counter(re.match(r"Core (\d+)", note)[1] for note in notes)
    in_full_ink = Counter(re.findall(r'font-size="12">(\d+)</text>', picture.svg))
    assert owners <= in_full_ink


def test_two_passes_nearly_double_the_traffic():
    def ratio(sides):
        traffic = kernels.traffic(tiling.upsample_bilinear2d_grad((1, 64, 200, 200), sides))
        return traffic.total_bytes / traffic.least_bytes

    assert 1.8 < ratio((400, 400)) < 2
    assert 1 < ratio((200, 400)) < 1.06


def test_the_chart_of_sizes():
    (both,) = curves(run_cells("10", "c10a7102")["ax"])
    assert round(both[201] / both[200], 1) == 2
    assert both[201] > 0.99 * max(both.values()) and max(both[20], both[1000]) < 1.5
    (one,) = curves(run_cells("10", "c10a7102", change=("(side, side)", "(200, side)"))["ax"])
    assert 0.9 < min(one.values()) < max(one.values()) < 1.1
