"""`opsviz export`: the pages, their links, and the solution notebooks."""

import re
import shutil
from html import unescape
from urllib.parse import unquote

import pytest

from opsviz.course import solutions, source
from opsviz.course.cli import main
from opsviz.exercises import EXERCISES
from opsviz.exercises.progress import PASSED, read_notebooks, read_progress
from tests.course import folders
from tests.course.folders import contents

NAME = "01_windows_and_padding.ipynb"


def pages_of(folder):
    return {page.name: page.read_text(encoding="utf-8") for page in folder.glob("*.html")}


def broken_links(pages):
    for name, page in pages.items():
        for link in re.findall(r'<a [^>]*href="(?!https://)([^"]*)"', page):
            file, _, anchor = unquote(unescape(link)).partition("#")
            ids = map(unquote, re.findall(r' id="([^"]*)"', pages.get(file or name, "")))
            if (file or name) not in pages or (anchor and anchor not in map(unescape, ids)):
                yield name, link


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    assert main(["export", str(folder), "--instructor"]) == 0
    return pages_of(folder)


def test_the_instructors_edition_has_every_solution(site):
    assert len(site) == len(source.notebooks()) + 1
    assert "".join(site.values()).count('<aside class="solution">') == len(EXERCISES)
    assert not any("<script" in page for page in site.values())


def test_every_link_leads_somewhere(site):
    assert sorted(set(broken_links(site))) == []


def test_some_lessons_make_a_whole_site_that_gives_nothing_away(tmp_path):
    assert main(["export", str(tmp_path), "1,", "05-06"]) == 0
    pages = pages_of(tmp_path)
    assert sorted(name[:2] for name in pages if name[0].isdigit()) == ["01", "05", "06"]
    assert sorted(set(broken_links(pages))) == []
    whole = "".join(pages.values())
    assert '<aside class="solution">' not in whole and "<details open" not in whole


def test_an_unknown_lesson_is_refused(tmp_path, capsys):
    assert main(["export", str(tmp_path), "--instructor", "01", "77"]) == 1
    assert "'77'" in capsys.readouterr().err
    assert not contents(tmp_path)


@pytest.mark.parametrize(
    ("first", "edit", "second", "cause"),
    [
        (["01"], False, ["01", "--instructor"], "--replace"),
        (["01"], False, ["02", "--solutions"], "--replace"),
        (["01", "--instructor"], False, ["02"], "holds solutions"),
        (["01"], True, ["01", "--replace"], "edited"),
    ],
)
def test_a_folder_is_not_spoiled(first, edit, second, cause, tmp_path, capsys):
    assert main(["export", str(tmp_path), *first]) == 0
    if edit:
        index = tmp_path / "index.html"
        index.write_bytes(index.read_bytes().replace(b"<h1>", b"<h1>My "))
    before = contents(tmp_path)
    assert main(["export", str(tmp_path), *second]) == 1
    assert cause in capsys.readouterr().err
    assert contents(tmp_path) == before


def test_editions_replace_each_other_when_asked(tmp_path):
    (tmp_path / "notes.html").write_text("mine")
    for options in ([], ["--instructor", "--replace"], ["--instructor"], []):
        assert main(["export", str(tmp_path), "01", *options]) == 0
        assert ('class="solution"' in "".join(pages_of(tmp_path).values())) == bool(options)
    assert (tmp_path / "notes.html").read_text() == "mine"


def test_a_stray_notebook_is_named_and_left_out(tmp_path, monkeypatch, capsys):
    folders.save(tmp_path / "release/Untitled.ipynb", folders.notebook_of([]))
    shutil.copy(source.NOTEBOOKS / NAME, tmp_path / "release")
    monkeypatch.setattr(source, "NOTEBOOKS", tmp_path / "release")
    assert main(["export", str(tmp_path / "site")]) == 0
    assert "Untitled.ipynb" in capsys.readouterr().out
    assert len(pages_of(tmp_path / "site")) == 2


def test_a_solution_takes_the_place_of_its_stub():
    check = 'exercise("valid_tail").check((windows, dropped))'
    cell = folders.code(f"size = 3\nwindows = ...\ndropped = ...\n\n{check}")
    assert solutions.solved(cell) == f"size = 3\nwindows, dropped = (4, 2)\n\n{check}"


def test_solutions_never_replace_a_learners_notebook(tmp_path):
    shutil.copy(source.NOTEBOOKS / NAME, tmp_path)
    before = contents(tmp_path)
    assert main(["export", str(tmp_path), "01", "--solutions", "--replace"]) == 1
    assert contents(tmp_path) == before


@pytest.mark.slow
def test_every_check_in_the_solution_notebooks_passes(tmp_path):
    assert main(["export", str(tmp_path), "--solutions"]) == 0
    saved = read_progress(tmp_path)
    assert saved.tasks == read_notebooks(source.notebooks()).tasks
    assert {name for name, mark in saved.marks.items() if mark.status == PASSED} == set(EXERCISES)
    assert main(["export", str(tmp_path), "01", "--solutions"]) == 0
    (tmp_path / NAME).write_bytes((tmp_path / NAME).read_bytes().replace(b"# ", b"# My ", 1))
    assert main(["export", str(tmp_path), "01", "--solutions"]) == 1


def test_the_index_lists_all_that_the_folder_holds(tmp_path):
    assert main(["export", str(tmp_path), "01", "06"]) == main(["export", str(tmp_path), "01"]) == 0
    assert "06_avg_pool_tiling.html" in (tmp_path / "index.html").read_text("utf-8")
