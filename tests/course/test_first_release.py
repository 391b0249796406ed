"""A folder from the first release, solved and edited, reaches today's course whole."""

import json
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from opsviz.course import refresh, source
from opsviz.course.cli import main
from opsviz.course.handout import first_release
from opsviz.exercises import Result
from opsviz.exercises.progress import PASSED, checked_names, read_progress, saved_marks
from tests.course import folders
from tests.course.folders import code, load, text

# Cell id -> the cell with a right answer in it, as the first release's solutions gave it.
ANSWERS = json.loads(Path(__file__).with_name("first_release_answers.json").read_bytes())
OWN_CELLS = {
    "01_windows_and_padding.ipynb": "assert len(pool_valid(x, size=3, stride=2)) == 3",
    "10_bilinear_tiling.ipynb": (
        "mine = tiling.upsample_bilinear2d_grad((1, 1, 8, 8), (16, 16), scales_h=0.5, scales_w=0.5)"
    ),
    "18_write_your_own_tiler.ipynb": "read_schedule(toy, toy_chip, (bands, deal(6, 3))).score",
}
RAISES = "1 / 0  # my slip"


def worked(name):
    cells = []
    for cell in folders.first_notebook(name)["cells"]:
        cell["source"] = ANSWERS.get(cell["id"], cell["source"])
        if "kernels.run(" in cell["source"] and cell["cell_type"] == "code":
            cell["source"] += "\n# I tried this."
        cells.append(cell)
        for exercise in checked_names(cell):
            cell["outputs"] = [folders.shown(Result(exercise, "passed", "Right."))]
            cells.append(text(f"My note on {exercise}."))
        if cell["cell_type"] == "code" and "from opsviz.widgets import explore" in cell["source"]:
            cell["source"] = f"import fractions\n{cell['source']}"
            cells.append(code(RAISES))
    own = [code("fractions.Fraction(1, 2)"), code(OWN_CELLS.get(name, "mine = 1"))]
    return folders.notebook_of([*cells, *own])


def exercises_of(notebook):
    return [name for cell in notebook["cells"] for name in checked_names(cell)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first") / "我的 course"
    for number, name in enumerate(first_release()):
        folders.save(folder / name, folders.through(folders.EDITORS[number % 4], worked(name)))
    assert main(["update", str(folder)]) == 0
    return folder


def test_progress_is_kept_and_a_second_run_changes_nothing(folder):
    passed = {name for name, mark in read_progress(folder).marks.items() if mark.status == PASSED}
    assert passed == {one for name in first_release() for one in exercises_of(worked(name))}
    assert len(passed) == 67
    before = folders.contents(folder)
    assert main(["update", str(folder)]) == 0
    assert folders.contents(folder) == before
    assert all((folder / path.name).is_file() for path in source.notebooks())


@pytest.mark.parametrize("name", first_release())
def test_the_text_is_todays_and_the_answers_are_in_place(folder, name):
    cells, today = load(folder / name)["cells"], load(source.NOTEBOOKS / name)["cells"]
    sources = [cell["source"] for cell in cells]
    prose = [cell["source"] for cell in today if cell["cell_type"] == "markdown"]
    assert [one for one in sources if one in prose] == prose
    assert exercises_of({"cells": cells}) == exercises_of({"cells": today})
    for cell in first_release()[name].cells:
        if cell["id"] in ANSWERS:
            assert ANSWERS[cell["id"]] in sources
    for exercise in exercises_of(worked(name)):
        (place,) = (n for n, cell in enumerate(cells) if exercise in checked_names(cell))
        assert sources[place + 1] == f"My note on {exercise}."


@pytest.mark.slow
@pytest.mark.parametrize("name", first_release())
def test_it_runs_and_every_answer_still_passes(folder, name):
    notebook = refresh.read(folder / name)
    nbformat.validate(notebook)
    for cell in notebook.cells:
        cell.get("outputs", []).clear()
    NotebookClient(notebook, kernel_name="python3", allow_errors=True).execute(cwd=folder)
    errors = [
        (cell.source, output.evalue, cell.metadata.get("tags"))
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        if output.output_type == "error"
    ]
    assert (RAISES, "division by zero", ["raises-exception"]) in errors
    # Only the learner's own cells may raise, for names that have moved, and they stop nothing.
    todays = {cell["source"] for cell in load(source.NOTEBOOKS / name)["cells"]}
    assert [error for error in errors if error[0] in todays or not error[2]] == []
    marks = dict(pair for cell in notebook.cells for pair in saved_marks(cell))
    assert [one for one in exercises_of(worked(name)) if marks[one].status != PASSED] == []
