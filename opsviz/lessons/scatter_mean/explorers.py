"""Lesson 14: rows on their way to buckets, and gradients on their way back."""

import re
from collections.abc import Callable, Container

import ipywidgets
import numpy as np

from opsviz import draw, ops
from opsviz.draw import Figure, Grid, Key, Picture, palette
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import counted, later, say

X = np.array([[1, 8], [4, 2], [2, 3], [7, 5], [6, 4], [9, 1], [3, 9], [5, 6]], float)
OUT = np.repeat(10.0 * np.arange(1, 7)[:, None], 2, axis=1)
DY = np.array([[6, 2], [5, 7], [12, 3], [4, 8], [18, 6], [24, 12]], float)
RULES = (later("no out"), later("upstream, with out"), "include_self=True", "include_self=False")
ROW, WIRES = 36, 130


def typed_index(text: str) -> np.ndarray:
    words = re.findall(r"[^\s,;\[\]()]+", text)
    if not 1 <= len(words) <= len(X):
        raise ValueError(
            say("index must have 1 to {most} entries, got {got}", most=len(X), got=len(words))
        )
    for word in words:
        if word not in map(str, range(len(OUT))):
            raise ValueError(
                say(
                    "index holds {word!r}; a bucket here is 0 to {last}",
                    word=word[:20],
                    last=len(OUT) - 1,
                )
            )
    return np.array(list(map(int, words)))


def _column(
    values: np.ndarray,
    title: str,
    colour: str,
    ticks: bool = False,
    unused: np.ndarray | None = None,
) -> Grid:
    table = values.reshape(len(values), -1)
    hatched = None if unused is None else unused[:, None]
    figure = draw.grid(
        table, colour=colour, shade=0.45, hatched=hatched, cell=(42, ROW), ticks=False
    )
    figure.text((figure.width / 2, -13), title, "middle", 14, bold=True)
    if ticks:
        figure.add_ticks(range(len(values)), None)
    return figure


def _signs(sign: str, rows: int, without: Container[int] = ()) -> Figure:
    figure = Figure(14, rows * ROW)
    figure.labels((((7, (row + 0.5) * ROW), sign) for row in range(rows) if row not in without), 15)
    return figure


def _wired(
    rows: Grid, index: np.ndarray, buckets: list[Figure], lit: int, backwards: bool = False
) -> Figure:
    """Rows, their index, and a wire from each to its bucket. The wire of row `lit` is heavy."""
    figure, count = Figure(), int(buckets[0].bottom // ROW)
    rows_top, buckets_top = (
        max(0, gap) * ROW / 2 for gap in (count - len(index), len(index) - count)
    )
    start = rows.columns * rows.cell_width + 52
    figure.place(rows, 0, rows_top)
    figure.place(_column(index, "index", palette.WEIGHT), start - 42, rows_top)
    right, end = draw.row(*buckets, gap=6), start + WIRES
    figure.place(right, end + 30, buckets_top)
    figure.text((end + 24, buckets_top - 13), say("bucket"), "end", 12, muted=True)
    for bucket in range(count):
        y = buckets_top + bucket * ROW
        figure.circle((end + 12, y + ROW / 2), 11, palette.WEIGHT, 0.3, palette.WEIGHT)
        figure.text((end + 12, y + ROW / 2), str(bucket), "middle")
        figure.spot(("bucket", bucket), (end - 2, y, right.right + 32, ROW))
    for row, bucket in enumerate(index.tolist()):
        top = rows_top + row * ROW
        y0, y1 = top + ROW / 2, buckets_top + (bucket + 0.5) * ROW
        colour, middle = palette.Y if backwards else palette.X, start + WIRES / 2
        curve = f"M{start + 10} {y0}C{middle} {y0} {middle} {y1} {end - 10} {y1}"
        weight = 3.5 if row == lit else 1.5
        figure.path(curve, stroke=colour, weight=weight)
        tips = ((start + 10, y0), (start + 1, y0)), ((end - 10, y1), (end - 1, y1))
        figure.arrow(*tips[not backwards], colour=colour)
        figure.line(*tips[backwards], colour=colour, weight=weight)
        figure.spot(("index", row), (start - 42, top, 42, ROW))
        figure.spot(("row", row), (0, top, start - 52, ROW))
        figure.links += [((name, row), ("bucket", bucket)) for name in ("index", "row")]
        figure.links.append((("index", row), ("row", row)))
    return figure


def _pair(values: np.ndarray) -> str:
    return f"({', '.join(map(draw.number, values))})"


def _lit_row(selected: Key | None, rows: int) -> int:
    return min(int(selected[1]), rows - 1) if selected and selected[0] != "bucket" else 0


def forward_picture(index: str, buckets: int, rule: str, selected: Key | None) -> Picture:
    targets = typed_index(index)
    x, out = X[: len(targets)], OUT[:buckets]
    members = np.arange(buckets)[:, None] == targets
    sums, counts = members @ x, members.sum(axis=1)
    keeps_out = counts == 0 if rule == "include_self=False" else np.full(buckets, rule != "no out")
    divisors = np.maximum(counts + (rule == "include_self=True"), 1)
    y = (sums + out * keeps_out[:, None]) / divisors[:, None]

    parts = [
        _column(sums, say("sums"), palette.Y),
        _signs("÷", buckets),
        _column(divisors, say("divisor"), palette.WEIGHT),
        _signs("=", buckets),
        _column(y, "y", palette.Y),
    ]
    if rule != "no out":
        given = _column(out, "out", palette.Y, unused=~keeps_out)
        parts[:1] = [
            _signs("(", buckets),
            parts[0],
            _signs("+", buckets),
            given,
            _signs(")", buckets),
        ]
    lit = _lit_row(selected, len(x))
    figure = _wired(_column(x, "x", palette.X, ticks=True), targets, parts, lit)
    if rule == "include_self=False":
        figure = draw.column(figure, draw.legend({say("old value left out"): draw.HATCH}), gap=8)
    for bucket, count in enumerate(counts.tolist()):
        terms = [f"x[{row}]" for row in np.flatnonzero(targets == bucket)]
        terms += [f"out[{bucket}]"] * int(keeps_out[bucket])
        figure.notes["bucket", bucket] = (
            f"{counted(count, 'row')}: y[{bucket}] = ({' + '.join(terms) or 0}) / "
            f"{divisors[bucket]} = {_pair(y[bucket])}"
        )
    for row, bucket in enumerate(targets.tolist()):
        figure.notes["row", row] = say("x[{row}] lands in bucket {bucket}.", row=row, bucket=bucket)
    point = say(
        "{rows} into {buckets}: the counts are {counts}",
        rows=counted(len(x), "row"),
        buckets=counted(buckets, "bucket"),
        counts=", ".join(map(str, counts)),
    )
    return _editable(figure, point, targets, buckets, lit)


def backward_picture(index: str, buckets: int, selected: Key | None) -> Picture:
    targets, dy = typed_index(index), DY[:buckets]
    dx, counts = ops.scatter_mean_grad(dy, targets), np.bincount(targets, minlength=buckets)
    empty, each = counts == 0, dy / np.maximum(counts, 1)[:, None]
    parts = [
        _column(each, say("part"), palette.SCRATCH, unused=empty),
        _signs("=", buckets, without=np.flatnonzero(empty)),
        _column(dy, "dy", palette.Y),
        _signs("÷", buckets, without=np.flatnonzero(empty)),
        _column(counts, say("count"), palette.WEIGHT),
    ]
    lit = _lit_row(selected, len(dx))
    figure = _wired(_column(dx, "dx", palette.X, ticks=True), targets, parts, lit, backwards=True)
    if empty.any():
        figure = draw.column(figure, draw.legend({say("no row reads this"): draw.HATCH}), gap=8)
    for bucket, count in enumerate(counts.tolist()):
        figure.notes["bucket", bucket] = (
            say(
                "The part {part} is copied to {rows}.",
                part=_pair(each[bucket]),
                rows=counted(count, "row"),
            )
            if count
            else say("No row reads dy[{bucket}], so nothing is divided by this 0.", bucket=bucket)
        )
    for row, bucket in enumerate(targets.tolist()):
        part = _pair(dx[row])
        figure.notes["row", row] = f"dx[{row}] = dy[{bucket}] / {counts[bucket]} = {part}."
    point = say(
        "Each row reads one part of its bucket's dy; buckets read: {read} of {buckets}",
        read=(~empty).sum(),
        buckets=buckets,
    )
    return _editable(figure, point, targets, buckets, lit)


def _editable(figure: Figure, point: str, index: np.ndarray, buckets: int, lit: int) -> Picture:
    for row, bucket in enumerate(index.tolist()):
        figure.notes["index", row] = say(
            "{note} Click, or press Enter, to move this row to bucket {bucket}.",
            note=figure.notes["row", row],
            bucket=(bucket + 1) % buckets,
        )
    return Picture(draw.column(draw.headline(point), figure), point, pinned=("index", lit))


def _index_explorer(view: Callable[..., Picture], **more: ipywidgets.Widget) -> Explorer:
    box = controls.text("index", "2, 0, 2, 3, 0, 2", width=230)

    def move_row(selected: Key, index: str, buckets: int) -> dict[str, str]:
        if selected[0] != "index":
            return {}
        targets, row = typed_index(index), int(selected[1])
        targets[row] = (targets[row] + 1) % buckets
        return {"index": ", ".join(map(str, targets))}

    return Explorer(
        view,
        {"index": box, "buckets": controls.slider(say("buckets"), 4, 1, len(OUT)), **more},
        limits={"buckets": lambda index: (int(typed_index(index).max()) + 1, len(OUT))},
        on_click=move_row,
    )


@register
def rows_to_buckets() -> Explorer:
    rules = {say(rule): rule for rule in RULES}
    return _index_explorer(forward_picture, rule=controls.choice(say("rule"), RULES[0], rules))


@register
def buckets_to_rows() -> Explorer:
    return _index_explorer(backward_picture)
