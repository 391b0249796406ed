"""Key press or click to new picture in real JupyterLab, beside two matplotlib baselines; Run All.

python -m benchmarks.redraw [NOTEBOOK PREFIX ...]
"""

import itertools
import re
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import nbformat
import numpy as np
import psutil

from opsviz.course import source
from tests.browser.lab import PANEL, Lab, chromium

# There and back again.
Moves = list[Callable[[], None]]
# Way -> milliseconds until the picture is (in the page, painted).
Times = dict[str, np.ndarray]

ROUNDS, TIMED_MOVES = 2, 3
# From the pointer's arrival at a spot to the click, and from the caret's to the key.
PAUSE_MS = 150
OURS, BASELINES = ("Step", "Click", "Typing", "Unforeseen"), ("`interact`", "Blitted")
REPOSITORY = Path(__file__).resolve().parents[1]
SET_UP = f"""
import sys; sys.path.insert(0, {str(REPOSITORY)!r})
from pathlib import Path
from benchmarks.baselines import Scenes, with_blitting, with_interact
from opsviz.widgets import ahead, lifetime
USUAL = ahead.NEAREST
def draw_ahead(on):
    ahead.NEAREST = USUAL if on else -1
    for explorer in set().union(*lifetime.BY_CELL.values()):
        explorer._ahead.forget()
def scenes(name):
    return Scenes(*(Path(f"{{name}}{{n}}.svg").read_text(encoding="utf-8") for n in (0, 1)))
"""
# Waits for a new picture and then for quiet. A move that changes no picture gives null.
CLOCK = f"""async () => {{
  const kernel = {PANEL}.sessionContext.session.kernel;
  for (;;) {{
    await new Promise(wake => setTimeout(wake, 25));
    const frame = probe.frames.at(-1);
    const quiet = performance.now() - Math.max(probe.traffic, probe.input);
    if (kernel.status !== 'idle' || quiet < (frame?.paint ? 50 : 1000)) continue;
    probe.frames = [];
    return frame && [frame.dom - probe.input, frame.paint - probe.input];
  }}
}}"""


def key_moves(lab: Lab, output: Any) -> Moves:
    """Of the first slider, or else of the first menu or buttons."""
    if (handle := output.locator(".noUi-handle:visible").first).count():
        keys = ["ArrowRight", "ArrowLeft"]
        at_end = handle.get_attribute("aria-valuenow") == handle.get_attribute("aria-valuemax")
    elif (handle := output.locator("select:visible").first).count():
        keys = ["ArrowDown", "ArrowUp"]
        at_end = handle.evaluate("menu => menu.selectedIndex === menu.length - 1")
    else:
        group = output.locator(".widget-toggle-buttons").first
        other, active = group.locator("button:not(.mod-active)"), group.locator(".mod-active")
        return [partial(each.first.element_handle().press, "Enter") for each in (other, active)]
    handle.focus()
    return [partial(lab.page.keyboard.press, key) for key in keys[:: -1 if at_end else 1]]


def clicks(lab: Lab, output: Any) -> Moves:
    """On the first spot and the last."""

    def click(box: dict[str, float]) -> None:
        lab.page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        lab.page.wait_for_timeout(PAUSE_MS)
        lab.page.mouse.down()
        lab.page.mouse.up()

    spots = output.locator(".ov-spot")
    ends = (spots.first, spots.last) if spots.count() > 1 else ()
    return [partial(click, spot.bounding_box()) for spot in ends]


def typing(lab: Lab, output: Any) -> Moves:
    """Of another digit over the last one in the first text box."""

    def type_over(at: int, digit: str) -> None:
        box.evaluate("(box, at) => { box.focus(); box.setSelectionRange(at, at + 1); }", at)
        lab.page.wait_for_timeout(PAUSE_MS)
        lab.page.keyboard.press(digit)

    box = output.locator("input[type=text]:visible").first
    if not (box.count() and (last := re.search(r"(\d)\D*$", box.input_value()))):
        return []
    return [partial(type_over, last.start(), digit) for digit in (str(int(last[1]) ^ 1), last[1])]


def timed(lab: Lab, output: Any, find_moves: Callable[[Lab, Any], Moves]) -> list[list[float]]:
    """The first move is to warm up."""
    output.evaluate("node => { node.scrollIntoView(); probe.root = node; probe.frames = []; }")
    times = []
    for move in itertools.islice(itertools.cycle(find_moves(lab, output)), 1 + TIMED_MOVES):
        move()
        times.append(lab.page.evaluate(CLOCK))
    return [each for each in times[1:] if each]


def save_scenes(lab: Lab, name: str, output: Any) -> None:
    output.evaluate("node => { node.scrollIntoView(); probe.root = node; probe.frames = []; }")
    for number, move in enumerate(key_moves(lab, output)):
        svg = output.locator(".ov-canvas svg").evaluate("svg => svg.outerHTML")
        (lab.folder / f"{name}{number}.svg").write_text(svg.replace("&nbsp;", " "), "utf-8")
        move()
        lab.page.evaluate(CLOCK)


def side_by_side(lab: Lab, name: str, ours: Any) -> Times:
    """The ways take turns, as the machine's speed drifts."""
    save_scenes(lab, name, ours)
    baselines = [
        lab.start_new_cell(f"{way}(scenes({name!r}))") for way in ("with_interact", "with_blitting")
    ]
    for output in baselines:
        output.locator("img").wait_for(state="attached")
    lab.wait_idle(100)
    times = defaultdict(list)
    for _ in range(ROUNDS):
        lab.run_silently("draw_ahead(True)")
        times["Step"] += timed(lab, ours, key_moves)
        lab.run_silently("draw_ahead(False)")
        times["Unforeseen"] += timed(lab, ours, key_moves)
        for way, output in zip(BASELINES, baselines, strict=True):
            times[way] += timed(lab, output, key_moves)
    # Last, since they may change the scene.
    lab.run_silently("draw_ahead(True)")
    times["Typing"] = timed(lab, ours, typing)
    times["Click"] = timed(lab, ours, clicks)
    lab.page.mouse.move(0, 0)
    return {way: np.median(each, axis=0) for way, each in times.items() if each}


def measure(lab: Lab, path: Path) -> tuple[tuple[float, float], dict[str, Times]]:
    """((Run All seconds, kernel MiB), explorer -> its times)."""
    lab.open(path.name)
    start = time.perf_counter()
    lab.run_all()
    seconds = time.perf_counter() - start
    children = psutil.Process(lab.server.pid).children()
    mebibytes = max(child.memory_info().rss for child in children) / 2**20

    outputs = {}
    for number, cell in enumerate(nbformat.read(path, as_version=4).cells):
        if cell.cell_type == "code" and (call := re.search(r'explore\(\s*"(\w+)"', cell.source)):
            outputs.setdefault(call[1], lab.find(".jp-Cell").nth(number).locator(".ov-live"))
    if outputs:
        lab.run_silently(SET_UP)
    times = {name: side_by_side(lab, name, output) for name, output in outputs.items()}
    return (seconds, mebibytes), times


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_gains(explorers: list[Times]) -> None:
    print("\n| Times faster | Explorers | In the page: least | median | Painted: least | median |")
    print_row("---", *["--:"] * 5)
    for way, baseline in itertools.product(OURS, BASELINES):
        if gains := [times[baseline] / times[way] for times in explorers if way in times]:
            cells = (f"{each.min():.1f} | {np.median(each):.1f}" for each in np.transpose(gains))
            print_row(f"{way}, against {baseline.lower()}", len(gains), *cells)


def main(prefixes: tuple[str, ...]) -> None:
    lessons, explorers, ways = {}, [], (*OURS, *BASELINES)
    print_row("Lesson", "Explorer, in ms until painted", *ways)
    print_row("---", "---", *["--:"] * len(ways))
    with (
        tempfile.TemporaryDirectory() as folder,
        chromium() as browser,
        Lab(browser, folder) as lab,
    ):
        for path in source.notebooks():
            if path.name.startswith(prefixes or ""):
                lessons[path.stem], found = measure(lab, path)
                for name, times in found.items():
                    explorers.append(times)
                    painted = (f"{times[way][1]:.0f}" if way in times else "" for way in ways)
                    print_row(path.stem.split("_")[0], f"`{name}`", *painted)
    print_gains(explorers)
    print("\n| Notebook | Run All, s | Kernel, MiB |\n|---|--:|--:|")
    for name, (seconds, mebibytes) in lessons.items():
        print_row(name, f"{seconds:.1f}", f"{mebibytes:.0f}")


if __name__ == "__main__":
    main(tuple(sys.argv[1:]))
