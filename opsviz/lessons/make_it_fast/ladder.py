"""Huawei's measurements of one add on an Atlas A2, and our kernel for the same work.

The times are the "Task Duration" of the sample add_high_performance, in asc-devkit (0da921b91aeb).
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from opsviz import asc, kernels
from opsviz.asc.kernel import Kernel
from opsviz.exercises.slips import edited
from opsviz.helpers import in_gm
from opsviz.lessons.make_it_fast.solutions import fetch, send
from opsviz.words import later, say

ELEMENTS = 8192**2
MEASURED = {
    later("a scalar loop"): 1_239_689.1,
    later("a vector call"): 6909.6,
    later("48 cores"): 306.58,
    later("larger tiles"): 268.5,
    later("two buffers"): 264.02,
    later("reading past L2"): 187.68,
    later("no bank conflicts"): 184.52,
}


def title(rung: str) -> str:
    return say(rung)


class Rung(NamedTuple):
    cores: int
    tile: int
    buffers: int


# Huawei's last tile is 16,384. Six such buffers are 256 bytes more than a TPipe hands out.
RUNGS = {
    "a vector call": Rung(1, 4096, 1),
    "48 cores": Rung(48, 4096, 1),
    "larger tiles": Rung(48, 16384, 1),
    "two buffers": Rung(48, 16320, 2),
}


@asc.jit
def add(
    x: asc.GlobalAddress,
    w: asc.GlobalAddress,
    y: asc.GlobalAddress,
    n: int,
    tile: int,
    buffers: asc.ConstExpr[int],  # type: ignore[type-arg]
) -> None:
    pipe, y_queue = asc.TPipe(), asc.TQue(asc.TPosition.VECOUT, 1)
    x_queue, w_queue = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECIN, 1)
    pipe.init_buffer(x_queue, buffers, 2 * tile)
    pipe.init_buffer(w_queue, buffers, 2 * tile)
    pipe.init_buffer(y_queue, buffers, 2 * tile)
    for at in range(asc.get_block_idx() * tile, n, asc.get_block_num() * tile):
        fetch(x_queue, in_gm(x + at), tile)
        fetch(w_queue, in_gm(w + at), tile)
        x_ub, w_ub = x_queue.deque(asc.float16), w_queue.deque(asc.float16)
        y_ub = y_queue.alloc_tensor(asc.float16)
        asc.add(y_ub, x_ub, w_ub, tile)
        x_queue.free_tensor(x_ub)
        w_queue.free_tensor(w_ub)
        y_queue.enque(y_ub)
        send(in_gm(y + at), y_queue, tile)


def run(cores: int, tile: int, buffers: int, turns: int, kernel: Kernel = add) -> kernels.Trace:
    x, w, y = np.zeros((3, cores * tile * turns), np.float16)
    return kernels.trace(kernel, x, w, y, len(x), tile, buffers, cores=cores)


def full_size(cores: int, tile: int, buffers: int) -> float:
    short, long = (run(cores, tile, buffers, turns).microseconds for turns in (2, 4))
    return short + (long - short) / 2 * (ELEMENTS / (cores * tile) - 2)


@cache
def estimated() -> dict[str, float]:
    total = "x_ub.get_value(i).cast(asc.float32) + w_ub.get_value(i)"
    loop = f"for i in range(tile): y_ub.set_value(i, {total})"
    one_tile = run(1, 4096, 1, 1, edited(add, "asc.add(y_ub, x_ub, w_ub, tile)", loop))
    scalar = one_tile.estimate.work * ELEMENTS / 4096
    return {"a scalar loop": scalar} | {name: full_size(*rung) for name, rung in RUNGS.items()}
