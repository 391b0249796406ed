import os

import pytest

from tests.browser.lab import CHROMIUM, Lab, chromium


@pytest.fixture(scope="package")
def browser():
    if not CHROMIUM:
        reason = "no Chromium found: put it on PATH or set CHROMIUM"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    with Lab(browser, tmp_path_factory.mktemp("lab") / "我的 course") as running:
        yield running
