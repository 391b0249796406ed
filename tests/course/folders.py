"""Notebooks and folders as learners and their editors leave them."""

import copy
import json

from opsviz.course.handout import first_release
from opsviz.exercises.progress import parse_notebook


def text(source, id=None, **more):
    cell = {"cell_type": "markdown", "metadata": {}, "source": source, **more}
    return cell | ({"id": id} if id else {})


def code(source, id=None, **more):
    return text(source, id, cell_type="code", outputs=[], execution_count=None) | more


def shown(result):
    data = {"text/plain": repr(result), "text/html": result._repr_html_()}
    return {"output_type": "execute_result", "data": data, "metadata": {}, "execution_count": 1}


def notebook_of(cells):
    return {"nbformat": 4, "nbformat_minor": 5, "metadata": {}, "cells": cells}


def first_notebook(name):
    makers = {"code": code, "markdown": text}
    cells = first_release()[name].cells
    return notebook_of([makers[cell["cell_type"]](cell["source"], cell["id"]) for cell in cells])


def save(path, notebook):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(notebook), encoding="utf-8")


def load(path):
    return parse_notebook(path.read_bytes())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def through(editor, notebook):
    """What another editor may do to a notebook."""
    notebook = copy.deepcopy(notebook)
    if editor != "jupyter":
        notebook["metadata"] = {}
    for number, cell in enumerate(notebook["cells"]):
        if editor == "colab":
            notebook["nbformat_minor"] = 0
            cell["metadata"] = {"id": cell.pop("id", f"c{number}")}
        elif editor == "new ids":
            cell["id"] = f"other-{number}"
        elif editor == "windows, no ids":
            cell.pop("id", None)
            cell["source"] = "".join(cell["source"]).replace("\n", "\r\n").splitlines(True)
    return notebook


EDITORS = ["jupyter", "colab", "new ids", "windows, no ids"]
