"""AvgPoolGrad: a tile reads its halo too, and every read of every thread counts."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from opsviz.kernels.model import Job
from opsviz.kernels.pooling import windows_of_threads
from opsviz.ops.windows import Windows
from opsviz.tiling.plan import Plan
from opsviz.tiling.pooling.layout import PoolLayout, PoolProblem, SimtPool
from opsviz.tiling.splits import ceil_div, numbers


def by_job(plan: Plan[PoolLayout], job: Job, read: int, written: int) -> tuple[int, int]:
    if isinstance(plan.layout, SimtPool):
        _, height, width = windows_of_threads(plan.layout.problem, *job.copy_out["dx"])
        read = sum((height * width).tolist()) * plan.layout.problem.element_bytes
    return read, written


def by_stage(plan: Plan[PoolLayout], loads: np.ndarray) -> Iterator[tuple[Any, Any]]:
    layout, size = plan.layout, plan.layout.problem.element_bytes
    if isinstance(layout, SimtPool):
        yield size * _thread_reads(layout), size * loads
    else:
        axes = zip(axes_of(layout.problem), layout.tile, strict=True)
        reads = layout.tiles.loads(layout.shares, [partial(windows_read, *axis) for axis in axes])
        yield size * reads, size * loads


def axes_of(problem: PoolProblem) -> tuple[Windows, ...]:
    """Along images and channels nothing is pooled, which is to say that windows hold one cell."""
    images, channels = Windows(problem.images, 1, 1), Windows(problem.channels, 1, 1)
    return images, problem.rows, problem.columns, channels


def windows_read(windows: Windows, side: int, pieces: Any) -> Any:
    """Cut an axis into pieces of `side`, and add up the windows that touch the first `pieces`."""
    # This is the sum of end(a piece's last cell) - first(its first cell). To stop a quotient
    # at `count`, subtract the same quotient begun `count` windows later.
    stride, before = windows.stride, windows.pads[0]
    end, first = before + side - 1 + stride, before - windows.size + stride
    ends = _quotients(pieces, side, end, stride)
    too_many = _quotients(pieces, side, end - windows.count * stride, stride)
    return ends - too_many - _quotients(pieces, side, first, stride)


def _thread_reads(layout: SimtPool) -> np.ndarray:
    """Every read of each core's threads. Past about 10¹⁴ a core, the last digits are rounded.

    A cell's reads are a product over the axes, and its thread is a sum over the axes, modulo the
    grid stride. So the threads' reads are a circular convolution, which the FFT does.
    """
    threads = layout.cells.stride
    axes = [axis for axis in axes_of(layout.problem) if axis.length > 1]
    factors, step = np.zeros((len(axes), threads)), 1
    for factor, windows in zip(factors, reversed(axes), strict=True):
        reads = _windows_of_cells(windows, min(windows.length, threads))
        np.add.at(factor, numbers(len(reads)) * step % threads, reads)
        step = step * windows.length % threads
    spectrum = np.fft.rfft(factors).prod(axis=0)
    cores = np.fft.irfft(spectrum, threads).reshape(layout.cells.count, -1)
    return np.array([round(reads) for reads in cores.sum(axis=1).tolist()], object)


def _windows_of_cells(windows: Windows, period: int) -> np.ndarray:
    """How many windows hold each cell, with cells that are `period` apart added together."""
    # The number rises by 1 where a window starts, and falls by 1 where one stops.
    cut_before, whole_after = int(windows.end(-1)), int(windows.first(windows.length))
    starts = windows.start(cut_before), windows.count - cut_before
    stops = windows.start(0) + windows.size, min(whole_after, windows.count)
    changes = _marks(*starts, windows.stride, period) - _marks(*stops, windows.stride, period)
    changes[windows.length % period] -= windows.count - stops[1]
    heights = np.cumsum(changes)  # right but for a constant, which the total decides
    return heights + (windows_read(windows, 1, windows.length) - heights.sum()) / period


def _marks(first: int, count: int, step: int, period: int) -> np.ndarray:
    """How often `count` marks, `step` apart, fall on each place of a circle."""
    marks = numbers(min(count, period))
    places = (first % period + step % period * marks) % period
    return np.bincount(places, count // period + (marks < count % period), period).astype(float)


def _quotients(count: Any, step: int, start: int, divisor: int) -> Any:
    """The sum of max(0, (start + n * step) // divisor) for n < count, by Euclid's algorithm."""
    negative = max(0, ceil_div(-start, step))
    count, offset, total = (count - negative) * (count > negative), start + negative * step, 0
    while divisor:
        total += count * (count - 1) // 2 * (step // divisor) + count * (offset // divisor)
        top = step % divisor * count + offset % divisor
        count, offset, step, divisor = top // divisor, top % divisor, divisor, step % divisor
    return total
