"""Lesson 22: what its kernels call. Sizes and offsets count float32 elements."""

from opsviz import asc

# The notebook takes all its helpers from here, those of lesson 19 too.
from opsviz.helpers import copy_in, copy_out, in_gm, wait  # noqa: F401


@asc.jit
def smaller(a: int, b: int) -> int:
    return a if a < b else b


@asc.jit
def larger(a: int, b: int) -> int:
    return a if a > b else b


@asc.jit
def in_ub(at: int, count: int) -> asc.LocalTensor:
    return asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 4 * at, count)


@asc.jit
def int_at(address: asc.GlobalAddress, at: int) -> int:
    numbers = asc.GlobalTensor()
    numbers.set_global_buffer(address)
    return numbers.get_value(at)  # type: ignore[return-value]


@asc.jit
def rows_in(
    dst: asc.LocalTensor, src: asc.GlobalTensor, rows: int, count: int, gm_pitch: int, pitch: int
) -> None:
    gm_gap, ub_gap = 4 * (gm_pitch - count), (pitch - count) // 8  # bytes, and blocks
    params = asc.DataCopyExtParams(rows, 4 * count, gm_gap, ub_gap)
    wait()
    asc.data_copy_pad(dst, src, params, asc.DataCopyPadExtParams(asc.float32))
    wait()


@asc.jit
def rows_out(
    dst: asc.GlobalTensor, src: asc.LocalTensor, rows: int, count: int, gm_pitch: int, pitch: int
) -> None:
    gm_gap, ub_gap = 4 * (gm_pitch - count), (pitch - count) // 8
    wait()
    asc.data_copy_pad(dst, src, asc.DataCopyExtParams(rows, 4 * count, ub_gap, gm_gap))
    wait()


@asc.jit
def add_up(
    total: asc.GlobalTensor, table: asc.GlobalTensor, ub: asc.LocalTensor, channels: int, pitch: int
) -> None:
    """The sum of all cores' rows goes to `total`, and to row 0 for the stage that computes dx."""
    rows_in(ub, table, asc.get_block_num(), channels, channels, pitch)
    for row in range(1, asc.get_block_num()):
        asc.add(ub, ub, ub[row * pitch :], channels)
    copy_out(total, ub, channels)
    copy_out(table, ub, channels)


@asc.jit
def offsets_of_every(nth: int, count: int, at: int) -> asc.LocalTensor:
    """For gather: the byte offsets of elements 0, nth, 2 * nth..., kept in UB from `at` on."""
    offsets = asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 4 * at, count)
    for place in range(count):
        offsets.set_value(place, 4 * nth * place)
    return offsets.reinterpret_cast(asc.uint32)


@asc.jit
def job_at(jobs: asc.GlobalAddress, job: int) -> tuple[int, int, int, int]:
    at = 4 * job
    return int_at(jobs, at), int_at(jobs, at + 1), int_at(jobs, at + 2), int_at(jobs, at + 3)


@asc.jit
def sample(j: int, step: float, height: int) -> tuple[int, float]:
    """Output j samples between pixels i and i + 1: return i, and the weight of i + 1."""
    position = (asc.number(j, asc.float32) + 0.5) * step - 0.5
    last = asc.number(height - 1, asc.float32)
    position = position if position > 0.0 else 0.0
    position = position if position < last else last
    i = asc.number(position, asc.int32)
    return i, position - i.cast(asc.float32)  # type: ignore[return-value]
