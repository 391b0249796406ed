"""A tensor is an address and a dtype. It has no shape, and the chip does not check its length."""

import re
from typing import Any, Self

import numpy as np

from opsviz.asc.core.memory import (
    Data,
    View,
    claim,
    listed,
    peek,
    read,
    require_written,
    whole_blocks,
    write,
)
from opsviz.asc.core.names import TPosition
from opsviz.asc.core.records import Buffer
from opsviz.asc.core.state import current, learners_line
from opsviz.asc.language.dtypes import DataType
from opsviz.asc.language.scalars import Scalar, number, whole
from opsviz.asc.language.values import Value, modelled, require
from opsviz.words import say


def in_ub(pos: TPosition) -> TPosition:
    if require("pos", pos, TPosition) is TPosition.GM:
        raise ValueError(say("a buffer lies in UB: give TPosition.VECIN, VECOUT or VECCALC"))
    return pos


class GlobalAddress(Value):
    """What an array becomes inside a kernel. `x + 8` is the address of its element 8."""

    def __init__(self, view: View) -> None:
        self.view, self.dtype = view, view.dtype

    def kind(self) -> str:
        return f"GlobalAddress[{self.dtype}]"

    def __add__(self, offset: Any) -> "GlobalAddress":
        return GlobalAddress(self.view.moved(whole(say("an offset"), offset)))

    def __getitem__(self, index: Any) -> None:
        raise ValueError(
            say(
                "an address cannot be indexed: make an asc.GlobalTensor() and call its "
                "set_global_buffer with the address"
            )
        )


class Tensor(Value):
    _view: View | None = None

    @classmethod
    def of(cls, view: View) -> Self:
        tensor = cls.__new__(cls)
        tensor._view = view
        return tensor

    @property
    def view(self) -> View:
        if self._view is None:
            raise ValueError(
                say("this GlobalTensor points nowhere yet: call set_global_buffer first")
            )
        return self._view

    @property
    def dtype(self) -> DataType:
        return self.view.dtype

    def kind(self) -> str:
        return f"{type(self).__name__}[{self.dtype}]"

    def __repr__(self) -> str:
        return say(
            "<{name} of {dtype} in {memory_name}>",
            name=type(self).__name__,
            dtype=self.dtype,
            memory_name=self.view.memory.name,
        )

    def __str__(self) -> str:
        """Its values as they are now, with ? for one that nothing wrote."""
        return f"{self.view.memory.name} {listed(peek(current(), self.view))}"

    def __getitem__(self, offset: Any) -> Self:
        """`tensor[8:]` and `tensor[8]` are both the tensor that starts at element 8."""
        if isinstance(offset, slice):
            if offset.start is None or offset.stop is not None or offset.step is not None:
                raise ValueError(
                    say(
                        "a slice of a tensor has only a start: write tensor[start:], and give the "
                        "length to the call as its count"
                    )
                )
            offset = offset.start
        return self.of(self.view.moved(whole(say("an offset"), offset)))

    def __setitem__(self, index: Any, value: Any) -> None:
        raise ValueError(
            say("a tensor cannot be assigned to: write tensor.set_value(index, value)")
        )

    def _no_arithmetic(self, other: Any) -> None:
        raise ValueError(
            say(
                "a tensor has no operators: use a call such as asc.add(dst, a, b, count), "
                "tensor[8:] for a later start, or tensor.get_value(i) for one element"
            )
        )

    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __truediv__ = _no_arithmetic

    def _get(self, index: Any) -> Scalar:
        core, view = current(), self.view.moved(whole(say("the index"), index))
        core.begin("get_value", "S", 0, view)
        data = read(core, view, view.first(1))
        if data.unwritten is not None:
            require_written(core, data.unwritten, view.dtype)
        value = Scalar(data.bytes.view(view.dtype.numpy).item(), view.dtype)
        core.step.operands += (value.value,)
        return value

    def _set(self, index: Any, value: Any) -> None:
        core, view = current(), self.view.moved(whole(say("the index"), index))
        value = number(value, view.dtype).value
        core.begin("set_value", "S", 0, view, value)
        element = np.array([value], view.dtype.numpy)
        write(core, view, view.first(1), Data(element.view(np.uint8)))


class GlobalTensor(Tensor):
    @modelled
    def __init__(self) -> None:
        pass

    @modelled
    def set_global_buffer(self, buffer: GlobalAddress, buffer_size: Any = None) -> None:
        """With a `buffer_size`, in elements, the tensor ends there and not where its array does."""
        view = require("buffer", buffer, GlobalAddress).view
        if isinstance(buffer_size, Scalar) or buffer_size:
            stop = view.moved(whole("buffer_size", buffer_size)).start
            view = view._replace(low=max(view.start, 0), high=min(stop, view.high))
        self._view = view

    @modelled
    def get_value(self, offset: Any) -> Scalar:
        return self._get(offset)

    @modelled
    def set_value(self, offset: Any, value: Any) -> None:
        self._set(offset, value)


class LocalTensor(Tensor):
    @modelled
    def __init__(self, dtype: DataType, pos: TPosition, addr: Any, tile_size: Any) -> None:
        """`tile_size` elements at byte `addr` of UB. What lies there already stays."""
        core = current()
        core.begin("LocalTensor")
        in_ub(pos)
        address = whole("addr", addr, 2**32 - 1)
        size = whole("tile_size", tile_size, 2**32 - 1) * require("dtype", dtype, DataType).sizeof()
        source, line = learners_line()
        named = re.match(r"\w+(?= *[=:])", source.text(line))
        buffer = Buffer(
            named[0] if named else say("UB at {address}", address=address),
            address,
            whole_blocks(size),
        )
        if buffer not in core.claimed:
            claim(core, buffer)
        self._view = View(buffer, dtype, address, address, address + buffer.size)

    @modelled
    def get_value(self, index: Any) -> Scalar:
        return self._get(index)

    @modelled
    def set_value(self, index: Any, value: Any) -> None:
        self._set(index, value)

    @modelled
    def reinterpret_cast(self, dtype: DataType) -> "LocalTensor":
        """The same bytes, read as another dtype."""
        return self.of(self.view._replace(dtype=require("dtype", dtype, DataType)))
