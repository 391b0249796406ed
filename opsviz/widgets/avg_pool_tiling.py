"""Lesson 06: the tile that AvgPoolGrad's tiler finds, and the cores that get it."""

import math
from functools import cache

from opsviz import draw, kernels, tiling
from opsviz.chip import Chip
from opsviz.draw import Figure, Picture, palette
from opsviz.draw.figure import SMALL_SIZE, outline
from opsviz.kernels.avg_pool import dy_box
from opsviz.tiling.avg_pool_layout import TiledPool
from opsviz.tiling.avg_pool_problem import INDEX_TABLE_BYTES, PoolProblem, Tile
from opsviz.tiling.avg_pool_search import RUNGS, Trial
from opsviz.tiling.plan import Plan, counted
from opsviz.tiling.splits import Cut, ceil_div
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register

WIDTH = draw.PAGE_WIDTH - 30
UB_SIZES = {"16": 16384, "64": 65536, "248": 253952}
CORE_COUNTS = (4, 8, 16, 32, 64)
APART, OVERLAPPING = (2, 2, "VALID"), (3, 1, "SAME")
WINDOWS = {"2, stride 2": APART, "3, stride 1, SAME": OVERLAPPING}
SEARCHES = {
    "130 small images": ((130, 8, 8, 1), APART),
    "one image": ((1, 12, 12, 8), APART),
    "one image, overlap": ((1, 12, 12, 8), OVERLAPPING),
    "many channels": ((1, 4, 4, 512), APART),
    "DenseNet": ((32, 56, 56, 128), APART),
    "Inception": ((32, 35, 35, 288), OVERLAPPING),
}


def _span(noun: str, numbers: range) -> str:
    return f"{noun} {numbers[0]}" if len(numbers) == 1 else f"{noun}s {numbers[0]} to {numbers[-1]}"


def _batch_map(layout: TiledPool) -> Figure:
    """Tiles of whole images: one cell an image, wrapped into lines that split no core's share."""
    images, share = layout.problem.images, layout.tile.images * layout.shares.size
    line = min(images, share * max(1, 32 // share))

    def wrapped(run: range) -> tuple[range, range]:
        r, c = divmod(run.start, line)
        return range(r, r + 1), range(c, c + len(run))

    tiles = enumerate(Cut(images, layout.tile.images).pieces())
    figure = draw.box_map(
        (ceil_div(images, line), line),
        [(*wrapped(run), layout.shares.owner(number)) for number, run in tiles],
        title="dx: one cell is an image, one box is a tile, and its number is the core",
        cell=(36, 22),
        fit=(WIDTH, 150),
        ticks=False,
    )
    for core, run in enumerate(Cut(images, share).pieces()):
        note = f"Core {core}: {_span('image', run)}."
        figure.spot(("share", core), figure.box(*wrapped(run)), note)
        figure.links.append((("share", core), ("core", core)))
    return figure


def _image_maps(layout: TiledPool) -> Figure:
    """Tiles within an image: the first few images, cell by cell."""
    problem, each = layout.problem, layout.tiles.count // layout.problem.images
    maps, shown = [], min(problem.images, 4, max(1, 64 // each))
    for image in range(shown):
        name, numbers = f"image {image}", range(image * each, (image + 1) * each)
        boxes = [(layout.box(number), layout.shares.owner(number)) for number in numbers]
        figure = draw.box_map(
            problem.shape[1:3],
            [(box[1], box[2], core) for box, core in boxes],
            name,
            title=f"dx, image {image}",
            subtitle=f"of {counted(problem.images, 'image')}",
            cell=(22, 14),
            fit=(WIDTH / shown - 44, 210),
            axes=("H", "W"),
        )
        for place, (box, core) in enumerate(boxes):
            _, down, across, _ = dy_box(problem, box)
            figure.notes[name, place] = (
                f"Core {core} writes {len(box[1])}×{len(box[2])} cells of dx here, "
                f"and reads {len(down)}×{len(across)} of dy."
            )
        maps.append(figure)
    return draw.row(*maps, gap=10)


def _times_dy_is_read(problem: PoolProblem, tile: Tile) -> float:
    return math.prod(
        sum(len(axis.touching(cells)) for cells in Cut(axis.length, side).pieces()) / axis.count
        for axis, side in ((problem.rows, tile.height), (problem.columns, tile.width))
    )


def _ub_bar(problem: PoolProblem, tile: Tile, chip: Chip) -> Figure:
    dx = ("dx", problem.dx_bytes(tile), palette.X)
    dy = ("dy", problem.dy_bytes(tile), palette.Y)
    tables = ("index tables", INDEX_TABLE_BYTES, palette.WEIGHT)
    return draw.buffer_bar([dx, dx, dy, dy, tables], chip.ub_bytes, width=WIDTH)


def core_map_picture(images: int, side: int, window: str, cores: int, ub_bytes: int) -> Picture:
    chip = Chip(cores, 0, ub_bytes)
    plan = tiling.avg_pool_grad((images, side, side, 1), *WINDOWS[window], chip=chip)
    layout = plan.layout
    assert isinstance(layout, TiledPool)
    problem, tile = layout.problem, layout.tile
    point = (
        f"{counted(layout.tiles.count, 'tile')} of {tile}, {layout.shares.size} to a core: "
        f"{plan.block_dim} of {cores} cores work, "
        f"and dy is read {draw.number(_times_dy_is_read(problem, tile))}×"
    )
    whole_images = tile[1:] == problem.shape[1:]
    whole = draw.column(
        draw.headline(point),
        _batch_map(layout) if whole_images else _image_maps(layout),
        draw.load_bars(kernels.workload(plan)["dx"], cores, unit="cells", size=(WIDTH - 130, 80)),
        _ub_bar(problem, tile, chip),
        gap=12,
    )
    return Picture(whole, point, prompt="Point at a tile to find its core, or at a core's bar.")


@register
def pool_core_map() -> Explorer:
    return Explorer(
        core_map_picture,
        {
            "images": controls.scale("images", 130, (1, 2, 4, 9, 63, 64, 65, 128, 129, 130, 192)),
            "side": controls.scale("height = width", 8, (8, 12, 16)),
            "window": controls.choice("window", "2, stride 2", list(WINDOWS)),
            "cores": controls.scale("cores", 64, CORE_COUNTS),
            "ub_bytes": controls.scale("UB in KiB", UB_SIZES["248"], UB_SIZES),
        },
    )


@cache
def _search_plan(case: str, cores: int, ub_bytes: int) -> Plan:
    shape, window = SEARCHES[case]
    return tiling.avg_pool_grad(shape, *window, chip=Chip(cores, 0, ub_bytes))


def _cut_image(problem: PoolProblem, tile: Tile) -> Figure:
    """One image under a trial's cuts, with the first tile filled."""
    _, height, width, _ = problem.shape
    figure = draw.Grid(height, width, 156 / width, 156 / height)
    figure.rect(figure.box(range(height), range(width)), palette.X, 0.12, radius=0)
    figure.rect(figure.box(range(tile.height), range(tile.width)), palette.X, 0.55, radius=0)
    bands = [figure.box(rows, range(width)) for rows in Cut(height, tile.height).pieces()]
    strips = [figure.box(range(height), columns) for columns in Cut(width, tile.width).pieces()]
    figure.path(outline(bands + strips), stroke=palette.INK, weight=0.7)
    figure.add_ticks(range(height), range(width), ("H", "W"))
    depth = f"{tile.channels} of {counted(problem.channels, 'channel')}"
    return draw.add_title(figure, f"A {tile} tile", f"{counted(tile.images, 'image')}, {depth}")


def _gauge(title: str, amount: int, limit: int, label: str, passed: bool) -> Figure:
    """A bar against a limit, which stands in the middle. Past twice the limit the bar is cut."""
    half, colour = WIDTH / 4 - 12, palette.GOOD if passed else palette.BAD
    figure = Figure()
    figure.rect((0, 0, 2 * half, 18), palette.NEUTRAL, 0.12, radius=0)
    figure.rect((0, 0, half * min(2, amount / limit), 18), colour, 0.55, radius=0)
    figure.line((half, -3), (half, 22), colour=palette.INK, weight=2)
    figure.text((half, 31), label, "middle", SMALL_SIZE, muted=True)
    return draw.add_title(figure, f"{'✓' if passed else '✗'} {title}")


def _verdict(trial: Trial, last: bool) -> str:
    if last:
        return "✓ taken" if trial.good else "✓ smallest allowed"
    return "✗ too few tiles" if trial.fits else "✗ too big for UB"


def search_picture(case: str, cores: int, ub_bytes: int, step: int) -> Picture:
    layout = _search_plan(case, cores, ub_bytes).layout
    problem, trials = layout.problem, layout.trials
    trial, last = trials[step - 1], step == len(trials)
    skipped = set(range(1, trial.rung)) - {earlier.rung for earlier in trials}
    rungs = [f"{n} · {name}" + "\n(does not apply)" * (n in skipped) for n, name in RUNGS.items()]
    table = draw.table(
        ["rung", "tile", "tiles", "UB bytes", "verdict"],
        [
            (t.rung, t.tile, t.tiles, t.ub_bytes, _verdict(t, t is trials[-1]))
            for t in trials[:step]
        ],
        tints={step - 1: palette.GOOD if last else palette.BAD},
    )
    window = f"window {problem.rows.size}, stride {problem.rows.stride}, {problem.rows.padding}"
    draw.add_title(table, f"Trial {step} of {len(trials)}", f"dx is {problem.shape}; {window}")
    enough = trial.tiles >= cores
    gauges = draw.row(
        _gauge(f"Enough tiles? {trial.tiles:,}", trial.tiles, cores, f"{cores} cores", enough),
        _gauge(
            f"Fits? {trial.ub_bytes:,} bytes",
            trial.ub_bytes,
            ub_bytes,
            f"UB: {ub_bytes:,}",
            trial.fits,
        ),
        gap=48,
    )
    whole = draw.column(
        draw.headline(trial.sentence, WIDTH),
        draw.chain(rungs, trial.rung - 1, failed=not last, width=WIDTH),
        draw.row(_cut_image(problem, trial.tile), table, gap=44, align="start"),
        gauges,
        gap=14,
    )
    return Picture(whole, trial.sentence)


@register
def pool_tile_search() -> Explorer:
    def steps(case: str, cores: int, ub_bytes: int) -> tuple[int, int]:
        return 1, len(_search_plan(case, cores, ub_bytes).layout.trials)

    return Explorer(
        search_picture,
        {
            "case": controls.choice("dx", "one image", list(SEARCHES)),
            "cores": controls.scale("cores", 16, CORE_COUNTS),
            "ub_bytes": controls.scale("UB in KiB", UB_SIZES["16"], UB_SIZES),
            "step": controls.slider("trial", 4, 1, 4),
        },
        limits={"step": steps},
        play="step",
    )
