"""In Firefox, Notebook 7 and the classic notebook, an explorer is live and shows one picture."""

import pytest
from playwright.sync_api import expect

from tests.browser import toys
from tests.browser.firefox import BACKSPACE, END, FIREFOX, RIGHT, TAB, firefox
from tests.browser.lab import PANEL, require


def assert_live(page):
    expect(page.locator(".ov-canvas svg")).to_have_count(len(toys.EXPLORERS), timeout=120_000)
    expect(page.locator(".ov-still img:visible")).to_have_count(0)
    main = page.locator(".ov-live").first
    main.locator(".ov-name-length .noUi-handle").press("End")
    main.locator(".ov-name-images .widget-readout").click()
    page.keyboard.press("Control+a")
    page.keyboard.type("65")
    page.keyboard.press("Tab")
    expect(main.locator(".ov-svg")).to_have_attribute("aria-label", "60 2 96 65 a p")
    main.locator('[data-spot="x,1"]').click()
    page.keyboard.press("ArrowRight")
    expect(main.locator(".ov-pinned")).to_have_attribute("data-spot", "x,2")


def test_jupyterlab_in_firefox(lab, tmp_path):
    require(FIREFOX, "no Firefox found: put it on PATH or set FIREFOX")
    toys.write(lab.folder)
    with firefox(tmp_path) as page:
        page.goto(f"{lab.url}/lab/tree/toys.ipynb?reset&token={lab.token}")
        page.wait_for(f"{PANEL}.sessionContext.session.kernel.status === 'idle'")
        page.wait_for("!document.querySelector('#jupyterlab-splash')")
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        page.wait_for(f"document.querySelectorAll('.ov-svg').length === {len(toys.EXPLORERS)}")
        page.wait_for("![...document.querySelectorAll('.ov-still')].some(n => n.offsetHeight)")
        page.click(".ov-name-length .noUi-handle")
        page.type(END)
        page.click(".ov-name-images .widget-readout")
        page.type(END + 3 * BACKSPACE + "65" + TAB)
        page.wait_for("document.querySelector('.ov-svg').ariaLabel === '60 2 96 65 a p'")
        page.click('[data-spot="x,1"]')
        page.type(RIGHT)
        page.wait_for("document.querySelector('.ov-pinned').dataset.spot === 'x,2'")


@pytest.mark.parametrize(
    ("address", "ready", "menu"),
    [
        (
            "notebooks",
            ".jp-Notebook-ExecutionIndicator[data-status=idle]",
            ("Run", "Run All Cells"),
        ),
        ("nbclassic/notebooks", ".kernel_idle_icon", ("Cell", "Run All")),
    ],
    ids=["Notebook 7", "classic notebook"],
)
def test_another_front_end(lab, address, ready, menu):
    name = f"toys-{address.split('/')[0]}.ipynb"
    toys.write(lab.folder, name)
    lab.page.goto(f"{lab.url}/{address}/{name}?token={lab.token}", timeout=120_000)
    lab.page.wait_for_selector(ready, state="attached", timeout=120_000)
    lab.page.wait_for_timeout(2000)  # for the widgets' extension
    for entry in menu:
        lab.page.get_by_text(entry, exact=True).locator("visible=true").first.click()
    assert_live(lab.page)
