"""The binary fold as the kernel streams it: one step at a time, through a cache."""

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

from opsviz import arguments
from opsviz.tiling.batch_norm.layout import fold_width


@dataclass(frozen=True)
class FoldStep:
    """`chunks` make `value`, which takes in the slots below `slot` and is stored there."""

    index: int
    chunks: tuple[int, ...]
    value: Any
    slot: int
    cache: tuple[Any, ...]
    """Every slot after this step. One never written is None; a used one is never cleared."""

    @property
    def live(self) -> tuple[int, ...]:
        """The slots still waiting to be added: the 1 bits of the number of steps taken."""
        return tuple(slot for slot in range(len(self.cache)) if (self.index + 1) >> slot & 1)


def fold_steps(
    chunks: Sequence[Any], add: Callable[[Any, Any], Any] = operator.add
) -> Iterator[FoldStep]:
    """`kernels.fold_chunks` on anything that `add` can add. The total ends in the last slot."""
    width = fold_width(len(chunks))
    cache = [None] * width.bit_length()
    for index in range(width):
        pair = tuple(range(index, len(chunks), width))
        value = total = reduce(add, (chunks[number] for number in pair))
        slot = 0
        while index >> slot & 1:  # counting in binary: a carry takes in the slots below
            total, slot = add(total, cache[slot]), slot + 1
        cache[slot] = total
        yield FoldStep(index, pair, value, slot, tuple(cache))


def fold_formula(chunks: int) -> str:
    """The fold written out: 5 gives '((c3 + c2) + (c1 + (c0 + c4)))'."""
    names = [f"c{number}" for number in range(arguments.whole("chunks", chunks, 1, 4096))]
    *_, last = fold_steps(names, "({} + {})".format)
    return last.cache[-1]
