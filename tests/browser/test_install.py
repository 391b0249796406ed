"""`opsviz lab` opens a working course. OPSVIZ_COMMAND points this at another installation."""

import os
import subprocess
import urllib.error

import pytest
from playwright.sync_api import expect

from opsviz.course import source
from opsviz.exercises.progress import read_progress
from tests.browser.lab import OPSVIZ, PANEL, Lab
from tests.course import folders
from tests.course.test_first_release import worked

COMMAND = [os.environ["OPSVIZ_COMMAND"]] if os.environ.get("OPSVIZ_COMMAND") else OPSVIZ


def test_one_command_opens_lesson_00(browser, tmp_path):
    folder = tmp_path / "我的 course"
    with Lab(browser, folder, COMMAND) as lab:
        assert [path.name for path in sorted(folder.glob("*.ipynb"))] == [
            path.name for path in source.notebooks()
        ]
        lab.page.goto(f"{lab.url}/?token={lab.token}", timeout=120_000)
        lab.wait_for_notebook(source.FIRST_LESSON)
        lab.run_all()
        expect(lab.find(".ov-canvas svg").first).to_be_visible(timeout=30_000)
        update = subprocess.run([*lab.command, "update", folder], capture_output=True, text=True)
        assert update.returncode == 1 and "is running" in update.stderr
        lab.token = "wrong"
        with pytest.raises(urllib.error.HTTPError, match="403"):
            lab.api("contents")


def test_lab_updates_an_old_folder_and_run_all_passes_a_learners_slip(browser, tmp_path):
    name = "01_windows_and_padding.ipynb"
    folders.save(tmp_path / name, worked(name))
    with Lab(browser, tmp_path, COMMAND) as lab:
        assert len(list(tmp_path.glob(f"{source.BACKUPS}/*/{name}"))) == 1
        lab.open(name)
        lab.execute("notebook:clear-all-cell-outputs")
        lab.page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
        lab.page.wait_for_function(
            f"{PANEL}.model.toJSON().cells.every(c => c.execution_count !== null)", timeout=120_000
        )
        lab.execute("docmanager:save")
    saved = read_progress(tmp_path)
    assert saved.passed(saved.tasks) == 3
