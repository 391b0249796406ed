"""Every notebook runs unsolved, shows no error and no answer, and is saved as it runs."""

import ast
import itertools
import json
import re

import nbformat
import pytest
from nbformat.v4 import new_code_cell

from opsviz.course import refresh, source
from opsviz.exercises import EXERCISES
from opsviz.widgets import EXPLORERS
from opsviz.words import speaking
from tests.reading import EXPLORER, main_path

every_notebook = pytest.mark.parametrize("path", source.notebooks(), ids=lambda path: path.stem)
every_lesson = pytest.mark.parametrize(
    "path", [p for p in source.notebooks() if p.stem[0].isdigit()], ids=lambda path: path.stem
)

API = "".join(
    (source.NOTEBOOKS.parent / "docs" / page).read_text("utf-8")
    for page in ("api.md", "kernels.md")
)
PACKAGES = {
    name: f"opsviz.{name}"
    for name in ("asc", "draw", "dumps", "exercises", "kernels", "ops", "tiling", "widgets")
} | {"splits": "opsviz.tiling.splits", "helpers": "opsviz.helpers"}

# A learner who pastes a solution has only the names that the notebook defines.
PASTE_SOLUTIONS = """
import inspect as _inspect
for _task in map(exercise, {names}):
    if callable(_task.reference):
        _source = _inspect.getsource(_task.reference)
        get_ipython().run_cell(_source, store_history=True).raise_error()
        _result = _task.check(eval(_task.reference.__name__))
        assert _result.passed, _result
"""


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def prose(path):
    cells = refresh.read(path).cells
    text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    return re.sub(r"`[^`]*`", "``", text)


def named(call, notebook):
    code = "\n".join(cell.source for cell in code_cells(notebook))
    return re.findall(rf'^[^#\n]*\b{call}\(\s*"(\w+)"', code, re.MULTILINE)


@pytest.mark.slow
@pytest.mark.parametrize("language", ["en", "zh"])
@every_notebook
def test_runs_and_is_not_stale(path, language):
    """Then every cell runs again, last to first, and must still show the same."""
    path = path.parent / language.removeprefix("en") / path.name
    saved = refresh.read(path)
    again = [new_code_cell(c.source, outputs=c.outputs) for c in reversed(code_cells(saved))]
    solve = PASTE_SOLUTIONS.format(names=named("exercise", saved))
    first_run = len(saved.cells)
    saved.cells += [*again, new_code_cell(solve if named("exercise", saved) else "")]
    with speaking(language):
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
        assert len(cell.source.splitlines()) <= (32 if "@asc.jit" in cell.source else 20), (
            cell.source
        )
        assert not any(o.output_type == "error" or o.get("name") == "stderr" for o in cell.outputs)
        assert not re.search(r"^[^#]*\.(solution|hint)\(\)", cell.source, re.MULTILINE)
        assert outputs.count('class=\\"ov-still') == len(EXPLORER.findall(cell.source)) <= 1
        assert "Passed" not in outputs
        assert "Not right yet" not in outputs
        assert ("Not attempted yet" in outputs) == (".check(" in cell.source), cell.source


@every_notebook
def test_links_between_notebooks(path):
    for target, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", prose(path)):
        linked = source.NOTEBOOKS / target if target else path
        assert linked in source.notebooks(), target
        headings = re.findall(r"^#+ (.*)", prose(linked), re.MULTILINE)
        assert anchor in ["", *(heading.replace(" ", "-") for heading in headings)], anchor


@every_notebook
def test_uses_only_documented_names_and_its_own_folder(path):
    tree = ast.parse("\n".join(cell.source for cell in code_cells(refresh.read(path))))
    own_folder, used = f"opsviz.lessons.{path.stem.lstrip('0123456789_')}", set()
    for node in ast.walk(tree):
        match node:
            case ast.ImportFrom(module, names) if module.startswith("opsviz"):
                if not f"{module}.".startswith(f"{own_folder}."):
                    used |= {f"{module}.{alias.name}" for alias in names}
            case ast.Import(names):
                used |= {alias.name for alias in names if alias.name.startswith("opsviz.")}
            case ast.Attribute(ast.Name(name), attribute) if name in PACKAGES:
                used.add(f"{PACKAGES[name]}.{attribute}")
    assert not {name for name in used if not is_documented(name)}


def is_documented(dotted):
    module, _, name = dotted.rpartition(".")
    public = module in {"opsviz", *PACKAGES.values()}
    return public and re.search(rf"`(\w+\.)?@?(asc\.)?{name}[`(.\[]", API)


@every_lesson
def test_the_main_path_is_short_and_opens_with_its_picture(path):
    notebook = refresh.read(path)
    main = main_path(notebook)
    assert main.words <= 1000
    assert main.exercises <= 3 or "opsviz import asc" in notebook.cells[1].source
    assert main.pictures >= 4
    assert main.words_before_picture <= 100
    assert main.minutes <= 45
    assert f"About {main.minutes} minutes" in " ".join(notebook.cells[0].source.split())


@every_lesson
def test_a_prediction_comes_before_its_answer(path):
    for cell, after in itertools.pairwise(refresh.read(path).cells):
        _, asked, rest = cell.source.partition("**Predict")
        if asked and "<details>" not in rest:
            assert re.search(r"\breveal\(|\.check\(", after.source), cell.source
            assert len(after.outputs) == 1, cell.source
    for cell in code_cells(refresh.read(path)):
        assert not re.search(r'reveal\(\s*\w+,(.*,)?\s+f?"[^"]{30}', cell.source), (
            "the source shows it"
        )


def test_the_course_uses_every_explorer_and_exercise():
    notebooks = list(map(refresh.read, source.notebooks()))
    assert {name for book in notebooks for name in named("explore", book)} == set(EXPLORERS)
    assert {name for book in notebooks for name in named("exercise", book)} == set(EXERCISES)
