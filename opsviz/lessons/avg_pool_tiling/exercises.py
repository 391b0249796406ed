"""Lesson 06: what AvgPoolGrad's tiles read, cost and leave idle."""

import math
from collections.abc import Iterator

import numpy as np

from opsviz.exercises.attempt import Case
from opsviz.exercises.checker import Exercise, register
from opsviz.exercises.slips import edited
from opsviz.ops import Windows
from opsviz.tiling.pooling.layout import PoolProblem, Tile
from opsviz.tiling.splits import round_up


def dy_reads(problem: PoolProblem, tile: Tile) -> int:
    total = problem.images * problem.channels
    for windows, side in ((problem.rows, tile.height), (problem.columns, tile.width)):
        starts = range(0, windows.length, side)
        runs = [range(start, min(start + side, windows.length)) for start in starts]
        total *= sum(len(windows.touching(run)) for run in runs)
    return total


def _cuts(rng: np.random.Generator) -> Iterator[Case]:
    for shape, tile, down, across, padding in [
        ((1, 6, 4, 1), (1, 3, 4, 1), (3, 1), (3, 1), "SAME"),
        ((1, 6, 7, 1), (1, 4, 3, 1), (3, 1), (3, 1), "SAME"),
        ((3, 5, 8, 2), (1, 2, 3, 2), (2, 2), (2, 2), "VALID"),
        ((5, 9, 7, 6), (2, 9, 2, 4), (3, 2), (4, 1), "SAME"),
        ((2, 10, 11, 3), (1, 1, 4, 3), (1, 3), (5, 2), "VALID"),
        (rng.integers(8, 20, 4).tolist(), rng.integers(2, 7, 4).tolist(), (5, 2), (3, 2), "SAME"),
    ]:
        images, height, width, channels = shape
        rows, columns = Windows(height, *down, padding), Windows(width, *across, padding)
        problem = PoolProblem(images, rows, columns, channels, "NHWC", 4)
        yield {"problem": problem, "tile": Tile(*tile)}


register(
    Exercise(
        "pool_dy_reads",
        reference=dy_reads,
        cases=_cuts,
        hints=[
            "Start with one axis: cut it into runs, and add up `len(windows.touching(run))`.",
            "Every run of rows meets every run of columns, so the two sums multiply.",
            "Images and channels have no windows. However they are cut, each is read once.",
        ],
        explanation=(
            "A tile reads (its rows of dy) × (its columns of dy) for each image and channel. "
            "Summed over all tiles, that is the product of one sum for each axis. Only cuts in "
            "height and width can make it larger than dy."
        ),
        mistakes={
            "That is the size of dy. A window that crosses a cut is read on both sides of it.": (
                lambda problem, tile: math.prod(problem.dy_shape)
            ),
            "The cuts in height are counted, but not those in width.": (
                lambda problem, tile: dy_reads(problem, tile._replace(width=problem.shape.width))
            ),
            "`windows_of` is the most that a tile can read. Count what each one does read.": (
                lambda problem, tile: (
                    problem.tile_count(tile)
                    * math.prod((tile.images, *problem.windows_of(tile), tile.channels))
                )
            ),
            "That is one channel of one image. All of them are read.": (
                lambda problem, tile: dy_reads(problem, tile) // problem.images // problem.channels
            ),
        },
    )
)


def nchw_ub_bytes(problem: PoolProblem, tile: Tile) -> int:
    block = 32 // problem.element_bytes
    down, across = problem.windows_of(tile)
    dx_bytes = 4 * tile.images * tile.height * round_up(tile.width, block)
    dy_bytes = problem.element_bytes * tile.images * down * round_up(across, block)
    return 2 * (dx_bytes + dy_bytes) + 3072


NARROW_SUMS = "dx_bytes = 4", "dx_bytes = problem.element_bytes"
PACKED_ROWS = "tile.images * down * round_up(", "round_up(tile.images * down * "


def _nchw_tiles(rng: np.random.Generator) -> Iterator[Case]:
    rows, columns = Windows(40, 3, 1, "SAME"), Windows(50, 3, 2, "SAME")
    drawn = rng.integers(1, (6, 40, 50), (5, 3)).tolist()
    for images, height, width in [(1, 2, 8), (1, 1, 30), *drawn]:
        for element_bytes in (4, 2):
            problem = PoolProblem(6, rows, columns, 1, "NCHW", element_bytes)
            yield {"problem": problem, "tile": Tile(images, height, width, 1)}


register(
    Exercise(
        "nchw_ub_bytes",
        reference=nchw_ub_bytes,
        cases=_nchw_tiles,
        starter=edited(nchw_ub_bytes, *NARROW_SUMS, *PACKED_ROWS),
        hints=[
            "Compare how the two buffers are rounded. What must start on a block boundary?",
            "The other fault shows only with 16-bit data. In which dtype are the sums kept?",
        ],
        explanation=(
            "Every row is padded to whole blocks, in dy as in dx, so rounding the total once is "
            "too little. And the dx buffer holds float32 sums, 4 bytes each, whatever the dtype. "
            "Both faults ask for too little UB, so a tile that seems to fit would overrun it."
        ),
        mistakes={
            "float32 is right now. With 16-bit data, the sums in dx still take 4 bytes each.": (
                edited(nchw_ub_bytes, *NARROW_SUMS)
            ),
            "Upstream pads the rows of dx to `block` elements too: 16 for 16-bit data.": (
                edited(nchw_ub_bytes, "tile.width, block", "tile.width, 8")
            ),
            "dx is right now. But each row of dy must be padded, not only the whole buffer.": (
                edited(nchw_ub_bytes, *PACKED_ROWS)
            ),
        },
    )
)

register(
    Exercise(
        "pool_200_images",
        reference=(3, 34, 6),
        parts=["the images in a tile", "the working cores", "the busiest core's images"],
        hints=[
            "The search begins with 4 images a tile. How many tiles is that? Are they enough?",
            "Three images a tile make 67 tiles. Now deal them to 64 cores in equal shares.",
        ],
        explanation=(
            "Four images a tile make 50 tiles, too few. Three make 67, so each core takes 2 tiles "
            "and 34 cores are enough. The busiest has 6 images; the rejected tile would have given "
            "it 4."
        ),
        mistakes={
            "That would be a better plan, but 50 tiles are fewer than 64, so it is rejected.": (
                (4, 50, 4)
            ),
            "The tile is right. But equal shares give every core 2 tiles until none are left.": (
                (3, 64, 6)
            ),
            "That tile is good, but the search takes the largest good one.": (2, 50, 4),
            "The busiest core has 2 tiles. How many images is that?": (3, 34, 2),
            "There are 67 tiles, but only 64 cores. Some core must take two.": (3, 67, 3),
            "67 tiles in pairs need one more core for the odd tile.": (3, 33, 6),
        },
    )
)
