"""BatchNormGradV3's two inference templates: dx is dy times one number a channel."""

from dataclasses import replace

from opsviz.chip import REGISTER_BYTES, Chip
from opsviz.tiling.batch_norm.layout import Choice, InferenceTiles, NormProblem, Tile
from opsviz.tiling.splits import Tiles, ceil_div, equal_shares
from opsviz.words import counted


def flattened(problem: NormProblem) -> NormProblem:
    """A single channel is one long run, whatever the format."""
    if problem.channels > 1:
        return problem
    return replace(problem, rows=1, run=problem.values_per_channel)


def infer_channel_last(problem: NormProblem, chip: Chip) -> Choice | str:
    if problem.run > 1:
        return f"it needs R0 = 1, and R0 is {problem.run:,}"
    rows = min(problem.rows, _registers(problem, chip))
    channel_bytes = 2 * (2 * rows * problem.element_bytes + problem.weight_bytes + 4)
    room = chip.ub_bytes // (problem.register * channel_bytes)
    across = max(1, min(problem.channels // problem.register, room))
    tile = Tile(rows, across * problem.register, 1)
    opening = "The infer_channel_last template applies. It fills UB with rows first, then channels."
    return _tiled(900000, problem, tile, chip, opening)


def infer(problem: NormProblem, chip: Chip) -> Choice:
    room = _registers(problem, chip)
    along = min(room, ceil_div(problem.run, problem.register))
    rows = min(room // along, problem.rows)
    tile = Tile(rows, min(room // along // rows, problem.channels), along * problem.register)
    opening = "The infer template applies. It fills UB along R0 first, then rows, then channels."
    return _tiled(910000, problem, tile, chip, opening)


def _registers(problem: NormProblem, chip: Chip) -> int:
    """Registers of dy that fit beside as many of dx, the weights and variances, all twice."""
    vectors = (problem.weight_bytes + 4) * problem.register
    return (chip.ub_bytes // 2 - vectors) // (2 * REGISTER_BYTES)


def _tiled(key: int, problem: NormProblem, tile: Tile, chip: Chip, opening: str) -> Choice:
    shares = equal_shares(Tiles(problem.shape, tile).count, chip.vector_cores)
    why = [
        opening,
        f"UB has room for {_registers(problem, chip):,} registers of {problem.register} values of "
        f"dy, and a tile is at most {tile}.",
        f"With {counted(shares.items, 'tile')} and {shares.size:,} to a core, {shares.count} of "
        f"{counted(chip.vector_cores, 'core')} will work. The kernel writes dx only.",
    ]
    return Choice(key, InferenceTiles(problem, tile, shares), why)
