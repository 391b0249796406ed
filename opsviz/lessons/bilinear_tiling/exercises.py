"""Lesson 10: a strip's reach, and dealing strips to cores."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from opsviz.exercises.attempt import Case
from opsviz.exercises.checker import Exercise, register
from opsviz.exercises.compare import shown
from opsviz.exercises.result import Miss
from opsviz.exercises.slips import edited
from opsviz.ops import BilinearAxis
from opsviz.words import say


def strip_window(samples: np.ndarray, start: int, stop: int) -> list[int]:
    return [j for j, position in enumerate(samples) if start - 1 < position < stop]


def _strips(rng: np.random.Generator) -> Iterator[Case]:
    for inputs, outputs, aligned, start, stop in [
        (4, 8, False, 2, 3),
        (4, 8, False, 0, 2),
        (5, 9, True, 2, 4),
        (40, 2, False, 32, 40),
        (40, 17, False, 16, 32),
        (40, int(rng.integers(50, 79)), False, 32, 40),
    ]:
        samples = BilinearAxis(inputs, outputs, aligned, dtype="float64").coordinates()
        yield {"samples": samples, "start": start, "stop": stop}


def _judge_reach(reach: list[int], samples: np.ndarray, start: int, stop: int) -> Miss | None:
    """A sample exactly on `start - 1` gives the strip a weight of 0. Upstream keeps it."""
    if not isinstance(reach, list | tuple | range | np.ndarray):
        return Miss(say("`{reach}` is not a list of columns.", reach=shown(reach)))
    if np.asarray(reach).dtype == bool:
        return Miss(
            say("That is a mask of True and False. `np.flatnonzero` turns it into columns.")
        )
    if np.ndim(reach) > 1:
        return Miss(
            say(
                "`{reach}` is nested. `np.flatnonzero` gives a flat list of columns.",
                reach=shown(reach),
            )
        )
    needed = set(strip_window(samples, start, stop))
    allowed = needed | set(np.flatnonzero(samples == start - 1).tolist())
    if missing := needed - set(reach):
        j = min(missing)
        pixel = min(max(int(samples[j]), start), stop - 1)
        return Miss(
            say(
                "Column {j} is missing. It samples at {position:.4g}, less than 1 away from the "
                "strip's pixel {pixel}.",
                j=j,
                position=samples[j],
                pixel=pixel,
            )
        )
    if extra := set(reach) - allowed:
        return Miss(
            say(
                "`{column}` is not a column that gives this strip any gradient.",
                column=shown(min(extra)),
            )
        )
    return Miss(say("A column is listed twice.")) if len(set(reach)) < len(reach) else None


def _between(before: int, after: int) -> Callable[..., np.ndarray]:
    return lambda samples, start, stop: np.flatnonzero(
        (start - before <= samples) & (samples < stop + after)
    )


register(
    Exercise(
        "bilinear_strip_window",
        reference=strip_window,
        cases=_strips,
        judge=_judge_reach,
        hints=[
            "A sample at position 15.25 has two neighbours. Which strips are they in?",
            "A sample reaches every pixel that is less than 1 away from it. The strip's pixels are "
            "`start` to `stop - 1`.",
        ],
        explanation=(
            "A sample reaches the pixels less than 1 away, so the reach runs from just after "
            "`start - 1` to just before `stop`. Samples between two strips belong to both reaches. "
            "Upstream also keeps a sample exactly on `start - 1`; its weight here is 0, so both "
            "answers pass."
        ),
        mistakes={
            "A sample just before the strip gives its `fraction` to the strip's first pixel.": (
                _between(0, 0)
            ),
            "A sample just after the strip's last pixel still gives it `1 - fraction`.": (
                _between(1, -1)
            ),
            "`stop` is outside the strip, so a sample at or after it cannot reach back.": (
                _between(1, 1)
            ),
        },
    )
)

register(
    Exercise(
        "bilinear_leftover_groups",
        reference=(5, 3, 8),
        parts=["the number of leftovers", "the size of a group", "the last member's rows"],
        hints=[
            "464 columns are 29 strips. How many remain when each core has taken one?",
            "Each leftover is offered `24 // 5` cores. The stack has 2 × 20 rows. Is an equal "
            "share of them allowed?",
        ],
        explanation=(
            "29 strips on 24 cores leave 5. Each is offered 4 cores, which would take 10 of the 40 "
            "rows each. But a share is at least 16, so 3 cores take 16, 16 and 8 rows."
        ),
        mistakes={
            "Four cores are on offer, but a share is never below 16 rows.": (5, 4, 10),
            "The rows are those of `dy`, with both planes stacked, so there are 40.": (5, 2, 4),
            "Strips cut the result, which is as wide as `dx`, not `dy`.": (10, 2, 20),
            "A core that gets no rows is not in the group.": (5, 4, 8),
            "The last member takes only the rows that remain.": (5, 3, 16),
        },
    )
)


def owner(strip: int, row: int, strips: int, rows: int, cores: int) -> int:
    each, leftovers = divmod(strips, cores)
    if strip < each * cores:
        return strip // each
    offered = cores // leftovers
    share = max(math.ceil(rows / offered), 16)
    group = strip - each * cores
    return group * math.ceil(rows / share) + row // share


IN_TURN = "strip // each", "strip % cores"
AS_OFFERED = "math.ceil(rows / share)", "offered"


def _places(rng: np.random.Generator) -> Iterator[Case]:
    for strips, rows, cores in [(5, 32, 2), (2, 20, 8), (6, 480, 4), (11, 49, 3), (53, 40, 24)]:
        for strip in sorted({1, strips // 2, strips - 2, strips - 1}):
            for row in (0, 15, 16, int(rng.integers(rows)), rows - 1):
                yield {"strip": strip, "row": row, "strips": strips, "rows": rows, "cores": cores}


register(
    Exercise(
        "bilinear_strip_owner",
        reference=owner,
        cases=_places,
        starter=edited(owner, *IN_TURN, *AS_OFFERED),
        hints=[
            "In the explorer, choose 2 cores. Which whole strips does core 0 take?",
            "Now choose 8 cores and a height of 32, and look at the height pass. Each group is "
            "offered 4 cores. At which core does the second group start?",
        ],
        explanation=(
            "A core's whole strips are neighbours, so the owner is `strip // each`. And groups are "
            "packed by the cores they use, `ceil(rows / share)`, not by the cores they were "
            "offered. The cores with no part of a leftover are therefore always the last ones."
        ),
        mistakes={
            "Whole strips are right now. But a group can use fewer cores than it is offered.": (
                edited(owner, *AS_OFFERED)
            ),
            "The groups are right now. But whole strips are not dealt out in turn like cards.": (
                edited(owner, *IN_TURN)
            ),
        },
    )
)
