"""The struct of rar_split_core_r1 as the host writes it, and as a stale copy would read it."""

from collections.abc import Mapping

from opsviz.chip import BLOCK_BYTES
from opsviz.tiling.batch_norm.layout import SplitRows, Tile, fold_width, power_of_two_below
from opsviz.tiling.splits import Cut, round_up

FLOAT32_BLOCK = BLOCK_BYTES // 4
# The struct opens with this many int64 words that are never filled in; `fields` leaves them out.
UNUSED_BASE_WORDS = 8


def fields_of(layout: SplitRows) -> dict[str, int]:
    problem, shares = layout.problem, layout.shares
    combine = Cut(problem.channels, layout.combine.threads)
    chunks, last_chunks = layout.chunk_count(0), layout.chunk_count(shares.count - 1)
    slots = fold_width(chunks).bit_length()
    return {
        "r1Dim": problem.rows,
        "aDim": problem.channels,
        "aDimAligned": layout.table_width,
        "r0Dim": problem.run,
        "usedCoreNums": shares.count,
        "r1Inner": shares.size,
        "r1Tail": shares.tail,
        **_tile_fields(layout, layout.chunk, "Stg0"),
        "aInnerStg1": combine.size,
        "aOuterStg1": combine.count,
        "aTailStg1": combine.tail,
        **_tile_fields(layout, layout.dx_tile, "Stg2"),
        "binAddBasicBlockLoop": power_of_two_below(chunks),
        "binAddMainFoldCount": chunks - power_of_two_below(chunks),
        "binAddCacheBufferCount": slots,
        "binAddResultCacheID": slots - 1,
        "lastCoreBinAddBasicBlockLoop": power_of_two_below(last_chunks),
        "lastCoreBinAddMainFoldCount": last_chunks - power_of_two_below(last_chunks),
        "lastCoreBinAddResultCacheID": fold_width(last_chunks).bit_length() - 1,
    }


def read_through_stale_struct(fields: Mapping[str, int]) -> dict[str, int]:
    """What the copy in upstream's kernel tests would see. It lacks nine fields, so words shift."""
    lacking = ("r0TailAligned", "binAdd", "lastCoreBinAdd")
    names = [name for name in fields if not name.startswith(lacking)]
    return dict(zip(names, fields.values(), strict=False))


def _tile_fields(layout: SplitRows, tile: Tile, stage: str) -> dict[str, int]:
    problem, shares = layout.problem, layout.shares
    run, channels = Cut(problem.run, tile.run), Cut(problem.channels, tile.channels)
    rows, last_rows = Cut(shares.size, tile.rows), Cut(shares.tail, tile.rows)
    fields = {
        "r0Inner": run.size,
        "r0Outer": run.count,
        "r0Tail": run.tail,
        "r0TailAligned": round_up(run.tail, problem.block),
        "r1InnerInner": rows.size,
        "r1InnerOuter": rows.count,
        "r1InnerTail": rows.tail,
        "r1TailOuter": last_rows.count,
        "r1TailTail": last_rows.tail,
        "aInner": channels.size,
        "aInnerAligned": round_up(channels.size, FLOAT32_BLOCK),
        "aOuter": channels.count,
        "aTail": channels.tail,
    }
    return {name + stage: value for name, value in fields.items()}
