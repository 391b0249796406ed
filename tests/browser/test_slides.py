"""The notebooks as slides, at projector size."""

from playwright.sync_api import expect

from tests.browser.test_lessons import assert_redraws, operate


def test_an_explorer_is_live_on_its_slide(lab):
    lab.open("00_start_here.ipynb")
    lab.run_all()
    lab.page.set_viewport_size({"width": 1280, "height": 720})
    lab.find(".jp-Cell").first.click()
    lab.execute("deck:start")
    explorer = lab.find(".ov-live").first
    expect(lab.find("h1").first).to_be_visible()
    expect(explorer).to_be_hidden()
    for _ in range(3):  # It steps by cell, and the explorer is the fourth.
        lab.execute("deck:forward")
    expect(explorer).to_be_in_viewport(ratio=1)
    expect(lab.find("h1").first).to_be_hidden()
    assert_redraws(lab, explorer, lambda: operate(explorer))
