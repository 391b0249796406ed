"""Lesson 18: checking, running and scoring any tiler's plan, and the numbers in the prose."""

import itertools
import math

import numpy as np
import pytest

from opsviz import Chip, draw, kernels, ops, tiling
from opsviz.course import refresh, source
from opsviz.exercises import exercise, watchdog
from opsviz.kernels.model import volume
from opsviz.kernels.pooling import dy_box
from opsviz.lessons.write_your_own_tiler.contest import deal, scoreboard, scores_of
from opsviz.lessons.write_your_own_tiler.exercises import estimate, fault_of, windows_read
from opsviz.lessons.write_your_own_tiler.schedule import read_schedule
from opsviz.lessons.write_your_own_tiler.score import rival
from opsviz.networks import POOLING
from opsviz.ops import Windows
from opsviz.tiling.pooling.layout import PoolProblem, Tile
from opsviz.widgets import explore

AXIS = Windows(6, 3, 1, "SAME")
TOY, CHIP = PoolProblem(2, AXIS, AXIS, 2, "NHWC", 4), Chip(3, 0, 8192)
BANDS = Tile(1, 2, 6, 2)
CONTEST = exercise("beat_upstream_tiler")


def toy_plan(tile, shares):
    return read_schedule(TOY, CHIP, (tile, shares))


def average_tile_times_busiest(problem, tile, cores):
    count = problem.tile_count(tile)
    alone = read_schedule(problem, Chip(1, 0, 2**20), (tile, [range(count)]))
    return alone.score / count * max(map(len, deal(count, cores)))


def search_in_the_hints(problem, chip):
    steps = problem.rows.stride, problem.columns.stride, 32
    sides = [
        {min(length, step * math.ceil(length / n / step)) for n in range(1, 17)}
        for length, step in zip(problem.shape[1:], steps, strict=True)
    ]
    tiles = [Tile(1, *choice) for choice in itertools.product(*map(sorted, sides))]
    fitting = [tile for tile in tiles if problem.fits(tile, chip)] or [Tile(1, 1, 1, 1)]
    tile = min(fitting, key=lambda tile: estimate(problem, tile, chip.vector_cores))
    return tile, deal(problem.tile_count(tile), chip.vector_cores)


SECOND_OPINIONS = {
    "beat_upstream_tiler": search_in_the_hints,
    "pool_plan_score": lambda: toy_plan(Tile(1, 3, 3, 2), [[0, 1, 2], [3, 4, 5], [6, 7]]).score,
    "pool_score_estimate": average_tile_times_busiest,
}
STILL_WINNING = [
    "busiest_dx = ceil_div(count, chip.vector_cores) + math.prod(tile)",
    "dy_per_dx = (down[tile.height] + across[tile.width]) / (height * width)",
    "dy_per_dx = across[tile.width] / (height * width)",
    "dy_per_dx = down[tile.height] * across[tile.width]",
    "dy_per_dx = down[tile.height] * across[tile.width] * (height * width)",
    "dy_per_dx = down[tile.height] * across[tile.width] / (height + width)",
    "dy_per_dx = down[tile.height] * across[tile.width] / height",
    "dy_per_dx = down[tile.height] * across[tile.width] / width",
    "dy_per_dx = down[tile.height] / (height * width)",
    "return (round(busiest_dx * (0 + dy_per_dx)), count)",
    "return (round(busiest_dx * (2 + dy_per_dx)), count)",
    "return (round(busiest_dx * dy_per_dx), count)",
    "return {min(length, ceil_div(length, step * n)) for n in (*range(1, 17), length)}",
    "return {min(length, step * ceil_div(length, n)) for n in (*range(1, 17), length)}",
    "return {min(length, step * ceil_div(length, step * n)) for n in (*range(1, 16), length)}",
    "return {min(length, step * ceil_div(length, step * n)) for n in (*range(1, 18), length)}",
    "return {min(length, step * ceil_div(length, step * n)) for n in (*range(2, 17), length)}",
    "return {min(length, step * ceil_div(length, step + n)) for n in (*range(1, 17), length)}",
    "return {min(length, step + ceil_div(length, step * n)) for n in (*range(1, 17), length)}",
    "return {step * ceil_div(length, step * n) for n in (*range(1, 17), length)}",
    "worth_trying = sorted(sides(windows.length, windows.stride) | {2})",
    "worth_trying = sorted(sides(windows.length, windows.stride))",
]
EQUIVALENT = {
    "legal_pool_tiler": {"tile = problem.shape._replace(images=2)": "another legal tiler"},
    "beat_upstream_tiler": dict.fromkeys(STILL_WINNING, "another legal tiler with enough wins"),
}


def dealt(layer, tile):
    problem = rival(layer).problem
    return read_schedule(
        problem, rival(layer).plan.chip, (tile, deal(problem.tile_count(tile), 64))
    )


def random_plans(count):
    rng = np.random.default_rng(5)
    for _ in range(count):
        shape = rng.integers((1, 5, 5, 1), (5, 14, 14, 12)).tolist()
        size, stride = rng.integers(1, 6, 2).tolist(), rng.integers(1, 4, 2).tolist()
        padding, dtype = rng.choice(["SAME", "VALID"]), rng.choice(["float32", "float16"])
        chip = Chip(int(rng.integers(1, 6)), 0, int(rng.choice([3072, 6000, 20000])))
        yield rng, tiling.avg_pool_grad(shape, size, stride, padding, "NHWC", str(dtype), chip=chip)


def test_any_plan_is_counted_and_run_tile_by_tile():
    for rng, upstream in random_plans(25):
        problem, args = upstream.layout.problem, upstream.args
        tile = Tile(*rng.integers((1, 2, 2, 3), (4, 9, 9, 14)).tolist())
        shares = np.array_split(rng.permutation(problem.tile_count(tile)), 3)
        plan = read_schedule(problem, Chip(4, 0, 2**20), (tile, shares))
        boxes = [list(map(plan.tiles.box, share)) for share in [*shares, []]]
        values = [sum(volume(box) + volume(dy_box(problem, box)) for box in own) for own in boxes]
        assert not plan.fault
        assert plan.bytes_moved.tolist() == [problem.element_bytes * count for count in values]
        dy = rng.normal(size=problem.dy_shape).astype(np.float32)
        right = ops.avg_pool_grad(
            problem.shape, dy, args["ksize"], args["strides"], args["padding"]
        )
        assert np.allclose(plan.run(dy), right, atol=1e-5)


def test_upstreams_tiles_score_as_kernels_traffic_counts_them():
    plans = [plan for _, plan in random_plans(30)] + [rival(layer).plan for layer in POOLING]
    tiled = [plan for plan in plans if plan.template != "simt"]
    assert len(tiled) > 20
    for upstream in tiled:
        layout, cores = upstream.layout, range(upstream.block_dim)
        # Upstream numbers its tiles in another order, so ask it who owns the corner of each.
        corners = np.ix_(*map(range, [0] * 4, layout.problem.shape, layout.tile))
        shares = [np.flatnonzero(np.ravel(layout.owner(corners)) == core) for core in cores]
        ours = read_schedule(layout.problem, upstream.chip, (layout.tile, shares)).bytes_moved
        theirs = kernels.traffic(upstream)
        assert ours[cores].tolist() == (theirs.bytes_read + theirs.bytes_written).tolist()


def test_sizes_past_the_limits_are_refused():
    with pytest.raises(ValueError, match="limit is 500,000"):
        dealt("Inception-v3 8×8", Tile(1, 1, 1, 1))


@pytest.mark.parametrize(
    ("answer", "words", "drawn"),
    [
        ((BANDS, [[0, 3], [1], [2, 5]]), "A gap: no core takes tile 4", "image 1"),
        ((BANDS, [[0, 3, 4], [1, 4], [2, 5]]), "by core 0 and core 1", "image 1"),
        ((BANDS, [[0, 0, *range(1, 6)]]), "tile 0 is taken 2 times, by core 0.", "image 0"),
        ((TOY.shape, [[0]]), "Too big", "too many"),
    ],
)
def test_faults_are_named_and_drawn(answer, words, drawn):
    fault = fault_of(toy_plan(*answer))
    assert words in fault.sentence
    assert drawn in fault.picture.svg


def test_a_tile_that_is_too_big_overflows_with_its_own_buffers():
    svg = fault_of(toy_plan(TOY.shape, [[0]])).picture.svg
    assert svg.index("index tables: ") < svg.index("dx: 2 ×") < svg.index("dy: 2 ×")


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (BANDS, "the pair"),
        (((1, 0, 6, 2), []), "at least 1"),
        ((BANDS, range(3)), r"shares\[0\] must be a list"),
        ((BANDS, [[0], [1], [2], [3, 4, 5]]), "more entries than the chip's 3 cores"),
        ((BANDS, [range(7)]), "names tile 6"),
        ((BANDS, [[-1]]), "names tile -1"),
        ((BANDS, [[0.5]]), "whole tile numbers"),
        ((BANDS, [[range(10**12)]]), "whole tile numbers"),
        ((BANDS, [[10**5000]]), "whole tile numbers from 0 to 5"),
        ((BANDS, [itertools.count()]), "more than 1,000,000"),
        ((BANDS, [range(10**30)]), "more than 1,000,000"),
    ],
)
def test_what_is_no_plan_is_explained(answer, words):
    with pytest.raises(ValueError, match=words):
        read_schedule(TOY, CHIP, answer)


@pytest.mark.parametrize("name", ["legal_pool_tiler", "beat_upstream_tiler"])
@pytest.mark.parametrize(
    "shares", [[[]] * 10**6, [[0] * 10**6 * 2], [[10**5000]], [[0.0], [2.0]]], ids=range(4)
)
def test_what_is_no_plan_is_refused_briefly_at_the_first_case(name, shares):
    problems = set()

    def tiler(problem, chip):
        problems.add(problem)
        return Tile(1, 3, 4, 2), shares

    result = exercise(name).check(tiler)
    assert (result.status, len(problems)) == ("failed", 1)
    assert result.sentence.startswith("That is not a plan: shares")
    assert len(result.sentence) < 150


def test_a_fault_on_a_real_layer_names_it():
    def tiler(problem, chip):
        tile, shares = CONTEST.starter(problem, chip)
        return tile, shares[:63]

    assert CONTEST.check(tiler).sentence.startswith("LeNet-5 S2. A gap")


@pytest.mark.parametrize("tiler", [lambda problem, chip: None, lambda problem, chip: 1 / 0])
def test_the_explorer_shows_no_other_plan_as_yours(tiler):
    svg = explore("pool_tiler_beside_upstream", tiler=tiler).svg
    assert "gave no plan" in svg
    assert "Yours" not in svg


def endless_loop(problem, chip):
    while True:
        pass


def endless_share(problem, chip):
    return problem.shape, [(number for number in itertools.count() if number < 0)]


@pytest.mark.parametrize("tiler", [endless_loop, endless_share])
def test_an_endless_tiler_is_stopped_wherever_it_runs(tiler, monkeypatch):
    monkeypatch.setattr(watchdog, "PATIENCE_SECONDS", 0.2)
    for name in ("legal_pool_tiler", "beat_upstream_tiler"):
        assert "never ends" in exercise(name).check(tiler).sentence
    with pytest.raises(ValueError, match="LeNet-5 S2.*never ends"):
        scoreboard(tiler)
    explorer = explore("pool_tiler_beside_upstream", tiler=tiler)
    assert "was stopped" in explorer.svg
    monkeypatch.undo()
    assert "Yours" in explorer.set(tiler=CONTEST.starter).svg


def test_tiles_too_many_to_outline_are_said_to_be_merged():
    assert "tiles merged" in explore("pool_tiler_beside_upstream", layer="LeNet-5 S2").svg
    assert "tiles merged" not in explore("pool_tile_by_hand").svg


def test_a_reference_line_replaces_the_mean_load_and_stays_in_the_chart():
    for loads in ([1, 2], range(1000, 1064)):
        bars = draw.load_bars(loads, reference=("ideal", 5000))
        svg = draw.Picture(bars, "bars").svg
        assert "ideal" in svg
        assert "mean load" not in svg
        assert bars.top >= 0


def test_the_toy_in_the_prose():
    assert not toy_plan(Tile(1, 3, 6, 2), [[0, 1], [2, 3]]).fault
    assert 2 * windows_read(AXIS, 2) * windows_read(AXIS, 6) * 2 == 240
    assert estimate(TOY, BANDS, 3) == 512
    assert math.prod(TOY.shape) == math.prod(TOY.dy_shape) == 144


def test_tiles_by_hand():
    theirs = rival("Inception-v3 8×8")
    assert math.prod(theirs.plan.layout.tile) == 2 * 2 * 1024
    for channels in (64, 128):
        plan = dealt("Inception-v3 8×8", Tile(1, 8, 8, channels))
        assert (plan.fault, plan.score) == ("", theirs.ideal)
    assert "not legal" in explore("pool_tile_by_hand", height=8, width=8, channels=256).picture.alt


def test_the_solution_wins_wherever_upstream_is_above_the_ideal():
    scores = scores_of(CONTEST.reference)
    assert len(scores) == 12
    assert [rival(layer).plan.template for layer in POOLING].count("simt") == 2
    for layer, score in scores.items():
        theirs = rival(layer)
        assert not theirs.plan.defects
        assert theirs.ideal <= score < theirs.score or theirs.ideal == score == theirs.score
    assert "on 11 of 12 layers, more on none" in scoreboard(CONTEST.reference).alt
    assert "a count, not a time" in CONTEST.check(CONTEST.reference).picture.svg

    better = {
        "LeNet-5 S2": Tile(1, 2, 2, 1),
        "LeNet-5 S4": Tile(1, 2, 2, 1),
        "Inception-v3 35×35": Tile(1, 35, 35, 8),
    }
    assert better.keys() == {layer for layer in scores if scores[layer] > rival(layer).ideal}
    for layer, tile in better.items():
        assert not dealt(layer, tile).fault
        assert dealt(layer, tile).score < scores[layer]
    lenet = rival("LeNet-5 S2")
    assert CONTEST.reference(lenet.problem, lenet.plan.chip)[0] == (1, 2, 2, 6)
    assert round(100 * (1 - scores["LeNet-5 S2"] / lenet.score)) == 22


def test_another_winning_tiler_passes_and_shows_in_the_explorer():
    def tiler(problem, chip):
        tile = problem.shape._replace(images=1, channels=min(problem.channels, 8))
        if not problem.overlaps and problem.data_format == "NHWC" and problem.images == 100:
            tile = tile._replace(height=2)
        while not problem.fits(tile, chip):
            tile = tile._replace(height=tile.height - 1)
        shares = deal(problem.tile_count(tile), chip.vector_cores)
        return list(tile), (list(share) for share in shares)

    assert CONTEST.check(tiler).passed
    explorer = explore("pool_tiler_beside_upstream", tiler=tiler)
    for layer, score in scores_of(tiler).items():
        assert f"Yours: {score:,} bytes" in explorer.set(layer=layer).svg
    broken = explore("pool_tiler_beside_upstream", tiler=lambda problem, chip: ((1, 1, 1, 64), []))
    assert "A gap" in broken.svg


def test_the_notebook_does_not_show_the_solution():
    notebook = refresh.read(source.NOTEBOOKS / "18_write_your_own_tiler.ipynb")
    assert "dy_per_dx" in CONTEST.solution().data
    assert "dy_per_dx" not in str(notebook.cells)
