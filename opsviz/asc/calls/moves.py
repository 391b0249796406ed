"""Vector calls that move elements to other places. None may overlap its source by halves."""

from typing import Any

import numpy as np

from opsviz.asc.calls import vector
from opsviz.asc.calls.forms import (
    BITS_16,
    PACKED,
    BrcbRepeatParams,
    blocks,
    counted_elements,
    form_of,
    masked_elements,
    repeated,
)
from opsviz.asc.calls.tensors import LocalTensor as Local
from opsviz.asc.calls.vector import MOVABLE, QUICK, Cycles, Values, alike, load, store, worst
from opsviz.asc.core.overlap import check_apart
from opsviz.asc.core.spans import Span
from opsviz.asc.language.dtypes import float16, int16, uint16, uint32
from opsviz.asc.language.scalars import whole
from opsviz.asc.language.values import modelled, require
from opsviz.chip import BLOCK_BYTES, REGISTER_BYTES
from opsviz.words import say

GATHERING: Cycles = (128 / 5, 64 / 5)


@modelled
def gather(
    dst: Local, src: Local, src_offset: Local, src_base: Any, *args: Any, **kwargs: Any
) -> None:
    """dst[i] is the element that starts `src_base + src_offset[i]` bytes into `src` (Gather.md).

    Ends in (count), or in (mask, repeat_times, dst_rep_stride).
    """
    to, source = alike(MOVABLE, dst=dst, src=src)
    if require("src_offset", src_offset, Local).dtype != uint32:
        raise ValueError(
            say(
                "src_offset must hold uint32 byte offsets, got {dtype}: for int32, pass "
                "src_offset.reinterpret_cast(asc.uint32)",
                dtype=src_offset.dtype,
            )
        )
    size, base = source.dtype.sizeof(), whole("src_base", src_base, 2**32 - 1)
    form = form_of(args, kwargs, "count", "mask, repeat_times, dst_rep_stride")
    if "count" in form:
        elements = counted_elements(form["count"], size)
    else:
        pitch = blocks("dst_rep_stride", form["dst_rep_stride"], BITS_16)
        strides = (1, pitch), (1, PACKED[1] * 4 // size)
        elements = masked_elements(form["mask"], form["repeat_times"], size, *strides)
        elements = elements._replace(given=(*elements.given, pitch))
    if not (core := vector.begin("gather", GATHERING, elements, to, source, src_offset.view, base)):
        return
    offsets, unknown = table = load(core, src_offset.view, elements.span(src_offset.view, 1))
    if unknown is not None:  # These fetch nothing, so let them repeat an offset that is known.
        offsets = np.where(unknown, offsets[unknown.argmin()] * (not unknown.all()), offsets)
    starts = base + offsets.astype(np.int64)
    picked = load(core, source, Span(source.start + starts, size))
    if np.any(starts % size) or base % size:
        sentence = say(
            "gather's offsets count bytes, so each must be a multiple of {size}.", size=size
        )
        core.fault("unaligned", sentence, access=core.step.accesses[-1])
    store(core, to, elements.span(to, 0), Values(picked.array, worst(table, picked)))
    *inputs, output = core.step.accesses
    reach = Span.rows(source.start, max(min(inputs[1].span.stop, source.high) - source.start, size))
    for one in (inputs[0], inputs[1]._replace(span=reach)):
        check_apart(core, output, one)


@modelled
def brcb(dst: Local, src0: Local, repeat_times: Any, repeat_params: BrcbRepeatParams) -> None:
    """Each repeat takes the next eight elements, and fills a block with each (Brcb.md)."""
    to, source = alike(MOVABLE, dst=dst, src0=src0)
    size, params = to.dtype.sizeof(), require("repeat_params", repeat_params, BrcbRepeatParams)
    elements = repeated(REGISTER_BYTES // size, repeat_times, size, params)
    if core := vector.begin("brcb", QUICK, elements._replace(given=elements.given[1:]), to, source):
        loaded = load(core, source, source.first(8 * elements.repeats))
        filled = loaded.arranged(lambda part: part.repeat(BLOCK_BYTES // size))
        store(core, to, elements.span(to, 0), filled)
        check_apart(core, *reversed(core.step.accesses))


@modelled
def transpose(dst: Local, src: Local) -> None:
    """A square of 16×16 elements of 16 bits. It may stay in its place (Transpose.md)."""
    to, source = alike((float16, int16, uint16), dst=dst, src=src)
    elements = counted_elements(16 * 16, 2)._replace(given=())
    if core := vector.begin("transpose", QUICK, elements, to, source):
        loaded = load(core, source, elements.span(source, 1))
        turned = loaded.arranged(lambda part: part.reshape(16, 16).T.flatten())
        store(core, to, elements.span(to, 0), turned)
        if to.start != source.start:
            check_apart(core, *reversed(core.step.accesses))
