"""`opsviz status`, and the picture of the same progress."""

import csv
import io

import pytest

from opsviz.course.cli import main
from opsviz.exercises import EXERCISES, Result
from opsviz.exercises.progress import Assignment, Mark, Progress, saved_marks
from opsviz.lessons.start_here.progress import progress_picture
from tests.course import folders

NAME = "01_windows_and_padding.ipynb"
FIRST_RELEASE_OUTPUT = {
    "output_type": "execute_result",
    "data": {
        "text/plain": ["pool_same: failed\n", "x = [1]\n", "Wrong.\n", "Is `a < b`?"],
        "text/html": ["<div><b>A likely cause:</b> Is <code>a &lt; b</code>?</div></div>"],
    },
}


def learner(folder, *outputs):
    notebook = folders.first_notebook(NAME)
    notebook["cells"] += [folders.code("raise SystemExit", outputs=[one]) for one in outputs]
    folders.save(folder / NAME, notebook)
    return str(folder)


def result(name, status, mistake=""):
    return folders.shown(Result(name, status, "A sentence.", mistake=mistake))


def test_one_folder(tmp_path, capsys):
    passed = [result("valid_tail", "passed"), result("valid_tail", "failed")]
    folder = learner(tmp_path, *passed, result("same_pads", "passed"), FIRST_RELEASE_OUTPUT)
    assert main(["status", folder]) == 0
    said = capsys.readouterr().out
    assert f"2 of {len(EXERCISES)} exercises passed" in said
    assert f"Next: pool_same in {NAME}, which is not right yet. Is `a < b`?" in said
    assert "feedback" in said
    picture = progress_picture(folder)
    assert picture.alt == "You have passed 2 of 3 exercises. Next: lesson 01."
    assert (picture.svg.count(">✓<"), picture.svg.count(">✗<")) == (2, 1)


def test_a_class(tmp_path, capsys):
    mistakes = ["rare", "usual \x1b[2J", "usual \x1b[2J"]
    names = [
        learner(tmp_path / f"l{n}", result("pool_same", "failed", why))
        for n, why in enumerate(mistakes)
    ]
    learner(
        tmp_path / "home/opsviz-course",
        result("valid_tail", "failed"),
        result("pool_same", "passed"),
    )
    (tmp_path / "l0/02_cores_and_tiles.ipynb").write_text("{")
    assert main(["status", *names, str(tmp_path / "home"), str(tmp_path / "absent")]) == 1
    said = capsys.readouterr()
    assert "02_cores_and_tiles.ipynb" in said.err and "absent" in said.err
    rows = [line.split()[1:4] for line in said.out.splitlines() if line.startswith(str(tmp_path))]
    assert rows == [[".", "0!", "?"], [".", "0!", "."], [".", "0!", "."], [".", "1!", "."]]
    assert "stuck:\n  pool_same (lesson 01): 3 failed, 1 passed\n" in said.out
    assert "(2 of 3): usual" in said.out and "\x1b" not in said.out


@pytest.mark.parametrize("name", ["=1+1", "+1", "@a", " =1", '王, "W"'])
def test_csv_keeps_text_as_text(name, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    learner(tmp_path / name, result("pool_same", "failed", "-2+3"), result("same_pads", "passed"))
    assert main(["status", "--csv", name]) == 0
    rows = list(csv.DictReader(io.StringIO(capsys.readouterr().out)))
    assert sorted(row["exercise"] for row in rows) == sorted(EXERCISES)
    assert {row["folder"] for row in rows} == {name if "王" in name else f"'{name}"}
    tried = {
        r["exercise"]: (r["status"], r["mistake"]) for r in rows if r["status"] != "not attempted"
    }
    assert tried == {"pool_same": ("failed", "'-2+3"), "same_pads": ("passed", "")}


@pytest.mark.parametrize(
    ("output", "marks"),
    [
        ({"output_type": "error", "evalue": "invalid syntax"}, [("a", Mark("failed"))]),
        ({"output_type": "error", "evalue": "name 'exercise' is not defined"}, []),
        ({"output_type": "stream", "text": "hello\na: passed\r\n"}, [("a", Mark("passed"))]),
        (result("a", "not attempted yet"), [("a", Mark())]),
    ],
)
def test_what_a_saved_output_says(output, marks):
    assert list(saved_marks(folders.code('exercise("a").check(1)', outputs=[output]))) == marks


def test_main_paths_come_first_from_the_furthest_lesson():
    tasks = [
        Assignment("a", "01", False),
        Assignment("b", "02", False),
        Assignment("c", "02", True),
    ]
    tasks.append(Assignment("d", "03", False))
    saved, order = Progress(marks={"b": Mark("failed")}), ""
    while task := saved.next_task(tasks):
        saved.marks[task.name] = Mark("passed")
        order += task.name
    assert order == "bdac"
