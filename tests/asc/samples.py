"""Right kernels as text, so that a test can spoil one line or hand them to real pyasc."""

import itertools
import linecache
import math
import textwrap

import numpy as np

from opsviz import asc, kernels

cells = itertools.count()


def build(text, name="kernel", **names):
    """Define the text as a notebook does: its source is only in `linecache`."""
    file = f"<cell {next(cells)}>"
    linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
    names |= {"asc": asc, "np": np, "math": math, "__name__": __name__}
    exec(compile(text, file, "exec"), names)
    return names[name]


def line_of(text, part):
    (line,) = [n for n, line in enumerate(text.splitlines(), 1) if part in line]
    return line


def small(body, helpers=""):
    """A kernel with tensors `gx` and `gz` over its arrays, an int, a float and a constant."""
    return f"""{helpers}
@asc.jit
def kernel(x: asc.GlobalAddress, z: asc.GlobalAddress, n: int, f: float, T: asc.ConstExpr[int]):
    gx = asc.GlobalTensor()
    gx.set_global_buffer(x)
    gz = asc.GlobalTensor()
    gz.set_global_buffer(z)
{textwrap.indent(textwrap.dedent(body).strip(), "    ")}
"""


def run(body, x=None, z=None, n=5, f=1.5, cores=1, helpers=""):
    x = np.arange(64, dtype=np.float32) if x is None else x
    z = np.zeros_like(x) if z is None else z
    return z, kernels.trace(build(small(body, helpers)), x, z, n, f, 4, cores=cores)


def in_ub(call):
    """All of x in `a`, then the call, then `b` to all of z. `c` is spare. There are n elements."""
    return f"""
pipe, here = asc.TPipe(), asc.TPosition.VECCALC
for_a, for_b, for_c = asc.TBuf(here), asc.TBuf(here), asc.TBuf(here)
pipe.init_buffer(for_a, 1024 * x.dtype.sizeof())
pipe.init_buffer(for_b, 1024 * z.dtype.sizeof())
pipe.init_buffer(for_c, 1024 * x.dtype.sizeof())
a, b, c = for_a.get(x.dtype), for_b.get(z.dtype), for_c.get(x.dtype)
rows = asc.DataCopyExtParams(1, n * x.dtype.sizeof(), 0, 0, 0)
asc.data_copy_pad(a, gx, rows, asc.DataCopyPadExtParams(x.dtype))
asc.pipe_barrier(asc.PipeID.PIPE_ALL)
m = n
{call}
asc.pipe_barrier(asc.PipeID.PIPE_ALL)
asc.data_copy_pad(gz, b, asc.DataCopyExtParams(block_len=m * z.dtype.sizeof()))
"""


GATHER = """
o = c.reinterpret_cast(asc.uint32)
asc.duplicate(o, {offset}, n)
asc.gather(b, a, o, 0, 8)
"""

QUEUES = """
@asc.jit
def copy_in(queue: asc.TQue, source: asc.GlobalTensor, count: int):
    tile = queue.alloc_tensor(source.dtype)
    rows = asc.DataCopyExtParams(1, count * source.dtype.sizeof(), 0, 0, 0)
    asc.data_copy_pad(tile, source, rows, asc.DataCopyPadExtParams(source.dtype))
    queue.enque(tile)

@asc.jit
def kernel(x, y, z, n: int, tile: asc.ConstExpr[int], buffers: asc.ConstExpr[int]):
    share = asc.ceildiv(n, asc.get_block_num())
    first = asc.get_block_idx() * share
    last = first + share if first + share < n else n
    gx, gy, gz = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    gx.set_global_buffer(x, n)
    gy.set_global_buffer(y, n)
    gz.set_global_buffer(z, n)
    pipe = asc.TPipe()
    qx = asc.TQue(asc.TPosition.VECIN, 1)
    qy = asc.TQue(asc.TPosition.VECIN, 1)
    qz = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(qx, buffers, tile * x.dtype.sizeof())
    pipe.init_buffer(que=qy, num=buffers, len=tile * x.dtype.sizeof())
    pipe.init_buffer(qz, buffers, tile * x.dtype.sizeof())
    for at in range(first, last, tile):
        count = tile if at + tile < last else last - at
        copy_in(qx, gx[at:], count)
        copy_in(qy, gy[at:], count)
        a = qx.deque(x.dtype)
        b = qy.deque(x.dtype)
        c = qz.alloc_tensor(x.dtype)
        asc.add(c, a, b, count)
        qz.enque(c)
        qx.free_tensor(a)
        qy.free_tensor(b)
        out = qz.deque(x.dtype)
        asc.data_copy_pad(gz[at:], out, asc.DataCopyExtParams(1, count * x.dtype.sizeof()))
        qz.free_tensor(out)
"""

FLAGS = """
@asc.jit
def kernel(x, y, z, n: int, tile: asc.ConstExpr[int], buffers: asc.ConstExpr[int]):
    gx, gy, gz = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    gx.set_global_buffer(x)
    gy.set_global_buffer(y)
    gz.set_global_buffer(z)
    size = tile * x.dtype.sizeof()
    a = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, tile)
    b = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, size, tile)
    c = asc.LocalTensor(x.dtype, asc.TPosition.VECOUT, 2 * size, tile)
    for at in range(asc.get_block_idx() * tile, n, asc.get_block_num() * tile):
        asc.data_copy(a, gx[at:], tile)
        asc.data_copy(dst=b, src=gy[at:], count=tile)
        asc.set_flag(asc.HardEvent.MTE2_V, 0)
        asc.wait_flag(asc.HardEvent.MTE2_V, 0)
        asc.add(c, a, b, tile)
        asc.set_flag(asc.HardEvent.V_MTE3, 1)
        asc.wait_flag(event=asc.HardEvent.V_MTE3, event_id=1)
        asc.data_copy(gz[at:], c, tile)
        asc.set_flag(asc.HardEvent.MTE3_MTE2)
        asc.wait_flag(asc.HardEvent.MTE3_MTE2)
"""

# Two halves of each buffer take turns, and each half has its own flags.
PING_PONG = """
@asc.jit
def kernel(x, y, z, n: int, tile: asc.ConstExpr[int], buffers: asc.ConstExpr[int]):
    share = n // asc.get_block_num()
    gx, gy, gz = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    gx.set_global_buffer(x + asc.get_block_idx() * share, share)
    gy.set_global_buffer(y + asc.get_block_idx() * share, share)
    gz.set_global_buffer(z + asc.get_block_idx() * share, share)
    size = 2 * tile * x.dtype.sizeof()
    a = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, 2 * tile)
    b = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, size, 2 * tile)
    c = asc.LocalTensor(x.dtype, asc.TPosition.VECOUT, 2 * size, 2 * tile)
    for flag in range(2):
        asc.set_flag(asc.HardEvent.V_MTE2, flag)
        asc.set_flag(asc.HardEvent.MTE3_V, flag)
    for i in range(share // tile):
        side = i % 2
        half = side * tile
        asc.wait_flag(asc.HardEvent.V_MTE2, side)
        asc.data_copy(a[half:], gx[i * tile:], tile)
        asc.data_copy(b[half:], gy[i * tile:], tile)
        asc.set_flag(asc.HardEvent.MTE2_V, side)
        asc.wait_flag(asc.HardEvent.MTE2_V, side)
        asc.wait_flag(asc.HardEvent.MTE3_V, side)
        asc.add(c[half:], a[half:], b[half:], tile)
        asc.set_flag(asc.HardEvent.V_MTE2, side)
        asc.set_flag(asc.HardEvent.V_MTE3, side)
        asc.wait_flag(asc.HardEvent.V_MTE3, side)
        asc.data_copy(gz[i * tile:], c[half:], tile)
        asc.set_flag(asc.HardEvent.MTE3_V, side)
    for last in range(2):
        asc.wait_flag(asc.HardEvent.V_MTE2, last)
        asc.wait_flag(asc.HardEvent.MTE3_V, last)
"""

# Each core sums its tile of x into y. After a barrier, each adds its neighbour's sum to z[0].
BARRIER = """
@asc.jit
def kernel(x, y, z, n: int, tile: asc.ConstExpr[int], buffers: asc.ConstExpr[int]):
    core = asc.get_block_idx()
    gx, gy, gz = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    gx.set_global_buffer(x + core * tile, tile)
    gy.set_global_buffer(y)
    gz.set_global_buffer(z)
    pipe = asc.TPipe()
    room = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(room, 3 * tile * 4)
    a = room.get(asc.float32)
    total, work = a[tile:], a[2 * tile:]
    one = asc.DataCopyExtParams(1, 4, 0, 0, 0)
    asc.data_copy(a, gx, tile)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)  # in
    asc.reduce_sum(total, a, work, tile)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)  # out
    asc.data_copy_pad(gy[core:], total, one)
    asc.sync_all()
    total.set_value(0, gy.get_value((core + 1) % asc.get_block_num()))
    asc.set_atomic_add(asc.float32)
    asc.data_copy_pad(gz, total, one)
    asc.set_atomic_none()
"""

# (the right kernel, a part of it, what replaces that, the kind of fault, a part of its line)
SPOILED = [
    (QUEUES, "< n else n", "< n else n + 1", "out_of_bounds", "(tile, source, rows"),
    (
        QUEUES,
        "(qz, buffers, tile * x.dtype.sizeof())",
        "(qz, buffers, tile)",
        "out_of_bounds",
        "asc.add(",
    ),
    (QUEUES, "last = first + share if", "last = first + share + 1 if", "race", "(gz[at:], out"),
    (QUEUES, "(qz, buffers, tile *", "(qz, buffers, 100000 *", "ub_overflow", "(qz, buffers"),
    (QUEUES, "qx.free_tensor(a)", "pass", "queue", "queue.alloc_tensor"),
    (QUEUES, "qz.enque(c)", "pass", "queue", "qz.deque"),
    (
        QUEUES,
        "c = qz.alloc_tensor(x.dtype)",
        "c = qz.alloc_tensor(x.dtype); qx.free_tensor(a)",
        "queue",
        "asc.add(",
    ),
    (QUEUES, "qy.free_tensor(b)", "qy.free_tensor(a)", "queue", "qy.free_tensor"),
    (
        QUEUES,
        "qz.free_tensor(out)",
        "qz.free_tensor(out); qz.free_tensor(c)",
        "queue",
        "qz.free_tensor",
    ),
    (
        QUEUES,
        "asc.add(c, a, b, count)",
        "asc.add(c, a, b, count - 1)",
        "uninitialised",
        "(gz[at:], out",
    ),
    (
        QUEUES,
        "asc.add(c, a, b, count)",
        "asc.add(c, c, b, count)",
        "uninitialised",
        "(gz[at:], out",
    ),
    (
        FLAGS,
        "asc.data_copy(a, gx[at:], tile)",
        "asc.data_copy(a, gx[at:], tile - 1)",
        "unaligned",
        "(a, gx",
    ),
    (FLAGS, "VECOUT, 2 * size,", "VECOUT, 2 * size + 4,", "unaligned", "asc.add("),
    (FLAGS, "VECOUT, 2 * size,", "VECOUT, 196352 - 32,", "ub_overflow", "VECOUT"),
    (FLAGS, "asc.wait_flag(asc.HardEvent.MTE2_V, 0)", "pass", "missing_sync", "asc.add("),
    (
        FLAGS,
        "asc.wait_flag(event=asc.HardEvent.V_MTE3, event_id=1)",
        "pass",
        "missing_sync",
        "(gz[at:], c",
    ),
    (FLAGS, "asc.wait_flag(asc.HardEvent.MTE3_MTE2)", "pass", "missing_sync", "(a, gx"),
    (
        FLAGS,
        "asc.set_flag(asc.HardEvent.MTE2_V, 0)",
        "pass",
        "deadlock",
        "wait_flag(asc.HardEvent.MTE2_V",
    ),
    (FLAGS, "event_id=1", "event_id=0", "deadlock", "event_id=0"),
    (
        FLAGS,
        "asc.data_copy(dst=b, src=gy[at:], count=tile)",
        "pass",
        "uninitialised",
        "(gz[at:], c",
    ),
    (FLAGS, "asc.data_copy(gz[at:], c", "asc.data_copy(gz, c", "race", "(gz, c"),
    (PING_PONG, "half = side * tile", "half = 0", "missing_sync", "(a[half:], gx"),
    (PING_PONG, "asc.wait_flag(asc.HardEvent.V_MTE2, side)", "pass", "left_over", "V_MTE2, side)"),
    (PING_PONG, "MTE3_V, flag)", "MTE3_V, 0)", "left_over", "set_flag(asc.HardEvent.MTE3_V, 0"),
    (PING_PONG, "side = i % 2", "side = i % 3", "deadlock", "wait_flag(asc.HardEvent.V_MTE2, s"),
    (BARRIER, "asc.sync_all()", "asc.pipe_barrier(asc.PipeID.PIPE_ALL)", "race", "(gy[core:]"),
    (BARRIER, "asc.set_atomic_add(asc.float32)", "pass", "race", "(gz, total"),
    (BARRIER, "asc.sync_all()", "if core == 0: asc.sync_all()", "deadlock", "sync_all"),
    (BARRIER, "PIPE_ALL)  # in", "PIPE_V)", "missing_sync", "reduce_sum"),
    (BARRIER, "core * tile, tile)", "core * tile, tile - 8)", "out_of_bounds", "(a, gx"),
]


def case(text, seed):
    """Arguments and a number of cores, on which every core has three tiles or more."""
    rng = np.random.default_rng(seed)
    cores, tile = int(rng.integers(2, 7)), 16 * int(rng.integers(1, 9))
    n = cores * tile * int(rng.integers(3, 6)) + (int(rng.integers(50)) if "qx" in text else 0)
    dtype = "float32" if "room" in text else rng.choice(["float32", "float16", "int32", "int16"])
    x, y = (rng.integers(-9, 9, n).astype(dtype) for _ in "xy")
    return (x, y, np.zeros_like(x), n, tile, int(rng.integers(1, 4))), cores


def spoiled(right, part, replacement, seed=0):
    assert right.count(part) == 1
    text = right.replace(part, replacement)
    args, cores = case(text, seed)
    return text, kernels.trace(build(text), *args, cores=cores)
