"""ScatterMean's and ScatterMeanDiv's layouts in upstream's own names ("bacth" included)."""

import math

from opsviz.arguments import Shape
from opsviz.tiling.scatter.layout import (
    FEW_LINES,
    MAX_TASK_LINES,
    BucketRanges,
    Lines,
    OwnedBuckets,
    PackedHeads,
    ScatterLayout,
    SourceLines,
)
from opsviz.tiling.splits import Cut

Fields = dict[str, int]


def fields_of(layout: ScatterLayout, src: Shape, index: Shape, out: Shape, cores: int) -> Fields:
    """Only what this branch of the tiler writes; the rest of the struct stays zero."""
    fields = {
        "usedCoreNum": layout.cores,
        "outNum": math.prod(out),
        "srcNum": math.prod(src),
        "indicesNum": math.prod(index),
        "ubIndicesNum": layout.entries,
    }
    if isinstance(layout, SourceLines):
        return fields | {
            **_lines(layout, "Last"),
            "bacthSmallCore": _small(layout),
            "body": layout.groups.body,
            "dimSize": layout.groups.length,
            "outDimSize": layout.buckets,
        }
    fields["head"] = layout.heads
    fields["indicesLoop"], fields["indicesLastNum"] = divmod(layout.inputs, layout.entries)
    big_cores, small = layout.shares.big_cores, layout.shares.small
    own_heads = not isinstance(layout, BucketRanges)
    return fields | {
        "bigCoreNum": big_cores if own_heads else cores,
        "bacthSmallCore": small,
        "bacthBigCore": small + own_heads,
        "coreEachHead": layout.ranges.count,
        **(_packed(layout) if isinstance(layout, PackedHeads) else _ranges(layout)),
    }


def div_fields_of(layout: Lines, src: Shape) -> Fields:
    return {
        "usedCoreNum": layout.cores,
        "outNum": math.prod(src),
        "countNum": layout.shares.items,
        "srcNum": math.prod(src),
        "coreSmallLine": _small(layout),
        "coreBigLine": layout.big,
        "ubCountNum": layout.entries,
        **_lines(layout, "Small"),
    }


def _small(layout: Lines) -> int:
    """With a single big core that took everything, upstream leaves a placeholder of 1."""
    return 1 if layout.shares.items <= FEW_LINES else layout.big - 1


def _lines(layout: Lines, suffix: str) -> Fields:
    lines = layout.shares.items
    return {
        "bigCoreNum": 1 if lines <= FEW_LINES else lines - _small(layout) * layout.cores,
        "tail": layout.tail,
        "ubTailNum": layout.piece,
        **_tasks(layout.big, MAX_TASK_LINES),
        **_tasks(_small(layout), MAX_TASK_LINES, suffix),
    }


def _ranges(layout: OwnedBuckets) -> Fields:
    return {
        "outLineEachBacth": layout.ranges.size,
        **_tasks(layout.ranges.size, layout.capacity),
        **_tasks(layout.ranges.tail, layout.capacity, "Last"),
    }


def _packed(layout: PackedHeads) -> Fields:
    """Here upstream fills outLineEachBacth from an uninitialised variable, so it is left out."""
    small, buckets = layout.shares.small, layout.buckets
    return {
        **_tasks((small + 1) * buckets, layout.capacity),
        **_tasks(small * buckets, layout.capacity, "Last"),
        "taskEachLineLast": layout.capacity,
        "headNumEachTask": layout.heads_per_task,
        "headNumBigLast": Cut(small + 1, layout.heads_per_task).tail,
        "headNumSmallLast": Cut(small, layout.heads_per_task).tail,
    }


def _tasks(items: int, most: int, suffix: str = "") -> Fields:
    cut = Cut(items, most)
    return {
        f"taskNum{suffix}": max(1, cut.count),
        f"taskEachLine{suffix}": min(items, most),
        f"taskLastLine{suffix}": cut.tail if items else 0,
    }
