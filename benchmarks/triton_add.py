"""The other side of tracing.py, run in triton-viz's environment: 'n tile' in, milliseconds out."""

import sys
import time

import torch
import triton
import triton.language as tl
import triton_viz


@triton_viz.trace("tracer")
@triton.jit
def add(x: tl.tensor, y: tl.tensor, z: tl.tensor, tile: tl.constexpr) -> None:
    at = tl.program_id(0) * tile + tl.arange(0, tile)
    tl.store(z + at, tl.load(x + at) + tl.load(y + at))


for line in sys.stdin:
    n, tile = map(int, line.split())
    x, y, z = torch.rand(n), torch.rand(n), torch.zeros(n)
    triton_viz.clear()
    start = time.process_time()
    add[(n // tile,)](x, y, z, tile)
    seconds = time.process_time() - start
    assert torch.equal(z, x + y)
    print(1000 * seconds, flush=True)
