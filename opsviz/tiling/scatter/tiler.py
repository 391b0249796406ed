"""The tilers of ScatterMean (sums and counts) and ScatterMeanDiv (means)."""

import math

from opsviz import arguments, typed
from opsviz.arguments import Numbers, Shape
from opsviz.chip import Chip, read_chip
from opsviz.tiling.plan import Plan
from opsviz.tiling.scatter.defects import NO_BROADCAST, defects_of, div_defects_of
from opsviz.tiling.scatter.fields import div_fields_of, fields_of
from opsviz.tiling.scatter.layout import (
    BucketRanges,
    Groups,
    Lines,
    ScatterLayout,
    SourceLines,
    group_axes,
)
from opsviz.tiling.scatter.templates import own_buckets, own_lines
from opsviz.words import counted

FAMILY = ("910B", "950")
LARGEST_FLOAT32_COUNT = 2**24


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
                f"dim must be an axis of {name} {list(shape)}, counted from 0, got {dim}. "
                "That is upstream's limit: its operator takes no other dim"
            )
    chip = read_chip(chip, "vector_cores", family=FAMILY)

    groups = _upstream_groups(src, index, dim)
    for name, seen in (("src", groups), ("out", groups._replace(length=out[dim]))):
        arguments.shape(f"{name} in upstream's four groups", [max(size, 1) for size in seen])
    why = [
        f"src is seen as {counted(groups.lines, 'line')} of {counted(groups.tail, 'value')}, "
        f"in {counted(groups.head, 'head')}. A head has {counted(out[dim], 'bucket')}."
    ]
    layout: ScatterLayout
    if groups.tail == 1:
        _refuse_empty(shapes)
        inputs, outputs = _per_head(groups.head, index, out)
        layout, reasons = own_buckets(groups.head, inputs, outputs, out[dim], chip)
        template, key = ("no_tail", 2) if type(layout) is BucketRanges else ("no_tail_multihead", 3)
    else:
        lines, reasons = own_lines(groups.lines, groups.tail, chip)
        layout = SourceLines(**vars(lines), groups=groups, buckets=out[dim])
        template, key = "normal", 1
        why.append(
            "Each index moves a whole line, so the template is normal: a core owns lines of src "
            "and adds them to their buckets atomically."
        )
    if groups.length > LARGEST_FLOAT32_COUNT:
        reasons.append(f"Counts are float32, so a count stops at {LARGEST_FLOAT32_COUNT:,}.")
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
    layout, reasons = own_lines(math.prod(count), math.prod(src) // math.prod(count), chip)
    why = (
        f"The sums are seen as {counted(math.prod(count), 'line')} of "
        f"{counted(layout.tail, 'value')}. Each is multiplied by 1/count, or skipped if that is 0."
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


def _upstream_groups(src: Shape, index: Shape, dim: int) -> Groups:
    """Upstream drops the index's trailing 1s when it finds `tail`, but not for `body`."""
    rank = max((axis + 1 for axis, size in enumerate(index) if size != 1), default=0)
    return group_axes(src, len(index), dim)._replace(tail=math.prod(src[rank:]))


def _per_head(heads: int, index: Shape, out: Shape) -> tuple[int, int]:
    if math.prod(index) < heads:
        raise ValueError(
            f"index_shape {list(index)} has fewer elements than src has heads ({heads:,}), so "
            f"upstream's tiler divides by zero. {NO_BROADCAST}"
        )
    return math.prod(index) // heads, math.prod(out) // heads


def _refuse_empty(shapes: dict[str, Shape]) -> None:
    for name, shape in shapes.items():
        if 0 in shape:
            raise ValueError(
                f"{name} {list(shape)} is empty; every size must be at least 1. That is "
                "upstream's limit: its tiler makes no plan for an empty tensor"
            )
