"""Lesson 01: where pooling windows go."""

from collections.abc import Callable, Iterator

import numpy as np

from opsviz.exercises.attempt import Case
from opsviz.exercises.checker import Exercise, register
from opsviz.ops import Windows

register(
    Exercise(
        "valid_tail",
        reference=(4, 2),
        parts=["the windows", "the dropped cells"],
        hints=[
            "Write down where the windows start: 0, 3, 6, ... Stop when one would pass the end.",
            "The last window starts at cell 9. Where does it end, and where does the row end?",
        ],
        explanation=(
            "Windows start at 0, 3, 6 and 9, which is `(15 - 4) // 3 + 1 = 4` of them. "
            "The last one ends at cell 12, so cells 13 and 14 are dropped."
        ),
        mistakes={
            "A window at cell 12 would need cells 12 to 15, and the row ends at 14.": (5, 0),
            "The last window starts at 9 and is 4 cells long, so it does read cell 12.": (4, 3),
            "`(15 - 4) // 3` counts the moves. The first window needs no move.": (3, 5),
            "Two cells are dropped. But the count needs 1 more, for the first window.": (
                3,
                2,
            ),
        },
    )
)


def same_pads(length: int, size: int, stride: int) -> tuple[int, int]:
    count = -(-length // stride)
    total = max(0, (count - 1) * stride + size - length)
    return total // 2, total - total // 2


def _axes(rng: np.random.Generator) -> Iterator[Case]:
    chosen = [(3, 3, 1), (4, 3, 2), (5, 3, 2), (6, 1, 3), (3, 7, 1), (8, 4, 1)]
    for length, size, stride in [*chosen, *rng.integers(1, (30, 8, 6), (14, 3)).tolist()]:
        yield {"length": length, "size": size, "stride": stride}


def _unclamped(length: int, size: int, stride: int) -> tuple[int, int]:
    total = (-(-length // stride) - 1) * stride + size - length
    return total // 2, total - total // 2


register(
    Exercise(
        "same_pads",
        reference=same_pads,
        cases=_axes,
        hints=[
            "First find the number of windows, then where the last one ends.",
            "The windows span `(count - 1) * stride + size` cells. The excess over `length` is "
            "padding.",
            "With a stride longer than the window, that excess can be negative. Padding cannot.",
        ],
        explanation=(
            "The padding is whatever the windows span beyond the real cells, and never less than "
            "0. Halving with `//` rounds down, which leaves an odd cell for the end."
        ),
        mistakes={
            "The odd cell is at the front. SAME puts it at the end.": (
                lambda *axis: same_pads(*axis)[::-1]
            ),
            "Both sides are equal, so an odd cell is lost.": (
                lambda *axis: (same_pads(*axis)[0],) * 2
            ),
            "The total is `size - 1` only at stride 1. It depends on where the last window ends.": (
                lambda length, size, stride: ((size - 1) // 2, size // 2)
            ),
            "The total is `size - stride` only if the stride divides the length.": (
                lambda length, size, stride: same_pads(stride, size, stride)
            ),
            "Padding comes in whole cells. Halve with `//`, and put the rest after the row.": (
                lambda *axis: (sum(same_pads(*axis)) / 2,) * 2
            ),
            "Windows can end before the row does. The total is then 0, not negative.": _unclamped,
        },
    )
)


def pool_same(x: np.ndarray, size: int, stride: int, before: int) -> list[float]:
    y = []
    for start in range(-before, len(x) - before, stride):
        cells = x[max(start, 0) : start + size]
        y.append(sum(cells) / len(cells))
    return y


def _faulty_pool(clip: bool, count: bool) -> Callable[..., list[float]]:
    def pool(x: np.ndarray, size: int, stride: int, before: int) -> list[float]:
        starts = range(-before, len(x) - before, stride)
        windows = [x[max(start, 0) if clip else start : start + size] for start in starts]
        return [sum(cells) / (len(cells) if count else size) for cells in windows]

    return pool


def _pushed_inside(x: np.ndarray, size: int, stride: int, before: int) -> list[float]:
    starts = np.arange(-before, len(x) - before, stride).clip(0)
    return [x[start : start + size].mean() for start in starts]


def _zeros_not_counted(x: np.ndarray, size: int, stride: int, before: int) -> list[float]:
    windows = [x[max(at, 0) : at + size] for at in range(-before, len(x) - before, stride)]
    return [cells.sum() / max(1, np.count_nonzero(cells)) for cells in windows]


def _rows(rng: np.random.Generator) -> Iterator[Case]:
    for length, size, stride in [(4, 3, 1), (4, 2, 2), (5, 2, 2), (7, 5, 2), (3, 7, 1), (11, 4, 3)]:
        before = Windows(length, size, stride, "SAME").pads[0]
        x = 6.0 * (rng.permutation(length) - length // 5)  # 0 and negative values must count too
        yield {"x": x, "size": size, "stride": stride, "before": before}


register(
    Exercise(
        "pool_same",
        reference=pool_same,
        cases=_rows,
        starter=_faulty_pool(clip=False, count=False),
        hints=[
            "Print `cells` for each window of the failing case. Are they the cells you expected?",
            "What does a slice do with a negative start?",
            "The second fault shows in the last window. How many real cells does it hold?",
        ],
        explanation=(
            "Python reads a negative start as a position from the end, so the start must be "
            "clipped to 0. (The stop clips itself.) And the divisor is the number of real cells, "
            "not the window's size."
        ),
        mistakes={
            "The slices are right now. But the border windows still count their padding.": (
                _faulty_pool(clip=True, count=False)
            ),
            "The divisor is right now. But a negative start counts from the end of `x`.": (
                _faulty_pool(clip=False, count=True)
            ),
            "A real cell may hold 0, and it still counts in the divisor.": _zeros_not_counted,
            "The whole window has moved right. Clip its start, but leave its end where it was.": (
                _pushed_inside
            ),
        },
    )
)
