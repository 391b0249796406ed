"""Every public function at three sizes, each ten times the last; and every check.

python -m benchmarks.functions
"""

import contextlib
import time
import tracemalloc
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from opsviz import kernels, ops, tiling
from opsviz.chip import MAX_CORES
from opsviz.exercises import EXERCISES
from tests import recorded

Calls = Iterator[tuple[str, Callable[[], Any]]]
RNG = np.random.default_rng(5)
SHAPES_TRIED = 1000


def milliseconds(call: Callable[[], Any], repeats: int = 5) -> float:
    """The quickest of a few calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def peak_mebibytes(call: Callable[[], Any]) -> float:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 2**20


def data(*shape: int) -> np.ndarray:
    return RNG.standard_normal(shape, np.float32)


def calls(n: int) -> Calls:
    """Each takes about n × 100,000 elements. The sizes are deliberately not round."""
    image = data(n, 57, 59, 31)
    yield "np.copy", image.copy
    pool = {"ksize": 3, "strides": 1, "padding": "SAME"}
    yield "ops.avg_pool", partial(ops.avg_pool, image, **pool)
    yield "ops.avg_pool_grad", partial(ops.avg_pool_grad, image.shape, image, **pool)
    yield "run: pooling", partial(kernels.run, tiling.avg_pool_grad(image.shape, **pool), image)

    x, dy = data(n, 7, 53, 61), data(n, 7, 113, 127)
    for mode in ("nearest", "bilinear"):
        name = f"upsample_{mode}2d"
        plan = getattr(tiling, f"{name}_grad")(x.shape, dy.shape[2:])
        yield f"ops.{name}", partial(getattr(ops, name), x, dy.shape[2:])
        yield f"ops.{name}_grad", partial(getattr(ops, f"{name}_grad"), dy, x.shape)
        yield f"run: {mode}", partial(kernels.run, plan, dy)

    inputs = image, data(*image.shape), data(31), data(31), 1 + data(31) ** 2
    yield "ops.batch_norm_grad", partial(ops.batch_norm_grad, *inputs, data_format="NHWC")
    plan = tiling.batch_norm_grad(image.shape, "NHWC")
    yield "run: batch norm", partial(kernels.run, plan, *inputs)

    src, buckets = data(n * 33_331, 3), n * 997
    index, out = RNG.integers(0, buckets, len(src)), data(buckets, 3)
    yield "ops.scatter_mean", partial(ops.scatter_mean, src, index, 0, buckets)
    yield "ops.scatter_mean_grad", partial(ops.scatter_mean_grad, out, index)
    plan = tiling.scatter_mean(src.shape, index.shape, out.shape)
    yield "run: scatter", partial(kernels.run, plan, src, index)
    plan = tiling.scatter_mean_div(src.shape, index.shape)
    yield "run: divide", partial(kernels.run, plan, src, index.astype(np.float32))


def plan_and_workload(case: dict[str, Any]) -> None:
    with contextlib.suppress(ValueError):
        kernels.workload(recorded.plan_of(case))


def planning_and_traffic(case: dict[str, Any]) -> tuple[float, float]:
    try:
        plan = recorded.plan_of(case)
        traffic = milliseconds(partial(kernels.traffic, plan), repeats=2)
    except ValueError:
        traffic = 0
    return milliseconds(partial(plan_and_workload, case), repeats=2), traffic


def enlarged(case: dict[str, Any]) -> dict[str, Any]:
    """A recorded call with each size multiplied by up to 65,536, on up to 4,096 cores."""
    factors: dict[int, int] = defaultdict(lambda: int(2 ** RNG.uniform(0, RNG.choice([2, 8, 16]))))
    args: dict[str, Any] = {
        name: [size * factors[size] for size in value]
        for name, value in case["args"].items()
        if name.endswith(("shape", "_size")) and value
    }
    if "grad_shape" in args:
        args["grad_shape"] = None  # it follows from the others
    cores = int(RNG.choice([1, 48, 500, MAX_CORES]))
    chip = case["chip"] | {"vector_cores": cores, "cube_cores": cores}
    return case | {"args": case["args"] | args, "chip": chip}


def main() -> None:
    print("| Call | 0.3 M: ms | MiB | 3 M: ms | MiB | 30 M: ms | MiB |\n|---" + "|--:" * 6 + "|")
    for sizes in zip(calls(3), calls(30), calls(300), strict=True):
        cells = (f"{milliseconds(call):.1f} | {peak_mebibytes(call):.1f}" for _, call in sizes)
        print(f"| `{sizes[0][0]}` | {' | '.join(cells)} |")

    print("\n| Slowest, ms | Plan and workload | enlarged | Traffic | enlarged |")
    print("|---" + "|--:" * 4 + "|")
    for path in sorted(recorded.CASES.glob("*.jsonl")):
        every = (case.values[0] for case in recorded.cases(path.stem))
        if cases := list(filter(recorded.has_plan, every)):
            usual, large = (
                np.max(list(map(planning_and_traffic, group)), axis=0)
                for group in (cases, map(enlarged, RNG.choice(cases, SHAPES_TRIED)))
            )
            cells = " | ".join(f"{ms:.1f}" for ms in (usual[0], large[0], usual[1], large[1]))
            print(f"| `{path.stem}` | {cells} |")

    points = data(10**6, 3), RNG.integers(0, 50_000, 10**6)
    print(f"\nA million points: {milliseconds(partial(ops.scatter_mean, *points)):.0f} ms")

    checks = {
        name: max(
            milliseconds(partial(task.check, answer), repeats=1)
            for answer in (task.reference, *task.mistakes.values())
        )
        for name, task in EXERCISES.items()
    }
    slowest = max(checks, key=checks.__getitem__)
    median = np.median(list(checks.values()))
    print(f"{len(checks)} checks: median {median:.1f} ms, {slowest} {checks[slowest]:.0f} ms")


if __name__ == "__main__":
    main()
