"""Everyday kernels are right, have no fault, and make the same calls under pyasc."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from opsviz import asc, kernels
from opsviz.helpers import copy_in, in_gm
from tests.asc import everyday, twice
from tests.asc.everyday import buffer


def normal(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def relu_grad(n, cores):
    x, dy = normal(n, 2, n)
    x[::5], dy[::5] = 0, np.inf  # A product with 0 would give NaN here.
    return np.where(x > 0, dy, 0), *everyday.relu_grad(x, dy, cores)


def max_pool(shape, size, stride, cores):
    x = normal(size, *shape) - 2  # Most windows have no positive value.
    windows = sliding_window_view(x, (size, size), axis=(0, 1))[::stride, ::stride]
    return windows.max(axis=(-2, -1)), *everyday.max_pool(x, size, stride, cores)


def softmax(rows, width, cores, tile):
    x = 3 * normal(width, rows, width) + 200 * normal(rows, rows, 1)
    powers = np.exp(x - x.max(axis=1, keepdims=True), dtype=float)
    return powers / powers.sum(axis=1, keepdims=True), *everyday.softmax(x, cores, tile)


CASES = [
    *((relu_grad, *case) for case in [(1, 1), (63, 4), (128, 2), (1001, 3), (2500, 8)]),
    (max_pool, (1, 1, 1), 1, 1, 2),
    (max_pool, (7, 9, 3), 3, 2, 2),
    (max_pool, (5, 11, 70), 2, 3, 5),
    (max_pool, (9, 6, 64), 3, 1, 3),
    (max_pool, (2, 256, 9), 2, 1, 1),
    (softmax, 1, 1, 2, 8),
    (softmax, 37, 21, 2, 16),
    (softmax, 50, 64, 5, 8),
    (softmax, 19, 131, 3, 8),
    (softmax, 3, 2033, 1, 8),
    (softmax, 450, 10, 2, 200),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case[0].__name__}{case[1:]}")
def test_right_and_free_of_faults(case):
    expected, result, trace = case[0](*case[1:])
    assert not trace.faults
    np.testing.assert_allclose(result, expected, rtol=1e-5 * (case[0] is softmax))


@asc.jit
def other_forms(x: asc.GlobalAddress, repeats: int):
    """The numbers of a call all differ, so that two of them cannot change places unseen."""
    pipe = asc.TPipe()
    a, b, out = buffer(pipe, 8192), buffer(pipe, 8192), buffer(pipe, 16384)
    bits = buffer(pipe, 512).reinterpret_cast(asc.uint8)
    copy_in(a, in_gm(x), 8192)
    copy_in(b, in_gm(x), 8192)
    asc.whole_reduce_sum(out, a, 50, repeats, 3, 2, 4)
    asc.whole_reduce_max(out, a, 50, repeats, 3, 2, 4)
    asc.whole_reduce_min(out, a, [0xF0F, 0], repeats, 3, 2, 4, asc.ReduceOrder.ORDER_INDEX_VALUE)
    asc.block_reduce_sum(out, a, repeats, 50, 3, 2, 4)
    # With the same dst, pyasc would declare two masks of bits under one name.
    asc.block_reduce_max(out[64:], a, repeats, [0xF0F, 0], 3, 2, 4)
    asc.block_reduce_min(out, a, repeats, 50, 3, 2, 4)
    asc.reduce_sum(out, a, out[8192:], 50, repeats, 4)
    asc.reduce_max(out, a, out[8192:], 50, repeats, 4)
    asc.reduce_min(out, a, out[8192:], 100, cal_index=True)
    asc.brcb(out, a, repeats, asc.BrcbRepeatParams(1, 9))
    strides = asc.BinaryRepeatParams(1, 2, 3, 8, 4, 0)
    asc.compare(bits, a, b, asc.CMPMODE.LE, 128)
    asc.compare(bits, a, b, asc.CMPMODE.NE, 64, repeats, strides)
    asc.compare_scalar(bits, a, 0.5, asc.CMPMODE.GE, 64, repeats, asc.UnaryRepeatParams(1, 2, 8, 4))
    asc.select(out, bits, a, b, asc.SelMode.VSEL_TENSOR_TENSOR_MODE, 100)
    asc.select(out, bits, a, b, asc.SelMode.VSEL_CMPMASK_SPR, 50, repeats, strides)
    asc.select(out, bits, a, 0.5, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 50, repeats, strides)


@pytest.mark.slow
def test_pyasc_makes_the_same_calls():
    traces = [case[0](*case[1:])[-1] for case in CASES]
    traces += [kernels.trace(other_forms, normal(0, 8192), n, cores=1) for n in (5, 200)]
    assert not [fault for trace in traces for fault in trace.faults]
    assert twice.differences(traces) == [None] * len(traces)
