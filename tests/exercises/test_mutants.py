"""A check must refuse every one-line change to its solution that changes what it means."""

import pytest

from opsviz.exercises import EXERCISES, watchdog
from opsviz.exercises.kernel_puzzle import KernelPuzzle
from opsviz.exercises.parts import as_tuples
from opsviz.exercises.slips import redefined
from tests.exercises.lesson_tables import listed
from tests.exercises.mutants import mutants


def passes(exercise, source):
    try:
        return exercise.check(redefined(exercise.reference, source)).passed
    except ValueError:  # asc.jit refuses it
        return False


# A kernel has a hundred or so of them, and each is traced.
FUNCTIONS = [
    pytest.param(name, marks=[pytest.mark.slow] * isinstance(each, KernelPuzzle))
    for name, each in EXERCISES.items()
    if each.cases
]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_changed_line_is_refused_or_listed_as_equivalent(name, monkeypatch):
    exercise, equivalent = EXERCISES[name], listed("EQUIVALENT", name, {})
    assert exercise.check(exercise.reference).passed
    monkeypatch.setattr(exercise, "mistakes", {})  # naming the mistake is most of a check's work
    passing, usual = set(), watchdog.PATIENCE_SECONDS
    for line, source in mutants(exercise.reference):
        # One that must pass gets its full time, as a garbage collection can take half a second.
        monkeypatch.setattr(watchdog, "PATIENCE_SECONDS", usual if line in equivalent else 0.5)
        if passes(exercise, source):
            passing.add(line)
    assert sorted(passing) == sorted(equivalent)
    assert all(equivalent.values())


def nudged(value):
    """The value with one of its numbers changed by one."""
    if isinstance(value, tuple):
        for at, part in enumerate(value):
            yield from ((*value[:at], other, *value[at + 1 :]) for other in nudged(part))
    elif isinstance(value, int | float):
        yield from (value + 1, value - 1)


@pytest.mark.parametrize(
    "name", [name for name, each in EXERCISES.items() if not each.cases and not each.judge]
)
def test_a_changed_number_is_refused_and_located(name):
    exercise = EXERCISES[name]
    for answer in nudged(as_tuples(exercise.reference)):
        result = exercise.check(answer)
        assert result.status == "failed"
        assert result.sentence.count("Wrong:") == 1, result.sentence
