"""Every notebook in real JupyterLab."""

import pytest
from playwright.sync_api import expect

from opsviz.course import refresh, source

expect.set_options(timeout=30_000)


def explorer_count(path):
    cells = refresh.read(path).cells
    return sum("explore(" in cell.source for cell in cells if cell.cell_type == "code")


def operate(explorer):
    """Move the first slider by keyboard, or else use another control."""
    if (sliders := explorer.locator(".noUi-handle:visible")).count():
        handle = sliders.first
        at_end = handle.get_attribute("aria-valuenow") == handle.get_attribute("aria-valuemax")
        handle.press("ArrowLeft" if at_end else "ArrowRight")
    elif (buttons := explorer.locator(".widget-toggle-button:not(.mod-active):visible")).count():
        buttons.first.press("Enter")
    else:
        menu = explorer.locator("select:visible").first
        menu.select_option(index=0 if menu.evaluate("menu => menu.selectedIndex") else 1)


def assert_redraws(lab, explorer, action):
    canvas = explorer.locator(".ov-canvas").element_handle()
    before = canvas.inner_html()
    action()
    lab.page.wait_for_function("([canvas, old]) => canvas.innerHTML !== old", arg=[canvas, before])


@pytest.mark.parametrize("path", source.notebooks(), ids=lambda path: path.stem)
def test_stills_then_live_explorers(lab, path):
    count = explorer_count(path)
    lab.open(path.name)
    expect(lab.find(".ov-still img:visible")).to_have_count(count)
    lab.run_all()
    expect(lab.find(".ov-canvas svg")).to_have_count(count)
    expect(lab.find(".ov-still img:visible")).to_have_count(0)
    expect(lab.find("mjx-merror")).to_have_count(0)
    for explorer in lab.find(".ov-live").all():
        assert_redraws(lab, explorer, lambda explorer=explorer: operate(explorer))
        lab.wait_idle(100)
        if (spots := explorer.locator(".ov-spot:not(.ov-pinned)")).count():
            expect(spots.last.locator(".ov-glow")).to_be_hidden()
            spots.last.hover()
            expect(spots.last.locator(".ov-glow")).to_be_visible()
            assert_redraws(lab, explorer, spots.last.click)
        expect(explorer.locator(".ov-message")).to_have_text("", use_inner_text=True)
    sideways = lab.find(".jp-OutputArea-output:visible, .jp-RenderedMarkdown:visible").evaluate_all(
        "nodes => nodes.filter(n => n.scrollWidth > n.clientWidth + 2).map(n => n.innerText)"
    )
    assert not sideways
    assert not lab.blocked


def test_keys_play_and_reopening(lab):
    path = source.NOTEBOOKS / "01_windows_and_padding.ipynb"
    lab.open(path.name)
    lab.run_all()
    first, second = lab.find(".ov-live").nth(0), lab.find(".ov-live").nth(1)
    first.locator('[data-spot="y,0"]').click()
    expect(first.locator(".ov-pinned")).to_have_attribute("data-spot", "y,0")
    lab.page.keyboard.press("ArrowRight")
    expect(first.locator(".ov-pinned")).to_have_attribute("data-spot", "y,1")
    expect(first.locator(".ov-pinned .ov-glow")).to_be_visible()

    play = second.locator(".widget-play button").first
    assert_redraws(lab, second, play.click)
    play.click()
    lab.wait_idle()
    paused = second.locator(".ov-canvas").inner_html()
    lab.page.wait_for_timeout(1500)
    assert second.locator(".ov-canvas").inner_html() == paused

    lab.execute("docmanager:save")
    lab.open(path.name)
    expect(lab.find(".ov-still img:visible")).to_have_count(explorer_count(path))
    expect(lab.find(".jupyter-widgets:visible")).to_have_count(0)
