"""Lesson 05: the gradient of average pooling."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from opsviz.exercises.attempt import Case
from opsviz.exercises.checker import Exercise, register
from opsviz.exercises.compare import shown
from opsviz.exercises.result import Miss
from opsviz.ops import Windows
from opsviz.words import say

register(
    Exercise(
        "pool_grad_by_hand",
        reference=(3, 7, 4, 13, 9),
        parts=[f"dx[{i}]" for i in range(5)],
        hints=[
            "The windows start at cells -1, 1 and 3. Which real cells does each hold?",
            "Their divisors are 2, 3 and 2. Write each part under its cells, then add.",
        ],
        explanation=(
            "The windows hold cells 0 and 1, cells 1 to 3, and cells 3 and 4. Their parts are "
            "6/2 = 3, 12/3 = 4 and 18/2 = 9. Cells 1 and 3 each lie in two windows. The total is "
            "36, as in dy."
        ),
        mistakes={
            "Every window was divided by 3, but the outer two hold padding.": (2, 6, 4, 10, 6),
            "Where two windows overlap, their parts add up.": (3, 4, 4, 9, 9),
            "A window divides its dy. It does not give all of it to each cell.": (
                (6, 18, 12, 30, 18)
            ),
        },
    )
)


def windows_touching(low: int, high: int, windows: Windows) -> tuple[int, int]:
    before = windows.pads[0]
    first = max(0, (low + before - windows.size) // windows.stride + 1)
    end = min(windows.count, (high + before) // windows.stride + 1)
    return first, end


def _runs(rng: np.random.Generator) -> Iterator[Case]:
    yield {"low": 2, "high": 3, "windows": Windows(7, 3, 1, "SAME")}
    for windows in (
        Windows(7, 3, 1, "SAME"),
        Windows(8, 3, 2),
        Windows(9, 1, 3),
        Windows(11, 5, 2, "SAME"),
        Windows(14, 4, 3, "SAME"),
        Windows(8, 4, 1, "SAME"),
        Windows(10, 3, 2, "SAME"),
    ):
        last = windows.length - 1
        drawn = np.sort(rng.integers(0, windows.length, (3, 2))).tolist()
        for low, high in [(0, 1), (1, 2), (last, last), *drawn]:
            yield {"low": low, "high": high, "windows": windows}


def _judge_run(answer: Any, low: int, high: int, windows: Windows) -> Miss | None:
    """Any pair with end <= first says "no window". A range, or floats from np.floor, will do."""
    first, end = (answer.start, answer.stop) if isinstance(answer, range) else answer
    if first % 1 or end % 1:
        return Miss(
            say("`{answer}` must be two whole numbers. Round down with `//`.", answer=shown(answer))
        )
    first, end = int(first), int(end)
    right = windows.touching(range(low, high + 1))
    if range(first, end) == right:
        return None
    return Miss(
        say(
            "`{answer}` means the windows {meant}; the cells lie in {right}.",
            answer=shown(answer),
            meant=shown(list(range(first, end)[:30])),
            right=list(right),
        )
    )


def _unclipped(low: int, high: int, windows: Windows) -> tuple[int, int]:
    before, stride = windows.pads[0], windows.stride
    return (low + before - windows.size) // stride + 1, (high + before) // stride + 1


def _far_padding(low: int, high: int, windows: Windows) -> tuple[int, int]:
    odd_cell = windows.pads[1] - windows.pads[0]
    return windows_touching(low + odd_cell, high + odd_cell, windows)


def _without_padding(low: int, high: int, windows: Windows) -> tuple[int, int]:
    return windows_touching(low - windows.pads[0], high - windows.pads[0], windows)


register(
    Exercise(
        "windows_touching",
        reference=windows_touching,
        cases=_runs,
        judge=_judge_run,
        hints=[
            "A window misses the run if it ends before `low`, or starts after `high`.",
            "So one of the two formulas needs `low`, and the other needs `high`.",
        ],
        explanation=(
            "The first window to touch the run is the first that touches `low`. The last is the "
            "last that starts at or before `high`. If the run lies in a gap, `end` is not above "
            "`first`, and the range is empty."
        ),
        mistakes={
            "These windows hold all of the run. We want those that hold any of it.": (
                lambda low, high, windows: windows_touching(high, low, windows)
            ),
            "Near a border, the formulas name windows that do not exist. Clip them.": _unclipped,
            "`first` is clipped at 0. Clip `end` at the count, too.": (
                lambda *run: (windows_touching(*run)[0], _unclipped(*run)[1])
            ),
            "`end` is clipped at the count. Clip `first` at 0, too.": (
                lambda *run: (_unclipped(*run)[0], windows_touching(*run)[1])
            ),
            "That is the last window. As in `range`, `end` is one past it.": (
                lambda *run: (windows_touching(*run)[0], windows_touching(*run)[1] - 1)
            ),
            "The padding in front moves every window. Add `windows.pads[0]`.": _without_padding,
            "That is the padding at the end. Only `pads[0]`, in front, moves the windows.": (
                _far_padding
            ),
            "`high` belongs to the run, and its windows count too.": (
                lambda low, high, windows: windows_touching(low, high - 1, windows)
            ),
        },
    )
)


def image_grad(dy: np.ndarray, rows: Windows, columns: Windows) -> np.ndarray:
    dx = np.zeros((rows.length, columns.length))
    for row, column in np.ndindex(dy.shape):
        down, across = rows.cells(row), columns.cells(column)
        part = dy[row, column] / (len(down) * len(across))
        dx[np.ix_(down, across)] += part
    return dx


def _faulty_grad(adds: bool, divisor: Callable[[int, int, int], int]) -> Callable[..., np.ndarray]:
    """`divisor` is given a window's real height, its real width and its full area."""

    def grad(dy: np.ndarray, rows: Windows, columns: Windows) -> np.ndarray:
        dx, area = np.zeros((rows.length, columns.length)), rows.size * columns.size
        for (row, column), value in np.ndenumerate(dy):
            box = np.ix_(rows.cells(row), columns.cells(column))
            dx[box] = dx[box] * adds + value / divisor(box[0].size, box[1].size, area)
        return dx

    return grad


def _images(rng: np.random.Generator) -> Iterator[Case]:
    for down, across, padding in [
        ((3, 2, 1), (3, 2, 1), "VALID"),
        ((3, 2, 2), (4, 2, 2), "SAME"),
        ((5, 2, 2), (7, 3, 2), "VALID"),
        ((5, 3, 2), (6, 4, 1), "SAME"),
        ((4, 1, 3), (3, 7, 1), "SAME"),
    ]:
        rows, columns = Windows(*down, padding), Windows(*across, padding)
        dy = 12.0 * rng.integers(1, 9, (rows.count, columns.count))
        yield {"dy": dy, "rows": rows, "columns": columns}
    axis = Windows(3, 2, 1)
    yield {"dy": np.array([[-6.0, 0], [3, -1]]), "rows": axis, "columns": axis}


register(
    Exercise(
        "pool_image_grad",
        reference=image_grad,
        cases=_images,
        starter=_faulty_grad(False, lambda height, width, area: height**2),
        hints=[
            "In the test that passed, no two windows overlap. What happens here if they do?",
            "In that test every window is also square. Is a window on the border always square?",
        ],
        explanation=(
            "Parts must be added, because windows can overlap. And a window's divisor is its real "
            "rows times its real columns: even a square window is not square once the border has "
            "cut it."
        ),
        mistakes={
            "The parts add up now. But not every window has as many columns as rows.": (
                _faulty_grad(True, lambda height, width, area: height**2)
            ),
            "The divisor is right now. But a later window overwrites an earlier one's part.": (
                _faulty_grad(False, lambda height, width, area: height * width)
            ),
            "This divisor counts padding. Count the real cells only.": (
                _faulty_grad(True, lambda height, width, area: area)
            ),
        },
    )
)
