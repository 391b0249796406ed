"""Lesson 21's kernels, and the two helpers that its notebook adds."""

from opsviz import asc
from opsviz.helpers import in_gm


@asc.jit
def with_flags(x: asc.GlobalAddress, y: asc.GlobalAddress, n: int) -> None:
    x_gm, y_gm = in_gm(x), in_gm(y)
    x_ub = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, n)
    y_ub = asc.LocalTensor(asc.float32, asc.TPosition.VECOUT, 4 * n, n)
    asc.data_copy(x_ub, x_gm, n)
    asc.set_flag(asc.HardEvent.MTE2_V)
    asc.wait_flag(asc.HardEvent.MTE2_V)
    asc.muls(y_ub, x_ub, 2.0, n)
    asc.set_flag(asc.HardEvent.V_MTE3)
    asc.wait_flag(asc.HardEvent.V_MTE3)
    asc.data_copy(y_gm, y_ub, n)


@asc.jit
def flags_in_a_loop(x: asc.GlobalAddress, y: asc.GlobalAddress, n: int, tile: int) -> None:
    x_gm, y_gm = in_gm(x), in_gm(y)
    x_ub = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, tile)
    y_ub = asc.LocalTensor(asc.float32, asc.TPosition.VECOUT, 4 * tile, tile)
    for at in range(0, n, tile):
        asc.data_copy(x_ub, x_gm[at:], tile)
        asc.set_flag(asc.HardEvent.MTE2_V)
        asc.wait_flag(asc.HardEvent.MTE2_V)
        asc.muls(y_ub, x_ub, 2.0, tile)
        asc.set_flag(asc.HardEvent.V_MTE3)
        asc.wait_flag(asc.HardEvent.V_MTE3)
        asc.data_copy(y_gm[at:], y_ub, tile)
        asc.set_flag(asc.HardEvent.V_MTE2)
        asc.wait_flag(asc.HardEvent.V_MTE2)
        asc.set_flag(asc.HardEvent.MTE3_V)
        asc.wait_flag(asc.HardEvent.MTE3_V)


@asc.jit
def clear_and_add(x: asc.GlobalAddress, y: asc.GlobalAddress, rows: int, width: int) -> None:
    x_gm, y_gm = in_gm(x), in_gm(y)
    zeros = asc.LocalTensor(asc.float32, asc.TPosition.VECOUT, 0, width)
    x_ub = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 4 * width, rows * width)
    asc.duplicate(zeros, 0.0, width)
    asc.set_flag(asc.HardEvent.V_MTE3)
    asc.wait_flag(asc.HardEvent.V_MTE3)
    asc.data_copy(y_gm, zeros, width)
    asc.data_copy(x_ub, x_gm, rows * width)
    asc.set_flag(asc.HardEvent.MTE2_MTE3)
    asc.wait_flag(asc.HardEvent.MTE2_MTE3)
    asc.set_atomic_add(asc.float32)
    for row in range(rows):
        asc.pipe_barrier(asc.PipeID.PIPE_MTE3)
        asc.data_copy(y_gm, x_ub[row * width :], width)
    asc.set_atomic_none()


@asc.jit
def with_queues(x: asc.GlobalAddress, y: asc.GlobalAddress, n: int, tile: int) -> None:
    x_gm, y_gm, pipe = in_gm(x), in_gm(y), asc.TPipe()
    x_queue = asc.TQue(asc.TPosition.VECIN, 1)
    y_queue = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(x_queue, 1, 4 * tile)
    pipe.init_buffer(y_queue, 1, 4 * tile)
    for at in range(0, n, tile):
        x_ub = x_queue.alloc_tensor(asc.float32)
        asc.data_copy(x_ub, x_gm[at:], tile)
        x_queue.enque(x_ub)

        x_ub = x_queue.deque(asc.float32)
        y_ub = y_queue.alloc_tensor(asc.float32)
        asc.muls(y_ub, x_ub, 2.0, tile)
        x_queue.free_tensor(x_ub)
        y_queue.enque(y_ub)

        y_ub = y_queue.deque(asc.float32)
        asc.data_copy(y_gm[at:], y_ub, tile)
        y_queue.free_tensor(y_ub)


@asc.jit
def fetch(queue: asc.TQue, src: asc.GlobalTensor, count: int) -> None:
    tensor = queue.alloc_tensor(asc.float32)
    size = asc.DataCopyExtParams(block_len=4 * count)
    asc.data_copy_pad(tensor, src, size, asc.DataCopyPadExtParams(asc.float32))
    queue.enque(tensor)


@asc.jit
def send(dst: asc.GlobalTensor, queue: asc.TQue, count: int) -> None:
    tensor = queue.deque(asc.float32)
    asc.data_copy_pad(dst, tensor, asc.DataCopyExtParams(block_len=4 * count))
    queue.free_tensor(tensor)


@asc.jit
def square(x: asc.GlobalAddress, y: asc.GlobalAddress, n: int, tile: int) -> None:
    x_gm, y_gm, pipe = in_gm(x), in_gm(y), asc.TPipe()
    x_queue, y_queue = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(x_queue, 1, 4 * tile)
    pipe.init_buffer(y_queue, 1, 4 * tile)
    for at in range(0, n, tile):
        fetch(x_queue, x_gm[at:], tile)
        x_ub, y_ub = x_queue.deque(asc.float32), y_queue.alloc_tensor(asc.float32)
        asc.mul(y_ub, x_ub, x_ub, tile)
        x_queue.free_tensor(x_ub)
        y_queue.enque(y_ub)
        send(y_gm[at:], y_queue, tile)


@asc.jit
def double_buffered(x: asc.GlobalAddress, y: asc.GlobalAddress, n: int, ub_bytes: int) -> None:
    x_gm, y_gm, pipe = in_gm(x), in_gm(y), asc.TPipe()
    x_queue, y_queue = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    tile = ub_bytes // 16
    pipe.init_buffer(x_queue, 2, 4 * tile)
    pipe.init_buffer(y_queue, 2, 4 * tile)
    for at in range(0, n, tile):
        count = tile if n - at > tile else n - at
        fetch(x_queue, x_gm[at:], count)
        x_ub, y_ub = x_queue.deque(asc.float32), y_queue.alloc_tensor(asc.float32)
        asc.muls(y_ub, x_ub, 2.0, count)
        x_queue.free_tensor(x_ub)
        y_queue.enque(y_ub)
        send(y_gm[at:], y_queue, count)


@asc.jit
def ping_pong(x: asc.GlobalAddress, y: asc.GlobalAddress, n: int, tile: int) -> None:
    x_gm, y_gm = in_gm(x), in_gm(y)
    both = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 2 * tile)
    asc.set_flag(asc.HardEvent.MTE3_MTE2, 0)
    asc.set_flag(asc.HardEvent.MTE3_MTE2, 1)
    for at in range(0, n, tile):
        half = at // tile % 2
        x_ub = both[half * tile :]
        asc.wait_flag(asc.HardEvent.MTE3_MTE2, half)
        asc.data_copy(x_ub, x_gm[at:], tile)
        asc.set_flag(asc.HardEvent.MTE2_V, half)
        asc.wait_flag(asc.HardEvent.MTE2_V, half)
        asc.muls(x_ub, x_ub, 2.0, tile)
        asc.set_flag(asc.HardEvent.V_MTE3, half)
        asc.wait_flag(asc.HardEvent.V_MTE3, half)
        asc.data_copy(y_gm[at:], x_ub, tile)
        asc.set_flag(asc.HardEvent.MTE3_MTE2, half)
    asc.wait_flag(asc.HardEvent.MTE3_MTE2, 0)
    asc.wait_flag(asc.HardEvent.MTE3_MTE2, 1)


@asc.jit
def vector_add(
    x: asc.GlobalAddress, w: asc.GlobalAddress, y: asc.GlobalAddress, n: int, tile: int
) -> None:
    x_gm, w_gm, y_gm, pipe = in_gm(x), in_gm(w), in_gm(y), asc.TPipe()
    x_queue, w_queue = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECIN, 1)
    y_queue = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(x_queue, 2, 4 * tile)
    pipe.init_buffer(w_queue, 2, 4 * tile)
    pipe.init_buffer(y_queue, 2, 4 * tile)
    for at in range(asc.get_block_idx() * tile, n, asc.get_block_num() * tile):
        left = n - at
        count = tile if left > tile else left
        fetch(x_queue, x_gm[at:], count)
        fetch(w_queue, w_gm[at:], count)
        x_ub, w_ub = x_queue.deque(asc.float32), w_queue.deque(asc.float32)
        y_ub = y_queue.alloc_tensor(asc.float32)
        asc.add(y_ub, x_ub, w_ub, count)
        x_queue.free_tensor(x_ub)
        w_queue.free_tensor(w_ub)
        y_queue.enque(y_ub)
        send(y_gm[at:], y_queue, count)
