"""Lesson 16: a struct's bytes, a stale copy of a struct, and the registry of keys."""

from collections.abc import Mapping, Sequence

from opsviz import draw, tiling
from opsviz.draw import Figure, Grid, Key, Picture, palette
from opsviz.draw.figure import SMALL_SIZE, outline
from opsviz.draw.memory import LINE_BYTES, byte_lines
from opsviz.dumps.structs import WORD_TYPES, Field, Struct, size_of, to_words
from opsviz.tiling import registry as tiling_data
from opsviz.tiling.plan import Plan
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import counted, later, say

TABLE_ROWS = 8


def field_colour(field: Field) -> str:
    if field.name.startswith("dim"):
        return palette.Y if field.name.endswith("out") else palette.X
    return palette.WEIGHT if field.type == "float" else palette.NEUTRAL


def _word_note(word: int, held: Sequence[Field], values: Mapping[str, float], data: bytes) -> str:
    names = say(" and ").join(field.name for field in held)
    if not held:
        return say("{word} is a hole, which the tiler has set to zero.", word=word)
    if held[0].type == "float":
        bits = say(" and ").join(f"0x{data[f.span.start : f.span.stop][::-1].hex()}" for f in held)
        return say(
            "{word} is the bit pattern of {names}, read as an integer: {bits}.",
            word=word,
            names=names,
            bits=bits,
        )
    if len(held) == 2:
        low, high = (values[field.name] for field in held)
        return say(
            "{word} = {low} + 2³² × {high}: {names} in one word.",
            word=word,
            low=low,
            high=high,
            names=names,
        )
    return say("{word} comes from {names} alone.", word=word, names=names)


def bytes_picture(channels: int, height: int, width: int, factor: int, word: str) -> Picture:
    dy_sides = height * factor, width * factor
    plan = tiling.upsample_nearest2d_grad((1, channels, height, width), dy_sides)
    struct, data = tiling_data.struct_of(plan), tiling_data.pack(plan)
    values, (padding,) = struct.unpack(data), struct.padding
    rows = [(field.type, field.name, f"{values[field.name]:,}") for field in struct.fields]
    table = draw.table((say("type"), say("field"), say("value")), rows, "field")
    runs = [
        (("bytes", place), f.span, f.name, field_colour(f)) for place, f in enumerate(struct.fields)
    ]
    memory = byte_lines(data, [*runs, (("padding",), padding, say("hole"), draw.HATCH)])

    links: list[tuple[Key, Key]] = []
    notes: dict[Key, str] = {
        ("padding",): say(
            "Bytes {first} to {last} belong to no field: an int64 must start at a multiple of 8.",
            first=padding[0],
            last=padding[-1],
        )
    }
    words, size = Figure(), size_of(word)
    for place, value in enumerate(to_words(data, word)):
        line, byte = divmod(place * size, LINE_BYTES)
        rect = x, y, box_width, _ = (byte * 24, line * memory.cell_height + 8, size * 24 - 4, 30)
        words.rect(rect, palette.NEUTRAL, 0.12)
        words.text((x + box_width - 6, y + 15), str(value), "end", mono=True)
        held = [f for f in struct.fields if {*f.span} & {*range(place * size, (place + 1) * size)}]
        words.spot(("word", place), rect, _word_note(value, held, values, data))
        for number in map(struct.fields.index, held):
            links += [(("word", place), (name, number)) for name in ("field", "bytes")]
        if place == padding.start // size:
            links.append((("word", place), ("padding",)))
    for place, field in enumerate(struct.fields):
        links.append((("field", place), ("bytes", place)))
        notes["field", place] = notes["bytes", place] = say(
            "{field.name} = {value:,} lies in bytes {field.offset} to {last}, lowest byte first.",
            field=field,
            value=values[field.name],
            last=field.span[-1],
        )

    words.cover(0, memory.top)
    figure = Figure()
    figure.place(draw.add_title(table, say("The struct")), 0, memory.top)
    figure.place(draw.add_title(memory, say("Its bytes, in hexadecimal")), 310, 0)
    figure.place(draw.add_title(words, say("Its dump, in {word} words", word=word)), 580, 0)
    point = say(
        "{count} fields and a hole of {hole} bytes make {size} bytes, which a test prints "
        "as {words} words",
        count=len(struct.fields),
        hole=len(padding),
        size=struct.size,
        words=struct.size // size,
    )
    key = {
        say("counts"): palette.NEUTRAL,
        say("shape of dx"): palette.X,
        say("sides of dy"): palette.Y,
        say("scales"): palette.WEIGHT,
    }
    figure.place(draw.legend(key), 280, figure.bottom + 10)
    pinned = ("word", 2 * LINE_BYTES // size)
    return Picture(draw.column(draw.headline(point), figure), point, links, notes, pinned)


@register
def struct_bytes() -> Explorer:
    return Explorer(
        bytes_picture,
        {
            "channels": controls.slider(say("channels"), 64, 1, 300),
            "height": controls.slider(say("height"), 32, 1, 64),
            "width": controls.slider(say("width"), 32, 1, 64),
            "factor": controls.slider(say("factor"), 2, 1, 8),
            "word": controls.choice(say("words"), "int64", WORD_TYPES),
        },
    )


def _strips(host: Sequence[str], copy: Sequence[str], shown: range) -> Figure:
    """The words of both structs, with a line from each name to the same name in the other."""
    cell, drop = 13.4, 62
    figure = Grid(1, len(host), cell, 22)
    figure.add_ticks(None, range(len(host)))
    figure.text((-8, -9), say("word"), "end", SMALL_SIZE, muted=True)
    missing = [name not in copy for name in host]
    moved = [name != host[word] for word, name in enumerate(copy)]
    for y, flags, colour, sign in (
        (0, missing, palette.WEIGHT, "+"),
        (drop, moved, palette.BAD, "×"),
    ):
        marked = [word * cell for word, flag in enumerate(flags) if flag]
        plain = [word * cell for word, flag in enumerate(flags) if not flag]
        for lefts, fill in ((plain, palette.NEUTRAL), (marked, colour)):
            figure.path(outline((x + 1, y, cell - 2, 22) for x in lefts), fill, 0.4)
        figure.labels((((x + cell / 2, y + 11), sign) for x in marked), SMALL_SIZE)
    for word, name in enumerate(copy):
        ends = ((host.index(name) + 0.5) * cell, 23), ((word + 0.5) * cell, drop - 1)
        figure.line(*ends, colour=palette.BAD if moved[word] else palette.NEUTRAL)
    for word in range(len(host)):
        figure.spot(("word", word), (word * cell, 0, cell, drop + 22))
    if unread := len(host) - len(copy):
        figure.hatch([(len(copy) * cell, drop, unread * cell, 22)], step=5)
    figure.text((-8, 11), say("the host"), "end", bold=True)
    figure.text((-8, drop + 11), say("the copy"), "end", bold=True)
    left, right, y = shown.start * cell, shown.stop * cell, drop + 30
    figure.line((left, y - 4), (left, y), (right, y), (right, y - 4), colour=palette.INK)
    figure.text(((left + right) / 2, y + 10), say("in the table"), "middle", SMALL_SIZE, muted=True)
    return figure


def stale_picture(plan: Plan, word: int, stage0: bool, stage2: bool, fold: bool) -> Picture:
    host, stale = tiling_data.struct_of(plan), tiling_data.stale_struct()
    restored = {"r0TailAlignedStg0": stage0, "r0TailAlignedStg2": stage2}
    types = {n: t for n, t in host.types.items() if n in stale.types or restored.get(n, fold)}
    copy, data = Struct("copy", types), tiling_data.pack(plan)
    written, read = host.unpack(data), copy.unpack(data)
    names, copy_names = list(written), list(read)

    rows, tints = [], {}
    notes: dict[Key, str] = {}
    for place, name in enumerate(names):
        value, verdict, reader = written[name], "", say("never read")
        sentence = say(
            "Word {place} holds {name} = {value:,}.", place=place, name=name, value=value
        )
        if place >= len(copy_names):
            sentence += say(" The copy ends before it.")
        elif (reader := copy_names[place]) == name:
            verdict = say("right")
            sentence += say(" The copy agrees.")
        else:
            meant = written[reader]
            verdict = (
                say("right by luck")
                if meant == value
                else say("× should be {meant:,}", meant=meant)
            )
            tints[place] = palette.BAD if meant != value else palette.NEUTRAL
            sentence += say(
                " The copy takes it for {reader}, which is {meant:,}.", reader=reader, meant=meant
            )
        rows.append((place, name, value, reader, verdict))
        notes["word", place] = sentence

    first = min(max(word - 2, 0), len(names) - TABLE_ROWS)
    shown = range(first, first + TABLE_ROWS)
    table = draw.table(
        (
            say("word"),
            say("the host writes"),
            say("value"),
            say("the copy reads it as"),
            say("verdict"),
        ),
        rows[shown.start : shown.stop],
        tints={place - first: colour for place, colour in tints.items() if place in shown},
    )
    wrong = sum(written[name] != value for name, value in read.items())
    point = say(
        "{size} bytes read as {copy_size}: {fields} shifted, {wrong} with a wrong value, "
        "{unread} bytes never read",
        size=host.size,
        copy_size=copy.size,
        fields=counted(len(tints), "field"),
        wrong=wrong,
        unread=host.size - copy.size,
    )
    key = {
        say("+ missing from the copy"): palette.WEIGHT,
        say("× read under another name"): palette.BAD,
        say("never read"): draw.HATCH,
    }
    parts = draw.headline(point), _strips(names, copy_names, shown), draw.legend(key), table
    return Picture(draw.column(*parts, gap=12), point, notes=notes, pinned=("word", word))


@register
def stale_struct() -> Explorer:
    plan = tiling_data.example("RARSplitCoreR1")
    word = controls.slider(say("word"), 18, 0, len(tiling_data.struct_of(plan).fields) - 1)
    plans = {
        later("a toy"): plan,
        later("64 RGB images"): tiling.batch_norm_grad((64, 3, 224, 224)),
    }

    case = controls.choice(say("shape"), "a toy", {say(name): name for name in plans})
    repairs = {
        "stage0": controls.switch(say("restore word 18")),
        "stage2": controls.switch(say("restore word 34")),
        "fold": controls.switch(say("restore the last seven")),
    }

    return Explorer(
        lambda case, **settings: stale_picture(plans[case], **settings),
        {"word": word, "case": case, **repairs},
        picks={"word": "word"},
        rows=[[word, case], list(repairs.values())],
    )


def registry_picture(registered: Mapping[int, Struct], keys: Sequence[int]) -> Picture:
    """An arrow from each of the `keys` that a tiler can choose to the struct that it gets."""
    default = tiling_data.DEFAULT_STRUCT
    structs = list({struct.name: struct for struct in (*registered.values(), default)}.values())
    figure, pitch = Figure(), 38
    spread = pitch * (len(keys) - 1) / max(1, len(structs) - 1)
    for place, struct in enumerate(structs):
        figure.rect((300, place * spread, 230, 30), palette.NEUTRAL, 0.16, palette.NEUTRAL, 1)
        figure.text((312, place * spread + 15), struct.name, bold=True)
        figure.text((520, place * spread + 15), say("{size} bytes", size=struct.size), "end")
    for place, key in enumerate(keys):
        y, colour = place * pitch + 15, palette.NEUTRAL if key in registered else palette.BAD
        figure.rect((0, y - 15, 190, 30), colour, 0.16, colour, 1, dashed=key not in registered)
        figure.text((10, y), str(key), mono=True)
        if key not in registered:
            figure.text((182, y), say("not registered"), "end", SMALL_SIZE)
        target = structs.index(registered.get(key, default)) * spread + 15
        figure.arrow((192, y), (298, target + (y - target) / 6), colour=colour)
    figure.text((0, -14), say("key"), bold=True)
    figure.text((300, -14), say("struct"), bold=True)
    missing = sum(key not in registered for key in keys)
    point = say(
        "{known} of {keys} are registered",
        known=len(keys) - missing,
        keys=counted(len(keys), "key"),
    )
    if missing:
        point += say(
            "; {missing} get the default struct of {size} bytes", missing=missing, size=default.size
        )
    return Picture(draw.column(draw.headline(point), figure), point)
