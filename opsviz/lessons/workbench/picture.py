"""One plan, or two side by side: the bytes that each moves, or which core has what."""

from collections.abc import Callable, Sequence

import numpy as np

from opsviz import draw, kernels
from opsviz.draw import Figure, Picture, palette
from opsviz.draw.figure import SMALL_SIZE
from opsviz.draw.traffic import traffic_bars, traffic_per_core
from opsviz.lessons.workbench.core_map import CoreMap
from opsviz.lessons.workbench.form import as_text
from opsviz.lessons.workbench.operators import OPERATORS
from opsviz.tiling.plan import EFFECTS, Plan
from opsviz.words import counted, later, say

GAP = 28
LETTERS = "AB"
# Stages of kernels, whose names the core map shows.
STAGES = later("partial sums"), later("combine"), later("scatter"), later("divide")


class PlansPicture(Picture):
    """`show` is one of VIEWS."""

    def __init__(self, plans: Sequence[Plan], show: str) -> None:
        self.plans = tuple(plans)
        points = [_point(plan) for plan in plans]
        if len(plans) > 1:
            points = [f"{letter} · {point}" for letter, point in zip(LETTERS, points, strict=True)]
        summaries = _side_by_side(plans, lambda at, width: _summary(plans[at], points[at], width))
        figure = draw.column(summaries, VIEWS[show](plans), gap=12)
        prompt = say("The number in a box is a core. Point at it to see its share.") * bool(
            figure.spots
        )
        super().__init__(figure, say(". ").join(points), prompt=prompt)


def _side_by_side(plans: Sequence[Plan], part: Callable[[int, float], Figure]) -> Figure:
    width, figure = (draw.PAGE_WIDTH + GAP) / len(plans) - GAP, Figure(draw.PAGE_WIDTH)
    for at in range(len(plans)):
        own = part(at, width)
        figure.place(own, at * (width + GAP) - own.left, -own.top)
    return figure


def _point(plan: Plan) -> str:
    kind = OPERATORS[plan.op].core_kind
    cores = counted(getattr(plan.chip, kind), "cube core" if kind == "cube_cores" else "core")
    return say("Template {plan.template}, on {plan.block_dim} of {cores}", plan=plan, cores=cores)


def _summary(plan: Plan, point: str, width: float) -> Figure:
    args = ", ".join(f"{name}={as_text(value, '×')}" for name, value in plan.args.items())
    chip = plan.chip.name or say("a custom chip")
    facts = say(
        "{op}: {args}. On {chip}. {note}", op=plan.op, args=args, chip=chip, note=plan.chip.note
    )
    parts = [draw.headline(point, width), draw.paragraph(facts, width, SMALL_SIZE, muted=True)]
    if plan.defects:
        effects = dict.fromkeys(say(EFFECTS[each.effect]) for each in plan.defects)
        warning = Figure()
        warning.rect((0, 0, width, 22), palette.BAD, 0.3)
        defects = counted(len(plan.defects), "upstream defect")
        text = say("{defects}: {effects}", defects=defects, effects=say(" and ").join(effects))
        warning.text((8, 11), text, size=SMALL_SIZE, bold=True)
        parts.insert(1, warning)
    return draw.column(*parts, gap=4)


def _traffic(plans: Sequence[Plan]) -> Figure:
    moved = [kernels.traffic(plan) for plan in plans]
    totals, charts = [say("All cores")], [say("Each core")]
    if len(plans) > 1:
        totals, charts = (
            list(LETTERS),
            [say("Each core of {letter}", letter=letter) for letter in LETTERS],
        )
    return draw.column(
        draw.paragraph(say("Traffic to and from GM"), size=14, bold=True),
        traffic_bars(dict(zip(totals, moved, strict=True)), key=False),
        traffic_per_core(dict(zip(charts, moved, strict=True)), height=72),
        gap=8,
    )


def _cores(plans: Sequence[Plan]) -> Figure:
    def own_map(at: int, width: float) -> Figure:
        plan, loads = plans[at], kernels.workload(plans[at])
        stages = "\n".join(
            say(
                "{stage}: {cores} at work; the busiest has {elements}",
                stage=say(name),
                cores=counted(int(np.count_nonzero(own)), "core"),
                elements=counted(int(own.max(initial=0)), "element"),
            )
            for name, own in loads.items()
        )
        figure = OPERATORS[plan.op].core_map(plan, CoreMap(loads, LETTERS[at], width))
        return draw.column(figure, draw.paragraph(stages, width, SMALL_SIZE), gap=8)

    return _side_by_side(plans, own_map)


VIEWS = {later("traffic"): _traffic, later("core map"): _cores}
