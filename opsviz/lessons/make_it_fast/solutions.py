"""Lesson 27's kernels, and the helpers that its notebook defines."""

from opsviz import asc
from opsviz.helpers import copy_in, copy_out, in_gm

EPS = 1e-5


@asc.jit
def squared_error(x: asc.GlobalAddress, w: asc.GlobalAddress, y: asc.GlobalAddress, n: int) -> None:
    x_ub = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, n)
    w_ub = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 4 * n, n)
    copy_in(x_ub, in_gm(x), n)
    copy_in(w_ub, in_gm(w), n)
    asc.sub(x_ub, x_ub, w_ub, n)
    asc.mul(x_ub, x_ub, x_ub, n)
    copy_out(in_gm(y), x_ub, n)


def best_cores(alone: float) -> int:
    return min(range(1, 49), key=lambda cores: cores * 20 / 48 + alone / cores)


@asc.jit
def fetch(queue: asc.TQue, src: asc.GlobalTensor, count: int) -> None:
    tensor = queue.alloc_tensor(src.dtype)
    asc.data_copy(tensor, src, count)
    queue.enque(tensor)


@asc.jit
def send(dst: asc.GlobalTensor, queue: asc.TQue, count: int) -> None:
    tensor = queue.deque(dst.dtype)
    asc.data_copy(dst, tensor, count)
    queue.free_tensor(tensor)


@asc.jit
def normalise(
    y_ub: asc.LocalTensor, x_ub: asc.LocalTensor, work: asc.LocalTensor, width: int
) -> None:
    asc.mul(y_ub, x_ub, x_ub, width)
    asc.reduce_sum(work, y_ub, work, width)
    asc.duplicate(work, work.get_value(0) / width + EPS, 1)
    asc.sqrt(work, work, 1)
    asc.muls(y_ub, x_ub, 1.0 / work.get_value(0), width)


@asc.jit
def scratch(pipe: asc.TPipe, count: int) -> asc.LocalTensor:
    buffer = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(buffer, 4 * count)
    return buffer.get(asc.float32)


@asc.jit
def rms_waiting(x: asc.GlobalAddress, y: asc.GlobalAddress, rows: int, width: int) -> None:
    pipe = asc.TPipe()
    x_ub, y_ub, work = scratch(pipe, width), scratch(pipe, width), scratch(pipe, 8)
    for row in range(rows):
        copy_in(x_ub, in_gm(x + row * width), width)
        normalise(y_ub, x_ub, work, width)
        copy_out(in_gm(y + row * width), y_ub, width)


@asc.jit
def rms_queued(x: asc.GlobalAddress, y: asc.GlobalAddress, rows: int, width: int) -> None:
    pipe = asc.TPipe()
    x_queue, y_queue = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(x_queue, 2, 4 * width)
    pipe.init_buffer(y_queue, 2, 4 * width)
    work = scratch(pipe, 8)
    for row in range(rows):
        fetch(x_queue, in_gm(x + row * width), width)
        x_ub, y_ub = x_queue.deque(asc.float32), y_queue.alloc_tensor(asc.float32)
        normalise(y_ub, x_ub, work, width)
        x_queue.free_tensor(x_ub)
        y_queue.enque(y_ub)
        send(in_gm(y + row * width), y_queue, width)


@asc.jit
def rms_ahead(x: asc.GlobalAddress, y: asc.GlobalAddress, rows: int, width: int) -> None:
    pipe = asc.TPipe()
    x_queue, y_queue = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(x_queue, 2, 4 * width)
    pipe.init_buffer(y_queue, 2, 4 * width)
    work = scratch(pipe, 8)
    fetch(x_queue, in_gm(x), width)
    for row in range(rows):
        x_ub, y_ub = x_queue.deque(asc.float32), y_queue.alloc_tensor(asc.float32)
        if row + 1 < rows:
            fetch(x_queue, in_gm(x + (row + 1) * width), width)
        normalise(y_ub, x_ub, work, width)
        x_queue.free_tensor(x_ub)
        y_queue.enque(y_ub)
        send(in_gm(y + row * width), y_queue, width)


@asc.jit
def rms_batched(x: asc.GlobalAddress, y: asc.GlobalAddress, rows: int, width: int) -> None:
    pipe, batch = asc.TPipe(), 32
    x_ub, y_ub = scratch(pipe, batch * width), scratch(pipe, batch * width)
    work = scratch(pipe, 8)
    for first in range(0, rows, batch):
        count = batch if rows - first > batch else rows - first
        copy_in(x_ub, in_gm(x + first * width), count * width)
        for at in range(0, count * width, width):
            normalise(y_ub[at:], x_ub[at:], work, width)
        copy_out(in_gm(y + first * width), y_ub, count * width)


@asc.jit
def rms_together(x: asc.GlobalAddress, y: asc.GlobalAddress, rows: int, width: int) -> None:
    pipe, batch = asc.TPipe(), 32
    x_ub, y_ub = scratch(pipe, batch * width), scratch(pipe, batch * width)
    roots = scratch(pipe, batch)
    for first in range(0, rows, batch):
        count = batch if rows - first > batch else rows - first
        copy_in(x_ub, in_gm(x + first * width), count * width)
        asc.mul(y_ub, x_ub, x_ub, count * width)
        asc.whole_reduce_sum(roots, y_ub, width, count, 1, 1, width // 8)
        asc.muls(roots, roots, asc.number(1, asc.float32) / width, count)
        asc.adds(roots, roots, EPS, count)
        asc.sqrt(roots, roots, count)
        for row in range(count):
            asc.muls(y_ub[row * width :], x_ub[row * width :], 1.0 / roots.get_value(row), width)
        copy_out(in_gm(y + first * width), y_ub, count * width)
