"""Lesson 09: the numbers that its prose states but no cell shows."""

import base64
import io
import re

import numpy as np
import pytest
from matplotlib.image import imread

from opsviz import ops
from opsviz.draw import palette
from opsviz.draw.raster import raster
from opsviz.exercises import exercise
from opsviz.ops.bilinear import BilinearAxis
from opsviz.widgets import explore


def matrix(inputs, outputs, aligned=False):
    return BilinearAxis(inputs, outputs, aligned, dtype="float64").matrix()


def test_the_prediction_and_worked_cases():
    def both(x, outputs, j):
        return [matrix(len(x), outputs, aligned)[j] @ x for aligned in (False, True)]

    assert both([0, 30, 90, 60], 10, 4) == pytest.approx(exercise("bilinear_one_pixel").reference)
    assert both([0, 12], 4, 1) == pytest.approx([3, 4])
    grad = exercise("bilinear_row_grad").reference
    assert grad([4, 8, 16, 32], [0, 0.25, 0.75, 1.25], 2).tolist() == [14, 46]
    assert (matrix(4, 2) @ [4, 8, 16, 32]).tolist() == [6, 24]


@pytest.mark.parametrize("aligned", [False, True])
def test_the_solutions_follow_ops(aligned):
    rng = np.random.default_rng(9)
    for inputs, factor in zip(range(4, 24), rng.uniform(0.3, 4, 20), strict=True):
        axis = BilinearAxis(inputs, int(inputs * factor), aligned, factor, "float64")
        step = exercise("bilinear_step").reference(inputs, axis.outputs, aligned, factor)
        assert step == pytest.approx(axis.step)
        dy = rng.normal(size=axis.outputs)
        dx = exercise("bilinear_row_grad").reference(dy, axis.coordinates(), inputs)
        assert dx == pytest.approx(axis.backward(dy, 0))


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


def test_a_raster_decodes_to_its_values():
    def decoded(colour):
        markup = "".join(raster([[0, 0.5, 1], [-1, 2, np.nan]], (30, 20), colour=colour).parts)
        return imread(io.BytesIO(base64.b64decode(re.search('base64,([^"]*)', markup)[1])))

    for colour, channel in (("", 0), (palette.X, 3)):
        pixels = decoded(colour)
        assert pixels[..., channel].ravel()[:5] == pytest.approx([0, 0.5, 1, 0, 1], abs=0.01)
        assert (pixels[1, 2] * 255).round().tolist() == [*bytes.fromhex(palette.BAD[1:]), 255]
    with pytest.raises(ValueError, match="2-D"):
        raster([1, 2], (30, 20))
