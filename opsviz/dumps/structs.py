"""C structs as little-endian bytes, and those bytes as the words that upstream's tests print."""

import ctypes
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from opsviz import arguments
from opsviz.words import say

MAX_BYTES = 2**16
FORMATS = {
    "bool": "<?",
    "int8": "<b",
    "uint8": "<B",
    "int16": "<h",
    "uint16": "<H",
    "int32": "<i",
    "uint32": "<I",
    "int64": "<q",
    "uint64": "<Q",
    "half": "<e",
    "float": "<f",
    "double": "<d",
}
WORD_TYPES = ("int64", "int32")
# Only its size decides where a number lies.
_OF_SIZE = {1: ctypes.c_int8, 2: ctypes.c_int16, 4: ctypes.c_int32, 8: ctypes.c_int64}


class Field(NamedTuple):
    """One number. Inside an array or a nested struct, its name is a path such as `base.dims[2]`."""

    name: str
    type: str
    offset: int

    @property
    def span(self) -> range:
        """The positions of its bytes."""
        return range(self.offset, self.offset + size_of(self.type))

    def read(self, data: bytes) -> Any:
        return struct.unpack_from(FORMATS[self.type], data, self.offset)[0]


class Array(NamedTuple):
    item: "Type"
    length: int


@dataclass(frozen=True, eq=False)
class Struct:
    """`types` maps each member's name to its type, in the order of declaration.

    `packing` is the number in `#pragma pack`, and `alignment` the one in `alignas`.
    """

    name: str
    types: Mapping[str, "Type"]
    packing: int = 8
    alignment: int = 1

    def __post_init__(self) -> None:
        if not self.types:
            raise ValueError(say("struct {name} needs at least one field", name=self.name))
        for name, kind in self.types.items():
            if not isinstance(kind, Array | Struct):
                arguments.exactly(say("the type of {name}", name=name), kind, FORMATS)
        if sum(map(size_of, self.types.values())) > MAX_BYTES:
            raise ValueError(
                say(
                    "struct {name} is too large: the limit is {max_bytes:,} bytes",
                    name=self.name,
                    max_bytes=MAX_BYTES,
                )
            )

    def __eq__(self, other: object) -> bool:
        """Two dicts are equal in any order; two structs are not."""
        return isinstance(other, Struct) and (self.name, self.fields) == (other.name, other.fields)

    @cached_property
    def in_c(self) -> Any:
        """The struct as ctypes lays it out, which is as a C compiler does."""
        members = [(f"m{place}", _in_c(kind)) for place, kind in enumerate(self.types.values())]
        # Python 3.14 wants `_layout_` beside `_pack_`; layouts differ only in bit-fields.
        rules = {"_fields_": members, "_pack_": self.packing, "_layout_": "ms"}
        packed = type("Packed", (ctypes.Structure,), rules)
        # An empty array takes no room, but gives its alignment to the whole.
        aligned = [("aligner", _OF_SIZE[self.alignment] * 0), ("members", packed)]
        return type("Aligned", (ctypes.Structure,), {"_fields_": aligned, "packed": packed})

    @cached_property
    def offsets(self) -> dict[str, int]:
        places = (getattr(self.in_c.packed, f"m{place}") for place in range(len(self.types)))
        return {name: place.offset for name, place in zip(self.types, places, strict=True)}

    @property
    def size(self) -> int:
        return ctypes.sizeof(self.in_c)

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        """Every number in the struct, in order."""
        return tuple(
            field
            for name, kind in self.types.items()
            for field in _fields(name, kind, self.offsets[name])
        )

    @cached_property
    def padding(self) -> tuple[range, ...]:
        """The runs of bytes that belong to no field."""
        ends = [field.span.stop for field in self.fields]
        starts = [*(field.offset for field in self.fields[1:]), self.size]
        return tuple(filter(None, map(range, ends, starts)))

    def padding_of(self, data: bytes) -> bytes:
        return b"".join(data[run.start : run.stop] for run in self.padding)

    def pack(self, values: Mapping[str, float]) -> bytes:
        """From a value for each of `fields`. Padding is zero, and other values are left out."""
        data = bytearray(self.size)
        for name, kind, offset in self.fields:
            if name not in values:
                raise ValueError(
                    say(
                        "struct {name} needs a value for {field}",
                        name=self.name,
                        field=name,
                    )
                )
            data[offset : offset + size_of(kind)] = _packed(name, kind, values[name])
        return bytes(data)

    def unpack(self, data: bytes) -> dict[str, Any]:
        """Like a kernel, it takes the first `size` bytes and never looks at the rest.

        An array becomes a list, and a nested struct a dict.
        """
        if len(data) < self.size:
            raise ValueError(
                say(
                    "struct {name} needs {size} bytes, got {count}",
                    name=self.name,
                    size=self.size,
                    count=len(data),
                )
            )
        return _gathered(self, (field.read(data) for field in self.fields))


Type = str | Array | Struct


def size_of(kind: Type) -> int:
    if isinstance(kind, Array):
        return kind.length * size_of(kind.item)
    return kind.size if isinstance(kind, Struct) else struct.calcsize(FORMATS[kind])


def to_words(data: bytes, word: str = "int64") -> list[int]:
    size = size_of(arguments.exactly("word", word, WORD_TYPES))
    if len(data) % size:
        raise ValueError(
            say("{count} bytes are not a whole number of {word} words", count=len(data), word=word)
        )
    return [value for (value,) in struct.iter_unpack(FORMATS[word], data)]


def from_words(words: Sequence[int], word: str = "int64") -> bytes:
    """The words may have been printed with or without a sign."""
    arguments.exactly("word", word, WORD_TYPES)
    return b"".join(
        _packed(say("word {place}", place=place), word if value < 0 else f"u{word}", value)
        for place, value in enumerate(words)
    )


def dump(data: bytes, word: str = "int64") -> str:
    """As upstream's tests print it: every word in decimal, followed by a space."""
    return "".join(f"{value} " for value in to_words(data, word))


def _in_c(kind: Type) -> Any:
    if isinstance(kind, Array):
        return _in_c(kind.item) * kind.length
    return kind.in_c if isinstance(kind, Struct) else _OF_SIZE[size_of(kind)]


def _fields(name: str, kind: Type, offset: int) -> Iterator[Field]:
    if isinstance(kind, Array):
        for place in range(kind.length):
            yield from _fields(f"{name}[{place}]", kind.item, offset + place * size_of(kind.item))
    elif isinstance(kind, Struct):
        for inner in kind.fields:
            yield Field(f"{name}.{inner.name}", inner.type, offset + inner.offset)
    else:
        yield Field(name, kind, offset)


def _gathered(kind: Type, numbers: Iterator[Any]) -> Any:
    if isinstance(kind, Array):
        return [_gathered(kind.item, numbers) for _ in range(kind.length)]
    if isinstance(kind, Struct):
        return {name: _gathered(member, numbers) for name, member in kind.types.items()}
    return next(numbers)


def _packed(name: str, kind: str, value: float) -> bytes:
    try:
        return struct.pack(FORMATS[kind], value)
    except (struct.error, OverflowError):
        raise ValueError(
            say(
                "{name} is {value}, which {kind} cannot hold",
                name=name,
                value=arguments.brief(value),
                kind=kind,
            )
        ) from None
