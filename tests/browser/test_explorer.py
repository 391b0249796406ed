"""What all explorers share, in real JupyterLab."""

import contextlib

import pytest
from playwright.sync_api import expect

from opsviz.widgets.explorer import SAVED
from tests.browser import toys
from tests.browser.lab import PANEL
from tests.browser.lesson import LiveExplorer


@pytest.fixture(scope="module")
def notebook(lab):
    toys.write(lab.folder)
    lab.open("toys.ipynb")
    return lab


@pytest.fixture
def main(notebook):
    notebook.run_all()
    explorer = LiveExplorer(notebook, 1, "main")
    assert_shows(explorer, toys.AT_FIRST)
    yield explorer
    assert not notebook.page_errors


def assert_shows(explorer, alt):
    expect(explorer.svg).to_have_attribute("aria-label", alt)


@pytest.mark.parametrize("key", ["Tab", "Enter"])
def test_a_typed_number_goes_to_the_nearest_setting(lab, main, key):
    for name, typed, setting in [
        ("images", "65", "65"),
        ("images", "50", "64"),
        ("images", "many", "64"),
        ("width", "400", "208"),
        ("width", "４２", "40"),
        ("length", "7", "7"),
    ]:
        readout = main.control(name, ".widget-readout")
        readout.focus()
        lab.page.keyboard.press("Control+a")
        lab.page.keyboard.type(typed)
        lab.page.keyboard.press(key)
        expect(readout).to_have_text(setting)
        main.assert_truthful(typed)
    assert_shows(main, "7 2 40 64 a p")


def test_a_held_key_takes_every_step_in_order(lab, main):
    handle = main.control("length", ".noUi-handle")
    handle.evaluate(
        """handle => {
          window.steps = [];
          new MutationObserver(() => steps.push(+handle.ariaValueNow))
            .observe(handle, {attributeFilter: ['aria-valuenow']});
          handle.focus();
        }"""
    )
    for repeat in range(50):
        lab.page.keyboard.down("ArrowRight")
        lab.page.wait_for_timeout(repeat % 4 * 10)
    lab.page.keyboard.up("ArrowRight")
    lab.wait_idle()
    steps = lab.page.evaluate("steps")
    assert (steps, set(steps)) == (sorted(steps), set(range(5, 55)))
    assert_shows(main, "54 2 96 130 a p")


def test_end_follows_a_limit_and_a_pushed_slider_returns(main):
    length, step = (main.control(name, ".noUi-handle") for name in ("length", "step"))
    length.press("End")
    expect(step).to_have_attribute("aria-valuemax", "59.0")
    step.press("End")
    assert_shows(main, "60 59 96 130 a p")
    for key, alt in (("Home", "1 0"), ("End", "60 59")):
        length.press(key)
        main.assert_truthful(key)
        assert_shows(main, f"{alt} 96 130 a p")


def test_keys_stay_in_the_controls_and_show_a_focus_ring(lab, main):
    menu = main.control("menu", "select")
    menu.press("ArrowDown")
    menu.press_sequentially("ddx")
    assert_shows(main, "4 2 96 130 a q")
    lab.page.keyboard.press("Shift+Tab")
    expect(main.control("mode", "button").last).to_have_css("outline-style", "solid")
    lab.page.keyboard.type("ddx")
    expect(lab.find(".jp-Cell")).to_have_count(1 + len(toys.EXPLORERS))


def test_spots_take_clicks_and_arrows(lab, main):
    spot = main.node.locator('[data-spot="x,0"]')
    expect(spot.locator("+ .ov-glow")).to_be_hidden()
    spot.hover()
    expect(spot.locator("+ .ov-glow")).to_be_visible()
    spot.click()
    lab.page.keyboard.press("ArrowRight")
    expect(main.node.locator(".ov-pinned")).to_have_attribute("data-spot", "x,1")
    expect(main.node.locator(".ov-pinned + .ov-glow")).to_be_visible()
    dense = LiveExplorer(lab, 2, "dense")
    dense.node.locator('[data-spot="mark,3"]').click(force=True)  # Its neighbour lies over it.
    assert_shows(dense, "3")
    lab.page.keyboard.press("ArrowRight")
    assert_shows(dense, "4")


def test_play_and_pause(lab, main):
    main.control("length", ".noUi-handle").press("End")
    play = main.node.locator(".widget-play button").first
    play.click()
    expect(main.svg).not_to_have_attribute("aria-label", "60 2 96 130 a p")
    play.click()
    lab.wait_idle()
    paused = main.svg.get_attribute("aria-label")
    lab.page.wait_for_timeout(1200)
    assert_shows(main, paused)
    main.assert_truthful("a pause")


def test_any_ipywidget_is_a_control(lab, main):
    others = LiveExplorer(lab, 3, "others")
    for name in ("text", "bounded"):
        others.control(name, "input").press("ArrowUp")
    others.node.get_by_role("button", name="toggle").click()
    others.control("play", "button").first.click()
    others.control("real", ".noUi-handle").press("End")
    assert_shows(others, "4 4 True 1 1.0")
    lab.page.wait_for_timeout(800)
    expect(others.node.locator(".ov-notice")).to_be_empty()


@contextlib.contextmanager
def silent_kernel(lab):
    """After a pause, nothing reaches the kernel until the block ends."""
    lab.page.wait_for_timeout(300)
    lab.wait_idle(600)
    lab.page.evaluate(
        """() => {
          const held = [], send = WebSocket.prototype.send;
          WebSocket.prototype.send = function (data) { held.push([this, data]); };
          window.release = () => {
            WebSocket.prototype.send = send;
            for (const [socket, data] of held) socket.send(data);
          };
        }"""
    )
    try:
        yield
    finally:
        lab.page.evaluate("release()")


def test_a_typed_key_shows_at_once_wherever_the_caret_has_gone(lab, main):
    typed = LiveExplorer(lab, 4, "typed")
    box = typed.control("shape", "input")
    for move, key, shape in [("End", "4", "8, 64"), ("Home", "1", "18, 64")]:
        box.press(move)
        with silent_kernel(lab):
            box.press(key)
            assert_shows(typed, shape)
        typed.assert_truthful(key)
    with silent_kernel(lab):
        box.press("Backspace")
        assert_shows(typed, "8, 64")


def test_moves_show_at_once_and_a_silent_kernel_is_reported(lab, main):
    length = main.control("length", ".noUi-handle")
    length.focus()
    with silent_kernel(lab):
        for _ in range(15):
            length.press("ArrowRight")
        assert_shows(main, "19 2 96 130 a p")
        length.press("End")
        expect(main.node.get_by_role("status")).to_contain_text("Not live")
    main.assert_truthful("the kernel's return")
    assert_shows(main, "60 2 96 130 a p")


def test_a_clicker_turns_slides_after_a_control_was_used(lab, main):
    handle = main.control("length", ".noUi-handle")
    with lab.presenting(first_cell=1):
        handle.press("ArrowRight")
        assert_shows(main, "5 2 96 130 a p")
        for key, cell in (("PageDown", 2), ("PageUp", 1)):
            lab.page.keyboard.press(key)
            lab.wait_for_active_cell(cell)
        for part in (
            handle,
            main.control("mode", "button").last,
            main.node.locator(".ov-spot").last,
        ):
            part.click()
            expect(lab.find(".jp-Cell").nth(1)).to_be_focused()
            for key, cell in (("ArrowRight", 2), ("ArrowLeft", 1)):
                lab.page.keyboard.press(key)
                lab.wait_for_active_cell(cell)
        assert_shows(main, "5 2 96 130 b p")


def test_an_explorer_that_was_freed_can_be_shown_again(lab, main):
    lab.run_silently("kept = [e for e in Out.values() if 'length' in e.controls][-1]")
    lab.run_all()
    again = lab.start_new_cell("kept")
    again.locator(".noUi-handle").first.press("End")
    expect(again.locator(".ov-canvas svg")).to_have_attribute("aria-label", "60 2 96 130 a p")
    assert_shows(main, toys.AT_FIRST)
    lab.execute("notebook:delete-cell")


def test_a_restart_disables_the_controls_and_says_what_to_do(lab, main):
    lab.page.evaluate(f"async () => {{ await {PANEL}.sessionContext.restartKernel(); }}")
    expect(main.node.get_by_role("status")).to_contain_text("Run the cells again")
    main.control("length", ".noUi-handle").click(force=True)
    lab.page.keyboard.press("End")
    expect(main.control("length", ".widget-readout")).to_have_text("4")
    lab.wait_idle()
    lab.run_all()
    main.control("length", ".noUi-handle").press("End")
    assert_shows(main, "60 2 96 130 a p")


@pytest.mark.parametrize("trusted", [True, False])
def test_a_saved_notebook_reopens_with_its_stills(lab, main, trusted):
    lab.execute("docmanager:save")
    if not trusted:
        path = lab.folder / "toys.ipynb"
        path.write_text(path.read_text(encoding="utf-8").replace("range(4)", "range(5)"), "utf-8")
    lab.open("toys.ipynb")
    assert lab.page.evaluate(f"{PANEL}.model.cells.get(1).trusted") == trusted
    expect(lab.find(".ov-still img:visible")).to_have_count(len(toys.EXPLORERS))
    expect(lab.find(".jp-Cell-outputArea").nth(1)).to_have_text(SAVED, use_inner_text=True)
    expect(lab.find(".ov-still img").first).not_to_have_css("min-width", "0px")


def test_an_interrupted_check_leaves_the_notebook_usable(lab, main):
    never_ends = "import time\ndef loop(*axis):\n    while True: time.sleep(1)\n"
    check = 'from opsviz.exercises import exercise\nexercise("same_pads").check(loop)'
    output = lab.start_new_cell(never_ends + check)
    lab.page.wait_for_timeout(2500)
    lab.execute("notebook:interrupt-kernel")
    expect(output).to_contain_text("KeyboardInterrupt")
    main.control("length", ".noUi-handle").press("End")
    assert_shows(main, "60 2 96 130 a p")
