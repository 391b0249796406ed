"""Lesson 15: owning inputs and owning outputs."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from opsviz.exercises.attempt import Case
from opsviz.exercises.checker import Exercise, register
from opsviz.exercises.slips import edited


def contested(index: np.ndarray, loads: list[int]) -> set[int]:
    core_of = np.repeat(np.arange(len(loads)), loads)
    return {int(bucket) for bucket in index if len(set(core_of[index == bucket])) > 1}


def _runs(rng: np.random.Generator) -> Iterator[Case]:
    yield {"index": np.array([0, 0, 1, 1, 2]), "loads": [3, 2]}
    yield {"index": np.array([3, 1, 0, 0, 2, 2, 3]), "loads": [3, 2, 2]}
    yield {"index": np.array([1, 1, 0]), "loads": [3]}
    yield {"index": np.array([0, 1, 2, 0]), "loads": [2, 2]}
    for loads, buckets in [([4, 3, 3], 6), ([5, 5, 4, 4], 12), ([4, 4, 4], 3), ([6, 6, 5, 5], 20)]:
        index = rng.integers(0, buckets, sum(loads))
        yield from ({"index": order, "loads": loads} for order in (index, np.sort(index)))


def _named_by_each(index: np.ndarray, loads: list[int]) -> list[set[int]]:
    return [set(run.tolist()) for run in np.split(index, np.cumsum(loads)[:-1])]


def _neighbours_only(index: np.ndarray, loads: list[int]) -> set[int]:
    return {
        bucket for one, other in pairwise(_named_by_each(index, loads)) for bucket in one & other
    }


def _same_step_only(index: np.ndarray, loads: list[int]) -> set[int]:
    steps = np.concatenate([np.arange(load) for load in loads])
    return {int(b) for b in index if len(set(steps[index == b])) < np.sum(index == b)}


register(
    Exercise(
        "contested_buckets",
        reference=contested,
        cases=_runs,
        hints=[
            "First find the core of each line. `np.repeat` can do it, or a running start.",
            "For each bucket, collect the cores that name it in a set. How large must that set be?",
        ],
        explanation=(
            "Repeats within one core are harmless, because that core makes them one after another. "
            "Only a bucket with two different cores can lose an add. Finding those buckets needs "
            "the values of the index, which the tiler never sees: so every add is atomic."
        ),
        mistakes={
            "A bucket that one core names twice is safe. Count cores, not lines.": (
                lambda index, loads: set(np.flatnonzero(np.bincount(index) > 1).tolist())
            ),
            "Any two cores can collide, not only neighbours.": _neighbours_only,
            "Two cores are enough to lose an add. The bucket need not be named by all of them.": (
                lambda index, loads: set.intersection(*_named_by_each(index, loads))
            ),
            "Real cores do not keep in step. Any line of one core can hit any line of another.": (
                _same_step_only
            ),
        },
    )
)

register(
    Exercise(
        "scatter_reads",
        reference=(30, 30_000),
        parts=["the number of cores", "the number of reads"],
        hints=[
            "How many cores may each head have? How many buckets does each of them then take?",
            "With that many buckets to a core, how many cores does a head really need?",
            "A core reads every index of its own head, and none of the other heads.",
        ],
        explanation=(
            "A head may have `48 // 3 = 16` cores. Equal shares of 20 buckets are then 2 each, so "
            "10 cores are enough. That is 30 cores, and each reads its head's 1,000 indices."
        ),
        mistakes={
            "These are equal shares, rounded up. Some of a head's 16 cores get nothing.": (
                (48, 48_000)
            ),
            "That reads each index once. A core cannot know which are its own until it looks.": (
                (30, 3000)
            ),
            "A core reads the indices of its own head only.": (30, 90_000),
            "That is right for one head. There are three.": (10, 10_000),
            "The chip has only 48 cores, so some must take more than one bucket.": (60, 60_000),
            "Whole heads go to single cores only when there are more heads than cores.": (3, 3000),
        },
    )
)


def window_sums(
    x: np.ndarray, index: np.ndarray, out: np.ndarray, first: int, size: int
) -> np.ndarray:
    sums = out[first : first + size].copy()
    for value, bucket in zip(x, index, strict=True):
        slot = bucket - first
        if 0 <= slot < size:
            sums[slot] += value
    return sums


FROM_ZERO = "out[first : first + size].copy()", "np.zeros(size)"
ONE_END = "0 <= slot", "slot"


def _ranges(rng: np.random.Generator) -> Iterator[Case]:
    small = {"x": np.array([1.0, 2, 4, 8]), "index": np.array([2, 1, 3, 2])}
    yield small | {"out": np.array([10.0, 20, 30, 40]), "first": 2, "size": 2}
    signed = {"x": np.array([-1.0, 2, 0, -8]), "index": small["index"]}
    yield signed | {"out": np.array([10.0, -20, 0, -40]), "first": 2, "size": 2}
    for length, buckets, first, size in [(6, 5, 0, 3), (9, 7, 2, 3), (12, 10, 9, 1), (20, 9, 3, 4)]:
        x, out = (rng.integers(-30, 30, n).astype(float) for n in (length, buckets))
        index = rng.permutation(length) % buckets
        yield {"x": x, "index": index, "out": out, "first": first, "size": size}


register(
    Exercise(
        "bucket_window",
        reference=window_sums,
        cases=_ranges,
        starter=edited(window_sums, *FROM_ZERO, *ONE_END),
        hints=[
            "In the worked case, which slot does bucket 1 get? Whose bucket is it?",
            "This core's result will overwrite its part of `out`. What must it hold before the "
            "first add?",
        ],
        explanation=(
            "A bucket before the range has a negative slot, so the test needs both ends. And an "
            "owner overwrites its buckets in GM instead of adding to them, so it must load their "
            "old values first. Upstream's kernel does both."
        ),
        mistakes={
            "`out` is kept now. But buckets before the range still get in.": (
                edited(window_sums, *ONE_END)
            ),
            "The test is right now. But the old values of `out` are lost.": (
                edited(window_sums, *FROM_ZERO)
            ),
            "The range starts at bucket `first`, so its old values start there too.": (
                lambda x, index, out, first, size: window_sums(x, index - first, out, 0, size)
            ),
        },
    )
)
