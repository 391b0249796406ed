"""For each operator, a plan's tensors and the kernels that run on them, stage by stage."""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from opsviz import arguments
from opsviz.kernels import batch_norm, bilinear, moved, nearest, pooling, scatter
from opsviz.kernels.model import Operand, Program, Stage
from opsviz.ops.batch_norm import per_channel, reciprocal_std
from opsviz.ops.scatter_arguments import in_range, read_index, resized
from opsviz.tiling.batch_norm.layout import WholeChannels
from opsviz.tiling.nearest.defects import refuse_unlisted_rounding
from opsviz.tiling.plan import Plan
from opsviz.words import say

# So many additions, or so many values scanned, take about as long as a small job.
TERMS_A_STEP = 2**11
VALUES_A_STEP = 2**13


def program(plan: Plan) -> Program:
    """A plan's kernel. Building it allocates no tensor, so it is quick for any size."""
    if not isinstance(plan, Plan):
        raise ValueError(
            say("plan must be a Plan from opsviz.tiling, got {plan}", plan=arguments.brief(plan))
        )
    return OPERATORS[plan.op].program(plan)


def _pooling(plan: Plan) -> Program:
    layout, problem, args = plan.layout, plan.layout.problem, plan.args
    if plan.template == "simt":
        jobs, loads = partial(pooling.threaded_kernel, layout), layout.cells.loads()
        view, cells = (layout.cells.items,), min(layout.cells.items, layout.cells.threads)
    else:
        jobs, loads = partial(pooling.tiled_kernel, layout), layout.tiles.loads(layout.shares)
        view, cells = tuple(problem.shape), math.prod(map(min, layout.tile, problem.shape))
    terms = cells * math.prod(map(min, problem.phases, problem.dy_shape[1:3]))
    tensors = {
        "dy": Operand(args["grad_shape"], args["dtype"], "input", problem.dy_shape),
        "dx": Operand(args["orig_input_shape"], args["dtype"], "output", view),
    }
    return Program(tensors, [Stage("dx", jobs, loads, steps_a_job=1 + terms / TERMS_A_STEP)])


def _nearest(plan: Plan) -> Program:
    def load(dy: Any) -> dict[str, Any]:
        refuse_unlisted_rounding(plan)
        return {"dy": dy}

    layout, dtype = plan.layout, plan.args["dtype"]
    tensors = {
        "dy": Operand(layout.dy_shape, dtype, "input"),
        "dx": Operand(layout.dx_shape, dtype, "output", (layout.images, layout.items.items)),
    }
    jobs, loads = partial(nearest.kernel, layout), layout.images * layout.items.loads()
    box = int(layout.rows.ceiling_edges(1)) * int(layout.columns.ceiling_edges(1))
    return Program(tensors, [Stage("dx", jobs, loads, steps_a_job=box)], load)


def _bilinear(plan: Plan) -> Program:
    layout, dtype, dx = plan.layout, plan.args["dtype"], plan.args["input_size"]
    dy, between = (*dx[:2], *plan.args["output_size"]), layout.intermediate_shape
    # Where a pass is skipped, the other takes dy or dx to have the intermediate's shape.
    dy_view = (layout.planes, *dy[2:]) if layout.width in layout.passes else between
    dx_view = (layout.planes, *dx[2:]) if layout.height in layout.passes else between
    tensors = {"dy": Operand(dy, dtype, "input", dy_view)}
    if len(layout.passes) == 2:
        tensors["intermediate"] = Operand(between, dtype, "workspace")
    tensors["dx"] = Operand(dx, dtype, "output", dx_view)
    stages = []
    for one, (source, target) in zip(layout.passes, pairwise(tensors), strict=True):
        kernel = bilinear.width_kernel if one is layout.width else bilinear.height_kernel
        loads = one.loads() * (1 if one is layout.width else between[2])
        stages.append(Stage(one.name, partial(kernel, plan, source, target), loads, target))
    return Program(tensors, stages)


def _batch_norm(plan: Plan) -> Program:
    def load(dy: Any, x: Any, weight: Any, mean: Any, var: Any, eps: float = 1e-5) -> dict:
        given = {"weight": weight, "mean": mean, "var": var}
        vectors = {name: per_channel(name, given[name], problem.channels).ravel() for name in given}
        rstd = reciprocal_std(vectors.pop("var").astype(np.float32), eps)
        return {"dy": dy, "x": x, **vectors, "rstd": rstd}

    layout, problem = plan.layout, plan.layout.problem
    data = partial(Operand, plan.args["shape"], plan.args["dtype"], view=problem.shape)
    weight = partial(Operand, (problem.channels,), plan.args["weight_dtype"])
    statistic = partial(Operand, (problem.channels,), "float32")
    tensors = {"dy": data("input"), "dx": data("output"), "weight": weight("input")}
    tensors |= {"rstd": statistic("input"), "x": data("input"), "mean": statistic("input")}
    sums = {"dweight": weight("output"), "dbias": weight("output")}
    if not plan.args["training"]:
        tensors |= {"x": data("unused"), "mean": statistic("unused")}
        loads = layout.tiles.loads(layout.shares)
        stages = [Stage("dx", partial(batch_norm.inference, layout), loads)]
    elif isinstance(layout, WholeChannels):
        tensors |= sums
        jobs = partial(batch_norm.full_load if layout.passes == 1 else batch_norm.recompute, layout)
        stages = [Stage("dx", jobs, layout.shares.loads() * problem.values_per_channel)]
    else:
        tables = 2, plan.block_dim, layout.table_width
        tensors |= sums | {"workspace": Operand(tables, "float32", "workspace")}
        loads = layout.shares.loads() * problem.channels * problem.run
        stages = [
            Stage("partial sums", partial(batch_norm.partial_sums, layout), loads, "dy"),
            Stage("combine", partial(batch_norm.combine, layout), layout.combine.loads(), "dbias"),
            Stage("dx", partial(batch_norm.dx_from_totals, layout), loads),
        ]
    return Program(tensors, stages, load, gives=("dx", "dweight", "dbias"))


def _scatter_mean(plan: Plan) -> Program:
    layout, (src_shape, index_shape, sums, dim) = plan.layout, plan.args.values()
    # Upstream does not check the shapes, so a plan for ones that do not match makes its mistakes.
    right_sums = resized(src_shape, dim, layout.buckets)
    counts = right_sums[: len(index_shape)]
    if plan.template == "normal":
        views = [(layout.groups.lines, layout.tail), (layout.groups.lines,)]
        jobs, loads = partial(scatter.add_lines, layout), layout.shares.loads() * layout.tail
        stage = Stage("scatter", jobs, loads, "src")
    else:
        views, counts = [(layout.heads, layout.inputs)] * 2, counts if sums == right_sums else sums
        jobs, scans = partial(scatter.scan_inputs, layout), layout.scans().astype(object)
        steps = 1 + layout.inputs / VALUES_A_STEP
        stage = Stage("scatter", jobs, scans * layout.inputs, "src", steps_a_job=steps)
    role: Any = "added to" if plan.template == "normal" else "output"
    tensors = {
        "src": Operand(src_shape, "float32", "input", views[0]),
        "index": Operand(index_shape, "int32", "input", views[1]),
        "sums": Operand(sums, "float32", role, (math.prod(sums),)),
        "counts": Operand(counts, "float32", role, (math.prod(counts),)),
    }

    def load(src: Any, index: Any, out: Any = None) -> dict[str, Any]:
        # Upstream never checks an index: a bad one is dropped, or lands in another head.
        index = in_range(read_index(index), layout.buckets)
        zeros = np.zeros(arguments.allocatable("out_shape", sums), np.float32)
        old = zeros if out is None else tensors["sums"].rounded("out", out)
        return {"src": src, "index": index, "sums": old, "counts": np.zeros(counts, np.float32)}

    return Program(tensors, [stage], load, gives=("sums", "counts"))


def _scatter_mean_div(plan: Plan) -> Program:
    def load(sums: Any, counts: Any) -> dict[str, Any]:
        return {"sums": sums, "counts": counts}

    layout, sums, counts = plan.layout, plan.args["src_shape"], plan.args["count_shape"]
    tensors = {
        "sums": Operand(sums, "float32", "in place", (math.prod(sums),)),
        "counts": Operand(counts, "float32", "input", (math.prod(counts),)),
    }
    jobs, loads = partial(scatter.divide_lines, layout), layout.shares.loads() * layout.tail
    return Program(tensors, [Stage("divide", jobs, loads, "sums")], load, gives=("sums",))


class Operator(NamedTuple):
    program: Callable[[Plan], Program]
    moved: ModuleType


OPERATORS = {
    "avg_pool_grad": Operator(_pooling, moved.pooling),
    "upsample_nearest2d_grad": Operator(_nearest, moved.nearest),
    "upsample_bilinear2d_grad": Operator(_bilinear, moved.bilinear),
    "batch_norm_grad": Operator(_batch_norm, moved.batch_norm),
    "scatter_mean": Operator(_scatter_mean, moved.scatter),
    "scatter_mean_div": Operator(_scatter_mean_div, moved.scatter),
}
