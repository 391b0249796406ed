"""The host's part of lesson 26: a tiling for the cube, and a plan as a kernel's arguments."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from opsviz import asc
from opsviz.asc.lib import host
from opsviz.chip import SYSTEM_WORKSPACE_BYTES
from opsviz.exercises.cases import blank
from opsviz.lessons.the_cube.helpers import LINE, STRIP
from opsviz.tiling.bilinear.layout import CubeBilinear, Pass
from opsviz.tiling.plan import Plan
from opsviz.words import say


def tiles_for(m: int, n: int, k: int, tile: tuple[int, int] = (-1, -1)) -> asc.adv.TCubeTiling:
    """One core's tiling for an m×k matrix times a k×n one. A side of -1 is left to the tiler."""
    tiler, tiles = host.MultiCoreMatmulTiling(host.get_ascendc_platform()), asc.adv.TCubeTiling()
    for set_type in (tiler.set_a_type, tiler.set_b_type, tiler.set_c_type):
        set_type(host.TPosition.GM, host.CubeFormat.ND, host.DataType.DT_FLOAT)
    tiler.set_dim(1)
    tiler.set_org_shape(m, n, k)
    tiler.set_shape(m, n, k)
    tiler.set_fix_split(*tile)
    tiler.get_tiling(tiles)
    return tiles


def jobs_of(one: Pass, core: int) -> Iterator[tuple[int, ...]]:
    """As `job_at` gives them. An empty reach gets one output, whose weights are all zero."""
    for pixels, units in one.jobs(core):
        first, stop = map(int, one.reaches(pixels.start // STRIP))
        reach = min(first, one.axis.outputs - 1), max(stop - first, 1)
        yield pixels.start, len(pixels), units.start, len(units), *reach


def job_table(one: Pass, cubes: int) -> np.ndarray:
    """A row for each vector core, which names its jobs' rows. The second of a pair has none."""
    rows: list[tuple[int, ...]] = [(0, 0)] * (2 * cubes)
    for core in range(cubes):
        jobs = list(jobs_of(one, core))
        rows[2 * core] = len(rows), len(rows) + len(jobs)
        rows += jobs
    return np.array([[*row, *[0] * (LINE - len(row))] for row in rows], np.int32)


def arguments(plan: Plan[CubeBilinear], dy: np.ndarray) -> dict[str, Any]:
    """For `bilinear_grad`, by name. It runs both passes, even where the plan skips one."""
    if plan.args["align_corners"] or plan.args["step_h"] or plan.args["step_w"]:
        raise ValueError(
            say("these kernels let the edges meet: plan with no align_corners and no step")
        )
    layout, cubes = plan.layout, max(plan.layout.width.cores_used, plan.layout.height.cores_used)
    across, down, room = layout.width, layout.height, layout.slot_elements
    if dy.shape != (shape := (*plan.args["input_size"][:2], *plan.args["output_size"])):
        raise ValueError(
            say(
                "this plan is for a dy of shape {shape}, got {dy_shape}",
                shape=shape,
                dy_shape=dy.shape,
            )
        )
    return {
        "cores": cubes,
        "dy": np.ascontiguousarray(dy, np.float32),
        "m": blank(across.units, across.axis.inputs),
        "dx": blank(*plan.args["input_size"]),
        "slots": blank(cubes, room),
        "jobs": job_table(across, cubes),
        "height_jobs": job_table(down, cubes),
        "width": across.axis.inputs,
        "dy_width": across.axis.outputs,
        "height": down.axis.inputs,
        "dy_height": down.axis.outputs,
        "room": room,
        "tiles": tiles_for(max(across.units, STRIP), max(across.axis.inputs, STRIP), room // STRIP),
        "system": np.zeros(SYSTEM_WORKSPACE_BYTES, np.uint8),
    }
