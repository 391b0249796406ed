import numpy as np
import pytest

from opsviz import Chip, kernels, ops, tiling
from opsviz.arguments import DEVICE_DTYPES
from opsviz.tiling.batch_norm.layout import SplitRows
from tests import properties, recorded
from tests.dtypes import DTYPES

KEYS = {1000, 900000, 910000} | {n * 10**6 for n in (10, 20, 31, 32, 40, 50, 51, 52)}
FORMATS = ("NCHW", "NHWC", "NCDHW", "NDHWC")
MIB = 2**20
X = np.array([1.0, 2, 6]).reshape(3, 1, 1, 1)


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
    data_format = pick(*(FORMATS if run == 1 else ("NCHW", "NCDHW")))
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
    mean, var = rng.uniform(0.5, 4, (2, len(weight))).astype(np.float32)
    return dy, x, weight, mean, var


def test_random_plans_reach_every_template_and_key():
    sound = [plan for plan in RANDOM_PLANS if not plan.defects]
    assert len({plan.template for plan in sound}) == 8
    assert {plan.key for plan in sound} == KEYS


def test_what_a_job_finds_in_ub_was_left_there_by_its_own_core():
    found = set()
    for plan in RANDOM_PLANS:
        for core in {0, plan.block_dim - 1}:
            held = {}
            for job in (job for stage in kernels.program(plan).stages for job in stage.jobs(core)):
                assert job.in_ub.items() <= held.items(), plan.call
                held |= job.copy_in | job.copy_out
                found |= job.in_ub.keys()
    assert found == {"dy", "x", "mean", "rstd", "weight", "dbias", "dweight"}


@pytest.mark.parametrize("plan", RANDOM_PLANS)
def test_random_plans_cover_each_stage_once(plan):
    layout, loads = plan.layout, kernels.workload(plan)
    assert 1 <= plan.block_dim <= plan.chip.vector_cores
    assert eval(plan.call, {"tiling": tiling, "Chip": Chip}) == plan
    properties.assert_workload_equals_tasks(plan)
    properties.assert_traffic_equals_tasks(plan)
    for output in ("dx", "dweight", "dbias") if plan.args["training"] else ("dx",):
        properties.assert_one_owner(plan, output)
    assert loads["dx"].sum() == np.prod(layout.problem.shape)
    assert (properties.touches(plan, "dy", "reads") == layout.passes).all()
    if isinstance(layout, SplitRows):
        assert list(loads) == ["partial sums", "combine", "dx"]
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
@pytest.mark.parametrize("view", [(2**62, 1, 1), (2**30, 2, 2**31), (1, 2**62, 1), (2, 1, 2**61)])
def test_enormous_plans_are_counted_but_not_run(view, training):
    plan = tiling.batch_norm_grad((*view, 1), training=training)
    assert kernels.workload(plan)["dx"].sum() == 2**62
    assert next(kernels.tasks(plan)).bytes_read > 0
    with pytest.raises(ValueError, match="limit|out of bounds"):
        kernels.run(plan, X, X, [1], [0], [1])


def test_the_last_bits_depend_on_the_core_count():
    plans = [tiling.batch_norm_grad((5000, 8, 1, 1), chip=Chip(n, 1, 65536)) for n in (2, 7)]
    few, many = (kernels.run(plan, *inputs_for(plan))[2] for plan in plans)
    assert few.tolist() != many.tolist()
    properties.assert_close(few, many)


def test_long_float32_sums_stay_accurate():
    dy = np.full((1, 1000, 1000, 2), 0.1, np.float32)
    plan = tiling.batch_norm_grad(dy.shape, "NHWC")
    np.testing.assert_allclose(kernels.run(plan, dy, dy, [1, 1], [0, 0], [1, 1])[2], 1e5, 1e-6)


def test_recorded_plans_move_what_their_tasks_move():
    plans = [plan for plan in recorded.plans("batch_norm_grad") if plan.block_dim <= 72]
    small = [plan for plan in plans if np.prod(plan.args["shape"], dtype=float) < 3e7]
    assert len(small) > 150
    for plan in small:
        properties.assert_traffic_equals_tasks(plan)


def test_inference_on_a_small_chip_moves_what_its_tasks_move():
    rng = np.random.default_rng(14)
    for _ in range(150):
        shape = *rng.integers(1, (60, 200)).tolist(), int(rng.choice([1, 1, 2, 70])), 1
        chip = Chip(int(rng.integers(1, 12)), 0, 8192)
        plan = tiling.batch_norm_grad(shape, training=False, chip=chip)
        properties.assert_traffic_equals_tasks(plan)


def test_recompute_moves_five_tensors_where_three_would_do():
    traffic = kernels.traffic(tiling.batch_norm_grad((16, 64, 112, 112)))
    vectors = 5 * 64 * 4
    assert (traffic.total_bytes, traffic.least_bytes) == (245 * MIB + vectors, 147 * MIB + vectors)


@pytest.mark.parametrize(
    ("view", "key", "read", "written"),
    [
        # The elements that core 0 of 2 moves.
        ((4, 2, 100), 10000000, 2 * 400 + 3, 400 + 2),
        ((10, 16, 1), 20000000, 2 * 80 + 3 * 8, 80 + 2 * 8),
        ((400, 2, 100), 31000000, 4 * 40000 + 3, 40000 + 2),
        # 16 chunks fold in 8 steps, each with its own copy of mean and rstd.
        ((1000, 1024, 1), 40000000, 4 * 512000 + (2 * 9 + 1) * 512, 512000 + 2 * 512),
        # Stage by stage. Core 0 also combines.
        ((400, 8, 1), 50000000, (3200 + 16) + 32 + (3200 + 40), 16 + 32 + 1600),
        ((256, 8, 1), 51000000, (2048 + 16) + 32 + 24, 16 + 32 + 1024),
        ((160, 128, 1), 52000000, (20480 + 256) + 512 + 640, 256 + 512 + 10240),
    ],
)
def test_traffic_by_hand(view, key, read, written):
    plan = tiling.batch_norm_grad((*view, 1), chip=Chip(2, 1, 253952))
    traffic = kernels.traffic(plan)
    assert plan.key == key
    assert (traffic.bytes_read[0], traffic.bytes_written[0]) == (4 * read, 4 * written)


def test_inference_copies_its_vectors_once_for_each_buffer():
    chip = Chip(1, 0, 8192)
    plan = tiling.batch_norm_grad((100, 8, 1, 1), "NCHW", "float16", training=False, chip=chip)
    traffic = kernels.traffic(plan)
    assert plan.layout.tiles.count > 2
    assert (traffic.bytes_read[0], traffic.bytes_written[0]) == (1600 + 2 * 8 * (4 + 4), 1600)
    assert traffic.least_bytes == 2 * 1600 + 8 * (4 + 4)


def test_each_vector_is_counted_in_its_own_dtype():
    traffic = kernels.traffic(tiling.batch_norm_grad((2, 1, 3, 3), "NCHW", "float16", "float16"))
    assert (traffic.bytes_read[0], traffic.bytes_written[0]) == (2 * 36 + 4 + 4 + 2, 36 + 2 + 2)


def test_a_last_chunk_of_one_value_is_summed():
    plan = tiling.batch_norm_grad((8, 1, 1, 297), chip=Chip(8, 0, 8192))
    ones = np.ones(plan.args["shape"])
    assert plan.fields["r0TailStg0"] == 1
    assert kernels.run(plan, ones, ones, [1], [0], [1])[2] == 8 * 297
