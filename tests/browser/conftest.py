import contextlib
import functools
import itertools

import pytest

from opsviz.course.cli import main
from opsviz.words import LANGUAGES
from tests.browser.lab import CHROMIUM, Lab, chromium, require
from tests.browser.lesson import SCREEN, WITH_PICTURES, Lesson


@pytest.fixture(scope="package")
def browser():
    require(CHROMIUM, "no Chromium found: put it on PATH or set CHROMIUM")
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    with Lab(browser, tmp_path_factory.mktemp("lab") / "我的 course") as running:
        yield running


@pytest.fixture(scope="package")
def course(browser, tmp_path_factory):
    """A language -> JupyterLab on a folder in it. Each is started when it is first needed."""
    with contextlib.ExitStack() as stack:

        @functools.cache
        def started(language):
            folder = tmp_path_factory.mktemp("course")
            main(["update", str(folder), "--language", language])
            running = stack.enter_context(Lab(browser, folder))
            running.page.set_viewport_size(SCREEN)
            running.language = language
            return running

        yield started


@pytest.fixture(
    scope="package",
    params=list(itertools.product(LANGUAGES, WITH_PICTURES)),
    ids=lambda pair: f"{pair[0]}-{pair[1].stem}",
)
def lesson(request, course):
    """Each notebook is run once, for all the tests that look at it."""
    language, path = request.param
    return Lesson(course(language), course(language).folder / path.name)
