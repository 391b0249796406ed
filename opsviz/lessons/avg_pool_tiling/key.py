"""Lesson 06: AvgPoolGrad's key, bit by bit."""

from opsviz import draw
from opsviz.draw import Figure, Picture, palette
from opsviz.draw.text import text_width
from opsviz.tiling.pooling.fields import KEY_FIELD_BITS
from opsviz.tiling.pooling.layout import TEMPLATE_PRIORITY
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import say

BITS = sum(KEY_FIELD_BITS.values())
CELL = 40
MEANINGS = {
    "kernel": tuple(TEMPLATE_PRIORITY),
    "layout": ("NCHW", "NHWC"),
    "int32": (say("64-bit indices"), say("32-bit indices")),
    "range_check": (say("no range check"), say("range check")),
}


def unpacked(key: int) -> dict[str, int]:
    stored = {}
    for name, bits in KEY_FIELD_BITS.items():
        key, stored[name] = divmod(key, 2**bits)
    return stored


def objection(stored: dict[str, int]) -> str:
    """Why no call gives this key, or nothing if some call does."""
    for name, value in stored.items():
        if name not in MEANINGS and value:
            return say("AvgPoolGrad never sets {name}", name=name)
        if name in MEANINGS and value >= len(MEANINGS[name]):
            return say("no {name} is stored as {value}", name=name, value=value)
    kernel, layout = MEANINGS["kernel"][stored["kernel"]], MEANINGS["layout"][stored["layout"]]
    if kernel == "simt":
        return say("simt has no range check") if stored["range_check"] else ""
    return (
        ""
        if kernel == layout.lower()
        else say("the {kernel} template does not take {layout}", kernel=kernel, layout=layout)
    )


def _meaning(name: str, value: int) -> str:
    if name not in MEANINGS:
        return say("unused, must be 0")
    return MEANINGS[name][value] if value < len(MEANINGS[name]) else say("no such value")


def key_picture(key: int) -> Picture:
    stored, figure, lowest = unpacked(key), Figure(), 0
    for line, (name, bits) in enumerate(KEY_FIELD_BITS.items()):
        left, y, used = (BITS - lowest - bits) * CELL, CELL + 22 + 23 * line, name in MEANINGS
        for bit in range(lowest, lowest + bits):
            x, on = (BITS - 1 - bit) * CELL, key >> bit & 1
            rect = (x + 2, 0, CELL - 4, CELL)
            figure.rect(rect, palette.WEIGHT if used else palette.NEUTRAL, 0.55 if on else 0.14)
            figure.text((x + CELL / 2, CELL / 2), str(on), "middle", 16, bold=bool(on))
            figure.text((x + CELL / 2, -10), str(2**bit), "middle", 12, muted=True)
            figure.spot(
                ("bit", bit),
                rect,
                say("Bit {bit} is worth {worth}. Click to flip it.", bit=bit, worth=2**bit),
            )
            figure.links.append((("bit", bit), ("switch", name)))
        middle, words = left + bits * CELL / 2, BITS * CELL + 12
        figure.line((left + 3, CELL + 5), (left + bits * CELL - 3, CELL + 5), weight=2)
        figure.line((middle, CELL + 5), (middle, y), (words - 8, y))
        sentence = say(
            "{name} = {stored}: {meaning}",
            name=name,
            stored=stored[name],
            meaning=_meaning(name, stored[name]),
        )
        figure.text((words, y), sentence, muted=not used)
        note = say(
            "{name} adds {stored} × {lowest} = {value} to the key.",
            name=name,
            stored=stored[name],
            lowest=2**lowest,
            value=stored[name] << lowest,
        )
        figure.spot(("switch", name), (words - 4, y - 11, text_width(sentence) + 8, 22), note)
        lowest += bits
    figure.text((BITS * CELL + 12, -10), say("what the bit is worth"), size=12, muted=True)

    if fault := objection(stored):
        point = say("No call gives key {key}: {fault}", key=key, fault=fault)
    else:
        parts = " + ".join(str(2**bit) for bit in reversed(range(BITS)) if key >> bit & 1)
        meanings = say(", ").join(_meaning(name, stored[name]) for name in MEANINGS)
        point = (
            say("Key {key} = {parts}: {meanings}", key=key, parts=parts, meanings=meanings)
            if "+" in parts
            else say("Key {key}: {meanings}", key=key, meanings=meanings)
        )
    whole = draw.column(draw.headline(point), figure)
    return Picture(
        whole, point, prompt=say("Click a bit to flip it, or type a key beside the slider.")
    )


@register
def pool_key_decoder() -> Explorer:
    def flip(selected: tuple[str, int], key: int) -> dict[str, int]:
        return {"key": key ^ (1 << selected[1])} if selected[0] == "bit" else {}

    key = controls.slider(say("key"), 1297, 0, 2**BITS - 1)
    return Explorer(key_picture, {"key": key}, on_click=flip)
