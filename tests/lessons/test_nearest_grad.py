"""Lesson 07: its pictures, and the numbers that its prose states but no cell shows."""

import itertools
import math

import numpy as np
import pytest

from opsviz import ops
from opsviz.draw.sample import sample_image
from opsviz.exercises import exercise
from opsviz.lessons.bilinear_grad.images import drift
from opsviz.lessons.nearest_grad.slips import LARGEST, slips
from opsviz.ops.nearest import NearestAxis
from opsviz.widgets import explore


def grad(dy, inputs, factor=0.0, exact=False):
    row = np.reshape(dy, (1, 1, 1, -1)).astype(float)
    return ops.upsample_nearest2d_grad(row, (1, 1, 1, inputs), 0, factor, exact).ravel().tolist()


SECOND_OPINIONS = {
    "nearest_send_back": lambda: (grad(range(1, 7), 4), grad([10, 20], 5)),
    "nearest_exact_edges": lambda n, m: NearestAxis(n, m, exact=True).edges(),
    "nearest_grad_by_factor": grad,
}


def test_the_prediction_and_the_worked_cases():
    task, enlarged = exercise("nearest_send_back"), range(1, 7)
    exact = grad(enlarged, 4, exact=True), grad([10, 20], 5, exact=True)
    assert "exact mode" in task.check(exact).mistake
    assert grad([1, 2, 4], 2) == [3, 4]
    assert grad([1, 2, 3, 4], 3, 1.6) == [3, 7, 0]
    assert NearestAxis(3, 7, exact=True).edges().tolist() == [0, 2, 5, 7]
    assert (NearestAxis(2, 5).edges().tolist(), grad([1] * 5, 2)) == ([0, 3, 5], [3, 2])


@pytest.mark.parametrize(
    "answer",
    [
        lambda n, m: [math.ceil(i * (m / n) - 0.5) for i in range(n + 1)],
        lambda n, m: [-((n - 2 * i * m) // (2 * n)) for i in range(n + 1)],
    ],
)
def test_other_right_edges_pass(answer):
    assert exercise("nearest_exact_edges").check(answer).passed


def test_the_rulers():
    def sources(*sizes):
        return [NearestAxis(*sizes, exact=exact).sources().tolist() for exact in (False, True)]

    assert [m for m in range(4, 13) if sources(3, m)[0] == sources(3, m)[1]] == [6, 9, 12]
    assert sources(9, 3) == [[0, 3, 6], [1, 4, 7]]


def test_the_boat():
    assert drift(NearestAxis(16, 21)) * 21 / 16 == pytest.approx(0.5, abs=0.05)
    row = sample_image(60, 60)[30]
    plain, exact = (row[NearestAxis(60, 12, exact=mode).sources()] for mode in (False, True))
    mast_widths = [(line < 0.1).mean() for line in (exact, row, plain)]
    assert 0 == mast_widths[0] < mast_widths[1] < mast_widths[2]
    assert round(drift(NearestAxis(16, 21)), 2) == 0.36
    explorer = explore("nearest_image", direction="backward")
    assert "every value is 1, 2 or 4" in explorer.svg
    assert "0 or 1; 3,456 get none" in explorer.set(inputs=60, outputs=12).svg


@pytest.mark.parametrize("exact", [False, True])
def test_the_map_agrees_with_the_axis_on_every_pair(exact):
    for pair in itertools.product(range(1, LARGEST + 1), repeat=2):
        axis, slip = NearestAxis(*pair, exact=exact), slips(exact).get(pair)
        credited = np.repeat(np.arange(axis.inputs), np.diff(axis.ceiling_edges()))
        wrong = np.flatnonzero(credited != axis.sources())
        assert (slip is None) == (wrong.size == 0)
        if slip:
            output = wrong[0]
            assert slip[:3] == (output, axis.sources(output), credited[output])
            assert (output + exact / 2) * pair[0] == slip.unrounded * pair[1]
            assert slip.unrounded in (slip.copied, slip.credited)
            assert not math.log2(pair[1] / pair[0]).is_integer()


def test_things_to_try_on_the_map():
    assert slips(False)[26, 22] == (11, 12, 13, 13)
    explorer = explore("nearest_rounding_map")
    explorer.click(("pair", 26, 22))
    assert "✗ Forward: y[11] copies x[12]" in explorer.svg
    explorer.press("ArrowRight")
    inputs, outputs = (explorer.controls[name].value for name in ("inputs", "outputs"))
    assert inputs > 26
    assert explorer.picture.pinned == ("pair", inputs, outputs)
    assert "28 → 4 (circled)" in explorer.set(inputs=28, outputs=4).svg
    assert f"{np.float32(21) * NearestAxis(28, 4).factor:.8f}" == "3.00000024"


def test_honest_mistakes_are_explained():
    assert "read or not" in exercise("nearest_send_back").check(([3, 3, 9, 6], [10, 20])).mistake
    result = exercise("nearest_exact_edges").check(
        lambda n, m: np.ceil((np.arange(n + 1) - 0.5) * m / n)
    )
    assert "after you multiply" in result.mistake


def test_the_step_in_place_of_the_factor_is_explained():
    def by_step(dy, inputs, factor):
        return [
            dy[math.ceil(i / factor) : math.ceil((i + 1) / factor)].sum() for i in range(inputs)
        ]

    assert "That is the step" in exercise("nearest_grad_by_factor").check(by_step).mistake


def test_a_note_under_both_rulers_names_its_mode():
    notes = explore("nearest_rulers", inputs=9, outputs=3).picture.notes
    assert notes["plain x", 0] == "In plain mode, x[0] is copied by y[0]."
    assert notes["exact x", 0] == "In exact mode, x[0] is copied by no output."
    assert notes["exact y", 0].startswith("In exact mode, y[0] looks at 0.5 × 9/3")


def test_when_each_mode_moves_the_picture():
    for n, m in itertools.product(range(4, 25), repeat=2):
        plain, exact = (drift(NearestAxis(n, m, exact=mode)) for mode in (False, True))
        assert 0 <= plain < n / m / 2
        assert (plain == 0) == (m % n == 0)
        assert exact == 0 or any((2 * j + 1) * n % (2 * m) == 0 for j in range(m))


def test_a_wrong_part_is_named():
    assert "dx_enlarged" in str(
        exercise("nearest_send_back").check(([3, 3, 9, 7], [10, 0, 20, 0, 0]))
    )
