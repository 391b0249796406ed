"""A picture for each kind of fault."""

from typing import Any

import numpy as np

from opsviz.asc.core.cache import LINE_BYTES
from opsviz.asc.core.records import Access, Array, Fault, Step
from opsviz.asc.core.run import Run
from opsviz.asc.pictures.parts import buffers, clipped, listing, strips
from opsviz.asc.pictures.timeline import Placed, lanes
from opsviz.chip import BLOCK_BYTES
from opsviz.draw import Figure, Picture, add_title, callout, column, legend, paragraph
from opsviz.draw.figure import SMALL_SIZE
from opsviz.draw.palette import BAD, FOCUS, NEUTRAL, SCRATCH, X, Y, core_colour
from opsviz.words import counted

MAX_LISTED, MAX_BOXES, REACH = 3, 64, 48


def show_fault(trace: Run, fault: Fault) -> Picture:
    step, other, here = fault.step, fault.other, (fault.step.source, fault.line)
    title = f"{fault.kind}: core {fault.core}, {step.place}"
    if fault.repeats > 1:
        title = f"{fault.kind}: core {fault.core}, {step.place}, {fault.repeats:,} times in all"
    parts = [callout(title, fault.sentence, BAD)]
    lit = {source: {line: BAD} for source, line in (step.caller or here, here)}
    if other:
        source, line = other.caller or (other.source, other.line)
        lit.setdefault(source, {}).setdefault(line, FOCUS)
    kernel = next(iter(lit))
    listings = [
        listing(source, lines, 1) if source is kernel else listing(source, lines, 0, named=True)
        for source, lines in lit.items()
    ]
    parts.append(column(*listings, gap=0))
    parts.append(DIAGRAMS[fault.kind](trace, fault))
    if rest := [one for one in trace.faults if one is not fault]:
        listed = [f"{one.kind} on line {one.line}" for one in rest[:MAX_LISTED]]
        found = ", ".join(listed + ["…"] * (len(rest) > MAX_LISTED))
        parts.append(paragraph(f"Also found: {found}.", muted=True))
    return Picture(column(*parts, gap=8), repr(fault))


def _out_of_bounds(trace: Run, fault: Any) -> Figure:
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
    rows = [(name, [(low, high, X)]), (_doing(access, fault.step), pieces)]
    figure = strips(rows, view, (high, low, stop, start), f"element of {name}")
    return column(
        figure, legend({"the tensor": X, "within bounds": NEUTRAL, "out of bounds": BAD}), gap=4
    )


def _doing(access: Access, step: Step) -> str:
    return f"line {step.line} reads" if access.mode == "read" else f"line {step.line} writes"


def _pieces(access: Access, origin: Any, view: range, unit: int) -> list[tuple[int, int]]:
    """Its rows that are in view, in cells of `unit` bytes from the start of `origin`."""
    shift = access.memory.address - origin.address if isinstance(origin, Array) else 0
    starts = access.span.row_starts() + shift
    rows = np.stack([starts // unit, -(-(starts + access.span.length) // unit)], axis=1)
    return rows[(rows[:, 0] < view.stop) & (rows[:, 1] > view.start)][:4096].tolist()


def _sharing(fault: Any, rows: dict[str, tuple[Access, str]]) -> Figure:
    """Label -> (an access, its colour): each on a strip, and under them what both touch."""
    memory, span = fault.access.memory, fault.access.span
    in_gm = isinstance(memory, Array)
    unit, shift = (
        (fault.access.dtype.sizeof(), fault.other_access.memory.address - memory.address)
        if in_gm
        else (1, 0)
    )
    shared = span.shared(fault.other_access.span, shift)
    first, last = shared.start // unit, -(-shared.stop // unit)
    reach = max(REACH // 2, last - first) if in_gm else max(2 * REACH, last - first)
    view = range(
        max(first - reach, 0), min(last + reach, memory.size // unit) if in_gm else last + reach
    )
    cover = np.zeros((2, len(view)), bool)
    lines = []
    for place, (label, (access, colour)) in enumerate(rows.items()):
        pieces = _pieces(access, memory, view, unit)
        lines.append((label, [(a, b, colour) for a, b in pieces]))
        for a, b in pieces:
            cover[place, max(a - view.start, 0) : b - view.start] = True
    both = _runs(np.flatnonzero(cover.all(axis=0)) + view.start)
    lines.append(("both", [(a, b, BAD) for a, b in both]))
    return strips(
        lines, view, (first, last), f"element of {memory.name}" if in_gm else "byte of UB"
    )


def _by_core(step: Step, access: Access) -> str:
    return f"core {step.core} reads" if access.mode == "read" else f"core {step.core} writes"


def _race(trace: Run, fault: Any) -> Figure:
    sides = ((fault.other, fault.other_access), (fault.step, fault.access))
    return _sharing(fault, {_by_core(s, a): (a, core_colour(s.core)) for s, a in sides})


def _overlap(trace: Run, fault: Any) -> Figure:
    labels = ("the earlier copy", "this copy") if fault.other else ("it reads", "it writes")
    return _sharing(
        fault, dict(zip(labels, ((fault.other_access, X), (fault.access, Y)), strict=True))
    )


def _stale_cache(trace: Run, fault: Any) -> Figure:
    """The line that a scalar access holds, and who else touches it."""
    sides = [(fault.other, fault.other_access), (fault.step, fault.access)]
    scalar = next(access for step, access in sides if step.pipe == "S")
    array, size = scalar.memory, scalar.dtype.sizeof()
    start = (array.address + scalar.span.start) // LINE_BYTES * LINE_BYTES - array.address
    first, last = start // size, (start + LINE_BYTES) // size
    view = range(max(first - 4, 0), last + 4)
    rows = [
        (array.name, [(0, array.size // size, NEUTRAL)]),
        ("one cache line", [(first, last, BAD)]),
    ]
    for step, access in sides:
        label = _doing(access, step) if fault.core == fault.other.core else _by_core(step, access)
        pieces = _pieces(access, array, view, size)
        rows.append((label, [(a, b, core_colour(step.core)) for a, b in pieces]))
    return strips(rows, view, (first, last), f"element of {array.name}")


def _unaligned(trace: Run, fault: Any) -> Figure:
    span = fault.access.span
    if fault.step.call == "gather" and not isinstance(span.starts, range):
        size = fault.access.dtype.sizeof()
        start = next((int(at) for at in span.starts if at % size), span.start)
        stop, unit = start + size, size
    else:
        start, stop, unit = span.start, span.start + span.length, fault.unit
    at_start = start % unit != 0
    edge = (start if at_start else stop) // unit * unit
    view = range(max(edge - 2 * unit, 0), edge + 2 * unit)
    odd = (start, min(edge + unit, stop)) if at_start else (edge, stop)
    whole = (odd[1], stop) if at_start else (start, edge)
    ruler = "blocks of 32 bytes" if unit == BLOCK_BYTES else f"groups of {unit} bytes"
    rows = [
        (ruler, [(view.start, view.stop, NEUTRAL)]),
        ("this line uses", [(*odd, BAD), *[(*whole, X)] * (whole[0] < whole[1])]),
    ]
    figure = strips(rows, view, view[::unit], "byte of UB", unit)
    part = f"starts at byte {start:,}" if at_start else f"only {stop - edge} bytes of {unit}"
    return column(figure, legend({part: BAD}), gap=4)


def _queue(trace: Run, fault: Any) -> Figure:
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
    name, held = clipped(name, 40), counted(len(states), "buffer")
    title = f"{name} after line {fault.other.line}: {held}" if fault.other else f"{name}: {held}"
    return add_title(figure, title)


def _missing_sync(trace: Run, fault: Any) -> Figure:
    placed, number = Placed.of(trace, fault.core, in_bytes=True), fault.step.number
    before = [step for step in placed.jobs() if step.number <= number]
    near = before[-8:] + placed.jobs()[len(before) :][:3]
    view = placed.window([*near, fault.other, fault.step])
    figure = lanes(placed, view, {fault.other: FOCUS, fault.step: BAD}, upto=number)
    figure.spots.clear()
    return add_title(figure, "The two framed steps touch the same bytes, and nothing orders them")


def _uninitialised(trace: Run, fault: Any) -> Figure:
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


def _deadlock(trace: Run, fault: Any) -> Figure:
    if fault.event:
        sender, receiver = fault.event.value
        return _pair(
            (receiver, "waits", BAD), fault.event.name, (sender, "has not set it", NEUTRAL)
        )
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


def _left_over(trace: Run, fault: Any) -> Figure:
    if fault.queue:
        return _queue(trace, fault)
    what = fault.event.name if fault.event else fault.step.call
    if fault.other:
        first, second = f"line {fault.other.line}", f"line {fault.line}"
        return _pair((first, "sets it", FOCUS), what, (second, "finds it set", BAD))
    return _pair(
        ("this kernel", "leaves it on", BAD), what, ("next kernel", "finds it on", NEUTRAL)
    )


def _no_pipe(trace: Run, fault: Any) -> Figure:
    return _pair((fault.step.call, "needs an id", BAD), "asks", ("TPipe", "was not made", NEUTRAL))


def _pair(left: tuple[str, str, str], label: str, right: tuple[str, str, str]) -> Figure:
    figure = _boxes([left])
    figure.arrow((96, 24), (250, 24), colour=BAD)
    figure.text((172, 11), label, "middle", SMALL_SIZE)
    figure.place(_boxes([right]), 256, 0)
    return figure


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
    "overlap": _overlap,
    "stale_cache": _stale_cache,
    "left_over": _left_over,
    "no_pipe": _no_pipe,
}
