"""A right kernel reports no fault. Spoiled by one line, it reports that line's."""

import itertools

import numpy as np
import pytest

from opsviz import kernels
from opsviz.asc.core.records import KernelFault
from tests.asc.samples import (
    BARRIER,
    FLAGS,
    GATHER,
    PING_PONG,
    QUEUES,
    SPOILED,
    build,
    case,
    in_ub,
    line_of,
    run,
    small,
    spoiled,
)


def kinds(trace):
    return [fault.kind for fault in trace.faults]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("text", [QUEUES, FLAGS, PING_PONG], ids=["queues", "flags", "ping-pong"])
def test_a_right_add(text, seed):
    (x, y, z, *rest), cores = case(text, seed)
    trace = kernels.trace(build(text), x, y, z, *rest, cores=cores)
    assert trace.faults == []
    np.testing.assert_array_equal(z, x + y)
    assert trace.bytes_read.sum() == 2 * x.nbytes == 2 * trace.bytes_written.sum()
    assert trace.least_bytes == 3 * x.nbytes
    assert (trace.writes("z") == 1).all() and not trace.reads("z").any()


@pytest.mark.parametrize("seed", range(6))
def test_a_right_sum_across_a_barrier(seed):
    (x, y, z, n, tile, buffers), cores = case(BARRIER, seed)
    build(BARRIER)[cores](x, y, z, n, tile, buffers)
    assert z[0] == x[: cores * tile].sum()


@pytest.mark.parametrize("spoil", SPOILED, ids=[f"{s[3]}: {s[2]}" for s in SPOILED])
def test_one_spoiled_line(spoil):
    right, part, replacement, kind, where = spoil
    for seed in range(4):
        text, trace = spoiled(right, part, replacement, seed)
        first = trace.faults[0]
        assert (first.kind, first.line) == (kind, line_of(text, where))
        assert where in first.text and first.sentence.endswith(".")
        assert len({(fault.kind, fault.line) for fault in trace.faults}) == len(trace.faults)
    args, cores = case(text, seed)
    with pytest.raises(KernelFault, match=f"{kind} on core {first.core}, line {first.line}"):
        build(text)[cores](*args)


def test_races_equal_a_search_of_every_pair():
    kernel = build("""
@asc.jit
def kernel(plan, z):
    gp, gz = asc.GlobalTensor(), asc.GlobalTensor()
    gp.set_global_buffer(plan + asc.get_block_idx() * 12)
    gz.set_global_buffer(z)
    a = asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 0, 64)
    asc.duplicate(a, 0, 64)
    for i in range(0, 12, 4):
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        mode, at = gp.get_value(i), gp.get_value(i + 1)
        size, gap = gp.get_value(i + 2) * 4, gp.get_value(i + 3) * 4
        if mode == 0:
            pad = asc.DataCopyPadExtParams(asc.int32, True, 0, 0, 0)
            asc.data_copy_pad(a[32:], gz[at:], asc.DataCopyExtParams(2, size, gap, 0), pad)
        else:
            if mode == 2:
                asc.set_atomic_add(asc.int32)
            asc.data_copy_pad(gz[at:], a, asc.DataCopyExtParams(2, size, 0, gap))
            asc.set_atomic_none()
""")
    rng, seen = np.random.default_rng(0), set()
    for _ in range(150):
        plan = rng.integers([0, 0, 1, 0], [3, 120, 6, 9], (3, 3, 4)).astype(np.int32)
        touches = [
            (core, mode, {at + row * (size + gap) + i for row in (0, 1) for i in range(size)})
            for core in range(3)
            for mode, at, size, gap in plan[core]
        ]
        expected = any(
            a[0] != b[0] and a[2] & b[2] and (a[1], b[1]) not in ((0, 0), (2, 2))
            for a, b in itertools.combinations(touches, 2)
        )
        for order in (plan, plan[::-1].copy()):
            trace = kernels.trace(kernel, order, np.zeros(160, np.int32), cores=3)
            assert kinds(trace) == ["race"] * expected
        seen.add(expected)
    assert seen == {True, False}


def test_two_arguments_that_share_memory_race():
    both = np.zeros(80, np.float32)
    body = "gz.set_value(16 * asc.get_block_idx(), gx.get_value(16 * asc.get_block_idx()))"
    assert kinds(run(body, both[:64], both[:64], cores=4)[1]) == []
    assert kinds(run(body, both[16:], both[:64], cores=4)[1]) == ["race"]


def test_repeats_are_merged_and_name_the_first_core():
    _, trace = run("gz.set_value(16 * asc.get_block_idx() + 32, 1)", cores=5)
    (fault,) = trace.faults
    assert (fault.kind, fault.core, fault.repeats) == ("out_of_bounds", 2, 3)
    assert fault.sentence == "This writes element 64 of z, but the tensor has elements 0 to 63."


@pytest.mark.parametrize(("at", "kept"), [(60, np.s_[60:]), (-3, np.s_[:5])])
def test_a_copy_keeps_its_part_within_bounds(at, kept):
    body = f"""
    a = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, 8)
    asc.data_copy(a, gx[{at}:], 8)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(gz[{at}:], a, 8)
    """
    z, trace = run(body)
    expected = np.zeros(64)
    expected[kept] = np.arange(64)[kept]
    np.testing.assert_array_equal(z, expected)
    assert kinds(trace) == ["out_of_bounds"] * 2
    assert trace.bytes_written[0] == 4 * len(expected[kept])


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("asc.muls(b, a, 2, 8)", []),
        ("asc.muls(b, a, 2, 8)\nm = 6", ["uninitialised"]),
        ("asc.reduce_sum(b, a, c, 8)\nm = 1", ["uninitialised"]),
        ("asc.reduce_sum(b, a, c, 5)\nm = 2", ["uninitialised"]),
        ("asc.reduce_sum(b[1:], a, c, 5)\nb.set_value(0, 0)\nm = 2", []),
        ("asc.axpy(b, a, 2, n)", ["uninitialised"]),
        ("asc.exp(b, a, 8)\nb.set_value(0, b.get_value(7))", ["uninitialised"]),
        ("asc.duplicate(b, 1, 1025)", ["out_of_bounds"]),
        ("asc.duplicate(b, 1, -1)", ["out_of_bounds"]),
        ("asc.duplicate(b, 1, 2000000000)", ["out_of_bounds"]),
        ("asc.data_copy(b, a, -8)", ["out_of_bounds"]),
        ("asc.adds(b, a[1:], 1, 4)\nm = 4", ["unaligned"]),
        ("asc.duplicate(b, 1, n)\nasc.duplicate(b[2000:], 1, 0)", []),
    ],
)
def test_operands(call, expected):
    assert kinds(run(in_ub(call))[1]) == expected


@pytest.mark.parametrize(
    ("offset", "expected"),
    [(16, []), (20, ["uninitialised"]), (6, ["unaligned"]), (40960, ["out_of_bounds"])],
)
def test_gather_offsets(offset, expected):
    call = GATHER.format(offset=offset)
    assert kinds(run(in_ub(call))[1]) == expected


def test_waiting_in_the_scalar_unit_orders_every_pipe():
    body = """
    a = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, 8)
    asc.data_copy(a, gx, 8)
    asc.set_flag(asc.HardEvent.MTE2_S)
    asc.wait_flag(asc.HardEvent.MTE2_S)
    asc.data_copy(gz, a, 8)
    """
    assert kinds(run(body)[1]) == []
    assert kinds(run(body.replace("MTE2_S", "MTE2_V"))[1]) == ["missing_sync"]


def test_a_barrier_needs_a_core_for_each_block():
    assert kinds(run("asc.sync_all()\nasc.sync_all()", cores=48)[1]) == []
    assert kinds(run("asc.sync_all()", cores=49)[1]) == ["deadlock"]
    assert kinds(run("a = gz.get_value(asc.get_block_idx())", cores=64)[1]) == []
    (fault,) = run("for i in range(asc.get_block_idx() // 2):\n    asc.sync_all()", cores=4)[
        1
    ].faults
    assert (fault.kind, fault.core, list(fault.waiting)) == ("deadlock", 2, [2, 3])


@pytest.mark.parametrize(
    ("buffers", "depth", "turns", "expected"),
    [
        (8, 8, 8, []),
        (9, 1, 1, ["queue"]),
        (2, 1, 2, ["queue"]),
    ],
)
def test_limits_of_queues(buffers, depth, turns, expected):
    body = f"""
    pipe = asc.TPipe()
    queue = asc.TQue(asc.TPosition.VECIN, {depth})
    pipe.init_buffer(queue, {buffers}, 1)
    for i in range({turns}):
        queue.enque(queue.alloc_tensor(x.dtype))
    for i in range({turns}):
        queue.free_tensor(queue.deque(x.dtype))
    """
    assert kinds(run(body)[1]) == expected


def test_buffers_are_rounded_up_and_ub_is_the_chips():
    body = "pipe = asc.TPipe()\nb = asc.TBuf(asc.TPosition.VECCALC)\npipe.init_buffer(b, n)\n"
    assert kinds(run(body + "asc.duplicate(b.get(x.dtype), 0, 8)", n=1)[1]) == []
    assert kinds(run(body + "asc.duplicate(b.get(x.dtype), 0, 9)", n=1)[1]) == ["out_of_bounds"]
    assert kinds(run(body, n=196352)[1]) == []
    assert kinds(run(body, n=196353)[1]) == ["ub_overflow"]
    x = np.zeros(8, np.float32)
    assert not kernels.trace(
        build(small(body)), x, x, 196353, 0.0, 1, cores=1, chip="ascend950"
    ).faults


def test_a_second_buffer_lets_copies_overlap_compute():
    def overlaps(buffers):
        x, y, z = np.ones((3, 512), np.float32)
        trace = kernels.trace(build(QUEUES), x, y, z, 512, 64, buffers, cores=1)
        work = [step for step in trace.steps() if step.stop > step.start]
        pairs = itertools.product(work, [step for step in work if step.pipe == "V"])
        return trace.span(), any(
            a.pipe == "MTE2" and a.start < b.stop and b.start < a.stop for a, b in pairs
        )

    assert overlaps(1) == (8 * 768 + 256, False)
    assert overlaps(2) == (8 * 512 + 512, True)


LOCAL = "a = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, 64)\n"
TBUF = "pipe = asc.TPipe()\nb = asc.TBuf(asc.TPosition.VECCALC)\npipe.init_buffer(buf=b, num=256)\n"
ONE = "asc.DataCopyExtParams(1, 4)"
FINE_POINTS = {
    "sync_all also orders the pipes": (
        LOCAL + "asc.data_copy(a, gx, 8)\nasc.sync_all()\nasc.data_copy(gz[8 * me:], a, 8)",
        [],
    ),
    "a write waits for an earlier read": (
        LOCAL + f"a.set_value(0, 1)\nasc.data_copy_pad(gz[me:], a, {ONE})\nasc.duplicate(a, 0, 8)",
        ["missing_sync"],
    ),
    "two pipes may use different bytes of one block": (
        TBUF + "a = b.get(x.dtype)\nasc.duplicate(a[8:], 1, 8)\na.set_value(0, 1)\n"
        f"asc.data_copy_pad(gz[me:], a, {ONE})\nasc.reduce_sum(a[1:], a[8:], a[16:], 8)",
        [],
    ),
    "is_pad fills nothing unless there is padding": (
        LOCAL + f"asc.data_copy_pad(a, gx, {ONE}, asc.DataCopyPadExtParams(x.dtype, True))\n"
        "b = a.get_value(1)",
        ["uninitialised"],
    ),
    "atomics end": (
        LOCAL + "a.set_value(0, 1)\nasc.set_atomic_add(x.dtype)\nasc.set_atomic_none()\n"
        f"asc.data_copy_pad(gz, a, {ONE})",
        ["race"],
    ),
    "set_value is never atomic": (
        "asc.set_atomic_add(x.dtype)\ngz.set_value(0, 1)\nasc.set_atomic_none()",
        ["race"],
    ),
    "get's len bounds the tensor": (
        TBUF + "asc.duplicate(b.get(x.dtype, 8), 0, 9)",
        ["out_of_bounds"],
    ),
    "a sized tensor has a start": (
        "gx.set_global_buffer(x + 8, 8)\nb = gx.get_value(-1)",
        ["out_of_bounds"],
    ),
    "a sum by count never touches its work buffer": (
        TBUF + "a = b.get(x.dtype)\nasc.duplicate(a, 1, 8)\nasc.reduce_sum(a, a, a[64:], 8)",
        [],
    ),
    "a maximum needs two places for each 256 bytes": (
        TBUF.replace("256", "1312") + "a = b.get(x.dtype)\nasc.duplicate(a, 1, 320)\n"
        "asc.reduce_max(a, a, a[320:], 320)",
        ["out_of_bounds"],
    ),
    "a copy out is whole elements too": (
        LOCAL + "asc.duplicate(a, 1, 8)\nasc.pipe_barrier(asc.PipeID.PIPE_ALL)\n"
        "asc.data_copy_pad(gz[8 * me:], a, asc.DataCopyExtParams(1, 6, 0, 0, 0))",
        ["unaligned"],
    ),
    "a buffer that comes round again holds nothing": (
        "pipe = asc.TPipe()\nq = asc.TQue(asc.TPosition.VECIN, 1)\npipe.init_buffer(q, 1, 32)\n"
        "a = q.alloc_tensor(x.dtype)\na.set_value(0, 1)\nq.free_tensor(a)\n"
        "b = q.alloc_tensor(x.dtype).get_value(0)",
        ["uninitialised"],
    ),
    "a core's own longer read does not hide another's": (
        LOCAL + "asc.data_copy(a, gz, 32 - 16 * me)\nif me == 0:\n    gz.set_value(4, 1)",
        ["race"],
    ),
}


@pytest.mark.parametrize(("body", "expected"), FINE_POINTS.values(), ids=FINE_POINTS)
def test_fine_points(body, expected):
    assert kinds(run("me = asc.get_block_idx()\n" + body, cores=2)[1]) == expected


FETCH = """
@asc.jit
def fetch(g, at):
    return g.get_value(at)
"""
FETCHES = "a = fetch(gx, 0)\nb = fetch(gx, 64)"


def test_a_fault_in_the_learners_helper_names_its_caller():
    text, trace = small(FETCHES, FETCH), run(FETCHES, helpers=FETCH)[1]
    assert trace.faults[0].line == line_of(text, "g.get_value")
    called = f"(called from line {line_of(text, 'b = fetch')})"
    assert called in repr(trace.faults[0]) and called in trace.show()._repr_html_()
    for picture in (trace.show(), trace.show_timeline(step=1)):
        assert "b = fetch" in picture.svg and "in fetch" in picture.svg


def test_a_fault_in_a_helper_of_ours_is_on_the_learners_line():
    fetch = build('__name__ = "opsviz.lessons.some"' + FETCH, "fetch")
    x = np.zeros(64, np.float32)
    (fault,) = kernels.trace(build(small(FETCHES), fetch=fetch), x, x, 1, 1.0, 1, cores=1).faults
    assert (fault.text, fault.step.caller) == ("b = fetch(gx, 64)", None)


def test_of_two_unordered_steps_the_later_is_named():
    calls = "asc.data_copy(c, gx, 8)\nasc.duplicate(c, 0, 8)\nasc.data_copy(gz, c, 8)"
    faults = run(in_ub(calls + "\nasc.duplicate(b, 0, n)"))[1].faults
    assert [fault.other.call for fault in faults] == ["data_copy", "duplicate"]
