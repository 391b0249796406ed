"""Masks, repeats and strides, and the calls that work on rows, against loops over elements."""

import numpy as np
import pytest

from tests.asc import twice
from tests.asc.samples import in_ub, run

X = np.random.default_rng(0).permutation(1024).astype(np.float32) - 500
ROWS, BLOCKS = X.reshape(-1, 64), X.reshape(-1, 8)
BITS = "bits = c.reinterpret_cast(asc.uint8)\n"
ONLY = "asc.ReduceOrder.ORDER_ONLY_VALUE"
EXAMPLES = {
    "asc.whole_reduce_sum(b, a, 10, 3, 1, 1, 16)": ROWS[:6:2, :10].sum(1),
    f"asc.whole_reduce_max(b, a, 64, 4, 1, 1, 8, {ONLY})": ROWS[:4].max(1),
    f"asc.whole_reduce_min(b, a, 7, 5, 1, 1, 1, {ONLY})": BLOCKS[:5, :7].min(1),
    "asc.whole_reduce_max(b, a, 64, 1, 1, 1, 8)": [
        ROWS[0].max(),
        np.uint32(ROWS[0].argmax()).view(np.float32),
    ],
    "asc.block_reduce_sum(b, a, 2, 64, 1, 1, 8)": BLOCKS[:16].sum(1),
    "asc.block_reduce_max(b, a, 1, 64, 1, 2, 8)": BLOCKS[:16:2].max(1),
    "asc.block_reduce_min(b, a, 1, 20, 1, 1, 8)": [X[:8].min(), X[8:16].min(), X[16:20].min()],
    "asc.reduce_sum(b, a, c, 5, 3, 8)": [ROWS[:3, :5].sum()],
    "asc.brcb(b, a, 2, asc.BrcbRepeatParams(1, 8))": X[:16].repeat(8),
    "asc.copy(b, a, 64, 2, asc.CopyRepeatParams(1, 2, 8, 16))": BLOCKS[:32:2].ravel(),
    "asc.data_copy(b, a, asc.DataCopyParams(3, 1, 2, 0))": BLOCKS[:9:3].ravel(),
    "asc.duplicate(b, 3, 64)\nasc.duplicate(b, 7, [5, 0], 2, 1, 1)": [7, 3, 7, *[3] * 5, 7, 3, 7],
    "asc.duplicate(b, 0, 64)\nasc.add(b, a, b, 64, 4, asc.BinaryRepeatParams(1, 1, 1, 0, 8, 0))": (
        ROWS[:4].sum(0)
    ),
    BITS + "asc.compare_scalar(bits, a, 0.0, asc.CMPMODE.GT, 128)\n"
    "asc.select(b, bits, a, 9.0, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 100)": np.where(X > 0, X, 9)[
        :100
    ],
    BITS + "asc.compare(bits, a, a[128:], asc.CMPMODE.LE, 128)\n"
    "asc.select(b, bits, a, a[128:], asc.SelMode.VSEL_TENSOR_TENSOR_MODE, 128)": np.minimum(
        X[:128], X[128:256]
    ),
}


def example(call):
    return run(in_ub(f"{call}\nm = {len(EXAMPLES[call])}"), X, n=1024)


@pytest.mark.parametrize("call", EXAMPLES)
def test_a_worked_example(call):
    z, trace = example(call)
    assert trace.faults == []
    np.testing.assert_array_equal(z[: len(EXAMPLES[call])], EXAMPLES[call])


@pytest.mark.slow
def test_pyasc_makes_the_same_calls():
    found = twice.differences([example(call)[1] for call in EXAMPLES])
    assert {call: why for call, why in zip(EXAMPLES, found, strict=True) if why} == {}


@pytest.mark.parametrize("seed", range(20))
def test_masks_and_strides_equal_a_loop(seed):
    rng = np.random.default_rng(seed)
    dtype = np.dtype(rng.choice(["float32", "float16", "int32"]))
    x, block = rng.integers(-99, 99, 1024).astype(dtype), 32 // dtype.itemsize
    lanes = np.flatnonzero(rng.random(8 * block) < 0.5).tolist()
    bits = sum(1 << lane for lane in lanes)
    mask = [bits % 2**64, bits >> 64]
    if seed % 2:
        mask = int(rng.integers(1, 8 * block + 1))
        lanes = range(mask)
    repeats, to, (one, other) = (
        int(rng.integers(1, 4)),
        int(rng.integers(1, 3)),
        rng.integers(0, 3, 2),
    )
    strides = [
        (to, 8 * to + int(rng.integers(3))),
        (one, rng.integers(12)),
        (other, rng.integers(12)),
    ]
    params = ", ".join(str(stride) for part in zip(*strides, strict=True) for stride in part)
    call = f"asc.sub(b, a, a, {mask}, {repeats}, asc.BinaryRepeatParams({params}))"
    z, trace = run(in_ub(f"asc.duplicate(b, 0, n)\n{call}"), x, n=1024)
    expected = np.zeros_like(x)
    for repeat in range(repeats):
        for lane in lanes:
            d, a, b = (block * (repeat * r + lane // block * s) + lane % block for s, r in strides)
            expected[d] = x[a] - x[b]
    assert trace.faults == []
    np.testing.assert_array_equal(z, expected)


@pytest.mark.parametrize(
    ("call", "kind"),
    [
        ("asc.abs(b, a, 64, 17, asc.UnaryRepeatParams())", "out_of_bounds"),
        ("asc.abs(b, a, 32, 16, asc.UnaryRepeatParams())", "uninitialised"),
        ("asc.abs(a[8:], a, 64, 2, asc.UnaryRepeatParams())\nm = 0", "overlap"),
        ("asc.brcb(b, a[4:], 1, asc.BrcbRepeatParams())\nm = 64", "unaligned"),
        (
            "asc.data_copy(a, gx, 8)\nasc.block_reduce_sum(b, a, 1, 64, 1, 1, 8)\nm = 8",
            "missing_sync",
        ),
    ],
)
def test_every_form_gets_the_same_checks(call, kind):
    assert [fault.kind for fault in run(in_ub(call), X, n=1024)[1].faults] == [kind]


def test_a_square_is_transposed():
    x = np.arange(256, dtype=np.float16)
    z, trace = run(in_ub("asc.transpose(b, a)"), x, n=256)
    assert not trace.faults and np.array_equal(z.reshape(16, 16), x.reshape(16, 16).T)


@pytest.mark.parametrize(("mode", "expected"), [("add", 7), ("max", 3), ("min", 0)])
def test_atomic_writes(mode, expected):
    body = f"""
    a = asc.LocalTensor(x.dtype, asc.TPosition.VECOUT, 0, 8)
    a.set_value(0, asc.get_block_idx())
    asc.set_atomic_{mode}(x.dtype)
    asc.data_copy_pad(gz, a, asc.DataCopyExtParams(1, 4))
    asc.set_atomic_none()
    """
    z, trace = run(body, z=np.ones(8, np.float32), cores=4)
    assert (z[0], trace.faults) == (expected, [])


def test_a_float16_sum_overflows():
    x = np.float16([60000, 60000, -30000, 100])
    assert run(in_ub("asc.reduce_sum(b, a, c, n)\nm = 1"), x, n=4)[0][0] == np.inf
