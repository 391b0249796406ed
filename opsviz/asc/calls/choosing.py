"""`compare` turns elements into bits, eight to a byte, and `select` chooses by such bits."""

from enum import Enum
from typing import Any

import numpy as np

from opsviz.asc.calls import vector
from opsviz.asc.calls.forms import BinaryRepeatParams, Elements, UnaryRepeatParams, elements_of
from opsviz.asc.calls.tensors import LocalTensor as Local
from opsviz.asc.calls.vector import QUICK, Values, alike, load, scalar_of, store, worst
from opsviz.asc.core.memory import View
from opsviz.asc.core.overlap import check_apart
from opsviz.asc.core.state import Core
from opsviz.asc.language.dtypes import FLOATS, int8, int32, uint8, uint16, uint32, uint64
from opsviz.asc.language.values import modelled, require
from opsviz.chip import REGISTER_BYTES
from opsviz.words import say

CMPMODE = Enum("CMPMODE", ["LT", "GT", "EQ", "LE", "GE", "NE"])
SelMode = Enum(
    "SelMode", ["VSEL_CMPMASK_SPR", "VSEL_TENSOR_SCALAR_MODE", "VSEL_TENSOR_TENSOR_MODE"]
)
TESTS = dict(
    zip(
        CMPMODE,
        (np.less, np.greater, np.equal, np.less_equal, np.greater_equal, np.not_equal),
        strict=True,
    )
)
# Where each family's library keeps 8 KiB for select (Select.md; TMP_UB_OFFSET in its headers).
SELECTS_ROOM = {"910B": 184 * 1024, "310P": 248 * 1024}


@modelled
def compare(
    dst: Local, src0: Local, src1: Local, cmp_mode: CMPMODE, *args: Any, **kwargs: Any
) -> None:
    """Ends in (count), or in (mask, repeat_times, repeat_params)."""
    (bits,) = alike((uint8, int8), dst=dst)
    sources = alike((*FLOATS, int32), src0=src0, src1=src1)
    elements = elements_of(args, kwargs, src0.dtype.sizeof(), BinaryRepeatParams)
    _compare("compare", bits, sources, [], cmp_mode, elements)


@modelled
def compare_scalar(
    dst: Local, src0: Local, src1_scalar: Any, cmp_mode: CMPMODE, *args: Any, **kwargs: Any
) -> None:
    """Ends in (count), or in (mask, repeat_times, repeat_params)."""
    (bits,), sources = alike((uint8,), dst=dst), alike((*FLOATS, int32), src0=src0)
    elements = elements_of(args, kwargs, src0.dtype.sizeof(), UnaryRepeatParams)
    _compare(
        "compare_scalar", bits, sources, [scalar_of(src1_scalar, src0.dtype)], cmp_mode, elements
    )


def _compare(
    call: str,
    bits: View,
    sources: list[View],
    numbers: list[Any],
    mode: CMPMODE,
    elements: Elements,
) -> None:
    """It works on whole repeats, whatever the mask says (Compare.md)."""
    if require("cmp_mode", mode, CMPMODE) is not CMPMODE.EQ and sources[0].dtype == int32:
        raise ValueError(say("int32 can be compared only by CMPMODE.EQ: cast it to float32"))
    if not (core := vector.begin(call, QUICK, elements, bits, *sources, *numbers, mode)):
        return
    if elements.lanes is None and elements.total % elements.width:
        sentence = say(
            "{call} works on whole repeats of {size} bytes, and drops the rest: round "
            "its count of {elements.total:,} up to a multiple of {elements.width}.",
            call=call,
            size=REGISTER_BYTES,
            elements=elements,
        )
        span = sources[0].first(elements.total)
        core.fault(
            "unaligned", sentence, access=sources[0].access("read", span), unit=REGISTER_BYTES
        )
    lanes = None if elements.lanes is None else np.arange(elements.width)
    elements = elements._replace(total=elements.repeats * elements.width, lanes=lanes)
    loaded = [load(core, view, elements.span(view, n)) for n, view in enumerate(sources, 1)]
    truths = TESTS[mode](*(values.array for values in loaded), *numbers)
    if (marks := worst(*loaded)) is not None:
        unknown, marks = np.packbits(marks > 0, bitorder="little"), marks.reshape(-1, 8).max(axis=1)
        for at in np.flatnonzero(marks).tolist():
            core.unwritten_bits[bits.start + at, int(marks[at])] = int(unknown[at])
    packed = np.packbits(truths, bitorder="little")
    store(core, bits, bits.first(len(packed)), Values(packed, marks))
    vector.check_overlap(core, elements, len(sources), results=1 / 8)


@modelled
def select(
    dst: Local,
    sel_mask: Local,
    src0: Local,
    /,
    src1: Any,
    sel_mode: SelMode,
    *args: Any,
    **kwargs: Any,
) -> None:
    """src0 where a bit is 1, else src1. It ends as `compare` does."""
    with_number = require("sel_mode", sel_mode, SelMode) is SelMode.VSEL_TENSOR_SCALAR_MODE
    if with_number == isinstance(src1, Local):
        raise ValueError(
            say("src1 is a number with VSEL_TENSOR_SCALAR_MODE, and else a LocalTensor")
        )
    to, *sources = alike(FLOATS, dst=dst, src0=src0, **({} if with_number else {"src1": src1}))
    (bits,) = alike((uint8, uint16, uint32, uint64), sel_mask=sel_mask)
    numbers = [scalar_of(src1, to.dtype)] if with_number else []
    elements = elements_of(args, kwargs, to.dtype.sizeof(), BinaryRepeatParams)
    if not (
        core := vector.begin("select", QUICK, elements, to, bits, *sources, *numbers, sel_mode)
    ):
        return
    lanes = np.arange(elements.width) if elements.lanes is None else elements.lanes
    pitch = 0 if sel_mode is SelMode.VSEL_CMPMASK_SPR else elements.width
    if pitch:
        _check_room(core)
    places = np.add.outer(np.arange(elements.repeats) * pitch, lanes).ravel()[: elements.total]
    first = _bits(core, bits._replace(dtype=uint8), places)
    a, *other = (load(core, view, elements.span(view, n)) for n, view in enumerate(sources, 1))
    b = other[0] if other else Values(np.array(numbers))
    marks = [0 if values.unwritten is None else values.unwritten for values in (a, b)]
    chosen = Values(
        np.where(first.array, a.array, b.array), np.where(first.array, *marks).astype(np.uint8)
    )
    store(core, to, elements.span(to, 0), Values(chosen.array, worst(first, chosen)))
    vector.check_overlap(core, elements, len(sources))
    check_apart(core, core.step.accesses[-1], core.step.accesses[0])


def _bits(core: Core, view: View, places: np.ndarray) -> Values:
    packed, marks = load(core, view, view.first(int(places.max()) // 8 + 1))
    bits = np.unpackbits(packed, bitorder="little")[places]
    if marks is None:
        return Values(bits)
    keys = zip(range(view.start, view.start + len(marks)), marks.tolist(), strict=True)
    unknown = np.array([core.unwritten_bits.get(key, 0xFF) for key in keys], np.uint8)
    return Values(bits, (np.unpackbits(unknown, bitorder="little") * marks.repeat(8))[places])


def _check_room(core: Core) -> None:
    end = max(buffer.address + buffer.size for buffer in core.claimed)
    if end > (room := SELECTS_ROOM.get(core.launch.family or "", end)):
        sentence = say(
            "select keeps UB from byte {room:,} on for itself, but the buffers need {end:,}.",
            room=room,
            end=end,
        )
        core.fault("ub_overflow", sentence)
