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
from opsviz.words import counted, later, say

MAX_LISTED, MAX_BOXES, REACH = 3, 64, 48


def show_fault(trace: Run, fault: Fault) -> Picture:
    step, other, here = fault.step, fault.other, (fault.step.source, fault.line)
    title = say("{fault.kind}: core {fault.core}, {place}", fault=fault, place=step.place)
    if fault.repeats > 1:
        title = say(
            "{fault.kind}: core {fault.core}, {place}, {fault.repeats:,} times in all",
            fault=fault,
            place=step.place,
        )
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
        listed = [say("{one.kind} on line {one.line}", one=one) for one in rest[:MAX_LISTED]]
        found = ", ".join(listed + ["…"] * (len(rest) > MAX_LISTED))
        parts.append(paragraph(say("Also found: {found}.", found=found), muted=True))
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
    figure = strips(rows, view, (high, low, stop, start), say("element of {name}", name=name))
    return column(
        figure,
        legend({say("the tensor"): X, say("within bounds"): NEUTRAL, say("out of bounds"): BAD}),
        gap=4,
    )


def _doing(access: Access, step: Step) -> str:
    return (
        say("line {line} reads", line=step.line)
        if access.mode == "read"
        else say("line {line} writes", line=step.line)
    )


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
    lines.append((say("both"), [(a, b, BAD) for a, b in both]))
    return strips(
        lines,
        view,
        (first, last),
        say("element of {name}", name=memory.name) if in_gm else say("byte of UB"),
    )


def _by_core(step: Step, access: Access) -> str:
    return (
        say("core {core} reads", core=step.core)
        if access.mode == "read"
        else say("core {core} writes", core=step.core)
    )


def _race(trace: Run, fault: Any) -> Figure:
    sides = ((fault.other, fault.other_access), (fault.step, fault.access))
    return _sharing(fault, {_by_core(s, a): (a, core_colour(s.core)) for s, a in sides})


def _overlap(trace: Run, fault: Any) -> Figure:
    labels = (
        (say("the earlier copy"), say("this copy"))
        if fault.other
        else (say("it reads"), say("it writes"))
    )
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
        (say("one cache line"), [(first, last, BAD)]),
    ]
    for step, access in sides:
        label = _doing(access, step) if fault.core == fault.other.core else _by_core(step, access)
        pieces = _pieces(access, array, view, size)
        rows.append((label, [(a, b, core_colour(step.core)) for a, b in pieces]))
    return strips(rows, view, (first, last), say("element of {name}", name=array.name))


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
    ruler = (
        say("blocks of 32 bytes")
        if unit == BLOCK_BYTES
        else say("groups of {unit} bytes", unit=unit)
    )
    rows = [
        (ruler, [(view.start, view.stop, NEUTRAL)]),
        (say("this line uses"), [(*odd, BAD), *[(*whole, X)] * (whole[0] < whole[1])]),
    ]
    figure = strips(rows, view, view[::unit], say("byte of UB"), unit)
    part = (
        say("starts at byte {start:,}", start=start)
        if at_start
        else say("only {used} bytes of {unit}", used=stop - edge, unit=unit)
    )
    return column(figure, legend({part: BAD}), gap=4)


def _queue(trace: Run, fault: Any) -> Figure:
    """The three places where a buffer can be, and the calls that move it."""
    name, states = fault.queue
    figure = Figure()
    for place, (state, colour) in enumerate(
        {later("free"): NEUTRAL, later("in use"): SCRATCH, later("queued"): X}.items()
    ):
        box = (say(state), counted(states.count(state), "buffer"), colour)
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
    title = (
        say("{name} after line {line}: {held}", name=name, line=fault.other.line, held=held)
        if fault.other
        else f"{name}: {held}"
    )
    return add_title(figure, title)


def _missing_sync(trace: Run, fault: Any) -> Figure:
    placed, number = Placed.of(trace, fault.core, in_bytes=True), fault.step.number
    before = [step for step in placed.jobs() if step.number <= number]
    near = before[-8:] + placed.jobs()[len(before) :][:3]
    view = placed.window([*near, fault.other, fault.step])
    figure = lanes(placed, view, {fault.other: FOCUS, fault.step: BAD}, upto=number)
    figure.spots.clear()
    return add_title(
        figure, say("The two framed steps touch the same bytes, and nothing orders them")
    )


def _uninitialised(trace: Run, fault: Any) -> Figure:
    empty = np.flatnonzero(fault.unwritten)
    count, first, last = len(fault.unwritten), int(empty[0]), int(empty[-1]) + 1
    pieces = [(a, b, SCRATCH) for a, b in _runs(np.flatnonzero(~fault.unwritten))]
    pieces += [(a, b, BAD) for a, b in _runs(empty)]
    reach = max(REACH, last - first)
    view = range(max(first - reach, 0), min(last + reach, count))
    figure = strips(
        [(say("line {line} takes", line=fault.line), pieces)], view, (first, last), say("element")
    )
    held = {say("holds a value"): SCRATCH} if len(empty) < count else {}
    key = legend({**held, say("empty since line {line}", line=fault.other.line): BAD})
    return column(figure, key, gap=4)


def _deadlock(trace: Run, fault: Any) -> Figure:
    if fault.event:
        sender, receiver = fault.event.value
        return _pair(
            (receiver, say("waits"), BAD),
            fault.event.name,
            (sender, say("has not set it"), NEUTRAL),
        )
    unstarted = trace.cores > trace.chip.vector_cores
    absent = say("cannot start") if unstarted else say("has ended")
    cores = [
        (
            say("core {core}", core=core),
            *((say("waits"), BAD) if core in fault.waiting else (absent, NEUTRAL)),
        )
        for core in range(trace.cores)
    ]
    return add_title(
        _boxes(cores),
        say("{count} of {cores:,} reach the barrier", count=len(fault.waiting), cores=trace.cores),
    )


def _left_over(trace: Run, fault: Any) -> Figure:
    if fault.queue:
        return _queue(trace, fault)
    what = fault.event.name if fault.event else fault.step.call
    if fault.other:
        first, second = (
            say("line {line}", line=fault.other.line),
            say("line {line}", line=fault.line),
        )
        return _pair((first, say("sets it"), FOCUS), what, (second, say("finds it set"), BAD))
    return _pair(
        (say("this kernel"), say("leaves it on"), BAD),
        what,
        (say("next kernel"), say("finds it on"), NEUTRAL),
    )


def _no_pipe(trace: Run, fault: Any) -> Figure:
    return _pair(
        (fault.step.call, say("needs an id"), BAD),
        say("asks"),
        ("TPipe", say("was not made"), NEUTRAL),
    )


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
