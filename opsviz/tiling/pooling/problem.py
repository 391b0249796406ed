"""An AvgPoolGrad call as the tiler sees it, and what a tile of it costs in UB."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from opsviz.chip import BLOCK_BYTES, REGISTER_BYTES, Chip
from opsviz.ops.windows import Windows
from opsviz.tiling.splits import ceil_div, round_up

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


@dataclass(frozen=True)
class PoolProblem:
    """In NCHW each channel is one more image: `images` is N·C and `channels` is 1."""

    images: int
    rows: Windows
    columns: Windows
    channels: int
    data_format: str
    element_bytes: int

    @property
    def shape(self) -> Tile:
        return Tile(self.images, self.rows.length, self.columns.length, self.channels)

    @property
    def dy_shape(self) -> tuple[int, int, int, int]:
        return self.images, self.rows.count, self.columns.count, self.channels

    @property
    def register(self) -> int:
        return REGISTER_BYTES // self.element_bytes

    @property
    def cache_line(self) -> int:
        return CACHE_LINE_BYTES // self.element_bytes

    @property
    def phases(self) -> tuple[int, int]:
        """Windows this many apart, down and across, share no cell."""
        rows, columns = self.rows, self.columns
        return ceil_div(rows.size, rows.stride), ceil_div(columns.size, columns.stride)

    @property
    def overlaps(self) -> bool:
        return self.phases != (1, 1)

    @property
    def clean(self) -> bool:
        """No overlap and no padding, so a cut between windows splits none of them."""
        return not self.overlaps and self.rows.pads == self.columns.pads == (0, 0)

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
        gathered = self.dy_bytes(tile) - self._spare_bytes
        reachable = self.element_bytes == 4 or gathered <= GATHER_LIMIT_BYTES
        return reachable and self.ub_bytes(tile) <= chip.ub_bytes

    @property
    def _spare_bytes(self) -> int:
        """NHWC loads whole registers, so its dy buffer ends with a spare one."""
        return REGISTER_BYTES if self.data_format == "NHWC" else 0

    def _padded(self, box: Tile) -> int:
        """Elements in a box whose innermost axis is padded to whole blocks."""
        block = BLOCK_BYTES // self.element_bytes
        if self.data_format == "NHWC":
            return box.images * box.height * box.width * round_up(box.channels, block)
        return box.images * box.height * round_up(box.width, block)
