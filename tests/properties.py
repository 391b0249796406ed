"""Properties that every operator's plans and maths must have."""

import numpy as np

from opsviz import kernels

TOLERANCE = {"float32": 1e-5, "float16": 2e-3, "bfloat16": 1.6e-2}


def assert_workload_equals_tasks(plan):
    workload = kernels.workload(plan)
    walked = {stage: np.zeros(plan.block_dim, np.int64) for stage in workload}
    for task in kernels.tasks(plan):
        walked[task.stage][task.core] += task.elements
    for stage, loads in workload.items():
        assert loads.tolist() == walked[stage].tolist(), (stage, plan.call)


def assert_traffic_equals_tasks(plan):
    traffic, walked = kernels.traffic(plan), np.zeros((2, plan.block_dim), np.int64)
    for task in kernels.tasks(plan):
        walked[:, task.core] += task.bytes_read, task.bytes_written
    assert [traffic.bytes_read.tolist(), traffic.bytes_written.tolist()] == walked.tolist(), (
        plan.call
    )


def touches(plan, tensor, side="writes", stage=None):
    """How many tasks write (or read) each element of a tensor."""
    counts = np.zeros(kernels.program(plan).views[tensor], np.int32)
    for task in kernels.tasks(plan):
        box = getattr(task, side).get(tensor)
        if box is not None and stage in (None, task.stage):
            counts[tuple(slice(axis.start, axis.stop) for axis in box)] += 1
    return counts


def assert_one_owner(plan, tensor):
    assert (touches(plan, tensor) == 1).all(), plan.call


def assert_close(got, expected, dtype="float32"):
    assert (got.shape, got.dtype) == (expected.shape, expected.dtype)
    scale = max(1.0, float(np.abs(expected.astype(np.float64)).max(initial=0)))
    np.testing.assert_allclose(
        got.astype(np.float64), expected.astype(np.float64), 0, TOLERANCE[dtype] * scale
    )


def assert_adjoint(forward, backward, x_shape, rng):
    """The dot-product test: <forward(x), dy> equals <x, backward(dy)>."""
    x = rng.normal(size=x_shape)
    y = forward(x)
    dy = rng.normal(size=y.shape)
    np.testing.assert_allclose(np.vdot(y, dy), np.vdot(x, backward(dy)), 1e-10, 1e-10)
