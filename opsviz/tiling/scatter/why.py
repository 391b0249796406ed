"""ScatterMean's and ScatterMeanDiv's decisions, in words."""

from collections.abc import Iterator

from opsviz.chip import Chip
from opsviz.ops.scatter import Groups
from opsviz.tiling.scatter.layout import (
    BLOCK,
    FEW_LINES,
    LEAST_LINES_PER_CORE,
    MAX_TASK_LINES,
    BucketRanges,
    Lines,
    NoTail,
    PackedHeads,
    ScatterLayout,
    SourceLines,
    WholeHeads,
)
from opsviz.tiling.splits import BigAndSmall, ceil_div
from opsviz.words import counted

LARGEST_FLOAT32_COUNT = 2**24


def why_of(layout: ScatterLayout, groups: Groups, chip: Chip) -> Iterator[str]:
    yield (
        f"src is seen as {'×'.join(map(str, groups))} (head × length × body × tail), and its "
        f"length is scattered into {counted(layout.buckets, 'bucket')}."
    )
    if isinstance(layout, SourceLines):
        yield (
            f"Each index moves a line of {layout.tail:,} values, so the template is normal: "
            "a core owns lines of src and adds them to their buckets atomically."
        )
        yield from _lines(layout, chip, "index", "indices")
    elif isinstance(layout, BucketRanges):
        yield from _bucket_ranges(layout, chip)
    elif isinstance(layout, WholeHeads):
        yield from _whole_heads(layout, chip)
    if groups.length > LARGEST_FLOAT32_COUNT:
        yield (
            f"Counts are float32: should one bucket get more than {LARGEST_FLOAT32_COUNT:,} of "
            f"the {groups.length:,} inputs, its count stops there."
        )


def div_why_of(layout: Lines, chip: Chip) -> Iterator[str]:
    yield (
        f"The sums are seen as {counted(layout.shares.items, 'line')} of "
        f"{counted(layout.tail, 'value')}. Each is multiplied by 1/count, or skipped if that "
        "count is 0."
    )
    yield from _lines(layout, chip, "count", "counts")


def _lines(layout: Lines, chip: Chip, entry: str, entries: str) -> Iterator[str]:
    lines = counted(layout.shares.items, "line")
    if layout.shares.items <= FEW_LINES:
        yield f"Up to {FEW_LINES} lines are not shared out, so one core takes {lines}."
    else:
        yield (
            f"Sharing {lines} at {layout.big:,} to a core (this figure is never below "
            f"{LEAST_LINES_PER_CORE}) needs {layout.cores} of "
            f"{counted(chip.vector_cores, 'core')}. Evened out, {_shares(layout.shares, 'line')}."
        )
    if layout.big > MAX_TASK_LINES:
        tasks = ceil_div(layout.big, MAX_TASK_LINES)
        yield f"A task has at most {MAX_TASK_LINES:,} lines, so a big core runs {tasks:,} tasks."
    held = f"UB holds {counted(layout.entries, entry, entries)} and {layout.piece:,} values"
    if layout.piece:
        held += f", so a line travels in {counted(ceil_div(layout.tail, layout.piece), 'piece')}"
    yield f"{held}."


def _bucket_ranges(layout: BucketRanges, chip: Chip) -> Iterator[str]:
    cores, ranges = counted(chip.vector_cores, "core"), layout.ranges
    yield (
        f"With no tail and {counted(layout.heads, 'head')} for {cores}, the template is no_tail: "
        "a core owns a range of one head's buckets."
    )
    last = f" (the last has {ranges.tail:,})" if ranges.tail != ranges.size else ""
    yield (
        f"A head may have {counted(chip.vector_cores // layout.heads, 'core')}. Ranges of "
        f"{counted(ranges.size, 'bucket')}{last} need {ranges.count}, so the plan uses "
        f"{layout.cores} of {cores}."
    )
    yield _windows(layout)
    if layout.outputs == layout.buckets and layout.over_read >= BLOCK:
        yield (
            f"A short last task still loads a whole window, {layout.over_read:,} values past the "
            "end of out. They are never stored."
        )


def _whole_heads(layout: WholeHeads, chip: Chip) -> Iterator[str]:
    yield (
        f"With no tail and {layout.heads:,} heads for {counted(chip.vector_cores, 'core')}, "
        f"the template is no_tail_multihead: {_shares(layout.shares, 'whole head')}."
    )
    head = f"A head of {counted(layout.inputs, 'input')} and {counted(layout.outputs, 'output')}"
    if isinstance(layout, PackedHeads):
        yield (
            f"{head} fits in UB, so heads are packed, up to {layout.heads_per_task:,} to a task, "
            "and each input is read once."
        )
    else:
        yield f"{head} does not fit in UB, so heads are streamed one at a time."
        yield _windows(layout)


def _windows(layout: NoTail) -> str:
    reads = int(layout.scans().sum()) // layout.heads
    return (
        f"UB holds {counted(layout.entries, 'input')} and a window of up to {layout.window:,} "
        f"buckets. Every window scans its head's {counted(layout.inputs, 'input')}, so each "
        f"is read {counted(reads, 'time')}."
    )


def _shares(shares: BigAndSmall, noun: str) -> str:
    if not shares.big_cores:
        return f"each core takes {counted(shares.small, noun)}"
    return (
        f"{counted(shares.small + 1, noun)} each go to {counted(shares.big_cores, 'big core')}, "
        f"and {shares.small:,} each to {counted(shares.count - shares.big_cores, 'small one')}"
    )
