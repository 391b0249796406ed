"""What all calls of the vector pipe, V, share: load the operands, compute, store, find faults."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from opsviz.arguments import either
from opsviz.asc.calls.forms import Elements
from opsviz.asc.calls.tensors import LocalTensor
from opsviz.asc.core.memory import MAX_OPERAND_BYTES, Data, View, check, read, write
from opsviz.asc.core.overlap import check_in_step
from opsviz.asc.core.spans import Span
from opsviz.asc.core.state import Core, current
from opsviz.asc.language.dtypes import FLOATS, DataType, int16, int32, uint16, uint32
from opsviz.asc.language.scalars import number
from opsviz.asc.language.values import require
from opsviz.chip import BLOCK_BYTES, REGISTER_BYTES
from opsviz.words import say

ARITHMETIC = (*FLOATS, int16, int32)
MOVABLE = (*ARITHMETIC, uint16, uint32)
# The cycles that one repeat takes, of 16-bit and of 32-bit elements (Vector指令理论性能汇总.md).
Cycles = tuple[float, float]
QUICK: Cycles = (1, 1)
SLOW: Cycles = (4, 2)


class Values(NamedTuple):
    """`unwritten` marks, as UB does, any of them that were made from nothing."""

    array: np.ndarray
    unwritten: np.ndarray | None = None

    def arranged(self, how: Callable[[np.ndarray], np.ndarray]) -> "Values":
        return Values(how(self.array), None if self.unwritten is None else how(self.unwritten))


def alike(dtypes: Collection[DataType], **tensors: LocalTensor) -> list[View]:
    views = [require(name, tensor, LocalTensor).view for name, tensor in tensors.items()]
    if any(view.dtype != views[0].dtype for view in views):
        got = ", ".join(f"{name}: {tensor.dtype}" for name, tensor in tensors.items())
        raise ValueError(say("the tensors must have one dtype, got {got}; use asc.cast", got=got))
    if views[0].dtype not in dtypes:
        raise ValueError(
            say(
                "this call needs {choices}, got {dtype}",
                choices=either(dtypes),
                dtype=views[0].dtype,
            )
        )
    return views


def scalar_of(value: Any, dtype: DataType) -> np.generic:
    return dtype.numpy.type(number(value, dtype).value)


def begin(call: str, cycles: Cycles, elements: Elements, *operands: Any) -> Core | None:
    """Start the step. Returns its core, unless there are no elements to work on."""
    core, size = current(), REGISTER_BYTES // elements.width
    core.begin(call, "V", max(elements.total, 0) * size, *operands, *elements.given)
    core.step.cycles = max(elements.repeats, 0) * cycles[size > 2]
    if not 0 <= elements.total * size <= MAX_OPERAND_BYTES:
        check(core, operands[0], operands[0].first(elements.total), "write", BLOCK_BYTES)
    return core if elements.total else None


def load(core: Core, view: View, span: Span) -> Values:
    data = read(core, view, span)
    array = data.bytes.view(view.dtype.numpy)
    if data.unwritten is None:
        return Values(array)
    return Values(array, data.unwritten.reshape(len(array), -1).max(axis=1))


def store(core: Core, view: View, span: Span, values: Values, align: int = BLOCK_BYTES) -> None:
    array, marks = np.ascontiguousarray(values.array).ravel(), values.unwritten
    unwritten = None if marks is None else marks.ravel().repeat(array.itemsize)
    write(core, view, span, Data(array.view(np.uint8), unwritten), align)


def worst(*loaded: Values) -> np.ndarray | None:
    """An element of a result is unwritten if that element of any source is."""
    marks = [values.unwritten for values in loaded if values.unwritten is not None]
    return np.max(marks, axis=0) if marks else None


def each(
    core: Core, function: Callable[..., Any], elements: Elements, dst: View, sources: Sequence[View]
) -> None:
    """One result from each element of the sources. They are operands 1, 2… of `elements`."""
    loaded = [load(core, view, elements.span(view, n)) for n, view in enumerate(sources, 1)]
    result = function(*(values.array for values in loaded))
    array = result if sources else np.full(elements.total, result)
    store(core, dst, elements.span(dst, 0), Values(array, worst(*loaded)))
    check_overlap(core, elements, len(sources))


def check_overlap(core: Core, elements: Elements, sources: int, results: float = 1) -> None:
    """The step's last operands are its sources, and then `results` for each of their elements."""
    *inputs, output = core.step.accesses[-sources - 1 :]
    for source in inputs:
        if source.span.start < output.span.stop and output.span.start < source.span.stop:
            written, taken = (elements.per_repeat * one.dtype.sizeof() for one in (output, source))
            check_in_step(core, output, source, round(written * results), taken)
