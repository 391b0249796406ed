"""The defects of upstream's ScatterMean and ScatterMeanDiv that given shapes trigger.

Reads are rounded up to whole blocks or bucket ranges, so nearly every plan reads past the end of
a tensor. Those values are never used or stored: that is waste, and is not listed.
"""

import math
from collections.abc import Iterator

from opsviz.arguments import Shape
from opsviz.ops.scatter_arguments import resized
from opsviz.tiling.plan import Defect
from opsviz.tiling.scatter.layout import (
    BLOCK,
    MAX_TASK_LINES,
    Lines,
    PackedHeads,
    ScatterLayout,
    SourceLines,
    group_axes,
)
from opsviz.tiling.splits import round_up
from opsviz.words import counted, later, say

NO_BROADCAST = later("Upstream's limit is an index with exactly the shape of src's leading axes.")


def defects_of(
    layout: ScatterLayout, src: Shape, index: Shape, out: Shape, dim: int
) -> Iterator[Defect]:
    yield from _index_shape(layout, src, index)
    yield from _out_shape(layout, src, out, dim)
    if isinstance(layout, SourceLines):
        yield from _line_buffers(layout, say("indices"))
        return
    if (body := group_axes(src, len(index), dim).body) != 1:
        yield Defect(
            "body_ignored",
            say(
                "With no trailing axes the kernels take dim to be the last axis, and mix the "
                "{body:,} positions after it into the same buckets. Upstream's PyTorch binding "
                "avoids this by swapping dim to the end first.",
                body=body,
            ),
            "wrong_result",
        )
    if isinstance(layout, PackedHeads):
        yield from _packed_buffer(layout)


def div_defects_of(layout: Lines, src: Shape) -> Iterator[Defect]:
    values, lines = math.prod(src), layout.shares.items
    if layout.tail and values % lines:
        yield Defect(
            "remainder_not_divided",
            say(
                "{lines:,} counts do not divide {values:,} values. Lines of {tail:,} leave the "
                "last {left} undivided.",
                lines=lines,
                values=values,
                tail=layout.tail,
                left=counted(values % lines, "value"),
            ),
            "wrong_result",
        )
    yield from _line_buffers(layout, say("counts"))


def _index_shape(layout: ScatterLayout, src: Shape, index: Shape) -> Iterator[Defect]:
    if index == src[: len(index)]:
        return
    if isinstance(layout, SourceLines):
        lines = layout.groups.lines
        if lines * layout.tail > math.prod(src):
            yield Defect(
                "axis_counted_twice",
                say(
                    "index {index} ends in 1 where src {src} is longer. That axis goes into both "
                    "the number of lines and their length: {lines:,} lines of {tail:,} are "
                    "planned for {values:,} values. {no_broadcast}",
                    index=list(index),
                    src=list(src),
                    lines=lines,
                    tail=layout.tail,
                    values=math.prod(src),
                    no_broadcast=say(NO_BROADCAST),
                ),
                "out_of_bounds",
            )
            return
        name, needed, held = "index", lines, math.prod(index)
    else:
        name, needed, held = "src", layout.heads * layout.inputs, math.prod(src)
    yield Defect(
        "index_shape_unchecked",
        say(
            "The tiler does not check that index {index} matches the leading axes of src {src}. "
            "The kernel reads {needed:,} values of {name}, which has {held:,}. {no_broadcast}",
            index=list(index),
            src=list(src),
            needed=needed,
            name=name,
            held=held,
            no_broadcast=say(NO_BROADCAST),
        ),
        "out_of_bounds" if needed > held else "wrong_result",
    )


def _out_shape(layout: ScatterLayout, src: Shape, out: Shape, dim: int) -> Iterator[Defect]:
    if isinstance(layout, SourceLines):
        lines = layout.groups.lines
        needed = math.prod(layout.groups._replace(length=layout.buckets)) if lines else 0
        if lines and not layout.buckets:
            yield Defect(
                "no_buckets",
                say("out {out} has no buckets, so every index points outside it.", out=list(out)),
                "out_of_bounds",
            )
    else:
        needed = layout.heads * layout.buckets
    if out != (expected := resized(src, dim, layout.buckets)):
        yield Defect(
            "out_shape_unchecked",
            say(
                "The tiler does not check that out {out} is {expected}. The kernel's buckets take "
                "{needed:,} values, and out has {held:,}.",
                out=list(out),
                expected=list(expected),
                needed=needed,
                held=math.prod(out),
            ),
            "out_of_bounds" if needed > math.prod(out) else "wrong_result",
        )


def _line_buffers(layout: Lines, entries: str) -> Iterator[Defect]:
    longest = min(len(layout.shares.piece(0)), MAX_TASK_LINES)
    room = round_up(layout.entries, BLOCK)
    if longest > room:
        yield Defect(
            "task_overruns_buffer",
            say(
                "Tasks are capped at {max_task_lines:,} lines whatever UB holds, so one loads "
                "{longest:,} {entries} into room for {room:,}. Only a toy UB is this small.",
                max_task_lines=MAX_TASK_LINES,
                longest=longest,
                entries=entries,
                room=room,
            ),
            "out_of_bounds",
        )
    if layout.piece == 0:
        yield Defect(
            "empty_line_buffer",
            say(
                "Lines of no values get a buffer of 0, and the kernel divides by that size. C++ "
                "does not define the result, and the source does not show what a core then does."
            ),
            "undefined",
        )


def _packed_buffer(layout: PackedHeads) -> Iterator[Defect]:
    heads = min(layout.heads_per_task, len(layout.shares.piece(0)))
    reach, room = (heads - 1) * layout.outputs + layout.buckets, round_up(layout.capacity, BLOCK)
    if reach > room:
        yield Defect(
            "packed_heads_overrun_buffer",
            say(
                "Packed heads lie {layout.outputs:,} values apart in UB but are given "
                "{layout.buckets:,} each, so adds can reach {reach:,} values into room for "
                "{room:,}.",
                layout=layout,
                reach=reach,
                room=room,
            ),
            "out_of_bounds",
        )
