"""The tilers of ScatterMean (sums and counts) and ScatterMeanDiv (means)."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from opsviz import arguments, typed
from opsviz.arguments import Numbers, Shape
from opsviz.chip import Chip, read_chip
from opsviz.tiling.plan import Plan
from opsviz.tiling.scatter.defects import NO_BROADCAST, defects_of, div_defects_of
from opsviz.tiling.scatter.fields import div_fields_of, fields_of
from opsviz.tiling.scatter.layout import (
    BLOCK,
    FEW_LINES,
    VALUE_BYTES,
    BucketRanges,
    Lines,
    OwnedBuckets,
    PackedHeads,
    ScatterLayout,
    SourceLines,
    WholeHeads,
    group_axes,
)
from opsviz.tiling.splits import BigAndSmall, Cut, ceil_div, equal_shares, round_down, round_up
from opsviz.words import counted, noun, say

FAMILY = ("910B", "950")
LARGEST_FLOAT32_COUNT = 2**24
RESERVED_BYTES = 8192
LEAST_LINES_PER_CORE = 4
PROMISED_TO_A_LINE = 2048
MAX_INPUTS_PER_PASS = 2048


@typed.takes_text
def scatter_mean(
    src_shape: Numbers,
    index_shape: Numbers,
    out_shape: Numbers,
    dim: int = 0,
    *,
    chip: Chip | str = "ascend910b",
) -> Plan[ScatterLayout]:
    """Plan the sums and counts. `out_shape` is src's, with the number of buckets at `dim`."""
    src = arguments.shape("src_shape", src_shape, least=0)
    index = arguments.shape("index_shape", index_shape, least=0)
    out = arguments.shape("out_shape", out_shape, least=0)
    shapes = {"src_shape": src, "index_shape": index, "out_shape": out}
    dim = arguments.whole("dim", dim)
    for name, shape in shapes.items():
        if not 0 <= dim < len(shape):
            raise ValueError(
                say(
                    "dim must be an axis of {name} {shape}, counted from 0, got {dim}. That is "
                    "upstream's limit: its operator takes no other dim",
                    name=name,
                    shape=list(shape),
                    dim=dim,
                )
            )
    chip = read_chip(chip, "vector_cores", family=FAMILY)

    # Upstream drops the index's trailing 1s when it finds `tail`, but not for `body`.
    rank = max((axis + 1 for axis, size in enumerate(index) if size != 1), default=0)
    groups = group_axes(src, len(index), dim)._replace(tail=math.prod(src[rank:]))
    for name, seen in (("src", groups), ("out", groups._replace(length=out[dim]))):
        arguments.shape(
            say("{name} in upstream's four groups", name=name), [max(size, 1) for size in seen]
        )
    why = [
        say(
            "src is seen as {lines} of {values}, in {heads}. A head has {buckets}.",
            lines=counted(groups.lines, "line"),
            values=counted(groups.tail, "value"),
            heads=counted(groups.head, "head"),
            buckets=counted(out[dim], "bucket"),
        )
    ]
    layout: ScatterLayout
    if groups.tail == 1:
        _refuse_empty(shapes)
        inputs, outputs = _per_head(groups.head, index, out)
        layout, reasons = _own_buckets(groups.head, inputs, outputs, out[dim], chip)
        template, key = ("no_tail", 2) if type(layout) is BucketRanges else ("no_tail_multihead", 3)
    else:
        kind = partial(SourceLines, groups=groups, buckets=out[dim])
        layout, reasons = _own_lines(kind, groups.lines, groups.tail, chip)
        template, key = "normal", 1
        why.append(
            say(
                "Each index moves a whole line, so the template is normal: a core owns lines of "
                "src and adds them to their buckets atomically."
            )
        )
    if groups.length > LARGEST_FLOAT32_COUNT:
        reasons.append(
            say(
                "Counts are float32, so a count stops at {largest_float32_count:,}.",
                largest_float32_count=LARGEST_FLOAT32_COUNT,
            )
        )
    return Plan(
        op="scatter_mean",
        args={**shapes, "dim": dim},
        chip=chip,
        template=template,
        key=key,
        block_dim=layout.cores,
        workspace_bytes=0,
        layout=layout,
        fields=fields_of(layout, src, index, out, chip.vector_cores),
        why=(*why, *reasons),
        defects=tuple(defects_of(layout, src, index, out, dim)),
    )


@typed.takes_text
def scatter_mean_div(
    src_shape: Numbers, count_shape: Numbers, *, chip: Chip | str = "ascend910b"
) -> Plan[Lines]:
    """Plan the division of sums, of `src_shape`, by their counts."""
    src = arguments.shape("src_shape", src_shape, least=0)
    count = arguments.shape("count_shape", count_shape, least=0)
    shapes = {"src_shape": src, "count_shape": count}
    _refuse_empty(shapes)
    chip = read_chip(chip, "vector_cores", family=FAMILY)
    layout, reasons = _own_lines(Lines, math.prod(count), math.prod(src) // math.prod(count), chip)
    why = say(
        "The sums are seen as {lines} of {values}. Each is multiplied by 1/count, or skipped if "
        "that is 0.",
        lines=counted(math.prod(count), "line"),
        values=counted(layout.tail, "value"),
    )
    return Plan(
        op="scatter_mean_div",
        args=shapes,
        chip=chip,
        template="div",
        key=0,
        block_dim=layout.cores,
        workspace_bytes=0,
        layout=layout,
        fields=div_fields_of(layout, src),
        why=(why, *reasons),
        defects=tuple(div_defects_of(layout, src)),
    )


def _own_lines(kind: Callable, lines: int, tail: int, chip: Chip) -> tuple[Any, list[str]]:
    if lines <= FEW_LINES:
        big, shares = lines, BigAndSmall(lines, 1)
        why = say(
            "Up to {few_lines} lines are not shared out, so one core takes them all.",
            few_lines=FEW_LINES,
        )
    else:
        big = max(ceil_div(lines, chip.vector_cores), LEAST_LINES_PER_CORE)
        shares = BigAndSmall(lines, ceil_div(lines, big))
        why = say(
            "Sharing {lines:,} lines at {big:,} to a core (this figure is never below "
            "{least_lines_per_core}) needs {count} of {cores}. Evened out, {each}.",
            lines=lines,
            big=big,
            least_lines_per_core=LEAST_LINES_PER_CORE,
            count=shares.count,
            cores=counted(chip.vector_cores, "core"),
            each=_each(shares, noun("line")),
        )
    # The line is promised some room, the entries take what they want, and the line gets the rest.
    promised = min(tail, PROMISED_TO_A_LINE)
    room = _room(chip, promised + BLOCK)
    entries = min(round_down(room - promised, BLOCK), big)
    piece = min(round_down(room - entries, BLOCK), round_up(tail, BLOCK))
    pieces = counted(ceil_div(tail, max(piece, 1)), "piece")
    held = say(
        "UB holds {piece:,} values of a line, so a line travels in {pieces}.",
        piece=piece,
        pieces=pieces,
    )
    return kind(shares, tail, big, entries, piece), [why, held]


def _own_buckets(
    heads: int, inputs: int, outputs: int, buckets: int, chip: Chip
) -> tuple[OwnedBuckets, list[str]]:
    cores = chip.vector_cores
    facts = say(
        "With lines of one value and {heads} for {cores}",
        heads=counted(heads, "head"),
        cores=counted(cores, "core"),
    )
    if heads <= cores:
        kind: type[OwnedBuckets] = BucketRanges
        shares, ranges = BigAndSmall(heads, heads), equal_shares(buckets, cores // heads)
        why = [
            say(
                "{facts}, the template is no_tail: a core owns a range of one head's buckets.",
                facts=facts,
            ),
            say(
                "A head may have {cores}. Ranges of {buckets} need {count}, so the plan uses "
                "{used} of {all_cores}.",
                cores=counted(cores // heads, "core"),
                buckets=counted(ranges.size, "bucket"),
                count=ranges.count,
                used=heads * ranges.count,
                all_cores=counted(cores, "core"),
            ),
        ]
    else:
        kind, shares, ranges = WholeHeads, BigAndSmall(heads, cores), Cut(buckets, buckets)
        why = [
            say(
                "{facts}, the template is no_tail_multihead: {each}.",
                facts=facts,
                each=_each(shares, noun("whole head")),
            )
        ]
        # An input takes two values of UB (index and value), and so does a bucket (sum and count).
        fit = round_down(_room(chip, 0), BLOCK) // (2 * (inputs + outputs))
        if packed := min(fit, shares.small + 1):
            why.append(
                say(
                    "Heads fit in UB, up to {packed:,} to a task, so each input is read once.",
                    packed=packed,
                )
            )
            held = packed * inputs, packed * buckets
            return PackedHeads(inputs, outputs, shares, ranges, *held, packed), why

    entries = min(inputs, MAX_INPUTS_PER_PASS)
    capacity = round_down(_room(chip, 2 * (entries + BLOCK)) // 2 - entries, BLOCK)
    layout = kind(inputs, outputs, shares, ranges, entries, capacity)
    why.append(
        say(
            "UB holds {inputs} and a range of up to {capacity:,} buckets. Every such range scans "
            "its head's {all_inputs}, so each is read {times}.",
            inputs=counted(entries, "input"),
            capacity=capacity,
            all_inputs=counted(inputs, "input"),
            times=counted(int(layout.scans().sum()) // heads, "time"),
        )
    )
    return layout, why


def _room(chip: Chip, needed: int) -> int:
    """The values that fit in UB beside the reserved part."""
    least = RESERVED_BYTES + VALUE_BYTES * needed
    if chip.ub_bytes < least:
        raise ValueError(
            say(
                "chip has ub_bytes = {ub_bytes:,}, but these shapes need at least {least:,} "
                "({reserved_bytes:,} are always set aside); with less, upstream's buffer sizes "
                "reach 0 or wrap around",
                ub_bytes=chip.ub_bytes,
                least=least,
                reserved_bytes=RESERVED_BYTES,
            )
        )
    return (chip.ub_bytes - RESERVED_BYTES) // VALUE_BYTES


def _each(shares: BigAndSmall, item: str) -> str:
    if not shares.big_cores:
        return say("each core takes {items}", items=counted(shares.small, item))
    return say(
        "{items} each go to {cores}, and {small:,} each to {ones}",
        items=counted(shares.small + 1, item),
        cores=counted(shares.big_cores, "big core"),
        small=shares.small,
        ones=counted(shares.count - shares.big_cores, "small one"),
    )


def _per_head(heads: int, index: Shape, out: Shape) -> tuple[int, int]:
    if math.prod(index) < heads:
        raise ValueError(
            say(
                "index_shape {index} has fewer elements than src has heads ({heads:,}), so "
                "upstream's tiler divides by zero. {no_broadcast}",
                index=list(index),
                heads=heads,
                no_broadcast=say(NO_BROADCAST),
            )
        )
    return math.prod(index) // heads, math.prod(out) // heads


def _refuse_empty(shapes: dict[str, Shape]) -> None:
    for name, shape in shapes.items():
        if 0 in shape:
            raise ValueError(
                say(
                    "{name} {shape} is empty; every size must be at least 1. That is upstream's "
                    "limit: its tiler makes no plan for an empty tensor",
                    name=name,
                    shape=list(shape),
                )
            )
