"""UpsampleNearest2dGrad's layout: one thread for each pixel of one image of dx."""

from opsviz.frozen import frozen
from opsviz.ops.nearest import NearestAxis
from opsviz.tiling.splits import GridStride

DATA_CACHE_BYTES = 128 * 1024


@frozen
class SimtNearest:
    """An item is one (channel, row, column). Its thread serves that pixel in every image."""

    images: int
    channels: int
    rows: NearestAxis
    columns: NearestAxis
    share: int
    """The items a core is meant to get. It decides the number of cores and nothing else."""
    items: GridStride
    """The items that each core really gets."""
    index_bits: int

    def __post_init__(self) -> None:
        self.dx_shape = self.images, self.channels, self.rows.inputs, self.columns.inputs
        self.dy_shape = self.images, self.channels, self.rows.outputs, self.columns.outputs
