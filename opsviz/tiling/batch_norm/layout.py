"""A BatchNormGradV3 call as the tiler sees it, and the three ways its work is laid out."""

import math
from typing import NamedTuple

from opsviz.chip import BLOCK_BYTES, REGISTER_BYTES
from opsviz.frozen import frozen
from opsviz.tiling.splits import (
    BigAndSmall,
    Box,
    Cut,
    GridStride,
    Tiles,
    ceil_div,
    length,
    round_up,
)

CHUNK_ROWS = 64
"""When R0 = 1, the kernels sum this many rows at a time."""
FLOAT32_BLOCK = BLOCK_BYTES // 4
CHUNK_BYTES = {4: 20, 2: 16}
"""When R0 > 1, the UB for an element of stage 0: dy and x twice, and float32 work copies."""


class Sides(NamedTuple):
    """The sides of a box in the view (R1, A, R0). A run is one channel's part of one row."""

    rows: int
    channels: int
    run: int

    def __str__(self) -> str:
        return "×".join(map(str, self))


@frozen
class NormProblem:
    """`rows`, `channels` and `run` are R1, A and R0."""

    rows: int
    channels: int
    run: int
    element_bytes: int
    weight_bytes: int

    def __post_init__(self) -> None:
        self.shape = Sides(self.rows, self.channels, self.run)
        self.values_per_channel = self.rows * self.run
        self.block = BLOCK_BYTES // self.element_bytes
        self.register = REGISTER_BYTES // self.element_bytes


@frozen
class WholeChannels:
    """Each core owns some channels from end to end, so cores never meet."""

    problem: NormProblem
    shares: Cut | BigAndSmall
    """The channels of each core."""
    passes: int
    """How often a core reads dy and x: 1 if they stay in UB between the sums and dx, else 2."""

    def box(self, core: int) -> Box:
        return range(self.problem.rows), self.shares.piece(core), range(self.problem.run)


@frozen
class SplitRows:
    """Each core owns some rows of every channel, so the cores must meet to finish the sums."""

    problem: NormProblem
    shares: Cut
    """The rows of each core."""
    chunk: Sides
    """What stage 0 holds in UB at once."""
    combine: GridStride
    """The channels that each core totals in stage 1."""
    dx_tile: Sides
    """What stage 2 holds in UB at once, unless `fused`."""
    table_width: int
    """The workspace holds two float32 tables, dbias then dweight, with a row for each core."""
    fused: bool = False
    """dy and x stay in UB from stage 0 to stage 2."""

    def __post_init__(self) -> None:
        self.passes = 1 if self.fused else 2
        self.table_bytes = 4 * self.shares.count * self.table_width
        # With a single tile of channels, mean and rstd stay in UB too.
        vectors = ["mean", "rstd"] if self.dx_tile.channels >= self.problem.channels else []
        self.kept = ("dy", "x", *vectors) if self.fused else ()

    def box(self, core: int) -> Box:
        return self.shares.piece(core), range(self.problem.channels), range(self.problem.run)

    def chunk_count(self, core: int) -> int:
        """The chunks that one core folds into each of its partial sums."""
        own = length(self.shares.piece(core)), self.problem.run
        return Tiles(own, (self.chunk.rows, self.chunk.run)).count

    def stage0_bytes(self, caches: int = 2) -> int:
        """When R0 > 1, the UB that stage 0 allocates: a chunk, 8 vectors and the caches."""
        slots = fold_width(self.chunk_count(0)).bit_length()
        vector = 4 * round_up(self.chunk.channels, FLOAT32_BLOCK)
        chunk = math.prod(self.chunk) * CHUNK_BYTES[self.problem.element_bytes]
        return chunk + vector * (8 + caches * slots)


@frozen
class InferenceTiles:
    """Inference has no sums, so any core can take any tile. One channel is seen as (1, 1, M)."""

    problem: NormProblem
    tile: Sides
    cores: int
    passes = 1

    def __post_init__(self) -> None:
        # Upstream numbers tiles in the order (A, R1, R0). A group of them has the same channels.
        self.tiles = Tiles(self.problem.shape, self.tile, order=(1, 0, 2))
        self.group = self.tiles.count // self.tiles.cuts[1].count
        self.shares = Cut(self.tiles.count, ceil_div(self.tiles.count, self.cores))

    def copies_vectors(self, number: int) -> bool:
        """They have two buffers, so the first two tiles of a core or of a group copy them."""
        return min(number % self.shares.size, number % self.group) < 2


NormLayout = WholeChannels | SplitRows | InferenceTiles


def power_of_two_below(count: int) -> int:
    """The largest power of two strictly below `count`, or 0 if there is none."""
    return 1 << (count - 1).bit_length() >> 1


def fold_width(chunks: int) -> int:
    """The values left after the fold has added the later chunks onto the earlier ones."""
    return max(1, power_of_two_below(chunks))
