"""BatchNormGradV3's four training templates in which each core owns whole channels."""

from opsviz.chip import BLOCK_BYTES, Chip
from opsviz.tiling.batch_norm.layout import Choice, NormProblem, WholeChannels, power_of_two_below
from opsviz.tiling.plan import Defect
from opsviz.tiling.splits import BigAndSmall, Cut, ceil_div, equal_shares, round_up
from opsviz.words import counted

LEAST_BYTES_A_CORE = 1024
RECOMPUTE_RESERVE_BYTES = 7680
# By bytes an element. They are constants upstream, whatever the size of UB.
FULL_LOAD_ROW_LIMIT = {4: 958, 2: 766}


def rar_full_load(problem: NormProblem, chip: Chip) -> Choice | str:
    values = round_up(problem.values_per_channel, problem.block)
    dy, x_as_float32 = problem.element_bytes * values, round_up(4 * values, 2 * BLOCK_BYTES)
    channel = dy + x_as_float32 + 4 * 4 + problem.weight_bytes
    tree = round_up(4 * (power_of_two_below(problem.values_per_channel) // 64), BLOCK_BYTES)
    need = 2 * (channel + 5 * BLOCK_BYTES) + tree
    fit = f"one channel, double-buffered, needs {need:,} bytes, and UB has {chip.ub_bytes:,}"
    if need > chip.ub_bytes:
        return fit
    least = ceil_div(LEAST_BYTES_A_CORE, channel)
    cores = max(1, min(chip.vector_cores, problem.channels // least))
    layout = WholeChannels(problem, BigAndSmall(problem.channels, cores), passes=1)
    why = [f"The rar_full_load template applies: {fit}. It reads dy and x once."]
    if least > 1:
        why.append(
            f"A core is started only for {LEAST_BYTES_A_CORE:,} bytes of work, "
            f"which is {least} channels of {channel} bytes."
        )
    return Choice(10000000, layout, [*why, _dealt(layout, chip)])


def rar_recompute(problem: NormProblem, chip: Chip) -> Choice:
    cores = min(chip.vector_cores, problem.channels)
    layout = WholeChannels(problem, BigAndSmall(problem.channels, cores), passes=2)
    need, buffer = round_up(8 * problem.run, 32), (chip.ub_bytes - RECOMPUTE_RESERVE_BYTES) // 4
    key, piece = (31000000, "whole runs") if need <= buffer else (32000000, "parts of a run")
    why = [
        "The rar_recompute template takes what is left. It reads dy and x twice: for the sums, "
        "then for dx.",
        f"Two runs as float32 need {need:,} bytes and a buffer has {buffer:,}, so it reads "
        f"{piece} at a time: key {key}.",
        _dealt(layout, chip),
    ]
    return Choice(key, layout, why)


def ra_full_load(problem: NormProblem, chip: Chip) -> Choice | str:
    limit, rows = FULL_LOAD_ROW_LIMIT[problem.element_bytes], counted(problem.rows, "row")
    if problem.rows >= limit:
        return f"it takes fewer than {limit} rows, and R1 is {problem.rows:,}"
    opening = (
        f"The ra_full_load template applies: with {rows}, fewer than {limit}, it keeps all rows "
        "of some channels in UB and reads dy and x once."
    )
    layout, why = _block_wide_shares(problem, chip, passes=1)
    need = ra_full_load_bytes(problem)
    no_room = Defect(
        "zero_channel_tile",
        f"The limit of {limit} rows ignores the size of UB. The narrowest tile needs {need:,} "
        f"bytes and UB has {chip.ub_bytes:,}, so the tiler plans 0 channels a tile, and the "
        "kernel's source divides by that.",
        "crash",
    )
    defects = (no_room,) if need > chip.ub_bytes else ()
    return Choice(20000000, layout, [opening, *why], defects=defects)


def ra_recompute(problem: NormProblem, chip: Chip) -> Choice:
    opening = (
        "The ra_recompute template takes what is left. It reads dy and x twice, in tiles of "
        "64 rows by 64 channels."
    )
    layout, why = _block_wide_shares(problem, chip, passes=2)
    return Choice(40000000, layout, [opening, *why])


def ra_full_load_bytes(problem: NormProblem) -> int:
    """UB for all rows of one block of channels: dy, x, dx and five vectors twice, two trees."""
    tensors = 3 * problem.rows * problem.element_bytes
    vectors = 2 * 4 + 3 * problem.weight_bytes
    return problem.block * (2 * (tensors + vectors) + 2 * 4 * power_of_two_below(problem.rows))


def cores_by_channel(problem: NormProblem, chip: Chip) -> int:
    """The cores in use when R0 = 1 and each takes about a block of channels, or more."""
    share = max(ceil_div(problem.channels, chip.vector_cores), problem.block)
    return Cut(problem.channels, share).count


def _block_wide_shares(
    problem: NormProblem, chip: Chip, passes: int
) -> tuple[WholeChannels, list[str]]:
    shares = equal_shares(problem.channels, cores_by_channel(problem, chip))
    layout = WholeChannels(problem, shares, passes)
    reason = (
        "Channels lie side by side in memory, so it starts at most one core for each block of "
        f"{problem.block}."
    )
    return layout, [reason, _dealt(layout, chip)]


def _dealt(layout: WholeChannels, chip: Chip) -> str:
    shares = layout.shares
    most, last = len(shares.piece(0)), len(shares.piece(shares.count - 1))
    sizes = f"{most:,} each" if most == last else f"the first takes {most:,}, the last {last:,}"
    return (
        f"Sharing out {counted(shares.items, 'channel')} uses {shares.count} of "
        f"{counted(chip.vector_cores, 'core')} ({sizes}). No core waits for another."
    )
