"""Lesson 12: the numbers that its prose states but no cell shows."""

import html
import re

import numpy as np
import pytest

from opsviz import Chip, kernels, tiling
from opsviz.exercises import exercise
from opsviz.lessons.batch_norm_tiling.explorers import TOY_SHAPES, Meeting, toy_inputs, toy_plan
from opsviz.lessons.batch_norm_tiling.pictures import two_splits_picture
from opsviz.widgets import explore
from tests.lessons.cells import curves, run_cells

plan_for = tiling.batch_norm_grad


def largest_chunk(share, run, room):
    length = max(n for n in range(8, room + 1, 8) if n < run + 8)
    return max(rows for rows in range(1, share + 1) if rows * length <= room), length


SHAPES = [(100, 8, 32, 32), (100, 20, 32, 32), (48, 8, 64, 64), (100, 12, 16, 16)]
SECOND_OPINIONS = {
    "mean_of_core_means": lambda dy, x_hat, share: [dy.mean(), (dy * x_hat).mean()],
    "batch_norm_core_counts": lambda: [plan_for(shape).block_dim for shape in SHAPES],
    "batch_norm_chunk": largest_chunk,
}
EQUIVALENT = {}


def test_the_two_splits():
    svg = two_splits_picture().svg
    assert (svg.count("the whole sum"), svg.count("6 partial sums")) == (3, 3)
    assert svg.index("3 of 6 cores") < svg.index("6 of 6 cores")


def test_the_traffic_in_the_prose():
    def ratio(shape):
        traffic = kernels.traffic(plan_for(shape))
        return round(traffic.total_bytes / traffic.least_bytes, 2)

    assert ratio((1, 1024, 112, 112)) == 1
    assert {ratio((63, 16, 224, 224)), ratio((64, 16, 224, 224)), ratio((64, 256, 224, 224))} == {
        1.67
    }
    assert ratio((8192, 64, 1, 1)) < 1.1 < 1.6 < ratio((8191, 64, 1, 1))
    few, many = (kernels.traffic(plan_for((images, 16, 224, 224))) for images in (63, 64))
    assert round(few.bytes_read.max() / many.bytes_read.max()) == 4


def test_the_limits_in_the_prose():
    templates = [plan_for((1, 64, 1, values)).template for values in (15_500, 16_000)]
    assert templates == ["rar_full_load", "rar_recompute"]
    assert plan_for((32, 64, 1, 1)).block_dim == 8
    assert [plan_for((rows, 3, 1, 1)).layout.passes for rows in (957, 958)] == [1, 2]
    assert [plan_for((rows, 1024, 1, 1)).block_dim for rows in (1024, 1025)] == [64, 17]
    keys = [plan_for((4160, channels, 1, 1)).key for channels in (64, 65, 128, 129)]
    assert keys == [51000000, 52000000, 52000000, 50000000]
    large = plan_for((64, 256, 224, 224)).layout
    assert (set(large.shares.loads()), large.passes) == ({4}, 2)


def test_the_map_follows_a_click():
    explorer = explore("batch_norm_templates")
    for images, channels, cores in [(64, 16, 64), (64, 17, 17), (64, 3, 64), (65, 3, 33)]:
        explorer.click(("shape", images, channels))
        assert explorer.picture.alt.endswith(f"on {cores} of 64 cores")


@pytest.mark.parametrize("template", TOY_SHAPES)
def test_the_stepper_shows_the_kernels_totals(template):
    plan, partial_sums = toy_plan(template)
    _, dweight, dbias = kernels.run(plan, *toy_inputs(template), [1, 1], [0, 0], [1, 1], eps=0)
    assert (plan.template, plan.defects, plan.layout.combine.owner(1)) == (template, (), 0)
    assert Meeting(partial_sums, 1, 0).workspace(7)[0].tolist() == [*dbias, *dweight]


@pytest.mark.parametrize("template", TOY_SHAPES)
def test_what_a_missing_barrier_spoils(template):
    _, partial_sums = toy_plan(template)
    cores = list(range(len(partial_sums)))
    for slow in cores:
        meetings = (Meeting(partial_sums, slow, missing) for missing in range(3))
        right = [list(filter(meeting.reads_totals, cores)) for meeting in meetings]
        assert right == [cores, [] if slow else cores, [0]]


def test_the_stepper_says_what_each_core_found():
    for missing, found in enumerate(["✓ totals", "✗ nonsense", "✗ partial sums"]):
        assert found in explore("batch_norm_stages", missing=missing).picture.svg
    assert "owns row 18 of" in explore("batch_norm_stages").picture.notes["core", 6]


def test_the_chunk_exercise_is_the_tilers_rule():
    toy, chunk_shape = Chip(8, 4, 8192), exercise("batch_norm_chunk").reference
    for rows, run in np.random.default_rng(0).integers((19, 90), (90, 700), (40, 2)).tolist():
        layout = plan_for((rows, 2, 1, run), chip=toy).layout
        assert chunk_shape(layout.shares.size, run, 296) == (layout.chunk.rows, layout.chunk.run)
    assert plan_for((19, 2, 10, 10), chip=toy).workspace_bytes == 32 * 2**20 + 448


def test_the_worked_line():
    dy, x_hat = np.array([[2, 0, 5, 2, 6], [-1.5, -0.5, 0, 0.5, 1.5]])[..., None]
    task = exercise("mean_of_core_means")
    assert task.reference(dy, x_hat, 2) == pytest.approx([3, 1.4])
    assert task.starter(dy[:4], x_hat[:4], 2) == pytest.approx(task.reference(dy[:4], x_hat[:4], 2))


def test_dx_is_not_called_right_before_it_is_written():
    assert "dx will be right on 7" in explore("batch_norm_stages", step=6).picture.svg
    assert "dx is right on 7" in explore("batch_norm_stages", step=7).picture.svg


@pytest.mark.parametrize("side", [1, 32])
def test_the_map_gives_the_verdict_of_each_template_tried_and_no_other_reason(side):
    explorer = explore("batch_norm_templates", side=side)
    for images, channels in [(1, 64), (8192, 3), (63, 3), (1024, 2048)]:
        explorer.click(("shape", images, channels))
        text = " ".join(re.findall(r">([^<]+)</text>", html.unescape(explorer.svg)))
        why = plan_for((images, channels, side, side)).why
        assert [line in text for line in why] == [" template " in line for line in why]


@pytest.mark.parametrize(("dtype", "edge"), [("float32", 15_750), ("float16", 21_000)])
def test_the_chart_of_traffic(dtype, edge):
    moved, least = curves(run_cells("12", "c12a7102", change=("float32", dtype))["ax"])
    for values in moved:
        wanted = 1 if values <= edge else 5 / 3
        assert moved[values] / least[values] == pytest.approx(wanted, rel=0.02), values
