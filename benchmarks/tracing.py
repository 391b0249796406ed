"""`kernels.trace` beside triton-viz's tracer, on one vector add; and how it grows.

    python3 -m venv /some/folder
    /some/folder/bin/pip install numpy torch triton==3.6.0 triton-viz==3.0
    python -m benchmarks.tracing /some/folder/bin/python

The two take turns, and each time is the processor time of its own process.
"""

import statistics
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np

from opsviz import asc, kernels

CASES = ((16_384, 128), (2**20, 4096))
TURNS, CORES = 21, 8


@asc.jit
def add(
    x: asc.GlobalAddress, y: asc.GlobalAddress, z: asc.GlobalAddress, n: int, tile: int
) -> None:
    gx, gy, gz = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    gx.set_global_buffer(x)
    gy.set_global_buffer(y)
    gz.set_global_buffer(z)
    pipe = asc.TPipe()
    qx, qy = asc.TQue(asc.TPosition.VECIN, 2), asc.TQue(asc.TPosition.VECIN, 2)
    qz = asc.TQue(asc.TPosition.VECOUT, 2)
    pipe.init_buffer(qx, 2, tile * 4)
    pipe.init_buffer(qy, 2, tile * 4)
    pipe.init_buffer(qz, 2, tile * 4)
    for at in range(asc.get_block_idx() * tile, n, asc.get_block_num() * tile):
        a, b = qx.alloc_tensor(x.dtype), qy.alloc_tensor(x.dtype)
        asc.data_copy(a, gx[at:], tile)
        asc.data_copy(b, gy[at:], tile)
        qx.enque(a)
        qy.enque(b)
        a, b, c = qx.deque(x.dtype), qy.deque(x.dtype), qz.alloc_tensor(x.dtype)
        asc.add(c, a, b, tile)
        qz.enque(c)
        qx.free_tensor(a)
        qy.free_tensor(b)
        c = qz.deque(x.dtype)
        asc.data_copy(gz[at:], c, tile)
        qz.free_tensor(c)


def ours(n: int, tile: int, cores: int = CORES) -> float:
    x, y, z = np.random.default_rng(0).random((3, n), np.float32)
    start = time.process_time()
    trace = kernels.trace(add, x, y, z, n, tile, cores=cores)
    seconds = time.process_time() - start
    assert not trace.faults and np.array_equal(z, x + y)
    return 1000 * seconds


def compare(python: str) -> None:
    command = [python, "-I", Path(__file__).with_name("triton_add.py")]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as rival:

        def theirs(n: int, tile: int) -> float:
            print(n, tile, file=rival.stdin, flush=True)
            return float(rival.stdout.readline())

        for n, tile in CASES:
            turns = [(ours(n, tile), ours(n, tile, 48), theirs(n, tile)) for _ in range(TURNS + 1)]
            few, many, other = map(statistics.median, zip(*turns[1:], strict=True))
            print(
                f"{n:,} in tiles of {tile:,}: triton-viz {other:.0f} ms; "
                f"{few:.0f} ms on {CORES} cores ({other / few:.1f} times as fast), "
                f"{many:.0f} ms on 48 ({other / many:.1f})"
            )


def growth() -> None:
    for n, tile in CASES:
        ratio = statistics.median(ours(10 * n, tile) / ours(n, tile) for _ in range(TURNS))
        print(f"ten times {n:,} in tiles of {tile:,}: {ratio:.1f} times as long")
    n, tile = CASES[-1]
    x, y, z = np.ones((3, n), np.float32)
    tracemalloc.start()
    kernels.trace(add, x, y, z, n, tile, cores=48)
    print(f"the large trace's peak: {tracemalloc.get_traced_memory()[1] / 2**20:.1f} MiB")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        compare(sys.argv[1])
    growth()
