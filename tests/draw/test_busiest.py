"""Where a picture singles out the busiest core, it is the busiest."""

from types import SimpleNamespace

import numpy as np

from opsviz import draw


def test_the_load_axis_and_grouped_bars_show_the_busiest():
    loads = np.full(256, 1000)
    loads[[7, 200]] = 4321, 5
    picture = draw.Picture(draw.load_bars(loads), "loads")
    assert ">4,321<" in picture.svg
    assert picture.notes["core", 6] == "Busiest of cores 6 to 7: 4,321 elements."
    assert picture.notes["core", 200] == "Busiest of cores 200 to 201: 1,000 elements."


def test_a_bar_of_traffic_for_two_cores_is_that_of_the_busier():
    def svg(pair):
        read = np.tile(pair, 128)
        moved = SimpleNamespace(bytes_read=read, bytes_written=0 * read, least_bytes=1000)
        return draw.Picture(draw.traffic_per_core({"plan": moved}), "traffic").svg.split("<path")

    assert svg([800, 100])[1] == svg([100, 800])[1] == svg([800, 790])[1]
