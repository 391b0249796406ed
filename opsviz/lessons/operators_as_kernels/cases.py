"""Lesson 22: a plan and random inputs make a case, and a case gives its plan back."""

from typing import Any

import numpy as np

from opsviz import Chip, tiling
from opsviz.exercises.attempt import Case
from opsviz.exercises.cases import blank
from opsviz.lessons.operators_as_kernels import host
from opsviz.tiling.plan import Plan
from opsviz.tiling.splits import ceil_div

Generator = np.random.Generator


def toy(cores: int, ub_bytes: int = 196_608) -> Chip:
    return Chip(vector_cores=cores, cube_cores=cores, ub_bytes=ub_bytes)


def divide_case(plan: Plan[Any], rng: Generator) -> Case:
    counts = rng.permutation(np.arange(plan.fields["countNum"]) % 4).astype(np.float32)
    sums = np.where(counts[:, None] > 0, _normal(rng, plan.args["src_shape"]), 0)
    return _case(plan, sums=sums, counts=counts) | host.divide_arguments(plan)


def divide_plan(sums: np.ndarray, counts: np.ndarray, chip: Chip) -> Plan[Any]:
    return tiling.scatter_mean_div(sums.shape, counts.shape, chip=chip)


def scatter_case(plan: Plan[Any], rng: Generator) -> Case:
    x_shape, index_shape, out_shape, dim = plan.args.values()
    index = rng.integers(out_shape[dim], size=index_shape, dtype=np.int32)
    sums, counts = np.zeros(out_shape, np.float32), np.zeros(out_shape[:-1], np.float32)
    arrays = _case(plan, x=_normal(rng, x_shape), index=index, sums=sums, counts=counts)
    return arrays | host.scatter_arguments(plan)


def scatter_plan(x: np.ndarray, sums: np.ndarray, chip: Chip) -> Plan[Any]:
    return tiling.scatter_mean(x.shape, x.shape[:-1], sums.shape, x.ndim - 2, chip=chip)


def norm_case(plan: Plan[Any], rng: Generator) -> Case:
    shape = _, channels = plan.fields["rDim"], plan.fields["aDim"]
    x = 2 * _normal(rng, shape) + _normal(rng, (channels,))
    inputs = _case(plan, dy=_normal(rng, shape), x=x, mean=x.mean(0), rstd=1 / x.std(0))
    outputs = {name: blank(channels) for name in ("dbias", "dweight")}
    workspace = {"workspace": blank(2, plan.block_dim, channels)}
    return inputs | workspace | outputs | host.norm_arguments(plan)


def norm_plan(x: np.ndarray, chip: Chip) -> Plan[Any]:
    return tiling.batch_norm_grad((*x.shape, 1, 1), chip=chip)


def pool_case(plan: Plan[Any], rng: Generator) -> Case:
    dy, dx = _normal(rng, plan.args["grad_shape"]), blank(*plan.args["orig_input_shape"])
    return _case(plan, dy=dy, dx=dx) | host.pool_arguments(plan)


def pool_windows(table: np.ndarray) -> tuple[Any, ...]:
    """The window, strides and padding that the table describes."""
    lengths, _, windows, sizes, strides = table[:2, :5].T
    same = (windows == ceil_div(lengths, strides)).all()
    return sizes.tolist(), strides.tolist(), "SAME" if same else "VALID"


def pool_plan(dx: np.ndarray, table: np.ndarray, chip: Chip) -> Plan[Any]:
    return tiling.avg_pool_grad(dx.shape, *pool_windows(table), chip=chip)


def nearest_case(plan: Plan[Any], rng: Generator) -> Case:
    return _resize_case(plan, rng) | host.nearest_arguments(plan)


def nearest_plan(dy: np.ndarray, dx: np.ndarray, chip: Chip) -> Plan[Any]:
    return tiling.upsample_nearest2d_grad(dx.shape, dy.shape[2:], chip=chip)


def bilinear_case(plan: Plan[Any], rng: Generator) -> Case:
    return _resize_case(plan, rng) | host.bilinear_arguments(plan)


def bilinear_plan(dy: np.ndarray, dx: np.ndarray, chip: Chip) -> Plan[Any]:
    return tiling.upsample_bilinear2d_grad(dx.shape, dy.shape[2:], chip=chip)


def _resize_case(plan: Plan[Any], rng: Generator) -> dict[str, Any]:
    shape = plan.args["input_size"]
    return _case(plan, dy=_normal(rng, shape[:2] + plan.args["output_size"]), dx=blank(*shape))


def _case(plan: Plan[Any], **arrays: np.ndarray) -> dict[str, Any]:
    return {"cores": plan.block_dim, "chip": plan.chip, **arrays}


def _normal(rng: Generator, shape: tuple[int, ...]) -> np.ndarray:
    return rng.standard_normal(shape, np.float32)
