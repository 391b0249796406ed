"""Lesson 06: which core gets which of AvgPoolGrad's tiles."""

from collections import defaultdict

import numpy as np

from opsviz import draw, kernels, tiling
from opsviz.chip import Chip
from opsviz.draw import Figure, Picture, palette
from opsviz.draw.figure import Rect, outline
from opsviz.kernels.pooling import dy_box
from opsviz.ops.windows import Windows
from opsviz.tiling.pooling.layout import TiledPool
from opsviz.tiling.splits import Cut, ceil_div
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import counted, later, say, spanned

WIDTH = draw.PAGE_WIDTH - 30
UB_SIZES = {"16": 16384, "64": 65536, "248": 253952}
BATCHES = (1, 2, 4, 9, 63, 64, 65, 128, 129, 130, 192, 200)
CORE_COUNTS = (4, 8, 16, 32, 64)
APART, OVERLAPPING = (2, 2, "VALID"), (3, 1, "SAME")
WINDOWS = {later("2, stride 2"): APART, later("3, stride 1, SAME"): OVERLAPPING}
SQUARE, TILE_GAP, NUMBER_WIDTH = 14, 4, 24


def _chip_map(layout: TiledPool, cores: int) -> Figure:
    """Tiles of whole images: a card for each core, which holds its images, tile by tile."""
    across = ceil_div(cores, 8)
    figure = draw.Grid(cores // across, across, WIDTH // across, SQUARE + 10)
    each = layout.shares.size
    room = figure.cell_width - NUMBER_WIDTH - TILE_GAP * each - 4
    square = min(SQUARE, room // (each * layout.tile.images))
    cards = [figure.box(*divmod(core, across), 2) for core in range(cores)]
    figure.path(outline(cards[: layout.shares.count]), palette.NEUTRAL, 0.12)
    figure.path(outline(cards[layout.shares.count :]), stroke=palette.NEUTRAL, weight=0.5)

    tiles = list(Cut(layout.problem.images, layout.tile.images).pieces())
    boxes: dict[str, list[Rect]] = defaultdict(list)
    seams = []
    for core, (left, top, _, height) in enumerate(cards):
        own = tiles[core * each : (core + 1) * each]
        figure.text(
            (left + 5, top + height / 2),
            f"{core}" if own else say("{core}: idle", core=core),
            muted=not own,
        )
        x, y = left + NUMBER_WIDTH, top + 3
        for images in own:
            boxes[palette.core_colour(core)].append((x, y, len(images) * square, SQUARE))
            seams += [f"M{x + n * square:g} {y + 1:g}v{SQUARE - 2}" for n in range(1, len(images))]
            x += len(images) * square + TILE_GAP
        if own:
            note = say(
                "Core {core}: {images}.",
                core=core,
                images=spanned("image", range(own[0].start, own[-1].stop)),
            )
            figure.spot(("share", core), cards[core], note)
            figure.links.append((("share", core), ("core", core)))
    for colour, rects in boxes.items():
        figure.path(outline(rects), colour, 0.75, palette.INK)
    figure.path("".join(seams), stroke=palette.PAPER, weight=1.5)
    return draw.add_title(
        figure, say("The cores: a square is an image of dx, and a frame is a tile")
    )


def _image_map(layout: TiledPool, image: int, cell: float) -> Figure:
    problem, each = layout.problem, layout.tiles.count // layout.problem.images
    name, numbers = f"image {image}", range(image * each, (image + 1) * each)
    boxes = [(layout.tiles.box(number), layout.shares.owner(number)) for number in numbers]
    figure = draw.box_map(
        problem.shape[1:3],
        [(box[1], box[2], core) for box, core in boxes],
        name,
        title=say("dx, image {image}", image=image),
        subtitle=say("its tiles, and the core of each"),
        cell=cell,
        axes=("H", "W"),
    )
    for place, (box, core) in enumerate(boxes):
        _, down, across, _ = dy_box(problem, box)
        figure.notes[name, place] = say(
            "Core {core} writes {written} cells of dx here, and reads {read} of dy.",
            core=core,
            written=f"{len(box[1])}×{len(box[2])}",
            read=f"{len(down)}×{len(across)}",
        )
    return figure


def _image_maps(layout: TiledPool, reads: np.ndarray) -> Figure:
    """Tiles within an image: the first image, the one where core 1 begins, and the last."""
    images, side, _, _ = layout.problem.shape
    if images == 1:
        cell = min(19, 208 // side)
        counts = draw.grid(
            reads,
            title="dy",
            subtitle=say("tiles that read each value"),
            colour=palette.WEIGHT,
            shade=reads / 9,
            cell=cell,
            axes=("H", "W"),
        )
        return draw.row(_image_map(layout, 0, cell), counts, gap=48)
    shown = sorted({0, max(1, layout.tiles.box(layout.shares.size)[0].start), images - 1})
    return draw.row(*(_image_map(layout, image, 208 // side) for image in shown), gap=10)


def _reads_along(windows: Windows, side: int) -> np.ndarray:
    """For each window, the number of runs of `side` cells that need it."""
    reads = np.zeros(windows.count, int)
    for cells in Cut(windows.length, side).pieces():
        reads[windows.touching(cells)] += 1
    return reads


def _load_bars(loads: np.ndarray, cores: int, unit: str, mean_load: int = 0) -> Figure:
    # With 16 bars or fewer, each carries its number, and a line would cross those.
    marked = cores > 16 and 0 < mean_load < loads.max()
    reference = (say("mean load: {mean_load}", mean_load=mean_load), mean_load) if marked else None
    bars = draw.load_bars(
        loads, cores, unit=unit, size=(576, 72), mean_load=False, reference=reference
    )
    for core in range(np.count_nonzero(loads), cores):
        del bars.spots["core", core]  # an idle core has no tile to light
    return bars


def core_map_picture(images: int, side: int, window: str, cores: int, ub_bytes: int) -> Picture:
    chip = Chip(cores, 0, ub_bytes)
    plan = tiling.avg_pool_grad((images, side, side, 1), *WINDOWS[window], chip=chip)
    layout = plan.layout
    assert isinstance(layout, TiledPool)
    problem, tile = layout.problem, layout.tile
    loads = kernels.workload(plan)["dx"]
    reads = np.outer(
        _reads_along(problem.rows, tile.height), _reads_along(problem.columns, tile.width)
    )
    busiest = counted(int(loads.max()), "cell")
    if tile[1:] == problem.shape[1:]:
        loads = loads // side**2
        busiest = say(
            "{images} ({cells})", images=counted(int(loads.max()), "image"), cells=busiest
        )
        owners = _chip_map(layout, cores)
        bars = _load_bars(loads, cores, later("images"), ceil_div(images, cores))
    else:
        owners, bars = _image_maps(layout, reads), _load_bars(loads, cores, later("cells"))
    point = say(
        "{block_dim} of {cores} cores work, and the busiest has {busiest}",
        block_dim=plan.block_dim,
        cores=cores,
        busiest=busiest,
    )
    times = (
        say("once")
        if reads.max() == 1
        else say("{mean} times on average", mean=draw.number(reads.mean()))
    )
    detail = say(
        "{tiles} of {tile}, {each} to a core. Each needs {ratio:.0%} of UB. Each value of dy is "
        "read {times}.",
        tiles=counted(layout.tiles.count, "tile"),
        tile=tile,
        each=layout.shares.size,
        ratio=problem.ub_bytes(tile) / ub_bytes,
        times=times,
    )
    heading = draw.column(draw.headline(point), draw.paragraph(detail), gap=4)
    whole = draw.column(heading, owners, bars, gap=10)
    prompt = say("Point at a tile to find its core's bar, or at a bar to find its tiles.")
    return Picture(whole, say("{point}. {detail}", point=point, detail=detail), prompt=prompt)


@register
def pool_core_map() -> Explorer:
    return Explorer(
        core_map_picture,
        {
            "images": controls.scale(say("images"), 130, BATCHES),
            "side": controls.scale(say("side"), 8, (8, 12, 16)),
            "cores": controls.scale(say("cores"), 64, CORE_COUNTS),
            "ub_bytes": controls.scale(say("UB in KiB"), UB_SIZES["248"], UB_SIZES),
            "window": controls.choice(
                say("window"), "2, stride 2", {say(name): name for name in WINDOWS}
            ),
        },
    )
