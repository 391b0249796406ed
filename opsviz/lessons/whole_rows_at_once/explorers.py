"""Lesson 25: the blocks that one operand of a vector call touches."""

from collections import defaultdict

from opsviz import draw
from opsviz.draw import Figure, Picture, palette
from opsviz.draw.figure import SMALL_SIZE
from opsviz.tiling.splits import ceil_div
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import say

ROWS, LANE, BLOCK, LINE = 16, 10, 84, 19


def visits(
    mask: int, repeats: int, block_stride: int, repeat_stride: int
) -> dict[int, list[tuple[int, int]]]:
    """A block -> each repeat that takes it, with the number of values taken from its start."""
    found = defaultdict(list)
    for repeat in range(repeats):
        for part in range(ceil_div(mask, 8)):
            block = repeat * repeat_stride + part * block_stride
            found[block].append((repeat, min(8, mask - 8 * part)))
    return dict(found)


def _point(width: int, found: dict[int, list[tuple[int, int]]]) -> str:
    blocks, total = ceil_div(width, 8), ROWS * width
    if (block := max(found)) > (last := ROWS * blocks - 1):
        return say(
            "Out of bounds: the call reaches block {block}, and the last is {last}.",
            block=block,
            last=last,
        )
    reach = {block: max(lanes for _, lanes in taken) for block, taken in found.items()}
    real = sum(min(lanes, width - block % blocks * 8) for block, lanes in reach.items())
    if padding := sum(reach.values()) - real:
        return say(
            "The call takes {real} of the {total} values, and {padding} of the padding.",
            real=real,
            total=total,
            padding=padding,
        )
    if (most := max(map(len, found.values()))) > 1:
        return say(
            "The call takes {real} of the {total} values, some of them {most} times.",
            real=real,
            total=total,
            most=most,
        )
    if real == total:
        return say("One call takes all {real} values, once each, and no padding.", real=real)
    return say("The call takes {real} of the {total} values.", real=real, total=total)


def _tag(taken: list[tuple[int, int]]) -> str:
    first, last = taken[0][0], taken[-1][0]
    repeats = {repeat for repeat, _ in taken}
    return str(first) if first == last else f"{first}{', ' if len(repeats) == 2 else ' … '}{last}"


def blocks_picture(
    width: int, mask: int, repeats: int, block_stride: int, repeat_stride: int, point: str = ""
) -> Picture:
    blocks, found = ceil_div(width, 8), visits(mask, repeats, block_stride, repeat_stride)
    figure, padding, tags = Figure(), [], []
    figure.text((-10, -12), say("row"), "end", SMALL_SIZE, muted=True)
    for column in range(blocks):
        values = f"{8 * column}–{8 * column + 7}"
        figure.text((column * BLOCK + 4 * LANE, -12), values, "middle", SMALL_SIZE, muted=True)
    figure.text((0, -30), say("place in the row"), size=SMALL_SIZE, muted=True)
    for block in range(ROWS * blocks):
        row, column = divmod(block, blocks)
        x, y, height = column * BLOCK, row * LINE, LINE - 3
        real, box = min(8, width - 8 * column), (x, y, 8 * LANE, height)
        if column == 0:
            figure.text((-10, y + height / 2), str(row), "end", SMALL_SIZE, muted=True)
        if real < 8:
            padding.append((x + real * LANE, y, (8 - real) * LANE, height))
        note = say("No repeat takes block {block}.", block=block)
        if taken := found.get(block):
            lanes, first = max(lanes for _, lanes in taken), taken[0][0]
            figure.rect((x, y, min(lanes, real) * LANE, height), palette.X, 0.45, radius=0)
            if lanes > real:
                wrong = x + real * LANE, y, (lanes - real) * LANE, height
                figure.rect(wrong, palette.BAD, 0.5, radius=0)
            tags.append(((x + 2 * LANE if real in (3, 4, 5) else x + 4 * LANE, y + 8), _tag(taken)))
            start = first * repeat_stride
            note = say(
                "Repeat {repeat}, which starts at block {start}, takes block {block}.",
                repeat=first,
                start=start,
                block=block,
            )
        figure.rect(box, stroke=palette.NEUTRAL, weight=0.8, radius=0)
        figure.spot(("block", block), box, note)
    figure.hatch(padding)
    figure.labels(tags, SMALL_SIZE)
    key = {say("taken, with the repeat's number"): palette.X, say("padding"): draw.HATCH}
    legend = draw.legend(key | {say("padding that is taken"): palette.BAD})
    point = point or _point(width, found)
    whole = draw.column(draw.headline(point), figure, legend, gap=10)
    return Picture(whole, point, prompt=say("Each box is a block of 8 values. Point at one."))


@register
def mask_and_strides() -> Explorer:
    return Explorer(
        blocks_picture,
        {
            "width": controls.slider(say("row width"), 36, 1, 64),
            "mask": controls.slider(say("mask"), 36, 1, 64),
            "repeats": controls.slider(say("repeats"), 4, 1, ROWS),
            "block_stride": controls.slider(say("block stride"), 1, 0, 8),
            "repeat_stride": controls.slider(say("repeat stride"), 8, 0, 16),
        },
    )
