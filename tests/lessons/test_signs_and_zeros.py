"""Each float argument of an exercise is negative in some case, and zero in some case."""

import numpy as np
import pytest

from opsviz.exercises import EXERCISES

LESSONS = {
    "anatomy_of_an_operator",
    "avg_pool_grad",
    "backward_is_a_transpose",
    "batch_norm_grad",
    "bilinear_grad",
    "bug_hunt",
    "nearest_grad",
    "scatter_mean",
    "start_here",
    "tiling_data",
    "windows_and_padding",
    "write_your_own_tiler",
}
NEVER_NEGATIVE = {
    ("bilinear_row_grad", "samples"): "positions are clamped at 0",
    ("bilinear_step", "factor"): "a scale factor is positive",
    ("nearest_grad_by_factor", "factor"): "a scale factor is positive",
}
NEVER_ZERO = {("bilinear_step", "factor"), ("nearest_grad_by_factor", "factor")}


def is_float(value):
    return isinstance(value, float) or (isinstance(value, np.ndarray) and value.dtype.kind == "f")


def cases_of(name):
    return list(EXERCISES[name].cases(np.random.default_rng(0)))


FLOATS = sorted(
    {
        (name, argument)
        for name, each in EXERCISES.items()
        if each.cases and each.reference.__module__.split(".")[2] in LESSONS
        for case in cases_of(name)
        for argument, value in case.items()
        if is_float(value)
    }
)


@pytest.mark.parametrize(("name", "argument"), FLOATS)
def test_an_answer_that_drops_a_sign_is_refused(name, argument):
    exercise, names = EXERCISES[name], list(cases_of(name)[0])

    def unsigned(*values):
        pairs = zip(names, values, strict=True)
        return exercise.reference(
            *(abs(v) if n == argument and is_float(v) else v for n, v in pairs)
        )

    assert exercise.check(unsigned).passed == ((name, argument) in NEVER_NEGATIVE)


@pytest.mark.parametrize(("name", "argument"), FLOATS)
def test_some_case_holds_a_zero(name, argument):
    has_zero = any(np.any(case[argument] == 0) for case in cases_of(name))
    assert has_zero != ((name, argument) in NEVER_ZERO)
