"""The browser edition, under a sub-path and with every request to another host refused."""

import contextlib
import json
import re
import shutil
import zipfile

import pytest
from playwright.sync_api import expect

from opsviz.course import refresh, solutions, source
from opsviz.course.cli import main
from opsviz.course.handout import handed_out, notebook_bytes
from opsviz.course.site.runtime import FULL_DISTRIBUTION
from opsviz.exercises.progress import PASSED, checked_names, parse_notebook, saved_marks
from tests import recorded
from tests.browser import firefox
from tests.browser.lab import CHROMIUM, CHROMIUM_FLAGS, PANEL, require
from tests.browser.lesson import EXPLORER, WITH_PICTURES
from tests.browser.site import CLASSROOM, LIVE, SUB_PATH, Visit, hosted

FIRST = source.FIRST_LESSON
CHECK = 'exercise("first_gradient").check'


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    require(shutil.which("npm"), "Node.js is not installed")
    folder = tmp_path_factory.mktemp("site") / "我的 site"
    assert main(["site", str(folder), "--language", "en,zh"]) == 0
    with hosted(folder) as port:
        yield folder, port


@pytest.fixture
def visit(browser, site):
    with contextlib.closing(browser.new_context()) as context:
        yield Visit(context, f"http://127.0.0.1:{site[1]}{SUB_PATH}")


@contextlib.contextmanager
def classroom(browser, site, profile):
    """A browser that keeps its storage, on a plain http address that is not localhost."""
    flags = [
        *CHROMIUM_FLAGS,
        f"--host-resolver-rules=MAP {CLASSROOM} 127.0.0.1",
        "--no-proxy-server",
    ]
    launch = browser.browser_type.launch_persistent_context
    with contextlib.closing(launch(profile, executable_path=CHROMIUM, args=flags)) as context:
        yield Visit(context, f"http://{CLASSROOM}:{site[1]}{SUB_PATH}")


def solve_the_first(visit):
    cell = visit.cell(CHECK)
    cell.locator(".cm-line").first.click()
    for key in ("End", "Backspace", "Backspace", "Backspace", "4", "Shift+Enter"):
        visit.page.keyboard.press(key)
    expect(cell).to_contain_text(re.compile("Passed|通过"))
    visit.page.wait_for_timeout(1000)


def assert_solved(visit):
    expect(visit.cell(CHECK)).to_contain_text("each_cell = 4")
    expect(visit.cell(CHECK)).to_contain_text(re.compile("Passed|通过"))


@pytest.mark.parametrize("path", WITH_PICTURES, ids=lambda path: path.stem)
def test_a_lesson_runs_and_its_solutions_pass(visit, path):
    cells = refresh.read(path).cells
    visit.open(path.name)
    ran = visit.run_all({cell.id: solutions.solved(cell) for cell in cells})
    ran = parse_notebook(json.dumps({"nbformat": 4, "cells": ran}).encode())["cells"]
    outputs = [output for cell in ran for output in cell.get("outputs", [])]
    assert [
        one for one in outputs if one["output_type"] == "error" or one.get("name") == "stderr"
    ] == []
    marks = {name: mark.status for cell in ran for name, mark in saved_marks(cell)}
    assert marks == {name: PASSED for cell in cells for name in checked_names(cell)}
    explorers = sum(bool(EXPLORER.search(c.source)) for c in cells if c.cell_type == "code")
    expect(visit.page.locator(LIVE)).to_have_count(explorers)
    assert [url for url in visit.refused if not url.startswith(FULL_DISTRIBUTION)] == []
    assert bool(visit.refused) == any("draw.chart" in cell.source for cell in cells)


ENDLESS = """
import json
from opsviz import asc
def spin(*axis):
    while True: pass
@asc.jit
def long(n):
    for i in range(n): asc.sync_all()
try:
    long[2](2**30)
except ValueError as error:
    print(json.dumps([exercise("same_pads").check(spin).sentence, str(error)]))
"""


def test_the_front_page_is_live_and_stops_what_never_ends(visit):
    visit.page.goto(visit.address)
    expect(visit.page.locator(".ov-bar")).to_contain_text("Python is loading")
    expect(visit.page.locator(".jp-Notebook h1")).to_contain_text("00 · Start here")
    expect(visit.page.locator(LIVE)).to_have_attribute("aria-label", re.compile("4 of 4 cores"))
    visit.page.locator(".ov-name-cores .noUi-handle").press("Home")
    expect(visit.page.locator(LIVE)).to_have_attribute("aria-label", re.compile("1 of 1 core"))
    answer, kernel = visit.python(ENDLESS)
    assert "was stopped" in answer and "limit" in kernel
    solve_the_first(visit)
    assert "passed 1 of" in visit.python("print(json.dumps(progress_picture().alt))")
    completed = visit.page.evaluate(
        f"asked => {PANEL}.sessionContext.session.kernel.requestComplete(asked)",
        {"code": "ops.avg_p", "cursor_pos": 9},
    )
    assert "avg_pool_grad" in " ".join(completed["content"]["matches"])
    assert visit.refused == []


RECORDED = """
import json, numpy as np
from opsviz import Chip, kernels, tiling
def outcome(op, args, chip):
    plan = getattr(tiling, op)(**args, chip=Chip(**chip))
    loads = {{name: load.tolist() for name, load in kernels.workload(plan).items()}}
    defects = [defect.id for defect in plan.defects]
    moved = kernels.traffic(plan).total_bytes
    return [plan.key, plan.block_dim, plan.fields, plan.why, defects, loads, moved]
def tried(call):
    try:
        return outcome(*call)
    except ValueError as error:
        return str(error)
results = json.dumps([tried(call) for call in json.loads({!r})])
"""


def test_the_recorded_cases_hold_with_integers_of_32_bits(visit):
    """Elsewhere, the tests hold these same results equal to upstream's."""
    files = (
        path.stem for path in sorted(recorded.CASES.glob("*.jsonl")) if "maths" not in path.stem
    )
    calls = [recorded.call_of(case.values[0]) for file in files for case in recorded.cases(file)]
    code, here = RECORDED.format(json.dumps(calls)), {}
    exec(code, here)
    visit.open()
    assert visit.python("print(np.dtype(int).itemsize)") == 4
    there = visit.python(f"{code}print(results)")
    pairs = zip(calls, json.loads(here["results"]), there, strict=True)
    assert [call for call, ours, theirs in pairs if ours != theirs] == []


def test_work_survives_and_travels_on_plain_http(browser, site, tmp_path, capsys, monkeypatch):
    with classroom(browser, site, tmp_path / "profile") as visit:
        visit.open()
        assert not visit.page.evaluate("isSecureContext")
        solve_the_first(visit)
        visit.page.reload()
        assert_solved(visit)
    with classroom(browser, site, tmp_path / "profile") as visit:
        visit.open()
        assert_solved(visit)
        with visit.page.expect_download() as download:
            visit.page.get_by_text("Download my work").click()
        download.value.save_as(work := tmp_path / "ann.zip")
    with classroom(browser, site, tmp_path / "another profile") as visit:
        visit.open()
        with visit.page.expect_file_chooser() as chooser:
            visit.page.get_by_role("button", name="Restore").click()
        with visit.page.expect_navigation():
            chooser.value.set_files(work)
        assert_solved(visit)
        assert visit.refused == []
    assert len([n for n in zipfile.ZipFile(work).namelist() if n.endswith(".ipynb")]) == len(
        source.notebooks()
    )
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", list)
    assert main(["lab", str(work)]) == main(["status", str(work)]) == 0
    assert main(["status", str(tmp_path / "ann")]) == 0
    assert capsys.readouterr().out.count("\n1 of ") == 2


def test_a_correction_arrives_with_the_work_kept(visit, site):
    visit.open()
    solve_the_first(visit)
    path = site[0] / "lessons/en" / FIRST
    before = path.read_bytes()
    corrected = parse_notebook(before.replace(b"Four right is enough.", b"Three will do."))
    del corrected["metadata"]["opsviz"]
    try:
        path.write_bytes(notebook_bytes(handed_out(corrected)))
        visit.page.reload()
        expect(visit.page.locator(".ov-bar")).to_contain_text("This lesson was updated")
    finally:
        path.write_bytes(before)
    expect(visit.page.locator(".jp-Notebook")).to_contain_text("Three will do.")
    assert_solved(visit)
    expect(visit.page.locator(LIVE)).to_be_attached()
    backups = visit.page.evaluate(
        "path => jupyterapp.serviceManager.contents.get(path, {content: true})", source.BACKUPS
    )
    assert len(backups["content"]) == 1


def test_one_site_speaks_both_languages(visit):
    visit.open(query="?language=zh")
    expect(visit.page.locator("#jp-MainMenu")).to_contain_text("运行")
    expect(visit.page.locator(LIVE)).to_have_attribute("lang", "zh")
    solve_the_first(visit)
    visit.page.get_by_role("button", name="English").click()
    expect(visit.page.locator(".jp-Notebook h1")).to_contain_text("Start here", timeout=90_000)
    expect(visit.page.locator("#jp-MainMenu")).to_contain_text("Run")
    assert_solved(visit)


def test_a_lesson_in_firefox(browser, site, tmp_path):
    require(firefox.FIREFOX, "Firefox is not installed")
    with firefox.firefox(tmp_path) as page:
        page.goto(f"http://127.0.0.1:{site[1]}{SUB_PATH}lab/index.html?path={FIRST}")
        page.wait_for(f"!!document.querySelector({json.dumps(LIVE)})")
        page.click(".ov-name-cores .noUi-handle")
        page.type("\ue012")  # the left arrow
        page.wait_for(
            f"document.querySelector({json.dumps(LIVE)}).ariaLabel.includes('of 3 cores')"
        )
