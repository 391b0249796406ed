"""What holds for all the lessons on tiling, and for lesson 13."""

import inspect
import subprocess
import sys

import numpy as np
import pytest

from opsviz.exercises import exercise
from opsviz.widgets import explore

FOLDERS = [
    "cores_and_tiles",
    "avg_pool_tiling",
    "nearest_simt",
    "bilinear_tiling",
    "batch_norm_tiling",
    "summing_safely",
    "scatter_tiling",
]
LOAD = """
import importlib, pkgutil, sys
folder = importlib.import_module("opsviz.lessons." + sys.argv[1])
for module in pkgutil.iter_modules(folder.__path__):
    importlib.import_module(f"{folder.__name__}.{module.name}")
print(*{name.split(".")[2] for name in sys.modules if name.startswith("opsviz.lessons.")})
"""


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_lesson_loads_alone(folder):
    loaded = subprocess.check_output([sys.executable, "-c", LOAD, folder], text=True)
    assert loaded.split() == [folder]


ASKED_FOR = {
    "three_splits": [{"items": 19, "cores": n} for n in (5, 6, 7)] + [{"cores": 8, "items": 9}],
    "filling_ub": [{"tile": 32}, {"element_bytes": 2, "tile": 80}],
    "double_buffering": [{"copy_in": 10, "compute": 2}],
    "pool_core_map": [
        *({"images": n} for n in (64, 65, 200)),
        *({"side": 16, "ub_bytes": kib * 1024} for kib in (64, 16)),
        {"images": 1, "cores": 4},
    ],
    "pool_tile_search": [{"case": "DenseNet", "cores": 64, "ub_bytes": 248 * 1024}],
    "pool_key_decoder": [{"key": 273}],
    "nearest_threads": [{"images": 3, "now": 2}],
    "nearest_share_and_load": [
        {"channels": 8},
        {"cores": 64, "channels": 41, "side": 40},
        {"images": 8, "channels": 3, "side": 40},
        {"images": 1024, "channels": 1},
    ],
    "magic_division": [{"divisor": 65, "number": 130}],
    "bilinear_strips": [
        {"width": 112, "planes": 4, "cores": 2},
        {"cores": 8, "height": 32},
        {"cores": 24, "planes": 2, "height": 10, "width": 464},
        {"cores": 8, "planes": 1, "height": 200, "width": 160},
    ],
    "bilinear_band": [{"inputs": 128, "outputs": 256}, {"inputs": 33, "outputs": 8}],
    "batch_norm_stages": [{"missing": 1, "slow": 0, "step": 0}],
    "binary_fold": [{"step": 0}, {"step": 7}, {"chunks": 8}, {"chunks": 9}],
    "scatter_modes": [{"cores": 2}, {"cores": 6}, {"heads": 6, "cores": 4}],
    "scatter_skew": [{"skew": 0}, {"skew": 100}],
}


@pytest.mark.parametrize("name", ASKED_FOR)
def test_the_controls_reach_what_the_text_asks_for(name):
    for values in ASKED_FOR[name]:
        controls = explore(name, **values).controls
        for key, value in values.items():
            control = controls[key]
            assert control.value == value, key
            assert not hasattr(control, "step") or (value - control.min) % control.step == 0, key


# For each exercise: the arguments that may be negative, and the others that may be or hold zero.
LEGAL = {
    "big_and_small_range": ([], ["items", "core"]),
    "nearest_who_writes": ([], ["cell"]),
    "nearest_box_addresses": ([], ["item", "image"]),
    "bilinear_strip_window": ([], ["samples", "start"]),
    "bilinear_strip_owner": ([], ["strip", "row"]),
    "mean_of_core_means": (["dy", "x_hat"], []),
    "fold_to_power_of_two": (["chunks"], []),
    "widen_first_round_last": (["dy", "x_hat"], []),
    "contested_buckets": ([], ["index"]),
    "bucket_window": (["x", "out"], ["index", "first"]),
}


def passes_with(task, name, change):
    def answer(*values):
        case = inspect.signature(task.reference).bind(*values).arguments
        return task.reference(**case | {name: change(np.array(case[name]))})

    return task.check(answer).passed


@pytest.mark.parametrize("name", LEGAL)
def test_an_answer_that_loses_a_sign_or_a_zero_is_refused(name):
    task, (signed, others) = exercise(name), LEGAL[name]
    for argument in signed + others:
        assert passes_with(task, argument, lambda value: value[()]), argument
        assert not passes_with(task, argument, lambda value: value + 17 * (value == 0)), argument
    for argument in signed:
        assert not passes_with(task, argument, abs), argument
    if signed:
        assert not task.check(lambda *case: np.abs(task.reference(*case))).passed


def test_a_result_of_zero_is_asked_for():
    tile, shared = exercise("largest_tile_in_ub"), exercise("contested_buckets")
    assert not tile.check(lambda *case: tile.reference(*case) or 8).passed
    assert not shared.check(lambda *case: shared.reference(*case) - {0}).passed
