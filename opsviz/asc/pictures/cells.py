"""Which core read and wrote which cells."""

from collections.abc import Iterable

import numpy as np

from opsviz.asc.core.run import Run
from opsviz.asc.core.spans import Span
from opsviz.asc.pictures.parts import clipped, ticks
from opsviz.draw import (
    PAGE_WIDTH,
    Figure,
    Picture,
    add_title,
    column,
    headline,
    paragraph,
    row,
    traffic_bars,
    traffic_per_core,
)
from opsviz.draw.figure import SMALL_SIZE, Rect, outline
from opsviz.draw.palette import NEUTRAL, X, Y, core_colour
from opsviz.words import counted, later, say

CELL, MAX_COLUMNS, MAX_ROWS, MAX_CELLS = 23, 32, 16, 256
MAX_STRIPES, MAX_LANES = 4, 64
COLOURS = {later("read"): X, later("written"): Y}
ONE_CORE_KEY = later(
    "A cell is an element, and grey if untouched. At the left: a row's first index."
)
KEY = later(
    "A cell shows who touched that element: a core's number, ×2 for two cores, or grey for none."
)


def show_cells(trace: Run, names: Iterable[str]) -> Picture:
    return Picture(
        _panels(trace, names),
        say("Which core of {name} read and wrote which cells.", name=trace.name),
    )


def show_overview(trace: Run) -> Picture:
    title = say("{name} on {cores}: no fault", name=trace.name, cores=counted(trace.cores, "core"))
    moved = {say("Bytes to and from GM"): trace}
    traffic = traffic_bars(moved) if trace.cores == 1 else traffic_per_core(moved, height=56)
    figure = column(headline(title), _panels(trace, trace.arrays), traffic, gap=12)
    return Picture(
        figure, say("{title}. Which core read and wrote which cells, and its traffic.", title=title)
    )


def _panels(trace: Run, names: Iterable[str]) -> Figure:
    touched = {}
    for name in names:
        for writes, verb in enumerate(COLOURS):
            runs = [_runs(trace, name, bool(writes), core) for core in range(trace.cores)]
            if any(map(len, runs)):
                touched[name, verb] = runs
    across = 1 if len(touched) == 1 else 2 if len(touched) in (2, 4) else 3
    lines: list[list[Figure]] = []
    key = []
    for (name, verb), runs in touched.items():
        shape = trace.arrays[name].shape
        size = int(np.prod(shape))
        columns = shape[-1] if len(shape) > 1 and shape[-1] <= MAX_COLUMNS else 0
        keeps_shape = size <= columns * MAX_ROWS
        if (keeps_shape or size <= MAX_CELLS) and trace.cores <= 100:
            panel = _grid(runs, size, columns if keeps_shape else MAX_COLUMNS, verb)
            key = [
                paragraph(
                    say(KEY if trace.cores > 1 else ONE_CORE_KEY), size=SMALL_SIZE, muted=True
                )
            ]
        else:
            panel = _chart(runs, size, PAGE_WIDTH / across - 96)
        add_title(panel, say("{name}, {verb}", name=clipped(name, 16), verb=say(verb)))
        if not lines or sum(other.width + 22 for other in lines[-1]) + panel.width > PAGE_WIDTH:
            lines.append([])
        lines[-1].append(panel)
    if not lines:
        return headline(say("No core touched these arrays."))
    return column(*(row(*line, gap=22) for line in lines), *key, gap=8)


def _runs(trace: Run, name: str, writes: bool, core: int) -> np.ndarray:
    """As `Run.runs`, but rows that lie closer together than a pixel are taken as one."""
    rows = [np.empty((0, 2), np.int64)]
    for span in trace.spans(name, writes, [core]):
        array = trace.arrays[name]
        size, pixel = array.dtype.sizeof(), array.size // PAGE_WIDTH
        if isinstance(span.starts, range) and span.starts.step <= pixel and array.size > 2**16:
            span = Span.rows(span.start, span.stop - span.start)
        rows.append(np.add.outer(span.row_starts(), [0, span.length + size - 1]) // size)
    return np.concatenate(rows)


def _grid(runs: list[np.ndarray], size: int, columns: int, verb: str) -> Figure:
    """A cell an element, with its core's number. A cell of several cores is striped.

    A lone core is not numbered: its zeros would look like the array's values.
    """
    alone = len(runs) == 1
    owners: list[set[int]] = [set() for _ in range(size)]
    for core, own in enumerate(runs):
        for start, stop in np.unique(own, axis=0).tolist():
            for element in range(start, stop):
                owners[element].add(core)
    figure, labels, unused = Figure(), [], []
    patches: dict[str, list[Rect]] = {}
    for element, cores in enumerate(owners):
        x, y = element % columns * CELL, element // columns * CELL
        figure.cover(x, y, CELL, CELL)
        if x == 0:
            figure.text((-6, y + CELL / 2), str(element), "end", SMALL_SIZE, muted=True)
        stripes = sorted(cores)[:MAX_STRIPES]
        for place, core in enumerate(stripes):
            height = (CELL - 2) / len(stripes)
            stripe = (x + 1, y + 1 + place * height, CELL - 2, height)
            patches.setdefault(COLOURS[verb] if alone else core_colour(core), []).append(stripe)
        if not cores:
            unused.append((x + 1, y + 1, CELL - 2, CELL - 2))
        elif len(cores) < 10 and not alone:
            text = str(stripes[0]) if len(cores) == 1 else f"×{len(cores)}"
            labels.append(((x + CELL / 2, y + CELL / 2), text))
    figure.path(outline(unused), NEUTRAL, 0.12)
    for colour, rects in patches.items():
        figure.path(outline(rects), colour, 0.5)
    figure.labels(labels, SMALL_SIZE)
    figure.cover(-30, 0)
    return figure


def _chart(runs: list[np.ndarray], size: int, width: float) -> Figure:
    """A lane a core, marked at each pixel that holds an element which the core touched."""
    group = -(-len(runs) // MAX_LANES)
    lanes = [np.concatenate(runs[at : at + group]) for at in range(0, len(runs), group)]
    pitch, pixels = max(3, min(16, 144 // len(lanes))), int(width)
    height = pitch * len(lanes)
    figure = Figure()
    figure.rect((0, 0, pixels, height), NEUTRAL, 0.1, radius=0)
    for lane, own in enumerate(lanes):
        changes = np.zeros(pixels + 1, int)
        np.add.at(changes, own[:, 0] * pixels // size, 1)
        np.add.at(changes, -(-own[:, 1] * pixels // size), -1)
        edges = np.flatnonzero(np.diff(changes.cumsum() > 0, prepend=False)).reshape(-1, 2)
        marks = ((left, lane * pitch, right - left, pitch) for left, right in edges.tolist())
        figure.path(outline(marks), core_colour(lane), 0.85)
    for lane in range(0, len(lanes), 1 if pitch >= 14 else 4 if pitch >= 8 else 8):
        figure.text(
            (-6, (lane + 0.5) * pitch),
            say("core {core}", core=lane * group),
            "end",
            SMALL_SIZE,
        )
    ends = [(0, "0"), (pixels, f"{size:,}"), (size // 2 * pixels / size, f"{size // 2:,}")]
    ticks(figure, ends, pixels, height + 2, say("element"))
    return figure
