"""A newcomer opens a lesson, runs nothing, and answers or touches something."""

import re

import pytest
from playwright.sync_api import expect

from opsviz.course.cli import main
from tests.browser.lab import PANEL, Lab
from tests.course import folders

WINDOWS, TILING = "01_windows_and_padding.ipynb", "06_avg_pool_tiling.ipynb"


def answer(lab, cell, old, new):
    """Type over a word of a cell, and press Shift+Enter."""
    cell.scroll_into_view_if_needed()
    cell.locator(".cm-line", has_text=old).first.click()
    lab.page.keyboard.press("End")
    for _ in old:
        lab.page.keyboard.press("Backspace")
    lab.page.keyboard.insert_text(new)
    lab.page.keyboard.press("Shift+Enter")


def test_a_link_leads_to_a_lesson_that_is_ready(lab):
    lab.open("00_start_here.ipynb")
    expect(lab.find(".ov-canvas svg")).to_be_visible()
    lab.find("a").get_by_text("01 Windows").click()
    lab.wait_for_notebook(WINDOWS)
    expect(lab.find(".ov-canvas svg").first).to_be_attached()
    assert not lab.page.evaluate(f"{PANEL}.model.dirty")
    cell = lab.find(".jp-CodeCell").filter(has_text='exercise("valid_tail")').first
    answer(lab, cell, "..., ...", "4, 2")
    expect(cell).to_contain_text("Passed")
    assert not lab.page_errors


def test_a_saved_picture_wakes_as_it_comes_into_view(lab):
    lab.open(TILING)
    last = lab.find(".jp-CodeCell").filter(has_text="explore(").last
    last.scroll_into_view_if_needed()
    expect(last.locator(".ov-canvas svg")).to_be_visible()
    lab.execute("notebook:shutdown-kernel")
    expect(last.get_by_role("status")).to_contain_text("Not live")


def test_nobody_elses_code_runs_as_a_notebook_opens(lab):
    notebook = folders.load(lab.folder / WINDOWS)
    first = next(cell for cell in notebook["cells"] if cell["cell_type"] == "code")
    first["source"] += "\nopen('ran', 'w').close()"
    first["execution_count"] = 7
    folders.save(lab.folder / "handed in" / WINDOWS, notebook)
    lab.open(f"handed in/{WINDOWS}")
    expect(lab.find(".jp-CodeCell .jp-InputPrompt").first).to_have_text("[ ]:")
    expect(lab.find(".ov-saved").first).to_contain_text("Run All Cells")
    lab.wait_idle(1000)
    assert not (lab.folder / "handed in/ran").exists()
    cell = lab.find(".jp-CodeCell").filter(has_text='exercise("valid_tail")').first
    answer(lab, cell, "..., ...", "4, 2")
    expect(cell).to_contain_text("Passed")
    assert (lab.folder / "handed in/ran").exists()


def test_after_a_restart_a_cell_runs_what_it_needs(lab):
    lab.open("00_start_here.ipynb")
    lab.page.evaluate(f"async () => {{ await {PANEL}.sessionContext.restartKernel(); }}")
    lab.wait_idle()
    cell = lab.find(".jp-CodeCell").filter(has_text='# exercise("first_gradient").hint()').first
    cell.locator(".cm-line").click()
    cell = lab.find(".jp-CodeCell").filter(has_text="Hint 1 of 2")
    for key in ("Home", "Delete", "Shift+Enter"):
        lab.page.keyboard.press(key)
    expect(cell).to_be_visible()


def test_a_number_can_be_typed_twice_or_given_up(lab):
    lab.open(TILING)
    readout = lab.find(".ov-name-cores .widget-readout").first
    lab.run_all()
    for typed, key, left in (("16", "Enter", "16"), ("8", "Enter", "8"), ("3", "Escape", "8")):
        readout.click()
        lab.page.keyboard.type(typed)
        lab.page.keyboard.press(key)
        lab.wait_idle()
        expect(readout).to_have_text(left)


def test_in_a_narrow_window_the_selection_stays_in_view(lab):
    lab.open("10_bilinear_tiling.ipynb")
    lab.run_all()
    lab.page.set_viewport_size({"width": 800, "height": 720})
    try:
        canvas = lab.find(".ov-canvas").first
        canvas.focus()
        for _ in range(40):
            lab.page.keyboard.press("ArrowRight")
        lab.wait_idle()
        spot, view = canvas.locator(".ov-pinned").bounding_box(), canvas.bounding_box()
        assert view["x"] <= spot["x"] <= view["x"] + view["width"] - spot["width"] + 1
        assert lab.find(".ov-caption").first.bounding_box()["height"] > 0
    finally:
        lab.page.set_viewport_size({"width": 1280, "height": 1000})


def test_a_slide_turns_from_inside_a_code_cell(lab):
    lab.open(WINDOWS)
    with lab.presenting(first_cell=1):
        lab.find(".jp-CodeCell .cm-line").first.click()
        for _ in range(4):
            lab.page.keyboard.press("PageDown")
        lab.page.wait_for_function(f"{PANEL}.content.activeCellIndex > 3")
        assert lab.page.evaluate(f"{PANEL}.content.widgets.every(c => c.rendered !== false)")


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("double[1](x, x, 16)", "fault|out_of_bounds"),
        ("double[1](np.ones(8), x, 8)", "float64"),
        ("double[1](x, x, 2**30)", "limit"),
    ],
)
def test_a_kernels_error_is_one_short_message(lab, code, words):
    lab.open("glossary.ipynb")
    kernel = (
        "import numpy as np\nfrom opsviz import asc\nfrom opsviz.helpers import in_gm\n"
        "x = np.ones(8, np.float32)\n@asc.jit\ndef double(x, y, n):\n    for i in range(n):\n"
        "        in_gm(y).set_value(i, 2 * in_gm(x).get_value(i))\n"
    )
    output = lab.start_new_cell(kernel + code)
    expect(output).to_contain_text(re.compile(words))
    assert len(output.inner_text().strip().splitlines()) <= 2


def test_a_chinese_folder_has_chinese_menus(browser, tmp_path):
    assert main(["update", str(tmp_path), "--language", "zh"]) == 0
    with Lab(browser, tmp_path) as lab:
        lab.open("00_start_here.ipynb")
        expect(lab.page.locator("#jp-MainMenu")).to_contain_text("运行")
        expect(lab.find(".ov-canvas svg")).to_have_attribute("lang", "zh")
