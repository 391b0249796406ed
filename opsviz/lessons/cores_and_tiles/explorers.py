"""Lesson 02: sharing work between cores, and passing one core's share through UB."""

from opsviz import draw
from opsviz.chip import BLOCK_BYTES
from opsviz.draw import Figure, Key, Picture, palette
from opsviz.draw.figure import SMALL_SIZE, Rect, outline
from opsviz.tiling import splits
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import counted, say

PANEL, BRICK = 224, 24
BLOCK_WIDTH, BLOCK_HEIGHT, BLOCKS_A_ROW = 176, 28, 4
UNITS = {say("copy in"): palette.X, say("compute"): palette.SCRATCH, say("copy out"): palette.Y}

Split = splits.Cut | splits.BigAndSmall | splits.GridStride


def _stacks(name: str, split: Split, cores: int, tallest: int) -> Figure:
    """Each core's items as a pile of numbered bricks, so that its height is the core's load."""
    owners = [split.owner(item) for item in range(split.items)]
    pitch, floor = PANEL / cores, tallest * BRICK
    figure, labels = Figure(PANEL, floor), []
    for core in range(cores):
        items, bricks = [item for item, owner in enumerate(owners) if owner == core], []
        middle = (core + 0.5) * pitch
        for level, item in enumerate(items, 1):
            bricks.append(
                (round(core * pitch) + 2, floor - level * BRICK, int(pitch) - 4, BRICK - 2)
            )
            labels.append(((middle, floor - (level - 0.5) * BRICK - 1), str(item)))
            figure.spot((name, item), bricks[-1])
        figure.path(outline(bricks), palette.core_colour(core), 0.5)
        if not items:
            figure.hatch([(core * pitch + 2, floor - 7, pitch - 4, 6)], step=4)
            labels.append(((middle, floor - 15), say("idle")))
        labels.append(((middle, floor + 12), str(core)))
    figure.line((0, floor), (PANEL, floor))
    figure.text((PANEL / 2, floor + 28), say("core"), "middle", SMALL_SIZE, muted=True)
    figure.labels(labels, SMALL_SIZE)
    busiest = int(split.loads().max())
    pace = floor - busiest * BRICK - 3
    figure.line((0, pace), (PANEL, pace), colour=palette.INK, dashed=True)
    figure.text(
        (PANEL, pace - 10), say("largest load: {busiest}", busiest=busiest), "end", SMALL_SIZE
    )
    figure.cover(0, -22)
    strip = draw.box_map(
        (1, split.items),
        draw.owner_boxes(owners),
        title=name,
        subtitle=say("item numbers, and the core of each"),
        cell=(PANEL, 22),
        fit=(PANEL, 22),
    )
    return draw.column(strip, figure, gap=16, align="origin")


def splits_picture(items: int, cores: int, threads: int) -> Picture:
    ways: dict[str, Split] = {
        say("Equal shares"): splits.equal_shares(items, cores),
        say("Big and small cores"): splits.big_and_small(items, cores),
        say("Grid stride"): splits.grid_stride(items, cores, threads),
    }
    busiest = [int(split.loads().max()) for split in ways.values()]
    panels = [_stacks(name, split, cores, max(busiest)) for name, split in ways.items()]
    links: list[tuple[Key, Key]] = []
    notes: dict[Key, str] = {}
    for item in range(items):
        spots: list[Key] = [(name, item) for name in ways]
        links += zip(spots, [*spots[1:], spots[0]], strict=True)
        equal, big, dealt = (split.owner(item) for split in ways.values())
        turn = say(
            "thread {thread}, round {round}",
            thread=item % threads,
            round=item // (cores * threads),
        )
        notes |= dict.fromkeys(
            spots,
            say(
                "Item {item} goes to core {equal} (equal shares), core {big} (big and small) or "
                "core {dealt} (grid stride: {turn}).",
                item=item,
                equal=equal,
                big=big,
                dealt=dealt,
                turn=turn,
            ),
        )
    point = say(
        "{items} on {cores} cores: the busiest core takes {load}",
        items=counted(items, "item"),
        cores=cores,
        load=busiest[0],
    )
    point += (
        say(" in all three")
        if len(set(busiest)) == 1
        else say(", or {load} with a grid stride", load=busiest[2])
    )
    whole = draw.column(draw.headline(point), draw.row(*panels, gap=40))
    prompt = say("Point at an item in a pile to find it in all three.")
    return Picture(whole, point, links, notes, prompt=prompt)


@register
def three_splits() -> Explorer:
    return Explorer(
        splits_picture,
        {
            "items": controls.slider(say("items"), 19, 1, 40),
            "cores": controls.slider(say("cores"), 6, 2, 8),
            "threads": controls.slider(say("threads"), 2, 1, 4),
        },
        limits={"items": lambda cores: (1, min(40, 8 * cores))},
    )


def _block_rect(block: int) -> Rect:
    row, column = divmod(block, BLOCKS_A_ROW)
    return column * (BLOCK_WIDTH + 8), row * (BLOCK_HEIGHT + 10), BLOCK_WIDTH, BLOCK_HEIGHT


def _ub_blocks(filled: int, blocks: int, element_bytes: int, capacity: int) -> Figure:
    """Buffers x and y of `blocks` each, with `filled` elements, in a UB of `capacity` blocks."""
    figure, per_block = Figure(), BLOCK_BYTES // element_bytes
    slot = BLOCK_WIDTH / per_block
    for block in range(max(capacity, 2 * blocks)):
        x, y, width, height = rect = _block_rect(block)
        if block % BLOCKS_A_ROW == 0:
            figure.text(
                (-8, y + height / 2), str(block * BLOCK_BYTES), "end", SMALL_SIZE, muted=True
            )
        if block < 2 * blocks:
            name, colour = (("x", palette.X), ("y", palette.Y))[block // blocks]
            used = min(per_block, max(0, filled - block % blocks * per_block))
            cells = [(x + at * slot + 1, y + 2, slot - 2, height - 4) for at in range(used)]
            figure.path(outline(cells), colour, 0.5)
            figure.labels([((left + w / 2, y + height / 2), name) for left, _, w, _ in cells[:1]])
            figure.hatch([(x + used * slot, y, width - used * slot, height)] * (used < per_block))
            note = say(
                "Block {block}, in the {name} buffer, holds {used} of {per_block} elements.",
                block=block,
                name=name,
                used=used,
                per_block=per_block,
            )
            figure.spot(
                ("block", block), rect, note + say(" It is outside UB.") * (block >= capacity)
            )
        else:
            figure.text(
                (x + width / 2, y + height / 2), say("free"), "middle", SMALL_SIZE, muted=True
            )
        if block < capacity:
            figure.rect(rect, stroke=palette.NEUTRAL, weight=1.2, radius=2)
        else:
            figure.rect(rect, stroke=palette.BAD, weight=2.5, radius=2, dashed=True)
    figure.text(
        (-44, figure.height / 2), say("byte"), "middle", SMALL_SIZE, muted=True, upright=True
    )
    figure.cover(0, -4)
    return figure


def _share_strip(tiles: splits.Cut, step: int) -> Figure:
    width = BLOCKS_A_ROW * (BLOCK_WIDTH + 8) - 8
    figure, scale = Figure(width), width / tiles.items
    for number, piece in enumerate(tiles.pieces()):
        rect = (piece.start * scale, 0, len(piece) * scale - 2, 30)
        here = number == step
        figure.rect(rect, palette.X, 0.5 if here else 0.18, palette.INK if here else "none", 2)
        if rect[2] >= 16:
            figure.text((rect[0] + rect[2] / 2, 15), str(len(piece)), "middle", bold=here)
        figure.spot(
            ("tile", number),
            rect,
            say(
                "Tile {number}: elements {first} to {last}.",
                number=number,
                first=piece[0],
                last=piece[-1],
            ),
        )
    return draw.add_title(
        figure, say("In GM: this core's share of x"), say("the elements in each tile")
    )


def ub_picture(tile: int, share: int, ub_bytes: int, element_bytes: int, step: int) -> Picture:
    tiles = splits.Cut(share, tile)
    blocks = splits.ceil_div(tile * element_bytes, BLOCK_BYTES)
    needed, filled = 2 * blocks * BLOCK_BYTES, len(tiles.piece(step))
    memory = _ub_blocks(filled, blocks, element_bytes, ub_bytes // BLOCK_BYTES)
    draw.add_title(
        memory,
        say("In UB: tile {step}", step=step),
        say(
            "{tile} × {element_bytes} = {data_bytes} bytes, so each buffer takes {blocks} = "
            "{buffer_bytes} bytes",
            tile=tile,
            element_bytes=element_bytes,
            data_bytes=tile * element_bytes,
            blocks=counted(blocks, "block"),
            buffer_bytes=blocks * BLOCK_BYTES,
        ),
    )
    point = say(
        "Tiles of {tile} need {needed} of {ub_bytes} bytes",
        tile=tile,
        needed=needed,
        ub_bytes=ub_bytes,
    )
    if needed > ub_bytes:
        point += say(": {excess} too many (dashed)", excess=needed - ub_bytes)
    else:
        point += say(
            "; {share} elements take {trips} through UB",
            share=share,
            trips=counted(tiles.count, "trip"),
        )
    legend = draw.legend(
        {say("x buffer"): palette.X, say("y buffer"): palette.Y, say("unused"): draw.HATCH}
    )
    body = draw.column(_share_strip(tiles, step), memory, legend, align="origin")
    links: list[tuple[Key, Key]] = [(("tile", step), ("block", b)) for b in range(2 * blocks)]
    prompt = say("Point at a block to see what it holds. Click a tile to bring it into UB.")
    return Picture(draw.column(draw.headline(point), body), point, links, prompt=prompt)


@register
def filling_ub() -> Explorer:
    return Explorer(
        ub_picture,
        {
            "tile": controls.slider(say("tile"), 27, 8, 96),
            "share": controls.slider(say("share"), 100, 96, 160),
            "ub_bytes": controls.slider(say("UB bytes"), 352, 128, 512, BLOCK_BYTES),
            "element_bytes": controls.choice("dtype", 4, {"float32": 4, "float16": 2}),
            "step": controls.slider(say("step"), 0, 0, 3),
        },
        limits={"step": lambda share, tile: (0, splits.Cut(share, tile).count - 1)},
        play="step",
        picks={"tile": "step"},
    )


def schedule(tiles: int, ticks: list[int], copies: int) -> list[list[int]]:
    """When each tile leaves each unit. A job waits for its unit, its tile and a free buffer."""
    ends: list[list[int]] = []
    for tile in range(tiles):
        previous = ends[-1] if ends else [0, 0, 0]
        last_user = ends[tile - copies] if tile >= copies else [0, 0, 0]
        arrived = max(previous[0], last_user[1]) + ticks[0]
        computed = max(previous[1], arrived, last_user[2]) + ticks[1]
        ends.append([arrived, computed, max(previous[2], computed) + ticks[2]])
    return ends


def timeline_picture(tiles: int, copy_in: int, compute: int, copy_out: int) -> Picture:
    figures, totals = [], []
    for copies, title in ((1, say("Single buffers")), (2, say("Double buffers"))):
        ticks = [whole // copies for whole in (copy_in, compute, copy_out)]
        ends = schedule(tiles * copies, ticks, copies)
        totals.append(ends[-1][-1])
        lanes = {
            unit: [(end[u] - ticks[u], end[u], str(t), colour) for t, end in enumerate(ends)]
            for u, (unit, colour) in enumerate(UNITS.items())
        }
        count = counted(len(ends), "tile" if copies == 1 else "half-size tile")
        heading = say("{buffers}: {tiles}", buffers=title, tiles=count)
        figure = draw.timeline(lanes, axis=say("ticks"), title=heading, end=totals[0])
        jobs, figure.spots = figure.spots, {}
        for (unit, tile), rect in jobs.items():
            start, stop, _, _ = lanes[str(unit)][int(tile)]
            note = say(
                "Tile {tile}: {unit} from tick {start} to {stop}.",
                tile=tile,
                unit=unit,
                start=start,
                stop=stop,
            )
            figure.spot((title, unit, tile), rect, note)
            figure.links += [
                ((title, unit, tile), (title, u, tile)) for u in UNITS if u < str(unit)
            ]
        figures.append(figure)
    point = say(
        "The same work takes {single} ticks with single buffers and {double} with double",
        single=totals[0],
        double=totals[1],
    )
    whole = draw.column(draw.headline(point), draw.column(*figures, align="origin"))
    return Picture(
        whole, point, prompt=say("Numbers are tiles. Ticks are invented units, not measured times.")
    )


@register
def double_buffering() -> Explorer:
    return Explorer(
        timeline_picture,
        {
            "tiles": controls.slider(say("tiles"), 3, 1, 4),
            "copy_in": controls.slider(say("copy in"), 4, 2, 10, 2),
            "compute": controls.slider(say("compute"), 6, 2, 10, 2),
            "copy_out": controls.slider(say("copy out"), 2, 2, 10, 2),
        },
    )
