"""Images as PNG, and the sample picture."""

import base64
import io
import re

import numpy as np
import pytest
from matplotlib.image import imread

from opsviz.draw import palette
from opsviz.draw.raster import raster, show_images
from opsviz.draw.sample import DECK, MAST, sample_image


def decoded(figure):
    found = re.findall('base64,([^"]*)', "".join(figure.parts))
    return [imread(io.BytesIO(base64.b64decode(data))) for data in found]


@pytest.mark.parametrize(("colour", "channel"), [("", 0), (palette.X, 3)])
def test_a_raster_decodes_to_its_values(colour, channel):
    rng = np.random.default_rng(0)
    for shape in rng.integers(1, 40, (10, 2)):
        values = rng.uniform(-0.5, 1.5, shape)
        [pixels] = decoded(raster(values, (30, 20), colour=colour))
        assert pixels[..., channel] == pytest.approx(values.clip(0, 1), abs=0.005)


@pytest.mark.parametrize("colour", ["", palette.X])
def test_only_nan_is_marked(colour):
    [pixels] = decoded(raster([[np.nan, np.inf, 1, 0, -np.inf]], (30, 20), colour=colour))
    bad = [*bytes.fromhex(palette.BAD[1:]), 255]
    assert [pixel == bad for pixel in (pixels[0] * 255).round().tolist()] == [True] + [False] * 4


@pytest.mark.parametrize("shape", [(5, 1), (1, 5), (1, 1, 200, 3), (1, 1, 1, 1)])
def test_an_image_keeps_its_shape_and_fits_the_page(shape):
    figure = show_images("caption", x=np.zeros(shape)).figure
    assert decoded(figure)[0].shape[:2] == shape[-2:]
    assert max(figure.width, figure.height) < 360


@pytest.mark.parametrize("shape", [(0, 3), (2, 4, 4), (4, 4, 3)])
def test_what_is_not_one_plane_is_refused(shape):
    with pytest.raises(ValueError, match="one 2-D plane"):
        show_images("caption", x=np.zeros(shape))


def test_no_image_is_refused():
    with pytest.raises(ValueError, match="at least one image"):
        show_images("caption")


@pytest.mark.parametrize("shape", [(1, 1), (7, 30), (64, 64)])
def test_the_sample_is_grey_at_any_size(shape):
    image = sample_image(*shape)
    assert image.shape == shape
    assert 0 <= image.min() <= image.max() <= 1


def test_the_sample_is_one_scene_at_every_size():
    averaged = sample_image(256, 256).reshape(64, 4, 64, 4).mean((1, 3))
    assert np.abs(averaged - sample_image(64, 64)).mean() < 0.01


def test_the_mast_and_the_deck_are_where_they_are_said_to_be():
    dark = sample_image(200, 200) < 0.05
    assert (np.flatnonzero(dark[100]).mean() + 0.5) / 200 == pytest.approx(MAST)
    assert dark[:, 80].argmax() / 200 == pytest.approx(DECK)


@pytest.mark.parametrize("height", [0, 2.5, 10**6])
def test_the_sample_refuses_a_bad_size(height):
    with pytest.raises(ValueError, match="height"):
        sample_image(height, 4)
