"""Ascend C beside its Python twin, line against line."""

import inspect
import re
import textwrap
from difflib import SequenceMatcher
from importlib import resources
from itertools import zip_longest
from typing import Any, NamedTuple

from opsviz import draw
from opsviz.draw import palette
from opsviz.draw.figure import SMALL_SIZE
from opsviz.lessons.reading_ascend_c import twins
from opsviz.words import say

LINE = 17
LETTER = 0.601 * SMALL_SIZE  # in each of the monospaced fonts that pictures ask for
# A call of the library: in Python's spelling, or in Ascend C's but not one of our own names.
CALL = re.compile(
    r"(?<=\.)[a-z_]+(?=\()"
    r"|(?<!asc\.)\b(?!Copy|Compute|Init\b|Process|Tile|Twice|Chip|Value)"
    r"[A-Z][a-z]\w+(?=(?:<\w+>)?\()"
)


class Pair(NamedTuple):
    python: str
    cpp: str


def source(name: str) -> str:
    """One of the files of the operator Twice."""
    return (resources.files(__package__) / "twice" / name).read_text(encoding="utf-8")


def pairs(part: str) -> list[Pair]:
    """The paragraphs of one part of the operator."""
    _, members, init, process, copy_in, compute, copy_out, entry = _paragraphs("twice.cpp")
    copy_in, compute = textwrap.dedent(copy_in), textwrap.dedent(compute)
    copy_out = textwrap.dedent(copy_out.removesuffix("\n};"))
    head, *body = _python(twins.twice)
    python, cpp = {
        "compute": (_python(twins.compute), [compute]),
        "copies": (_python(twins.copy_in, twins.copy_out), [copy_in, copy_out]),
        "class": (list(map(textwrap.dedent, body)), [members, init, process]),
        "entry": ([head], [entry]),
        "tiler": (_python(twins.tiler), _paragraphs("twice_tiling.cpp")[1:]),
        "test": (_python(twins.test_nine_on_four_cores), _paragraphs("test_twice_tiling.cpp")[1:]),
    }[part]
    return [Pair(*texts) for texts in zip(python, cpp, strict=True)]


def side_by_side(part: str, point: str) -> draw.Picture:
    """Python on the left and Ascend C on the right. The library's calls are tinted."""
    paragraphs = [_level(pair) for pair in pairs(part)]
    left = _column("Python", [[row[0] for row in rows] for rows in paragraphs], palette.X)
    right = _column("Ascend C", [[row[1] for row in rows] for rows in paragraphs], palette.Y)
    return draw.Picture(
        draw.column(draw.headline(point), draw.row(left, right, gap=8), gap=8), point
    )


def definition(point: str) -> draw.Picture:
    lines = _paragraphs("twice_def.cpp")[1].splitlines()
    figure = _column("Ascend C", [lines], palette.Y)
    return draw.Picture(draw.column(draw.headline(point), figure, gap=8), point)


def change() -> draw.Picture:
    """The diff to review."""
    figure, title = draw.Figure(), say("Use the plain copy where a tile is whole blocks")
    for place, line in enumerate(source("plain_copies.diff").splitlines()):
        is_file = line.startswith("---")
        colour = palette.NEUTRAL if is_file else {"+": palette.GOOD, "-": palette.BAD}.get(line[0])
        if colour:
            figure.rect((0, place * LINE, 520, LINE), colour, 0.2, radius=0)
        text = line.removeprefix("--- ")
        figure.text((6, (place + 0.5) * LINE), text, size=SMALL_SIZE, bold=is_file, mono=True)
    return draw.Picture(
        draw.column(draw.headline(title), figure, gap=8), say("A diff: {title}.", title=title)
    )


def _paragraphs(name: str) -> list[str]:
    return source(name).rstrip().split("\n\n")


def _python(*functions: Any) -> list[str]:
    return [text for one in functions for text in inspect.getsource(one).rstrip().split("\n\n")]


def _level(pair: Pair) -> list[tuple[str, str]]:
    """Rows in which lines that say the same thing stand level."""
    python, cpp = pair.python.splitlines(), pair.cpp.splitlines()
    matcher = SequenceMatcher(None, list(map(_gist, python)), list(map(_gist, cpp)))
    return [
        row
        for _, start, stop, other_start, other_stop in matcher.get_opcodes()
        for row in zip_longest(python[start:stop], cpp[other_start:other_stop], fillvalue="")
    ]


def _gist(line: str) -> str:
    """The call that a line makes, or else the name that it sets."""
    found = CALL.search(line) or re.search(r"\w+(?= = |\{\w*[,}]| in range|;)", line)
    return found[0].replace("_", "").lower() if found else line


def _column(title: str, paragraphs: list[list[str]], colour: str) -> draw.Figure:
    width = LETTER * max(len(line) for lines in paragraphs for line in lines) + 12
    figure, y = draw.Figure(), 0.0
    figure.text((0, -11), title, bold=True)
    for lines in paragraphs:
        figure.rect((0, y, width, len(lines) * LINE + 4), palette.NEUTRAL, 0.1)
        for line in lines:
            for call in CALL.finditer(line):
                box = (4 + call.start() * LETTER, y + 3, len(call[0]) * LETTER, LINE - 2)
                figure.rect(box, colour, 0.3)
            figure.text((4, y + 2 + LINE / 2), line, size=SMALL_SIZE, mono=True)
            y += LINE
        y += 10
    return figure
