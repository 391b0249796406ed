"""Lesson 12: which template BatchNormGradV3 picks, and how cores meet when R is split."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache

import numpy as np

from opsviz import draw, tiling
from opsviz.chip import CHIPS, Chip
from opsviz.draw import Figure, Grid, Key, Picture, palette
from opsviz.draw.bars import BAR_HEIGHT
from opsviz.draw.figure import SMALL_SIZE, outline
from opsviz.draw.grid import add_seams, runs
from opsviz.tiling.batch_norm.layout import SplitRows
from opsviz.tiling.batch_norm.tiler import CANDIDATES
from opsviz.tiling.plan import Plan
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import counted, later, say, spanned

# Neighbours that differ by one stand on either side of a rule's limit.
IMAGES = (1, 8, 32, 63, 64, 65, 128, 512, 1024, 1025, 8192)
CHANNELS = (1, 3, 16, 17, 64, 256, 1024, 2048)
KINDS = {
    later("full"): (say("split A, full load"), palette.WEIGHT),
    later("twice"): (say("split A, recompute"), palette.NEUTRAL),
    later("split"): (say("R is split, and cores meet"), palette.SCRATCH),
}
TRIED = {each.__name__: n for order in CANDIDATES.values() for n, each in enumerate(order, 1)}


def _plan(images: int, channels: int, side: int, dtype: str, cores: int) -> Plan:
    chip = replace(CHIPS["ascend950"], vector_cores=cores)
    return tiling.batch_norm_grad((images, channels, side, side), dtype=dtype, chip=chip)


def _kind(plan: Plan) -> str:
    if isinstance(plan.layout, SplitRows):
        return "split"
    return "full" if plan.layout.passes == 1 else "twice"


@lru_cache(maxsize=64)
def _template_map(side: int, dtype: str, cores: int) -> Figure:
    figure = Grid(len(CHANNELS), len(IMAGES), 62, 27)
    plans = [[_plan(n, c, side, dtype, cores) for n in IMAGES] for c in CHANNELS]
    kinds = np.array([[_kind(plan) for plan in line] for line in plans])
    busy = np.array([[2 * plan.block_dim > cores for plan in line] for line in plans])
    for kind, (_, colour) in KINDS.items():
        for band, opacity in ((busy, 0.55), (~busy, 0.17)):
            boxes = (figure.box(r, c) for r, c, own in runs(band & (kinds == kind)) if own)
            figure.path(outline(boxes), colour, opacity)
    add_seams(figure)
    cells = list(np.ndindex(kinds.shape))
    figure.labels(
        (figure.middle(r, c), f"{say(kinds.item(r, c))}:  {plans[r][c].block_dim}")
        for r, c in cells
    )
    figure.spots = {("shape", IMAGES[c], CHANNELS[r]): figure.box(r, c) for r, c in cells}
    figure.add_ticks(CHANNELS, IMAGES, (say("channels (C)"), say("images (N)")))
    legend = draw.legend({f"{say(kind)}: {name}": colour for kind, (name, colour) in KINDS.items()})
    key = say("The number is the cores in use. A faint cell uses half of the cores, or fewer.")
    caption = draw.paragraph(key, size=SMALL_SIZE, muted=True)
    return draw.column(figure, legend, caption, gap=6, align="origin")


def map_picture(side: int, dtype: str, cores: int, selected: Key | None) -> Picture:
    spot = selected or ("shape", 63, 3)
    plan = _plan(int(spot[1]), int(spot[2]), side, dtype, cores)
    point = say(
        "{shape} gets {plan.template} on {plan.block_dim} of {cores} cores",
        shape=plan.args["shape"],
        plan=plan,
        cores=cores,
    )
    verdicts = plan.why[1 : 1 + TRIED[plan.template]]  # the first line only restates the shape
    reasons = draw.paragraph("\n".join(verdicts), 750)
    reasons.cover(0, 0, 750, 92)
    whole = draw.column(draw.headline(point), _template_map(side, dtype, cores), reasons, gap=12)
    return Picture(whole, point, pinned=spot)


@register
def batch_norm_templates() -> Explorer:
    return Explorer(
        map_picture,
        {
            "side": controls.scale("H = W", 32, (1, 2, 8, 32, 56, 224)),
            "cores": controls.scale(say("cores"), 64, (8, 16, 56, 64, 72)),
            "dtype": controls.choice("dtype", "float32", ("float32", "float16")),
        },
    )


TOY_CHIP = Chip(8, 4, 32768)
TOY_SHAPES = {"ra_split_r": (300, 2, 1, 1), "rar_split_core_r1": (19, 2, 20, 20)}
STEPS, STEP_WIDTH, PITCH = 7, 46, BAR_HEIGHT + 4


def toy_inputs(template: str) -> tuple[np.ndarray, np.ndarray]:
    """dy and x̂. Small whole numbers keep every sum exact."""
    shape, rng = TOY_SHAPES[template], np.random.default_rng(12)
    return rng.integers(-2, 4, shape).astype(float), rng.choice([-1.0, 1.0], shape)


@cache
def toy_plan(template: str) -> tuple[Plan, np.ndarray]:
    """The plan, and each core's row of the workspace: dβ of each channel, then dγ."""
    plan: Plan = tiling.batch_norm_grad(TOY_SHAPES[template], chip=TOY_CHIP)
    dy, x_hat = toy_inputs(template)
    by_row = np.hstack([terms.sum(axis=(2, 3)) for terms in (dy, dy * x_hat)])
    return plan, np.array([by_row[rows].sum(axis=0) for rows in plan.layout.shares.pieces()])


@dataclass(frozen=True)
class Meeting:
    """When each core does what, in made-up steps. Stage 1 is core 0's, and takes one step."""

    partial_sums: np.ndarray
    slow: int
    missing: int
    """The barrier left out, or 0."""

    @property
    def pace(self) -> np.ndarray:
        """The steps that each core takes for stage 0, and again for stage 2."""
        cores = np.arange(len(self.partial_sums))
        return np.where(cores == self.slow, 3, 1 + cores % 2)

    @property
    def combine_start(self) -> int:
        return int(self.pace[0] if self.missing == 1 else self.pace.max())

    @property
    def dx_starts(self) -> np.ndarray:
        starts = np.full_like(self.pace, max(self.combine_start + 1, self.pace.max()))
        starts[1:] -= self.missing == 2
        return starts

    def workspace(self, step: int) -> np.ndarray:
        """What no core has written yet is NaN."""
        table = np.where(self.pace[:, None] <= step, self.partial_sums, np.nan)
        if step > self.combine_start:
            table[0] = self.workspace(self.combine_start).sum(axis=0)
        return table

    def found(self, core: int) -> np.ndarray:
        """What row 0 holds when this core starts on its dx."""
        return self.workspace(self.dx_starts[core])[0]

    def reads_totals(self, core: int) -> bool:
        return np.array_equal(self.found(core), self.partial_sums.sum(axis=0))


def _lanes(plan: Plan, meeting: Meeting, step: int) -> Figure:
    lanes, height = {}, plan.block_dim * PITCH
    for core, (pace, start) in enumerate(zip(meeting.pace, meeting.dx_starts, strict=True)):
        rows, colour = plan.layout.shares.piece(core), palette.core_colour(core)
        jobs = [(0, pace, say("sums"), colour), (start, start + pace, "dx", colour)]
        combine = (meeting.combine_start, meeting.combine_start + 1, say("total"), palette.NEUTRAL)
        name = say("core {core} · {rows}", core=core, rows=counted(len(rows), "row"))
        lanes[name] = jobs + [combine] * (core == 0)
    axis = say("step (an order of events, not a measured time)")
    figure = draw.timeline(lanes, axis=axis, end=STEPS, width=STEPS * STEP_WIDTH)
    figure.spots = {}
    now = step * STEP_WIDTH
    figure.rect((now, 0, STEPS * STEP_WIDTH - now, height - 2), palette.PAPER, 0.65, radius=0)
    for number, at in ((1, meeting.combine_start), (2, meeting.dx_starts[0])):
        if number != meeting.missing:
            x = at * STEP_WIDTH
            figure.line((x, -18), (x, height), colour=palette.INK, weight=2.5)
            side = (x - 5, -11) if number == 1 else (x + 5, -11)
            figure.text(
                side,
                say("barrier {number}", number=number),
                "end" if number == 1 else "start",
                SMALL_SIZE,
            )
    figure.path(f"M{now} {height - 7}l6 10h-12z", palette.FOCUS, 1, palette.INK)
    return figure


def _workspace(meeting: Meeting, step: int) -> Figure:
    table = meeting.workspace(step)
    unwritten = (meeting.pace > step)[:, None]
    figure = draw.grid(
        table,
        colour=palette.SCRATCH,
        shade=0.3,
        hatched=unwritten,
        label=lambda value: "?" if np.isnan(value) else draw.number(value),
        cell=(44, PITCH),
        ticks=False,
    )
    channels = [say("ch{channel}", channel=channel) for channel in range(2)]
    figure.add_ticks(None, channels * 2, ("", say("workspace: a row for each core")))
    for place, name in enumerate(("dbias", "dweight")):
        figure.text((44 + 88 * place, -25), name, "middle", SMALL_SIZE, bold=True)
    if step > meeting.combine_start:
        figure.frame(0, range(table.shape[1]))
    for core, start in enumerate(meeting.dx_starts):
        if step > start:
            right = meeting.reads_totals(core)
            box = (table.shape[1] * 44 + 12, core * PITCH + 5, 104, PITCH - 10)
            figure.rect(box, palette.GOOD if right else palette.BAD, 0.35, radius=12)
            wrong = (
                say("✗ nonsense") if np.isnan(meeting.found(core)).any() else say("✗ partial sums")
            )
            verdict = say("✓ totals") if right else wrong
            figure.text((box[0] + 52, (core + 0.5) * PITCH), verdict, "middle", SMALL_SIZE)
    figure.text(
        (table.shape[1] * 44 + 64, -9), say("found in row 0"), "middle", SMALL_SIZE, bold=True
    )
    figure.cover(table.shape[1] * 44 + 116, 0)
    return figure


def _news(meeting: Meeting, step: int) -> str:
    cores, written = len(meeting.pace), int((meeting.pace <= step).sum())
    if step <= meeting.combine_start:
        return say(
            "Stage 0: {written} of {cores} cores have written their partial sums",
            written=written,
            cores=cores,
        )
    if step <= meeting.dx_starts[0]:
        ready = (meeting.pace <= meeting.combine_start).sum()
        if ready < cores:
            return say(
                "Stage 1: core 0 has put the total of {cores} rows in row 0, but only {ready} "
                "were written when it began",
                cores=cores,
                ready=ready,
            )
        return say("Stage 1: core 0 has put the total of {cores} rows in row 0", cores=cores)
    right = sum(map(meeting.reads_totals, range(cores)))
    if (meeting.dx_starts + meeting.pace).max() <= step:
        return say("Stage 2: dx is right on {right} of {cores} cores", right=right, cores=cores)
    return say("Stage 2: dx will be right on {right} of {cores} cores", right=right, cores=cores)


def stages_picture(template: str, missing: int, slow: int, step: int) -> Picture:
    plan, partial_sums = toy_plan(template)
    meeting = Meeting(partial_sums, slow, missing)
    both = Figure()
    both.place(_lanes(plan, meeting, step))
    both.place(_workspace(meeting, step), STEPS * STEP_WIDTH + 26, -2)
    left, width = both.left - 4, both.width + 8
    for core, sums in enumerate(partial_sums):
        note = say(
            "Core {core} owns {rows} of the tensor. Its partial sums are {sums}.",
            core=core,
            rows=spanned("row", plan.layout.shares.piece(core)),
            sums=", ".join(map(draw.number, sums)),
        )
        both.spot(("core", core), (left, core * PITCH - 2, width, PITCH), note)
    point = _news(meeting, step)
    view = say(
        "{template}: (R1, A, R0) = {shape}, on a chip of 8 cores",
        template=template,
        shape=tuple(plan.layout.problem.shape),
    )
    whole = draw.column(draw.headline(point), draw.paragraph(view, muted=True), both, gap=8)
    return Picture(whole, point, prompt=say("Point at a core to see what it owns."))


@register
def batch_norm_stages() -> Explorer:
    return Explorer(
        stages_picture,
        {
            "template": controls.choice(say("template"), "rar_split_core_r1", list(TOY_SHAPES)),
            "missing": controls.choice(
                say("barriers"), 0, {say("both"): 0, say("no first"): 1, say("no second"): 2}
            ),
            "slow": controls.slider(say("slow core"), 2, 0, 6),
            "step": controls.slider(say("step"), STEPS, 0, STEPS),
        },
        limits={"slow": lambda template: (0, toy_plan(template)[0].block_dim - 1)},
        play="step",
    )
