"""The estimate of time: against Huawei's measurements, and on kernels built to have one limit."""

from pathlib import Path

import numpy as np
import pytest

from opsviz import asc, kernels
from opsviz.asc.language.source import Refused
from opsviz.chip import Chip
from opsviz.helpers import copy_in, copy_out, in_gm
from opsviz.lessons.three_pipes.solutions import with_queues
from tests.asc.published import MEASURED, add, adding, estimated

PAGE = Path(__file__).parents[2] / "docs/kernels.md"
UNALIGNED = "load, the same unaligned"  # The model knows nothing of alignment.


@asc.jit
def exponentials(x, n, times):
    x_ub = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, n)
    x_gm = in_gm(x + asc.get_block_idx() * n)
    copy_in(x_ub, x_gm, n)
    for _ in range(times):
        asc.exp(x_ub, x_ub, n)
        asc.ln(x_ub, x_ub, n)
    copy_out(x_gm, x_ub, n)


def computing(cores, n, times):
    return kernels.trace(exponentials, np.zeros(cores * n, np.float32), n, times, cores=cores)


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * ("scalar" in name)) for name in MEASURED]
)
def test_a_published_time_is_met(name):
    factor = 1.5 if name == UNALIGNED else 1.25
    measured = MEASURED[name].microseconds
    ratio = estimated(MEASURED[name]) / measured
    assert 1 / factor < ratio < factor
    assert f"| {name} | {measured:,.0f} | {ratio:.2f} |" in PAGE.read_text(encoding="utf-8")


def test_a_tile_of_8_is_slower_than_a_tile_of_8192():
    x, y = np.zeros((2, 8192), np.float32)
    small, large = (kernels.trace(with_queues, x, y, len(x), tile, cores=1) for tile in (8, 8192))
    assert small.total_bytes == large.total_bytes
    assert small.span() < large.span()  # Counting bytes ranks them the wrong way round.
    assert small.microseconds > 20 * large.microseconds


def test_a_scalar_loop_costs():
    loop, call = (adding(1, 512, 1, scalar, 1) for scalar in (True, False))
    assert loop.total_bytes == call.total_bytes
    assert loop.microseconds > 10 * call.microseconds


@pytest.mark.parametrize(
    ("kind", "said", "build"),
    [
        ("launch", "The launch limits", lambda: adding(48, 16, 1, False, 1)),
        ("bandwidth", "bandwidth limits", lambda: adding(32, 16384, 1, False, 8)),
        ("scalar", "scalar unit limits", lambda: adding(1, 512, 1, True, 1)),
        ("idle_cores", "1.0 of 48", lambda: adding(1, 4096, 2, False, 64)),
        ("pipe", "V limits", lambda: computing(8, 8192, 16)),
        ("waiting", "Waiting limits", lambda: computing(1, 4096, 2)),
    ],
)
def test_each_limit_is_named(kind, said, build):
    trace = build()
    assert not trace.faults
    assert trace.limit.kind == kind
    assert said in trace.limit.sentence


@pytest.mark.parametrize(
    "chip", ["ascend950", "ascend310p", Chip(vector_cores=1, cube_cores=0, ub_bytes=4096)]
)
def test_other_chips_get_no_estimate(chip):
    x, y, z = np.zeros((3, 64), np.float16)
    trace = kernels.trace(add, x, y, z, 64, 64, 1, False, cores=1, chip=chip)
    assert not trace.has_estimate
    for ask in (
        lambda: trace.microseconds,
        lambda: trace.limit,
        trace.show_time,
        lambda: kernels.compare(one=trace),
    ):
        with pytest.raises(Refused, match=r"only for the 910B family: trace on .*'ascend910b'"):
            ask()
    assert "a count, not a time" in trace.show_timeline().svg


def test_each_picture_says_that_it_is_an_estimate():
    one, two, three = (adding(cores, 512, 1, False, 24 // cores) for cores in (1, 2, 3))
    for picture in (
        one.show_time(),
        one.show_timeline(),
        one.show_timeline(0, 9),
        kernels.compare(one=one, two=two),
        kernels.compare({"one": one, "two": two, "a very long label " * 9: three}),
    ):
        assert "estimate" in picture.svg
        assert "we ran nothing on an NPU" in picture.svg
        assert picture.figure.width <= 780


def test_a_comparison_names_the_faster():
    slow, fast = adding(1, 64, 1, False, 8), adding(1, 512, 1, False, 1)
    assert "fast is" in kernels.compare(slow=slow, fast=fast).alt
    assert "the same time" in kernels.compare(one=slow, other=slow).alt


def test_a_kernel_that_does_nothing_takes_its_launch():
    @asc.jit
    def nothing(x):
        pass

    trace = kernels.trace(nothing, np.zeros(8, np.float32), cores=48)
    assert trace.microseconds == pytest.approx(20)
    assert trace.limit.kind == "launch"
    assert "20 µs" in trace.show_time().alt
