"""A dump and a struct in, named fields out."""

import contextlib
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from opsviz import arguments, typed
from opsviz.dumps.builtin import LIBRARY_STRUCTS
from opsviz.dumps.header import Header
from opsviz.dumps.structs import WORD_TYPES, Struct, from_words, size_of
from opsviz.words import counted, later, say

Dump = str | Sequence[int] | np.ndarray

MACRO_ALIGNMENT = 8
MAX_OTHERS = 32
FLOAT32_ENDS = (2.0**-126, float(np.finfo(np.float32).min))
_IF_WHOLE = later("If it is whole, say so with whole=True")


class Reading(NamedTuple):
    struct: Struct
    word: str
    data: bytes


def read_dump(
    dump: Dump, struct_text: str, name: str | int | None = None, *, whole: bool = False
) -> dict[str, Any]:
    """The fields of a dump of 32- or 64-bit words. An array is a list, a nested struct a dict.

    The text's last outermost struct is meant, unless `name` gives another's name or tiling key.
    A dump of the right length is still refused if it looks cut short, unless `whole` is true.
    """
    struct, _, data = reading(dump, Header(struct_text), name, whole)
    return struct.unpack(data)


def compare_dumps(
    dump: Dump, other: Dump, struct_text: str, name: str | int | None = None, *, whole: bool = False
) -> dict[str, tuple[Any, Any]]:
    """Each field whose bits differ -> its two values. A field's name is like `base.dims[2]`."""
    header = Header(struct_text)
    first = reading(dump, header, name, whole)
    return differences(first, reading(other, header, name, whole, say("the other dump")))


def differences(first: Reading, second: Reading) -> dict[str, tuple[Any, Any]]:
    return {
        one.name: (one.read(first.data), other.read(second.data))
        for one, other in zip(first.struct.fields, second.struct.fields, strict=True)
        if first.data[one.offset : one.span.stop] != second.data[other.offset : other.span.stop]
    }


def reading(
    dump: Dump, header: Header, name: str | int | None, whole: bool, label: str = ""
) -> Reading:
    label = label or say("the dump")
    words, chosen = _words(label, dump), _chosen(header, name)
    found = _fitting(words, header, chosen)
    others = [] if name is not None else _others_that_fit(words, header, chosen)
    if not found:
        hint = (
            say(". It has the length of {choices}: give its name", choices=arguments.either(others))
            if others
            else ""
        )
        raise ValueError(_wrong_length(label, words, header, chosen) + hint)
    if others:
        raise ValueError(
            say(
                "{label} fits {choices}: give the name of one",
                label=label,
                choices=arguments.either([*others, chosen]),
            )
        )
    if not arguments.flag("whole", whole):
        _refuse_half(label, words, found)
        _refuse_cut_float(label, found)
    return found


def _words(label: str, dump: Dump) -> tuple[int, ...]:
    if isinstance(dump, str):
        return typed.dump(label, dump)
    return arguments.wholes(label, dump)


def _chosen(header: Header, name: str | int | None) -> str:
    if not header.definitions:
        raise ValueError(
            say("the text holds no struct: paste from `struct` or BEGIN_TILING_DATA_DEF on")
        )
    if name is None:
        return header.outermost()[-1]
    wanted = (
        name.strip() if isinstance(name, str) else arguments.brief(arguments.whole("name", name))
    )
    return arguments.exactly("name", header.registered.get(wanted, wanted), header.definitions)


def _fitting(words: tuple[int, ...], header: Header, name: str) -> Reading | None:
    """CANN's macros add to C's rules: a struct starts and ends on 8 bytes, and padding is zero."""
    by_macros, by_c = header.struct(name, MACRO_ALIGNMENT), header.struct(name)
    for struct in (by_macros, by_c):
        for word in _word_types(words):
            if len(words) * size_of(word) == struct.size:
                data = from_words(words, word)
                if struct is by_c or not any(struct.padding_of(data)):
                    return Reading(struct, word, data)
    return None


def _others_that_fit(words: tuple[int, ...], header: Header, chosen: str) -> list[str]:
    fitting, sizes = [], [len(words) * size_of(word) for word in _word_types(words)]
    for name in header.outermost()[-MAX_OTHERS:]:
        with contextlib.suppress(ValueError):  # another struct need not be readable
            if name != chosen and header.struct(name, MACRO_ALIGNMENT).size in sizes:
                fitting.append(name)
    return fitting


def _word_types(words: tuple[int, ...]) -> tuple[str, ...]:
    return WORD_TYPES if all(-(2**31) <= word < 2**32 for word in words) else ("int64",)


def _wrong_length(label: str, words: tuple[int, ...], header: Header, name: str) -> str:
    struct = header.struct(name, MACRO_ALIGNMENT)
    bits = [8 * size_of(word) for word in _word_types(words)]
    lengths = (
        say("{ratio:g} words of {each} bits", ratio=struct.size * 8 / each, each=each)
        for each in bits
    )
    cause = say("it is cut short, or ") * (len(words) * bits[-1] < struct.size * 8)
    assumed = "".join(
        say(
            ". We took {name} as {count} bytes; if yours differs, paste its definition",
            name=name,
            count=4 * len(types),
        )
        for name, types in LIBRARY_STRUCTS.items()
        if name in header.assumed
    )
    return say(
        "{label} has the wrong length: {words}, and {struct.name} takes {struct.size:,} bytes, "
        "which is {choices}; {cause}it is of another struct{assumed}",
        label=label,
        words=counted(len(words), "word"),
        struct=struct,
        choices=arguments.either(lengths),
        cause=cause,
        assumed=assumed,
    )


def _refuse_half(label: str, words: tuple[int, ...], found: Reading) -> None:
    """Half of a dump of 32-bit words is as long as a whole one of 64. Its high halves show it."""
    if found.word != "int64" or "int32" not in _word_types(words) or not any(words):
        return
    fields = found.struct.fields
    wide = [
        f.offset // 4 for f in fields if size_of(f.type) == 8 and f.offset // 4 + 1 < len(words)
    ]
    if any(words[low + 1] not in (0, -1, 2**32 - 1) for low in wide):
        return
    blank_highs = sum(words[low] != 0 for low in wide) + sum(f.offset % 8 == 4 for f in fields)
    if blank_highs >= 2:
        raise ValueError(
            say(
                "{label} looks cut short: its length is half of {name} in 32-bit words, and as "
                "64-bit words it leaves every second value blank. {if_whole}",
                label=label,
                name=found.struct.name,
                if_whole=say(_IF_WHOLE),
            )
        )


def _refuse_cut_float(label: str, found: Reading) -> None:
    """A word that loses a digit loses its float's exponent. A whole number shows no such sign."""
    last_word = len(found.data) - size_of(found.word)
    for field in found.struct.fields[-2:]:
        is_float = field.type in ("float", "double") and field.span.stop > last_word
        if is_float and _is_unlikely(value := field.read(found.data)):
            raise ValueError(
                say(
                    "{label} looks cut short, or is of another struct: its last word makes {name} "
                    "{value:.3g}. {if_whole}",
                    label=label,
                    name=field.name,
                    value=value,
                    if_whole=say(_IF_WHOLE),
                )
            )


def _is_unlikely(value: float) -> bool:
    """Tiny or vastly negative, and not a number that someone chose, such as 1e-30."""
    is_round = abs(value) > 1e-39 and math.isclose(value, float(f"{value:.1e}"), rel_tol=2e-7)
    return (0 < value < 1e-20 or value < -1e20) and not is_round and value not in FLOAT32_ENDS
