"""Key press to new picture in real JupyterLab, beside two matplotlib baselines; and Run All.

python -m benchmarks.redraw [NOTEBOOK PREFIX ...]
"""

import itertools
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from opsviz.course import refresh, source
from tests.browser.lab import Lab, chromium

ROUNDS, PRESSES = 3, 4
REPOSITORY = Path(__file__).resolve().parents[1]
SET_UP = f"""
import sys; sys.path.insert(0, {str(REPOSITORY)!r})
from pathlib import Path
from benchmarks.baselines import Scenes, with_blitting, with_interact
from opsviz.widgets import canvas, explorer
USUAL = explorer.AHEAD_IN_ALL, canvas.MOST_FRAMES_KEPT
def draw_ahead(on):
    explorer.AHEAD_IN_ALL, canvas.MOST_FRAMES_KEPT = USUAL if on else (0, 0)
def scenes(name):
    return Scenes(*(Path(f"{{name}}{{n}}.svg").read_text(encoding="utf-8") for n in (0, 1)))
"""


def there_and_back(output: Any) -> list[tuple[Any, str]]:
    """Two (control, key) moves of the first slider, or else of the first menu or buttons."""
    if (handle := output.locator(".noUi-handle:visible").first).count():
        at_end = handle.get_attribute("aria-valuenow") == handle.get_attribute("aria-valuemax")
        return [(handle, "ArrowRight"), (handle, "ArrowLeft")][:: -1 if at_end else 1]
    if (menu := output.locator("select:visible").first).count():
        at_end = menu.evaluate("menu => menu.selectedIndex === menu.length - 1")
        return [(menu, "ArrowDown"), (menu, "ArrowUp")][:: -1 if at_end else 1]
    buttons = output.locator(".widget-toggle-buttons").first.locator("button").all()
    at = next(
        n for n, button in enumerate(buttons) if "mod-active" in button.get_attribute("class")
    )
    return [(buttons[at - 1 if at else 1], "Enter"), (buttons[at], "Enter")]


def press(lab: Lab, control: Any, key: str) -> list[float]:
    """Milliseconds from the key press until the new picture is in the page, and is painted."""
    control.focus()
    lab.page.evaluate("probe.frames = []")
    lab.page.keyboard.press(key)
    lab.page.wait_for_timeout(120)
    lab.page.wait_for_function("probe.frames.at(-1)?.paint", polling=100)
    lab.wait_idle(60)
    return lab.page.evaluate("['dom', 'paint'].map(at => probe.frames.at(-1)[at] - probe.input)")


def timed_presses(lab: Lab, output: Any, save_scenes_as: str = "") -> list[list[float]]:
    """There and back once to warm up, and then PRESSES times by the clock."""
    output.scroll_into_view_if_needed()
    output.evaluate("node => { probe.root = node; }")
    moves = there_and_back(output)
    for number, move in enumerate(moves):
        if save_scenes_as:
            svg = output.locator(".ov-canvas svg").evaluate("svg => svg.outerHTML")
            path = lab.folder / f"{save_scenes_as}{number}.svg"
            path.write_text(svg.replace("&nbsp;", " "), encoding="utf-8")
        press(lab, *move)
    return [press(lab, *move) for move in moves * (PRESSES // 2)]


def side_by_side(lab: Lab, name: str, ours: Any) -> np.ndarray:
    """(step, jump, interact, blitted) ms. They take turns, as the machine's speed drifts."""
    timed_presses(lab, ours, save_scenes_as=name)
    baselines = [
        run_in_new_cell(lab, f"{way}(scenes({name!r}))")
        for way in ("with_interact", "with_blitting")
    ]
    rounds = []
    for _ in range(ROUNDS):
        steps = timed_presses(lab, ours)
        lab.run_silently("draw_ahead(False)")
        jumps = timed_presses(lab, ours)
        lab.run_silently("draw_ahead(True)")
        rounds.append([steps, jumps, *(timed_presses(lab, output) for output in baselines)])
    return np.median(rounds, axis=(0, 2))


def run_in_new_cell(lab: Lab, code: str) -> Any:
    output = lab.start_new_cell(code)
    lab.page.wait_for_timeout(200)
    lab.wait_idle()
    return output


def measure(lab: Lab, path: Path) -> tuple[tuple[float, float], dict[str, np.ndarray]]:
    """((Run All seconds, kernel MiB), explorer -> (step, jump, interact, blitted) ms)."""
    lab.open(path.name)
    start = time.perf_counter()
    lab.run_all()
    seconds = time.perf_counter() - start
    children = psutil.Process(lab.server.pid).children()
    mebibytes = max(child.memory_info().rss for child in children) / 2**20

    outputs = {}
    for number, cell in enumerate(refresh.read(path).cells):
        if cell.cell_type == "code" and "explore(" in cell.source:
            name = cell.source.split("explore(")[1].split('"')[1]
            outputs.setdefault(name, lab.find(".jp-Cell").nth(number).locator(".ov-live"))
    run_in_new_cell(lab, SET_UP)
    times = {name: side_by_side(lab, name, output) for name, output in outputs.items()}
    return (seconds, mebibytes), times


def main(prefixes: tuple[str, ...]) -> None:
    lessons, ratios = {}, []
    print("| Lesson | Explorer | Step | Jump | `interact` | Blitted | × `interact` | × blitted |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    with (
        tempfile.TemporaryDirectory() as folder,
        chromium() as browser,
        Lab(browser, folder) as lab,
    ):
        for path in source.notebooks():
            if not path.name.startswith(prefixes or ""):
                continue
            lessons[path.stem], explorers = measure(lab, path)
            for name, (step, jump, interact, blitted) in explorers.items():
                ratios.append((interact / step, blitted / step, interact / jump, blitted / jump))
                times = " | ".join(f"{painted:.0f}" for _, painted in explorers[name])
                gains = " | ".join(f"{painted:.1f}" for _, painted in ratios[-1][:2])
                print(f"| {path.stem.split('_')[0]} | `{name}` | {times} | {gains} |", flush=True)
    print("\n| Times faster | In the page: least | median | Painted: least | median |")
    print("|---|--:|--:|--:|--:|")
    pairs = itertools.product(("A step", "A jump"), ("`interact`", "blitted matplotlib"))
    for (move, baseline), gains in zip(pairs, np.transpose(ratios, (1, 2, 0)), strict=True):
        cells = " | ".join(f"{each.min():.1f} | {np.median(each):.1f}" for each in gains)
        print(f"| {move}, against {baseline} | {cells} |")
    print("\n| Notebook | Run All, s | Kernel, MiB |\n|---|--:|--:|")
    for name, (seconds, mebibytes) in lessons.items():
        print(f"| {name} | {seconds:.1f} | {mebibytes:.0f} |")


if __name__ == "__main__":
    main(tuple(sys.argv[1:]))
