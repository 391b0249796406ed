"""Which elements a vector call works on. Every form of every call comes down to one `Elements`.

The vector unit takes 256 bytes, eight blocks, in each *repeat*. A count means the first so many
elements. Otherwise a *mask* picks lanes of a repeat, and two *strides* say, in blocks, how far
apart an operand's blocks lie, and its repeats (高维切分.md).
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from opsviz.arguments import either
from opsviz.asc.core.memory import View
from opsviz.asc.core.spans import Span
from opsviz.asc.language.scalars import whole
from opsviz.asc.language.values import Value, modelled, require
from opsviz.chip import BLOCK_BYTES, REGISTER_BYTES
from opsviz.words import say

MAX_REPEATS, BITS_8, BITS_16 = 255, 2**8 - 1, 2**16 - 1
Strides = tuple[int, int]  # from block to block, and from repeat to repeat
PACKED: Strides = (1, 8)


class Elements(NamedTuple):
    total: int
    width: int  # the lanes of a repeat
    lanes: np.ndarray | None = None  # those that the mask picks; None with a count
    strides: Sequence[Strides] = ()  # of each operand, the destination first
    given: tuple = ()  # the call's own numbers

    @property
    def per_repeat(self) -> int:
        return self.width if self.lanes is None else len(self.lanes)

    @property
    def repeats(self) -> int:
        return -(-self.total // max(self.per_repeat, 1))

    def span(self, view: View, operand: int) -> Span:
        if self.lanes is None:
            return view.first(self.total)
        (block, repeat), size = self.strides[operand], view.dtype.sizeof()
        blocks, within = np.divmod(self.lanes * size, BLOCK_BYTES)
        offsets, pitch = blocks * block * BLOCK_BYTES + within, repeat * BLOCK_BYTES
        if np.all(np.diff(offsets) == size):  # A repeat is one row.
            offsets, size = offsets[:1], size * len(offsets)
            if pitch >= size or self.repeats == 1:
                return Span.rows(view.start + int(offsets[0]), size, self.repeats, pitch - size)
        return Span(
            np.add.outer(view.start + pitch * np.arange(self.repeats), offsets).ravel(), size
        )


def counted_elements(count: Any, size: int) -> Elements:
    count = whole("count", count)
    return Elements(count, REGISTER_BYTES // size, given=(count,))


def masked_elements(mask: Any, repeats: Any, size: int, *strides: Strides) -> Elements:
    """`size` is the bytes of the widest operand's element."""
    width, repeats = (
        REGISTER_BYTES // size,
        whole(say("the number of repeats"), repeats, MAX_REPEATS),
    )
    if isinstance(mask, list):
        words = [whole(say("a word of the mask"), word, 2**64 - 1) for word in mask]
        if len(words) != 2 or (words[0] | words[1] << 64) >> width:
            raise ValueError(
                say(
                    "a mask of bits is [low, high], two words of 64 bits, and a repeat has only "
                    "{width} elements of this dtype; got {words}",
                    width=width,
                    words=words,
                )
            )
        lanes = np.flatnonzero(np.unpackbits(np.array(words, "<u8").view("u1"), bitorder="little"))
    else:
        words = [whole("mask", mask)]
        if not 0 <= words[0] <= width:
            raise ValueError(
                say(
                    "mask counts the elements of one repeat, which has {width} of this dtype; got "
                    "{mask:,}",
                    width=width,
                    mask=words[0],
                )
            )
        lanes = np.arange(words[0])
    return Elements(repeats * len(lanes), width, lanes, strides, (*words, repeats))


def blocks(name: str, value: Any, most: int = BITS_8) -> int:
    stride = whole(name, value)
    if not 0 <= stride <= most:
        raise ValueError(
            say(
                "{name} counts blocks of {block} bytes, from 0 to {most:,}; got {stride:,}",
                name=name,
                block=BLOCK_BYTES,
                most=most,
                stride=stride,
            )
        )
    return stride


def signed_byte(name: str, value: Any) -> Any:
    """pyasc passes it as an int8. At run time that wraps back, but a constant must fit."""
    if isinstance(value, int) and 127 < value <= BITS_8:
        raise ValueError(
            say(
                "pyasc cannot pass a constant above 127 as {name}: write asc.number({value}, "
                "asc.int32)",
                name=name,
                value=value,
            )
        )
    return value


class RepeatParams(Value):
    def keep(self, most_block: int, most_repeat: int, **strides: Any) -> None:
        """Each operand's stride between blocks, and then each one's between repeats."""
        operands = len(strides) // 2
        limits = [most_block] * operands + [most_repeat] * operands
        self.given = tuple(map(blocks, strides, strides.values(), limits))
        self.strides = list(zip(self.given[:operands], self.given[operands:], strict=True))
        if self.given[0] == 0:
            raise ValueError(
                say(
                    "{name} must not be 0, which is undefined on the chip", name=next(iter(strides))
                )
            )


class UnaryRepeatParams(RepeatParams):
    @modelled
    def __init__(
        self,
        dst_blk_stride: Any = 1,
        src_blk_stride: Any = 1,
        dst_rep_stride: Any = 8,
        src_rep_stride: Any = 8,
    ) -> None:
        self.keep(BITS_16, BITS_8, **_named(locals()))


class BinaryRepeatParams(RepeatParams):
    @modelled
    def __init__(
        self,
        dst_blk_stride: Any = 1,
        src0_blk_stride: Any = 1,
        src1_blk_stride: Any = 1,
        dst_rep_stride: Any = 8,
        src0_rep_stride: Any = 8,
        src1_rep_stride: Any = 8,
    ) -> None:
        self.keep(BITS_8, BITS_8, **_named(locals()))


class CopyRepeatParams(RepeatParams):
    @modelled
    def __init__(
        self,
        dst_stride: Any = 0,
        src_stride: Any = 0,
        dst_repeat_size: Any = 0,
        src_repeat_size: Any = 0,
    ) -> None:
        self.keep(BITS_16, 4095, **_named(locals()))


class BrcbRepeatParams(RepeatParams):
    @modelled
    def __init__(self, dst_blk_stride: Any = 1, dst_rep_stride: Any = 8) -> None:
        self.keep(BITS_16, 4095, **_named(locals()))


def _named(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name != "self"}


def form_of(args: tuple, kwargs: dict[str, Any], *forms: str, **optional: Any) -> dict[str, Any]:
    """The last arguments of a call, by name. Each form is its names, such as "mask, repeats"."""
    for form in forms:
        names = form.split(", ")
        given = dict(zip([*names, *optional], args, strict=False))
        fits = len(given) == len(args) and not given.keys() & kwargs.keys()
        if fits and {*names} <= (given | kwargs).keys() <= {*names, *optional}:
            values = optional | given | kwargs
            if values.get("is_set_mask", True) is not True:  # Adds.md, and its like
                raise ValueError(
                    say(
                        "with is_set_mask=False the chip ignores this call's count or mask, and "
                        "uses whatever mask was set last: leave it out"
                    )
                )
            return values
    endings = either(f"(…, {form})" for form in forms)
    raise ValueError(
        say("this form of the call is not modelled: it must end in {endings}", endings=endings)
    )


def elements_of(
    args: tuple, kwargs: dict[str, Any], size: int, params: type[RepeatParams]
) -> Elements:
    """The two forms that most calls have."""
    if len(args) == 1 and not kwargs:
        return counted_elements(args[0], size)
    form = form_of(args, kwargs, "count", "mask, repeat_times, repeat_params", is_set_mask=True)
    if "count" in form:
        return counted_elements(form["count"], size)
    return repeated(
        form["mask"],
        signed_byte("repeat_times", form["repeat_times"]),
        size,
        require("repeat_params", form["repeat_params"], params),
    )


def repeated(mask: Any, repeats: Any, size: int, params: RepeatParams) -> Elements:
    elements = masked_elements(mask, repeats, size, *params.strides)
    return elements._replace(given=elements.given + params.given)
