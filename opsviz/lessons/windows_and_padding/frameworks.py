"""Lesson 01: TensorFlow's, PyTorch's and ONNX's windows, side by side."""

import numpy as np

from opsviz import draw
from opsviz.draw import Figure, Picture, palette
from opsviz.lessons.windows_and_padding.explorers import SAMPLE, padding_mask, window_bars
from opsviz.ops import Windows
from opsviz.ops.pooling import collect
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import counted, say

CELL, MOST_PADDING, Y_LEFT = 30, 2, 12 * 30


def difference(windows: Windows, same: Windows) -> str:
    """How these windows differ from SAME's, or "" if y is equal for every x."""
    if windows.count != same.count:
        return say(
            "it has {windows}, not {count}",
            windows=counted(windows.count, "window"),
            count=same.count,
        )
    if any(windows.cells(j) != same.cells(j) for j in range(same.count)):
        return say("its windows hold other cells")
    return say("it counts the padding") * bool((windows.divisors() != same.divisors()).any())


def nearest_pytorch(same: Windows) -> Windows:
    """SAME's padding in front, and `ceil_mode` for an odd cell at the end."""
    before, after = same.pads
    return Windows(same.length, same.size, same.stride, before, after > before, False)


def _call(windows: Windows) -> str:
    return (
        f"padding={windows.pads[0]}, ceil_mode={windows.ceil_mode}, "
        f"count_include_pad={windows.count_include_pad}"
    )


def _panel(name: str, call: str, windows: Windows) -> Figure:
    x, divisors, before = SAMPLE[: windows.length], windows.divisors(), windows.pads[0]
    sums, x_name, y_name = collect(windows, x, 0), f"{name} x", f"{name} y"
    bar_name = f"{name} window"
    cells = draw.grid(
        np.pad(x, windows.pads),
        x_name,
        hatched=padding_mask(windows),
        first=(0, -before),
        cell=(CELL, 26),
        ticks=False,
    )
    y = draw.grid(
        (sums / divisors).round(1),
        y_name,
        colour=palette.Y,
        shade=sums / divisors / x.max(),
        cell=(38, 26),
        ticks=False,
    )
    figure = Figure()
    figure.cover(-MOST_PADDING * CELL, 0)
    figure.text((-MOST_PADDING * CELL, -13), name, size=14, bold=True)
    figure.text((CELL + 6, -13), call, size=12, mono=True)
    figure.place(cells, -before * CELL)
    figure.place(window_bars(windows, CELL, bar_name, lane=10), 0, 30)
    figure.text((Y_LEFT - 8, 13), "y", "end", bold=True)
    figure.place(y, Y_LEFT)
    for j, divisor in enumerate(divisors.tolist()):
        figure.text((Y_LEFT + 38 * j + 19, 38), f"÷{divisor}", "middle", 12, muted=True)
        terms = " + ".join(str(x[i]) for i in windows.cells(j))
        note = f"{name}: y[{j}] = ({terms}) / {divisor} = {draw.number(sums[j] / divisor)}"
        for spot in ((y_name, j), (bar_name, j)):
            figure.notes[spot] = note
            figure.links += [(spot, (x_name, i)) for i in windows.cells(j)]
        figure.links.append(((y_name, j), (bar_name, j)))
    return figure


def frameworks_picture(
    length: int, size: int, stride: int, padding: int, ceil_mode: bool, count_include_pad: bool
) -> Picture:
    same, lower = (Windows(length, size, stride, word) for word in ("SAME", "SAME_LOWER"))
    torch = Windows(length, size, stride, padding, ceil_mode, count_include_pad)
    why = difference(torch, same)
    point = (
        say("PyTorch differs from SAME: {why}", why=why)
        if why
        else say("This PyTorch layer equals SAME")
    )
    if difference(nearest_pytorch(same), same):
        point += say(". Here no setting equals SAME")
    panels = (
        _panel("TensorFlow", say('padding="SAME", which is ONNX\'s SAME_UPPER'), same),
        _panel("PyTorch", _call(torch), torch),
        _panel("ONNX", 'auto_pad="SAME_LOWER"', lower),
    )
    prompt = say("Bars are windows, and padding is hatched. Point at a cell of y to see its mean.")
    return Picture(draw.column(draw.headline(point), *panels, gap=14), point, prompt=prompt)


@register
def windows_by_framework() -> Explorer:
    return Explorer(
        frameworks_picture,
        {
            "length": controls.slider(say("length"), 8, 5, 8),
            "size": controls.slider(say("window"), 3, 2, 2 * MOST_PADDING + 1),
            "stride": controls.slider(say("stride"), 2, 1, 3),
            "padding": controls.slider(say("padding"), 1, 0, MOST_PADDING),
            "ceil_mode": controls.switch("ceil_mode"),
            "count_include_pad": controls.switch("count_include_pad", True),
        },
        limits={"padding": lambda size: (0, size // 2)},
    )
