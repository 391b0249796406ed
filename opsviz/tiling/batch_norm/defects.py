"""Where BatchNormGradV3's tiler and its kernels disagree about memory."""

from collections.abc import Iterator

from opsviz.chip import SYSTEM_WORKSPACE_BYTES, Chip
from opsviz.tiling.batch_norm.layout import NormLayout, NormProblem, SplitRows, power_of_two_below
from opsviz.tiling.plan import Defect
from opsviz.words import say


def defects_of(template: str, layout: NormLayout, chip: Chip) -> Iterator[Defect]:
    problem = layout.problem
    if template == "ra_full_load" and (need := _narrowest_tile_bytes(problem)) > chip.ub_bytes:
        yield Defect(
            "zero_channel_tile",
            say(
                "The limit on rows ignores the size of UB. The narrowest tile needs {need:,} "
                "bytes and UB has {ub_bytes:,}, so the tiler plans 0 channels a tile, and the "
                "kernel's source divides by that.",
                need=need,
                ub_bytes=chip.ub_bytes,
            ),
            "crash",
        )
    if not isinstance(layout, SplitRows) or problem.run == 1:
        return
    if (need := layout.stage0_bytes()) > chip.ub_bytes:
        yield Defect(
            "second_cache_unbudgeted",
            say(
                "The tiler budgets for one cache, but the kernel's source allocates two: {need:,} "
                "bytes in stage 0, {excess:,} more than UB has. What the chip then does is "
                "not known.",
                need=need,
                excess=need - chip.ub_bytes,
            ),
            "out_of_bounds",
        )
    reached, own = 5 * layout.table_bytes, SYSTEM_WORKSPACE_BYTES + 2 * layout.table_bytes
    if reached > own:
        yield Defect(
            "table_past_workspace",
            say(
                "The kernel's source takes a size in bytes for a count of elements, so its "
                "dweight table starts four times too far in. It ends at byte {reached:,} of the "
                "{own:,} that are the operator's own.",
                reached=reached,
                own=own,
            ),
            "out_of_bounds",
        )


def _narrowest_tile_bytes(problem: NormProblem) -> int:
    """UB for all rows of one block of channels: dy, x, dx and five vectors twice, two trees."""
    tensors = 3 * problem.rows * problem.element_bytes
    vectors = 2 * 4 + 3 * problem.weight_bytes
    return problem.block * (2 * (tensors + vectors) + 2 * 4 * power_of_two_below(problem.rows))
