"""Every notebook in real JupyterLab."""

import pytest
from playwright.sync_api import expect

from opsviz.course import refresh, source
from opsviz.widgets import explore
from tests.browser.lab import PANEL

expect.set_options(timeout=30_000)


def explorer_count(path):
    cells = refresh.read(path).cells
    return sum("explore(" in cell.source for cell in cells if cell.cell_type == "code")


def operate(explorer):
    """By keyboard: the first slider, or else another control."""
    if (sliders := explorer.locator(".noUi-handle:visible")).count():
        handle = sliders.first
        at_end = handle.get_attribute("aria-valuenow") == handle.get_attribute("aria-valuemax")
        handle.press("ArrowLeft" if at_end else "ArrowRight")
    elif (buttons := explorer.locator(".widget-toggle-button:not(.mod-active):visible")).count():
        buttons.first.press("Enter")
    else:
        menu = explorer.locator("select:visible").first
        menu.press("ArrowUp" if menu.evaluate("menu => menu.selectedIndex") else "ArrowDown")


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
            expect(spots.last.locator("+ .ov-glow")).to_be_hidden()
            spots.last.hover()
            expect(spots.last.locator("+ .ov-glow")).to_be_visible()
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
    expect(first.locator(".ov-pinned + .ov-glow")).to_be_visible()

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


def test_typing_in_a_menu_does_not_reach_the_notebook(lab):
    lab.open("workbench.ipynb")
    lab.run_all()
    cells, explorer = lab.find(".jp-Cell").count(), lab.find(".ov-live").first
    menu = explorer.locator("select").first
    assert_redraws(lab, explorer, lambda: menu.press("ArrowDown"))
    menu.press_sequentially("ddx")
    lab.wait_idle()
    assert lab.find(".jp-Cell").count() == cells
    expect(menu).to_be_focused()


def test_restart_and_an_interrupted_check(lab):
    path = source.NOTEBOOKS / "01_windows_and_padding.ipynb"
    lab.open(path.name)
    lab.run_all()
    lab.page.evaluate(f"async () => {{ await {PANEL}.sessionContext.restartKernel(); }}")
    lab.wait_idle()
    lab.run_all()
    lab.run_all()

    never_ends = 'def loop(*axis):\n    print("x")\n    while True: pass\n'
    output = lab.start_new_cell(never_ends + 'exercise("same_pads").check(loop)')
    lab.page.wait_for_timeout(1000)
    lab.execute("notebook:interrupt-kernel")
    expect(output).to_contain_text("KeyboardInterrupt")
    expect(lab.start_new_cell('print("still", "here")')).to_contain_text("still here")

    copy, original = lab.start_new_cell('explore("windows_1d")'), lab.find(".ov-live").first
    expect(copy.locator(".ov-canvas svg")).to_be_visible()
    before = original.locator(".ov-canvas").inner_html()
    assert_redraws(lab, copy, lambda: operate(copy))
    assert original.locator(".ov-canvas").inner_html() == before
    assert_redraws(lab, original, lambda: operate(original))


def test_quick_moves_end_on_the_right_picture(lab):
    lab.open("01_windows_and_padding.ipynb")
    lab.run_all()
    explorer = lab.find(".ov-live").first
    length, window = explorer.locator(".noUi-handle").all()[:2]
    for handle, key in [(length, "ArrowLeft")] * 7 + [(length, "ArrowRight"), (window, "End")] * 3:
        handle.press(key)
    lab.wait_idle()
    values = [int(float(handle.get_attribute("aria-valuenow"))) for handle in (length, window)]
    right = explore("windows_1d", length=values[0], size=values[1]).picture.alt
    expect(explorer.locator(".ov-canvas svg")).to_have_attribute("aria-label", right)


def test_a_step_shows_without_waiting_for_the_kernel(lab):
    lab.open("01_windows_and_padding.ipynb")
    lab.run_all()
    explorer = lab.find(".ov-live").first
    same = explorer.get_by_role("button", name="SAME")
    same.hover()
    lab.page.wait_for_timeout(300)
    lab.wait_idle()
    lab.page.evaluate("WebSocket.prototype.send = () => {}")
    same.click()
    right = explore("windows_1d", padding="SAME").picture.alt
    expect(explorer.locator(".ov-canvas svg")).to_have_attribute("aria-label", right)


def test_a_far_move_shows_without_waiting_for_the_kernel(lab):
    lab.open("01_windows_and_padding.ipynb")
    lab.run_all()
    explorer = lab.find(".ov-live").first
    length = explorer.locator(".noUi-handle").first
    length.focus()
    lab.page.wait_for_timeout(300)
    lab.wait_idle(600)
    lab.page.evaluate("WebSocket.prototype.send = () => {}")
    for key in ("End", "Home"):
        length.press(key)
        right = explore("windows_1d", length=int(float(length.get_attribute("aria-valuenow"))))
        expect(explorer.locator(".ov-canvas svg")).to_have_attribute(
            "aria-label", right.picture.alt
        )
