"""Lesson 16: holes, words, and copies of a struct."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from opsviz.dumps.structs import Struct, size_of
from opsviz.exercises.attempt import Case
from opsviz.exercises.checker import Exercise, register
from opsviz.exercises.compare import difference, shown
from opsviz.exercises.result import Miss
from opsviz.words import say

register(
    Exercise(
        "struct_padding",
        reference=(20, 32),
        parts=["the offset of `scale`", "the struct's size"],
        hints=[
            "Go field by field. Each starts at the next multiple of its own size.",
            "`total` takes bytes 8 to 15, and `cores` takes 16 and 17. Where can a float start?",
            "The size is rounded up too, to a multiple of the largest field.",
        ],
        explanation=(
            "The offsets are 0, 8, 16, 20 and 24, so the last field ends at 25. That is rounded up "
            "to 32, a multiple of the int64. Half of the struct is holes. With the largest "
            "fields first, the same five would take 16 bytes."
        ),
        mistakes={
            "Each field must start at a multiple of its size. These lie end to end.": (11, 16),
            "Both numbers are right, but the offset comes first.": (32, 20),
            "The offset is right. But a hole also follows the last field.": (20, 25),
            "The offset is right. But the size is a multiple of the largest field.": (20, 28),
            "Only the int64 must start at a multiple of 8. Each uses its own size.": (24, 40),
            "`cores` ends at 18, and a float cannot start there.": (18, 24),
        },
    )
)


def split_word(word: int) -> tuple[int, int]:
    second, first = divmod(word, 2**32)
    if first >= 2**31:
        first -= 2**32
    return first, second


def _words(rng: np.random.Generator) -> Iterator[Case]:
    chosen = [(1, 64), (7, 0), (0, 3), (5, -1), (-1, 2), (-1, -1), (2**31 - 1, 2**31 - 1)]
    edges = [(-(2**31), 1), (1, -(2**31))]
    for first, second in [*chosen, *edges, *rng.integers(-(2**31), 2**31, (10, 2)).tolist()]:
        yield {"word": first % 2**32 + second * 2**32}


def _borrowing(word: int) -> tuple[int, int]:
    first, _ = split_word(word)
    return first, (word - first) // 2**32


register(
    Exercise(
        "split_word",
        reference=split_word,
        parts=["the first field", "the second field"],
        cases=_words,
        hints=[
            "The word is `first + 2**32 * second`. What do `%` and `//` give?",
            "`word % 2**32` is never negative. Which of its values stand for a negative int32?",
        ],
        explanation=(
            "The low 32 bits are the first field, and the high 32 the second. Python's `divmod` "
            "rounds down, so the second keeps its sign. The first comes out from 0 to 2³² − 1, "
            "and the upper half of that range stands for the negative numbers."
        ),
        mistakes={
            "The two are swapped. The first field is in the low half of the word.": (
                lambda word: split_word(word)[::-1]
            ),
            "`divmod` gives the high half first, but the first field is in the low half.": (
                lambda word: divmod(word, 2**32)
            ),
            "The first field has lost its sign. From 2³¹ on, its bits mean a negative number.": (
                lambda word: (word % 2**32, word // 2**32)
            ),
            "Both fields have lost their signs. From 2³¹ on, the bits mean a negative number.": (
                lambda word: (word % 2**32, word // 2**32 % 2**32)
            ),
            "The fields have separate bytes, so the sign of the first cannot change the second.": (
                _borrowing
            ),
            "`int(word / 2**32)` rounds towards zero, and passes through a float. Use `//`.": (
                lambda word: (split_word(word)[0], int(word / 2**32))
            ),
            "2³¹ itself is already negative: the largest int32 is 2³¹ − 1.": (
                lambda word: (2**31 - (2**31 - word) % 2**32, word // 2**32)
            ),
        },
    )
)


def offsets(types: dict[str, str]) -> dict[str, int]:
    return Struct("given", types).offsets


def misread(host: dict[str, str], copy: dict[str, str]) -> set[str]:
    written, read = offsets(host), offsets(copy)
    return {name for name in copy if read[name] != written[name] or copy[name] != host[name]}


def _judge(names: Any, host: dict[str, str], copy: dict[str, str]) -> Miss | None:
    """Any order will do. The message is sorted, because a set prints in a changing order."""
    right = misread(host, copy)
    if not difference(names, right, 0):
        return None
    given = sorted(names) if isinstance(names, set) else names
    return Miss(
        say(
            "The result names `{given}`; it should name `{right}`.",
            given=shown(given),
            right=sorted(right),
        )
    )


def _comparing(place: Callable[..., dict[str, int]], types: bool) -> Callable[..., set[str]]:
    def compare(host: dict[str, str], copy: dict[str, str]) -> set[str]:
        written, read = place(host), place(copy)
        return {n for n in copy if read[n] != written[n] or types and copy[n] != host[n]}

    return compare


def _by_size(host: dict[str, str], copy: dict[str, str]) -> set[str]:
    resized = {name for name in copy if size_of(copy[name]) != size_of(host[name])}
    return resized | _comparing(offsets, types=False)(host, copy)


def _positions(types: dict[str, str]) -> dict[str, int]:
    return {name: position for position, name in enumerate(types)}


def _pairs(rng: np.random.Generator) -> Iterator[Case]:
    narrow, wide = "int32", "int64"
    yield {"host": {"a": wide, "b": wide, "c": wide}, "copy": {"a": wide, "c": wide}}
    yield {"host": {"a": wide, "b": narrow}, "copy": {"a": narrow, "b": narrow}}
    yield {"host": {"a": narrow, "b": narrow, "c": wide}, "copy": {"a": narrow, "c": wide}}
    yield {"host": {"a": narrow, "b": "float"}, "copy": {"a": narrow, "b": narrow}}
    yield {"host": {"a": narrow, "b": wide}, "copy": {"a": narrow, "b": wide}}
    yield {"host": {"a": narrow, "b": narrow}, "copy": {"b": narrow, "a": narrow}}
    kinds = ["int8", "int16", narrow, wide, "float"]
    for count in rng.integers(3, 8, 14).tolist():
        host = dict(zip("abcdefg", rng.choice(kinds, count).tolist(), strict=False))
        dropped, changed = rng.choice(list(host), 2).tolist()
        copy = host | {changed: str(rng.choice(kinds))}
        yield {"host": host, "copy": {name: copy[name] for name in copy if name != dropped}}


register(
    Exercise(
        "misread_fields",
        reference=misread,
        cases=_pairs,
        judge=_judge,
        starter=_comparing(_positions, types=False),
        hints=[
            "A kernel does not count fields. What does it use to find one?",
            "The function `offsets` from the start of the lesson helps.",
            "Two fields can start at the same byte and still read it differently.",
        ],
        explanation=(
            "A field is read rightly if it starts at the same offset and has the same type. Its "
            "position in the list does not matter: a narrower field moves those after it, and a "
            "missing one may move nothing, when a hole takes its place."
        ),
        mistakes={
            "The offsets are compared now. But the same bytes can be read as another type.": (
                _comparing(offsets, types=False)
            ),
            "The types are compared now. But a position in the list is not an offset in bytes.": (
                _comparing(_positions, types=True)
            ),
            "A float and an int32 have the same size, but their bits mean different things.": (
                _by_size
            ),
            "A field that `copy` lacks is never read. Name only fields of `copy`.": (
                lambda host, copy: misread(host, copy) | host.keys() - copy.keys()
            ),
        },
    )
)
