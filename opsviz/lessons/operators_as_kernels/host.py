"""Lesson 22: a plan's numbers as its kernel's arguments. The notebook shows the first."""

from typing import Any

import numpy as np

from opsviz.tiling.plan import Plan
from opsviz.tiling.splits import round_up


def divide_arguments(plan: Plan[Any]) -> dict[str, Any]:
    f = plan.fields
    return {"big": f["coreBigLine"], "big_cores": f["bigCoreNum"], "width": f["tail"]}


def scatter_arguments(plan: Plan[Any]) -> dict[str, Any]:
    f = plan.fields
    assert (plan.template, f["body"], f["taskNum"]) == ("normal", 1, 1)
    lines = {"big": f["taskEachLine"], "big_cores": f["bigCoreNum"], "width": f["tail"]}
    return lines | {"inputs": f["dimSize"], "buckets": f["outDimSize"]}


def norm_arguments(plan: Plan[Any]) -> dict[str, Any]:
    f = plan.fields
    assert (plan.template, f["aLoopTimes"]) == ("ra_split_r", 1)  # up to 64 channels
    sizes = {"rows": f["rDim"], "channels": f["aDim"], "share": f["blockFactor"]}
    return sizes | {"chunk": f["rLoopFactor"], "pitch": f["aFactorAlign"]}


def pool_arguments(plan: Plan[Any]) -> dict[str, Any]:
    f, table = plan.fields, np.zeros((3, 8), np.int32)
    assert plan.template == "nhwc"
    for row, (axis, pad) in enumerate([("h", "padTop"), ("w", "padLeft")]):
        names = ["Output", "OutputInner", "Grad", "Kernel", "Stride"]
        table[row, :6] = [f[axis + name] for name in names] + [f[pad]]
    table[2, :2] = f["cOutput"], f["cOutputInner"]
    tiles_an_image = f["hOutputOuter"] * f["wOutputOuter"] * f["cOutputOuter"]
    return {  # a tile of several images is taken one image at a time
        "table": table,
        "tiles": plan.args["orig_input_shape"][0] * tiles_an_image,
        "share": f["normalCoreProcessNum"] * f["nOutputInner"],
        "pitch": round_up(f["cOutputInner"], 8),
        "dx_size": f["outputBufferSize"] // 4,
        "dy_size": f["inputGradBufferSize"] // 4,
    }


def nearest_arguments(plan: Plan[Any]) -> dict[str, Any]:
    f = plan.fields
    assert f["dimHout"] % f["dimHin"] == f["dimWout"] % f["dimWin"] == 0
    sizes = {"images": f["dimN"], "items": f["totalElements"], "width": f["dimWin"]}
    return sizes | {"down": int(f["scaleH"]), "across": int(f["scaleW"]), "tile": 1024}


def bilinear_arguments(plan: Plan[Any]) -> dict[str, Any]:
    f, (images, channels, height, width) = plan.fields, plan.args["input_size"]
    assert (plan.template, plan.args["align_corners"]) == ("height_only", False)
    jobs = np.zeros((plan.block_dim, 2, 4), np.int32)
    for core in range(plan.block_dim):
        names = ["slideStart", "slideEnd", "tailSlideStart", "tailSlideEnd"]
        names += ["tailBatchStart", "tailBatchEnd"]
        first, stop, *leftover = (f[f"{name}List_h"][core] for name in names)
        jobs[core] = [first, stop, 0, images * channels], leftover
    sizes = {"jobs": jobs, "height": height, "outputs": f["input_shapes"][2], "width": width}
    return sizes | {"step": f["scale_h"], "strip": f["slide_size"], "pitch": round_up(width, 8)}
