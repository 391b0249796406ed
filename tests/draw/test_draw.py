"""The drawing toolkit."""

from xml.etree import ElementTree

import numpy as np
import pytest

from opsviz import draw
from opsviz.draw.grid import MAX_SIDE, runs
from opsviz.draw.picture import STYLE
from opsviz.draw.text import text_width, wrap

HOSTILE = '</text><script>alert("&")</script>\x00'


def test_text_stays_text_everywhere():
    figure = draw.column(
        draw.grid(
            [HOSTILE], HOSTILE[:-1], title=HOSTILE, subtitle=HOSTILE, axes=(HOSTILE, HOSTILE)
        ),
        draw.table([HOSTILE], [[HOSTILE]]),
        draw.chain([HOSTILE]),
        draw.callout(HOSTILE, HOSTILE),
        draw.legend({HOSTILE: draw.HATCH}),
    )
    picture = draw.Picture(figure, HOSTILE, notes={(HOSTILE[:-1], 0): HOSTILE}, prompt=HOSTILE)
    assert not any("script" in node.tag for node in ElementTree.fromstring(picture.svg).iter())
    assert "<script>" not in picture._repr_html_()


def test_every_selector_is_prefixed():
    selectors = [rule.split("{")[-2] for rule in STYLE.split("}") if rule]
    assert all(one.startswith(".ov-svg") for group in selectors for one in group.split(","))


def test_links_light_both_ways():
    figure = draw.row(draw.grid([1, 2], "x"), draw.grid([3], "y"))
    picture = draw.Picture(figure, "alt", [(("x", 1), ("y", 0)), (("x", 0), ("absent", 0))])
    assert picture.partners == {("x", 1): [("y", 0)], ("y", 0): [("x", 1)]}
    assert figure.centre(("y", 0))[0] > figure.centre(("x", 1))[0]


@pytest.mark.parametrize("seed", range(10))
def test_runs_cover_each_cell_once_with_its_value(seed):
    rng = np.random.default_rng(seed)
    table = rng.integers(1, 4, rng.integers(1, 6, 2)).repeat(2, axis=0)
    rebuilt = np.zeros_like(table)
    for rows, columns, value in runs(table):
        rebuilt[np.ix_(rows, columns)] += value
    assert rebuilt.tolist() == table.tolist()


def test_large_pictures_summarise():
    svg = draw.show("big", dx=np.random.default_rng(0).random((10 * MAX_SIDE, 20 * MAX_SIDE))).svg
    assert "one cell for every 10×20" in svg
    assert len(svg) < 400_000
    assert len(draw.load_bars(np.arange(4096)).spots) == 128
    assert len(draw.owner_boxes(np.arange(10**6) % 7)) <= MAX_SIDE


@pytest.mark.parametrize("values", [[], np.ones((2, 3, 4))])
def test_show_names_a_shape_it_cannot_draw(values):
    with pytest.raises(ValueError, match="shape"):
        draw.show("caption", x=values)


def test_wrapping_keeps_every_letter_within_the_width():
    text = "a few words and then " + "W" * 90 + " 算子" * 30
    lines = wrap(text, 200)
    assert max(map(text_width, lines)) <= 200
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")


@pytest.mark.parametrize(
    ("value", "text"),
    [(7.0, "7"), (-1 / 6, "−0.17"), (12.34, "12.3"), (3e-8, "3e−8"), (np.nan, "NaN"), (-0.0, "0")],
)
def test_numbers(value, text):
    assert draw.number(value) == text


def test_a_chart_follows_the_theme_and_styles_nothing_else(monkeypatch):
    shown = []
    monkeypatch.setattr("IPython.display.display", shown.append)
    with draw.chart("a line") as ax:
        ax.loglog([1, 10], [1e-6, 1])
    markup = shown[0].markup()
    assert ElementTree.fromstring(markup).get("aria-label") == "a line"
    assert "1e−6" in markup
    assert "<style" not in markup
    assert "#000000" not in markup
