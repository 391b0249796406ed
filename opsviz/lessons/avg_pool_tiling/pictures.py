"""Lesson 06: the still pictures."""

import numpy as np

from opsviz import draw, kernels, tiling
from opsviz.chip import Chip
from opsviz.draw import Figure, Picture, palette
from opsviz.tiling.pooling.layout import INDEX_TABLE_BYTES, PoolProblem, Tile, TiledPool
from opsviz.words import later, say


def two_batches_picture(chip: Chip) -> Picture:
    """The cores' loads for 128 small images, and for 130."""
    charts = []
    for images in (128, 130):
        plan = tiling.avg_pool_grad((images, 8, 8, 1), ksize=2, strides=2, chip=chip)
        loads = kernels.workload(plan)["dx"] // (8 * 8)
        title = say(
            "{images} images: {block_dim} cores work, with up to {most} each",
            images=images,
            block_dim=plan.block_dim,
            most=loads.max(),
        )
        chart = draw.load_bars(
            loads,
            chip.vector_cores,
            unit=later("images"),
            title=title,
            size=(600, 96),
            top=4,
            mean_load=False,
        )
        chart.spots.clear()
        charts.append(chart)
    return Picture(
        draw.column(*charts, align="origin"), say("Two more images double the busiest load.")
    )


def halo_picture(plan: tiling.Plan[TiledPool]) -> Picture:
    """One image: the tiles of dx, and how many of them read each value of dy."""
    problem, tasks = plan.layout.problem, list(kernels.tasks(plan))
    reads = np.zeros(problem.dy_shape[1:3], int)
    for task in tasks:
        reads[np.ix_(*task.reads["dy"][1:3])] += 1
    boxes = [(task.writes["dx"][1], task.writes["dx"][2], task.core) for task in tasks]
    tiles = draw.box_map(problem.shape[1:3], boxes, title=say("dx: each tile's core"), cell=24)
    counts = draw.grid(reads, title=say("dy: how many tiles read it"), colour=palette.Y, cell=24)
    point = say(
        "The tiles read {reads} values, and dy has only {size}", reads=reads.sum(), size=reads.size
    )
    return Picture(draw.column(draw.headline(point), draw.row(tiles, counts, gap=56)), point)


def ub_bar(problem: PoolProblem, tile: Tile, chip: Chip) -> Figure:
    dx = ("dx", problem.dx_bytes(tile), palette.X)
    dy = ("dy", problem.dy_bytes(tile), palette.Y)
    tables = (say("index tables"), INDEX_TABLE_BYTES, palette.WEIGHT)
    return draw.buffer_bar([tables, dx, dx, dy, dy], chip.ub_bytes)


def ub_picture(problem: PoolProblem, tile: Tile, chip: Chip) -> Picture:
    point = say(
        "A tile of {tile} takes {ub_bytes:,} bytes of UB.",
        tile=tile,
        ub_bytes=problem.ub_bytes(tile),
    )
    return Picture(ub_bar(problem, tile, chip), point)
