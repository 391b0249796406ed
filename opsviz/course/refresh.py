"""`opsviz refresh`: rebuild the saved outputs of the course's own notebooks."""

import base64
import copy
import math
import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode

from opsviz.course import source, translation
from opsviz.course.files import write_whole
from opsviz.words import Spoken

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
STILL = re.compile(r'src="data:image/svg\+xml;base64,([^"]*)"')
METADATA = {"kernelspec": source.KERNEL, "language_info": {"name": "python"}}
_DECIMAL = re.compile(r"(-?\d+\.\d*(?:e[-+]?\d+)?|-?\d+e[-+]?\d+)")


def read(path: Path) -> NotebookNode:
    return nbformat.read(path, as_version=4)


def rebuilt(notebook: NotebookNode) -> NotebookNode:
    """A copy that has been run from the top, with no widgets, times, versions or numbers in it.

    It runs in a fresh course folder, so it sees what a new learner's notebook sees.
    """
    notebook = copy.deepcopy(notebook)
    client = NotebookClient(
        notebook,
        kernel_name="python3",
        timeout=120,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
    )
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        for path in source.notebooks():
            shutil.copy(path, folder)
        # Nor does it have pyasc.
        client.execute(cwd=folder, env={**os.environ, "OPSVIZ_PYASC": os.devnull})
    notebook.metadata = nbformat.from_dict(METADATA)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [out for out in cell.outputs if WIDGET_VIEW not in out.get("data", {})]
            for numbered in (cell, *(out for out in cell.outputs if "execution_count" in out)):
                numbered.execution_count = None  # A number would say that it has run.
    return notebook


def stale_cells(saved: NotebookNode, fresh: NotebookNode) -> list[int]:
    """Cells whose outputs say something else now. Fonts and last digits do not count."""
    pairs = enumerate(zip(saved.cells, fresh.cells, strict=True))
    return [number for number, (old, new) in pairs if not _alike(_content(old), _content(new))]


def still_svg(match: re.Match[str]) -> str:
    return base64.b64decode(match[1]).decode()


def _content(cell: Any) -> str:
    parts = []
    for output in cell.get("outputs", []):
        for kind, text in sorted(output.get("data", {"text": output.get("text", "")}).items()):
            parts += [kind, STILL.sub(_drawn, str(text))]
    return "\n".join(parts)


def _drawn(match: re.Match[str]) -> str:
    # A chart's shapes depend on matplotlib. The summary of its data that precedes them does not.
    return still_svg(match).split('<g class="ov-chart"')[0]


def _alike(old: str, new: str) -> bool:
    olds, news = _DECIMAL.split(old), _DECIMAL.split(new)
    return olds[::2] == news[::2] and all(
        math.isclose(float(a), float(b), rel_tol=1e-4, abs_tol=1e-12)
        for a, b in zip(olds[1::2], news[1::2], strict=True)
    )


def refresh(names: Sequence[str]) -> int:
    """Only a checkout's own notebooks can be named, so a learner's copies are never rewritten."""
    if not source.IN_CHECKOUT:
        raise ValueError("refresh is for authors: run it from a checkout of the repository")
    if Spoken.language != "en":
        topics = {path.stem.lstrip("0123456789_") for path in source.named(names)}
        for folder in translation.folders():
            if folder.parent.name == "lessons" and folder.name not in topics:
                continue
            for sentence in translation.update_catalogue(folder, Spoken.language):
                print(f"{folder / Spoken.language}.po lacks: {sentence}")
    for path in source.named(names):
        print(path.name, flush=True)
        try:
            notebook = rebuilt(read(path))
        except CellExecutionError as error:
            raise ValueError(f"{path.name} failed and is unchanged.\n{error}") from None
        if Spoken.language != "en":
            translation.stamp(notebook.cells, read(source.NOTEBOOKS / path.name).cells)
        write_whole(path, f"{nbformat.writes(notebook)}\n".encode())
    return 0
