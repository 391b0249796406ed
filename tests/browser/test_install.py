"""`opsviz lab` opens a working course. OPSVIZ_COMMAND points this at another installation."""

import os
import subprocess
import urllib.error

import pytest
from playwright.sync_api import expect

from opsviz.course import source
from tests.browser.lab import OPSVIZ, Lab


def test_one_command_opens_lesson_00(browser, tmp_path):
    installed = os.environ.get("OPSVIZ_COMMAND")
    folder = tmp_path / "我的 course"
    with Lab(browser, folder, [installed] if installed else OPSVIZ) as lab:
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
