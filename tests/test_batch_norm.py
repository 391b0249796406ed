import math

import numpy as np
import pytest

from opsviz import Chip, kernels, ops, tiling
from opsviz.arguments import DEVICE_DTYPES, DTYPES
from opsviz.kernels import fold
from opsviz.ops.batch_norm import DATA_FORMATS, batch_norm, batch_statistics, channel_view
from opsviz.tiling.batch_norm.layout import SplitRows
from opsviz.tiling.batch_norm.rar_split import stage0_bytes
from opsviz.tiling.batch_norm.rar_struct import UNUSED_BASE_WORDS, read_through_stale_struct
from opsviz.tiling.batch_norm.tiler import TEMPLATES
from tests import properties, recorded

KEYS = {1000, 900000, 910000} | {n * 10**6 for n in (10, 20, 31, 32, 40, 50, 51, 52)}
X = np.array([1.0, 2, 6]).reshape(3, 1, 1, 1)


@pytest.mark.parametrize("case", recorded.cases("maths", "batch_norm_grad"))
def test_recorded_values(case):
    recorded.check_maths(case)


@pytest.mark.parametrize("case", recorded.cases("batch_norm_grad"))
def test_recorded_plans(case):
    recorded.check_tiling(case)
    if recorded.has_plan(case):
        plan = recorded.plan_of(case)
        assert list(plan.fields) == list(case["fields"])
        assert kernels.workload(plan)["dx"].sum() == math.prod(case["args"]["shape"])


def random_plan(seed):
    rng = np.random.default_rng(seed)

    def pick(*options):
        return options[rng.integers(len(options))]

    cores, ub_bytes = pick(1, 2, 5, 8, 64), pick(65536, 253952)
    rows, channels, run = pick(
        (pick(1, 3, 63, 200, 1500), pick(1, 3, 12), 1),
        (pick(1, 5, 300), pick(70, 400), 1),
        (pick(770, 960), 1000 // pick(1, 1, 20), 1),
        (min(cores, 8) * pick(65, 128), pick(3, 64, 70, 128), 1),
        (pick(1, 2, 9), pick(1, 3, 70), pick(2, 17, 300)),
        (pick(8, 19, 36, 70), pick(1, 2), pick(100, 500, 1001)),
        (pick(101, 900), pick(1, 2, 3), pick(2, 13)),
    )
    if run > 1:
        cores, ub_bytes = pick(cores, 8, 12), pick(8192, 8192, 20000, ub_bytes)
    elif channels > 12:
        ub_bytes = 253952
    data_format = pick(*(DATA_FORMATS if run == 1 else ("NCHW", "NCDHW")))
    shape = (rows, channels, run, 1) if data_format[1] == "C" else (rows, 1, 1, channels)
    dtype = pick("float32", *DEVICE_DTYPES)
    return tiling.batch_norm_grad(
        shape[:2] + (1,) * (len(data_format) - 4) + shape[2:]
        if data_format[1] == "C"
        else (1,) * (len(data_format) - 4) + shape,
        data_format,
        dtype,
        pick(dtype, "float32"),
        training=rng.random() < 0.8,
        chip=Chip(cores, 1, ub_bytes),
    )


RANDOM_PLANS = [random_plan(seed) for seed in range(200)]


def inputs_for(plan, seed=0):
    rng, args = np.random.default_rng(seed), plan.args
    dy, x = rng.normal(0.5, 2, (2, *args["shape"])).astype(DTYPES[args["dtype"]])
    weight = rng.normal(size=plan.layout.problem.channels).astype(DTYPES[args["weight_dtype"]])
    mean, var = batch_statistics(x, args["data_format"])
    return dy, x, weight, mean, var + 0.5


def test_random_plans_reach_every_template_and_key():
    sound = [plan for plan in RANDOM_PLANS if not plan.defects]
    assert {plan.template for plan in sound} == set(TEMPLATES)
    assert {plan.key for plan in sound} == KEYS


@pytest.mark.parametrize("plan", RANDOM_PLANS)
def test_random_plans_cover_each_stage_once(plan):
    layout, loads = plan.layout, kernels.workload(plan)
    assert 1 <= plan.block_dim <= plan.chip.vector_cores
    assert eval(plan.call, {"tiling": tiling, "Chip": Chip}) == plan
    properties.assert_workload_equals_tasks(plan)
    for output in ("dx", "dweight", "dbias") if plan.args["training"] else ("dx",):
        properties.assert_one_owner(plan, output)
    owners = layout.owner(np.indices(layout.problem.shape))
    assert np.bincount(owners.ravel()).tolist() == loads["dx"].tolist()
    assert (properties.touches(plan, "dy", "reads", next(iter(loads))) == 1).all()
    if isinstance(layout, SplitRows):
        assert list(loads) == ["partial sums", "combine", "dx"]
        assert (properties.touches(plan, "dy", "reads") == layout.passes).all()
        for side, stage in (("writes", "partial sums"), ("reads", "combine")):
            tables = properties.touches(plan, "workspace", side, stage)
            assert (tables[..., : layout.problem.channels] == 1).all()


@pytest.mark.parametrize("plan", [plan for plan in RANDOM_PLANS if not plan.defects])
def test_random_plans_compute_the_gradient(plan):
    args, inputs = plan.args, inputs_for(plan)
    got = kernels.run(plan, *inputs, eps=0.1, core_order=reversed(range(plan.block_dim)))
    right = ops.batch_norm_grad(*inputs, 0.1, args["training"], args["data_format"])
    properties.assert_close(got[0], right[0], args["dtype"])
    if args["training"]:
        for sums, right_sums in zip(got[1:], right[1:], strict=True):
            properties.assert_close(sums, right_sums, args["weight_dtype"])
    else:
        assert got[1:] == (None, None)


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("data_format", DATA_FORMATS)
def test_gradients_agree_with_finite_differences(data_format, training):
    rng = np.random.default_rng(1)
    shape = (2, 3, 2, 4, 5)[: len(data_format)]
    channels = channel_view(shape, data_format)[1]
    dy, x = rng.normal(size=(2, *shape))
    weight, bias, mean, var = rng.uniform(0.5, 2, (4, channels))
    statistics = (None, None) if training else (mean, var)
    gradients = ops.batch_norm_grad(dy, x, weight, *statistics, 0.01, training, data_format)
    for place, gradient in enumerate(gradients):
        direction, losses = rng.normal(size=gradient.shape), []
        for step in (1e-6, -1e-6):
            moved = [x, weight, bias]
            moved[place] = moved[place] + step * direction
            losses.append(np.vdot(dy, batch_norm(*moved, *statistics, 0.01, data_format)))
        assert (losses[0] - losses[1]) / 2e-6 == pytest.approx(np.vdot(gradient, direction), 1e-6)


def test_long_float32_sums_stay_accurate():
    dy = np.full((1, 1000, 1000, 2), 0.1, np.float32)
    x = np.random.default_rng(0).normal(100, 1, dy.shape).astype(np.float32)
    mean, var = batch_statistics(x, "NHWC")
    np.testing.assert_allclose(var, x.var((0, 1, 2), np.float64), 1e-6)
    inputs = dy, x, np.ones(2, np.float32), mean, var
    plan = tiling.batch_norm_grad(dy.shape, "NHWC")
    for result in ops.batch_norm_grad(*inputs, data_format="NHWC"), kernels.run(plan, *inputs):
        np.testing.assert_allclose(result[2], 1e5, 1e-6)


def test_an_infinity_stays_in_its_channel_and_in_inference_in_its_cell():
    dy, x = np.random.default_rng(0).normal(size=(2, 4, 3, 2, 2))
    dy[0, 1, 0, 0] = np.inf
    for training, spoilt in ((True, 16), (False, 1)):
        dx, _, _ = ops.batch_norm_grad(dy, x, [1, 1, 1], *batch_statistics(x), training=training)
        assert (~np.isfinite(dx)).sum() == (~np.isfinite(dx[:, 1])).sum() == spoilt


def test_input_as_people_type_it():
    dx, dweight, dbias = ops.batch_norm_grad(
        [[[[1], [0], [0]]]], np.array([[[[1], [2], [6]]]]), np.int64(1), data_format=" nhwc"
    )
    np.testing.assert_allclose(dx.ravel(), [0.1763, -0.2204, 0.0441], atol=1e-4)
    np.testing.assert_allclose([*dweight, *dbias], [-0.9258, 1], atol=1e-4)
    typed = tiling.batch_norm_grad(np.array([8, 4, 4, 3]), "nhwc", np.float16, training=np.True_)
    assert typed.call == tiling.batch_norm_grad((8, 4, 4, 3), "NHWC", "float16").call


def test_an_empty_batch_has_zero_sums():
    empty = np.zeros((0, 2, 3, 3))
    dx, dweight, dbias = ops.batch_norm_grad(empty, empty, [1, 1], [0, 0], [1, 1])
    assert (dx.shape, dweight.tolist(), dbias.tolist()) == (empty.shape, [0, 0], [0, 0])


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"x": X[..., 0], "dy": X[..., 0]}, "rank 4"),
        ({"x": X[:1], "dy": X[:1]}, "2 or more values"),
        ({"x": X[:0], "dy": X[:0]}, "no values"),
        ({"weight": [1, 2]}, "weight"),
        ({"mean": [0]}, "both mean and var"),
        ({"mean": [0], "var": [-1]}, r"var\[0\] = -1"),
        ({"mean": [0], "var": [0], "eps": 0}, "var \\+ eps"),
        ({"eps": -1}, "eps"),
        ({"training": False}, "running statistics"),
        ({"training": "no"}, "training"),
        ({"data_format": "ND"}, "data_format"),
    ],
)
def test_bad_arrays_are_named(change, named):
    with pytest.raises(ValueError, match=named):
        ops.batch_norm_grad(**{"dy": X, "x": X, "weight": [1]} | change)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"shape": (4, -4, 4, 4)}, r"shape\[1\]"),
        ({"shape": (2**32,) * 4}, "too large"),
        ({"shape": (0, 4, 2, 2)}, "refuses"),
        ({"shape": (0, 4, 2, 2), "training": False}, "crashes"),
        ({"shape": (4, 0, 2, 2), "training": False}, "0 cores"),
        ({"data_format": "NCDHW"}, "rank 5"),
        ({"dtype": "float64"}, "dtype"),
        ({"weight_dtype": "float16"}, "weight_dtype must be 'float32'"),
        ({"chip": Chip(0, 0, 8192)}, "vector_cores"),
        ({"chip": Chip(4, 2, 8191)}, "at least 8,192"),
        ({"shape": (1024, 64, 1, 1), "chip": Chip(4, 2, 65536)}, "tries no other template"),
    ],
)
def test_bad_plans_are_named(change, named):
    with pytest.raises(ValueError, match=named):
        tiling.batch_norm_grad(**{"shape": (4, 4, 4, 4)} | change)


@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize("view", [(2**62, 1, 1), (2**30, 2, 2**31), (1, 2**62, 1), (2, 1, 2**61)])
def test_enormous_plans_are_counted_but_not_run(view, training):
    plan = tiling.batch_norm_grad((*view, 1), training=training)
    assert kernels.workload(plan)["dx"].sum() == 2**62
    assert next(kernels.tasks(plan)).elements > 0
    with pytest.raises(ValueError, match="limit|out of bounds"):
        kernels.run(plan, X, X, [1], [0], [1])


def test_why_names_the_templates_that_stepped_aside():
    why = " ".join(tiling.batch_norm_grad((63, 3, 224, 224)).why)
    assert "rar_split_core_r1 template steps aside: there are fewer rows (63) than cores" in why
    assert "rar_full_load template steps aside" in why
    assert "3 of 64 cores" in why


@pytest.mark.parametrize(
    ("shape", "chip", "defects"),
    [
        ((1088, 2, 72, 88), Chip(64, 32, 254015), ["second_cache_unbudgeted"]),
        ((1088, 2, 72, 88), Chip(64, 32, 254016), []),
        ((256, 512, 1, 1), Chip(4, 2, 57663), ["zero_channel_tile"]),
        ((256, 512, 1, 1), Chip(4, 2, 57664), []),
        ((4096, 337, 32, 32), Chip(4096, 1, 2**20), ["table_past_workspace"]),
        ((4096, 336, 32, 32), Chip(4096, 1, 2**20), []),
    ],
)
def test_defects_begin_exactly_at_their_limit(shape, chip, defects):
    assert [defect.id for defect in tiling.batch_norm_grad(shape, chip=chip).defects] == defects


def test_only_the_second_cache_overfills_ub():
    plan = tiling.batch_norm_grad((1088, 2, 72, 88))
    assert stage0_bytes(plan.layout) == plan.chip.ub_bytes + 64
    with pytest.raises(ValueError, match="out of bounds"):
        kernels.run(plan, X, X, [1], [0], [1])
    for plan in recorded.plans("batch_norm_grad"):
        if plan.key == 1000:
            assert stage0_bytes(plan.layout, caches=1) <= plan.chip.ub_bytes


def test_the_stale_struct_shifts_fields():
    fields = tiling.batch_norm_grad((36, 2, 10, 50), chip=Chip(8, 4, 8192)).fields
    stale = read_through_stale_struct(fields)
    assert [8 * (UNUSED_BASE_WORDS + len(struct)) for struct in (fields, stale)] == [408, 336]
    names = ["r0TailStg0", "r1InnerInnerStg0", "r0OuterStg2", "r1InnerOuterStg2", "aTailStg2"]
    assert [stale[name] for name in names] == [204, 208, 328, 176, 8]


def test_the_fold_step_by_step():
    assert fold.fold_formula(1) == "c0"
    assert fold.fold_formula(5) == "((c3 + c2) + (c1 + (c0 + c4)))"
    steps = list(fold.fold_steps([1, 2, 4, 8, 16]))
    assert [(step.chunks, step.value, step.slot, step.cache, step.live) for step in steps] == [
        ((0, 4), 17, 0, (17, None, None), (0,)),
        ((1,), 2, 1, (17, 19, None), (1,)),
        ((2,), 4, 0, (4, 19, None), (0, 1)),
        ((3,), 8, 2, (4, 19, 31), (2,)),
    ]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("count", [1, 2, 3, 64, 65, 129, 450])
def test_the_fold_and_its_trace_agree_to_the_bit(count, dtype):
    values = np.random.default_rng(count).normal(size=(count, 3)).astype(DTYPES[dtype])
    traced = list(fold.fold_steps(values))[-1].cache[-1]
    for total in fold.fold(values), fold.fold_rows(values, chunk_rows=1):
        assert (total.dtype, total.tolist()) == (values.dtype, traced.tolist())


@pytest.mark.parametrize("add_up", [fold.running_sum, fold.tree_sum, fold.fold, fold.fold_rows])
def test_every_sum_takes_each_value_once(add_up):
    for count in (1, 2, 5, 64, 65, 128, 129, 450):
        assert add_up(range(1, count + 1)) == count * (count + 1) // 2
    with pytest.raises(ValueError, match="values"):
        add_up([])


@pytest.mark.parametrize(("dtype", "stall"), [("float16", 2048), ("bfloat16", 256)])
def test_a_running_sum_stalls_where_the_fold_does_not(dtype, stall):
    ones = np.ones(4096, DTYPES[dtype])
    assert fold.running_sum(ones) == stall
    assert fold.tree_sum(ones) == fold.fold(ones) == fold.fold_rows(ones) == 4096


def test_the_last_bits_depend_on_the_core_count():
    plans = [tiling.batch_norm_grad((5000, 8, 1, 1), chip=Chip(n, 1, 65536)) for n in (2, 7)]
    few, many = (kernels.run(plan, *inputs_for(plan))[2] for plan in plans)
    assert few.tolist() != many.tolist()
    properties.assert_close(few, many)
