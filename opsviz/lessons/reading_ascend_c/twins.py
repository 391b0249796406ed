"""The Python twins of the files in `twice/`. Their paragraphs stand beside those of the C++."""

from opsviz import Chip, asc


# The lines are short, so that two listings fit side by side.
# fmt: off
@asc.jit
def copy_in(x_queue: asc.TQue,
            x_gm: asc.GlobalTensor,
            at: int, count: int) -> None:
    x_ub = x_queue.alloc_tensor(asc.float32)
    size = 4 * count
    row = asc.DataCopyExtParams(1, size, 0, 0, 0)
    pad = asc.DataCopyPadExtParams(asc.float32)
    asc.data_copy_pad(x_ub, x_gm[at:], row, pad)
    x_queue.enque(x_ub)


@asc.jit
def compute(x_queue: asc.TQue, y_queue: asc.TQue,
            count: int) -> None:
    x_ub = x_queue.deque(asc.float32)
    y_ub = y_queue.alloc_tensor(asc.float32)
    asc.muls(y_ub, x_ub, 2.0, count)
    y_queue.enque(y_ub)
    x_queue.free_tensor(x_ub)


@asc.jit
def copy_out(y_queue: asc.TQue,
             y_gm: asc.GlobalTensor,
             at: int, count: int) -> None:
    y_ub = y_queue.deque(asc.float32)
    size = 4 * count
    row = asc.DataCopyExtParams(1, size, 0, 0, 0)
    asc.data_copy_pad(y_gm[at:], y_ub, row)
    y_queue.free_tensor(y_ub)


@asc.jit
def twice(x: asc.GlobalAddress, y: asc.GlobalAddress,
          n: int, share: int, tile: int) -> None:

    x_gm = asc.GlobalTensor()
    y_gm = asc.GlobalTensor()
    x_queue = asc.TQue(asc.TPosition.VECIN, 1)
    y_queue = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe = asc.TPipe()

    x_gm.set_global_buffer(x)
    y_gm.set_global_buffer(y)
    pipe.init_buffer(x_queue, 2, 4 * tile)
    pipe.init_buffer(y_queue, 2, 4 * tile)

    first = asc.get_block_idx() * share
    load = n - first
    load = share if share < load else load
    for done in range(0, load, tile):
        left = load - done
        count = tile if tile < left else left
        at = first + done
        copy_in(x_queue, x_gm, at, count)
        compute(x_queue, y_queue, count)
        copy_out(y_queue, y_gm, at, count)


def tiler(n: int, chip: Chip) -> tuple[int, dict]:
    if n < 1 or n >= 2**30:
        raise ValueError("n is out of range")

    cores = chip.vector_cores
    ub_bytes = chip.ub_bytes

    share = (n + cores - 1) // cores
    tile = ub_bytes // 4 // 32 * 8
    block_dim = (n + share - 1) // share

    data = {"n": n, "share": share, "tile": tile}
    return block_dim, data


def test_nine_on_four_cores() -> None:
    chip = Chip(4, 0, ub_bytes=4096)

    block_dim, data = tiler(9, chip)

    assert block_dim == 3
    assert data["share"] == 3
