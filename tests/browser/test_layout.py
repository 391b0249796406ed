"""Every lesson on a 1280x720 screen: its explorers fit, and a clicker walks slides that fit."""

import re
from xml.etree import ElementTree

import pytest

from opsviz.course import refresh, source
from tests.browser.lab import PANEL
from tests.extremes import extremes

SCREEN = {"width": 1280, "height": 720}
# What JupyterLab's menus, tabs and status bar leave of 720 pixels.
TALLEST = 590
ON_SCREEN = f"""() => {{
  const cells = {PANEL}.content.widgets.map(cell => cell.node);
  const shown = cells.filter(cell => cell.matches('.jp-deck-mod-visible'));
  const boxes = shown.map(cell => cell.getBoundingClientRect());
  return [cells.indexOf(shown[0]), Math.round(boxes.at(-1).bottom - boxes[0].top)];
}}"""


@pytest.fixture(scope="module", params=source.notebooks(), ids=lambda path: path.stem)
def cells(request, lab):
    lab.page.set_viewport_size(SCREEN)
    lab.open(request.param.name)
    lab.run_all()
    return refresh.read(request.param).cells


def test_explorers_fit(lab, cells):
    faults = []
    for number, cell in enumerate(cells):
        if cell.cell_type == "code" and (call := re.search(r'explore\(\s*"(\w+)"', cell.source)):
            explorer = lab.find(".jp-Cell").nth(number).locator(".ov-live")
            explorer.scroll_into_view_if_needed()
            top = explorer.locator(".ov-canvas svg").bounding_box()["y"]
            controls = round(top - explorer.bounding_box()["y"])
            picture, setting = max(
                (int(ElementTree.fromstring(each.svg).get("height")), setting)
                for setting, each in extremes(call[1], mixtures=2)
            )
            if (excess := controls + picture - TALLEST) > 0:
                faults.append(
                    f"{call[1]} is {excess} px too tall: controls {controls} + picture {picture},"
                    f" at {setting}"
                )
    assert not faults, "\n".join(faults)


def test_a_clicker_walks_slides_that_fit(lab, cells):
    kinds = [cell.metadata.get("slideshow", {}).get("slide_type") for cell in cells]
    starts = [number for number, kind in enumerate(kinds) if kind == "slide"]
    stops = [number for number, kind in enumerate(kinds) if kind not in ("skip", "notes")]
    heights = {}
    with lab.presenting():
        for keys, route in (
            (("ArrowRight", "PageDown"), stops),
            (("ArrowLeft", "PageUp"), stops[::-1]),
        ):
            for press, number in enumerate(route):
                if press:
                    lab.page.keyboard.press(keys[press % 2])
                lab.wait_for_active_cell(number)
                start, heights[start] = lab.page.evaluate(ON_SCREEN)
                assert start == max(n for n in starts if n <= number)
    faults = [
        f"the slide from cell {cells[start].id} ({cells[start].source[:40]!r}) is {excess} px too tall"
        for start, height in heights.items()
        if (excess := height - SCREEN["height"]) > 0
    ]
    assert not faults, "\n".join(faults)
