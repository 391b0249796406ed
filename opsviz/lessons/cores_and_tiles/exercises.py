"""Lesson 02: sharing work between cores, and sizing a tile."""

from collections.abc import Callable, Iterator

import numpy as np

from opsviz.exercises.attempt import Case
from opsviz.exercises.checker import Exercise, register
from opsviz.exercises.slips import edited
from opsviz.tiling.splits import equal_shares

register(
    Exercise(
        "equal_shares_by_hand",
        reference=(4, 13, 2),
        parts=["the share", "`block_dim`", "the tail"],
        hints=[
            "Would a share of 3 be enough for 50 items on 16 cores?",
            "Hand out whole shares until fewer items than a share are left. Those are the tail, "
            "and they need a core too.",
        ],
        explanation=(
            "The share is 50 / 16 rounded up, which is 4. Twelve cores take 48 items, and a "
            "thirteenth takes the tail of 2. Three cores are never started."
        ),
        mistakes={
            "The items run out early, and `block_dim` counts only cores with work.": (4, 16, 2),
            "Sixteen shares of 3 leave 2 items with no core. Round the share up.": (3, 16, 2),
            "Thirteen whole shares would be 52 items. The last core takes fewer.": (4, 13, 4),
            "The core that takes the tail is started too.": (4, 12, 2),
            "The share is rounded up, so the tail is never longer than a share.": (3, 16, 5),
            "With a share of 3, you need more cores than the chip has.": (3, 17, 2),
        },
    )
)


def my_items(items: int, cores: int, core: int) -> tuple[int, int]:
    small, big_cores = divmod(items, cores)
    start = core * small + min(core, big_cores)
    return start, start + small + (core < big_cores)


def _cores(rng: np.random.Generator) -> Iterator[Case]:
    sizes = [(6, 3), (5, 3), (9, 4), (10, 4), (3, 5), (7, 1), (0, 2)]
    for items, cores in [*sizes, *rng.integers((20, 2), (200, 9), (4, 2)).tolist()]:
        for core in range(cores):
            yield {"items": items, "cores": cores, "core": core}


def _after(extras: Callable[[int, int], int]) -> Callable[..., tuple[int, int]]:
    """A core of the right load, which believes that `extras(core, big_cores)` lie before it."""

    def piece(items: int, cores: int, core: int) -> tuple[int, int]:
        start, stop = my_items(items, cores, core)
        shift = extras(core, items % cores) - min(core, items % cores)
        return start + shift, stop + shift

    return piece


def _as_if_all_alike(items: int, cores: int, core: int) -> tuple[int, int]:
    load = len(range(*my_items(items, cores, core)))
    return core * load, (core + 1) * load


def _equal_share(items: int, cores: int, core: int) -> tuple[int, int]:
    piece = equal_shares(items, cores).piece(core)
    return piece.start, piece.stop


register(
    Exercise(
        "big_and_small_range",
        reference=my_items,
        cases=_cores,
        hints=[
            "`start` is the sum of the loads of all earlier cores.",
            "Every earlier core took `small` items, and the big ones among them took one more.",
            "Of the `core` earlier cores, `min(core, big_cores)` are big.",
        ],
        explanation=(
            "Each earlier core took `small` items, and `min(core, big_cores)` of them took one "
            "more. So a core can find its place from three numbers, without asking any other core."
        ),
        mistakes={
            "The load is right, but the start forgets the extra items of earlier big cores.": (
                _after(lambda core, big_cores: 0)
            ),
            "`core * load` is the start only if all earlier cores have the same load.": (
                _as_if_all_alike
            ),
            "The start treats every earlier core as big. Only the first few are.": (
                _after(lambda core, big_cores: core)
            ),
            "The start counts all big cores, even those that do not come before this one.": (
                _after(lambda core, big_cores: big_cores)
            ),
            "`stop` is excluded: it is one more than the core's last item.": (
                lambda *split: np.subtract(my_items(*split), (0, 1))
            ),
            "These are the right items. Return just the pair `(start, stop)`.": (
                lambda *split: range(*my_items(*split))
            ),
            "These are equal shares with a tail. Here, loads may differ by 1 at most.": (
                _equal_share
            ),
        },
    )
)


def largest_tile(ub_bytes: int, buffers: int, element_bytes: int) -> int:
    room_bytes = ub_bytes // buffers
    blocks = room_bytes // 32
    return blocks * (32 // element_bytes)


ROUNDS_UP = "room_bytes // 32", "-(-room_bytes // 32)"
ONLY_FLOAT32 = "(32 // element_bytes)", "8"


def _memories(rng: np.random.Generator) -> Iterator[Case]:
    chosen = [
        (256, 2, 4),
        (160, 2, 4),
        (256, 2, 2),
        (320, 3, 4),
        (191, 2, 4),
        (352, 3, 2),
        (512, 5, 1),
        (64, 3, 4),
    ]
    drawn = [
        (32 * int(rng.integers(50, 8000)), buffers, 2 + buffers % 2 * 2) for buffers in range(1, 7)
    ]
    for ub_bytes, buffers, element_bytes in chosen + drawn:
        yield {"ub_bytes": ub_bytes, "buffers": buffers, "element_bytes": element_bytes}


register(
    Exercise(
        "largest_tile_in_ub",
        reference=largest_tile,
        cases=_memories,
        starter=edited(largest_tile, *ROUNDS_UP, *ONLY_FLOAT32),
        hints=[
            "Take the tile from the failing case. How many bytes do its buffers need?",
            "We round up to find how many blocks some data needs. Is that the question here?",
            "One of the three arguments is never used.",
        ],
        explanation=(
            "What data *needs* is rounded up, but what a memory *offers* is rounded down: a part "
            "of a block is of no use. And a block holds `32 // element_bytes` elements, which is "
            "8 only for a 4-byte type."
        ),
        mistakes={
            "The tile fits now. But a block holds 8 elements only if each has 4 bytes.": (
                edited(largest_tile, *ONLY_FLOAT32)
            ),
            "Every dtype is handled now. But rounding the room up makes the tile overflow UB.": (
                edited(largest_tile, *ROUNDS_UP)
            ),
            "That is the size of one buffer in bytes. Return its number of elements.": (
                lambda ub_bytes, buffers, element_bytes: largest_tile(ub_bytes, buffers, 1)
            ),
            "The elements would fit, but each buffer is then rounded up to whole blocks.": (
                lambda ub_bytes, buffers, element_bytes: ub_bytes // buffers // element_bytes
            ),
        },
    )
)
