"""The twin of the change under review: mended, and as it was sent."""

import numpy as np

from opsviz import asc, kernels
from opsviz.asc.trace import Trace
from opsviz.exercises.attempt import Case
from opsviz.exercises.slips import edited
from opsviz.lessons.reading_ascend_c.twins import compute
from opsviz.tiling.splits import ceil_div, round_up

AS_SENT = ("if size % 32 == 0", "if size % 8 == 0")


@asc.jit
def changed(x: asc.GlobalAddress, y: asc.GlobalAddress, n: int, share: int, tile: int) -> None:
    x_gm, y_gm, pipe = asc.GlobalTensor(), asc.GlobalTensor(), asc.TPipe()
    x_queue, y_queue = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    x_gm.set_global_buffer(x)
    y_gm.set_global_buffer(y)
    pipe.init_buffer(x_queue, 2, 4 * tile)
    pipe.init_buffer(y_queue, 2, 4 * tile)
    first = asc.get_block_idx() * share
    stop = first + share if first + share < n else n
    for at in range(first, stop, tile):
        left = stop - at
        count = tile if left > tile else left
        size = 4 * count
        row = asc.DataCopyExtParams(block_len=size)
        x_ub = x_queue.alloc_tensor(asc.float32)
        if count % 8 == 0:
            asc.data_copy(x_ub, x_gm[at:], count)
        else:
            asc.data_copy_pad(x_ub, x_gm[at:], row, asc.DataCopyPadExtParams(asc.float32))
        x_queue.enque(x_ub)
        compute(x_queue, y_queue, count)
        y_ub = y_queue.deque(asc.float32)
        if size % 32 == 0:
            asc.data_copy(y_gm[at:], y_ub, count)
        else:
            asc.data_copy_pad(y_gm[at:], y_ub, row)
        y_queue.free_tensor(y_ub)


def launch_of(n: int, cores: int, tile: int) -> Case:
    """The arguments that the changed tiler gives."""
    share = round_up(ceil_div(n, cores), 8)
    x, y = np.arange(1, n + 1, dtype=np.float32), np.full(n, np.nan, np.float32)
    return {"cores": ceil_div(n, share), "x": x, "y": y, "n": n, "share": share, "tile": tile}


def trace_as_sent(n: int) -> Trace:
    """On four cores."""
    return kernels.trace(edited(changed, *AS_SENT), **launch_of(n, cores=4, tile=256))
