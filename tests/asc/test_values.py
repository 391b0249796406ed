"""Each call gives the values that the manual describes."""

import math
from fractions import Fraction

import numpy as np
import pytest

from opsviz import asc
from opsviz.asc.calls.rounding import MODES, rounded
from tests.asc.samples import in_ub, run

CALLS = {
    "asc.add(b, a, a, n)": lambda x: x + x,
    "asc.adds(c, a, 3, n)\nasc.sub(dst=b, src0=a, src1=c, count=n)": lambda x: x - (x + 3),
    "asc.mul(b, a, a, count=n)": lambda x: x * x,
    "asc.muls(b, src=a, scalar=-2, count=n)": lambda x: x * -2,
    "asc.duplicate(b, 7, n)": lambda x: x * 0 + 7,
    "asc.data_copy(b, a, 80)": lambda x: x,
    "asc.duplicate(c, 4, n)\nasc.max(b, a, c, n)": lambda x: np.maximum(x, 4),
    "asc.duplicate(c, 4, n)\nasc.min(b, a, c, n)": lambda x: np.minimum(x, 4),
    "asc.maxs(b, a, 3, n)": lambda x: np.maximum(x, 3),
    "asc.mins(b, a, 3, n)": lambda x: np.minimum(x, 3),
}
FLOAT_CALLS = {
    "asc.duplicate(c, 3, n)\nasc.div(b, a, c, n)": lambda x: x / 3,
    "asc.duplicate(b, 1, n)\nasc.axpy(b, a, f, n)": lambda x: 1 + 1.5 * x,
    "asc.sqrt(b, a, n)": np.sqrt,
    "asc.exp(b, a, n)": np.exp,
    "asc.adds(c, a, -4, n)\nasc.abs(b, c, n)": lambda x: abs(x - 4),
    "asc.adds(c, a, -4, n)\nasc.relu(b, c, n)": lambda x: np.where(x > 4, x - 4, 0),
    "asc.adds(c, a, -4, n)\nasc.leaky_relu(b, c, 0.5, n)": lambda x: (x - 4) / (1 + (x < 4)),
    "asc.adds(c, a, 1, n)\nasc.ln(b, c, n)": lambda x: np.log(x + 1),
    "asc.adds(c, a, 1, n)\nasc.reciprocal(b, c, n)": lambda x: 1 / (x + 1),
    "asc.adds(c, a, 1, n)\nasc.rsqrt(b, c, n)": lambda x: 1 / np.sqrt(x + 1),
    "asc.adds(a, a, 2, n)\nasc.reduce_min(b, a, c, n)\nm = 1": lambda x: [x.min() + 2],
    "asc.reduce_sum(b, a, shared_tmp_buffer=c, count=n)\nm = 1": lambda x: [x.sum()],
    "asc.reduce_max(b, a, c, n)\nm = 1": lambda x: [x.max()],
}
EVERY = [(c, d) for c in CALLS for d in ("float32", "float16", "int32", "int16")]
EVERY += [(c, d) for c in FLOAT_CALLS for d in ("float32", "float16")]


@pytest.mark.parametrize(("call", "dtype"), EVERY)
def test_vector_calls(call, dtype):
    x = np.random.default_rng(1).integers(0, 9, 70).astype(dtype)
    z, trace = run(in_ub(call), x, n=70)
    expected = (CALLS | FLOAT_CALLS)[call](x)
    assert trace.faults == []
    np.testing.assert_array_equal(z[: len(expected)], expected)


def test_reduce_sum_is_pairwise_and_reduce_max_finds_the_first():
    x = np.array([2048, 0, 1, 1], np.float16)
    assert run(in_ub("asc.reduce_sum(b, a, c, n)\nm = 1"), x, n=4)[0][0] == 2050
    z, _ = run(in_ub("asc.reduce_max(b, a, c, n, True)\nm = 2"), np.float32([1, 5, 5]), n=3)
    assert (z[0], z.view(np.uint32)[1]) == (5, 1)


def test_gather_counts_bytes_from_its_base():
    call = """o = c.reinterpret_cast(asc.uint32)
for i in range(4):
    o.set_value(i, (3 - i) * 4)
asc.gather(b, a, src_offset=o, src_base=4, count=4)
m = 4"""
    z, trace = run(in_ub(call))
    assert z[:4].tolist() == [4, 3, 2, 1] and not trace.faults


@pytest.mark.parametrize(
    "dtype", ["int8", "uint8", "float16", "uint16", "uint32", "int64", "uint64"]
)
def test_padded_rows_with_gaps(dtype):
    x = np.arange(1, 100).astype(dtype)
    size, block = x.itemsize, 32 // x.itemsize
    fill = 0 if size == 8 else 9
    body = f"""
    a = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, 256)
    pad = asc.DataCopyPadExtParams(x.dtype, True, 1, 1, {fill})
    asc.data_copy_pad(a, gx[3:], asc.DataCopyExtParams(3, {2 * size}, {5 * size}, 1, 0), pad)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy_pad(gz[1:], a, asc.DataCopyExtParams(3, {4 * size}, 1, {size}, 0))
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    gz.set_value(0, a.get_value({4 * block + 1}))
    """
    z, trace = run(body, x)
    rows = [[fill, x[3 + 7 * r], x[4 + 7 * r], fill, 0] for r in range(3)]
    assert z[:16].tolist() == [x[17], *sum(rows, [])]
    assert not trace.faults
    assert (trace.bytes_read[0], trace.bytes_written[0]) == (6 * size, 13 * size)
    assert trace.total_bytes == 19 * size


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("RINT", [-2, -2, 0, 2, 3]),
        ("FLOOR", [-3, -2, 0, 2, 2]),
        ("CEIL", [-2, -1, 1, 3, 3]),
        ("ROUND", [-3, -2, 0, 3, 3]),
        ("TRUNC", [-2, -1, 0, 2, 2]),
    ],
)
def test_casts_to_integers(mode, expected):
    x = np.float32([-2.5, -1.5, 0.49999997, 2.5, 2.75, 1e20, -1e20])
    for dtype in (np.int16, np.int32, np.int64):
        call = f"asc.cast(b, a, asc.RoundMode.CAST_{mode}, n)"
        z, trace = run(in_ub(call), x, np.zeros(7, dtype), n=7)
        assert z.tolist() == [*expected, np.iinfo(dtype).max, np.iinfo(dtype).min]
        assert not trace.faults


@pytest.mark.parametrize("mode", MODES[asc.float32, asc.float16])
def test_casts_to_float16(mode):
    """From 2048 to 4096 a float16 is an even number."""
    x = np.float32([2048, 2048.5, 2049, 2051, 2050, 2051.5])
    x = np.concatenate([x, -x])
    rules = {
        "FLOOR": math.floor,
        "CEIL": math.ceil,
        "TRUNC": math.trunc,
        "ROUND": lambda v: math.copysign(math.floor(abs(v) + 0.5), v),
        "ODD": lambda v: v if v == int(v) else math.copysign(int(abs(v)) | 1, v),
    }
    rule = rules.get(mode.name.removeprefix("CAST_"), round)
    with np.errstate(all="ignore"):
        got = rounded(x, np.dtype("float16"), mode)
    assert got.tolist() == [2 * rule(Fraction(float(v)) / 2) for v in x]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("n // 2", -3),
        ("n / 2", -3),
        ("n % 2", -1),
        ("7 // (n + 5)", -3),
        ("7 % (n + 5)", 1),
        ("(asc.get_block_idx() - 1) // T", 0),
        ("(-7 if n < 0 else 1) // 2", -3),
        ("asc.ceildiv(n, 2)", -3),
        ("(n + 14).ceildiv(2)", 4),
        ("n * 1000000000", 1589934592),
        ("n >> 1", -4),
        ("(n & 12) | 1", 9),
        ("n.cast(asc.float32) * 0.5 * f * 4", -21),
        ("1 if n < 0 and f > 2 else 0", 0),
        ("1 if n < 0 or f > 2 else 0", 1),
        ("1 if not n else 0", 0),
    ],
)
def test_scalars_follow_c(expression, expected):
    z, _ = run(f"gz.set_value(0, {expression})", np.zeros(1, np.int32), n=-7)
    assert z[0] == expected


def test_a_run_time_float_is_a_float32():
    z, _ = run("gz.set_value(0, f + 1 - f)", f=2.0**24)
    assert z[0] == 0
