"""`opsviz update`, from one release of a small course to the next."""

import contextlib
import json
import os
import random

import nbformat
import pytest

from opsviz.course import handout, merge, source, update
from opsviz.course.cli import main
from tests.course import folders
from tests.course.folders import EDITORS, code, contents, load, notebook_of, save, text

NAME = "01_windows_and_padding.ipynb"
STUB = 'def double(n):\n    ...\n\n\nexercise("twice").check(double)'
ANSWER = STUB.replace("...", "return helper(n) * 2")
OLD = [
    text("# Title\n\nThe old opening, with its several words.", "title"),
    code("import math\n\nx = [1, 2, 3]\nx.append(4)", "data"),
    code("def helper(n):\n    return n + math.floor(0.5)", "helper"),
    text("A paragraph that will go.", "gone"),
    code(STUB, "stub"),
    code("def mend(n):\n    return n - 1", "faulty"),
    code('exercise("mend").check(mend)', "check"),
    code("size = len(x)", "size"),
]
NEW = [
    text("# Title\n\nThe new opening, with its several words.", "title"),
    code("x = [7]", "data"),
    code("size = len(x)", "size"),
    text("## Deeper", "deeper"),
    OLD[5],
    OLD[6],
    code("def helper(n):\n    return n", "helper"),
    code(STUB.replace("...", "# your code\n    ..."), "stub"),
]


class Course:
    def __init__(self, tmp_path):
        self.folder, self.path = tmp_path / "mine", tmp_path / "mine" / NAME
        self.folder.mkdir()
        self.release(OLD)
        self.mine = load(self.path)

    def release(self, cells):
        save(source.NOTEBOOKS / NAME, notebook_of(cells))
        return main(["update", str(self.folder)])

    def cell(self, id):
        return next(cell for cell in self.mine["cells"] if cell.get("id") == id)

    def add(self, cell, after):
        self.mine["cells"].insert(self.mine["cells"].index(self.cell(after)) + 1, cell)

    def updated(self, editor="jupyter", cells=NEW):
        save(self.path, folders.through(editor, self.mine))
        assert self.release(cells) == 0
        nbformat.validate(nbformat.from_dict(json.loads(self.path.read_bytes())))
        self.mine = load(self.path)
        return [cell["source"] for cell in self.mine["cells"]]

    def run(self):
        """As Run All does it. Each exercise is given 5."""
        names = {"results": {}}
        exec("class exercise(str):\n def check(self, answer): results[self] = answer(5)", names)
        for cell in self.mine["cells"]:
            errors = [Exception] * ("raises-exception" in cell["metadata"].get("tags", []))
            with contextlib.suppress(*errors):
                exec(cell["source"] if cell["cell_type"] == "code" else "", names)
        return names


@pytest.fixture
def course(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "NOTEBOOKS", tmp_path / "release")
    monkeypatch.setenv("JUPYTER_RUNTIME_DIR", str(tmp_path / "runtime"))
    return Course(tmp_path)


@pytest.mark.parametrize("editor", EDITORS)
def test_an_untouched_notebook_becomes_the_new_one(course, editor):
    assert course.updated(editor) == [cell["source"] for cell in NEW]
    assert not (course.folder / source.BACKUPS).exists()


@pytest.mark.parametrize("editor", EDITORS)
def test_answers_move_with_their_cells(course, editor):
    course.cell("stub")["source"] = ANSWER
    course.cell("faulty")["source"] = "def mend(value):\n    total = value\n    return total + 1"
    course.add(text("my note"), after="stub")
    sources = course.updated(editor)
    assert sources[-2:] == [ANSWER, "my note"]
    assert course.cell("stub")["source"] == ANSWER
    assert any("# your code" in one for one in sources)
    assert merge.KEPT_HEADING not in sources
    assert course.run()["results"] == {"twice": 10, "mend": 6}


def test_an_answer_in_ones_own_cell_follows_its_check(course):
    course.add(code("def mend(n):\n    return 99"), after="faulty")
    course.updated(cells=[OLD[5], OLD[6], *NEW[:2]])
    assert course.run()["results"]["mend"] == 99


def test_an_answer_takes_a_corrected_helper_but_keeps_ones_own(course):
    course.cell("stub")["source"] = ANSWER
    corrected = [*OLD[:2], code("def helper(n):\n    return n + 1", "helper"), *OLD[3:]]
    course.updated(cells=corrected)
    assert course.run()["results"]["twice"] == 12
    course.cell("helper")["source"] = "def helper(n):\n    return 50"
    course.updated()
    assert course.run()["results"]["twice"] == 100


def test_own_code_is_not_rewritten_and_cannot_stop_the_lesson(course):
    course.add(code("from opsviz.ops import vanished"), after="title")
    assert "from opsviz.ops import vanished" in course.updated()
    assert course.run()["size"] == 1


def test_an_answer_follows_its_exercise_to_a_cell_with_another_id(course):
    course.cell("stub")["source"] = ANSWER
    sources = course.updated(cells=[code(STUB, "recreated"), *OLD[:3]])
    assert course.cell("recreated")["source"] == ANSWER
    assert merge.KEPT_HEADING not in sources


def test_a_cell_rewritten_in_colab_is_known_by_its_id(course):
    course.cell("size")["source"] = "total = 'quite another thing'"
    course.updated("colab")
    assert course.cell("size")["source"] == "total = 'quite another thing'"


def test_an_attachment_alone_is_work(course):
    course.cell("gone")["attachments"] = {"p.png": {"image/png": "AAAA"}}
    course.updated()
    assert course.mine["cells"][-1]["attachments"] == {"p.png": {"image/png": "AAAA"}}


def test_a_change_that_the_release_does_not_touch_stays_in_force(course):
    course.cell("data")["source"] = "import math\nx = [0] * 9"
    sources = course.updated(cells=[NEW[0], *OLD[1:]])
    assert len(sources) == len(OLD)
    assert course.run()["size"] == 9


@pytest.mark.parametrize("editor", EDITORS)
def test_changed_text_follows_its_correction_or_goes_under_a_heading(course, editor):
    for id in ("title", "gone"):
        course.cell(id)["source"] += " Mine!"
    sources = course.updated(editor)
    assert sources[:3] == [NEW[0]["source"], merge.YOUR_VERSION, OLD[0]["source"] + " Mine!"]
    assert sources[-2:] == [merge.KEPT_HEADING, "A paragraph that will go. Mine!"]
    course.cell("size")["source"] += "  # mine"
    sources = course.updated(editor, [NEW[0], NEW[1]])
    assert sources.count(merge.KEPT_HEADING) == 1
    kept = sources[sources.index(merge.KEPT_HEADING) :]
    assert {"size = len(x)  # mine", "A paragraph that will go. Mine!"} <= set(kept)


def test_outputs_attachments_and_other_files_are_kept(course, capsys):
    printed = {"output_type": "stream", "name": "stdout", "text": "mend: passed\n"}
    own = [code("print(1)", "a", outputs=[printed | {"text": "1\n"}]), text("\ud83d", "b")]
    own[1]["attachments"] = {"p.png": {"image/png": "AAAA"}}
    course.mine["cells"] += own
    course.cell("check")["outputs"] = [printed]
    save(course.folder / "00_my_notes.ipynb", notebook_of(own))
    save(course.path, course.mine)
    before = contents(course.folder)
    course.release(NEW)
    course.mine = load(course.path)
    assert course.cell("a")["outputs"] == own[0]["outputs"]
    assert course.cell("b") == own[1]
    assert course.cell("check")["outputs"] == [printed]
    (backup,) = (course.folder / source.BACKUPS).glob("*/*")
    assert backup.read_bytes() == before[course.path]
    assert str(backup.parent) in capsys.readouterr().out
    assert load(course.folder / "00_my_notes.ipynb")["cells"] == own


def test_the_notebook_alone_knows_what_it_was(course):
    handout.record_path(course.path).unlink()
    assert course.updated() == [cell["source"] for cell in NEW]


@pytest.mark.parametrize("seed", range(40))
def test_no_text_is_lost_whatever_is_edited(course, seed):
    chance = random.Random(seed)
    pieces = ["x = {}", "def helper(n): return {}", "# 注 {}", "%time {}", "({}", "<b>{}", "$x_{}$"]
    pieces += ["from opsviz.gone import name{}", 'exercise("twice").check({})', "```{}"]
    written = []
    for release in (NEW, OLD):
        cells = course.mine["cells"]
        for _ in range(chance.randint(1, 8)):
            line = chance.choice(pieces).format(chance.randrange(10**8, 10**9))
            cell, place = chance.choice(cells), chance.randrange(len(cells))
            match chance.randrange(6):
                case 0:
                    cells.insert(place, chance.choice([text, code])(line))
                case 1:
                    cells.insert(place, cell | {"source": f"{cell['source']}\n{line}"})
                case 2:
                    cell["source"] = line
                case 3:
                    cell["source"] = f"{line}\n{cell['source']}"
                case 4:
                    cells.insert(place, cells.pop(cells.index(cell)))
                case 5 if len(cells) > 2:
                    cells.remove(cell)
            written.append(line)
        written = [line for line in written if any(line in cell["source"] for cell in cells)]
        whole = "\n".join(course.updated(chance.choice(EDITORS), release))
        assert [line for line in written if line not in whole] == []
        assert all(cell["source"] in whole for cell in release if (cell in OLD) != (cell in NEW))
        before = contents(course.folder)
        course.release(release)
        assert contents(course.folder) == before


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not a readable"),
        (b'{"nbformat": 4, "cells": [{"cell_ty', "not a readable"),
        (b'{"nbformat": 4, "cells": [7]}', "damaged"),
        (b"[]", "damaged"),
        (b"\xff\xfe\x00", "not a readable"),
        (b'{"nbformat": 5, "cells": []}', "format is 5"),
        (b'{"nbformat": 4, "cells": [], "metadata": {"opsviz": {"version": "99.0"}}}', "99.0"),
    ],
)
def test_what_cannot_be_updated_is_named_and_left(course, content, cause, capsys):
    course.path.write_bytes(content)
    save(source.NOTEBOOKS / "workbench.ipynb", notebook_of(NEW))
    assert course.release(NEW) == 1
    said = capsys.readouterr().out
    assert f"{NAME} was left" in said and cause in said
    assert course.path.read_bytes() == content
    assert (course.folder / "workbench.ipynb").is_file()


def test_ones_own_notebook_with_a_new_lessons_name_is_left(course):
    save(source.NOTEBOOKS / "glossary.ipynb", notebook_of(NEW))
    save(course.folder / "glossary.ipynb", notebook_of([text("my words")]))
    assert course.release(NEW) == 1
    assert load(course.folder / "glossary.ipynb") == notebook_of([text("my words")])


@pytest.mark.parametrize("server", ["ours", "in the folder", "above it", "by a link"])
def test_nothing_changes_under_a_running_server(course, server, tmp_path, monkeypatch, capsys):
    before = contents(course.folder)
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", list)
    with update.claimed(course.folder) if server == "ours" else contextlib.nullcontext():
        if server != "ours":
            (tmp_path / "served/work").mkdir(parents=True)
            (tmp_path / "served/work/link").symlink_to(course.folder)
            roots = {"above it": tmp_path, "by a link": tmp_path / "served"}
            root = roots.get(server, course.folder)
            save(tmp_path / "runtime/jpserver-1.json", {"pid": os.getpid(), "root_dir": str(root)})
        assert course.release(NEW) == 1
        assert "Shut Down" in capsys.readouterr().err
        assert main(["lab", str(course.folder)]) == 0
    assert contents(course.folder) == before
