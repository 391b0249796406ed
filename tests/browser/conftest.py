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


@pytest.fixture(scope="package", params=LANGUAGES)
def course(request, browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    main(["update", str(folder), "--language", request.param])
    with Lab(browser, folder) as running:
        running.page.set_viewport_size(SCREEN)
        running.language = request.param
        yield running


@pytest.fixture(scope="package", params=WITH_PICTURES, ids=lambda path: path.stem)
def lesson(request, course):
    """Each notebook is run once, for all the tests that look at it."""
    return Lesson(course, course.folder / request.param.name)
