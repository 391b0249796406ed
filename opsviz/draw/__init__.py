"""Plain data in, a picture out. Nothing here knows an operator."""

from opsviz.draw import palette
from opsviz.draw.bars import buffer_bar, timeline
from opsviz.draw.charts import chart
from opsviz.draw.cores import NOBODY, box_map, core_tag, load_bars, owner_boxes
from opsviz.draw.figure import Figure, Key
from opsviz.draw.grid import Grid, grid
from opsviz.draw.layout import (
    HATCH,
    PAGE_WIDTH,
    add_title,
    arrow,
    column,
    headline,
    legend,
    paragraph,
    row,
)
from opsviz.draw.panels import callout, chain, table
from opsviz.draw.picture import Picture
from opsviz.draw.raster import show_images
from opsviz.draw.sample import sample_image
from opsviz.draw.tensors import show
from opsviz.draw.text import fraction, number
from opsviz.draw.traffic import byte_size, show_traffic, traffic_bars, traffic_per_core

__all__ = [
    "HATCH",
    "NOBODY",
    "PAGE_WIDTH",
    "Figure",
    "Grid",
    "Key",
    "Picture",
    "add_title",
    "arrow",
    "box_map",
    "buffer_bar",
    "byte_size",
    "callout",
    "chain",
    "chart",
    "column",
    "core_tag",
    "fraction",
    "grid",
    "headline",
    "legend",
    "load_bars",
    "number",
    "owner_boxes",
    "palette",
    "paragraph",
    "row",
    "sample_image",
    "show",
    "show_images",
    "show_traffic",
    "table",
    "timeline",
    "traffic_bars",
    "traffic_per_core",
]
