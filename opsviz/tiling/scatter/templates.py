"""How each template shares out the work and fills UB. Each gives its layout and its reasons."""

from opsviz.chip import Chip
from opsviz.tiling.scatter.layout import (
    BLOCK,
    FEW_LINES,
    VALUE_BYTES,
    BucketRanges,
    Lines,
    OwnedBuckets,
    PackedHeads,
    WholeHeads,
)
from opsviz.tiling.splits import BigAndSmall, Cut, ceil_div, equal_shares, round_down, round_up
from opsviz.words import counted

RESERVED_BYTES = 8192
LEAST_LINES_PER_CORE = 4
PROMISED_TO_A_LINE = 2048
MAX_INPUTS_PER_PASS = 2048


def own_lines(lines: int, tail: int, chip: Chip) -> tuple[Lines, list[str]]:
    if lines <= FEW_LINES:
        big, shares = lines, BigAndSmall(lines, 1)
        why = f"Up to {FEW_LINES} lines are not shared out, so one core takes them all."
    else:
        big = max(ceil_div(lines, chip.vector_cores), LEAST_LINES_PER_CORE)
        shares = BigAndSmall(lines, ceil_div(lines, big))
        why = (
            f"Sharing {lines:,} lines at {big:,} to a core (this figure is never below "
            f"{LEAST_LINES_PER_CORE}) needs {shares.count} of "
            f"{counted(chip.vector_cores, 'core')}. Evened out, {_each(shares, 'line')}."
        )
    # The line is promised some room, the entries take what they want, and the line gets the rest.
    promised = min(tail, PROMISED_TO_A_LINE)
    room = _room(chip, promised + BLOCK)
    entries = min(round_down(room - promised, BLOCK), big)
    piece = min(round_down(room - entries, BLOCK), round_up(tail, BLOCK))
    pieces = counted(ceil_div(tail, max(piece, 1)), "piece")
    held = f"UB holds {piece:,} values of a line, so a line travels in {pieces}."
    return Lines(shares, tail, big, entries, piece), [why, held]


def own_buckets(
    heads: int, inputs: int, outputs: int, buckets: int, chip: Chip
) -> tuple[OwnedBuckets, list[str]]:
    cores = chip.vector_cores
    facts = f"With lines of one value and {counted(heads, 'head')} for {counted(cores, 'core')}"
    if heads <= cores:
        kind: type[OwnedBuckets] = BucketRanges
        shares, ranges = BigAndSmall(heads, heads), equal_shares(buckets, cores // heads)
        why = [
            f"{facts}, the template is no_tail: a core owns a range of one head's buckets.",
            f"A head may have {counted(cores // heads, 'core')}. Ranges of "
            f"{counted(ranges.size, 'bucket')} need {ranges.count}, so the plan uses "
            f"{heads * ranges.count} of {counted(cores, 'core')}.",
        ]
    else:
        kind, shares, ranges = WholeHeads, BigAndSmall(heads, cores), Cut(buckets, buckets)
        why = [f"{facts}, the template is no_tail_multihead: {_each(shares, 'whole head')}."]
        # An input takes two values of UB (index and value), and so does a bucket (sum and count).
        fit = round_down(_room(chip, 0), BLOCK) // (2 * (inputs + outputs))
        if packed := min(fit, shares.small + 1):
            why.append(f"Heads fit in UB, up to {packed:,} to a task, so each input is read once.")
            held = packed * inputs, packed * buckets
            return PackedHeads(inputs, outputs, shares, ranges, *held, packed), why

    entries = min(inputs, MAX_INPUTS_PER_PASS)
    capacity = round_down(_room(chip, 2 * (entries + BLOCK)) // 2 - entries, BLOCK)
    layout = kind(inputs, outputs, shares, ranges, entries, capacity)
    why.append(
        f"UB holds {counted(entries, 'input')} and a range of up to {capacity:,} buckets. Every "
        f"such range scans its head's {counted(inputs, 'input')}, so each is read "
        f"{counted(int(layout.scans().sum()) // heads, 'time')}."
    )
    return layout, why


def _room(chip: Chip, needed: int) -> int:
    """The values that fit in UB beside the reserved part."""
    least = RESERVED_BYTES + VALUE_BYTES * needed
    if chip.ub_bytes < least:
        raise ValueError(
            f"chip has ub_bytes = {chip.ub_bytes:,}, but these shapes need at least {least:,} "
            f"({RESERVED_BYTES:,} are always set aside); with less, upstream's buffer sizes "
            "reach 0 or wrap around"
        )
    return (chip.ub_bytes - RESERVED_BYTES) // VALUE_BYTES


def _each(shares: BigAndSmall, noun: str) -> str:
    if not shares.big_cores:
        return f"each core takes {counted(shares.small, noun)}"
    return (
        f"{counted(shares.small + 1, noun)} each go to {counted(shares.big_cores, 'big core')}, "
        f"and {shares.small:,} each to {counted(shares.count - shares.big_cores, 'small one')}"
    )
