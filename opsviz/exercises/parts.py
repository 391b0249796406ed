"""Says which part of a value is wrong, without saying what it should be."""

from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any

import numpy as np

from opsviz.exercises.compare import difference, shown
from opsviz.words import counted, say

DEEPEST = 4


def as_tuples(value: Any, depth: int = DEEPEST) -> Any:
    """Lists, tuples and arrays are alike."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple) and depth:
        return tuple(as_tuples(item, depth - 1) for item in value)
    return value


def wrong_parts(got: Any, right: Any, names: Sequence[str], tolerance: float) -> str:
    """Both values have been through `as_tuples`. `names` are those of the outermost parts."""
    if not isinstance(right, tuple) or not isinstance(got, tuple) or len(got) != len(right):
        order = say(" In order: {listed}.", listed=say(", ").join(names)) if names else ""
        return " ".join(_faults(got, right, say("your answer"), tolerance)) + order
    labels = names or [say("value [{index}]", index=index) for index in range(len(right))]
    faults, good = [], []
    for mine, wanted, label in zip(got, right, labels, strict=True):
        found = list(_faults(mine, wanted, label, tolerance))
        faults += found
        good += [] if found else [label]
    return " ".join(faults + [say("Right: {listed}.", listed=say(", ").join(good))] * bool(good))


def _faults(got: Any, right: Any, label: str, tolerance: float) -> Iterator[str]:
    if not difference(got, right, tolerance):
        return
    if not isinstance(right, tuple):
        if isinstance(right, Real) and not isinstance(got, Real):
            yield say(
                "Wrong: {label} should be one number, not `{got}`.", label=label, got=shown(got)
            )
        elif isinstance(right, Real) and (got < right or got > right):
            yield say(
                "Wrong: {label}, `{got}`, is too small."
                if got < right
                else "Wrong: {label}, `{got}`, is too large.",
                label=label,
                got=shown(got),
            )
        else:
            yield say("Wrong: {label}, `{got}`.", label=label, got=shown(got))
    elif not isinstance(got, tuple):
        yield say(
            "Wrong: {label} should hold {values}, not be `{got}`.",
            label=label,
            values=counted(len(right), "value"),
            got=shown(got),
        )
    elif len(got) != len(right):
        yield say(
            "Wrong: {label} should hold {values}, not {count:,}.",
            label=label,
            values=counted(len(right), "value"),
            count=len(got),
        )
    else:
        for index, (mine, wanted) in enumerate(zip(got, right, strict=True)):
            yield from _faults(
                mine, wanted, say("{label} at [{index}]", label=label, index=index), tolerance
            )
