"""A core's three pipes. Lengths are bytes of work, never times."""

from collections.abc import Mapping, Sequence

from opsviz.asc.core.records import PIPES, Array, Step
from opsviz.asc.core.run import Run
from opsviz.asc.pictures.parts import LINE_HEIGHT, listing, ticks
from opsviz.draw import Figure, Picture, add_title, column, headline
from opsviz.draw.figure import SMALL_SIZE, Rect
from opsviz.draw.palette import FOCUS, INK, NEUTRAL, PAPER, SCRATCH, X, Y
from opsviz.draw.text import text_width

LANES = {"MTE2": ("MTE2, copy in", X), "V": ("V, compute", SCRATCH), "MTE3": ("MTE3, copy out", Y)}
WIDTH, HEIGHT, PITCH = 650, 26, 32
MAX_JOBS, JOBS_A_PAGE = 160, 40
AXIS = "bytes of work (a count, not a time)"


def show_timelines(traces: Mapping[str, Run], core: int = 0) -> Picture:
    """Label -> Trace: the same core of each, on one scale."""
    ends = [jobs(trace.steps(core))[:MAX_JOBS] for trace in traces.values()]
    end = max((step.stop for steps in ends for step in steps), default=1)
    figures, sentences = [], []
    for place, (label, trace) in enumerate(traces.items()):
        span = trace.span(core)
        sentences.append(
            f"{label}: {span:,} long, in bytes of work"
            + f"; the first {end:,} are shown" * (span > end)
        )
        axis = AXIS * (place == len(traces) - 1)
        figures.append(add_title(lanes(trace.steps(core), range(end), axis=axis), sentences[-1]))
    return Picture(column(*figures, gap=10), "Three pipes on a timeline. " + ". ".join(sentences))


def show_step(trace: Run, core: int, number: int) -> Picture:
    """The timeline as far as one step, above the source with that step's line lit."""
    steps = trace.steps(core)
    now, work = steps[number], jobs(steps)
    done = sum(step.number <= number for step in work)
    page = work[max(done - 1, 0) // JOBS_A_PAGE * JOBS_A_PAGE :][:JOBS_A_PAGE]
    figure = lanes(steps, extent([*page, now]), {now: FOCUS}, upto=number)
    where = "the scalar unit" if now.pipe == "S" else now.pipe
    amount = f", {now.work:,} bytes" if now.work else ""
    title = f"Core {now.core}, step {number:,}: {now.call} on {where}{amount}"
    if now.caller:
        kernel = listing(now.caller[0], {now.caller[1]: FOCUS}, 5)
        source = column(kernel, listing(now.source, {now.line: FOCUS}, 0, named=True), gap=0)
    else:
        source = listing(now.source, {now.line: FOCUS}, 6)
    source.cover(0, 0, 0, 13 * LINE_HEIGHT)
    return Picture(column(headline(title), figure, source, gap=8), f"{title}, line {now.line}.")


def jobs(steps: Sequence[Step]) -> list[Step]:
    return [step for step in steps if step.work]


def extent(steps: Sequence[Step]) -> range:
    start = min(step.start for step in steps)
    return range(start, max(start + 32, *(step.stop for step in steps)))


def lanes(
    steps: Sequence[Step],
    view: range,
    lit: Mapping[Step, str] | None = None,
    upto: int | None = None,
    axis: str = AXIS,
) -> Figure:
    """Steps after number `upto` are faint. Each bar is the spot ("step", its number)."""
    figure, scale = Figure(WIDTH), WIDTH / len(view)
    figure.cover(0, -4, WIDTH + 24)
    for place, (label, _) in enumerate(LANES.values()):
        figure.rect((0, place * PITCH, WIDTH, HEIGHT), NEUTRAL, 0.08, radius=0)
        figure.text((-8, place * PITCH + HEIGHT / 2), label, "end")
    seen = [step for step in jobs(steps) if step.start < view.stop and step.stop > view.start]
    for step in seen[: 4 * MAX_JOBS]:
        x, y, width, _ = rect = _rect(step, view)
        later = upto is not None and step.number > upto
        edge = PAPER if width > 4 else "none"
        figure.rect(rect, LANES[step.pipe][1], 0.14 if later else 0.6, edge, radius=0)
        if text_width(_label(step), SMALL_SIZE) + 3 <= width:
            figure.text(
                (x + width / 2, y + HEIGHT / 2), _label(step), "middle", SMALL_SIZE, muted=later
            )
        if upto is not None:
            figure.spot(("step", step.number), rect)
    for step, colour in (lit or {}).items():
        x, y, width, height = _rect(step, view)
        if width:
            figure.rect((x, y, width, height), stroke=INK, weight=5, radius=1)
            figure.rect((x, y, width, height), stroke=colour, weight=3, radius=1)
        else:
            figure.rect((x - 3, y - 3, 6, height + 6), colour, 1, INK, 1, radius=2)
    gaps = (2**power for power in range(5, 64))
    gap = next(gap for gap in gaps if gap * scale >= 70)
    marks = range(-(-view.start // gap) * gap, view.stop + 1, gap)
    ticks(
        figure, [((at - view.start) * scale, f"{at:,}") for at in marks], WIDTH, 3 * PITCH - 2, axis
    )
    return figure


def _rect(step: Step, view: range) -> Rect:
    left, right = (
        (min(max(at, view.start), view.stop) - view.start) * WIDTH / len(view)
        for at in (step.start, step.stop)
    )
    if step.pipe not in PIPES:
        return left, 0, 0, 2 * PITCH + HEIGHT
    return left, PIPES.index(step.pipe) * PITCH, right - left, HEIGHT


def _label(step: Step) -> str:
    """A copy goes by its array's name."""
    arrays = (access.memory.name for access in step.accesses if isinstance(access.memory, Array))
    return next(arrays, step.call)
