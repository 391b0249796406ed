"""BatchNormGradV3's rar_split_core_r1 template: few, large channels; the cores share out rows."""

import math
from collections.abc import Iterator

from opsviz.chip import BLOCK_BYTES, SYSTEM_WORKSPACE_BYTES, Chip
from opsviz.tiling.batch_norm.layout import Choice, NormProblem, SplitRows, Tile, fold_width
from opsviz.tiling.batch_norm.rar_struct import FLOAT32_BLOCK, fields_of
from opsviz.tiling.plan import Defect
from opsviz.tiling.splits import Cut, GridStride, ceil_div, equal_shares, round_up
from opsviz.words import counted

RESERVED_WORKSPACE_BYTES = 2 * SYSTEM_WORKSPACE_BYTES
MOST_CACHE_SLOTS = 63
# Stage 0, by bytes an element: dy and x twice, and one float32 work copy (two for 16-bit data).
CHUNK_BYTES = {4: 20, 2: 16}
# float32 numbers a channel, double-buffered.
STAGE0_VECTORS, STAGE2_VECTORS = 8, 10


def rar_split_core_r1(problem: NormProblem, chip: Chip) -> Choice | str:
    cores, values = chip.vector_cores, problem.values_per_channel
    if problem.channels > cores // 4:
        return f"A is {problem.channels:,}, more than a quarter of {counted(cores, 'core')}"
    if problem.rows < cores:
        return f"there are fewer rows ({problem.rows:,}) than cores ({cores:,})"
    size = f"a channel's {values:,} values at 5 bytes each take {5 * values:,}"
    if 5 * values < chip.ub_bytes:
        return f"{size}, less than UB's {chip.ub_bytes:,}"

    shares = equal_shares(problem.rows, cores)
    group = BLOCK_BYTES // problem.weight_bytes
    group_bytes = 2 * 2 * group * (4 * shares.count + 4 + problem.weight_bytes)
    if group_bytes > chip.ub_bytes:
        return (
            f"the partial sums of {group} channels from {shares.count} cores need "
            f"{group_bytes:,} bytes, and UB has {chip.ub_bytes:,}"
        )
    groups = min(chip.ub_bytes // group_bytes, ceil_div(problem.channels, group))
    layout = SplitRows(
        problem,
        shares,
        chunk=_chunk(problem, shares, chip),
        combine=GridStride(problem.channels, 1, groups * group),
        dx_tile=_dx_tile(problem, shares, chip),
        table_width=round_up(problem.channels, FLOAT32_BLOCK),
    )
    why = [
        f"The rar_split_core_r1 template applies: {counted(problem.channels, 'channel')} would "
        f"use at most a quarter of {cores} cores, every core can have a row, and {size}, at least "
        f"UB's {chip.ub_bytes:,}.",
        f"A core takes {counted(shares.size, 'row')} (the last, {shares.tail:,}): "
        f"{shares.count} of {cores} cores.",
        f"Stage 0 fills UB along R0, then rows, then channels: {layout.chunk}. For each channel a "
        f"core folds {counted(layout.chunk_count(0), 'chunk')} into partial sums.",
        f"Stage 1, between two barriers: core 0 adds up the partial sums of {shares.count} cores, "
        f"up to {groups * group} channels at a time.",
        f"Stage 2 reads dy and x again and writes dx, in tiles of {layout.dx_tile}.",
    ]
    workspace = RESERVED_WORKSPACE_BYTES + 2 * _table_bytes(layout)
    defects = tuple(_defects(layout, workspace, chip))
    return Choice(1000, layout, why, fields_of(layout), workspace, defects)


def stage0_bytes(layout: SplitRows, caches: int = 2) -> int:
    """The UB that stage 0 allocates. The kernel has two caches; the tiler budgets for one."""
    slots = fold_width(layout.chunk_count(0)).bit_length()
    vector = 4 * round_up(layout.chunk.channels, FLOAT32_BLOCK)
    chunk = math.prod(layout.chunk) * CHUNK_BYTES[layout.problem.element_bytes]
    return chunk + vector * (STAGE0_VECTORS + caches * slots)


def _chunk(problem: NormProblem, shares: Cut, chip: Chip) -> Tile:
    cost = CHUNK_BYTES[problem.element_bytes]
    # The cache's size depends on the chunk, so the first estimate assumes the largest.
    room = chip.ub_bytes - BLOCK_BYTES * (STAGE0_VECTORS + MOST_CACHE_SLOTS)
    rows, run = _rows_and_run(problem, shares, room // cost)
    chunks = ceil_div(shares.size, rows) * ceil_div(problem.run, run)
    vectors = STAGE0_VECTORS + fold_width(chunks).bit_length()
    channels = _less_padding(chip, vectors) // (rows * run * cost + 4 * (vectors + 2))
    return Tile(rows, min(problem.channels, channels), run)


def _dx_tile(problem: NormProblem, shares: Cut, chip: Chip) -> Tile:
    # dy, x and dx twice. Here upstream charges 4 bytes an element even for 16-bit data.
    room = chip.ub_bytes - BLOCK_BYTES * STAGE2_VECTORS
    rows, run = _rows_and_run(problem, shares, room // (6 * 4))
    channel_bytes = 6 * rows * run * problem.element_bytes + 4 * STAGE2_VECTORS
    channels = _less_padding(chip, STAGE2_VECTORS) // channel_bytes
    return Tile(rows, min(problem.channels, channels), run)


def _rows_and_run(problem: NormProblem, shares: Cut, elements: int) -> tuple[int, int]:
    """Spend whole blocks on R0 first, because it is contiguous, and what is left on rows."""
    blocks = elements // problem.block
    along = min(blocks, ceil_div(problem.run, problem.block))
    return min(blocks // along, shares.size), along * problem.block


def _less_padding(chip: Chip, vectors: int) -> int:
    return chip.ub_bytes - vectors * 4 * (FLOAT32_BLOCK - 1)


def _table_bytes(layout: SplitRows) -> int:
    return 4 * layout.shares.count * layout.table_width


def _defects(layout: SplitRows, workspace_bytes: int, chip: Chip) -> Iterator[Defect]:
    if (need := stage0_bytes(layout)) > chip.ub_bytes:
        yield Defect(
            "second_cache_unbudgeted",
            f"The tiler budgets for one cache, but the kernel's source allocates two: {need:,} "
            f"bytes in stage 0, {need - chip.ub_bytes:,} more than UB has. What the chip then "
            "does is not known.",
            "out_of_bounds",
        )
    reached, own = 5 * _table_bytes(layout), workspace_bytes - SYSTEM_WORKSPACE_BYTES
    if reached > own:
        yield Defect(
            "table_past_workspace",
            "The kernel's source takes a size in bytes for a count of elements, so its dweight "
            f"table starts four times too far in. It ends at byte {reached:,} of the {own:,} "
            "that are the operator's own.",
            "out_of_bounds",
        )
