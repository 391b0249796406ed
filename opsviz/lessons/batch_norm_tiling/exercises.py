"""Lesson 12: splitting batch norm's gradient."""

from collections.abc import Callable, Iterator

import numpy as np

from opsviz.exercises.attempt import Case
from opsviz.exercises.checker import Exercise, register
from opsviz.tiling.splits import round_up


def line_from_shares(dy: np.ndarray, x_hat: np.ndarray, share: int) -> np.ndarray:
    table = []
    for start in range(0, len(dy), share):
        rows = slice(start, start + share)
        table.append([dy[rows].sum(), (dy[rows] * x_hat[rows]).sum()])
    return np.sum(table, axis=0) / dy.size


def _faulty_line(
    part: Callable[..., float], divisor: Callable[[np.ndarray, int], int]
) -> Callable[..., np.ndarray]:
    def line(dy: np.ndarray, x_hat: np.ndarray, share: int) -> np.ndarray:
        edges = range(share, len(dy), share)
        totals = [sum(map(part, np.split(terms, edges))) for terms in (dy, dy * x_hat)]
        return np.array(totals) / divisor(dy, len(edges) + 1)

    return line


def _shared_channels(rng: np.random.Generator) -> Iterator[Case]:
    for rows, run, share in [(4, 1, 2), (3, 1, 2), (4, 2, 2), (5, 3, 2), (3, 2, 4), (19, 4, 3)]:
        x = rng.normal(size=(rows, run))
        dy = rng.integers(-9, 10, x.shape).astype(float)
        yield {"dy": dy, "x_hat": (x - x.mean()) / x.std(), "share": share}
    dy, x_hat = np.array([[2, 0, -5, -2, -6], [-1.5, -0.5, 0, 0.5, 1.5]])
    yield {"dy": dy[:, None], "x_hat": x_hat[:, None], "share": 2}


register(
    Exercise(
        "mean_of_core_means",
        reference=line_from_shares,
        cases=_shared_channels,
        starter=_faulty_line(np.mean, lambda dy, cores: cores),
        hints=[
            "In the failing case, how many rows does each core have? How much does each row count?",
            "Sums can be added whatever their sizes. Divide only once, at the end.",
        ],
        explanation=(
            "A mean of means gives every core the same vote, so a row on the core with the tail "
            "counts for more than the others. Publish sums, and divide their total by M."
        ),
        mistakes={
            "The table holds sums now, but their total is divided by the number of cores, not M.": (
                _faulty_line(np.sum, lambda dy, cores: cores)
            ),
            "M is R1 × R0, which is `dy.size`. `len(dy)` is only R1.": (
                _faulty_line(np.sum, lambda dy, cores: len(dy))
            ),
            "Those are dβ and dγ themselves. Divide them by M.": (
                _faulty_line(np.sum, lambda dy, cores: 1)
            ),
        },
    )
)

register(
    Exercise(
        "batch_norm_core_counts",
        reference=(50, 20, 8, 12),
        parts=["the first count", "the second count", "the third count", "the fourth count"],
        hints=[
            "Test the three conditions for splitting R on each shape. If one fails, each "
            "core takes whole channels.",
            "When 100 rows are split, a share is ⌈100 / 64⌉ rows. How many such shares are there?",
        ],
        explanation=(
            "The first splits its rows: shares of 2 rows make 50 cores. The second has more than "
            "16 channels, the third has fewer than 64 rows, and the fourth has channels of only "
            "5 × 25,600 = 128,000 bytes. So these three use one core a channel."
        ),
        mistakes={
            "The first shape does split its rows, but equal shares of 2 rows run out early.": (
                (64, 20, 8, 12)
            ),
            "Rows are split only if the channels would use at most a quarter of the cores.": (
                (50, 50, 8, 12)
            ),
            "Rows are split only if there are at least as many rows as cores.": (50, 20, 48, 12),
            "The first shape meets all three conditions, so its rows are split.": (8, 20, 8, 12),
            "Rows are split only if a channel, at 5 bytes a value, would fill UB.": (50, 20, 8, 50),
        },
    )
)


def chunk_shape(share: int, run: int, room: int) -> tuple[int, int]:
    blocks = room // 8
    along = min(blocks, -(-run // 8))
    return min(blocks // along, share), along * 8


def _rooms(rng: np.random.Generator) -> Iterator[Case]:
    chosen = [(3, 16, 32), (3, 100, 296), (5, 500, 296), (2, 8, 296), (4, 50, 45), (9, 9, 50)]
    for share, run, room in [*chosen, *rng.integers((1, 2, 8), (9, 200, 600), (12, 3)).tolist()]:
        yield {"share": share, "run": run, "room": room}


register(
    Exercise(
        "batch_norm_chunk",
        reference=chunk_shape,
        cases=_rooms,
        hints=[
            "Count in blocks. The room holds `room // 8` of them, and a run needs `-(-run // 8)`.",
            "A run gets what it needs or all there is, whichever is less. Then see how many such "
            "runs fit, and remember that the core has only `share` rows.",
        ],
        explanation=(
            "The room is rounded down to blocks and the run is rounded up. If a run does not fit, "
            "it takes all the room and the chunk has one row. Upstream cuts the tiles of stage 2 "
            "by the same rule, with a different room."
        ),
        mistakes={
            "In UB a run fills whole blocks, so its length must be a multiple of 8.": (
                lambda share, run, room: (min(room // min(run, room), share), min(run, room))
            ),
            "The numbers are right, but the rows come first: `(rows, length)`.": (
                lambda share, run, room: chunk_shape(share, run, room)[::-1]
            ),
            "The room must be rounded down to whole blocks, too.": (
                lambda share, run, room: (
                    (1, room) if round_up(run, 8) > room else chunk_shape(share, run, room)
                )
            ),
            "The chunk has more rows than the core owns.": (
                lambda share, run, room: chunk_shape(room, run, room)
            ),
            "A run that is longer than the room must be cut to fit it.": (
                lambda share, run, room: chunk_shape(share, run, max(room, run + 7))
            ),
        },
    )
)
