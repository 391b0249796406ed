"""Lesson 08: what each thread of the nearest gradient does."""

from collections import defaultdict
from itertools import combinations

import numpy as np

from opsviz import draw, tiling
from opsviz.chip import CHIPS, Chip
from opsviz.draw import Figure, Key, Picture, palette
from opsviz.draw.figure import SMALL_SIZE, Rect, outline
from opsviz.lessons.nearest_simt.magic_division import MagicDivisor
from opsviz.ops.nearest import NearestAxis
from opsviz.tiling.splits import Cut, GridStride, grid_stride
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import counted, later, say

TOY_DX = (2, 3, 4)
TOY_DY = (4, 7)
TOY_ITEMS = int(np.prod(TOY_DX))
PLANE_WIDTH = 168
WORD_BITS = 8


def _channel(channel: int, deal: GridStride, now: int, images: int) -> Figure:
    """One channel of dx above the same channel of dy in each image."""
    _, height, width = TOY_DX
    rows, columns = (
        NearestAxis(*sizes).ceiling_edges().tolist()
        for sizes in zip(TOY_DX[1:], TOY_DY, strict=True)
    )
    dx = draw.Grid(height, width, PLANE_WIDTH / width, 22)
    dys = [draw.Grid(*TOY_DY, PLANE_WIDTH / TOY_DY[1], 17) for _ in range(images)]
    resting: dict[tuple[Figure, bool], list[Rect]] = defaultdict(list)
    for h, w in np.ndindex(height, width):
        item = (channel * height + h) * width + w
        core, thread, turn = deal.owner(item), item % deal.threads, item // deal.stride
        down, across = range(*rows[h : h + 2]), range(*columns[w : w + 2])
        note = say(
            "Item {item} is (c, h, w) = ({channel}, {h}, {w}). In round {turn}, thread {thread} "
            "of core {core} sums dy[n, {channel}, {down.start}:{down.stop}, "
            "{across.start}:{across.stop}] for each image n.",
            item=item,
            channel=channel,
            h=h,
            w=w,
            turn=turn,
            thread=thread,
            core=core,
            down=down,
            across=across,
        )
        places = [(dx, "dx", dx.box(h, w, 1))]
        places += [(dy, f"dy {n}", dy.box(down, across, 1)) for n, dy in enumerate(dys)]
        for figure, name, rect in places:
            if turn == now:
                figure.rect(rect, palette.core_colour(core), 0.55, radius=2)
            else:
                resting[figure, turn < now].append(rect)
            middle = (rect[0] + rect[2] / 2, rect[1] + rect[3] / 2)
            if figure is dx or turn == now:
                figure.text(middle, str(item), "middle", SMALL_SIZE, muted=turn != now)
            if turn == now:
                figure.spot((name, item), rect, note)
        if turn == now:
            related: list[Key] = [(name, item) for _, name, _ in places]
            dx.links += combinations([*related, ("thread", core, thread)], 2)
    for (plane, done), rects in resting.items():
        plane.path(outline(rects), palette.NEUTRAL, 0.25 * done, palette.NEUTRAL, 0.6)
    draw.add_title(dx, say("dx, channel {channel}", channel=channel))
    for n, dy in enumerate(dys):
        draw.add_title(dy, say("its boxes in dy, image {n}", n=n))
    return draw.column(dx, *dys, gap=12)


def _threads(deal: GridStride, cores: int, now: int) -> Figure:
    figure = Figure(deal.threads * 36)
    for core in range(deal.count):
        draw.core_tag(figure, (-58, core * 34 + 14), core)
        for thread in range(deal.threads):
            item = now * deal.stride + core * deal.threads + thread
            rect, key = (thread * 36 + 1, core * 34, 34, 28), ("thread", core, thread)
            if item < deal.items:
                figure.rect(rect, palette.core_colour(core), 0.55, radius=2)
                figure.text((thread * 36 + 18, core * 34 + 14), str(item), "middle")
                figure.spot(key, rect)
            else:
                figure.hatch([rect])
                figure.spot(
                    key,
                    rect,
                    say("Item {item} does not exist, so this thread has finished.", item=item),
                )
    for core in range(deal.count, cores):
        draw.core_tag(figure, (-58, core * 34 + 14), core)
        figure.text((1, core * 34 + 14), say("not started: no items are left for it"), muted=True)
    for thread in range(deal.threads):
        figure.text((thread * 36 + 18, -9), str(thread), "middle", SMALL_SIZE, muted=True)
    figure.text((-10, -9), say("thread"), "end", SMALL_SIZE, muted=True)
    key_colours = {say("done in an earlier round"): palette.NEUTRAL, say("idle thread"): draw.HATCH}
    figure.place(draw.legend(key_colours, 200), -58, cores * 34 + 14)
    return draw.add_title(figure, say("Each thread's item"))


def threads_picture(cores: int, threads: int, images: int, now: int) -> Picture:
    deal = grid_stride(TOY_ITEMS, cores, threads)
    busy = range(now * deal.stride, min((now + 1) * deal.stride, deal.items))
    channels = [_channel(channel, deal, now, images) for channel in range(TOY_DX[0])]
    figure = draw.row(*channels, _threads(deal, cores, now))
    for item in busy:
        figure.notes["thread", deal.owner(item), item % threads] = figure.notes["dx", item]
    point = say(
        "Round {now}: {count} of {stride} threads work. Each sums one box in {images}",
        now=now,
        count=len(busy),
        stride=deal.stride,
        images=counted(images, "image"),
    )
    return Picture(draw.column(draw.headline(point), figure), point, pinned=("dx", busy[0]))


@register
def nearest_threads() -> Explorer:
    return Explorer(
        threads_picture,
        {
            "cores": controls.slider(say("cores"), 2, 1, 4),
            "threads": controls.slider(say("threads"), 5, 2, 8),
            "images": controls.slider(say("images"), 2, 1, 3),
            "now": controls.slider(say("round"), 1, 0, 2),
        },
        limits={
            "now": lambda cores, threads: (0, grid_stride(TOY_ITEMS, cores, threads).rounds - 1)
        },
        play="now",
    )


def _strip(pieces: Cut, cores: int, title: str) -> Figure:
    boxes = [(range(1), piece, place % cores) for place, piece in enumerate(pieces.pieces())]
    return draw.box_map((1, pieces.items), boxes, title=title, cell=(720, 30), ticks=False)


def loads_picture(images: int, channels: int, side: int, cores: int) -> Picture:
    chip = Chip(cores, 0, CHIPS["ascend950"].ub_bytes)
    plan = tiling.upsample_nearest2d_grad((images, channels, side, side), 2 * side, chip=chip)
    deal = plan.layout.items
    shares, busiest = Cut(deal.items, plan.layout.share), int(deal.loads().max())
    strips = [
        _strip(
            shares,
            deal.count,
            say(
                "The tiler: {items:,} items in shares of {size:,}",
                items=deal.items,
                size=shares.size,
            ),
        ),
        _strip(
            Cut(deal.items, deal.threads),
            deal.count,
            say(
                "The kernel: dealt {threads:,} at a time, in {rounds}",
                threads=deal.threads,
                rounds=counted(deal.rounds, "round"),
            ),
        ),
    ]
    bars = [
        draw.load_bars(
            split.loads(),
            cores,
            name,
            unit=later("items"),
            title=name,
            size=(295, 110),
            top=max(busiest, int(shares.loads().max())),
            mean_load=False,
        )
        for name, split in ((say("The tiler's share"), shares), (say("The real load"), deal))
    ]
    point = say(
        "{count} of {cores}. The share is {size:,} items; the busiest core gets {busiest:,}",
        count=deal.count,
        cores=counted(cores, "core"),
        size=shares.size,
        busiest=busiest,
    )
    batch = say(
        "With {images}, that core writes {written:,} values of dx.",
        images=counted(images, "image"),
        written=images * busiest,
    )
    heading = draw.column(draw.headline(point), draw.paragraph(batch), gap=4)
    return Picture(
        draw.column(heading, *strips, draw.row(*bars), gap=14),
        point,
        [((say("The tiler's share"), core), (say("The real load"), core)) for core in range(cores)],
        prompt=say("Each piece has its core's colour. Point at a bar to read it."),
    )


@register
def nearest_share_and_load() -> Explorer:
    return Explorer(
        loads_picture,
        {
            "images": controls.scale(say("images"), 1, [1, 2, 8, 64, 1024]),
            "channels": controls.slider(say("channels"), 5, 1, 72),
            "side": controls.slider(say("H and W"), 32, 4, 40),
            "cores": controls.scale(say("cores"), 4, [1, 2, 3, 4, 8, 16, 64]),
        },
    )


def first_wrong(divisor: MagicDivisor) -> int | None:
    """The smallest word for which the addition wraps."""
    words = np.arange(2**divisor.bits)
    wrong = np.flatnonzero(divisor.divide(words) != words // divisor.divisor)
    return int(wrong[0]) if wrong.size else None


def _staircase(divisor: MagicDivisor, number: int) -> Figure:
    numbers = np.arange(2**WORD_BITS)
    true, found = numbers // divisor.divisor, divisor.divide(numbers)
    across, height = 1.5, 190
    width, up = across * len(numbers), (height - 24) / true[-1]

    def steps(values: np.ndarray, start: int, stop: int) -> str:
        rises = np.flatnonzero(np.diff(values[start:stop])) + start + 1
        path = "".join(f"H{z * across:g}V{height - values[z] * up:.4g}" for z in rises.tolist())
        return f"M{start * across:g} {height - values[start] * up:.4g}{path}H{stop * across:g}"

    figure = Figure(width, height)
    figure.path(outline([(0, 0, width / 2, height)]), palette.GOOD, 0.1)
    figure.text((8, 12), say("always safe: top bit is 0"), size=SMALL_SIZE, muted=True)
    figure.line((0, 0), (0, height), (width, height))
    wrong = first_wrong(divisor) or len(numbers)
    figure.path(steps(found, 0, wrong), stroke=palette.WEIGHT, weight=2.5)
    if wrong < len(numbers):
        figure.path(steps(true, wrong - 1, len(numbers)), stroke=palette.NEUTRAL, dashed=True)
        figure.path(steps(found, wrong - 1, len(numbers)), stroke=palette.BAD, weight=2.5)
    figure.circle(((number + 0.5) * across, height - found[number] * up), 4.5)
    for z in (0, 64, 128, 192, 255):
        figure.text((z * across, height + 14), str(z), "middle", SMALL_SIZE, muted=True)
    for quotient in (0, true[-1]):
        figure.text((-8, height - quotient * up), str(quotient), "end", SMALL_SIZE, muted=True)
    figure.text((width / 2, height + 30), "z", "middle", SMALL_SIZE, muted=True)
    figure.text((-36, height / 2), say("result"), "middle", SMALL_SIZE, muted=True, upright=True)
    return figure


def magic_picture(divisor: int, number: int) -> Picture:
    prepared, word = MagicDivisor(divisor, WORD_BITS), 2**WORD_BITS
    high, found = number * prepared.magic // word, prepared.divide(number)
    total, right = number + high, found == number // divisor
    steps = [
        ("z", number),
        (say("high half of z × {magic}", magic=prepared.magic), high),
        (say("add z") if total < word else say("add z: {total} wraps", total=total), total % word),
        (say("shift right by {shift}", shift=prepared.shift), found),
    ]
    table = draw.table(
        [say("step"), say("bits"), say("value")],
        [(step, f"{value:0{WORD_BITS}b}", value) for step, value in steps],
        tints={} if right else {2: palette.BAD},
    )
    truth = say(
        "{number} // {divisor} is {quotient}.",
        number=number,
        divisor=divisor,
        quotient=number // divisor,
    )
    verdict = (
        f"✓ {truth}" if right else say("✗ We get {found}, but {truth}", found=found, truth=truth)
    )
    lines = {say("right"): palette.WEIGHT, say("wrong (dashed: the true result)"): palette.BAD}
    wrong = first_wrong(prepared)
    key = [draw.legend(lines, 250)] if wrong else []
    working = draw.column(table, draw.paragraph(verdict, bold=True), *key, gap=10)
    reach = say("below z = {wrong}", wrong=wrong) if wrong else say("for every z")
    point = say(
        "Dividing by {divisor} in {bits} bits is right {reach}",
        divisor=divisor,
        bits=WORD_BITS,
        reach=reach,
    )
    return Picture(
        draw.column(draw.headline(point), draw.row(_staircase(prepared, number), working, gap=20)),
        point,
    )


@register
def magic_division() -> Explorer:
    return Explorer(
        magic_picture,
        {
            "divisor": controls.slider(say("divisor"), 7, 1, 2 ** (WORD_BITS - 1) - 1),
            "number": controls.slider("z", 100, 0, 2**WORD_BITS - 1),
        },
    )
