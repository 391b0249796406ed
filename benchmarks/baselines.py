"""An explorer's own scene, drawn the two usual ways with matplotlib.

Both baselines switch between two scenes that were worked out in advance, so they pay for drawing
only, while the explorer also pays for its maths. Shapes of one style share a path, as ours do.
"""

import base64
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.etree import ElementTree

import ipywidgets
import matplotlib.pyplot as plt
import numpy as np
from fontTools.pens.basePen import BasePen
from fontTools.svgLib.path import parse_path
from fontTools.svgLib.path.shapes import PathBuilder
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import PathPatch
from matplotlib.path import Path
from PIL import Image

DPI = 100
POINTS = 72 / DPI


class Shape(NamedTuple):
    vertices: tuple[tuple[float, float], ...]
    codes: tuple[int, ...]
    fill: str
    opacity: float
    stroke: str
    weight: float


class Text(NamedTuple):
    x: float
    y: float
    words: str
    anchor: str
    size: float
    bold: bool
    upright: bool


class Raster(NamedTuple):
    extent: tuple[float, float, float, float]
    png: bytes


Item = Shape | Text | Raster
Drawable = tuple[Path, Shape] | tuple[np.ndarray, Raster] | Text


class _Pen(BasePen):
    def __init__(self, x: float, y: float) -> None:
        super().__init__(None)
        self.x, self.y = x, y
        self.steps: list[tuple[tuple[float, float], int]] = []

    def _add(self, code: Any, *points: tuple[float, float]) -> None:
        self.steps += [((x + self.x, y + self.y), int(code)) for x, y in points]

    def _moveTo(self, point: Any) -> None:
        self._add(Path.MOVETO, point)

    def _lineTo(self, point: Any) -> None:
        self._add(Path.LINETO, point)

    def _curveToOne(self, *points: Any) -> None:
        self._add(Path.CURVE4, *points)


def _colour(value: str) -> str:
    return "black" if value == "currentColor" else "white" if value.startswith("var") else value


def _items(node: Any, x: float, y: float, inherited: dict[str, str]) -> Iterator[Item]:
    if node.get("class") == "ov-spots":
        return
    style, tag = inherited | node.attrib, node.tag.split("}")[1]
    if moved := re.match(r"translate\((\S+) (\S+)\)", node.get("transform", "")):
        x, y = x + float(moved[1]), y + float(moved[2])
    if tag == "text":
        anchor = {"middle": "center", "end": "right"}.get(style.get("text-anchor", ""), "left")
        at = x + float(node.get("x")), y + float(node.get("y"))
        looks = float(style["font-size"]), "font-weight" in style, "transform" in node.attrib
        yield Text(*at, node.text, anchor, *looks)
    elif tag == "image":
        extent = (x, x + float(node.get("width")), y + float(node.get("height")), y)
        yield Raster(extent, base64.b64decode(node.get("href").split(",")[1]))
    elif tag in ("path", "rect", "circle"):
        builder, pen = PathBuilder(), _Pen(x, y)
        builder.add_path_from_element(node)
        for data in builder.paths:
            parse_path(data, pen)
        if pen.steps:
            fill = _colour(style["fill"]), float(style.get("fill-opacity", 1))
            stroke = _colour(style.get("stroke", "none")), float(style.get("stroke-width", 1))
            yield Shape(*zip(*pen.steps, strict=True), *fill, *stroke)
    for child in node:
        yield from _items(child, x, y, style)


class Scenes:
    def __init__(self, *svgs: str) -> None:
        roots = [ElementTree.fromstring(svg) for svg in svgs]
        self.box = [float(number) for number in roots[0].get("viewBox", "").split()]
        # The first item is the background.
        self.items = [list(_items(root, 0, 0, {}))[1:] for root in roots]

    def axes(self, figure: Figure) -> Any:
        left, top, width, height = self.box
        figure.set(size_inches=(width / DPI, height / DPI), dpi=DPI)
        axes = figure.add_axes((0, 0, 1, 1), xlim=(left, left + width), ylim=(top + height, top))
        axes.set_axis_off()
        return axes


def _merged(items: list[Item]) -> list[Drawable]:
    by_style = defaultdict(list)
    for item in items:
        if isinstance(item, Shape):
            by_style[item[2:]].append(item)
    shapes = [
        (Path.make_compound_path(*(Path(one.vertices, one.codes) for one in group)), group[0])
        for group in by_style.values()
    ]
    images = [(plt.imread(io.BytesIO(one.png)), one) for one in items if isinstance(one, Raster)]
    return [*images, *shapes, *(item for item in items if isinstance(item, Text))]


def _artist(axes: Any, item: Drawable) -> Any:
    if isinstance(item, Text):
        looks = {"weight": "bold" if item.bold else "normal", "rotation": 90 * item.upright}
        size = item.size * POINTS
        return axes.text(*item[:3], ha=item.anchor, size=size, parse_math=False, **looks)
    path, shape = item
    if isinstance(shape, Raster):
        return axes.imshow(path, extent=shape.extent, aspect="auto", interpolation="nearest")
    fill = "none" if shape.fill == "none" else (shape.fill, shape.opacity)
    return axes.add_artist(PathPatch(path, fc=fill, ec=shape.stroke, lw=shape.weight * POINTS))


def with_interact(scenes: Scenes) -> None:
    """`interact` with pyplot: a new figure for every change."""
    prepared = [_merged(items) for items in scenes.items]

    def redraw(scene: int) -> None:
        axes = scenes.axes(plt.figure())
        for item in prepared[scene]:
            _artist(axes, item)
        plt.show()

    ipywidgets.interact(redraw, scene=ipywidgets.IntSlider(0, 0, 1))


def with_blitting(scenes: Scenes) -> ipywidgets.Widget:
    """One kept canvas. What the scenes share is drawn once; only the rest is drawn again."""
    canvas = FigureCanvasAgg(Figure())
    axes = scenes.axes(canvas.figure)
    shared = set(scenes.items[0]) & set(scenes.items[1])
    for item in _merged([item for item in scenes.items[0] if item in shared]):
        _artist(axes, item)
    canvas.draw()
    background = canvas.copy_from_bbox(canvas.figure.bbox)
    changing = [
        [_artist(axes, item) for item in _merged([item for item in items if item not in shared])]
        for items in scenes.items
    ]
    slider, image = ipywidgets.IntSlider(0, 0, 1), ipywidgets.Image(format="png")

    def redraw(change: object = None) -> None:
        canvas.restore_region(background)
        for artist in changing[slider.value]:
            axes.draw_artist(artist)
        png = io.BytesIO()
        Image.fromarray(np.asarray(canvas.buffer_rgba())).save(png, "png")
        image.value = png.getvalue()

    redraw()
    slider.observe(redraw, "value")
    return ipywidgets.VBox([slider, image])
