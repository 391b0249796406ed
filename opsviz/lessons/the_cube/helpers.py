"""What lesson 26's kernels call. The notebook shows `new_cube`, and imports the rest from here."""

from opsviz import asc
from opsviz.helpers import copy_out, in_gm, wait  # noqa: F401

STRIP = 16
LINE = 16  # A row of a job table fills a cache line, so no two cores share one.


@asc.jit
def new_cube(
    pipe: asc.TPipe, system: asc.GlobalAddress, tiles: asc.adv.TCubeTiling
) -> asc.adv.Matmul:
    matrix = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float32, is_trans=True)
    cube = asc.adv.Matmul(a=matrix, b=matrix, c=matrix)
    asc.adv.register_matmul(pipe, system, cube, tiles)
    return cube


@asc.jit
def floats(pipe: asc.TPipe, count: int) -> asc.LocalTensor:
    floats_buf = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(floats_buf, 4 * count)
    return floats_buf.get(asc.float32)


@asc.jit
def count_from(pixels: asc.LocalTensor, start: int) -> None:
    """The numbers of a strip's 16 pixels."""
    wait()
    for i in range(STRIP):
        pixels.set_value(i, asc.number(start + i, asc.float32))
    wait()


@asc.jit
def position(j: int, inputs: int, outputs: int) -> float:
    """Where output j samples when the edges meet, kept between the first and last pixel."""
    step = asc.number(inputs, asc.float32) / asc.number(outputs, asc.float32)
    at, last = (asc.number(j, asc.float32) + 0.5) * step - 0.5, asc.number(inputs - 1, asc.float32)
    at = at if at > 0.0 else 0.0
    return at if at < last else last  # type: ignore[return-value]


@asc.jit
def send_weights(
    slot: asc.GlobalTensor,
    work: asc.LocalTensor,
    start: int,
    first: int,
    depth: int,
    inputs: int,
    outputs: int,
) -> None:
    """Puzzle 3, as a helper. `work` has room for `depth + 1` rows of 16."""
    w_ub, count = work[STRIP:], depth * STRIP
    count_from(work, start)
    for row in range(depth):
        asc.adds(w_ub[row * STRIP :], work, 0 - position(first + row, inputs, outputs), STRIP)
    asc.abs(w_ub, w_ub, count)
    asc.muls(w_ub, w_ub, -1.0, count)
    asc.adds(w_ub, w_ub, 1.0, count)
    asc.relu(w_ub, w_ub, count)
    copy_out(slot, w_ub, count)


@asc.jit
def table_row(jobs: asc.GlobalAddress, number: int) -> asc.GlobalTensor:
    """pyasc compiles `in_gm` for one dtype, and this table holds int32."""
    row = asc.GlobalTensor()
    row.set_global_buffer(jobs + number * LINE)
    return row


@asc.jit
def my_jobs(jobs: asc.GlobalAddress) -> tuple[int, int]:
    """The rows of the table that are this vector core's."""
    row = table_row(jobs, asc.get_block_idx())
    return row.get_value(0), row.get_value(1)


@asc.jit
def job_at(jobs: asc.GlobalAddress, job: int) -> tuple[int, int, int, int, int, int]:
    """The start and the length of the strip, of its rows or planes, and of its reach."""
    row = table_row(jobs, job)
    start, pixels = row.get_value(0), row.get_value(1)
    top, units = row.get_value(2), row.get_value(3)
    return start, pixels, top, units, row.get_value(4), row.get_value(5)
