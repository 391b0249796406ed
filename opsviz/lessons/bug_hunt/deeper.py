"""Lesson 17: puzzles 5 to 7. Reading this file gives their answers away."""

import math
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np

from opsviz import arguments
from opsviz.chip import CHIPS, MAX_CORES
from opsviz.exercises.attempt import Case
from opsviz.exercises.checker import Exercise, register
from opsviz.exercises.result import Miss
from opsviz.lessons.bug_hunt.puzzle import Repair, differs, parts, several
from opsviz.tiling.splits import largest, round_up
from opsviz.words import say

Sizes = tuple[int, ...]
Calls = list[tuple[int, int]]
Outcome = tuple[str, dict[str, str]]

UB_BYTES = CHIPS["ascend950"].ub_bytes
MOST_CHANNELS, MOST_VALUES, MOST_SLOTS = 16, 12_000, 16
SPARE_BYTES = 2048


def block_dims(calls: list[tuple[int, int]]) -> list[int]:
    answers = []
    for lines, chip_cores in calls:
        share = max(-(-lines // chip_cores), 4)
        answers.append(1 if lines <= 8 else -(-lines // share))
    return answers


def _remembering(choose: Callable[[list[int]], int]) -> Callable[[Calls], list[int]]:
    """`choose` picks one of the core counts seen so far."""

    def serve(calls: Calls) -> list[int]:
        seen = [cores for _, cores in calls]
        return block_dims([(call[0], choose(seen[: n + 1])) for n, call in enumerate(calls)])

    return serve


def _read_calls(answer: Any) -> tuple[Calls]:
    if not isinstance(answer, list | tuple) or not answer:
        raise ValueError(say("give a list of calls, each (lines, chip_cores)"))
    calls = [parts(call, "lines", "chip_cores") for call in answer]
    return (
        [
            (arguments.whole("lines", lines, 1), arguments.whole("chip_cores", cores, 1, MAX_CORES))
            for lines, cores in calls
        ],
    )


def _call_lists(rng: np.random.Generator) -> Iterator[Case]:
    for calls in [[(8, 4)], [(9, 4)], [(100, 4), (100, 8)], [(100, 8), (100, 4)]]:
        yield {"calls": calls}
    for length in range(2, 8):
        yield {"calls": list(map(tuple, rng.integers(1, (400, 49), (length, 2)).tolist()))}


_first_chip = _remembering(lambda seen: seen[0])
register(
    Exercise(
        "hunt_flaky_test_input",
        reference=[(1000, 4), (1000, 48)],
        judge=differs(_read_calls, _first_chip, block_dims),
        hints=[
            "No single call goes wrong. What does one call leave behind for the next?",
            "`setdefault` stores its value only if the name has none yet.",
        ],
        explanation="Every call is planned for the chip of the first call.",
        mistakes={
            "One call alone is always right, as the report says.": [(1000, 48)],
            "The shape changes, but the shape is read afresh each time.": [(1000, 48), (500, 48)],
        },
    )
)
register(
    Repair(
        "hunt_flaky_test_fix",
        reference=block_dims,
        starter=_first_chip,
        cases=_call_lists,
        hints=[
            "An answer should depend on its own call and on nothing else.",
            "Does this function need `process` at all?",
        ],
        explanation="Ask for the core count on every call. In C++, delete the word `static`.",
        mistakes={
            "Keeping the largest count plans too many cores for a smaller chip.": _remembering(max),
            "Keeping the smallest count leaves most of a larger chip idle.": _remembering(min),
        },
    )
)


def plan_values(src: Sizes, cores: int, plan: dict[str, str]) -> str:
    if cores == 0 or 0 in src:
        return "failed"
    plan["template"] = "no_tail"
    return "success"


def plan_lines(src: Sizes, cores: int, plan: dict[str, str]) -> str:
    if cores == 0:
        return "failed"
    plan["template"] = "normal"
    return "success"


def tile_call(src: tuple[int, ...], cores: int) -> tuple[str, dict[str, str]]:
    plan: dict[str, str] = {}
    if len(src) == 0:
        return "failed", plan
    if math.prod(src[1:]) == 1:
        return plan_values(src, cores, plan), plan
    return plan_lines(src, cores, plan), plan


def _deaf_to(*inner: Callable[..., str]) -> Callable[[Sizes, int], Outcome]:
    def call(src: Sizes, cores: int) -> Outcome:
        status, plan = tile_call(src, cores)
        called = plan_values if math.prod(src[1:]) == 1 else plan_lines
        return "success" if src and called in inner else status, plan

    return call


def _read_tile_call(answer: Any) -> tuple[Sizes, int]:
    src, cores = parts(answer, "src", "cores")
    src = arguments.shape("src", several("src", src), least=0)
    return src, arguments.whole("cores", cores, 0, MAX_CORES)


def _tile_calls(rng: np.random.Generator) -> Iterator[Case]:
    for cores, src in product((4, 0), [(5,), (5, 3), (), (0,), (0, 1), (0, 3), (2, 1, 1), (2, 0)]):
        yield {"src": src, "cores": cores}


register(
    Exercise(
        "hunt_no_plan_input",
        reference=((0,), 48),
        judge=differs(_read_tile_call, _deaf_to(plan_values, plan_lines), tile_call),
        hints=[
            "Find every `return` that leaves `plan` empty. Who receives what it returns?",
            "A tensor may have an axis of length 0.",
        ],
        explanation="The inner function says `failed`, but nobody is listening.",
        mistakes={
            "That failure is reported properly. Look for one that is not.": ((), 48),
            "That goes to `plan_lines`, which is happy to plan no lines.": ((0, 3), 48),
        },
    )
)
register(
    Repair(
        "hunt_no_plan_fix",
        reference=tile_call,
        starter=_deaf_to(plan_values, plan_lines),
        cases=_tile_calls,
        hints=[
            "The two inner functions are right. Change `tile_call` only.",
            "Return what the inner function returned, on both paths.",
        ],
        explanation="Pass the status on. Copying the inner tests would only start a second list.",
        mistakes={
            "One path is mended. `plan_lines` can fail too.": _deaf_to(plan_lines),
            "One path is mended. `plan_values` can fail too.": _deaf_to(plan_values),
        },
    )
)


def kernel_bytes(values: int, slots: int, channels: int) -> int:
    return 20 * values * channels + 4 * round_up(channels, 8) * (8 + 2 * slots)


def channels_per_chunk(values: int, slots: int, ub_bytes: int) -> int:
    vectors = 8 + 2 * slots
    room = ub_bytes - 7 * 4 * vectors
    return min(16, room // (20 * values + 4 * (vectors + 2)))


def _faulty_channels(values: int, slots: int, ub_bytes: int) -> int:
    vectors = 8 + slots
    return min(MOST_CHANNELS, (ub_bytes - 28 * vectors) // (20 * values + 4 * (vectors + 2)))


def _judge_overflow(answer: Any) -> Miss | None:
    values, slots = parts(answer, "values", "slots")
    values = arguments.whole("values", values, 8, MOST_VALUES)
    slots = arguments.whole("slots", slots, 1, MOST_SLOTS)
    if values % 8:
        raise ValueError(
            say("values must be whole blocks, so a multiple of 8, got {values:,}", values=values)
        )
    need = kernel_bytes(values, slots, _faulty_channels(values, slots, UB_BYTES))
    return (
        None
        if need > UB_BYTES
        else Miss(say("That fits, with {spare:,} bytes to spare.", spare=UB_BYTES - need))
    )


def _judge_channels(answer: Any, values: int, slots: int, ub_bytes: int) -> Miss | None:
    channels = arguments.whole("channels", answer, 0, MOST_CHANNELS)
    if (need := kernel_bytes(values, slots, channels)) > ub_bytes:
        return Miss(
            say(
                "With {channels} in a chunk, the kernel takes {excess:,} bytes too many.",
                channels=channels,
                excess=need - ub_bytes,
            )
        )
    spare = ub_bytes - kernel_bytes(values, slots, channels + 1)
    if channels < MOST_CHANNELS and spare > SPARE_BYTES:
        return Miss(
            say(
                "{channels} is too few: one more would still leave {spare:,} bytes free.",
                channels=channels,
                spare=spare,
            )
        )
    return None


def _fullest(slots: int, channels: int, room: int) -> int:
    """The most values, in whole blocks, with which this many channels fit."""
    return 8 * largest(1, MOST_VALUES // 8, lambda n: kernel_bytes(8 * n, slots, channels) <= room)


def _budgets(rng: np.random.Generator) -> Iterator[Case]:
    """Both edges: channels that just do not fit, and channels that must just be taken."""
    yield {"values": 64, "slots": 1, "ub_bytes": UB_BYTES}
    for ub_bytes, slots, channels in product((UB_BYTES, 196352), range(1, 17), (2, 8, 9, 16)):
        too_many = _fullest(slots, channels, ub_bytes) + 8
        for values in (too_many, _fullest(slots, channels, ub_bytes - SPARE_BYTES - 1)):
            yield {"values": values, "slots": slots, "ub_bytes": ub_bytes}


register(
    Exercise(
        "hunt_full_ub_input",
        reference=(6336, 5),
        judge=_judge_overflow,
        hints=[
            "Guessing will not work. Loop over every `values` and `slots`: 24,000 pairs.",
            "Keep the pairs for which `sum(kernel_buffers(...).values())` is above 253952.",
        ],
        explanation=(
            "The tiler rounds down to whole channels, which nearly always leaves room for what it "
            "forgot. This input leaves too little."
        ),
        mistakes={"A large channel is not enough: one fits, with room to spare.": (12000, 16)},
    )
)
register(
    Repair(
        "hunt_full_ub_fix",
        reference=channels_per_chunk,
        starter=_faulty_channels,
        cases=_budgets,
        judge=_judge_channels,
        hints=[
            "Count the vectors in `kernel_buffers`, and compare with `vectors`.",
            "How many of the kernel's buffers grow with `slots`?",
        ],
        explanation="The kernel keeps `slots` partial sums for dbias, and as many for dweight.",
        mistakes={
            "One channel fewer always fits, but it wastes UB on every input that was right.": (
                lambda *budget: _faulty_channels(*budget) - 1
            ),
            "A margin of 64 bytes covers one input. The shortfall grows with `slots`.": (
                lambda values, slots, ub_bytes: _faulty_channels(values, slots, ub_bytes - 64)
            ),
        },
    )
)
