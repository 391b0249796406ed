"""Every lesson on a 1280x720 screen: its explorers fit, and a clicker walks slides that fit."""

from opsviz.draw.figure import SMALL_SIZE
from tests.browser.lab import PANEL
from tests.browser.lesson import SCREEN
from tests.extremes import extremes
from tests.languages import spoken

# What JupyterLab's menus, tabs and status bar leave of 720 pixels.
TALLEST = 590
SIDEWAYS = """nodes => nodes.filter(node => node.scrollWidth > node.clientWidth + 2)
  .map(node => `${node.scrollWidth - node.clientWidth} px too wide: `
    + node.textContent.slice(0, 80))"""
ABOVE_THE_PICTURE = """node => node.querySelector('.ov-canvas svg').getBoundingClientRect().top
  - node.getBoundingClientRect().top"""
SCALES = """nodes => nodes.map(node =>
  node.getBoundingClientRect().width / (node.naturalWidth ?? node.getAttribute('width')))"""
ON_SCREEN = f"""() => {{
  const cells = {PANEL}.content.widgets.map(cell => cell.node);
  const shown = cells.filter(cell => cell.matches('.jp-deck-mod-visible'));
  const boxes = shown.map(cell => cell.getBoundingClientRect());
  return [cells.indexOf(shown[0]), Math.round(boxes.at(-1).bottom - boxes[0].top)];
}}"""


def test_explorers_fit(lesson):
    faults = []
    for name, explorer in lesson.explorers():
        explorer.node.scroll_into_view_if_needed()
        controls = round(explorer.node.evaluate(ABOVE_THE_PICTURE))
        with spoken(lesson.lab.language):
            settings = extremes(name, mixtures=2) if name != "stepper" else ()
            picture, setting = max(
                ((each.picture.size[1], setting) for setting, each in settings),
                default=(round(explorer.svg.bounding_box()["height"]), "the start"),
            )
        if (excess := controls + picture - TALLEST) > 0:
            sizes = f"controls {controls} + picture {picture}"
            faults.append(f"{name} is {excess} px too tall: {sizes}, at {setting}")
    assert not faults, "\n".join(faults)


def test_nothing_scrolls_sideways(lesson):
    parts = lesson.lab.find(":is(.jp-OutputArea-output, .jp-RenderedMarkdown, .ov-canvas):visible")
    assert not parts.evaluate_all(SIDEWAYS)


def test_pictures_are_legible_in_a_window_800_pixels_wide(lesson):
    lesson.lab.page.set_viewport_size({**SCREEN, "width": 800})
    try:
        lesson.lab.page.wait_for_timeout(300)
        scales = lesson.lab.find(".ov-canvas svg, .ov-picture:visible").evaluate_all(SCALES)
    finally:
        lesson.lab.page.set_viewport_size(SCREEN)
    assert min(scales) * SMALL_SIZE >= 10.95


def test_a_clicker_walks_slides_that_fit(lesson):
    lab, cells = lesson.lab, lesson.cells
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
        f"{excess} px too tall: the slide from cell {cells[start].id}, {cells[start].source[:40]!r}"
        for start, height in heights.items()
        if (excess := height - SCREEN["height"]) > 0
    ]
    assert not faults, "\n".join(faults)
