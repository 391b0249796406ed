"""A learner's work in the browser: correcting it, packing it, and unpacking it again.

A file comes and goes as JupyterLab holds it: its `type`, its `format` and its `content`.
"""

import base64
import io
import json
import zipfile
from typing import Any

from opsviz.course import source
from opsviz.course.downloads import files_in
from opsviz.course.handout import Handout, notebook_bytes
from opsviz.course.merge import Merge
from opsviz.exercises.progress import Notebook, parse_notebook
from opsviz.words import speaking

File = dict[str, Any]


def _parsed(notebook: Notebook) -> Notebook:
    return parse_notebook(json.dumps(notebook).encode())


def corrected(mine: Notebook, release: Notebook) -> dict[str, Any]:
    mine, release = _parsed(mine), _parsed(release)
    merge = Merge(mine["cells"], Handout.from_record(mine["metadata"]["opsviz"]), release["cells"])
    with speaking(release["metadata"]["opsviz"]["language"]):
        cells = merge.cells()
    # The site's own record, as another zlib may pack the same cells differently.
    notebook = release | {
        "cells": cells,
        "metadata": mine["metadata"] | release["metadata"],
    }
    return {"notebook": notebook, "edited": merge.edited}


def packed(files: dict[str, File], language: str) -> str:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        writer.writestr(f"{source.DEFAULT_FOLDER}/{source.RECORDS}/language", language)
        for name, file in files.items():
            writer.writestr(f"{source.DEFAULT_FOLDER}/{name}", _bytes_of(file))
    return base64.b64encode(archive.getvalue()).decode()


def _bytes_of(file: File) -> bytes:
    if file["type"] == "notebook":
        notebook = _parsed(file["content"])
        notebook["metadata"]["kernelspec"] = source.KERNEL
        return notebook_bytes(notebook)
    if file["format"] == "base64":
        return base64.b64decode(file["content"])
    return (file["content"] if file["format"] == "text" else json.dumps(file["content"])).encode()


def unpacked(archive: str) -> dict[str, File]:
    """A lesson with no work in it is left out, so that it replaces none that has some."""
    files: dict[str, File] = {}
    for name, content in files_in(io.BytesIO(base64.b64decode(archive))).items():
        if any(part.startswith(".") for part in name.split("/")):
            continue
        if not name.endswith(".ipynb"):
            text = base64.b64encode(content).decode()
            files[name] = {"type": "file", "format": "base64", "content": text}
        elif _holds_work(notebook := parse_notebook(content)):
            files[name] = {"type": "notebook", "format": "json", "content": notebook}
    return files


def _holds_work(notebook: Notebook) -> bool:
    if "opsviz" not in notebook["metadata"]:
        return True
    handout = Handout.from_record(notebook["metadata"]["opsviz"])
    return Merge(notebook["cells"], handout, []).edited
