"""BatchNormGradV3's eight templates. Each returns its choice, or a sentence on why it steps aside.

RAR templates serve R0 > 1, and RA templates R0 = 1. Each family can split R, or give each core
whole channels: kept in UB between the sums and dx (full load), or read twice (recompute).
"""

from typing import NamedTuple

from opsviz.chip import BLOCK_BYTES, REGISTER_BYTES, SYSTEM_WORKSPACE_BYTES, Chip
from opsviz.tiling.batch_norm.layout import (
    CHUNK_BYTES,
    CHUNK_ROWS,
    FLOAT32_BLOCK,
    InferenceTiles,
    NormLayout,
    NormProblem,
    Sides,
    SplitRows,
    WholeChannels,
    fold_width,
    power_of_two_below,
)
from opsviz.tiling.splits import BigAndSmall, Cut, GridStride, ceil_div, equal_shares, round_up
from opsviz.words import counted, say


class Choice(NamedTuple):
    key: int
    layout: NormLayout
    reason: str
    workspace_bytes: int | None = None


def rar_split_core_r1(problem: NormProblem, chip: Chip) -> Choice | str:
    cores, values = chip.vector_cores, problem.values_per_channel
    if problem.channels > cores // 4:
        return say(
            "A is {channels:,}, more than a quarter of {cores}",
            channels=problem.channels,
            cores=counted(cores, "core"),
        )
    if problem.rows < cores:
        return say(
            "there are fewer rows ({rows:,}) than cores ({cores:,})", rows=problem.rows, cores=cores
        )
    size = say(
        "a channel's {values:,} values at 5 bytes each take {size:,}",
        values=values,
        size=5 * values,
    )
    if 5 * values < chip.ub_bytes:
        return say("{size}, less than UB's {ub_bytes:,}", size=size, ub_bytes=chip.ub_bytes)

    shares = equal_shares(problem.rows, cores)
    group = BLOCK_BYTES // problem.weight_bytes
    group_bytes = 2 * 2 * group * (4 * shares.count + 4 + problem.weight_bytes)
    if group_bytes > chip.ub_bytes:
        return say(
            "for all cores' partial sums, {group} channels need {fit}",
            group=group,
            fit=_fit(group_bytes, chip),
        )
    groups = min(chip.ub_bytes // group_bytes, ceil_div(problem.channels, group))
    layout = SplitRows(
        problem,
        shares,
        chunk=_rar_chunk(problem, shares, chip),
        combine=GridStride(problem.channels, 1, groups * group),
        dx_tile=_rar_dx_tile(problem, shares, chip),
        table_width=round_up(problem.channels, FLOAT32_BLOCK),
    )
    reason = say(
        "{channels} would use at most a quarter of {cores} cores, every core can have a row, and "
        "{size}, at least UB's {ub_bytes:,}",
        channels=counted(problem.channels, "channel"),
        cores=cores,
        size=size,
        ub_bytes=chip.ub_bytes,
    )
    return Choice(1000, layout, reason, 2 * SYSTEM_WORKSPACE_BYTES + 2 * layout.table_bytes)


def rar_full_load(problem: NormProblem, chip: Chip) -> Choice | str:
    values = round_up(problem.values_per_channel, problem.block)
    dy, x_as_float32 = problem.element_bytes * values, round_up(4 * values, 2 * BLOCK_BYTES)
    channel = dy + x_as_float32 + 4 * 4 + problem.weight_bytes
    tree = round_up(4 * (power_of_two_below(problem.values_per_channel) // 64), BLOCK_BYTES)
    need = 2 * (channel + 5 * BLOCK_BYTES) + tree
    reason = say("one channel, double-buffered, needs {fit}", fit=_fit(need, chip))
    if need > chip.ub_bytes:
        return reason
    if (least := ceil_div(1024, channel)) > 1:
        reason += say(
            ". A core is started only for 1,024 bytes of work, which is {least} channels",
            least=least,
        )
    cores = max(1, min(chip.vector_cores, problem.channels // least))
    return Choice(10000000, WholeChannels(problem, BigAndSmall(problem.channels, cores), 1), reason)


def rar_recompute(problem: NormProblem, chip: Chip) -> Choice:
    shares = BigAndSmall(problem.channels, min(chip.vector_cores, problem.channels))
    two_runs_fit = round_up(2 * 4 * problem.run, BLOCK_BYTES) <= (chip.ub_bytes - 7680) // 4
    key, piece = (31000000, say("whole runs")) if two_runs_fit else (32000000, say("part of a run"))
    reason = say("it takes what is left, {piece} at a time", piece=piece)
    return Choice(key, WholeChannels(problem, shares, passes=2), reason)


def ra_split_r(problem: NormProblem, chip: Chip) -> Choice | str:
    shares = Cut(problem.rows, max(CHUNK_ROWS, ceil_div(problem.rows, chip.vector_cores)))
    worthwhile, reason = _worth_two_barriers(problem, shares, chip)
    if not worthwhile:
        return reason

    width = round_up(min(problem.register, problem.channels), problem.block)
    slots = ceil_div(shares.size, CHUNK_ROWS).bit_length()
    # Eight chunks, two caches, and eight float32 numbers a channel.
    need = width * (8 * CHUNK_ROWS * problem.element_bytes + 2 * 4 * slots + 8 * 4)
    if need > chip.ub_bytes:
        raise ValueError(
            say(
                "for {width} channels at a time the ra_split_r template needs {fit}; upstream "
                "refuses here and tries no other template. Use a larger UB or fewer channels",
                width=width,
                fit=_fit(need, chip),
            )
        )
    # dy, x, dx and five float32 numbers a channel, all double-buffered.
    dx_rows = (chip.ub_bytes - 2 * 5 * 4 * width) // (2 * 3 * width * problem.element_bytes)
    fused, fusing = _can_fuse(problem, shares, width, chip)
    layout = SplitRows(
        problem,
        shares,
        chunk=Sides(CHUNK_ROWS, width, 1),
        combine=GridStride(problem.channels, 1 if fused else shares.count, width),
        dx_tile=Sides(min(shares.size, dx_rows), width, 1),
        table_width=problem.channels,
        fused=fused,
    )
    key = 50000000 + (1000000 * ceil_div(problem.channels, width) if fused else 0)
    reason += say(
        ". It is {verdict}: {fusing}",
        verdict=say("fused") if fused else say("not fused"),
        fusing=fusing,
    )
    return Choice(key, layout, reason, SYSTEM_WORKSPACE_BYTES + 2 * layout.table_bytes)


def ra_full_load(problem: NormProblem, chip: Chip) -> Choice | str:
    limit = 958 if problem.element_bytes == 4 else 766  # whatever the size of UB
    reason = say(
        "it takes fewer than {limit} rows, and R1 is {rows:,}", limit=limit, rows=problem.rows
    )
    if problem.rows >= limit:
        return reason
    return Choice(20000000, WholeChannels(problem, _channel_shares(problem, chip), 1), reason)


def ra_recompute(problem: NormProblem, chip: Chip) -> Choice:
    layout = WholeChannels(problem, _channel_shares(problem, chip), passes=2)
    return Choice(
        40000000,
        layout,
        say("it takes what is left, {chunk_rows} rows at a time", chunk_rows=CHUNK_ROWS),
    )


def infer_channel_last(problem: NormProblem, chip: Chip) -> Choice | str:
    if problem.run > 1:
        return say("it needs R0 = 1, and R0 is {run:,}", run=problem.run)
    rows = min(problem.rows, _registers_of_dy(problem, chip))
    channel_bytes = 2 * (2 * rows * problem.element_bytes + problem.weight_bytes + 4)
    room = chip.ub_bytes // (problem.register * channel_bytes)
    across = max(1, min(problem.channels // problem.register, room))
    layout = InferenceTiles(problem, Sides(rows, across * problem.register, 1), chip.vector_cores)
    return Choice(900000, layout, say("R0 = 1, so it fills UB with rows first, then channels"))


def infer(problem: NormProblem, chip: Chip) -> Choice:
    room = _registers_of_dy(problem, chip)
    along = min(room, ceil_div(problem.run, problem.register))
    rows = min(room // along, problem.rows)
    tile = Sides(rows, min(room // along // rows, problem.channels), along * problem.register)
    reason = say("it fills UB along R0 first, then rows, then channels")
    return Choice(910000, InferenceTiles(problem, tile, chip.vector_cores), reason)


def _fit(need: int, chip: Chip) -> str:
    return say("{need:,} bytes, and UB has {ub_bytes:,}", need=need, ub_bytes=chip.ub_bytes)


def _rar_chunk(problem: NormProblem, shares: Cut, chip: Chip) -> Sides:
    cost = CHUNK_BYTES[problem.element_bytes]
    # Beside 8 vectors lies a cache whose size depends on the chunk. Assume the largest: 63 slots.
    rows, run = _rows_and_run(problem, shares, (chip.ub_bytes - BLOCK_BYTES * (8 + 63)) // cost)
    chunks = ceil_div(shares.size, rows) * ceil_div(problem.run, run)
    vectors = 8 + fold_width(chunks).bit_length()
    channels = _less_padding(chip, vectors) // (rows * run * cost + 4 * (vectors + 2))
    return Sides(rows, min(problem.channels, channels), run)


def _rar_dx_tile(problem: NormProblem, shares: Cut, chip: Chip) -> Sides:
    # dy, x, dx and 5 vectors, all twice. At first upstream charges 4 bytes even for 16-bit data.
    rows, run = _rows_and_run(problem, shares, (chip.ub_bytes - BLOCK_BYTES * 10) // (6 * 4))
    channels = _less_padding(chip, 10) // (6 * rows * run * problem.element_bytes + 4 * 10)
    return Sides(rows, min(problem.channels, channels), run)


def _rows_and_run(problem: NormProblem, shares: Cut, elements: int) -> tuple[int, int]:
    """Spend whole blocks on R0 first, because it is contiguous, and what is left on rows."""
    blocks = elements // problem.block
    along = min(blocks, ceil_div(problem.run, problem.block))
    return min(blocks // along, shares.size), along * problem.block


def _less_padding(chip: Chip, vectors: int) -> int:
    return chip.ub_bytes - vectors * 4 * (FLOAT32_BLOCK - 1)


def _channel_shares(problem: NormProblem, chip: Chip) -> Cut:
    """When R0 = 1 channels lie side by side, so at most one core starts for each block of them."""
    share = max(ceil_div(problem.channels, chip.vector_cores), problem.block)
    return equal_shares(problem.channels, ceil_div(problem.channels, share))


def _worth_two_barriers(problem: NormProblem, shares: Cut, chip: Chip) -> tuple[bool, str]:
    rows, rival = problem.rows, _channel_shares(problem, chip).count
    if rows < CHUNK_ROWS:
        return False, say(
            "it needs {chunk_rows} rows, and R1 is {rows}", chunk_rows=CHUNK_ROWS, rows=rows
        )
    if rows < problem.channels:
        return False, say(
            "there are fewer rows ({rows:,}) than channels ({channels:,})",
            rows=rows,
            channels=problem.channels,
        )
    if rows > 16 * chip.vector_cores:
        return True, say("{rows:,} rows are more than 16 a core", rows=rows)
    short = say("{rows:,} rows are no more than 16 a core", rows=rows)
    if rival == 1:
        return False, say(
            "{short}, and the channels make just one share, which it leaves to one core",
            short=short,
        )
    contest = say(
        "splitting rows uses {cores} and splitting channels {rival}",
        cores=counted(shares.count, "core"),
        rival=rival,
    )
    return (True, contest) if shares.count > rival else (False, f"{short}; {contest}")


def _can_fuse(problem: NormProblem, shares: Cut, width: int, chip: Chip) -> tuple[bool, str]:
    tiles = ceil_div(problem.channels, width)
    if not CHUNK_ROWS < shares.size <= 2 * CHUNK_ROWS:
        return False, say(
            "fusing needs two chunks (65 to 128 rows) a core, not {size:,}", size=shares.size
        )
    if shares.tail != shares.size:
        return False, say(
            "the last core has {rows}, not {size}",
            rows=counted(shares.tail, "row"),
            size=shares.size,
        )
    if tiles > (2 if problem.element_bytes == 4 else 1):
        return False, say(
            "fusing allows one channel tile, or two in float32, not {tiles:,}", tiles=tiles
        )
    inputs_and_dx = problem.element_bytes * (2 * 2 * tiles * CHUNK_ROWS + shares.size)
    # Two work chunks, seven vectors and two caches of two slots.
    float32_work = 4 * (2 * CHUNK_ROWS + 7 + 2 * 2)
    tables = 2 * round_up(4 * width * shares.count, REGISTER_BYTES)
    need = width * (inputs_and_dx + float32_work) + tables
    return need <= chip.ub_bytes, say(
        "the buffers of all three stages need {fit}", fit=_fit(need, chip)
    )


def _registers_of_dy(problem: NormProblem, chip: Chip) -> int:
    """How many fit in UB beside as many of dx, the weights and the variances, all twice."""
    vectors = (problem.weight_bytes + 4) * problem.register
    return (chip.ub_bytes // 2 - vectors) // (2 * REGISTER_BYTES)
