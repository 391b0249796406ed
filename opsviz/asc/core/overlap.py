"""A vector call may write over its own source only in step with reading it.

It works in repeats. Within one, source and destination are the same bytes or lie apart, and no
repeat may read what an earlier one wrote (通用说明和约束.md, on overlapping addresses).
"""

import numpy as np

from opsviz.asc.core.records import Access
from opsviz.asc.core.state import Core
from opsviz.words import say


def check_in_step(core: Core, dst: Access, src: Access, dst_bytes: int, src_bytes: int) -> None:
    """A repeat writes the next `dst_bytes` of one span, and reads `src_bytes` of the other."""
    to, source = dst.span, src.span
    regular = isinstance(to.starts, range) and isinstance(source.starts, range)
    same = regular and (to.starts, to.length) == (source.starts, source.length)
    if same or not to.shared(source) or dst.touched() is not to or src.touched() is not source:
        return
    base, nobody = min(to.start, source.start), to.size
    first_writer = np.full(max(to.stop, source.stop) - base, nobody)
    first_writer[to.addresses()[::-1] - base] = np.arange(to.size)[::-1]
    # For each byte that is read: its place among the reads, and among the writes.
    read, written = np.arange(source.size), first_writer[source.addresses() - base]
    lead = read // src_bytes - written // dst_bytes
    # A result that is shorter than its source may start where that does.
    in_step = (
        read == written
        if dst_bytes == src_bytes
        else dst_bytes < src_bytes and to.start == source.start
    )
    if np.any((written < nobody) & ((lead > 0) | (lead == 0) & np.logical_not(in_step))):
        check_apart(core, dst, src)


def check_apart(core: Core, dst: Access, src: Access) -> None:
    """For calls that allow no overlap at all."""
    if shared := dst.span.shared(src.span):
        sentence = say(
            "This call writes {target} over bytes of {source} that it reads, from byte "
            "{start:,} of UB on, so it may read its own results. Give the result a buffer of its "
            "own, and mind that an address counts bytes.",
            target=dst.memory.name,
            source=src.memory.name,
            start=shared.start,
        )
        core.fault("overlap", sentence, access=dst, other_access=src)
