"""The tiling data of the two templates that split R, in upstream's names and order."""

from opsviz.tiling.batch_norm.layout import (
    CHUNK_ROWS,
    FLOAT32_BLOCK,
    NormLayout,
    Sides,
    SplitRows,
    fold_width,
    power_of_two_below,
)
from opsviz.tiling.splits import Cut, round_up


def fields_of(layout: NormLayout) -> dict[str, int]:
    if not isinstance(layout, SplitRows):
        return {}
    return _ra_fields(layout) if layout.problem.run == 1 else _rar_fields(layout)


def _ra_fields(layout: SplitRows) -> dict[str, int]:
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
        "cacheBuffCnt": chunks.count.bit_length(),
    }


def _rar_fields(layout: SplitRows) -> dict[str, int]:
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


def _tile_fields(layout: SplitRows, tile: Sides, stage: str) -> dict[str, int]:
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
