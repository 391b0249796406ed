"""Lesson 04: the stages of an operator."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from opsviz.exercises.attempt import Case
from opsviz.exercises.checker import Exercise, register
from opsviz.exercises.parts import wrong_parts
from opsviz.exercises.result import Miss
from opsviz.words import say


def infer_y_shape(x_shape: tuple, size: int, stride: int, padding: str) -> tuple:
    def pooled(length: int) -> int:
        if length == -1:
            return -1
        return -(-length // stride) if padding == "SAME" else (length - size) // stride + 1

    images, height, width, channels = x_shape
    return images, pooled(height), pooled(width), channels


def _shapes(rng: np.random.Generator) -> Iterator[Case]:
    shapes = [(2, 8, 6, 3), (-1, 9, 7, 3), (2, -1, 8, 3), (2, 11, -1, -1), (-1, -1, -1, -1)]
    for shape in [*shapes, *map(tuple, rng.integers(5, 40, (3, 4)).tolist())]:
        for size, stride, padding in [(2, 2, "VALID"), (3, 2, "SAME"), (5, 3, "VALID")]:
            yield {"x_shape": shape, "size": size, "stride": stride, "padding": padding}


def _computes_with_unknowns(shape: tuple, size: int, stride: int, padding: str) -> tuple:
    taken = 1 if padding == "SAME" else size
    return shape[0], *((length - taken) // stride + 1 for length in shape[1:3]), shape[3]


def _rounds_same_down(shape: tuple, size: int, stride: int, padding: str) -> tuple:
    return infer_y_shape(shape, stride if padding == "SAME" else size, stride, "VALID")


register(
    Exercise(
        "infer_y_shape",
        reference=infer_y_shape,
        cases=_shapes,
        hints=[
            "Images and channels pass through unchanged. Height and width follow one rule, so "
            "write a small function for one length.",
            "VALID has `(length - size) // stride + 1` windows, and SAME `-(-length // stride)`.",
            "What do those formulas make of a length of -1? Test for it first.",
        ],
        explanation=(
            "-1 is a mark, not a size, so it must never enter the arithmetic. Each axis is "
            "independent: an unknown height does not hide a known width."
        ),
        mistakes={
            "-1 went through the formula as if it were a size. Unknown in, unknown out.": (
                _computes_with_unknowns
            ),
            "One unknown size has made all four unknown. Keep what is known.": (
                lambda shape, *rest: (-1,) * 4 if -1 in shape else infer_y_shape(shape, *rest)
            ),
            "SAME rounds up: a part of a stride gets a window too.": _rounds_same_down,
            "SAME has its own count: the length over the stride, rounded up.": (
                lambda shape, size, stride, _: infer_y_shape(shape, size, stride, "VALID")
            ),
        },
    )
)


def ask_templates(templates: list) -> str:
    for _priority, name, answer in sorted(templates):
        if answer == "done":
            return name
        if answer == "error":
            break
    return "refused"


def _faulty_registry(ordered: bool, stops: bool) -> Callable[[list], str]:
    def ask(templates: list) -> str:
        asked = [entry for entry in templates if stops or entry[2] != "error"]
        as_listed = [(place, name, answer) for place, (_, name, answer) in enumerate(asked)]
        return ask_templates(asked if ordered else as_listed)

    return ask


def _registries(rng: np.random.Generator) -> Iterator[Case]:
    yield {"templates": [(100, "simt", "done"), (3, "nhwc", "done")]}
    yield {"templates": [(3, "nhwc", "error"), (100, "simt", "done")]}
    yield {"templates": [(3, "nhwc", "done"), (100, "simt", "error")]}
    yield {"templates": [(0, "nchw", "not mine")]}
    for _ in range(16):
        priorities = rng.choice(120, 4, replace=False).tolist()
        answers = rng.choice(["done", "error", "not mine"], 4, p=[0.4, 0.2, 0.4]).tolist()
        names = ["tiny", "wide", "deep", "plain"]
        yield {"templates": list(zip(priorities, names, answers, strict=True))}


register(
    Exercise(
        "ask_templates",
        reference=ask_templates,
        cases=_registries,
        starter=_faulty_registry(ordered=False, stops=False),
        hints=[
            "The loop never looks at the priority. In which order does it ask?",
            "There are three answers, and the loop treats two of them alike.",
        ],
        explanation=(
            'Sorting puts the lowest priority number first. Only "not mine" passes the call on: '
            "after an error, a later template could plan a call that is known to be wrong."
        ),
        mistakes={
            'The order is right now. But an "error" is still passed on like "not mine".': (
                _faulty_registry(ordered=True, stops=False)
            ),
            "An error stops the search now. But the order is still that of the list.": (
                _faulty_registry(ordered=False, stops=True)
            ),
            "An error counts only if its template is asked. Nobody is asked after a plan.": (
                lambda templates: (
                    "refused"
                    if any(answer == "error" for _, _, answer in templates)
                    else ask_templates(templates)
                )
            ),
            "The lowest number is asked first, not the highest.": (
                lambda templates: ask_templates([(-rank, *rest) for rank, *rest in templates])
            ),
        },
    )
)

REFUSERS = ("tiler", "definition", "nobody", "inference")
_EXPLORER_NAMES = {
    say("definition"): "definition",
    say("shape inference"): "inference",
    say("tiler's checks").lower(): "tiler",
    "shape inference": "inference",
    "tiler's checks": "tiler",
}


def _judge_refusers(answer: Any) -> Miss | None:
    """The stages may also be named as the explorer names them."""
    typed = [str(stage).strip().lower() for stage in answer]
    stages = [_EXPLORER_NAMES.get(stage, stage) for stage in typed]
    if len(stages) != len(REFUSERS) or not set(stages) <= set(REFUSERS):
        return Miss(say('Give four answers, each "definition", "inference", "tiler" or "nobody".'))
    if tuple(stages) == REFUSERS:
        return None
    return Miss(wrong_parts(tuple(stages), REFUSERS, "ABCD", tolerance=0))


register(
    Exercise(
        "who_refuses",
        reference=REFUSERS,
        judge=_judge_refusers,
        hints=[
            "Take the stages in order. The first one that objects is the answer.",
            "Shape inference looks only at the N and C entries of `ksize` and `strides`.",
            "SAME pads as much as its windows need. Does call C change the shape of dy?",
        ],
        explanation=(
            "A: only the tiler looks at the sign of a stride. B: the definition lists no integer "
            "dtype for dy. C: SAME still places 4×4 windows, and pads them. D: shape inference "
            "wants a 1 at N."
        ),
        mistakes={
            "A has four strides with 1 at N and C. Shape inference asks no more than that.": (
                ("inference", "definition", "nobody", "inference")
            ),
            "The tiler would refuse B, but an earlier stage lists the dtypes.": (
                ("tiler", "tiler", "nobody", "inference")
            ),
            "In C the window is larger than the image, but SAME allows that.": (
                ("tiler", "definition", "tiler", "inference")
            ),
            "D pools across images, and a stage before the tiler looks at that entry.": (
                ("tiler", "definition", "nobody", "tiler")
            ),
        },
    )
)
