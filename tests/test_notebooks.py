"""Every notebook runs unsolved, shows no error and no answer, and is saved as it runs."""

import json
import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell

from opsviz.course import refresh, source
from opsviz.exercises import EXERCISES
from opsviz.widgets import EXPLORERS

every_notebook = pytest.mark.parametrize("path", source.notebooks(), ids=lambda path: path.stem)

# A learner who pastes a solution has only the names that the notebook defines.
PASTE_SOLUTIONS = """
import inspect as _inspect
for _task in map(exercise, {names}):
    if callable(_task.reference):
        exec(_inspect.getsource(_task.reference))
        _result = _task.check(eval(_task.reference.__name__))
        assert _result.passed, _result
"""


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def named(call, notebook):
    code = "\n".join(cell.source for cell in code_cells(notebook))
    return re.findall(rf'^[^#\n]*\b{call}\(\s*"(\w+)"', code, re.MULTILINE)


@every_notebook
def test_runs_and_is_not_stale(path):
    """Then every cell runs again, last to first, and must still show the same."""
    saved = refresh.read(path)
    again = [new_code_cell(c.source, outputs=c.outputs) for c in reversed(code_cells(saved))]
    solve = PASTE_SOLUTIONS.format(names=named("exercise", saved))
    first_run = len(saved.cells)
    saved.cells += [*again, new_code_cell(solve if named("exercise", saved) else "")]
    stale = refresh.stale_cells(saved, refresh.rebuilt(saved))
    assert all(number >= first_run for number in stale), f"run: opsviz refresh {path.stem}"
    assert not [saved.cells[number].source for number in stale], "these depend on the order"


@every_notebook
def test_saved_form(path):
    notebook = refresh.read(path)
    nbformat.validate(notebook)
    assert notebook.metadata == refresh.METADATA
    assert "vnd.jupyter.widget" not in path.read_text(encoding="utf-8")
    assert notebook.cells[0].metadata.slideshow.slide_type == "slide"
    for cell in code_cells(notebook):
        outputs = json.dumps(cell.outputs, ensure_ascii=False)
        assert len(cell.source.splitlines()) <= 20, cell.source
        assert not any(o.output_type == "error" or o.get("name") == "stderr" for o in cell.outputs)
        assert not re.search(r"^[^#]*\.(solution|hint)\(\)", cell.source, re.MULTILINE)
        assert outputs.count('class=\\"ov-still') == cell.source.count("explore(") <= 1
        assert "Passed" not in outputs
        assert "Not right yet" not in outputs
        assert ("Not attempted yet" in outputs) == (".check(" in cell.source), cell.source


@every_notebook
def test_links_between_notebooks(path):
    prose = "\n".join(cell.source for cell in refresh.read(path).cells)
    for target in re.findall(r"\]\((?!http|#)([^)#\s]+)", prose):
        assert source.NOTEBOOKS / target in source.notebooks(), target


def test_the_course_uses_every_explorer_and_exercise():
    notebooks = list(map(refresh.read, source.notebooks()))
    assert {name for book in notebooks for name in named("explore", book)} == set(EXPLORERS)
    assert {name for book in notebooks for name in named("exercise", book)} == set(EXERCISES)
