"""Lesson 16: a pasted dump as named fields, beside the dump that was expected."""

from collections.abc import Mapping, Sequence

import numpy as np

from opsviz import draw, tiling, typed
from opsviz.draw import Figure, Picture, palette
from opsviz.draw.figure import SMALL_SIZE
from opsviz.draw.text import text_width
from opsviz.lessons.tiling_data import registry as tiling_data
from opsviz.tiling import structs
from opsviz.tiling.plan import Plan
from opsviz.tiling.splits import ceil_div
from opsviz.tiling.structs import Struct
from opsviz.widgets import controls
from opsviz.widgets.controls import OWN
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import counted

LINE = 22
GAP = 18


def _examples() -> dict[str, tuple[str, str]]:
    """Label -> (a dump, the dump expected)."""

    def dump(plan: Plan, word: str = "int64") -> str:
        return structs.dump(tiling_data.pack(plan), word)

    nearest = tiling.upsample_nearest2d_grad
    return {
        "nearest: a test that fails": (
            dump(nearest((1, 64, 48, 32), (64, 96))),
            dump(nearest((1, 64, 32, 48), (64, 96))),
        ),
        "nearest: one dump": (dump(tiling_data.example("UpsampleNearest2dGrad")), ""),
        "batch norm: key 50000000, int32 words": (
            dump(tiling_data.example("RASplitR"), "int32"),
            "",
        ),
        "batch norm: key 1000": (dump(tiling_data.example("RARSplitCoreR1")), ""),
    }


def _shown(struct: Struct, data: bytes) -> dict[str, str]:
    """Each field as text. Two floats read the same only if float32 holds them the same."""
    return {
        name: str(np.float32(value)) if isinstance(value, float) else f"{value:,}"
        for name, value in struct.unpack(data).items()
    }


def _field_columns(values: Mapping[str, str], marked: Sequence[str]) -> Figure:
    """Names and values in as many columns as fit, to be read downwards."""
    width = 36 + max(
        text_width(f"{name} {text}", SMALL_SIZE, bold=True) for name, text in values.items()
    )
    columns = min(int((draw.PAGE_WIDTH + GAP) // (width + GAP)), ceil_div(len(values), 10))
    lines, figure = ceil_div(len(values), columns), Figure()
    for place, (name, text) in enumerate(values.items()):
        x, y = place // lines * (width + GAP), place % lines * LINE
        if name in marked:
            figure.rect((x, y, width, LINE - 1), palette.BAD, 0.25, radius=0)
        elif place % lines % 2 == 0:
            figure.rect((x, y, width, LINE - 1), palette.NEUTRAL, 0.1, radius=0)
        figure.text((x + 8, y + LINE / 2), name, size=SMALL_SIZE)
        figure.text((x + width - 8, y + LINE / 2), text, "end", SMALL_SIZE, bold=True)
    return figure


def _padding(struct: Struct, data: bytes) -> bytes:
    return b"".join(data[run.start : run.stop] for run in struct.padding)


def dump_picture(dump: str, expected: str) -> Picture:
    words = typed.dump("the dump", dump)
    struct, word, data = tiling_data.recognise(words, "the dump")
    values, differing = _shown(struct, data), []
    point = f"{len(words)} {word} words are {struct.size} bytes, the size of {struct.name}"
    warnings = {}
    if expected.strip():
        box = "the expected dump"
        other, _, other_data = tiling_data.recognise(typed.dump(box, expected), box)
        if other == struct:
            wanted = _shown(struct, other_data)
            differing = [name for name in values if values[name] != wanted[name]]
            values |= {name: f"{values[name]} (expected {wanted[name]})" for name in differing}
            point += f"; {counted(len(differing), 'field differs', 'fields differ')}"
            if _padding(struct, data) != _padding(struct, other_data):
                point += ", and the padding differs"
        else:
            warnings["Not compared"] = f"The expected dump has the size of {other.name}."
    if any(_padding(struct, data)) or any(map(struct.unpack(data).get, tiling_data.BASE_WORDS)):
        warnings["Padding or unused words are not zero"] = (
            "The tiler leaves them at zero. Is this another struct of the same size?"
        )
    parts = [draw.headline(point), *(draw.callout(*w, palette.BAD) for w in warnings.items())]
    parts.append(_field_columns(values, differing))
    prompt = "A dump carries no name. The struct is recognised by its size alone, so check the key."
    return Picture(draw.column(*parts, gap=12), point, prompt=prompt)


@register
def dump_reader() -> Explorer:
    examples = _examples()
    first = next(iter(examples))
    menu = controls.choice("example", first, [*examples, OWN])
    own = controls.text_area("dump", examples[first][0], "paste a dump here")
    other = controls.text_area("expected", examples[first][1], "optional: a dump to compare with")

    def load(example: str) -> None:
        if example != OWN:
            own.value, other.value = examples[example]

    def leave_example() -> None:
        menu.value = OWN

    def take_dump(example: str) -> None:
        """An example's expected dump has nothing to do with the user's own."""
        if example != OWN:
            other.value = ""
        leave_example()

    return Explorer(
        lambda example, dump, expected: dump_picture(*examples.get(example, (dump, expected))),
        {"example": menu, "dump": own, "expected": other},
        on_change={"example": load, "dump": take_dump, "expected": leave_example},
    )
