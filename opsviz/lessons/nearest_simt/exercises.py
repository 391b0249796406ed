"""Lesson 08: what each thread of the nearest gradient does."""

import math
from collections.abc import Iterator

import numpy as np

from opsviz.exercises.attempt import Case
from opsviz.exercises.checker import Exercise, register
from opsviz.exercises.slips import edited


def box_addresses(item: int, image: int, dx_shape: tuple[int, ...], factor: int) -> list[int]:
    _, channels, height, width = dx_shape
    dy_height, dy_width = height * factor, width * factor
    c, rest = divmod(item, height * width)
    h, w = divmod(rest, width)
    plane = (image * channels + c) * dy_height * dy_width
    rows, columns = range(h * factor, (h + 1) * factor), range(w * factor, (w + 1) * factor)
    return [plane + row * dy_width + column for row in rows for column in columns]


SHORT_IMAGES = "image * channels", "image"
SQUARE_ROWS = "row * dy_width", "row * dy_height"


def _boxes(rng: np.random.Generator) -> Iterator[Case]:
    shapes = [(1, 1, 2, 2), (1, 1, 2, 3), (2, 2, 2, 2), (3, 2, 4, 3), (2, 5, 3, 7), (4, 3, 5, 2)]
    for place, shape in enumerate(shapes):
        items, factor = math.prod(shape[1:]), 2 + place // 4
        for item in (int(rng.integers(items)), items - 1):
            yield {"item": item, "image": shape[0] - 1, "dx_shape": shape, "factor": factor}
    yield {"item": 0, "image": 0, "dx_shape": (2, 2, 1, 3), "factor": 2}


register(
    Exercise(
        "nearest_box_addresses",
        reference=box_addresses,
        cases=_boxes,
        starter=edited(box_addresses, *SHORT_IMAGES, *SQUARE_ROWS),
        hints=[
            "What do the two shapes that work have in common? There are two things.",
            "How many values of `dy` lie between one row and the next?",
            "How many planes (one channel of one image) lie between one image and the next?",
        ],
        explanation=(
            "The next row is `dy_width` values further on, and the next image is `channels` planes "
            "further on. A square shape hides the first fault and a single image hides the second, "
            "so make every size in a test different."
        ),
        mistakes={
            "The rows are right now. But an image is `channels` planes long, not one.": (
                edited(box_addresses, *SHORT_IMAGES)
            ),
            "The images are right now. But a row is as long as `dy` is wide.": (
                edited(box_addresses, *SQUARE_ROWS)
            ),
        },
    )
)

register(
    Exercise(
        "nearest_busiest_core",
        reference=(1216, 4, 1728),
        parts=["the share", "`block_dim`", "the busiest core's load"],
        hints=[
            "The batch adds no items, so there are 3 × 40 × 40 of them.",
            "4,800 / 4 is 1,200, which is not a multiple of 32.",
            "Round 0 takes 4 × 1,024 items. How many are left, and which core is dealt to first?",
        ],
        explanation=(
            "There are 4,800 items. A quarter is 1,200, which rounds up to a share of 1,216, and "
            "that needs 4 cores. Round 0 takes 4,096 items. The other 704 all go to core 0, which "
            "has 1,024 + 704 = 1,728."
        ),
        mistakes={
            "The kernel never sees the share. It deals 1,024 items at a time.": (1216, 4, 1216),
            "The load is right. But the share is rounded up to a multiple of 32.": (1200, 4, 1728),
            "Core 0 does run a second round, but too few items are left to fill it.": (
                1216,
                4,
                2048,
            ),
            "The batch is a loop inside each thread. It adds no items.": (9600, 4, 10240),
            "That many values are written. But one item serves all 8 images.": (1216, 4, 13824),
        },
    )
)


def who_writes(cell: tuple[int, ...], dx_shape: tuple[int, ...], block_dim: int) -> tuple[int, ...]:
    _, c, h, w = cell
    _, _, height, width = dx_shape
    item = (c * height + h) * width + w
    turn, place = divmod(item, 1024 * block_dim)
    core, thread = divmod(place, 1024)
    return core, thread, turn


def _cells(rng: np.random.Generator) -> Iterator[Case]:
    yield {"cell": (0, 0, 1, 2), "dx_shape": (1, 1, 2, 3), "block_dim": 1}
    for shape, cores in [((1, 3, 20, 30), 2), ((4, 5, 30, 50), 3), ((9, 200, 28, 36), 64)]:
        for cell in [*rng.integers(shape, size=(3, 4)).tolist(), [side - 1 for side in shape]]:
            yield {"cell": tuple(cell), "dx_shape": shape, "block_dim": cores}
    for channel in (0, 1, 2):  # the first thread of a core, and of a round
        yield {"cell": (0, channel, 0, 0), "dx_shape": (2, 3, 32, 32), "block_dim": 2}


def _item(cell: tuple[int, ...], shape: tuple[int, ...]) -> int:
    return int(np.ravel_multi_index(cell[1:], shape[1:]))


def _numbered_across_cores(
    cell: tuple[int, ...], shape: tuple[int, ...], cores: int
) -> tuple[int, ...]:
    core, thread, turn = who_writes(cell, shape, cores)
    return core, core * 1024 + thread, turn


register(
    Exercise(
        "nearest_who_writes",
        reference=who_writes,
        cases=_cells,
        parts=["the core", "the thread", "the round"],
        hints=[
            "First turn `(c, h, w)` into the item: the reverse of the thread's two `divmod`s.",
            "One round takes `1024 * block_dim` items. Divide by that, then divide what is left.",
        ],
        explanation=(
            "The image plays no part. As the item's number rises, the thread changes fastest, "
            "then the core, then the round."
        ),
        mistakes={
            "The image number is in your item. One thread serves its pixel in every image.": (
                lambda cell, shape, cores: who_writes(
                    (0, cell[0] * shape[1] + cell[1], *cell[2:]), shape, cores
                )
            ),
            "Threads are numbered within their core, from 0 to 1,023.": _numbered_across_cores,
            "After the last core, the deal returns to core 0.": (
                lambda cell, shape, cores: (
                    _item(cell, shape) // 1024,
                    *who_writes(cell, shape, cores)[1:],
                )
            ),
            "A round gives 1,024 items to every core, so it is `1024 * block_dim` items long.": (
                lambda cell, shape, cores: (
                    *who_writes(cell, shape, cores)[:2],
                    _item(cell, shape) // 1024,
                )
            ),
        },
    )
)
