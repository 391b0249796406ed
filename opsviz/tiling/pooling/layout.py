"""An AvgPoolGrad call as the tiler sees it, what a tile costs in UB, and the two layouts."""

import math
from typing import NamedTuple

from opsviz.chip import BLOCK_BYTES, REGISTER_BYTES, Chip
from opsviz.frozen import frozen
from opsviz.ops.windows import Windows
from opsviz.tiling.splits import Cut, GridStride, Tiles, ceil_div, round_up
from opsviz.words import say

TEMPLATE_PRIORITY = {"nchw": 0, "nhwc": 3, "simt": 100}
INDEX_TABLE_BYTES = 3072
CACHE_LINE_BYTES = 128
# 16-bit data is gathered with 16-bit indices, which reach 65535 values of 2 bytes.
GATHER_LIMIT_BYTES = 2 * 65535


class Tile(NamedTuple):
    """The sides of a box of dx, in the view (B, H, W, C) that serves both layouts."""

    images: int
    height: int
    width: int
    channels: int

    def __str__(self) -> str:
        return "×".join(map(str, self))


@frozen
class PoolProblem:
    """In NCHW each channel is one more image: `images` is N·C and `channels` is 1."""

    images: int
    rows: Windows
    columns: Windows
    channels: int
    data_format: str
    element_bytes: int

    def __post_init__(self) -> None:
        rows, columns = self.rows, self.columns
        self.shape = Tile(self.images, rows.length, columns.length, self.channels)
        self.dy_shape = self.images, rows.count, columns.count, self.channels
        self.register = REGISTER_BYTES // self.element_bytes
        self.cache_line = CACHE_LINE_BYTES // self.element_bytes
        # Windows this many apart, down and across, share no cell.
        self.phases = ceil_div(rows.size, rows.stride), ceil_div(columns.size, columns.stride)
        self.overlaps = self.phases != (1, 1)
        # With no overlap and no padding, a cut between windows splits none of them.
        self.side_by_side = not self.overlaps and rows.pads == columns.pads == (0, 0)
        # NHWC loads whole registers, so its dy buffer ends with a spare one.
        self._spare_bytes = REGISTER_BYTES if self.data_format == "NHWC" else 0

    def tile_count(self, tile: Tile) -> int:
        return math.prod(map(ceil_div, self.shape, tile))

    def windows_of(self, tile: Tile) -> tuple[int, int]:
        """The most windows, down and across, that can touch a tile wherever it lies."""
        return (
            ceil_div(tile.height + self.rows.size - 1, self.rows.stride),
            ceil_div(tile.width + self.columns.size - 1, self.columns.stride),
        )

    def dx_bytes(self, tile: Tile) -> int:
        """One buffer of sums, which are float32 whatever the dtype."""
        return 4 * self._padded(tile)

    def dy_bytes(self, tile: Tile) -> int:
        box = Tile(tile.images, *self.windows_of(tile), tile.channels)
        return self.element_bytes * self._padded(box) + self._spare_bytes

    def ub_bytes(self, tile: Tile) -> int:
        """Both buffers twice, for double buffering, and the index tables."""
        return 2 * (self.dx_bytes(tile) + self.dy_bytes(tile)) + INDEX_TABLE_BYTES

    def fits(self, tile: Tile, chip: Chip) -> bool:
        return not self.misfit(tile, chip)

    def misfit(self, tile: Tile, chip: Chip) -> str:
        """Why a tile does not fit, or "" if it does."""
        if (need := self.ub_bytes(tile)) > chip.ub_bytes:
            return say(
                "needs {need:,} bytes, more than the {ub_bytes:,} of UB",
                need=need,
                ub_bytes=chip.ub_bytes,
            )
        if self.element_bytes == 2 and self.dy_bytes(tile) - self._spare_bytes > GATHER_LIMIT_BYTES:
            return say("reads more of dy than 16-bit indices can reach")
        return ""

    def _padded(self, box: Tile) -> int:
        """Elements in a box whose innermost axis is padded to whole blocks."""
        block = BLOCK_BYTES // self.element_bytes
        if self.data_format == "NHWC":
            return box.images * box.height * box.width * round_up(box.channels, block)
        return box.images * box.height * round_up(box.width, block)


class Trial(NamedTuple):
    """A tile that decided something in the search. Bisection's other guesses are not kept."""

    rung: int
    tile: Tile
    sentence: str


@frozen
class TiledPool:
    """dx cut into tiles; each core takes one run of consecutive tile numbers."""

    problem: PoolProblem
    tile: Tile
    shares: Cut
    range_check: bool
    trials: tuple[Trial, ...]

    def __post_init__(self) -> None:
        # Upstream numbers tiles in the order (images, channels, height, width).
        self.tiles = Tiles(self.problem.shape, self.tile, order=(0, 3, 1, 2))

    def owner(self, cell: tuple[int, ...]) -> int:
        """The core that writes dx at (b, h, w, c). The coordinates may be arrays."""
        return self.shares.owner(self.tiles.number(cell))


@frozen
class SimtPool:
    """One thread per cell of dx. `trials` is empty if the search was never begun."""

    problem: PoolProblem
    cells: GridStride
    trials: tuple[Trial, ...]

    def owner(self, cell: tuple[int, ...]) -> int:
        """The core that writes dx at (b, h, w, c). The coordinates may be arrays."""
        return self.cells.owner(Tiles(self.problem.shape, (1, 1, 1, 1)).number(cell))


PoolLayout = TiledPool | SimtPool
