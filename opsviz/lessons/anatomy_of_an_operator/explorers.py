"""Lesson 04: one call on its way through AvgPoolGrad's files."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from opsviz import arguments, draw, kernels, tiling
from opsviz.draw import Figure, Key, Picture, palette
from opsviz.lessons.anatomy_of_an_operator.folder import folder_listing
from opsviz.tiling.plan import Plan
from opsviz.tiling.pooling.layout import TEMPLATE_PRIORITY
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import counted, later, say

CHIP = "ascend950"
PANEL = 480
STAGES = {
    say("definition"): say("Is there such an operator for this dtype and chip?"),
    say("shape inference"): say("What shape and dtype will dx have?"),
    say("tiler's checks"): say("Do the arguments agree with one another?"),
    say("templates"): say("Which strategy takes this call?"),
    say("key and tiling data"): say("What must the cores be told?"),
    say("binary"): say("Which compiled file holds the kernel?"),
    say("kernel"): say("What does each core do?"),
}
_HOST, _SISTER = "avg_pool_grad/op_host", "avg_pool_v2_grad/op_kernel/arch35"
# Path -> (its stage, its job). "…" stands for the name of the top folder.
FILES = {
    "avg_pool_grad/op_graph/…_proto.h": (0, say("The prototype: the operator as a graph sees it.")),
    f"{_HOST}/…_def.cpp": (0, say("The definition: the dtypes and chips that are built.")),
    f"{_HOST}/…_infershape.cpp": (1, say("Infers the shape and the dtype of dx.")),
    f"{_HOST}/arch35/…_tiling_base.cpp": (2, say("The checks, which every template runs first.")),
    f"{_HOST}/arch35/…_tiling.cpp": (
        3,
        say("The tiler's entry: it has the templates tried in turn."),
    ),
    **{
        f"{_HOST}/arch35/…_{name}_tiling.cpp": (
            3,
            say("Registers {name} with priority {priority}.", name=name, priority=priority),
        )
        for name, priority in TEMPLATE_PRIORITY.items()
    },
    f"{_HOST}/config/{CHIP}/…_binary.json": (5, say("Lists the binaries, one for each dtype.")),
    "avg_pool_grad/op_kernel/…_apt.cpp": (6, say("The kernel's entry: every core starts here.")),
    f"{_SISTER}/…_tiling_key.h": (4, say("Declares the switches that make up the key.")),
    f"{_SISTER}/…_tiling_data.h": (4, say("Declares one struct of tiling data for each template.")),
    f"{_SISTER}/…_nchw_kernel.h": (6, say("The arithmetic of the nchw template.")),
    f"{_SISTER}/…_nhwc_kernel.h": (6, say("The arithmetic of the nhwc template.")),
    f"{_SISTER}/…_simt.h": (6, say("The arithmetic of the simt template.")),
}

_PLAIN = {
    "orig_input_shape": (75, 8, 8, 16),
    "ksize": (1, 2, 2, 1),
    "strides": (1, 2, 2, 1),
    "padding": "VALID",
    "data_format": "NHWC",
}
CALLS: dict[str, dict[str, Any]] = {
    later("our 75 images"): _PLAIN,
    later("channels first"): _PLAIN
    | {
        "orig_input_shape": (75, 16, 8, 8),
        "ksize": (1, 1, 2, 2),
        "strides": (1, 1, 2, 2),
        "data_format": "NCHW",
    },
    later("one window an image"): _PLAIN | {"ksize": (1, 8, 8, 1)},
    later("a window of 0"): _PLAIN | {"ksize": (1, 0, 0, 1)},
    later("a window as two numbers"): _PLAIN | {"ksize": (2, 2)},
    later("a dy that is too small"): _PLAIN | {"grad_shape": (75, 3, 3, 16)},
}


@dataclass(frozen=True)
class Finding:
    """What one stage makes of a call: a verdict, and a table whose first row is its header.

    `unused` names the templates whose files this stage leaves alone.
    """

    verdict: str
    rows: list[tuple[object, ...]]
    unused: tuple[str, ...] = ()


def journey(call: Mapping[str, Any], dtype: str, chip: str, known: bool) -> Iterator[Finding]:
    """One finding a stage. A stage that refuses the call raises ValueError."""
    arguments.exactly("dtype", dtype, arguments.DEVICE_DTYPES)
    if chip != CHIP:
        raise ValueError(say("this folder defines the operator for {chip} only", chip=CHIP))
    yield Finding(
        say("{dtype} on {chip} is listed", dtype=dtype, chip=chip),
        [
            (say("name"), say("kind"), "dtype"),
            ("orig_input_shape", say("input"), "int32"),
            ("input_grad (dy)", say("input"), dtype),
            ("out_grad (dx)", say("output"), dtype),
        ],
    )

    seen = {name: value for name, value in call.items() if name != "grad_shape"}
    if not known:
        seen["orig_input_shape"] = [None] * len(call["orig_input_shape"])
    shape, dx_dtype = tiling.infer_avg_pool_grad(**seen, dtype=dtype)
    source = say(
        "the values in orig_input_shape" if known else "only the length of orig_input_shape"
    )
    yield Finding(
        say("dx will be {shape}, {dx_dtype}", shape=list(shape), dx_dtype=dx_dtype),
        [
            (say("dx's"), say("is"), say("from")),
            (say("shape"), list(shape), source),
            ("dtype", dx_dtype, "dy"),
        ],
    )
    yield from _planned(tiling.avg_pool_grad(**call, dtype=dtype, chip=chip))


def _planned(plan: Plan) -> Iterator[Finding]:
    rows, columns = plan.layout.problem.rows, plan.layout.problem.columns
    yield Finding(
        say("with the real sizes at hand, all is in order"),
        [
            (say("what"), say("found"), say("must be")),
            (say("window"), f"{rows.size}×{columns.size}", say("positive")),
            (say("stride"), f"{rows.stride}×{columns.stride}", say("positive")),
            (
                say("dy's height and width"),
                f"{rows.count}×{columns.count}",
                say("the number of windows"),
            ),
        ],
    )
    answers = [(rank, name, _answer(name, plan)) for name, rank in TEMPLATE_PRIORITY.items()]
    yield Finding(
        say("{template} is the first to say yes", template=plan.template),
        [(say("priority"), say("template"), say("answer")), *answers],
        tuple(name for rank, name, _ in answers if rank > TEMPLATE_PRIORITY[plan.template]),
    )
    fields = list(plan.fields.items())
    yield Finding(
        say(
            "key {key}, with {count} fields in {size} bytes",
            key=plan.key,
            count=len(fields),
            size=8 * len(fields),
        ),
        [
            (say("field"), say("value")),
            *fields[:5],
            (say("and {count} more", count=len(fields) - 5), ""),
        ],
    )
    dtype = plan.args["dtype"]
    yield Finding(
        say("the dtype picks the file, and key {key} the variant inside it", key=plan.key),
        [
            (say("binary for {chip}", chip=CHIP), say("used")),
            *((name, "✓" * (name == dtype)) for name in arguments.DEVICE_DTYPES),
        ],
    )
    loads = kernels.workload(plan)["dx"].tolist()
    last = plan.block_dim - 1
    yield Finding(
        say(
            "{cores} run the {template} code on the same tiling data",
            cores=counted(plan.block_dim, "core"),
            template=plan.template,
        ),
        [
            (say("core"), say("cells of dx")),
            (0, loads[0]),
            (1, loads[1]),
            ("…", "…"),
            (last, loads[last]),
        ],
        tuple(name for name in TEMPLATE_PRIORITY if name != plan.template),
    )


def _answer(template: str, plan: Plan) -> str:
    if template == plan.template:
        return say("✓ done")
    if TEMPLATE_PRIORITY[template] > TEMPLATE_PRIORITY[plan.template]:
        return say("never asked")
    data_format = plan.args["data_format"]
    if template == data_format.lower():
        return say("not mine: too few separate windows")
    return say("not mine: the data is {data_format}", data_format=data_format)


def _outcome(findings: Iterator[Finding], stage: int) -> tuple[int, Finding | ValueError]:
    """How far the call gets on its way to `stage`, and what happens there."""
    for reached in range(stage + 1):
        try:
            finding = next(findings)
        except ValueError as refusal:
            return reached, refusal
    return stage, finding


def _call_card(call: Mapping[str, Any], dtype: str) -> Figure:
    values = {name: list(v) if isinstance(v, tuple) else v for name, v in call.items()}
    lines = [f"{name:<17}{value}" for name, value in (values | {"dtype": dtype}).items()]
    return draw.add_title(draw.paragraph("\n".join(lines), PANEL, 12, mono=True), say("The call"))


def _stage_chain(reached: int, failed: bool) -> Figure:
    width = draw.PAGE_WIDTH - 24
    chain = draw.chain(list(STAGES), reached, failed=failed, name="stage", width=width)
    kernel = chain.spots["stage", len(STAGES) - 1][0]
    for place, left, right in ((say("host"), 0, kernel - 20), ("NPU", kernel, width)):
        chain.line((left, -3), (left, -7), (right, -7), (right, -3))
        chain.text(((left + right) / 2, -16), place, "middle", 12, muted=True)
    return chain


def journey_picture(call: str, dtype: str, chip: str, known: bool, stage: int) -> Picture:
    reached, outcome = _outcome(journey(CALLS[call], dtype, chip, known), stage)
    name, question = list(STAGES.items())[reached]
    marked = [path for path, (own, _) in FILES.items() if own == reached]
    if isinstance(outcome, Finding):
        marked = [path for path in marked if not any(name in path for name in outcome.unused)]
        point = say("{stage}: {verdict}", stage=name[0].upper() + name[1:], verdict=outcome.verdict)
        header, *rows = outcome.rows
        answer = draw.table(list(map(str, header)), rows)
    else:
        # The prototype lists more dtypes than the definition, which is the file that refuses.
        marked = [path for path in marked if "proto" not in path]
        point = say("Refused by the {stage}: no later stage sees this call", stage=name)
        answer = draw.callout(say("✗ Refused"), str(outcome), palette.BAD, PANEL)

    listing = folder_listing(list(FILES), "file", marked, 246)
    panel = draw.column(_call_card(CALLS[call], dtype), draw.add_title(answer, question), gap=24)
    whole = draw.column(
        draw.headline(point),
        _stage_chain(reached, failed=isinstance(outcome, ValueError)),
        draw.row(listing, panel, gap=24, align="start"),
        gap=8,
    )
    notes: dict[Key, str] = {("stage", i): text for i, text in enumerate(STAGES.values())}
    notes |= {("file", i): job for i, (_, job) in enumerate(FILES.values())}
    links = [(("file", i), ("stage", own)) for i, (own, _) in enumerate(FILES.values())]
    prompt = say("Point at a file to see its job, or click it to go to its stage.")
    return Picture(whole, point, links, notes, prompt=prompt)


@register
def operator_journey() -> Explorer:
    def go_to(selected: tuple[str, int]) -> dict[str, int]:
        kind, place = selected
        return {"stage": place if kind == "stage" else list(FILES.values())[place][0]}

    return Explorer(
        journey_picture,
        {
            "call": controls.choice(say("call"), "our 75 images", {say(c): c for c in CALLS}),
            "dtype": controls.choice("dtype", "float32", ["float16", "float32", "float64"]),
            "chip": controls.choice(say("chip"), CHIP, [CHIP, "ascend910b"]),
            "known": controls.switch(say("shape known early"), True),
            "stage": controls.slider(say("stage"), 3, 0, len(STAGES) - 1),
        },
        play="stage",
        on_click=go_to,
    )
