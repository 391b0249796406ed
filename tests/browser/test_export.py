"""The exported site, opened from disk with the network blocked."""

import re

import pytest
from playwright.sync_api import expect

from opsviz.course import source
from opsviz.course.export import export
from tests.browser.lab import offline_page

A4_TEXT_WIDTH = 688
PHONE_WIDTH = 390
PROSE = """main => {
  const copy = main.cloneNode(true);
  copy.querySelectorAll('pre, code, svg, style').forEach(node => node.remove());
  return copy.textContent;
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site") / "课程 site"
    export(folder, instructor=True)
    return folder


def test_every_page_is_reached_and_whole(browser, site):
    blocked = []
    with offline_page(browser, blocked) as page:
        page.goto((site / "index.html").as_uri())
        page.locator("main a").first.click()
        for number, path in enumerate(source.notebooks()):
            if number:
                page.locator("nav a").last.click()
            expect(page).to_have_url((site / f"{path.stem}.html").as_uri())
            assert page.locator("svg.ov-svg").count() or path.stem in source.REFERENCES
            assert not re.search(r"\$|\\[a-z]{2}|\*\*", page.locator("main").evaluate(PROSE)), path
            page.set_viewport_size({"width": PHONE_WIDTH, "height": 800})
            page.locator("details").evaluate_all("all => all.forEach(one => one.open = true)")
            assert page.evaluate("document.documentElement.scrollWidth") <= PHONE_WIDTH, path
            page.emulate_media(media="print")
            page.set_viewport_size({"width": A4_TEXT_WIDTH, "height": 1000})
            assert page.evaluate("document.documentElement.scrollWidth") <= A4_TEXT_WIDTH, path
            page.emulate_media(media="screen")
    assert not blocked


def test_maths_and_hover_need_no_script(browser, site):
    with offline_page(browser, []) as page:
        page.goto((site / "01_windows_and_padding.html").as_uri())
        expect(page.locator("math mfrac").first).to_be_visible()
        spot = page.locator('[data-spot="y,0"]').first
        expect(spot.locator("+ .ov-glow")).to_be_hidden()
        spot.hover()
        expect(spot.locator("+ .ov-glow")).to_be_visible()


def test_the_formula_sheet_prints_on_one_a4_page(browser, site):
    with offline_page(browser, []) as page:
        page.goto((site / "formula_sheet.html").as_uri())
        assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format="A4"))) == 1


def test_a_prediction_stays_folded_for_learners(browser, tmp_path):
    path = next(path for path in source.notebooks() if b"reveal(guess" in path.read_bytes())
    export(tmp_path, lessons=[path.name])
    with offline_page(browser, []) as page:
        page.goto((tmp_path / f"{path.stem}.html").as_uri())
        answer = page.locator(".ov-card details > :not(summary)").first
        for media in ("print", "screen"):
            page.emulate_media(media=media)
            expect(answer).to_be_hidden()
        page.locator(".ov-card summary").first.click()
        expect(answer).to_be_visible()
