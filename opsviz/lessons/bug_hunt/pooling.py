"""Lesson 17: puzzles 3 and 4. Reading this file gives their answers away."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np

from opsviz import arguments
from opsviz.exercises.attempt import Case
from opsviz.exercises.checker import Exercise, register
from opsviz.lessons.bug_hunt.puzzle import Repair, differs, parts, several
from opsviz.ops.pooling_arguments import DATA_FORMATS, height_axis, pools_images_or_channels
from opsviz.words import say

Sizes = tuple[int, ...]


def strcmp(one: str, other: str) -> int:
    return (one > other) - (one < other)


def accepts(dy_format: str, padding: str, ksize: tuple[int, ...]) -> bool:
    if strcmp(dy_format, "ND") and strcmp(dy_format, "NCHW") and strcmp(dy_format, "NHWC"):
        return False
    if strcmp(padding, "SAME") and strcmp(padding, "VALID"):
        return False
    return len(ksize) == 4


def _accepting(paddings: Callable[[str], bool]) -> Callable[..., bool]:
    return lambda dy_format, padding, ksize: paddings(padding) and accepts(dy_format, "SAME", ksize)


def _read_call(answer: Any) -> tuple[str, str, Sizes]:
    dy_format, padding, ksize = parts(answer, "dy_format", "padding", "ksize")
    if not isinstance(dy_format, str) or not isinstance(padding, str):
        raise ValueError(say("dy_format and padding must be text, in quotes"))
    return dy_format, padding, arguments.wholes("ksize", several("ksize", ksize))


def _calls(rng: np.random.Generator) -> Iterator[Case]:
    paddings = ("SAME", "VALID", "FULL", "same", "", "SAM", "VALID ", "ZERO")
    formats = ("NHWC", "NCHW", "ND", "NWHC")
    for ksize, dy_format, padding in product([(1, 1, 1, 1), (2, 2)], formats, paddings):
        yield {"dy_format": dy_format, "padding": padding, "ksize": ksize}


_any_padding = _accepting(lambda padding: True)
register(
    Exercise(
        "hunt_bad_call_input",
        reference=("NHWC", "FULL", (1, 2, 2, 1)),
        judge=differs(_read_call, _any_padding, accepts),
        hints=[
            "There are three tests. For each, try to write a call that it refuses.",
            "`not strcmp(a, b)` is true when `a` and `b` are equal.",
        ],
        explanation="That call is not valid, yet it is accepted. Any unknown padding will do.",
        mistakes={
            "The first test works: it refuses an unknown format.": ("NWHC", "SAME", (1, 2, 2, 1)),
            "The last test works: it refuses a short `ksize`.": ("NHWC", "SAME", (2, 2)),
        },
    )
)
register(
    Repair(
        "hunt_bad_call_fix",
        reference=accepts,
        starter=_any_padding,
        cases=_calls,
        hints=[
            "Read the second test aloud, with 'equals' for each `not strcmp`.",
            "A padding is bad if it differs from SAME and differs from VALID.",
        ],
        explanation="No text equals both words. A bad padding is one that differs from both.",
        mistakes={
            "Now every padding is refused. Every text differs from one word or the other.": (
                _accepting(lambda padding: False)
            ),
            "This refuses exactly the two good paddings.": (
                _accepting(lambda padding: padding not in ("SAME", "VALID"))
            ),
        },
    )
)


def image_and_window(
    shape: tuple[int, ...], ksize: tuple[int, ...], data_format: str
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    h = len(shape) - (3 if data_format == "NHWC" else 2)
    image = shape[h], shape[h + 1]
    if len(ksize) == 4:
        k = data_format.index("H")
        return image, (ksize[k], ksize[k + 1])
    return image, (ksize[0], ksize[-1])


def _reading_at(place: Callable[[int, str], int]) -> Callable[..., tuple[Sizes, Sizes]]:
    def read(shape: Sizes, ksize: Sizes, data_format: str) -> tuple[Sizes, Sizes]:
        image, window = image_and_window(shape, ksize, data_format)
        k = place(len(shape), data_format)
        return image, (ksize[k : k + 2] if len(ksize) == 4 else window)

    return read


def _read_pooling(answer: Any) -> tuple[Sizes, Sizes, str]:
    shape, ksize, data_format = parts(answer, "shape", "ksize", "data_format")
    data_format = arguments.exactly("data_format", data_format, DATA_FORMATS)
    ksize = arguments.wholes("ksize", several("ksize", ksize), lengths=(1, 2, 4), least=1)
    if pools_images_or_channels(ksize, data_format):
        raise ValueError(
            say(
                "a ksize of four numbers must be 1 at N and C of {data_format}",
                data_format=data_format,
            )
        )
    return arguments.shape("shape", shape, ranks=(3, 4)), ksize, data_format


def _poolings(rng: np.random.Generator) -> Iterator[Case]:
    for data_format, four in [("NHWC", (1, 2, 3, 1)), ("NCHW", (1, 1, 3, 2))]:
        for shape, ksize in product([(2, 5, 6, 7), (5, 6, 7)], [(3,), (2, 4), four]):
            yield {"shape": shape, "ksize": ksize, "data_format": data_format}


register(
    Exercise(
        "hunt_smear_input",
        reference=((5, 5, 1), (1, 3, 3, 1), "NHWC"),
        judge=differs(_read_pooling, _reading_at(height_axis), image_and_window),
        hints=[
            "There are 2 lengths of `shape`, 3 of `ksize` and 2 formats. That is only 12 kinds.",
            "`h` is a position in `shape`. Where else is it used?",
        ],
        explanation="A shape without N moves H one place forward. In `ksize`, H has not moved.",
        mistakes={
            "With four axes, the shape and `ksize` line up.": ((1, 5, 5, 1), (1, 3, 3, 1), "NHWC"),
            "A `ksize` of two numbers never uses `h`.": ((5, 5, 1), (3, 3), "NHWC"),
        },
    )
)
register(
    Repair(
        "hunt_smear_fix",
        reference=image_and_window,
        starter=_reading_at(height_axis),
        cases=_poolings,
        hints=[
            "`h` is right for `shape`. Keep it, and give `ksize` a position of its own.",
            "Four numbers always follow the four letters of `data_format`.",
        ],
        explanation="One index served two lists, which line up only when both have four entries.",
        mistakes={
            "Entries 1 and 2 are right for NHWC only.": _reading_at(lambda rank, data_format: 1),
            "`h + 1` suits a shape of three axes, but breaks those of four.": (
                _reading_at(lambda rank, data_format: height_axis(rank, data_format) + 1)
            ),
        },
    )
)
