"""Lesson 16: the failing test that it opens with, and a struct with and without its hole."""

from collections.abc import Mapping

from opsviz import draw
from opsviz.draw import Figure, Picture, palette
from opsviz.draw.figure import SMALL_SIZE
from opsviz.dumps.structs import Struct, to_words
from opsviz.lessons.tiling_data.dump_reader import failing_test
from opsviz.lessons.tiling_data.explorers import field_colour
from opsviz.tiling import registry as tiling_data
from opsviz.words import say

HEIGHT = 30
# Pixels for each 4 bytes: names and numbers differ too much in length for one scale.
HALF_WORDS = (84, 36, 48, 48, 54, 54, 56, 56, 60, 60, 72, 72)


def failing_test_picture() -> Picture:
    plans = failing_test()
    struct, figure = tiling_data.struct_of(plans[0]), Figure()
    edges = [sum(HALF_WORDS[:place]) for place in range(len(HALF_WORDS) + 1)]
    for field in struct.fields:
        left, right = edges[field.offset // 4], edges[field.span.stop // 4]
        _box(figure, left, right, 0, field.name, field_colour(field))
    figure.hatch([(edges[1], 0, HALF_WORDS[1] - 2, HEIGHT)], step=5)
    actual, expected = (to_words(tiling_data.pack(plan)) for plan in plans)
    for place, pair in enumerate(zip(actual, expected, strict=True)):
        left, right = edges[2 * place], edges[2 * place + 2]
        figure.arrow(((left + right) / 2, HEIGHT + 4), ((left + right) / 2, 58))
        differs = pair[0] != pair[1]
        for y, word in zip((62, 96), pair, strict=True):
            _box(figure, left, right, y, str(word), palette.BAD if differs else palette.NEUTRAL)
        if differs:
            figure.text(((left + right) / 2, 138), say("differs"), "middle", SMALL_SIZE, bold=True)
    for y, label in ((0, say("fields")), (62, say("actual")), (96, say("expected"))):
        figure.text((-8, y + HEIGHT / 2), label, "end", bold=True)
    point = say(
        "The tiler fills in {count} fields. Its test prints {words} numbers",
        count=len(struct.fields),
        words=len(actual),
    )
    return Picture(draw.column(draw.headline(point), figure), point + say(", and two are wrong."))


def hole_picture(types: Mapping[str, str]) -> Picture:
    """The first fields, as a host without holes writes them and as the kernel reads them."""
    first = dict(list(types.items())[:4])
    sides = {
        say("we write"): Struct("ours", first, packing=1),
        say("the kernel reads"): Struct("C's", first),
    }
    figure, scale = Figure(), 26
    for row, (label, struct) in enumerate(sides.items()):
        y = row * 46
        figure.text((-8, y + HEIGHT / 2), label, "end", bold=True)
        for field in struct.fields:
            left, right = field.offset * scale, field.span.stop * scale
            _box(figure, left, right, y, field.name, field_colour(field))
        figure.hatch((run.start * scale, y, len(run) * scale - 2, HEIGHT) for run in struct.padding)
    name, _, offset = sides[say("the kernel reads")].fields[1]
    figure.rect((offset * scale - 1, -6, 8 * scale, 46 + HEIGHT + 12), palette.BAD, 0.2)
    for byte in range(0, 25, 4):
        figure.text((byte * scale, -16), str(byte), "middle", SMALL_SIZE, muted=True)
    figure.text((-16, -16), say("byte"), "end", SMALL_SIZE, muted=True)
    point = say(
        "The kernel takes bytes {first} to {last} for {name}, whatever we put there",
        first=offset,
        last=offset + 7,
        name=name,
    )
    return Picture(draw.column(draw.headline(point), figure), point)


def _box(figure: Figure, left: float, right: float, y: float, text: str, colour: str) -> None:
    figure.rect((left, y, right - left - 2, HEIGHT), colour, 0.3)
    figure.text(((left + right) / 2 - 1, y + HEIGHT / 2), text, "middle", SMALL_SIZE)
