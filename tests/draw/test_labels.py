"""Each label says the right thing, and stands at the thing that it names."""

from xml.etree import ElementTree

import numpy as np
import pytest

from opsviz import draw


def texts(figure):
    """(x, y, words), for a figure into which no other was placed."""
    nodes = ElementTree.fromstring(f"<g>{''.join(figure.parts)}</g>").iter("text")
    return [(float(node.get("x")), float(node.get("y")) - 4, node.text) for node in nodes]


def words_in(figure, rect):
    left, top, width, height = rect
    inside = (t for x, y, t in texts(figure) if left < x < left + width and top < y < top + height)
    return " ".join(inside)


@pytest.mark.parametrize("seed", range(10))
def test_a_cell_shows_its_own_value_beside_its_own_numbers(seed):
    rng = np.random.default_rng(seed)
    rows, columns, top, left = rng.integers([2, 2, -3, -3], 7).tolist()
    values = rng.permutation(rows * columns).reshape(rows, columns) - 5
    hatched = rng.random(values.shape) < 0.2
    figure = draw.grid(values, "x", first=(top, left), hatched=hatched)
    assert len(figure.spots) == values.size
    for (r, c), value in np.ndenumerate(values):
        x, y, width, height = cell = figure.spots["x", top + r, left + c]
        assert (x, y) == (c * width, r * height)
        assert words_in(figure, cell) == ("" if hatched[r, c] else draw.number(value))
        assert words_in(figure, (x, -20, width, 20)) == draw.number(left + c)
        assert words_in(figure, (-20, y, 20, height)) == draw.number(top + r)


def test_one_row_has_no_row_number_and_takes_its_own_labels():
    figure = draw.grid([0.5, 1 / 3], "y", label=draw.fraction, first=(0, 4))
    assert [words_in(figure, figure.spots["y", j]) for j in (4, 5)] == ["1/2", "1/3"]
    assert sorted(words for _, _, words in texts(figure)) == ["1/2", "1/3", "4", "5"]


def test_the_axes_are_named_at_the_side_and_underneath():
    figure = draw.grid(np.ones((2, 3)), axes=("down", "across"))
    at = {words: (x, y) for x, y, words in texts(figure)}
    assert at["down"][0] < 0 < at["across"][0]
    assert at["down"][1] < 2 * figure.cell_height < at["across"][1]


@pytest.mark.parametrize("columns", [90, 950])
def test_thinned_and_averaged_ticks_name_the_cell_under_them(columns):
    figure = draw.grid(np.ones((1, columns)), label=None)
    ticks = [(x, int(words)) for x, y, words in texts(figure) if -15 < y < 0 < x]
    assert 4 < len(ticks) < 40
    assert all(x // figure.cell_width * (columns // figure.columns) == n for x, n in ticks)


def test_a_larger_value_has_a_stronger_tint():
    figure = draw.grid([1, -9, 5])
    paths = ElementTree.fromstring(f"<g>{''.join(figure.parts)}</g>").iter("path")
    tints = {p.get("d").split()[0]: float(p.get("fill-opacity", 0)) for p in list(paths)[:3]}
    assert tints["M0"] < tints["M72"] < tints["M36"]


def test_a_box_shows_its_core():
    boxes = [(range(2), range(1), 7), (range(1), range(1, 3), 2)]
    figure = draw.box_map((2, 3), boxes, "box")
    assert [words_in(figure, figure.spots["box", n]) for n in (0, 1)] == ["7", "2"]


@pytest.mark.parametrize("shape", [(2, 8), (3, 4), (4, 1)])
def test_a_boxs_number_stands_in_a_cell_and_not_on_a_seam(shape):
    figure = draw.box_map(shape, [(*map(range, shape), 7)], ticks=False)
    cells = [figure.box(*cell, inset=10) for cell in np.ndindex(shape)]
    assert [words_in(figure, cell) for cell in cells].count("7") == 1


def test_tables_and_timelines_label_their_own_spots():
    table = draw.table(["name", "bytes"], [["x", 1024], ["y", 8]], "row")
    assert [words_in(table, table.spots["row", n]) for n in (0, 1)] == ["x 1,024", "y 8"]
    lanes = {"in": [(0, 2, "a", "red"), (2, 3, "b", "red")], "out": [(3, 6, "c", "red")]}
    line = draw.timeline(lanes, axis="ticks", width=600)
    assert [words_in(line, spot) for spot in line.spots.values()] == ["a", "b", "c"]
    assert line.spots["out", 0][::2] == (300, 300)
