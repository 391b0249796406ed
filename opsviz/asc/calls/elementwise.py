"""Calls that make one result from each element. The table is at the foot."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from opsviz.asc.calls import vector
from opsviz.asc.calls.forms import (
    BinaryRepeatParams,
    CopyRepeatParams,
    Elements,
    UnaryRepeatParams,
    blocks,
    counted_elements,
    elements_of,
    form_of,
    masked_elements,
    repeated,
    signed_byte,
)
from opsviz.asc.calls.rounding import RoundMode, check_cast, rounded
from opsviz.asc.calls.tensors import LocalTensor as Local
from opsviz.asc.calls.vector import ARITHMETIC, MOVABLE, QUICK, SLOW, Cycles, alike, each, scalar_of
from opsviz.asc.core.memory import View
from opsviz.asc.language.dtypes import FLOATS, DataType, int16, int32
from opsviz.asc.language.values import modelled, named, require
from opsviz.chip import BLOCK_BYTES
from opsviz.words import say

Call = Callable[..., None]
Dtypes = Collection[DataType]
ACCUMULATING = {"add", "sub", "mul", "max", "min"}


def binary(name: str, function: Callable[..., Any], dtypes: Dtypes, cycles: Cycles) -> Call:
    def call(dst: Local, src0: Local, src1: Local, *args: Any, **kwargs: Any) -> None:
        """Ends in (count), or in (mask, repeat_times, repeat_params)."""
        views = alike(dtypes, dst=dst, src0=src0, src1=src1)
        elements = elements_of(args, kwargs, dst.dtype.sizeof(), BinaryRepeatParams)
        if core := vector.begin(name, cycles, elements, *views):
            if name in ACCUMULATING and _accumulates(elements, *views):
                one = elements._replace(total=elements.per_repeat)
                for repeat in range(elements.repeats):
                    to, *sources = map(_at_repeat, views, elements.strides, [repeat] * 3)
                    each(core, function, one, to, sources)
            else:
                each(core, function, elements, views[0], views[1:])

    return named(name, call)


def _accumulates(elements: Elements, dst: View, src0: View, src1: View) -> bool:
    """The one way in which a repeat may read an earlier one's result (通用说明和约束.md)."""
    if elements.lanes is None or dst.dtype == int16:
        return False
    standing = 0 in (elements.strides[0][1], elements.strides[2][1])
    to = elements.span(dst, 0)
    return (
        standing
        and bool(to.shared(elements.span(src1, 2)))
        and not to.shared(elements.span(src0, 1))
    )


def _at_repeat(view: View, strides: tuple[int, int], repeat: int) -> View:
    return view._replace(start=view.start + repeat * strides[1] * BLOCK_BYTES)


def unary(name: str, function: Callable[..., Any], dtypes: Dtypes, cycles: Cycles) -> Call:
    def call(dst: Local, src: Local, *args: Any, **kwargs: Any) -> None:
        """Ends in (count), or in (mask, repeat_times, repeat_params)."""
        to, source = alike(dtypes, dst=dst, src=src)
        elements = elements_of(args, kwargs, to.dtype.sizeof(), UnaryRepeatParams)
        if core := vector.begin(name, cycles, elements, to, source):
            each(core, function, elements, to, [source])

    return named(name, call)


def with_scalar(name: str, function: Callable[..., Any], dtypes: Dtypes, cycles: Cycles) -> Call:
    def call(dst: Local, src: Local, scalar: Any, *args: Any, **kwargs: Any) -> None:
        """Ends in (count), or in (mask, repeat_times, repeat_params)."""
        to, source = alike(dtypes, dst=dst, src=src)
        number = scalar_of(scalar, to.dtype)
        elements = elements_of(args, kwargs, to.dtype.sizeof(), UnaryRepeatParams)
        if core := vector.begin(name, cycles, elements, to, source, number):
            each(core, lambda x: function(x, number), elements, to, [source])

    return named(name, call)


@modelled
def axpy(dst: Local, src: Local, scalar: Any, *args: Any, **kwargs: Any) -> None:
    """dst += scalar * src. A float32 `dst` may collect a float16 `src`."""
    (total,), (source,) = alike(FLOATS, dst=dst), alike(FLOATS, src=src)
    if total.dtype.sizeof() < source.dtype.sizeof():
        raise ValueError(
            say(
                "axpy cannot add {dtype} into {total_dtype}: cast it first",
                dtype=source.dtype,
                total_dtype=total.dtype,
            )
        )
    factor = scalar_of(scalar, source.dtype)
    elements = elements_of(args, kwargs, total.dtype.sizeof(), UnaryRepeatParams)
    if core := vector.begin("axpy", QUICK, elements, total, source, factor):
        elements = elements._replace(strides=[*elements.strides, *elements.strides[:1]])
        each(core, lambda x, y: y + factor * x.astype(y.dtype), elements, total, [source, total])


@modelled
def duplicate(dst: Local, scalar: Any, *args: Any, **kwargs: Any) -> None:
    """Ends in (count), or in (mask, repeat_times, dst_block_stride, dst_repeat_stride)."""
    (to,) = alike(MOVABLE, dst=dst)
    number, size = scalar_of(scalar, to.dtype), to.dtype.sizeof()
    masked = "mask, repeat_times, dst_block_stride, dst_repeat_stride"
    form = form_of(args, kwargs, "count", masked, is_set_mask=True)
    if "count" in form:
        elements = counted_elements(form["count"], size)
    else:
        block = blocks("dst_block_stride", form["dst_block_stride"], 127)  # pyasc gives it a sign.
        repeat = blocks(
            "dst_repeat_stride", signed_byte("dst_repeat_stride", form["dst_repeat_stride"])
        )
        elements = masked_elements(
            form["mask"], signed_byte("repeat_times", form["repeat_times"]), size, (block, repeat)
        )
        elements = elements._replace(given=(*elements.given, block, repeat))
        if block == 0:
            raise ValueError(say("dst_block_stride must not be 0, which is undefined on the chip"))
    if core := vector.begin("duplicate", QUICK, elements, to, number):
        each(core, lambda: number, elements, to, [])


@modelled
def cast(dst: Local, src: Local, round_mode: RoundMode, *args: Any, **kwargs: Any) -> None:
    """A repeat has as many elements as fit in the wider of the two dtypes."""
    to, source = require("dst", dst, Local).view, require("src", src, Local).view
    check_cast(source.dtype, to.dtype, require("round_mode", round_mode, RoundMode))
    size = to.dtype.sizeof() if to.dtype.sizeof() > source.dtype.sizeof() else source.dtype.sizeof()
    elements = elements_of(args, kwargs, size, UnaryRepeatParams)
    if core := vector.begin("cast", QUICK, elements, to, source, round_mode):
        each(core, lambda x: rounded(x, to.dtype.numpy, round_mode), elements, to, [source])


@modelled
def copy(dst: Local, src: Local, *args: Any, **kwargs: Any) -> None:
    """Ends in (mask, repeat_time, repeat_params)."""
    to, source = alike(MOVABLE, dst=dst, src=src)
    form = form_of(args, kwargs, "mask, repeat_time, repeat_params", is_set_mask=True)
    if not isinstance(form["mask"], int | list):
        raise ValueError(
            say("pyasc needs a constant for copy's mask: annotate it as asc.ConstExpr[int]")
        )
    params = require("repeat_params", form["repeat_params"], CopyRepeatParams)
    elements = repeated(form["mask"], form["repeat_time"], to.dtype.sizeof(), params)
    if core := vector.begin("copy", QUICK, elements, to, source):
        each(core, np.copy, elements, to, [source])


add = binary("add", np.add, ARITHMETIC, QUICK)
sub = binary("sub", np.subtract, ARITHMETIC, QUICK)
mul = binary("mul", np.multiply, ARITHMETIC, QUICK)
div = binary("div", np.divide, FLOATS, SLOW)
max = binary("max", np.maximum, ARITHMETIC, QUICK)
min = binary("min", np.minimum, ARITHMETIC, QUICK)

adds = with_scalar("adds", np.add, ARITHMETIC, QUICK)
muls = with_scalar("muls", np.multiply, ARITHMETIC, QUICK)
maxs = with_scalar("maxs", np.maximum, ARITHMETIC, QUICK)
mins = with_scalar("mins", np.minimum, ARITHMETIC, QUICK)
leaky_relu = with_scalar("leaky_relu", lambda x, a: np.where(x > 0, x, a * x), FLOATS, QUICK)

abs = unary("abs", np.abs, FLOATS, QUICK)
exp = unary("exp", np.exp, FLOATS, SLOW)
ln = unary("ln", np.log, FLOATS, SLOW)
reciprocal = unary("reciprocal", np.reciprocal, FLOATS, QUICK)
relu = unary("relu", lambda x: np.maximum(x, 0), (*FLOATS, int32), QUICK)
rsqrt = unary("rsqrt", lambda x: 1 / np.sqrt(x), FLOATS, QUICK)
sqrt = unary("sqrt", np.sqrt, FLOATS, SLOW)
