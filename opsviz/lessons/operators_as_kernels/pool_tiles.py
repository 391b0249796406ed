"""Lesson 22: from a tile's number to its cells, its windows and their copies."""

from opsviz import asc
from opsviz.helpers import in_gm
from opsviz.lessons.operators_as_kernels.helpers import larger, rows_in, rows_out, smaller

# The table has one block for each axis, with these numbers in it.
ROWS, COLUMNS, CHANNELS, TABLE_SIZE = 0, 8, 16, 24
LENGTH, TILE, WINDOWS, SIZE, STRIDE, PAD = range(6)


@asc.jit
def read_table(table: asc.GlobalAddress, at: int) -> asc.LocalTensor:
    table_gm = asc.GlobalTensor()
    table_gm.set_global_buffer(table)
    axes = asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 4 * at, TABLE_SIZE)
    asc.data_copy(axes, table_gm, TABLE_SIZE)
    return axes


@asc.jit
def cut(axis: asc.LocalTensor, number: int) -> tuple[int, int, int]:
    """A tile's cells on one axis, and what is left of its number for the next axis."""
    length, tile = axis.get_value(LENGTH), axis.get_value(TILE)
    pieces = asc.ceildiv(length, tile)
    first = number % pieces * tile
    return first, smaller(first + tile, length), number // pieces


@asc.jit
def box_of(axes: asc.LocalTensor, tile: int) -> tuple[int, int, int, int]:
    left, right, rest = cut(axes[COLUMNS:], tile)
    top, bottom, _ = cut(axes[ROWS:], rest)
    return top, bottom, left, right


@asc.jit
def channels_of(axes: asc.LocalTensor, tile: int) -> tuple[int, int, int, int]:
    """A tile's image, its first channel, how many it has, and their pitch in UB."""
    _, _, rest = cut(axes[COLUMNS:], tile)
    _, _, rest = cut(axes[ROWS:], rest)
    first, stop, image = cut(axes[CHANNELS:], rest)
    return image, first, stop - first, asc.ceildiv(axes.get_value(CHANNELS + TILE), 8) * 8


@asc.jit
def touching(axis: asc.LocalTensor, first: int, stop: int) -> tuple[int, int]:
    """Lesson 05's formula. A kernel's // rounds towards zero, so clip before dividing."""
    size, stride, pad = axis.get_value(SIZE), axis.get_value(STRIDE), axis.get_value(PAD)
    start = larger(first + pad - size + stride, 0) // stride
    end = smaller((stop - 1 + pad) // stride + 1, axis.get_value(WINDOWS))
    return start, larger(start, end)


@asc.jit
def real_cells(axis: asc.LocalTensor, j: int) -> tuple[int, int]:
    start = j * axis.get_value(STRIDE) - axis.get_value(PAD)
    return larger(start, 0), smaller(start + axis.get_value(SIZE), axis.get_value(LENGTH))


@asc.jit
def window(axes: asc.LocalTensor, jh: int, jw: int) -> tuple[int, int, int, int]:
    up, down = real_cells(axes[ROWS:], jh)
    near, far = real_cells(axes[COLUMNS:], jw)
    return up, down, near, far


@asc.jit
def windows_in(
    dy_ub: asc.LocalTensor, dy: asc.GlobalAddress, axes: asc.LocalTensor, tile: int
) -> tuple[int, int, int, int]:
    top, bottom, left, right = box_of(axes, tile)
    jh_first, jh_end = touching(axes[ROWS:], top, bottom)
    jw_first, jw_end = touching(axes[COLUMNS:], left, right)
    image, channel, count, pitch = channels_of(axes, tile)
    height, width = axes.get_value(ROWS + WINDOWS), axes.get_value(COLUMNS + WINDOWS)
    channels, across = axes.get_value(CHANNELS + LENGTH), jw_end - jw_first
    for jh in range(jh_first, jh_end):
        src = in_gm(dy)[((image * height + jh) * width + jw_first) * channels + channel :]
        rows_in(dy_ub[(jh - jh_first) * across * pitch :], src, across, count, channels, pitch)
    return jh_first, jh_end, jw_first, jw_end


@asc.jit
def tile_out(
    dx: asc.GlobalAddress, dx_ub: asc.LocalTensor, axes: asc.LocalTensor, tile: int
) -> None:
    top, bottom, left, right = box_of(axes, tile)
    image, channel, count, pitch = channels_of(axes, tile)
    height, width = axes.get_value(ROWS + LENGTH), axes.get_value(COLUMNS + LENGTH)
    channels, across = axes.get_value(CHANNELS + LENGTH), right - left
    for h in range(top, bottom):
        dst = in_gm(dx)[((image * height + h) * width + left) * channels + channel :]
        rows_out(dst, dx_ub[(h - top) * across * pitch :], across, count, channels, pitch)
