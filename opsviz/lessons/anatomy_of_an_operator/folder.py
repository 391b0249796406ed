"""Files in their folders, as an indented listing."""

from collections.abc import Collection, Sequence

from opsviz.draw.figure import SMALL_SIZE, Figure
from opsviz.draw.palette import FOCUS

LINE = 16
INDENT = 14


def _folders(path: str, paths: Sequence[str]) -> list[str]:
    """The folders on the way to a file. One that holds only another folder is joined to it."""
    folders: list[str] = []
    parts, above = path.split("/")[:-1], 0
    for depth, part in enumerate(parts, 1):
        inside = sum(other.split("/")[:depth] == parts[:depth] for other in paths)
        folders.append(f"{folders.pop()}/{part}" if inside == above else part)
        above = inside
    return folders


def folder_listing(
    paths: Sequence[str], name: str, marked: Collection[str], width: float
) -> Figure:
    """File i is the spot (name, i). Files of one folder must follow one another in `paths`."""
    figure, y = Figure(width), 0.0
    opened: list[str] = []
    for place, path in enumerate(paths):
        folders, file = _folders(path, paths), path.split("/")[-1]
        for depth, folder in enumerate(folders):
            if folders[: depth + 1] != opened[: depth + 1]:
                at = (depth * INDENT, y + LINE / 2)
                figure.text(at, f"{folder}/", size=SMALL_SIZE, muted=True, mono=True)
                y += LINE
        opened, x = folders, len(folders) * INDENT
        rect = (x - 4, y, width - x + 4, LINE)
        if path in marked:
            figure.rect(rect, FOCUS, 0.3, radius=0)
        figure.text((x, y + LINE / 2), file, size=SMALL_SIZE, bold=path in marked, mono=True)
        figure.spot((name, place), rect)
        y += LINE
    return figure
