"""A core's pipes on a timeline: in estimated time, or in bytes of work."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from opsviz.asc.core.memory import listed
from opsviz.asc.core.records import PIPES, Array, Step
from opsviz.asc.core.run import Run
from opsviz.asc.core.schedule import Timeline
from opsviz.asc.pictures.parts import LETTERS, LINE_HEIGHT, clipped, listing, ticks
from opsviz.draw import HATCH, Figure, Picture, add_title, column, headline, legend, paragraph
from opsviz.draw.figure import SMALL_SIZE, Rect, outline
from opsviz.draw.palette import BAD, FOCUS, INK, NEUTRAL, PAPER, SCRATCH, WEIGHT, X, Y
from opsviz.draw.text import text_width
from opsviz.words import later, say

LANES = {
    "MTE2": (later("MTE2, copy in"), X),
    "V": (later("V, compute"), SCRATCH),
    "MTE3": (later("MTE3, copy out"), Y),
    "CUBE": (later("cube"), WEIGHT),
    "S": (later("scalar unit"), NEUTRAL),
}
WIDTH, HEIGHT, PITCH = 650, 26, 32
MAX_JOBS, JOBS_A_PAGE, HELD_LINES = 160, 40, 3
IN_BYTES = later("bytes of work (a count, not a time)")
IN_TIME = later("µs after the launch (an estimate: we ran nothing on an NPU)")
NOT_MEASURED = later("These are estimates: we ran nothing on an NPU.")
CUT_SHORT = later("Only its beginning is shown.")
Window = tuple[float, float]


class Placed(NamedTuple):
    """One core's steps, and where they lie."""

    steps: Sequence[Step]
    timeline: Timeline
    in_bytes: bool

    @classmethod
    def of(cls, trace: Run, core: int, in_bytes: bool) -> "Placed":
        in_bytes = in_bytes or not trace.has_estimate
        timelines = trace.in_bytes if in_bytes else trace.estimate.timelines
        return cls(trace.steps(core), timelines[core], in_bytes)

    def jobs(self) -> list[Step]:
        """In time, the scalar unit's reads and writes count too."""
        return [step for step in self.steps if step.work or (step.accesses and not self.in_bytes)]

    def place(self, step: Step) -> Window:
        return self.timeline.starts[step.number], self.timeline.frees[step.number]

    def window(self, steps: Sequence[Step]) -> Window:
        starts, stops = zip(*map(self.place, steps), strict=True)
        return min(starts), max(min(starts) + (32 if self.in_bytes else 0.01), *stops)


def show_timelines(traces: Mapping[str, Run], core: int = 0, in_bytes: bool = False) -> Picture:
    """Label -> Trace: the same core of each, on one scale."""
    in_bytes = in_bytes or not all(trace.has_estimate for trace in traces.values())
    placed = {label: Placed.of(trace, core, in_bytes) for label, trace in traces.items()}
    end = max(
        (one.window(one.jobs()[:MAX_JOBS])[1] for one in placed.values() if one.jobs()), default=1
    )
    figures, sentences = [], []
    for place, (label, trace) in enumerate(traces.items()):
        sentences.append(_length(label, trace, core, in_bytes))
        cut = max(placed[label].timeline.frees, default=0) > 1.1 * end
        note = say(CUT_SHORT) if cut else ""
        figure = lanes(placed[label], (0, end), axis=place == len(traces) - 1)
        figures.append(add_title(figure, sentences[-1], note))
    return Picture(column(*figures, gap=10), " ".join([say("Pipes on a timeline."), *sentences]))


def _length(label: str, trace: Run, core: int, in_bytes: bool) -> str:
    """A length in bytes can favour the slower kernel, so the estimate stands beside it."""
    if not trace.has_estimate:
        return say("{label}: {span:,} long, in bytes of work", label=label, span=trace.span(core))
    time = microseconds(trace.estimate.ends[core])
    if in_bytes:
        return say(
            "{label}: {span:,} long, in bytes of work; an estimated {time}",
            label=label,
            span=trace.span(core),
            time=time,
        )
    return say("{label}: an estimated {time} after the launch", label=label, time=time)


def microseconds(time: float) -> str:
    return f"{_three_digits(time)} µs"


def _three_digits(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def show_times(traces: Mapping[str, Run]) -> Picture:
    """Label -> Trace: each one's estimated time and what limits it. One or two get timelines."""
    times = {label: trace.microseconds for label, trace in traces.items()}
    best, worst = min(times, key=times.__getitem__), max(times, key=times.__getitem__)
    point = say("{best}: an estimated {time}", best=best, time=microseconds(times[best]))
    if (ratio := times[worst] / times[best]) >= 1.005:
        point = say(
            "By our estimate, {best} is {ratio} times as fast as {worst}",
            best=best,
            ratio=_three_digits(ratio),
            worst=worst,
        )
    elif len(times) > 1:
        point = say("By our estimate, these take the same time")
    bars = column(*(_bar(*one, times[worst]) for one in traces.items()), gap=10, align="origin")
    key = legend({say("starting the cores"): HATCH, say("running the kernel"): WEIGHT})
    key.text((WIDTH, 7), say(NOT_MEASURED), "end", SMALL_SIZE, muted=True)
    parts = [column(bars, key, gap=10, align="origin")]
    if len(traces) <= 2:
        parts.append(slowest_cores(traces))
    return Picture(column(headline(point), column(*parts, gap=14, align="origin"), gap=8), point)


def _bar(label: str, trace: Run, longest: float) -> Figure:
    figure, scale = Figure(WIDTH), (WIDTH - 90) / longest
    launch, end = trace.estimate.launch * scale, max(trace.microseconds * scale, 2)
    figure.text((-8, 10), clipped(label, 13), "end", bold=True)
    figure.hatch([(0, 0, launch, 20)], step=4)
    figure.rect((launch, 0, end - launch, 20), WEIGHT, 0.6, radius=0)
    figure.text((end + 8, 10), microseconds(trace.microseconds), bold=True)
    figure.place(paragraph(trace.limit.sentence, WIDTH, SMALL_SIZE), 0, 22)
    return figure


def slowest_cores(traces: Mapping[str, Run]) -> Figure:
    """Each one's slowest core, on one scale of estimated time that fits the first jobs of each."""
    placed = [Placed.of(trace, trace.estimate.slowest, False) for trace in traces.values()]
    end = max((one.window(one.jobs()[:JOBS_A_PAGE])[1] for one in placed if one.jobs()), default=1)
    figures = []
    for (label, trace), one in zip(traces.items(), placed, strict=True):
        name, core = clipped(label, 40), trace.estimate.slowest
        title = (
            say("{name}: the slowest core, number {core}", name=name, core=core)
            if trace.cores > 1
            else name
        )
        if len(traces) == 1:
            title = (
                say("The pipes of the slowest core, number {core}", core=core)
                if trace.cores > 1
                else say("Its pipes")
            )
        figure = lanes(one, (0, end), axis=one is placed[-1])
        figure.text((0, -14), title, bold=True)
        if any(one.place(step)[1] > end for step in one.jobs()):
            figure.text((WIDTH, -14), say(CUT_SHORT), "end", SMALL_SIZE, muted=True)
        figures.append(figure)
    return column(*figures, gap=10, align="origin")


def show_step(trace: Run, core: int, number: int, in_bytes: bool = False) -> Picture:
    """The timeline as far as one step, the source with its line lit, and what its tensors hold."""
    placed = Placed.of(trace, core, in_bytes)
    now, work = placed.steps[number], placed.jobs()
    done = sum(step.number <= number for step in work)
    page = work[max(done - 1, 0) // JOBS_A_PAGE * JOBS_A_PAGE :][:JOBS_A_PAGE]
    fault = next((one for one in trace.faults if one.step is now), None)
    colour = BAD if fault else FOCUS
    figure = lanes(placed, placed.window([*page, now]), {now: colour}, upto=number)
    title = say(
        "Core {core}, step {number:,}: {now.call} on {now.pipe}", core=core, number=number, now=now
    )
    if now.pipe == "S":
        title = say(
            "Core {core}, step {number:,}: {call} on the scalar unit",
            core=core,
            number=number,
            call=now.call,
        )
    elif now.work:
        title = say(
            "Core {core}, step {number:,}: {now.call} on {now.pipe}, {now.work:,} bytes",
            core=core,
            number=number,
            now=now,
        )
    if now.caller:
        kernel = listing(now.caller[0], {now.caller[1]: colour}, 4)
        source = column(kernel, listing(now.source, {now.line: colour}, 0, named=True), gap=0)
    else:
        source = listing(now.source, {now.line: colour}, 5)
    source.cover(0, 0, 0, 11 * LINE_HEIGHT)
    below = (
        paragraph(
            say("Fault {fault.kind}: {fault.sentence}", fault=fault), size=SMALL_SIZE, bold=True
        )
        if fault
        else _held(now)
    )
    below.cover(0, 0, 0, HELD_LINES * LINE_HEIGHT)
    return Picture(
        column(headline(title), figure, source, below, gap=6),
        say("{title}, line {line}.", title=title, line=now.line),
    )


def _held(step: Step) -> Figure:
    figure = Figure()
    for place, (name, values) in enumerate(step.held[:HELD_LINES]):
        text = clipped(f"{clipped(name, 20)} {listed(values, most=16)}", LETTERS + 4)
        figure.text((0, (place + 0.5) * LINE_HEIGHT), text, size=SMALL_SIZE, mono=True)
    return figure


def lanes(
    placed: Placed,
    view: Window,
    lit: Mapping[Step, str] | None = None,
    upto: int | None = None,
    axis: bool = True,
) -> Figure:
    """Steps after number `upto` are faint. Each bar is the spot ("step", its number)."""
    work = placed.jobs()
    pipes = [p for p in LANES if p in PIPES[:3] or any(step.pipe == p for step in work)]
    figure, scale = Figure(WIDTH), WIDTH / (view[1] - view[0])
    figure.cover(0, -4, WIDTH + 24)
    for place, pipe in enumerate(pipes):
        figure.rect((0, place * PITCH, WIDTH, HEIGHT), NEUTRAL, 0.08, radius=0)
        figure.text((-8, place * PITCH + HEIGHT / 2), say(LANES[pipe][0]), "end")

    def rect_of(step: Step) -> Rect:
        left, right = (
            (min(max(at, view[0]), view[1]) - view[0]) * scale for at in placed.place(step)
        )
        if step.pipe not in pipes or (step.pipe == "S" and not step.accesses):
            return left, 0, 0, (len(pipes) - 1) * PITCH + HEIGHT
        return left, pipes.index(step.pipe) * PITCH, right - left, HEIGHT

    seen = [s for s in work if placed.place(s)[0] < view[1] and placed.place(s)[1] > view[0]]
    if len(seen) > 4 * MAX_JOBS:  # Too many to tell apart: mark each pixel in which a pipe works.
        for pipe in pipes:
            rects = map(rect_of, (step for step in seen if step.pipe == pipe))
            pixels = {(math.floor(x), y, math.ceil(width) or 1, HEIGHT) for x, y, width, _ in rects}
            figure.path(outline(sorted(pixels)), LANES[pipe][1], 0.6)
        seen = []
    for step in seen:
        x, y, width, _ = rect = rect_of(step)
        ahead = upto is not None and step.number > upto
        edge = PAPER if width > 4 else "none"
        figure.rect(rect, LANES[step.pipe][1], 0.14 if ahead else 0.6, edge, radius=0)
        if text_width(_label(step), SMALL_SIZE) + 3 <= width:
            figure.text(
                (x + width / 2, y + HEIGHT / 2), _label(step), "middle", SMALL_SIZE, muted=ahead
            )
        if upto is not None:
            figure.spot(("step", step.number), rect)
    for step, colour in (lit or {}).items():
        x, y, width, height = rect_of(step)
        if width:
            figure.rect((x, y, width, height), stroke=INK, weight=5, radius=1)
            figure.rect((x, y, width, height), stroke=colour, weight=3, radius=1)
        else:
            figure.rect((x - 3, y - 3, 6, height + 6), colour, 1, INK, 1, radius=2)
    gaps = (
        (2**p for p in range(5, 64))
        if placed.in_bytes
        else (m * 10.0**p for p in range(-3, 12) for m in (1, 2, 5))
    )
    gap = next(gap for gap in gaps if gap * scale >= 70)
    marks = (gap * n for n in range(math.ceil(view[0] / gap), math.floor(view[1] / gap) + 1))
    name = say(IN_BYTES if placed.in_bytes else IN_TIME) if axis else ""
    ticks(
        figure,
        [((at - view[0]) * scale, f"{at:,.12g}") for at in marks],
        WIDTH,
        len(pipes) * PITCH - 2,
        name,
    )
    return figure


def _label(step: Step) -> str:
    """A copy goes by its array's name."""
    arrays = (access.memory.name for access in step.accesses if isinstance(access.memory, Array))
    return step.call if step.pipe == "CUBE" else next(arrays, step.call)
