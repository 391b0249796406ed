"""Whether two results are the same, and if not, where they first differ."""

from collections.abc import Mapping, Set
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from opsviz import draw
from opsviz.arguments import SIZES, Brief
from opsviz.exercises.result import Miss
from opsviz.words import say

LONGEST_TEXT = 300


class _Shortened(Brief):
    """Looks at only the start of a huge answer."""

    def __init__(self) -> None:
        super().__init__()
        self.maxlist = self.maxtuple = self.maxset = self.maxdict = 40
        self.maxstring = self.maxother = LONGEST_TEXT
        self.maxlevel = 3

    def repr_dict(self, x: dict[Any, Any], level: int) -> str:
        """In the order written, where reprlib would sort."""
        pairs = islice(x.items(), self.maxdict if level else 0)
        texts = (f"{self.repr1(k, level - 1)}: {self.repr1(v, level - 1)}" for k, v in pairs)
        return "{" + ", ".join(texts) + "}"


def shown(value: Any) -> str:
    """A value as a learner would type it, shortened if it is long."""
    if isinstance(value, np.ndarray):
        # NumPy prints float16 from 1000 on with an exponent.
        exact = value.astype(float) if value.dtype.name in ("float16", "bfloat16") else value
        return np.array2string(
            exact, precision=4, separator=", ", threshold=80, suppress_small=True
        )
    if callable(value) and hasattr(value, "__name__"):
        return value.__name__
    with np.printoptions(legacy="1.25", threshold=80):
        text = _Shortened().repr(value)
    return text if len(text) <= LONGEST_TEXT else text[:LONGEST_TEXT] + " …"


def is_blank(answer: Any) -> bool:
    if isinstance(answer, Mapping):
        answer = list(answer.values())
    if isinstance(answer, tuple | list):
        return any(part is ... for part in answer)
    return answer is None or answer is ...


def difference(
    got: Any, right: Any, tolerance: float, where: str = "", name: str = ""
) -> Miss | None:
    """Lists, tuples, ranges and arrays are interchangeable, and so are 2 and 2.0.

    `name` is that of the array, if `got` is not a function's result.
    """
    place = (
        f"`{name}`"
        if name
        else say("Part {where} of the result", where=where)
        if where
        else say("The result")
    )
    plainly = Miss(
        say(
            "{place} is `{got}`; it should be `{right}`.",
            place=place,
            got=shown(got),
            right=shown(right),
        )
    )
    if isinstance(right, list) and right and all(isinstance(item, float) for item in right):
        right = np.array(right)
    if isinstance(right, Mapping):
        if not isinstance(got, Mapping) or got.keys() != right.keys():
            return plainly
        faults = (difference(got[k], right[k], tolerance, f"{where}[{k!r}]") for k in right)
        return next(filter(None, faults), None)
    if isinstance(right, str):
        same = isinstance(got, str) and got.strip().casefold() == right.casefold()
        return None if same else plainly
    if isinstance(right, Set):
        same = _is_sequence(got) or isinstance(got, Set)
        return None if same and len(got) == len(right) and all(v in right for v in got) else plainly
    if isinstance(right, tuple | list | range):
        if not _is_sequence(got) or len(got) != len(right):
            return plainly
        for index, pair in enumerate(zip(got, right, strict=True)):
            if fault := difference(pair[0], pair[1], tolerance, f"{where}[{index}]"):
                flat = all(isinstance(item, Real | str) for item in right)
                return (
                    Miss(
                        say(
                            "{sentence} They first differ at [{index}].",
                            sentence=plainly.sentence,
                            index=index,
                        )
                    )
                    if flat
                    else fault
                )
        return None
    if isinstance(right, Real | np.ndarray | np.generic):
        numbers = _numbers(got)
        if numbers is None:
            return plainly
        if np.asarray(right).ndim == 0:
            return None if numbers.ndim == 0 and _close(numbers, right, tolerance) else plainly
        return _array_difference(numbers, np.asarray(right), tolerance, place)
    return None if type(got) is type(right) and got == right else plainly


def _is_sequence(value: Any) -> bool:
    return isinstance(value, tuple | list | range) or (
        isinstance(value, np.ndarray) and value.ndim > 0
    )


def _numbers(value: Any) -> np.ndarray | None:
    try:
        array = np.asarray(value)
    except ValueError:
        return None
    if array.dtype.kind in "biuf" or array.dtype.name in SIZES:
        return array
    return array if all(isinstance(item, Real) for item in array.flat) else None


def _close(got: np.ndarray, right: Any, tolerance: float) -> np.ndarray:
    """Whole numbers must match exactly, however large they are."""
    expected = np.asarray(right)
    if expected.dtype.kind in "biuO":
        return np.asarray(got.astype(object) == expected.astype(object), bool)
    return np.isclose(got.astype(float), expected.astype(float), tolerance, tolerance, True)


def _array_difference(
    got: np.ndarray, right: np.ndarray, tolerance: float, place: str
) -> Miss | None:
    if got.shape != right.shape:
        return Miss(
            say(
                "{place} has shape {shape}; it should be {right_shape}.",
                place=place,
                shape=got.shape,
                right_shape=right.shape,
            )
        )
    wrong = ~_close(got, right, tolerance)
    if not wrong.any():
        return None
    first = tuple(np.argwhere(wrong)[0].tolist())
    sentence = say(
        "{place} has {got:.7g} at {first}; it should be {right:.7g}. Wrong values: {wrong} of "
        "{size}.",
        place=place,
        got=got[first],
        first=list(first),
        right=right[first],
        wrong=wrong.sum(),
        size=wrong.size,
    )
    return Miss(sentence, _side_by_side(got, right, wrong, sentence))


def _side_by_side(got: np.ndarray, right: np.ndarray, wrong: np.ndarray, alt: str) -> draw.Picture:
    got, right, wrong = (np.atleast_1d(array.squeeze()) for array in (got, right, wrong))
    while wrong.ndim > 2:
        plane = np.argwhere(wrong)[0][0]
        got, right, wrong = got[plane], right[plane], wrong[plane]
    fit = (draw.PAGE_WIDTH - 60 if wrong.ndim == 1 else draw.PAGE_WIDTH / 2 - 60, 300)
    yours = draw.grid(
        got, title=say("yours (wrong cells framed)"), fit=fit, colour=draw.palette.NEUTRAL
    )
    if yours.rows * yours.columns == wrong.size:
        for row, column in np.argwhere(np.atleast_2d(wrong)).tolist():
            yours.frame(row, column, draw.palette.BAD)
    wanted = draw.grid(right, title=say("right"), fit=fit, colour=draw.palette.GOOD)
    return draw.Picture((draw.column if wrong.ndim == 1 else draw.row)(yours, wanted), alt)
