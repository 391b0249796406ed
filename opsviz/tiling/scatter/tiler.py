"""The tilers of ScatterMean (sums and counts) and ScatterMeanDiv (means), for Ascend 910B."""

import math

from opsviz import arguments
from opsviz.arguments import Numbers, Shape
from opsviz.chip import Chip, read_chip
from opsviz.ops.scatter import Groups, fold
from opsviz.tiling.plan import Plan
from opsviz.tiling.scatter.defects import defects_of, div_defects_of
from opsviz.tiling.scatter.fields import div_fields_of, fields_of
from opsviz.tiling.scatter.layout import (
    BLOCK,
    FEW_LINES,
    LEAST_LINES_PER_CORE,
    VALUE_BYTES,
    BucketRanges,
    Lines,
    NoTail,
    PackedHeads,
    ScatterLayout,
    SourceLines,
    StreamedHeads,
)
from opsviz.tiling.scatter.why import div_why_of, why_of
from opsviz.tiling.splits import BigAndSmall, ceil_div, equal_shares, round_down, round_up

RESERVED_BYTES = 8192
PROMISED_TAIL = 2048
MAX_INPUTS_PER_PASS = 2048
TEMPLATES = {
    SourceLines: ("normal", 1),
    BucketRanges: ("no_tail", 2),
    StreamedHeads: ("no_tail_multihead", 3),
    PackedHeads: ("no_tail_multihead", 3),
}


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
                f"dim must be an axis of {name} {list(shape)}, counted from 0, got {dim}"
            )
    chip = read_chip(chip, "vector_cores")

    groups = _upstream_groups(src, index, dim)
    for name, seen in (("src", groups), ("out", groups._replace(length=out[dim]))):
        arguments.shape(f"{name} as head, length, body and tail", [max(size, 1) for size in seen])
    layout: ScatterLayout
    if groups.tail == 1:
        _refuse_empty(shapes)
        layout = _no_tail(groups.head, index, out, out[dim], chip)
    else:
        lines = _share_lines(groups.lines, groups.tail, chip)
        layout = SourceLines(**vars(lines), groups=groups, buckets=out[dim])
    template, key = TEMPLATES[type(layout)]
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
        why=tuple(why_of(layout, groups, chip)),
        defects=tuple(defects_of(layout, src, index, out, dim)),
    )


def scatter_mean_div(
    src_shape: Numbers, count_shape: Numbers, *, chip: Chip | str = "ascend910b"
) -> Plan[Lines]:
    """Plan the division of sums, of `src_shape`, by their counts."""
    src = arguments.shape("src_shape", src_shape, least=0)
    count = arguments.shape("count_shape", count_shape, least=0)
    shapes = {"src_shape": src, "count_shape": count}
    _refuse_empty(shapes)
    chip = read_chip(chip, "vector_cores")
    layout = _share_lines(math.prod(count), math.prod(src) // math.prod(count), chip)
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
        why=tuple(div_why_of(layout, chip)),
        defects=tuple(div_defects_of(layout, src)),
    )


def _upstream_groups(src: Shape, index: Shape, dim: int) -> Groups:
    """Upstream drops the index's trailing 1s when it finds the tail, but not for the body."""
    rank = max((axis + 1 for axis, size in enumerate(index) if size != 1), default=0)
    return fold(src, len(index), dim)._replace(tail=math.prod(src[rank:]))


def _share_lines(lines: int, tail: int, chip: Chip) -> Lines:
    big, cores = lines, 1
    if lines > FEW_LINES:
        big = max(ceil_div(lines, chip.vector_cores), LEAST_LINES_PER_CORE)
        cores = ceil_div(lines, big)
    # The line is promised some room, the entries take what they want, and the line gets the rest.
    promised = min(tail, PROMISED_TAIL)
    _require_room(chip, promised + BLOCK)
    entries = min(round_down(_room(chip) - promised, BLOCK), big)
    piece = min(round_down(_room(chip) - entries, BLOCK), round_up(tail, BLOCK))
    return Lines(BigAndSmall(lines, cores), tail, big, entries, piece)


def _no_tail(heads: int, index: Shape, out: Shape, buckets: int, chip: Chip) -> NoTail:
    inputs, outputs = math.prod(index) // heads, math.prod(out) // heads
    if inputs == 0:
        raise ValueError(
            f"index_shape {list(index)} has fewer elements than src has heads ({heads:,}), so "
            "upstream crashes, dividing by zero; index must match the leading axes of src"
        )
    sizes = heads, inputs, outputs, buckets
    shares = BigAndSmall(heads, chip.vector_cores)
    many_heads = heads > chip.vector_cores
    # An input takes two values of UB (index and value), and so does a bucket (sum and count).
    packed = min(round_down(_room(chip), BLOCK) // (2 * (inputs + outputs)), shares.small + 1)
    if many_heads and packed > 0:
        return PackedHeads(*sizes, packed * inputs, packed * buckets, shares, packed)

    entries = min(inputs, MAX_INPUTS_PER_PASS)
    _require_room(chip, 2 * (entries + BLOCK))
    window = round_down(_room(chip) // 2 - entries, BLOCK)
    if many_heads:
        return StreamedHeads(*sizes, entries, window, shares)
    return BucketRanges(*sizes, entries, window, equal_shares(buckets, chip.vector_cores // heads))


def _room(chip: Chip) -> int:
    """The 4-byte values that fit in UB beside the reserved part."""
    return (chip.ub_bytes - RESERVED_BYTES) // VALUE_BYTES


def _require_room(chip: Chip, values: int) -> None:
    if _room(chip) < values:
        raise ValueError(
            f"chip has ub_bytes = {chip.ub_bytes:,}, but these shapes need at least "
            f"{RESERVED_BYTES + VALUE_BYTES * values:,} ({RESERVED_BYTES:,} are always set aside); "
            "with less, upstream's buffer sizes reach 0 or wrap around"
        )


def _refuse_empty(shapes: dict[str, Shape]) -> None:
    for name, shape in shapes.items():
        if 0 in shape:
            raise ValueError(
                f"{name} {list(shape)} is empty; every size must be at least 1 (upstream's inner "
                "tiler refuses it, and its caller drops that status: success, but no plan)"
            )
