"""C structs as little-endian bytes, and those bytes as the words that upstream's tests print."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from opsviz import arguments
from opsviz.tiling.splits import round_up

FORMATS = {
    "int8": "<b",
    "uint8": "<B",
    "int16": "<h",
    "uint16": "<H",
    "int32": "<i",
    "uint32": "<I",
    "int64": "<q",
    "uint64": "<Q",
    "float": "<f",
    "double": "<d",
}
WORD_TYPES = ("int64", "int32")


class Field(NamedTuple):
    name: str
    type: str
    offset: int

    @property
    def span(self) -> range:
        """The positions of its bytes."""
        return range(self.offset, self.offset + size_of(self.type))


@dataclass(frozen=True, eq=False)
class Struct:
    """`types` maps each field's name to its C type, in the order of declaration."""

    name: str
    types: Mapping[str, str]

    def __post_init__(self) -> None:
        if not self.types:
            raise ValueError(f"struct {self.name} needs at least one field")
        for name, kind in self.types.items():
            arguments.exactly(f"the type of {name}", kind, FORMATS)

    def __eq__(self, other: object) -> bool:
        """Two dicts are equal in any order; two structs are not."""
        return isinstance(other, Struct) and (self.name, self.fields) == (other.name, other.fields)

    @cached_property
    def fields(self) -> tuple[Field, ...]:
        """Each field starts at a multiple of its own size."""
        fields, end = [], 0
        for name, kind in self.types.items():
            fields.append(Field(name, kind, round_up(end, size_of(kind))))
            end = fields[-1].span.stop
        return tuple(fields)

    @cached_property
    def size(self) -> int:
        """A multiple of the largest field, so that in an array every struct is aligned too."""
        return round_up(self.fields[-1].span.stop, max(map(size_of, self.types.values())))

    @cached_property
    def padding(self) -> tuple[range, ...]:
        """The runs of bytes that belong to no field."""
        ends = [field.span.stop for field in self.fields]
        starts = [*(field.offset for field in self.fields[1:]), self.size]
        return tuple(filter(None, map(range, ends, starts)))

    def pack(self, values: Mapping[str, float]) -> bytes:
        """Padding is zero. Values that the struct has no field for are left out."""
        data = bytearray(self.size)
        for name, kind, offset in self.fields:
            if name not in values:
                raise ValueError(f"struct {self.name} needs a value for {name}")
            data[offset : offset + size_of(kind)] = _packed(name, kind, values[name])
        return bytes(data)

    def unpack(self, data: bytes) -> dict[str, float]:
        """Like a kernel, it takes the first `size` bytes and never looks at the rest."""
        if len(data) < self.size:
            raise ValueError(f"struct {self.name} needs {self.size} bytes, got {len(data)}")
        return {
            name: struct.unpack_from(FORMATS[kind], data, offset)[0]
            for name, kind, offset in self.fields
        }


def size_of(kind: str) -> int:
    return struct.calcsize(FORMATS[kind])


def to_words(data: bytes, word: str = "int64") -> list[int]:
    size = size_of(arguments.exactly("word", word, WORD_TYPES))
    if len(data) % size:
        raise ValueError(f"{len(data)} bytes are not a whole number of {word} words")
    return [value for (value,) in struct.iter_unpack(FORMATS[word], data)]


def from_words(words: Sequence[int], word: str = "int64") -> bytes:
    arguments.exactly("word", word, WORD_TYPES)
    return b"".join(_packed(f"word {place}", word, value) for place, value in enumerate(words))


def dump(data: bytes, word: str = "int64") -> str:
    """As upstream's tests print it: every word in decimal, followed by a space."""
    return "".join(f"{value} " for value in to_words(data, word))


def _packed(name: str, kind: str, value: float) -> bytes:
    try:
        return struct.pack(FORMATS[kind], value)
    except (struct.error, OverflowError):
        raise ValueError(f"{name} is {arguments.brief(value)}, which {kind} cannot hold") from None
