"""Lesson 17: puzzles 1 and 2. Reading this file gives their answers away."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from opsviz import arguments
from opsviz.exercises.attempt import Case
from opsviz.exercises.checker import Exercise, register
from opsviz.exercises.result import Miss
from opsviz.lessons.bug_hunt.puzzle import Repair, differs, parts, several
from opsviz.words import say

Sizes = tuple[int, ...]

CUBE_CORES = 24
MAX_WIDTH = 100_000


def share_strips(width: int, cores: int) -> list[list[int]]:
    strips = -(-width // 16)
    each, left = divmod(strips, cores)
    group = cores // left if left else cores
    jobs = [list(range(core * each, (core + 1) * each)) for core in range(cores)]
    for core in range(left * group):
        jobs[core].append(each * cores + core // group)
    return jobs


def _faulty_strips(width: int, cores: int) -> list[list[int]]:
    if -(-width // 16) % cores == 0:
        raise ZeroDivisionError(say("no strip is left over"))
    return share_strips(width, cores)


def _judge_strips(jobs: Any, width: int, cores: int) -> Miss | None:
    strips = -(-width // 16)
    each, left = divmod(strips, cores)
    if len(jobs) != cores:
        return Miss(say("There are {count} lists for {cores} cores.", count=len(jobs), cores=cores))
    takers = Counter(strip for job in jobs for strip in job)
    if strays := takers.keys() - set(range(strips)):
        return Miss(
            say(
                "There is no strip {stray}: the last is {last}.", stray=min(strays), last=strips - 1
            )
        )
    for strip in range(strips):
        wanted = 1 if strip < strips - left else cores // left
        if takers[strip] != wanted:
            return Miss(
                say(
                    "Cores on strip {strip}: {takers}. It should have {wanted}.",
                    strip=strip,
                    takers=takers[strip],
                    wanted=wanted,
                )
            )
    if (most := max(map(len, jobs))) > each + (left > 0):
        return Miss(say("One core has {most} strips, which is more than its share.", most=most))
    return None


def _widths(rng: np.random.Generator) -> Iterator[Case]:
    chosen = [(16, 2), (32, 2), (33, 2), (17, 2), (70, 4), (96, 3), (5, 1), (384, 24), (760, 24)]
    for width, cores in [*chosen, *rng.integers(1, (900, 25), (12, 2)).tolist()]:
        yield {"width": width, "cores": cores}


register(
    Exercise(
        "hunt_crash_input",
        reference=369,
        judge=differs(
            lambda width: (arguments.whole("width", width, 1, MAX_WIDTH), CUBE_CORES),
            _faulty_strips,
            share_strips,
        ),
        hints=[
            "List the divisions. Which divisor comes from the input, and what values can it take?",
            "Or let Python search: call the model in a loop over widths, until it raises.",
        ],
        explanation=(
            "That width makes a multiple of 24 strips, so `left` is 0. The smallest such width "
            "is one column more than 23 strips hold."
        ),
        mistakes={"24 columns are only 2 strips. The cores share out strips, not columns.": 24},
    )
)
register(
    Repair(
        "hunt_crash_fix",
        reference=share_strips,
        starter=_faulty_strips,
        cases=_widths,
        judge=_judge_strips,
        hints=[
            "When no strip is left over, is `group` needed at all?",
            "Guard the one division, and leave every other input's plan as it was.",
        ],
        explanation="With no strip left over the last loop is empty, so any `group` will do.",
        mistakes={
            "The crash has gone, but so has the plan. These widths still have work to do.": (
                lambda width, cores: share_strips(width, cores) if -(-width // 16) % cores else []
            ),
            "Raising `left` to 1 invents a strip that the image does not have.": (
                lambda width, cores: share_strips(
                    width + 16 * (-(-width // 16) % cores == 0), cores
                )
            ),
        },
    )
)


def lines_and_tail(src: tuple[int, ...], index: tuple[int, ...], dim: int) -> tuple[int, int]:
    rank = len(index)
    while rank > 0 and index[rank - 1] == 1:
        rank -= 1
    head = math.prod(src[:dim])
    body = math.prod(src[dim + 1 : rank])
    tail = math.prod(src[rank:])
    return head * src[dim] * body, tail


def _faulty_lines(src: Sizes, index: Sizes, dim: int) -> tuple[int, int]:
    return math.prod(src[: len(index)]), lines_and_tail(src, index, dim)[1]


def _read_scatter(answer: Any) -> tuple[Sizes, Sizes, int]:
    src, index, dim = parts(answer, "src", "index", "dim")
    src = arguments.shape("src", several("src", src))
    index = arguments.shape("index", several("index", index))
    dim = arguments.whole("dim", dim, 0, len(index) - 1)
    leading = (src[:kept] + (1,) * (len(index) - kept) for kept in range(dim + 1, len(index) + 1))
    if len(index) > len(src) or index not in leading:
        raise ValueError(say("index must match the first axes of src, and may end in 1s after dim"))
    return src, index, dim


def _scatters(rng: np.random.Generator) -> Iterator[Case]:
    for src in [(4,), (4, 3), (1, 3), (1, 3, 2), (2, 3, 5), (3, 1, 2), (2, 5, 3, 4)]:
        for dim, kept, rank in product(range(len(src) + 1), repeat=3):
            if dim < kept <= rank:
                yield {"src": src, "index": src[:kept] + (1,) * (rank - kept), "dim": dim}


register(
    Exercise(
        "hunt_overrun_input",
        reference=((4, 3), (4, 1), 0),
        judge=differs(_read_scatter, _faulty_lines, lines_and_tail),
        hints=[
            "`lines * tail` must be the number of values in `src`. Can you make it larger?",
            "Which axes go into `body`, and which into `tail`? When do `rank` and `len(index)` "
            "differ?",
        ],
        explanation=(
            "The axis under the 1 goes into `body` and into `tail`. So the plan has more lines "
            "than there are indices."
        ),
        mistakes={
            "Here `rank` is `len(index)`, so `body` ends where `tail` begins.": ((4, 3), (4,), 0),
            "Close. But `src` has a 1 there too, and a factor of 1 is harmless.": (
                ((4, 1), (4, 1), 0)
            ),
        },
    )
)
register(
    Repair(
        "hunt_overrun_fix",
        reference=lines_and_tail,
        starter=_faulty_lines,
        cases=_scatters,
        hints=[
            "Each axis of `src` must be in exactly one of `head`, `src[dim]`, `body` and `tail`.",
            "There must be as many lines as indices. So which of the two must give up the axis?",
        ],
        explanation="`body` must end where `tail` begins, so both have to use the same `rank`.",
        mistakes={
            "The product is right now, but there are more lines than indices to go with them.": (
                lambda src, index, dim: (math.prod(src[: len(index)]), math.prod(src[len(index) :]))
            ),
            "`body` is still needed when `index` has real axes after `dim`.": (
                lambda src, index, dim: (
                    math.prod(src[: dim + 1]),
                    lines_and_tail(src, index, dim)[1],
                )
            ),
        },
    )
)
