"""Lesson 22: each kernel does its plan's tasks, moves its bytes and gives the result of ops."""

import ast
import inspect

import numpy as np
import pytest

from opsviz import kernels, ops, tiling
from opsviz.course import refresh, source
from opsviz.exercises import EXERCISES, exercise
from opsviz.exercises.kernel_puzzle import LAUNCH, launch
from opsviz.exercises.slips import edited
from opsviz.lessons.operators_as_kernels import cases, host, pictures, solutions
from opsviz.lessons.operators_as_kernels.cases import toy
from opsviz.lessons.operators_as_kernels.exercises import MY_TILES
from tests.asc.pyasc import ascend_c
from tests.properties import assert_close

seeds = pytest.mark.parametrize(
    "seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(6, 20))]
)

SPARE_UB = "the buffers still hold what is used of them"
TRUNCATES = "a kernel's // rounds towards zero, so the two signs cancel"
EQUIVALENT = {
    "kernel_divide_lines": {"if count > 1.0:": "dividing by 1 changes nothing"},
    "kernel_scatter_lines": {
        "one_ub, line_ub, core = (in_ub(0, 9), in_ub(8, width), asc.get_block_idx())": SPARE_UB,
        "one_ub, line_ub, core = (in_ub(0, 7), in_ub(8, width), asc.get_block_idx())": SPARE_UB,
        "asc.duplicate(one_ub, 1.0, 7)": "only the first is copied",
        "target = -(-line // inputs) * buckets + int_at(index, line)": TRUNCATES,
    },
    "kernel_norm_sums": {
        "dy_ub, x_ub = (in_ub(4 * pitch, chunk * pitch), "
        "in_ub((5 + chunk) * pitch, chunk * pitch))": SPARE_UB,
    },
    "kernel_nearest_grad": {
        "sum_ub, picked_ub, dy_ub = (in_ub(0, tile), in_ub(tile, tile), "
        "in_ub(4 * tile, across * tile))": SPARE_UB,
        "for row in range(-(-start // width), asc.ceildiv(stop, width)):": TRUNCATES,
    },
}


def draw(rng, *bounds):
    return [int(rng.integers(least, most + 1)) for least, most in bounds]


def run(kernel, case):
    trace, after, error, _ = launch(kernel, case)
    assert not error
    assert not trace.faults
    return trace, after


def covered(plan, tensor, side, core, stages=None):
    """How many of a core's tasks touch each element."""
    counts = np.zeros(kernels.program(plan).views[tensor], int)
    for task in kernels.tasks(plan):
        box = getattr(task, side).get(tensor)
        if box and task.core == core and (stages is None or task.stage in stages):
            counts[np.ix_(*box)] += 1
    return counts.ravel()


def assert_follows(trace, plan, side, stages=None, **tensors):
    for name, tensor in tensors.items():
        for core in range(plan.block_dim):
            traced = getattr(trace, side)(name, core).ravel()
            assert np.array_equal(traced, covered(plan, tensor, side, core, stages)), plan.call


def assert_bytes(trace, plan, more_read=0, more_written=0):
    traffic = kernels.traffic(plan)
    assert np.array_equal(trace.bytes_read, traffic.bytes_read + more_read)
    assert np.array_equal(trace.bytes_written, traffic.bytes_written + more_written)


@seeds
def test_scatter_then_divide_is_scatter_mean(seed):
    rng = np.random.default_rng(seed)
    heads, inputs, buckets, width, cores = draw(rng, (1, 3), (2, 15), (2, 9), (2, 12), (1, 6))
    shapes = (heads, inputs, width), (heads, inputs), (heads, buckets, width)
    plan = tiling.scatter_mean(*shapes, 1, chip=toy(cores))
    trace, after = run(solutions.scatter_lines, cases.scatter_case(plan, rng))
    assert_follows(trace, plan, "reads", x="src", index="index")
    for name in ("sums", "counts"):
        for core in range(plan.block_dim):
            assert covered(plan, name, "writes", core)[trace.writes(name, core).ravel() > 0].all()
    assert_bytes(trace, plan)

    sums, counts = after["sums"], after["counts"]
    plan = tiling.scatter_mean_div(sums.shape, counts.shape, chip=toy(cores))
    case = {"cores": plan.block_dim, "sums": sums, "counts": counts}
    trace, divided = run(solutions.divide_lines, case | host.divide_arguments(plan))
    assert_close(divided["sums"], ops.scatter_mean(after["x"], after["index"], 1, buckets))
    filled, skipped = (counts > 0).repeat(width), np.zeros(plan.block_dim, int)
    for core in range(plan.block_dim):
        planned = covered(plan, "sums", "writes", core)
        assert np.array_equal(trace.writes("sums", core).ravel(), planned * filled)
        skipped[core] = 4 * planned[~filled].sum()
    assert_bytes(trace, plan, -skipped, -skipped)


@seeds
def test_norm_sums(seed):
    rng = np.random.default_rng(seed)
    rows, channels, cores = draw(rng, (65, 280), (1, 64), (1, 4))
    plan = tiling.batch_norm_grad((rows, 1, 1, channels), "NHWC", chip=toy(cores))
    trace, after = run(solutions.norm_sums, cases.norm_case(plan, rng))
    stages = "partial sums", "combine"
    names = {name: name for name in ("workspace", "dbias", "dweight")}
    assert_follows(trace, plan, "writes", stages, **names)
    assert_follows(trace, plan, "reads", stages, dy="dy", x="x", workspace="workspace")
    last_stage = np.zeros((2, plan.block_dim), int)
    for task in kernels.tasks(plan):
        if task.stage not in stages:
            last_stage[:, task.core] += task.bytes_read, task.bytes_written
    assert_bytes(trace, plan, *-last_stage)
    weight = np.ones(channels, np.float32)
    _, dweight, dbias = ops.batch_norm_grad(after["dy"], after["x"], weight, eps=0)
    assert_close(after["dbias"], dbias)
    assert_close(after["dweight"], dweight)


@seeds
def test_pool_grad(seed):
    rng, plan = np.random.default_rng(seed), None
    while not plan or plan.template != "nhwc" or plan.defects:
        shape = draw(rng, (1, 5), (3, 7), (3, 7), (1, rng.choice([10, 80])))
        windows = draw(rng, (1, 3), (1, 3)), draw(rng, (1, 3), (1, 3)), ["SAME", "VALID"][seed % 2]
        plan = tiling.avg_pool_grad(shape, *windows, chip=toy(*draw(rng, (1, 6), (4500, 16000))))
    trace, after = run(solutions.pool_grad, cases.pool_case(plan, rng))
    assert_follows(trace, plan, "writes", dx="dx")
    assert_follows(trace, plan, "reads", dy="dy")
    assert_bytes(trace, plan, more_read=96)
    assert_close(after["dx"], ops.avg_pool_grad(shape, after["dy"], *windows))


@seeds
def test_nearest_grad(seed):
    rng = np.random.default_rng(seed)
    *shape, down, across, cores = draw(rng, (1, 2), (1, 3), (1, 4), (1, 700), *[(1, 3)] * 3)
    dy_sides = shape[2] * down, shape[3] * across
    plan = tiling.upsample_nearest2d_grad(shape, dy_sides, chip=toy(cores))
    trace, after = run(solutions.nearest_grad, cases.nearest_case(plan, rng))
    assert_follows(trace, plan, "writes", dx="dx")
    assert_bytes(trace, plan)
    assert_close(after["dx"], ops.upsample_nearest2d_grad(after["dy"], shape))


@seeds
def test_bilinear_rows(seed):
    rng = np.random.default_rng(seed)
    *shape, outputs, cores = draw(rng, (1, 2), (1, 2), (1, 70), (1, 12), (1, 90), (1, 4))
    outputs += outputs == shape[2]
    plan = tiling.upsample_bilinear2d_grad(shape, (outputs, shape[3]), chip=toy(cores))
    trace, after = run(solutions.bilinear_rows, cases.bilinear_case(plan, rng))
    assert_follows(trace, plan, "writes", dx="dx")
    assert_follows(trace, plan, "reads", dy="dy")
    assert (trace.bytes_written < kernels.traffic(plan).bytes_written).all()  # no weights
    planned_dy = sum(covered(plan, "dy", "reads", core).sum() for core in range(plan.block_dim))
    assert trace.total_bytes == 4 * planned_dy + after["dx"].nbytes + after["jobs"].nbytes
    assert_close(after["dx"], ops.upsample_bilinear2d_grad(after["dy"], shape))


@pytest.mark.parametrize(
    ("name", "edits", "said"),
    [
        ("pool_grad", (MY_TILES, "range(core, tiles, asc.get_block_num())"), "writes `dx["),
        ("norm_sums", ("core == 0", "core == cores - 1"), "writes `workspace["),
        *(
            (
                name,
                (" asc.get_block_idx()\n", " asc.get_block_num() - 1 - asc.get_block_idx()\n"),
                said,
            )
            for name, said in [
                ("divide_lines", "writes `sums["),
                ("scatter_lines", "reads `x["),
                ("bilinear_rows", "writes `dx["),
            ]
        ),
        (
            "nearest_grad",
            ("asc.get_block_idx()", "(asc.get_block_num() - 1 - asc.get_block_idx())"),
            "writes `dx[",
        ),
    ],
)
def test_right_values_from_the_wrong_cores_are_refused(name, edits, said, monkeypatch):
    puzzle = exercise(f"kernel_{name}")
    monkeypatch.setattr(puzzle, "mistakes", {})
    result = puzzle.check(edited(puzzle.reference, *edits))
    assert result.sentence.startswith("The values are right, but core")
    assert said in result.sentence
    assert "The plan" in result.picture.svg


@pytest.mark.parametrize(
    ("name", "call", "dst", "count", "value"),
    [
        (
            "divide_lines",
            "asc.muls(line_ub, line_ub, 1.0 / count, width)",
            "line_ub",
            "width",
            "line_ub.get_value(k) / count",
        ),
        (
            "norm_sums",
            "asc.add(dbias_ub, dbias_ub, dy_ub[row:], channels)",
            "dbias_ub",
            "channels",
            "dbias_ub.get_value(k) + dy_ub.get_value(row + k)",
        ),
        (
            "nearest_grad",
            "asc.gather(picked_ub, dy_ub, offsets, 4 * column, count)",
            "picked_ub",
            "count",
            "dy_ub.get_value(k * across + column)",
        ),
    ],
)
def test_a_loop_over_single_values_is_refused(name, call, dst, count, value, monkeypatch):
    puzzle = exercise(f"kernel_{name}")
    monkeypatch.setattr(puzzle, "mistakes", {})
    loop = f"for k in range({count}): {dst}.set_value(k, {value})"
    assert "one at a time" in puzzle.check(edited(puzzle.reference, call, loop)).sentence


def test_the_barrier_passes_without_its_kernel_type():
    option = "(kernel_type=asc.runtime.config.KernelType.MIX_AIV_1_0)"
    assert exercise("kernel_norm_sums").check(edited(solutions.norm_sums, option, ""))


def test_the_notebook_makes_the_arguments_as_the_checks_do():
    def bodies(text):
        functions = (node for node in ast.parse(text).body if isinstance(node, ast.FunctionDef))
        return {f.name: list(map(ast.dump, f.body)) for f in functions if "arguments" in f.name}

    cells = refresh.read(source.NOTEBOOKS / "22_operators_as_kernels.ipynb").cells
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    assert bodies(code) == bodies(inspect.getsource(host.divide_arguments))


def test_the_bytes_that_the_lesson_explains():
    svg = pictures.traffic_picture().svg
    for difference in (-2 * 4 * 16 * 32 // 4, 0, 4 * 96):
        assert f">{difference:,}<" in svg


@pytest.mark.slow
def test_real_pyasc_accepts_every_kernel():
    puzzles = [
        each for each in EXERCISES.values() if inspect.getmodule(each.reference) is solutions
    ]
    launches = [
        (puzzle.reference, *(v for name, v in puzzle._cases[-1].items() if name not in LAUNCH))
        for puzzle in puzzles
    ]
    assert ["DataCopyPad" in text for text in ascend_c(*launches)] == [True] * 6
