from xml.etree import ElementTree

import numpy as np
import pytest

from opsviz.draw import PAGE_WIDTH
from opsviz.draw.traffic import byte_size, show_traffic
from opsviz.kernels.counting import Traffic


def moving(read, written, least):
    return Traffic(np.array(read, np.int64), np.array(written, np.int64), least)


@pytest.mark.parametrize(
    ("amount", "text"),
    [(0, "0 B"), (1023, "1,023 B"), (1536, "1.50 KiB"), (245 * 2**20, "245 MiB")],
)
def test_byte_size(amount, text):
    assert byte_size(amount) == text


def test_the_picture_says_each_plans_total_and_how_far_it_is_from_the_least():
    plans = {"twice": moving([300, 200], [50, 50], 400), "once": moving([300], [100], 400)}
    picture = show_traffic(plans)
    assert picture.alt == "twice: 600 B, 1.50 × the least. once: 400 B, the least."
    assert "500 B read" in picture.svg


@pytest.mark.parametrize("per_core", [False, True])
@pytest.mark.parametrize("cores", [0, 1, 64, 4096])
def test_any_plan_fits_the_page_and_labels_stay_text(cores, per_core):
    plans = {"<a>": moving([2**62] * cores, [2**62] * cores, 8), "b": moving([0], [0], 0)}
    picture = show_traffic(plans, per_core=per_core)
    assert "<a>" in "".join(ElementTree.fromstring(picture.svg).itertext())
    assert picture.figure.width <= PAGE_WIDTH + 1
