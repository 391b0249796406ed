"""Lesson 09: the numbers that its prose states but no cell shows."""

import numpy as np
import pytest

from opsviz import kernels, ops, tiling
from opsviz.exercises import exercise
from opsviz.ops.bilinear import BilinearAxis
from opsviz.widgets import explore


def matrix(inputs, outputs, aligned=False):
    return BilinearAxis(inputs, outputs, aligned, dtype="float64").matrix()


def both_modes(x=(0, 30, 90, 60), outputs=10, j=4):
    return [matrix(len(x), outputs, aligned)[j] @ x for aligned in (False, True)]


SECOND_OPINIONS = {
    "bilinear_one_pixel": both_modes,
    "bilinear_row_grad": lambda dy, samples, inputs: [
        np.interp(samples, range(inputs), pixel) @ dy for pixel in np.eye(inputs)
    ],
    "bilinear_step": lambda *call: BilinearAxis(*call, "float64").step,
}


def test_the_worked_cases():
    assert both_modes([0, 12], 4, 1) == pytest.approx([3, 4])
    grad = exercise("bilinear_row_grad").reference
    assert grad([4, 8, 16, 32], [0, 0.25, 0.75, 1.25], 2).tolist() == [14, 46]


def test_the_modes_part_towards_the_borders():
    edges, corners = (BilinearAxis(16, 64, aligned) for aligned in (False, True))
    assert (edges.step, corners.step) == pytest.approx((16 / 64, 15 / 63))
    apart = np.abs(edges.coordinates() - corners.coordinates())
    assert apart[31:33].max() < 0.01
    assert 1 / 3 < apart.max() < 1 / 2


def test_things_to_try():
    assert matrix(3, 6).sum(0) == pytest.approx([2, 2, 2])
    assert matrix(3, 6, True).sum(0) == pytest.approx([1.8, 2.4, 1.8])
    assert [matrix(8, 2, aligned).any(0).sum() for aligned in (False, True)] == [4, 2]
    partners = explore("bilinear_passes").picture.partners["dx", 0, 1]
    assert {key[1:] for key in partners if key[0] == "dy"} == {
        (row, column) for row in range(3) for column in range(1, 5)
    }
    ones = np.ones((1, 1, 48, 48))
    assert (ops.upsample_bilinear2d_grad(ones, (1, 1, 24, 24)) == 4).all()
    dx = ops.upsample_bilinear2d_grad(ones, (1, 1, 24, 24), align_corners=True)[0, 0]
    assert dx[0].max() < dx[1:-1, 1:-1].min()


def test_a_pixel_of_dx_is_traced_through_both_matrices():
    partners = explore("bilinear_passes").picture.partners["dx", 0, 1]
    assert {key[1:] for key in partners if key[0] == "A_w"} == {(q, 1) for q in range(1, 5)}


def test_a_written_sum_is_true_as_shown():
    explorer = explore("bilinear_weights")
    assert explorer.picture.notes["y", 2].endswith("0.25 × 0 + 0.75 × 12 = 9")
    notes = explorer.set(inputs=8, outputs=9, align_corners=True).picture.notes
    assert notes["y", 5].endswith("0.62 × 16 + 0.38 × 0 ≈ 10")
    notes = explore("bilinear_passes", height=4, dy_height=2, align_corners=True).picture.notes
    assert notes["dx", 1, 1] == "dx[1, 1] = 0, because no output reads it"


def test_equal_values_are_not_given_as_a_range():
    explorer = explore("bilinear_image", inputs=24, outputs=48, direction="backward")
    assert "every value is 4<" in explorer.svg
    assert explorer.set(outputs=24, direction="forward").picture.alt.endswith("modes agree")
    assert "164, 164" not in explorer.set(inputs=5, outputs=64, direction="backward").svg


def test_a_prediction_with_rounding_noise_passes():
    task = exercise("bilinear_one_pixel")
    assert task.check((48.000004, 49.99999999)).passed
    assert not task.check((48, 49.9)).passed


def test_an_infinity_spoils_only_its_strips():
    dy = np.ones((1, 1, 128, 128), np.float32)
    dy[0, 0, 9, 9] = np.inf
    dx = kernels.run(tiling.upsample_bilinear2d_grad((1, 1, 64, 64), (128, 128)), dy)
    spoilt = ~np.isfinite(dx[0, 0])
    assert spoilt.sum() == spoilt[:16, :16].sum() == 256
