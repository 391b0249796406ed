"""BatchNormGradV3's ra_split_r template: R0 = 1, and the cores share out the rows."""

from opsviz.chip import REGISTER_BYTES, SYSTEM_WORKSPACE_BYTES, Chip
from opsviz.tiling.batch_norm.channels import cores_by_channel
from opsviz.tiling.batch_norm.layout import Choice, NormProblem, SplitRows, Tile, fold_width
from opsviz.tiling.splits import Cut, GridStride, ceil_div, round_up
from opsviz.words import counted

CHUNK_ROWS = 64
LONG_ROWS_A_CORE = 16
PLAIN_KEY = 50000000
# By the number of channel tiles.
FUSED_KEYS = {1: 51000000, 2: 52000000}


def ra_split_r(problem: NormProblem, chip: Chip) -> Choice | str:
    shares = Cut(problem.rows, max(CHUNK_ROWS, ceil_div(problem.rows, chip.vector_cores)))
    worthwhile, reason = _worth_two_barriers(problem, shares, chip)
    if not worthwhile:
        return reason

    width = round_up(min(problem.register, problem.channels), problem.block)
    # Eight chunks, two caches, and eight float32 numbers a channel.
    need = width * (8 * CHUNK_ROWS * problem.element_bytes + 2 * 4 * _cache_slots(shares) + 8 * 4)
    if need > chip.ub_bytes:
        raise ValueError(
            f"the ra_split_r template needs {need:,} bytes of UB for {width} channels at a time, "
            f"and chip has ub_bytes = {chip.ub_bytes:,}; upstream refuses here and tries no other "
            "template. Use a larger UB or fewer channels"
        )
    # dy, x, dx and five float32 numbers a channel, all double-buffered.
    dx_rows = (chip.ub_bytes - 2 * 5 * 4 * width) // (2 * 3 * width * problem.element_bytes)
    key, fusing = _key(problem, shares, width, chip)
    fused = key != PLAIN_KEY
    layout = SplitRows(
        problem,
        shares,
        chunk=Tile(CHUNK_ROWS, width, 1),
        combine=GridStride(problem.channels, 1 if fused else shares.count, width),
        dx_tile=Tile(min(shares.size, dx_rows), width, 1),
        table_width=problem.channels,
        fused=fused,
    )
    tiles = ceil_div(problem.channels, width)
    why = [
        f"The ra_split_r template applies: {reason}.",
        f"A share is at least {CHUNK_ROWS} rows. Here it is {shares.size:,} (the last core has "
        f"{shares.tail:,}), which uses {shares.count} of {counted(chip.vector_cores, 'core')}.",
        f"Stage 0: for {counted(tiles, 'channel tile')} of width {width}, a core folds "
        f"{counted(layout.chunk_count(0), 'chunk')} of up to {CHUNK_ROWS} rows into partial sums.",
        f"Stage 1, between two barriers: the partial sums of {counted(shares.count, 'core')} are "
        f"added up by {counted(min(tiles, layout.combine.count), 'core')}.",
        "Stage 2 computes dx from the two chunks that are still in UB."
        if fused
        else f"Stage 2 reads dy and x again and writes dx, {layout.dx_tile.rows:,} rows at a time.",
        f"The key is {key}, {'fused' if fused else 'not fused'}: {fusing}.",
    ]
    tables = 2 * 4 * shares.count * layout.table_width
    return Choice(key, layout, why, _fields(layout), SYSTEM_WORKSPACE_BYTES + tables)


def _worth_two_barriers(problem: NormProblem, shares: Cut, chip: Chip) -> tuple[bool, str]:
    rows, cores, rival = problem.rows, chip.vector_cores, cores_by_channel(problem, chip)
    if rows < CHUNK_ROWS:
        return False, f"it needs {CHUNK_ROWS} rows, and R1 is {rows}"
    if rows < problem.channels:
        return False, f"there are fewer rows ({rows:,}) than channels ({problem.channels:,})"
    long = f"{LONG_ROWS_A_CORE} a core ({LONG_ROWS_A_CORE * cores:,})"
    if rows > LONG_ROWS_A_CORE * cores:
        return True, f"{rows:,} rows are more than {long}"
    short = f"{rows:,} rows are no more than {long}"
    if rival == 1:
        return False, f"{short}, and the channels make just one share, which it leaves to one core"
    contest = f"sharing rows uses {counted(shares.count, 'core')} and sharing channels {rival}"
    return (True, contest) if shares.count > rival else (False, f"{short}; {contest}")


def _key(problem: NormProblem, shares: Cut, width: int, chip: Chip) -> tuple[int, str]:
    tiles = ceil_div(problem.channels, width)
    if not CHUNK_ROWS < shares.size <= 2 * CHUNK_ROWS:
        return PLAIN_KEY, f"fusing needs two chunks (65 to 128 rows) a core, not {shares.size:,}"
    if shares.tail != shares.size:
        return PLAIN_KEY, f"the last core has {counted(shares.tail, 'row')}, not {shares.size}"
    if tiles > (2 if problem.element_bytes == 4 else 1):
        return PLAIN_KEY, f"fusing allows one channel tile, or two in float32, not {tiles:,}"
    inputs_and_dx = problem.element_bytes * (2 * 2 * tiles * CHUNK_ROWS + shares.size)
    # Two work chunks, seven vectors and two caches of two slots.
    float32_work = 4 * (2 * CHUNK_ROWS + 7 + 2 * 2)
    tables = 2 * round_up(4 * width * shares.count, REGISTER_BYTES)
    need = width * (inputs_and_dx + float32_work) + tables
    fit = f"the buffers of all three stages need {need:,} bytes, and UB has {chip.ub_bytes:,}"
    if need > chip.ub_bytes:
        return PLAIN_KEY, fit
    return FUSED_KEYS[tiles], f"every core has the same two chunks; {fit}"


def _cache_slots(shares: Cut) -> int:
    return ceil_div(shares.size, CHUNK_ROWS).bit_length()


def _fields(layout: SplitRows) -> dict[str, int]:
    problem, shares = layout.problem, layout.shares
    chunks, last_chunks = Cut(shares.size, CHUNK_ROWS), Cut(shares.tail, CHUNK_ROWS)
    channels = Cut(problem.channels, layout.chunk.channels)
    dx = Cut(shares.size, layout.dx_tile.rows)
    last_dx = Cut(shares.tail, min(shares.tail, dx.size))
    return {
        "rDim": problem.rows,
        "aDim": problem.channels,
        "usedCoreNum": shares.count,
        "rLoopFactor": CHUNK_ROWS,
        "blockFactor": shares.size,
        "tailBlockFactor": shares.tail,
        "binaryBlockCnt": chunks.count,
        "binaryFoldPoint": fold_width(chunks.count),
        "binaryBlockTail": chunks.tail,
        "lastCoreBlockCnt": last_chunks.count,
        "lastCoreFoldPoint": fold_width(last_chunks.count),
        "lastCoreLoopTail": last_chunks.tail,
        "aFactor": min(problem.register, problem.channels),
        "aFactorAlign": channels.size,
        "aFactorTail": channels.tail,
        "aLoopTimes": channels.count,
        "dxLoopFactor": dx.size,
        "dxLoopTail": dx.tail,
        "dxLoopTimes": dx.count,
        "dxLastCoreFactor": last_dx.size,
        "dxLastCoreTail": last_dx.tail,
        "dxLastCoreTimes": last_dx.count,
        "cacheBuffCnt": _cache_slots(shares),
    }
