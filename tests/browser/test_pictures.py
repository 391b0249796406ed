"""No picture has overlapping, clipped or tiny text, or is too wide for a 1280-pixel window."""

from html import escape
from pathlib import Path

import pytest

from opsviz.course import refresh
from opsviz.widgets import EXPLORERS
from opsviz.words import LANGUAGES
from tests.browser.lab import offline_page
from tests.browser.lesson import WITH_PICTURES
from tests.extremes import extremes
from tests.languages import spoken

AUDIT = (Path(__file__).parent / "audit.js").read_text(encoding="utf-8")
WIDEST = 810


@pytest.fixture(scope="module")
def audit(browser):
    with offline_page(browser, []) as page:

        def faults(pictures):
            sections = (
                f'<section title="{escape(name)}">{svg}</section>' for name, svg in pictures
            )
            page.set_content("".join(sections))
            return page.evaluate(AUDIT, WIDEST)

        yield faults


def test_the_audit_sees_faults(audit):
    texts = '<text y="20">over</text><text y="22" font-size="9">lap</text><text>cut</text>'
    found = audit([("bad", f'<svg width="99" height="40">{texts}</svg>')])
    assert found == ['bad: "over" overlaps "lap"', 'bad: "lap" is 9 px', 'bad: "cut" is clipped']


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("name", list(EXPLORERS))
def test_explorer_at_its_extremes(audit, name, language):
    with spoken(language):
        assert not audit((setting, explorer.svg) for setting, explorer in extremes(name))


@pytest.mark.parametrize("folder", ["", "zh"], ids=["en", "zh"])
@pytest.mark.parametrize("path", WITH_PICTURES, ids=lambda path: path.stem)
def test_saved_stills(audit, path, folder):
    path = path.parent / folder / path.name
    stills = [
        (f"cell {number}", refresh.still_svg(match))
        for number, cell in enumerate(refresh.read(path).cells)
        for output in cell.get("outputs", [])
        for match in refresh.STILL.finditer(output.get("data", {}).get("text/html", ""))
    ]
    assert stills
    assert not audit(stills)
