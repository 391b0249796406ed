"""Lesson 15: who reads and who adds in each of ScatterMean's modes, and what skew does to them."""

from functools import lru_cache

import numpy as np

from opsviz import draw, tiling
from opsviz.chip import CHIPS, Chip
from opsviz.draw import Figure, Grid, Picture, palette
from opsviz.draw.figure import outline
from opsviz.kernels import tasks
from opsviz.lessons.scatter_tiling.contention import Contention, contention
from opsviz.tiling.plan import Plan
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import counted, later, say

OWNS = {"normal": "inputs", "no_tail": "outputs", "no_tail_multihead": "heads"}
TITLES = {
    "normal": say("Own the inputs"),
    "no_tail": say("Own the outputs"),
    "no_tail_multihead": say("Own the heads"),
}
INPUTS, WIDTH, LANE = 24, 672, 19
PANEL = 216
SKEW_INPUTS, SKEW_BUCKETS, SKEW_HEADS = 960, 16, 24


@lru_cache(maxsize=64)
def plan_for(inputs: int, heads: int, buckets: int, tail: int, cores: int) -> Plan:
    """The real tiler's plan for `inputs` indices in all, on a 910B with fewer cores."""
    chip, index = Chip(cores, 0, CHIPS["ascend910b"].ub_bytes), (heads, inputs // heads)
    return tiling.scatter_mean((*index, tail), index, (heads, buckets, tail), 1, chip=chip)


def _lanes(
    name: str, top: np.ndarray, marks: np.ndarray, heads: int, tally: str, notes: list[str]
) -> Grid:
    """A lane of marks for each core, between a row of numbers and each column's count of cores."""
    cores, columns = marks.shape
    cell, bottom = WIDTH / columns, cores * LANE
    figure = Grid(cores, columns, cell, LANE)
    colour = palette.WEIGHT if name == "index" else palette.Y
    figure.place(draw.grid(top, colour=colour, shade=0.45, cell=(cell, 24), ticks=False), 0, -28)
    figure.text((-10, -16), name if name == "index" else say("bucket"), "end", bold=True)
    figure.text((-10, bottom + 16), tally, "end", bold=True)
    marked, skipped = marks != "", marks == "○"
    for core in range(cores):
        draw.core_tag(figure, (-58, (core + 0.5) * LANE), core)
        figure.rect(figure.box(core, range(columns), 1), palette.NEUTRAL, 0.07, radius=0)
        for cells, opacity in ((marked & ~skipped, 0.65), (skipped, 0.16)):
            boxes = (figure.box(core, column, 1) for column in np.flatnonzero(cells[core]).tolist())
            figure.path(outline(boxes), palette.core_colour(core), opacity)
        if name == "index" and not marked[core].any():
            figure.text((4, (core + 0.5) * LANE), say("idle"), size=12, muted=True)
    figure.labels((figure.middle(*at), marks.item(*at)) for at in np.argwhere(marked).tolist())
    for column, count in enumerate(marked.sum(axis=0).tolist()):
        if count > 1:
            figure.rect(
                (column * cell + 2, bottom + 5, cell - 4, 21), palette.BAD, 0.2, palette.BAD
            )
        figure.text(((column + 0.5) * cell, bottom + 16), str(count), "middle", bold=count > 1)
        figure.spot((name, column), (column * cell, -28, cell, bottom + 56), notes[column])
    width = WIDTH / heads
    for head in range(heads if heads > 1 else 0):
        if name == "index":
            figure.text(
                ((head + 0.5) * width, -38), say("head {head}", head=head), "middle", 12, muted=True
            )
        if head:
            figure.line((head * width, -28), (head * width, bottom), colour=palette.INK)
    return figure


def _readers(plan: Plan) -> np.ndarray:
    """Whether each core reads each index."""
    reads = np.zeros((plan.chip.vector_cores, INPUTS), bool)
    for task in tasks(plan):
        box = task.reads["index"]
        per_item = len(box[1]) if len(box) > 1 else 1
        reads[task.core, box[0].start * per_item : box[0].stop * per_item] = True
    return reads


def _cores(flags: np.ndarray) -> str:
    cores = np.flatnonzero(flags).tolist()
    if not cores:
        return say("no core")
    return say(
        "cores {cores}" if len(cores) > 1 else "core {cores}", cores=", ".join(map(str, cores))
    )


def _add_note(head: int, bucket: int, heads: int, adds: np.ndarray) -> str:
    note = say(
        "Bucket {bucket} of head {head} gets adds from {cores}."
        if heads > 1
        else "Bucket {bucket} gets adds from {cores}.",
        bucket=bucket,
        head=head,
        cores=_cores(adds),
    )
    collide = np.count_nonzero(adds) > 1
    return say("{note} They collide on one line of GM.", note=note) if collide else note


def modes_picture(tail: int, heads: int, buckets: int, cores: int) -> Picture:
    plan = plan_for(INPUTS, heads, buckets, tail, cores)
    index = (np.random.default_rng(5).permutation(INPUTS) * buckets // INPUTS).reshape(heads, -1)
    seen, reads = contention(plan, index), _readers(plan)
    adder, meeting = seen.adder.ravel(), seen.cores_meeting.ravel()
    targets = (index + buckets * np.arange(heads)[:, None]).ravel()
    adds = np.arange(cores)[:, None] == adder
    totals = np.zeros((cores, heads * buckets), int)
    np.add.at(totals, (adder, targets), 1)

    read_notes = [
        say(
            "Input {place} is read by {cores}, and added by core {core}.",
            place=place,
            cores=_cores(reads[:, place]),
            core=core,
        )
        for place, core in enumerate(adder.tolist())
    ]
    add_notes = [_add_note(*divmod(at, buckets), heads, own) for at, own in enumerate(totals.T)]
    read_marks = np.where(adds, "+", np.where(reads, "○", ""))
    upper = _lanes("index", index.ravel(), read_marks, heads, say("readers"), read_notes)
    numbers = np.tile(np.arange(buckets), heads)
    lower = _lanes(
        "bucket", numbers, np.char.multiply("+", totals), heads, say("writers"), add_notes
    )
    upper.links += [(("index", at), ("bucket", to)) for at, to in enumerate(targets.tolist())]
    atomic = plan.template == "normal"
    draw.add_title(upper, say("Who reads each input? + is read and added; ○ is read and skipped"))
    title = say(
        "Who adds to each bucket? Each + is one atomic add in GM"
        if atomic
        else "Who adds to each bucket? Each + is one plain add in the core's own UB"
    )
    draw.add_title(lower, title)
    contested = int((meeting > 1).sum())
    point = say(
        "{title} ({template}): {reads} reads of {inputs} indices; cores collide in {buckets}"
        if contested
        else "{title} ({template}): {reads} reads of {inputs} indices; cores collide in no bucket",
        title=TITLES[plan.template],
        template=plan.template,
        reads=seen.reads.sum(),
        inputs=INPUTS,
        buckets=counted(contested, "bucket"),
    )
    figure = draw.column(draw.headline(point), draw.column(upper, lower, align="origin"), gap=12)
    return Picture(
        figure, point, pinned=("bucket", int(meeting.argmax())) if atomic else ("index", 0)
    )


@register
def scatter_modes() -> Explorer:
    return Explorer(
        modes_picture,
        {
            "tail": controls.choice(say("lines of"), 3, {say("3 values"): 3, say("1 value"): 1}),
            "heads": controls.scale(say("heads"), 1, (1, 2, 3, 4, 6)),
            "buckets": controls.slider(say("buckets"), 8, 2, 12),
            "cores": controls.slider(say("cores"), 4, 2, 6),
        },
        limits={"buckets": lambda heads: (2, min(12, INPUTS // heads))},
    )


def skewed_index(skew: int, hot: int) -> np.ndarray:
    """Every bucket equally often, and then `skew` per cent of the entries sent to bucket `hot`."""
    moved = np.random.default_rng(0).permutation(SKEW_INPUTS) < SKEW_INPUTS * skew // 100
    return np.where(moved, hot, np.arange(SKEW_INPUTS) % SKEW_BUCKETS)


def _queue(adders: np.ndarray, name: str) -> Figure:
    """The adds that one line of the output receives, end to end, by core."""
    figure, x, scale = Figure(PANEL, 22), 0.0, PANEL / SKEW_INPUTS
    figure.rect((0, 0, PANEL, 22), palette.NEUTRAL, 0.1, radius=0)
    for core, adds in enumerate(np.bincount(adders).tolist()):
        if adds:
            rect = (x, 0, adds * scale, 22)
            figure.rect(rect, palette.core_colour(core), 0.75, radius=0)
            if rect[2] >= 10:
                figure.text((x + rect[2] / 2, 11), str(core), "middle", 12)
            figure.spot(
                (name, core),
                rect,
                say("Core {core} makes {adds} to this line.", core=core, adds=counted(adds, "add")),
            )
            x += rect[2]
    cores = len(figure.spots)
    verdict = (
        say("{count} atomic adds: {cores} cores queue", count=len(adders), cores=cores)
        if cores > 1
        else say("{adds}, one owner", adds=counted(len(adders), "add"))
    )
    title = say(
        "adds to head 0's hot bucket, by core"
        if name == "heads"
        else "adds to the hot bucket, by core"
    )
    figure.text((0, -11), title, size=12, muted=True)
    figure.text((0, 35), verdict, bold=cores > 1)
    return figure


def _mode_panel(plan: Plan, seen: Contention, hot_adders: np.ndarray) -> Figure:
    name, cores = OWNS[plan.template], plan.chip.vector_cores
    charts = [
        draw.load_bars(
            loads,
            cores,
            f"{name} {unit}",
            unit=unit,
            size=(PANEL, 104),
            zero="idle" if unit == "reads" else "0",
            top=SKEW_INPUTS,
            mean_load=False,
        )
        for unit, loads in ((later("reads"), seen.reads), (later("adds"), seen.adds))
    ]
    panel = draw.column(*charts, _queue(hot_adders, name), gap=8, align="origin")
    for core in range(cores):
        panel.links += [
            ((f"{name} adds", core), (other, core)) for other in (f"{name} reads", name)
        ]
    return draw.add_title(panel, TITLES[plan.template], plan.template)


def skew_picture(skew: int, hot: int, cores: int) -> Picture:
    panels, flat = [], skewed_index(skew, hot)
    for heads, tail in ((1, 3), (1, 1), (SKEW_HEADS, 1)):
        plan = plan_for(SKEW_INPUTS, heads, SKEW_BUCKETS, tail, cores)
        index = flat.reshape(heads, -1)
        seen = contention(plan, index)
        panels.append(_mode_panel(plan, seen, seen.adder[0, index[0] == hot]))
    point = say(
        "The hot bucket gets {hot} of {inputs} adds: they queue (left), or one core makes "
        "them all (middle)",
        hot=(flat == hot).sum(),
        inputs=SKEW_INPUTS,
    )
    figure = draw.column(draw.headline(point), draw.row(*panels, gap=20), gap=12)
    return Picture(figure, point, prompt=say("Point at a core's bar to follow that core."))


@register
def scatter_skew() -> Explorer:
    return Explorer(
        skew_picture,
        {
            "skew": controls.slider(say("skew (%)"), 70, 0, 100, 10),
            "hot": controls.slider(say("hot bucket"), 5, 0, SKEW_BUCKETS - 1),
            "cores": controls.slider(say("cores"), 4, 2, 8),
        },
    )
