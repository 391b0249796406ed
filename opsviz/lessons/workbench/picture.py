"""One plan, or two side by side: defects, the reasons, the core map and each stage's loads."""

from collections.abc import Sequence

import numpy as np

from opsviz import draw, kernels
from opsviz.draw import Figure, Picture, palette
from opsviz.draw.figure import SMALL_SIZE
from opsviz.draw.text import text_width
from opsviz.kernels import program
from opsviz.lessons.workbench import operators
from opsviz.lessons.workbench.core_map import Loads, core_map
from opsviz.tiling.plan import Plan
from opsviz.words import counted

GAP = 28
LETTERS = "AB"
CHART_HEIGHT = 72


def plans_picture(plans: Sequence[Plan]) -> Picture:
    width = (draw.PAGE_WIDTH + GAP) / len(plans) - GAP
    loads = [kernels.workload(plan) for plan in plans]
    busiest = max(int(stage.max()) for own in loads for stage in own.values())
    scale = busiest if len(plans) > 1 else 0
    points = [_point(plan) for plan in plans]
    if len(plans) > 1:
        points = [f"{letter} · {point}" for letter, point in zip(LETTERS, points, strict=True)]
    columns = [
        [
            _summary(plan, point, width),
            _why(plan, width),
            _section("Which core has what", core_map(plan, own, letter, width)),
            _loads(plan, own, scale, width),
        ]
        for plan, own, point, letter in zip(plans, loads, points, LETTERS, strict=False)
    ]
    figure = Figure(draw.PAGE_WIDTH)
    for level in zip(*columns, strict=True):
        top = figure.bottom + 16 * bool(figure.parts)
        for place, part in enumerate(level):
            figure.place(part, place * (width + GAP) - part.left, top - part.top)
    prompt = (
        "The number in a box is a core. Point at it to see its part, and its load in each stage."
    )
    return Picture(figure, ". ".join(points), prompt=prompt)


def _cores(plan: Plan) -> int:
    return getattr(plan.chip, operators.core_kind(plan.op))


def _point(plan: Plan) -> str:
    cores = counted(_cores(plan), operators.core_kind(plan.op).replace("_cores", " core"))
    defects = f"; {counted(len(plan.defects), 'upstream defect')}" if plan.defects else ""
    return f"Template {plan.template}, key {plan.key}, on {plan.block_dim} of {cores}{defects}"


def _section(title: str, *parts: Figure, gap: float = 4) -> Figure:
    return draw.column(draw.paragraph(title, size=14, bold=True), *parts, gap=gap)


def _summary(plan: Plan, point: str, width: float) -> Figure:
    args = ", ".join(f"{name}={operators.as_text(value, '×')}" for name, value in plan.args.items())
    facts = f"{plan.op}: {args}.\nOn {plan.chip.name}, with {plan.chip.ub_bytes:,} bytes of UB."
    if plan.chip.name != (home := operators.defaults(plan.op)["chip"]):
        facts += f" The rules are those of the tiler for {home}."
    if plan.workspace_bytes is not None:
        facts += f" Workspace: {plan.workspace_bytes:,} bytes."
    defects = (
        draw.callout(
            f"Upstream defect ({defect.effect.replace('_', ' ')})",
            defect.sentence,
            palette.BAD,
            width,
        )
        for defect in plan.defects
    )
    details = draw.paragraph(facts, width, SMALL_SIZE, muted=True)
    return draw.column(draw.headline(point, width), *defects, details, gap=6)


def _why(plan: Plan, width: float) -> Figure:
    steps = Figure()
    for number, sentence in enumerate(plan.why, 1):
        top = steps.bottom + 4
        steps.text((18, top + 9), f"{number}.", "end", muted=True)
        steps.place(draw.paragraph(sentence, width - 26), 26, top)
    return _section("Why", steps, gap=0)


def _loads(plan: Plan, loads: Loads, scale: int, width: float) -> Figure:
    """A full bar is `scale` elements, or with 0 the busiest core of its own stage."""
    parts, cores = [], _cores(plan)
    labels = max(text_width(f"{int(own.max()):,}", SMALL_SIZE) for own in loads.values())
    roomy = width > draw.PAGE_WIDTH / 2
    size = width - labels - 34 - 74 * roomy, CHART_HEIGHT
    first_with: dict[bytes, str] = {}
    for stage in program(plan).stages:
        own = loads[stage.name]
        caption = (
            f"Stage “{stage.name}”: {np.count_nonzero(own)} of {counted(cores, 'core')} at work. "
            f"The busiest has {counted(int(own.max()), 'element')} of {stage.counted}."
        )
        charts = []
        if (twin := first_with.setdefault(own.tobytes(), stage.name)) != stage.name:
            caption += f" The bars are those of “{twin}”."
        elif int(own.max()) * CHART_HEIGHT < scale:
            caption += " That is too few to see on this scale."
        else:
            charts.append(draw.load_bars(own, cores, size=size, top=scale, even_share=roomy))
            charts[0].spots.clear()  # they would double the SVG, and the map's notes say the same
        parts += [draw.paragraph(caption, width, SMALL_SIZE, muted=True), *charts]
    return _section("Loads, all on one scale" if scale else "Loads", *parts)
