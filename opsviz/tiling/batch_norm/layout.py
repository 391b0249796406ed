"""A BatchNormGradV3 call as the tiler sees it, and the three ways its work is laid out."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from opsviz.chip import BLOCK_BYTES, REGISTER_BYTES
from opsviz.tiling.splits import BigAndSmall, Box, Cut, GridStride, Tiles, ceil_div, round_up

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


@dataclass(frozen=True)
class NormProblem:
    """`rows`, `channels` and `run` are R1, A and R0."""

    rows: int
    channels: int
    run: int
    element_bytes: int
    weight_bytes: int

    @property
    def shape(self) -> Sides:
        return Sides(self.rows, self.channels, self.run)

    @property
    def values_per_channel(self) -> int:
        return self.rows * self.run

    @property
    def block(self) -> int:
        return BLOCK_BYTES // self.element_bytes

    @property
    def register(self) -> int:
        return REGISTER_BYTES // self.element_bytes


@dataclass(frozen=True)
class WholeChannels:
    """Each core owns some channels from end to end, so cores never meet."""

    problem: NormProblem
    shares: Cut | BigAndSmall
    """The channels of each core."""
    passes: int
    """How often a core reads dy and x: 1 if they stay in UB between the sums and dx, else 2."""

    def box(self, core: int) -> Box:
        return range(self.problem.rows), self.shares.piece(core), range(self.problem.run)


@dataclass(frozen=True)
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

    @property
    def passes(self) -> int:
        return 1 if self.fused else 2

    @property
    def kept(self) -> tuple[str, ...]:
        """What stays in UB for stage 2. With a single tile of channels, mean and rstd do too."""
        one_tile = self.dx_tile.channels >= self.problem.channels
        return ("dy", "x", "mean", "rstd")[: 4 if one_tile else 2] if self.fused else ()

    @property
    def table_bytes(self) -> int:
        return 4 * self.shares.count * self.table_width

    def box(self, core: int) -> Box:
        return self.shares.piece(core), range(self.problem.channels), range(self.problem.run)

    def chunk_count(self, core: int) -> int:
        """The chunks that one core folds into each of its partial sums."""
        own = len(self.shares.piece(core)), self.problem.run
        return Tiles(own, (self.chunk.rows, self.chunk.run)).count

    def stage0_bytes(self, caches: int = 2) -> int:
        """When R0 > 1, the UB that stage 0 allocates: a chunk, 8 vectors and the caches."""
        slots = fold_width(self.chunk_count(0)).bit_length()
        vector = 4 * round_up(self.chunk.channels, FLOAT32_BLOCK)
        chunk = math.prod(self.chunk) * CHUNK_BYTES[self.problem.element_bytes]
        return chunk + vector * (8 + caches * slots)


@dataclass(frozen=True)
class InferenceTiles:
    """Inference has no sums, so any core can take any tile. One channel is seen as (1, 1, M)."""

    problem: NormProblem
    tile: Sides
    cores: int
    passes = 1

    @cached_property
    def tiles(self) -> Tiles:
        """Upstream numbers tiles in the order (A, R1, R0)."""
        return Tiles(self.problem.shape, self.tile, order=(1, 0, 2))

    @cached_property
    def shares(self) -> Cut:
        """The tile numbers of each core."""
        return Cut(self.tiles.count, ceil_div(self.tiles.count, self.cores))

    @property
    def group(self) -> int:
        """This many tiles in a row have the same channels."""
        return self.tiles.count // self.tiles.cuts[1].count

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
