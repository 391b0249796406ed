"""Lesson 16 and the workbench: a pasted dump as named fields, beside the one that was expected."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import ipywidgets
import numpy as np

from opsviz import draw, tiling
from opsviz.draw import Figure, Picture, cards, palette
from opsviz.draw.figure import SMALL_SIZE
from opsviz.draw.text import text_width
from opsviz.dumps import structs
from opsviz.dumps.header import Header
from opsviz.dumps.reader import Reading, differences, reading
from opsviz.tiling import registry as tiling_data
from opsviz.tiling.plan import Plan
from opsviz.tiling.splits import ceil_div
from opsviz.widgets import controls
from opsviz.widgets.controls import OWN
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import counted, later, say

LINE, GAP = 21, 18
MOST_LINES, MOST_LETTERS = 10, 48


class Pasted(NamedTuple):
    struct: str
    dump: str
    expected: str = ""


def failing_test() -> tuple[Plan, Plan]:
    """The plan of a tiler that swaps dx's height and width, and the right one."""
    nearest = tiling.upsample_nearest2d_grad
    return nearest((1, 64, 48, 32), (64, 96)), nearest((1, 64, 32, 48), (64, 96))


def _examples() -> dict[str, Pasted]:
    return {
        later("nearest: a test that fails"): _pasted(*failing_test()),
        later("batch norm: 32-bit words"): _pasted(tiling_data.example("RASplitR")),
    }


def _pasted(*plans: Plan) -> Pasted:
    struct = tiling_data.struct_of(plans[0])
    members = " ".join(
        f"{kind}{'_t' * (kind != 'float')} {name};" for name, kind, _ in struct.fields
    )
    return Pasted(f"struct {struct.name} {{ {members} }};", *map(tiling_data.dump_of, plans))


def _shown(value: Any) -> str:
    """A float gets the fewest digits that tell it from every other."""
    if isinstance(value, list):
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, float):
        with np.errstate(over="ignore"):
            return str(np.float32(value) if float(np.float32(value)) == value else value)
    return str(value)


def _entries(name: str, value: Any) -> Iterator[tuple[str, str]]:
    """An array of numbers is one entry. A nested struct is one for each of its fields."""
    if isinstance(value, dict):
        for member, inner in value.items():
            yield from _entries(f"{name}.{member}" if name else member, inner)
    elif isinstance(value, list) and isinstance(value[0], dict | list):
        for place, inner in enumerate(value):
            yield from _entries(f"{name}[{place}]", inner)
    else:
        yield name, _shown(value)


def _columns(values: Mapping[str, str], marked: Mapping[str, str]) -> tuple[Figure, int]:
    """As many fields as fit, to be read downwards, and their count."""
    first = [(_short(name), _short(text), name in marked) for name, text in values.items()][:60]
    widest = max(text_width(f"{name} {text}", SMALL_SIZE, bold=True) for name, text, _ in first)
    width = min(widest + 30, draw.PAGE_WIDTH)
    columns = min(int((draw.PAGE_WIDTH + GAP) // (width + GAP)), ceil_div(len(first), 5))
    first = first[: columns * MOST_LINES]
    lines, figure = ceil_div(len(first), columns), Figure()
    for place, (name, text, differs) in enumerate(first):
        x, y = place // lines * (width + GAP), place % lines * LINE
        if differs:
            figure.rect((x, y, width, LINE - 1), palette.BAD, 0.25, radius=0)
        elif place % lines % 2 == 0:
            figure.rect((x, y, width, LINE - 1), palette.NEUTRAL, 0.1, radius=0)
        figure.text((x + 8, y + LINE / 2), name, size=SMALL_SIZE)
        figure.text((x + width - 8, y + LINE / 2), text, "end", SMALL_SIZE, bold=True)
    return figure, len(first)


def _short(text: str) -> str:
    most = MOST_LETTERS // 2 if text.startswith("[") else MOST_LETTERS
    return text if len(text) <= most else text[: most - 1] + "…"


def _holes(found: Reading) -> bytes:
    return found.struct.padding_of(found.data)


@lru_cache(maxsize=1)
def _decoded(pasted: Pasted, name: str, whole: bool) -> tuple[str, dict[str, str], dict[str, str]]:
    """The point in a sentence, every field as text, and those fields that differ."""
    header, wanted = Header(pasted.struct), name.strip() or None
    found = reading(pasted.dump, header, wanted, whole)
    struct, word, data = found
    count = len(data) // structs.size_of(word)
    words = say("1 {word} word" if count == 1 else "{count:,} {word} words", count=count, word=word)
    point = say(
        "{name}: {size:,} bytes in {words}", name=_short(struct.name), size=struct.size, words=words
    )
    differing = {}
    if pasted.expected.strip():
        other = reading(pasted.expected, header, wanted, whole, say("the expected dump"))
        differing = {
            field: say("{value} (expected {right})", value=_shown(value), right=_shown(right))
            for field, (value, right) in differences(found, other).items()
        }
        point += say("; {differ}", differ=counted(len(differing), "field differs", "fields differ"))
        point += say(", and the holes differ") * (_holes(found) != _holes(other))
    elif any(_holes(found)):
        point += say("; its holes are not zero")
    return point, dict(_entries("", struct.unpack(data))), differing


def dump_picture(struct: str, dump: str, expected: str, name: str, whole: bool) -> Picture:
    point, values, differing = _decoded(Pasted(struct, dump, expected), name, whole)
    listed = values | differing
    table, count = _columns(listed, differing)
    remarks = []
    if count < len(listed):
        table, count = _columns(differing or listed, differing)
        remarks.append(
            say(
                "The first {count} of those that differ. All are listed below."
                if differing
                else "The first {count} of {total:,} fields. All are listed below.",
                count=count,
                total=len(listed),
            )
        )
    if dump[-1].isdigit():
        remarks.append(
            say("A test ends its dump with a space. Check that the last number is whole.")
        )
    parts = (draw.paragraph(text, size=SMALL_SIZE, muted=True) for text in remarks)
    return Picture(draw.column(draw.headline(point), table, *parts, gap=8), point)


class DumpReader(Explorer):
    def __init__(self) -> None:
        self._examples = _examples()
        first, texts = next(iter(self._examples.items()))
        menu = controls.choice(
            say("example"), first, {say(one): one for one in (*self._examples, OWN)}
        )
        name, whole = controls.text(say("name"), "", 250), controls.switch("whole=True")
        name.placeholder = say("a struct or key, if several")
        hints = (
            say("paste it from the header"),
            say("paste it from the test"),
            say("optional: a second dump"),
        )
        labels = say("struct"), say("dump"), say("expected")
        boxes = dict(
            zip(Pasted._fields, map(controls.text_area, labels, texts, hints), strict=True)
        )
        boxes["dump"].rows = boxes["expected"].rows = 2
        self.fields_box = ipywidgets.HTML()
        super().__init__(
            lambda example, **settings: dump_picture(**settings),
            {"example": menu, **boxes, "name": name, "whole": whole},
            on_change={"example": self._load, **dict.fromkeys(boxes, self._leave_example)},
            rows=[[menu, name, whole], *([box] for box in boxes.values())],
            below=[
                ipywidgets.Accordion([self.fields_box], titles=[say("All fields")]).add_class(
                    "ov-below"
                )
            ],
        )

    def _load(self, example: str) -> dict[str, str]:
        return {} if example == OWN else {**self._examples[example]._asdict(), "name": ""}

    def _leave_example(self, example: str, expected: str) -> dict[str, str]:
        """An example's expected dump has nothing to do with the user's own."""
        stale = example != OWN and expected == self._examples[example].expected
        return {"example": OWN, "expected": "" if stale else expected}

    def _draw(self) -> Picture:
        picture, now = super()._draw(), {name: box.value for name, box in self.controls.items()}
        pasted = Pasted(*map(now.__getitem__, Pasted._fields))
        _, values, differing = _decoded(pasted, now["name"], now["whole"])
        self.fields_box.value = cards.table(values | differing)
        return picture


@register
def dump_reader() -> Explorer:
    return DumpReader()
