"""Calls that make one result from many elements: of a block, of a repeat, or of all."""

from collections.abc import Callable
from enum import Enum
from typing import Any

import numpy as np

from opsviz.asc.calls import vector
from opsviz.asc.calls.forms import (
    BITS_16,
    Elements,
    blocks,
    counted_elements,
    form_of,
    masked_elements,
)
from opsviz.asc.calls.queues import need_pipe
from opsviz.asc.calls.tensors import LocalTensor as Local
from opsviz.asc.calls.vector import Cycles, Values, alike, load, store
from opsviz.asc.core.memory import View, check_aligned, still_leased, whole_blocks
from opsviz.asc.core.overlap import check_apart
from opsviz.asc.core.spans import Span
from opsviz.asc.core.state import Core
from opsviz.asc.language.dtypes import FLOATS
from opsviz.asc.language.scalars import whole
from opsviz.asc.language.values import named, require
from opsviz.chip import BLOCK_BYTES, REGISTER_BYTES
from opsviz.words import say

ReduceOrder = Enum(
    "ReduceOrder",
    ["ORDER_VALUE_INDEX", "ORDER_INDEX_VALUE", "ORDER_ONLY_VALUE", "ORDER_ONLY_INDEX"],
)
OF_REPEATS: Cycles = (7, 7)
OF_BLOCKS: Cycles = (7, 1)
Call = Callable[..., None]


def tree_sum(rows: np.ndarray) -> np.ndarray:
    """Pairwise, in the rows' own dtype. float16 overflows to infinity (ReduceDataBlock.md)."""
    while rows.shape[1] > 1:
        rows = np.pad(rows, ((0, 0), (0, rows.shape[1] % 2)))
        rows = rows[:, 0::2] + rows[:, 1::2]
    return rows[:, 0]


# What each does to rows, what stands in a lane that is masked out, and how it finds an index.
KINDS: dict[str, tuple[Callable[[np.ndarray], np.ndarray], float, Any]] = {
    "sum": (tree_sum, 0, None),
    "max": (lambda rows: rows.max(axis=1), -np.inf, np.argmax),
    "min": (lambda rows: rows.min(axis=1), np.inf, np.argmin),
}


def _repeats(core: Core, src: View, elements: Elements, kind: str) -> tuple[np.ndarray, np.ndarray]:
    """A row for each repeat: the values, and their marks."""
    loaded, shape = load(core, src, elements.span(src, 0)), (elements.repeats, elements.width)
    rows, marks = np.full(shape, KINDS[kind][1], loaded.array.dtype), np.zeros(shape, np.uint8)
    for whole_rows, part in ((rows, loaded.array), (marks, loaded.unwritten)):
        if part is not None and elements.lanes is None:
            whole_rows.reshape(-1)[: elements.total] = part
        elif part is not None:
            whole_rows[:, elements.lanes] = part.reshape(elements.repeats, -1)
    return rows, marks


def _index(indices: Any, like: np.ndarray) -> np.ndarray:
    """An index is stored as its bits, in a place of the values' dtype."""
    return np.asarray(indices).astype(f"u{like.itemsize}").view(like.dtype)


def _strided(form: dict[str, Any], repeats: Any, size: int) -> tuple[Elements, int]:
    """The source's elements, and how many results lie from one repeat's to the next's."""
    strides = tuple(
        blocks(name, form[name], BITS_16) for name in ("src_blk_stride", "src_rep_stride")
    )
    pitch = whole("dst_rep_stride", form["dst_rep_stride"], BITS_16)
    elements = masked_elements(form["mask"], repeats, size, strides)  # type: ignore[arg-type]
    return elements._replace(given=(*elements.given, pitch, *strides)), pitch


def of_repeats(kind: str) -> Call:
    """ReduceRepeat.md."""
    function, _, find = KINDS[kind]
    optional = {"order": ReduceOrder.ORDER_VALUE_INDEX} if find else {"is_set_mask": True}

    def call(dst: Local, src: Local, *args: Any, **kwargs: Any) -> None:
        """Ends in (mask, repeat_time, dst_rep_stride, src_blk_stride, src_rep_stride)."""
        to, source = alike(FLOATS, dst=dst, src=src)
        names = "mask, repeat_time, dst_rep_stride, src_blk_stride, src_rep_stride"
        form = form_of(args, kwargs, names, **optional)
        elements, pitch = _strided(form, form["repeat_time"], to.dtype.sizeof())
        order = require("order", form.get("order", ReduceOrder.ORDER_ONLY_VALUE), ReduceOrder)
        if find:
            elements = elements._replace(given=(*elements.given, order))
        if not (core := vector.begin(call.__name__, OF_REPEATS, elements, to, source)):
            return
        rows, marks = _repeats(core, source, elements, kind)
        value, index = function(rows), find(rows, axis=1) if find else 0
        if order is ReduceOrder.ORDER_ONLY_INDEX:
            results = np.asarray(index, np.uint32).view(rows.dtype).reshape(len(rows), -1)
        else:
            parts = {"VALUE": value, "INDEX": _index(index, rows)}
            results = np.stack([parts[word] for word in order.name.split("_") if word in parts], 1)
        length, unwritten = results[0].nbytes, marks.max(axis=1).repeat(results.shape[1])
        span = Span(to.start + np.arange(len(rows)) * pitch * length, length)
        store(core, to, span, Values(results, unwritten), align=length)
        vector.check_overlap(core, elements, 1, results.shape[1] / elements.per_repeat)

    return named(f"whole_reduce_{kind}", call)


def of_blocks(kind: str) -> Call:
    """ReduceDataBlock.md. A block that is masked out whole gives no result."""

    def call(dst: Local, src: Local, *args: Any, **kwargs: Any) -> None:
        """Ends in (repeat, mask, dst_rep_stride, src_blk_stride, src_rep_stride)."""
        to, source = alike(FLOATS, dst=dst, src=src)
        form = form_of(args, kwargs, "repeat, mask, dst_rep_stride, src_blk_stride, src_rep_stride")
        size = to.dtype.sizeof()
        elements, pitch = _strided(form, form["repeat"], size)
        *mask, repeats = elements.given[:-3]  # Only here do the repeats stand before the mask.
        elements = elements._replace(given=(repeats, *mask, *elements.given[-3:]))
        if not (core := vector.begin(call.__name__, OF_BLOCKS, elements, to, source)):
            return
        rows, marks = (
            part.reshape(-1, BLOCK_BYTES // size) for part in _repeats(core, source, elements, kind)
        )
        used = np.unique(np.asarray(elements.lanes) * size // BLOCK_BYTES)
        results = (
            part.reshape(-1, 8)[:, used] for part in (KINDS[kind][0](rows), marks.max(axis=1))
        )
        places = np.add.outer(np.arange(elements.repeats) * pitch * 8, used).ravel()
        store(core, to, Span(to.start + places * size, size), Values(*results), align=8 * size)
        vector.check_overlap(core, elements, 1, len(used) / elements.per_repeat)

    return named(f"block_reduce_{kind}", call)


def of_all(kind: str) -> Call:
    """ReduceSum.md and ReduceMax.md. The scalar unit waits for V, and then stores the result."""
    function, _, find = KINDS[kind]
    optional = {"cal_index": False} if find else {}

    def call(dst: Local, src: Local, shared_tmp_buffer: Local, *args: Any, **kwargs: Any) -> None:
        """Element 0 of `dst` gets the result, and with `cal_index` element 1 gets its index.

        Ends in (count), or in (mask, repeat_time, src_rep_stride).
        """
        to, source, work = alike(FLOATS, dst=dst, src=src, shared_tmp_buffer=shared_tmp_buffer)
        form = form_of(args, kwargs, "count", "mask, repeat_time, src_rep_stride", **optional)
        size, indexed, pitch = to.dtype.sizeof(), bool(form.get("cal_index")), 8
        if "count" in form:
            elements = counted_elements(form["count"], size)
        else:
            pitch = blocks("src_rep_stride", form["src_rep_stride"])
            elements = masked_elements(form["mask"], form["repeat_time"], size, (1, pitch))
            elements = elements._replace(given=(*elements.given, pitch))
        if find:
            elements = elements._replace(given=(*elements.given, indexed))
        if indexed and elements.repeats * pitch * BLOCK_BYTES > size << 8 * size:
            raise ValueError(
                say("an index of {dtype} goes up to 65,535: reduce fewer elements", dtype=to.dtype)
            )
        if not (core := vector.begin(call.__name__, OF_REPEATS, elements, to, source, work)):
            return
        need_pipe(core)
        rows, marks = _repeats(core, source, elements, kind)
        partial, in_order = function(rows), not find and elements.lanes is None
        results = np.cumsum(partial)[-1:] if in_order else function(partial[None])
        if indexed:
            repeat, lane = divmod(int(find(rows)), elements.width)
            results = np.append(
                results, _index([repeat * pitch * BLOCK_BYTES // size + lane], rows)
            )
        _scribble(
            core, work, 0 if in_order else _work_bytes(elements.repeats, size, bool(find), indexed)
        )
        result = Values(results, np.full(len(results), marks.max()))
        store(core, to, to.first(len(results)), result, align=size * (2 if find else 1))
        taken, *outputs = core.step.accesses
        for output in (one for one in outputs if one.span.start != taken.span.start):
            check_apart(core, output, taken)
        if not (indexed and elements.repeats == 1):  # That is one plain instruction.
            core.pipes.wait("S", core.pipes.signal("V"))

    return named(f"reduce_{kind}", call)


def _work_bytes(repeats: int, size: int, pairs: bool, indexed: bool) -> int:
    """Each round keeps a result for each repeat. To find an index, all rounds' must stay."""
    rounds = [repeats * size * (2 if pairs else 1)]
    while indexed and (len(rounds) < 2 or rounds[-1] > 2 * size):
        rounds.append(-(-rounds[-1] // REGISTER_BYTES) * 2 * size)
    return sum(map(whole_blocks, rounds))


def _scribble(core: Core, work: View, size: int) -> None:
    if size:
        count = size // work.dtype.sizeof()
        marks = np.full(
            count, core.origin(say("The reduction uses them as its work buffer.")), np.uint8
        )
        store(
            core, work, work.first(count), Values(np.full(count, np.nan, work.dtype.numpy), marks)
        )
    else:
        still_leased(core, work)
        check_aligned(core, work, work.first(1))


reduce_sum, reduce_max, reduce_min = map(of_all, KINDS)
whole_reduce_sum, whole_reduce_max, whole_reduce_min = map(of_repeats, KINDS)
block_reduce_sum, block_reduce_max, block_reduce_min = map(of_blocks, KINDS)
