"""A picture for each kind of fault."""

from typing import TYPE_CHECKING, Any

import numpy as np

from opsviz.asc.pictures.parts import buffers, clipped, listing, strips
from opsviz.asc.pictures.timeline import extent, jobs, lanes
from opsviz.asc.records import Access, Fault
from opsviz.chip import BLOCK_BYTES
from opsviz.draw import Figure, Picture, add_title, callout, column, legend, paragraph
from opsviz.draw.figure import SMALL_SIZE
from opsviz.draw.palette import BAD, FOCUS, NEUTRAL, SCRATCH, X, core_colour
from opsviz.words import counted

if TYPE_CHECKING:
    from opsviz.asc.trace import Trace

MAX_LISTED, MAX_BOXES, REACH = 3, 64, 48
VERBS = {"read": "reads", "write": "writes", "add": "adds"}


def show_fault(trace: "Trace", fault: Fault) -> Picture:
    step, other, here = fault.step, fault.other, (fault.step.source, fault.line)
    title = f"{fault.kind}: core {fault.core}, {step.place}"
    title += f", {fault.repeats:,} times in all" * (fault.repeats > 1)
    parts = [callout(title, fault.sentence, BAD)]
    lit = {source: {line: BAD} for source, line in (step.caller or here, here)}
    if other:
        source, line = other.caller or (other.source, other.line)
        lit.setdefault(source, {}).setdefault(line, FOCUS)
    kernel = next(iter(lit))
    listings = [
        listing(source, lines, 1) if source is kernel else listing(source, lines, 0, named=True)
        for source, lines in lit.items()
        if source.lines
    ]
    if listings:
        parts.append(column(*listings, gap=0))
    parts.append(DIAGRAMS[fault.kind](trace, fault))
    if rest := [one for one in trace.faults if one is not fault]:
        listed = [f"{one.kind} on line {one.line}" for one in rest[:MAX_LISTED]]
        more = f", and {len(rest) - MAX_LISTED} more" * (len(rest) > MAX_LISTED)
        parts.append(paragraph(f"Also found: {', '.join(listed)}{more}.", muted=True))
    return Picture(column(*parts, gap=8), repr(fault))


def _out_of_bounds(trace: "Trace", fault: Any) -> Figure:
    access: Access = fault.access
    low, high = access.elements(access.low, access.high)
    high = max(low, high)
    span = access.span
    start, stop = sorted(access.elements(span.start, span.stop))
    pieces = []
    for at in span.starts[:4096]:
        first, last = sorted(access.elements(int(at), int(at) + span.length))
        parts = (
            (first, min(last, low), BAD),
            (max(first, low), min(last, high), NEUTRAL),
            (max(first, high), last, BAD),
        )
        pieces += [part for part in parts if part[0] < part[1]]
    view = range(min(low, start), max(high, stop))
    if (overhang := max(stop - high, 0) + max(low - start, 0)) * 40 < len(view):
        reach = max(REACH, 4 * overhang)
        view = view[-reach:] if stop > high else view[:reach]
    name = access.memory.name
    rows = [(name, [(low, high, X)]), (f"this line {VERBS[access.mode]}", pieces)]
    figure = strips(rows, view, (high, low, stop, start), f"element of {name}")
    return column(
        figure, legend({"the tensor": X, "within bounds": NEUTRAL, "out of bounds": BAD}), gap=4
    )


def _race(trace: "Trace", fault: Any) -> Figure:
    array, size = fault.access.memory, fault.access.dtype.sizeof()
    rows, cells = [], []
    for step, access in ((fault.other, fault.other_access), (fault.step, fault.access)):
        shift = access.memory.address - array.address
        runs = [((a + shift) // size, -(-(b + shift) // size)) for a, b in access.intervals()]
        label = f"core {step.core} {VERBS[access.mode]}"
        rows.append((label, [(a, b, core_colour(step.core)) for a, b in runs]))
        cells.append(np.concatenate([np.arange(a, b) for a, b in runs]))
    both = np.intersect1d(cells[0], cells[1])
    first, last = int(both[0]), int(both[-1]) + 1
    reach = max(REACH // 2, last - first)
    view = range(max(first - reach, 0), min(last + reach, array.size // size))
    rows.append(("both", [(a, b, BAD) for a, b in _runs(both)]))
    return strips(rows, view, (first, last), f"element of {array.name}")


def _unaligned(trace: "Trace", fault: Any) -> Figure:
    span = fault.access.span
    if len(span.starts) > 1:
        size = fault.access.dtype.sizeof()
        start = next((int(at) for at in span.starts if at % size), span.start)
        stop, unit = start + size, size
    else:
        start, stop, unit = span.start, span.stop, BLOCK_BYTES
    at_start = start % unit != 0
    edge = (start if at_start else stop) // unit * unit
    view = range(max(edge - 2 * unit, 0), edge + 2 * unit)
    odd = (start, min(edge + unit, stop)) if at_start else (edge, stop)
    whole = (odd[1], stop) if at_start else (start, edge)
    ruler = "blocks of 32 bytes" if unit == BLOCK_BYTES else "elements"
    rows = [
        (ruler, [(view.start, view.stop, NEUTRAL)]),
        ("this line uses", [(*odd, BAD), *[(*whole, X)] * (whole[0] < whole[1])]),
    ]
    figure = strips(rows, view, view[::unit], "byte of UB", unit)
    part = f"starts at byte {start:,}" if at_start else f"only {stop - edge} bytes of a block"
    return column(figure, legend({part: BAD}), gap=4)


def _queue(trace: "Trace", fault: Any) -> Figure:
    """The three places where a buffer can be, and the calls that move it."""
    name, states = fault.queue
    figure = Figure()
    for place, (state, colour) in enumerate(
        {"free": NEUTRAL, "in use": SCRATCH, "queued": X}.items()
    ):
        box = (state, counted(states.count(state), "buffer"), colour)
        figure.place(_boxes([box]), place * 230, 0)
    for place, calls in enumerate((("alloc_tensor", "free_tensor"), ("enque", "deque"))):
        left, right = place * 230 + 96, place * 230 + 224
        for call, y, ends in zip(calls, (14, 26), ((left, right), (right, left)), strict=True):
            failed = call == fault.step.call
            figure.arrow(
                *((x, y) for x in ends), colour=BAD if failed else NEUTRAL, weight=1.5 + failed
            )
            figure.text(
                ((left + right) / 2, 20 + (y - 20) * 2.8), call, "middle", SMALL_SIZE, bold=failed
            )
    when = f" after line {fault.other.line}" if fault.other else ""
    return add_title(figure, f"{clipped(name, 40)}{when}: {counted(len(states), 'buffer')}")


def _missing_sync(trace: "Trace", fault: Any) -> Figure:
    steps = trace.steps(fault.core)
    near = jobs(steps[: fault.step.number + 1])[-8:] + jobs(steps[fault.step.number :])[:4]
    view = extent([*near, fault.other, fault.step])
    figure = lanes(steps, view, {fault.other: FOCUS, fault.step: BAD}, upto=fault.step.number)
    figure.spots.clear()
    return add_title(figure, "The two framed steps touch the same bytes, and nothing orders them")


def _uninitialised(trace: "Trace", fault: Any) -> Figure:
    empty = np.flatnonzero(fault.unwritten)
    count, first, last = len(fault.unwritten), int(empty[0]), int(empty[-1]) + 1
    pieces = [(a, b, SCRATCH) for a, b in _runs(np.flatnonzero(~fault.unwritten))]
    pieces += [(a, b, BAD) for a, b in _runs(empty)]
    reach = max(REACH, last - first)
    view = range(max(first - reach, 0), min(last + reach, count))
    figure = strips([(f"line {fault.line} takes", pieces)], view, (first, last), "element")
    held = {"holds a value": SCRATCH} if len(empty) < count else {}
    key = legend({**held, f"empty since line {fault.other.line}": BAD})
    return column(figure, key, gap=4)


def _deadlock(trace: "Trace", fault: Any) -> Figure:
    if fault.event:
        sender, receiver = fault.event.value
        figure = _boxes([(receiver, "waits", BAD)])
        figure.arrow((96, 20), (250, 20), colour=BAD)
        figure.text((172, 8), f"for {fault.event.name}", "middle", SMALL_SIZE)
        figure.place(_boxes([(sender, "has not set it", NEUTRAL)]), 256, 0)
        return figure
    unstarted = trace.cores > trace.chip.vector_cores
    absent = "cannot start" if unstarted else "has ended"
    cores = [
        (
            f"core {core}",
            *(("waits", BAD) if core in fault.waiting else (absent, NEUTRAL)),
        )
        for core in range(trace.cores)
    ]
    return add_title(_boxes(cores), f"{len(fault.waiting)} of {trace.cores:,} reach the barrier")


def _boxes(boxes: list[tuple[str, str, str]]) -> Figure:
    """(name, state, colour), eight to a row. A long run of one state is cut short."""
    figure, shown = Figure(), list[tuple[str, str, str]]()
    for place, box in enumerate(boxes):
        around = boxes[max(place - 2, 0) : place + 3]
        if len(boxes) <= 16 or len(around) < 5 or any(other[1] != box[1] for other in around):
            shown.append(box)
        elif shown[-1][0] != "…":
            shown.append(("…", *box[1:]))
    for place, (name, state, colour) in enumerate(shown[:MAX_BOXES]):
        x, y = place % 8 * 96, place // 8 * 46
        figure.rect((x, y, 90, 40), colour, 0.35)
        figure.text((x + 45, y + 12), name, "middle", SMALL_SIZE, bold=True)
        figure.text((x + 45, y + 28), state, "middle", SMALL_SIZE)
    return figure


def _runs(cells: np.ndarray) -> list[tuple[int, int]]:
    """Sorted cells as (start, stop)."""
    pieces = np.split(cells, np.flatnonzero(np.diff(cells) > 1) + 1)
    return [(int(piece[0]), int(piece[-1]) + 1) for piece in pieces if len(piece)]


DIAGRAMS = {
    "out_of_bounds": _out_of_bounds,
    "race": _race,
    "unaligned": _unaligned,
    "ub_overflow": lambda trace, fault: buffers(trace, fault.core),
    "queue": _queue,
    "missing_sync": _missing_sync,
    "uninitialised": _uninitialised,
    "deadlock": _deadlock,
}
