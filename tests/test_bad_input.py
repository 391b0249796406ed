"""Careless input gives the right result or a clear ValueError: no warning, and no input changed."""

import contextlib
import copy
import importlib.util
import itertools
import linecache
import math
import os
import subprocess
import sys
import traceback
import warnings
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from ml_dtypes import bfloat16

from opsviz import Chip, kernels, ops, tiling
from opsviz.kernels.machine import MAX_RUN_STEPS
from tests import properties

pytestmark = pytest.mark.filterwarnings("error")

X = np.arange(64.0).reshape(2, 2, 4, 4) % 7
V, INDEX = np.array([1.0, 2.0]), np.array([1, 0])
POOL = {"ksize": 2, "strides": 1, "padding": "SAME", "data_format": "NCHW"}
NORM = {"dy": X, "x": X, "weight": V, "mean": V, "var": V, "eps": 0.5}
RESIZE = {"input_size": (2, 2, 3, 3), "scales_h": 2}
HOST = {"dtype": "float32", "chip": "ascend950"}
OPS = {
    ops.avg_pool: {"x": X, **POOL},
    ops.avg_pool_grad: {"orig_input_shape": X.shape, "input_grad": X, **POOL},
    ops.upsample_nearest2d: {"x": X, "scales_h": 2, "scales_w": 2, "exact": True},
    ops.upsample_nearest2d_grad: {"grad_output": X, **RESIZE, "exact": True},
    ops.upsample_bilinear2d: {"x": X, "output_size": 8, "scales_h": 2, "align_corners": False},
    ops.upsample_bilinear2d_grad: {"grad_output": X, **RESIZE, "align_corners": False},
    ops.batch_norm_grad: {**NORM, "training": True, "data_format": "NCHW"},
    ops.scatter_mean: {"src": X, "index": INDEX, "dim": 0, "dim_size": 2, "out": X},
    ops.scatter_mean_grad: {"grad_out": X, "index": INDEX, "dim": 0},
}
TILERS = {
    tiling.avg_pool_grad: {"orig_input_shape": X.shape, "grad_shape": X.shape, **POOL, **HOST},
    tiling.upsample_nearest2d_grad: {"output_size": 4, **RESIZE, **HOST},
    tiling.upsample_bilinear2d_grad: {
        "input_size": (2, 2, 3, 3),
        "output_size": 4,
        "align_corners": True,
        "step_h": 0.5,
        "dtype": "float32",
        "chip": "ascend910b",
    },
    tiling.batch_norm_grad: {"shape": X.shape, "data_format": "NCHW", "training": True, **HOST},
    tiling.scatter_mean: {"src_shape": X.shape, "index_shape": 2, "out_shape": X.shape, "dim": 0},
    tiling.scatter_mean_div: {"src_shape": X.shape, "count_shape": 2, "chip": "ascend910b"},
}
INPUTS = {
    "batch_norm_grad": NORM,
    "scatter_mean": {"src": X, "index": INDEX, "out": X},
    "scatter_mean_div": {"sums": X, "counts": V},
}


def inputs_of(plan):
    return INPUTS.get(plan.op, {"dy": X})


def planned_and_run(tiler):
    def call(**args):
        plan = tiler(**args)
        plan._repr_html_()
        kernels.workload(plan)
        kernels.traffic(plan)
        next(kernels.tasks(plan), None)
        return kernels.run(plan, **inputs_of(plan))

    return call


def run_of(plan):
    return lambda **inputs: kernels.run(plan, **inputs), inputs_of(plan) | {"core_order": None}


CALLS = {
    **{f"ops.{op.__name__}": (op, args) for op, args in OPS.items()},
    **{f"tiling.{op.__name__}": (planned_and_run(op), args) for op, args in TILERS.items()},
    **{f"run.{op.__name__}": run_of(op(**args)) for op, args in TILERS.items()},
    "infer": (
        tiling.infer_avg_pool_grad,
        POOL | {"orig_input_shape": X.shape, "ksize": (1, 1, 2, 2), "strides": (1, 1, 1, 1)},
    ),
    "Windows": (
        lambda **args: ops.Windows(**args).divisors(),
        {"length": 5, "size": 2, "stride": 2, "padding": "SAME"},
    ),
    "Chip": (
        lambda **args: str(Chip(**args)),
        {"vector_cores": 2, "cube_cores": 1, "ub_bytes": 8192, "name": "toy"},
    ),
}
every_call = pytest.mark.parametrize(("call", "args"), CALLS.values(), ids=CALLS)

ODD = [
    *(None, ..., "abc", "2", b"ab", 1j, True, len, list, np.floating, {1: 2}, {1, 2}),
    *(math.nan, math.inf, -1, 0, 2.5, 1e-300, 1e300, [], [[1], [1, 2]], [0, 1e300], [None] * 4),
    *(np.float16("inf"), np.uint64(2**64 - 1), np.ones((2, 2)), np.zeros((0, 2, 4, 4))),
    *(np.array([2**64 - 1, 0], np.uint64), np.array(["a", "b"]), (1,) * 100),
    *(Chip(0, 0, 0), Chip(1, 1, 1), Chip(4096, 4096, 2**32)),
]


def enormous():
    endless = []
    endless.append(endless)
    return [
        *(2**62, 2**63 - 1, 10**5000, [10**5000], Fraction(10**400, 3), (2**62, 2**62)),
        *(range(10**9), range(10**30), [range(10**9)], itertools.count(), endless),
        *((1, 1, 2**31, 2**31), (2**62,) * 5000, np.zeros((0, 2**40))),
        *(np.broadcast_to(1, shape) for shape in [2**40, (1, 1, 2**14, 2**14), (2,) * 30]),
        [np.broadcast_to(1, 2**40)],
    ]


def answers_or_explains(call, args, values):
    """A refusal must come from one of our own `raise` lines, not from deep inside NumPy."""
    for name, value in itertools.product(args, values):
        try:
            call(**args | {name: value})
        except ValueError as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            assert "raise ValueError" in linecache.getline(last.filename, last.lineno), name
            assert len(str(error)) < 1000, name


def try_enormous_values():
    warnings.simplefilter("error")
    for call, args in CALLS.values():
        answers_or_explains(call, args, enormous())
    with pytest.raises(ValueError, match="additions"):
        ops.avg_pool(np.ones((1, 10**6, 1)), (1, 10**6), 1, "SAME")


@every_call
def test_odd_values(call, args):
    answers_or_explains(call, args, ODD)


def test_enormous_values_under_a_cap_on_memory_and_time():
    code = "from tests.test_bad_input import try_enormous_values; try_enormous_values()"
    if sys.platform == "linux" and importlib.util.find_spec("resource"):
        code = f"import resource; resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)); {code}"
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr


def spellings(name, value):
    """Other ways to write the same argument."""
    if isinstance(value, np.ndarray):
        spaced = np.repeat(value, 2, axis=-1)[..., ::2]
        recast = [value.astype(dtype) for dtype in (">f8", ">i4", np.uint8)]
        return [value.tolist(), spaced, np.asfortranarray(value), np.ma.array(value), *recast]
    if isinstance(value, bool):
        return [np.bool_(value), int(value), np.array(value)]
    if isinstance(value, int | float):
        kinds = [float, np.array, np.float32, np.float16, bfloat16]
        return [kind(value) for kind in kinds + [np.uint16, np.int64] * isinstance(value, int)]
    if isinstance(value, tuple):
        return [list(value), np.array(value, np.uint8), np.array(value, float)]
    if name == "dtype":
        return [np.float32, np.dtype(">f4"), " Float32"]
    return []


@every_call
def test_every_spelling_gives_the_same_result_and_stays_unchanged(call, args):
    expected = call(**args)
    for name, value in args.items():
        for spelling in spellings(name, value):
            before = copy.deepcopy(spelling)
            np.testing.assert_equal(call(**args | {name: spelling}), expected, name)
            np.testing.assert_equal(spelling, before, name)


def test_words_in_lower_case_and_booleans_as_data():
    got = ops.avg_pool(X > 2, 2, 1, " same", "nchw")
    np.testing.assert_array_equal(got, ops.avg_pool((X > 2).astype(float), **POOL))


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: ops.scatter_mean(np.ma.array([1, 9], mask=[0, 1]), [0, 0]), "src has masked"),
        (lambda: tiling.batch_norm_grad(X.shape, dtype="flaot32"), "dtype must be 'float32'"),
        (lambda: tiling.batch_norm_grad(X.shape, dtype=float), "got 'float64'"),
        (lambda: Chip(1, 1, 1, 950), "name must be text"),
    ],
)
def test_the_cause_is_named(call, named):
    with pytest.raises(ValueError, match=named):
        call()


@pytest.mark.parametrize("huge", [2**31, 2**62, 2**63 - 1])
def test_a_huge_window_or_stride_is_still_right(huge):
    x = np.array([1.0, 2.0, 6.0]).reshape(1, 1, 3, 1)
    assert ops.avg_pool(x, huge, 1, "SAME").ravel().tolist() == [3, 3, 3]
    assert ops.avg_pool(x, (1, 2), huge).ravel().tolist() == [1.5]
    for ksize, strides in [(huge, 1), ((1, 2), huge), (huge, huge)]:
        dy = ops.avg_pool(x, ksize, strides, "SAME")
        plan = tiling.avg_pool_grad(x.shape, ksize, strides, "SAME")
        expected = ops.avg_pool_grad(x.shape, dy, ksize, strides, "SAME")
        properties.assert_close(kernels.run(plan, dy), expected.astype(np.float32))
    longest = ops.Windows(2**63 - 1, huge, 1, "SAME")
    assert longest.touching(range(2**63 - 2, 2**63 - 1)).stop == longest.count


@pytest.mark.parametrize(
    "chip", [Chip(64, 32, 253952), Chip(1, 1, 2**18), Chip(4096, 4096, 2**18)], ids=str
)
@pytest.mark.parametrize("shape", [(2**31 - 1, 2**30, 2, 2), (7, 73 * 127, 337 * 92737, 649657)])
def test_workloads_near_the_largest_integer_do_not_overflow(shape, chip):
    for plan in (
        tiling.avg_pool_grad(shape, 1, 1, chip=chip),
        tiling.avg_pool_grad(shape, 3, 1, "SAME", "NCHW", chip=chip),
        tiling.upsample_nearest2d_grad(shape, 1, chip=chip),
        tiling.batch_norm_grad(shape, chip=chip),
        tiling.batch_norm_grad(shape, training=False, chip=chip),
        tiling.scatter_mean(shape, shape[:1], shape, chip=chip),
        tiling.scatter_mean_div(shape, shape[:1], chip=chip),
    ):
        *_, loads = kernels.workload(plan).values()
        assert loads.min() >= 0
        with contextlib.suppress(ValueError):  # a core's bytes may pass 2**63
            traffic = kernels.traffic(plan)
            assert min(traffic.bytes_read.min(), traffic.bytes_written.min()) >= 0
            assert traffic.total_bytes >= math.prod(shape), plan.call
        assert sum(loads.tolist()) == math.prod(shape), plan.call


@pytest.mark.parametrize("chip", [Chip(64, 32, 253952), Chip(4, 2, 2**15)], ids=str)
def test_run_accepts_ordinary_plans_of_millions_of_elements(chip):
    wide, long = (16, 256, 32, 32), (1, 2048, 2048, 1)
    for plan in (
        tiling.avg_pool_grad(wide, 13, 1, "SAME", "NCHW", chip=chip),
        tiling.avg_pool_grad(long, 3, 1, "SAME", chip=chip),
        tiling.upsample_bilinear2d_grad((1, 16, 250, 250), 500, chip=chip),
        tiling.batch_norm_grad(wide, chip=chip),
        tiling.batch_norm_grad(long, "NHWC", chip=chip),
        tiling.batch_norm_grad(long, "NHWC", training=False, chip=chip),
        tiling.scatter_mean(2**22, 2**22, 1000, chip=chip),
    ):
        assert kernels.program(plan).steps <= MAX_RUN_STEPS, plan.call


@pytest.mark.parametrize(
    "plan",
    [
        tiling.avg_pool_grad((1, 1, 2048, 2048), 100, 1, "SAME", "NCHW", chip=Chip(4, 2, 8192)),
        tiling.avg_pool_grad((1, 4096, 4096, 1), 2000, 1, "SAME", chip=Chip(1, 1, 2**32)),
        tiling.scatter_mean(2**24, 2**24, 2**24),
    ],
    ids=repr,
)
def test_run_refuses_what_would_take_minutes(plan):
    with pytest.raises(ValueError, match="limit"):
        kernels.run(plan)
