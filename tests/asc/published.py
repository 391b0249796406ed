"""Huawei's published A2 measurements, and our own kernels that do the same work.

The figures are the "Task Duration" of three samples in asc-devkit (0da921b91aeb), under
examples/01_simd_cpp_api/05_best_practices. Their sizes are too large to trace. So we trace two
small sizes, and follow the line through them.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from opsviz import asc, kernels
from opsviz.asc.lib import host
from opsviz.helpers import in_gm


@asc.jit
def add(x, y, z, n, tile, buffers: asc.ConstExpr[int], scalar: asc.ConstExpr[bool]):
    pipe = asc.TPipe()
    qx, qy = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECIN, 1)
    qz = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(qx, buffers, 2 * tile)
    pipe.init_buffer(qy, buffers, 2 * tile)
    pipe.init_buffer(qz, buffers, 2 * tile)
    for at in range(asc.get_block_idx() * tile, n, asc.get_block_num() * tile):
        a, b = qx.alloc_tensor(x.dtype), qy.alloc_tensor(x.dtype)
        asc.data_copy(a, in_gm(x + at), tile)
        asc.data_copy(b, in_gm(y + at), tile)
        qx.enque(a)
        qy.enque(b)
        a, b, c = qx.deque(x.dtype), qy.deque(x.dtype), qz.alloc_tensor(x.dtype)
        if scalar:
            for i in range(tile):
                c.set_value(i, a.get_value(i).cast(asc.float32) + b.get_value(i))
        else:
            asc.add(c, a, b, tile)
        qx.free_tensor(a)
        qy.free_tensor(b)
        qz.enque(c)
        c = qz.deque(x.dtype)
        asc.data_copy(in_gm(z + at), c, tile)
        qz.free_tensor(c)


@asc.jit
def load(x, copies, rows, columns, pitch):
    """Huawei's loads all land in one place. Ours take turns, or they would be an overlap."""
    places = 65536 // (rows * columns)
    ub = asc.LocalTensor(asc.float16, asc.TPosition.VECIN, 0, 65536)
    params = asc.DataCopyExtParams(rows, 2 * columns, 2 * (pitch - columns))
    for i in range(copies):
        if i % places == 0:
            asc.pipe_barrier(asc.PipeID.PIPE_MTE2)
        to = ub[i % places * rows * columns :]
        asc.data_copy_pad(to, in_gm(x), params, asc.DataCopyPadExtParams(asc.float16))


@asc.jit(matmul_cube_only=True)
def product(a, b, c, tiling, tiles):
    nd = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float16)
    matmul = asc.adv.Matmul(nd, nd, nd)
    asc.adv.register_matmul(asc.TPipe(), c, matmul, tiling)
    for _ in range(tiles):
        matmul.set_tensor_a(in_gm(a))
        matmul.set_tensor_b(in_gm(b))
        matmul.iterate_all(in_gm(c + asc.get_block_idx() * tiling.m * tiling.n))
    matmul.end()


def adding(cores, tile, buffers, scalar, turns):
    x, y, z = np.zeros((3, cores * tile * turns), np.float16)
    return kernels.trace(add, x, y, z, len(x), tile, buffers, scalar, cores=cores)


def loading(rows, columns, pitch, turns):
    x = np.zeros(rows * pitch, np.float16)
    return kernels.trace(load, x, turns, rows, columns, pitch, cores=48)


def multiplying(cores, m, n, turns):
    """One base tile of the sample, but for a K of 512 times `turns` in place of its 8,192."""
    tiler, tiling, k = (
        host.MultiCoreMatmulTiling(host.get_ascendc_platform()),
        asc.adv.TCubeTiling(),
        512 * turns,
    )
    tiler.set_dim(1)
    tiler.set_shape(m, n, k)
    tiler.get_tiling(tiling)
    a, b, c = (np.zeros(shape, np.float16) for shape in ((m, k), (k, n), (cores, m, n)))
    return kernels.trace(product, a, b, c, tiling, 1, cores=cores)


class Measured(NamedTuple):
    microseconds: float
    trace: Callable[[int], kernels.Trace]  # of so many turns
    small: tuple[int, int]
    turns: float  # at the real size
    times: float = 1  # how often a core does all that


def add_case(microseconds, cores, tile, buffers=1, scalar=False):
    small = (1, 2) if scalar else (4, 8)
    trace = partial(adding, cores, tile, buffers, scalar)
    return Measured(microseconds, trace, small, 8192**2 / cores / tile)


def load_case(microseconds, rows, columns, pitch=12288):
    small = (4, 8) if rows > 1 else (32, 64)
    trace = partial(loading, rows, columns, pitch)
    return Measured(microseconds, trace, small, 12288**2 / 48 / rows / columns)


def product_case(microseconds, cores, base, single):
    tiles = -(-single[0] // base[0]) * single[1] / base[1]
    return Measured(microseconds, partial(multiplying, cores, *base), (1, 2), 16, tiles)


MEASURED = {
    "add, scalar loop": add_case(1_239_689.1, 1, 4096, scalar=True),
    "add, one core": add_case(6909.6, 1, 4096),
    "add, 48 cores": add_case(306.58, 48, 4096),
    "add, tiles of 16,384": add_case(268.5, 48, 16384),
    "add, two buffers": add_case(264.02, 48, 16320, buffers=2),
    "load, 128 bytes a copy": load_case(564.84, 1, 64),
    "load, 64 rows of 128 bytes": load_case(233.54, 64, 64),
    "load, 64 rows of 2 KiB": load_case(215.82, 64, 1024),
    "load, the same unaligned": load_case(275.3, 64, 1024, 12287),
    "matmul, tiles of 64×64": product_case(759_363.98, 1, (64, 64), (8192, 8192)),
    "matmul, tiles of 128×256": product_case(249_467.08, 1, (128, 256), (8192, 8192)),
    "matmul, 2×12 cores": product_case(12_541.22, 24, (128, 256), (4096, 683)),
    "matmul, 4×6 cores": product_case(12_283.84, 24, (128, 256), (2048, 1536)),
}


def estimated(case):
    one, other = map(case.trace, case.small)
    assert not one.faults
    slope = (other.microseconds - one.microseconds) / (case.small[1] - case.small[0])
    work = one.estimate.work + slope * (case.turns - case.small[0])
    return one.estimate.launch + case.times * work
