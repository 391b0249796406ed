"""Looking at values from inside a kernel. On a chip, these print when the kernel ends."""

import re
from typing import Any

from opsviz.asc.calls.tensors import Tensor
from opsviz.asc.core.memory import listed, peek
from opsviz.asc.core.state import current
from opsviz.asc.language.scalars import plain, whole
from opsviz.asc.language.values import modelled, require
from opsviz.words import say

# What each of printf's holes takes (printf.md).
HOLES = {"d": int, "i": int, "u": int, "x": int, "f": float, "s": str}


@modelled
def printf(desc: str, *params: Any) -> None:
    values = tuple(map(plain, params))
    holes = [hole for hole in re.findall(r"%(.?)", desc) if hole != "%"]
    kinds = [HOLES.get(hole, ()) for hole in holes]
    if len(holes) != len(values) or not all(map(isinstance, values, kinds)):
        raise ValueError(
            say(
                "printf needs one plain hole for each value: %d, %u or %x for a whole number, %f "
                "for a float, %s for a text. For a tensor, use asc.dump_tensor"
            )
        )
    current().launch.print(desc % values, end="")


@modelled
def dump_tensor(tensor: Tensor, desc: Any, dump_size: Any) -> None:
    """Print the first `dump_size` elements. `desc` is a number that tells one dump from another."""
    core, view = current(), require("tensor", tensor, Tensor).view
    count = whole("dump_size", dump_size, max(view.high - view.start, 0) // view.dtype.sizeof())
    values = listed(peek(core, view, count), most=1024)
    core.launch.print(
        say(
            "core {core}, dump {number}: {name} {values}",
            core=core.index,
            number=whole("desc", desc),
            name=view.memory.name,
            values=values,
        )
    )
