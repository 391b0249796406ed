"""The browser edition beside a stock JupyterLite with the same packages, and beside JupyterLab.

    python -m benchmarks.site

The stock site is built by the same steps, but nothing is compiled ahead, it has jedi, and it lacks
our extension. Its cells are run as far as the first explorer, as soon as the notebook is open.
"""

import contextlib
import json
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

from benchmarks.redraw import key_moves
from opsviz.course.site import build, runtime, serve
from tests.browser.lab import PANEL, PROBE, Lab, chromium
from tests.browser.site import LIVE, Visit, running

TURNS, SECOND = 3, "06_avg_pool_tiling.ipynb"
RUN_TO_THE_EXPLORER = f"""async () => {{
  await {PANEL}.sessionContext.ready;
  {PANEL}.content.activeCellIndex = 3;
  void jupyterapp.commands.execute('notebook:run-all-above');
}}"""
SLOWEST_CHECK = """
import json, time
from opsviz.exercises import EXERCISES
def seconds(task):
    start = time.perf_counter()
    assert task.check(task.reference).passed
    return time.perf_counter() - start
print(json.dumps(max((seconds(task), name) for name, task in EXERCISES.items())))
"""


def build_stock(folder: Path) -> None:
    run, pinned = runtime.run, runtime.requirements()

    def without_node(*command: Any, **options: Any) -> None:
        if Path(command[0]).stem != "node":
            run(*command, **options)

    with patch.multiple(
        runtime, run=without_node, requirements=lambda: [*pinned, "jedi==0.19.2", "parso==0.8.5"]
    ):
        build.build(folder)
    whole = json.loads((folder / "jupyter-lite.json").read_bytes())
    config = whole["jupyter-config-data"]
    config["federated_extensions"] = [
        e for e in config["federated_extensions"] if e["name"] != "opsviz"
    ]
    del config["litePluginSettings"][f"{runtime.KERNEL}:kernel"]["loadPyodideOptions"]["env"]
    (folder / "jupyter-lite.json").write_text(json.dumps(whole))


@contextlib.contextmanager
def served(folder: Path) -> Iterator[tuple[str, list[int]]]:
    """Its address, and the size of each answer."""
    sizes, send_header = [], serve.Handler.send_header

    def noting(handler: serve.Handler, name: str, value: str) -> None:
        sizes.extend([int(value)] if name == "Content-Length" else [])
        send_header(handler, name, value)

    with patch.object(serve.Handler, "send_header", noting), running(serve.Server(folder)) as port:
        yield f"http://127.0.0.1:{port}/", sizes


def first_explorer(browser: Any, folder: Path, stock: bool) -> tuple[float, float, float]:
    """From an empty cache: seconds to the text, seconds to a live explorer, and megabytes."""
    with served(folder) as (address, sizes), contextlib.closing(browser.new_context()) as context:
        page, start = context.new_page(), time.monotonic()
        page.goto(address)
        page.wait_for_selector(".jp-Notebook h1", timeout=120_000)
        text = time.monotonic() - start
        if stock:
            page.evaluate(RUN_TO_THE_EXPLORER)
        page.wait_for_selector(LIVE, state="attached", timeout=120_000)
        return text, time.monotonic() - start, sum(sizes) / 1e6


def in_use(visit: Visit) -> str:
    page, start = visit.page, time.monotonic()
    page.evaluate("path => void jupyterapp.commands.execute('docmanager:open', {path})", SECOND)
    page.wait_for_function(f"path => {PANEL}.context?.path === path", arg=SECOND)
    page.wait_for_function(f"{PANEL}.node.querySelector('.ov-canvas svg')")
    second, steps = time.monotonic() - start, []
    view = page.locator(".ov-live:visible").first
    view.locator(".noUi-handle").first.wait_for()
    view.evaluate("node => { node.scrollIntoView(); probe.root = node; }")
    for move in key_moves(visit, view) * 4:
        page.wait_for_timeout(1000)
        page.evaluate("probe.frames = []")
        move()
        page.wait_for_function("probe.frames[0]?.paint", polling=200)
        steps.append(page.evaluate("probe.frames[0].paint - probe.input"))
    seconds, name = visit.python(SLOWEST_CHECK)
    step = statistics.median(steps)
    return f"a second lesson {second:.1f} s, a step {step:.0f} ms, {name}'s check {seconds:.1f} s"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        ours, stock = Path(scratch, "ours"), Path(scratch, "stock")
        build.build(ours)
        build_stock(stock)
        turns = [
            [first_explorer(browser, one, one is stock) for one in (ours, stock)]
            for _ in range(TURNS + 1)
        ]
        for name, own in zip(("ours", "stock"), zip(*turns[1:], strict=True), strict=True):
            text, live, size = map(statistics.median, zip(*own, strict=True))
            print(f"{name}: text {text:.1f} s, a live explorer {live:.1f} s, {size:.1f} MB")
        with served(ours) as (address, _), contextlib.closing(browser.new_context()) as context:
            context.add_init_script(PROBE)
            visit = Visit(context, address)
            visit.open()
            print("ours:", in_use(visit))
        with Lab(browser, Path(scratch, "course")) as lab:
            lab.open("00_start_here.ipynb")
            visit.page = lab.page
            print("JupyterLab:", in_use(visit))


if __name__ == "__main__":
    main()
