"""Every checker accepts its solution, and rejects each known mistake and junk."""

import numpy as np
import pytest

from opsviz.exercises import EXERCISES, Exercise, reveal, watchdog
from opsviz.exercises.compare import shown
from opsviz.exercises.kernel_puzzle import KernelPuzzle
from tests.exercises.lesson_tables import listed

JUNK = [
    10**5000,
    [[0] * 10**5] * 30,
    None,
    ...,
    "junk",
    -987.25,
    float("nan"),
    [],
    {},
    object(),
    np.full((2, 7), np.nan),
    [[1], 2],
]
every_exercise = pytest.mark.parametrize("exercise", EXERCISES.values(), ids=EXERCISES)


@every_exercise
def test_the_solution_agrees_with_a_second_opinion(exercise):
    """Without a judge, checking the solution would only compare it with itself."""
    answer = exercise.reference
    if not exercise.judge and not isinstance(exercise, KernelPuzzle):
        opinion = listed("SECOND_OPINIONS", exercise.name)
        assert opinion not in (None, exercise.reference), "add it to SECOND_OPINIONS"
        answer = opinion if exercise.cases else opinion()
    result = exercise.check(answer)
    assert result.passed, result


def respelt(value, kind):
    if not isinstance(value, tuple | list | np.ndarray):
        return value
    items = [respelt(item, kind) for item in value]
    alike = len({(type(item), np.shape(item)) for item in items}) == 1
    return kind(items) if kind is not np.array or alike else items


@pytest.mark.parametrize("kind", [list, tuple, np.array])
@pytest.mark.parametrize("name", [name for name, each in EXERCISES.items() if not each.cases])
def test_lists_tuples_and_arrays_are_alike(name, kind):
    assert EXERCISES[name].check(respelt(EXERCISES[name].reference, kind)).passed


@every_exercise
def test_has_hints_and_an_explained_solution(exercise):
    assert len(exercise.hints) >= 2
    assert exercise.explanation in exercise.solution().data


@every_exercise
def test_names_each_known_mistake(exercise):
    assert exercise.mistakes
    for explanation, answer in exercise.mistakes.items():
        result = exercise.check(answer)
        assert (result.status, result.mistake) == ("failed", explanation)
        assert "Not right yet" in result._repr_html_()
    if exercise.starter:
        result = exercise.check(exercise.starter)
        assert (result.status, result.mistake) == ("not attempted yet", "")


@every_exercise
def test_rejects_junk(exercise):
    for junk in JUNK:
        for answer in (junk, lambda *args, junk=junk: junk):
            result = exercise.check(answer)
            assert not result.passed, shown(junk)
            assert result._repr_html_()


def doubled(x):
    return 2 * x


@pytest.fixture
def toy():
    def cases(rng):
        return [{"x": rng.normal(size=shape)} for shape in (3, (2, 3), (2, 3, 4))]

    return Exercise("toy", doubled, ["first", "second"], "Twice.", {"Squared.": np.square}, cases)


def test_an_untouched_stub_is_not_attempted(toy):
    def empty(x):
        # your code
        ...

    def one_gap(x):
        factor = ...
        return factor * x

    def in_a_loop(x):
        for _ in x:
            ...
        return x

    def tried(x):
        return x[...] + 1

    statuses = [toy.check(f).status for f in (empty, one_gap, in_a_loop, tried)]
    assert statuses == ["not attempted yet"] * 3 + ["failed"]


def test_an_exception_is_shown_with_the_learners_line(toy):
    def answer(x):
        print("<b>" * 10_000)
        return np.reshape(x, 77)

    result = toy.check(answer)
    assert "ValueError" in result.sentence
    assert "np.reshape(x, 77)" in result.sentence
    assert len(result.printed) == 2000
    assert "<b><b>" not in result._repr_html_()


def test_mutating_the_input_harms_nothing(toy):
    def in_place(x):
        x *= 2
        return x.tolist()

    assert toy.check(in_place).passed
    assert toy.check(doubled).passed


def test_the_smallest_failing_case_is_drawn(toy):
    result = toy.check(lambda x: 2 * x if x.ndim == 1 else np.where(x == x[1, 2], np.nan, 2 * x))
    assert "nan at [1, 2]" in result.sentence
    assert "yours" in result.picture.svg


def test_an_interrupt_gets_through_but_exit_does_not(toy, capsys):
    def interrupted(x):
        raise KeyboardInterrupt

    def leaves(x):
        raise SystemExit

    with pytest.raises(KeyboardInterrupt):
        toy.check(interrupted)
    print("still here")
    assert capsys.readouterr().out == "still here\n"
    assert "SystemExit" in toy.check(leaves).sentence


def test_hints_open_one_at_a_time(toy):
    assert "second" not in toy.hint().data
    assert "second" in toy.hint().data


def test_a_wrong_prediction_does_not_reveal_the_answer():
    exercise = Exercise("toy", (51000000, 7), [], "Because.", {})
    assert exercise.check([51000000.0, np.int8(7)]).passed
    assert "51000000" not in exercise.check((51000001, 7))._repr_html_()
    assert not exercise.check((51000001, 7)).passed


@pytest.mark.parametrize(
    ("answer", "sentence"),
    [
        ((4, [1, 9]), "Wrong: the tails at [1], `9`, is too large. Right: the count."),
        ((3, [1, 2]), "Wrong: the count, `3`, is too small. Right: the tails."),
        ((4, [1]), "Wrong: the tails should hold 2 values, not 1. Right: the count."),
        (("4", [1, 2]), "Wrong: the count should be one number, not `'4'`. Right: the tails."),
        (
            0.5,
            "Wrong: your answer should hold 2 values, not be `0.5`. "
            "In order: the count, the tails.",
        ),
    ],
)
def test_a_wrong_value_is_told_which_part(answer, sentence):
    exercise = Exercise("toy", (4, [1, 2]), [], "", {}, parts=["the count", "the tails"])
    assert exercise.check(answer).sentence == sentence


@pytest.mark.parametrize(("error", "passes"), [(2e-7, True), (3e-6, False)])
def test_the_tolerance_is_the_stated_one(toy, error, passes):
    assert toy.check(lambda x: 2 * x + error * (1 + abs(2 * x))).passed == passes
    assert Exercise("toy", 0.5, [], "", {}).check(0.5 + error).passed == passes


def spins(x):
    while True:
        pass


def swallows_errors(x):
    while True:
        try:  # noqa: SIM105
            x = x + 1
        except Exception:
            pass


def yields_nothing_for_ever(x):
    while True:
        yield from ()


@pytest.mark.parametrize("answer", [spins, swallows_errors, yields_nothing_for_ever])
def test_an_answer_that_never_ends_is_stopped(toy, answer, monkeypatch):
    monkeypatch.setattr(watchdog, "PATIENCE_SECONDS", 0.1)
    result = toy.check(answer)
    assert result.status == "failed"
    assert "loop that never ends" in result.sentence
    monkeypatch.undo()
    assert toy.check(doubled).passed


def test_a_prediction_stays_folded_until_there_is_a_guess():
    waiting, committed = reveal(..., "<33> cores"), reveal(64, "<33> cores")
    assert "33" not in repr(waiting)
    assert "33" not in waiting._repr_html_().split("<details>")[0]
    assert "<details>" not in committed._repr_html_()
    assert "&lt;33&gt; cores" in committed._repr_html_()
