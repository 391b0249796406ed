"""The cube: its products, its counts, its faults and its tiler."""

import re

import numpy as np
import pytest

from opsviz import Chip, asc, kernels, ops, tiling
from opsviz.asc.calls.cube_tiling import check_tiling
from opsviz.asc.language.source import Refused
from opsviz.asc.porting.script import script_of
from opsviz.exercises.slips import edited
from opsviz.helpers import in_gm
from tests.asc import cube_kernels as cube
from tests.asc.pyasc import ascend_c_of
from tests.asc.samples import build

QUICK_THEN_SLOW = [*range(3), *(pytest.param(n, marks=pytest.mark.slow) for n in range(3, 40))]
CALLS = {name for name in vars(asc.adv.Matmul) if not name.startswith("_")}


def matrices(m, n, k, dtype="float32", seed=0):
    """A, B and a bias, of small whole numbers: any order of adding gives the same sum."""
    rng = np.random.default_rng(seed)
    a, b, bias = (rng.integers(-4, 5, shape) for shape in [(m, k), (k, n), n])
    return a.astype(dtype), b.astype(dtype), bias.astype(np.float32)


def kinds(trace):
    return {fault.kind for fault in trace.faults}


def gradient(shape, sides, cubes=2, align_corners=False, kernel=cube.bilinear_grad):
    chip = Chip(2 * cubes, cubes, 196352)
    plan = tiling.upsample_bilinear2d_grad(shape, sides, align_corners, chip=chip)
    dy = np.random.default_rng(0).normal(size=(*shape[:2], *sides)).astype(np.float32)
    dx, trace = cube.run_bilinear(plan, dy, kernel)
    right = ops.upsample_bilinear2d_grad(dy, shape, align_corners)
    return plan, trace, np.allclose(dx, right, atol=1e-4)


@pytest.mark.parametrize("seed", QUICK_THEN_SLOW)
def test_a_matmul_with_tails_and_a_fused_activation(seed):
    rng = np.random.default_rng(seed)
    m, n, k, cores = map(int, rng.integers(1, [90, 12, 70, 7]))
    a, b, bias = matrices(m, 8 * n, k, ("float16", "float32")[seed % 2], seed)
    c, trace = cube.run_leaky(a, b, bias, 0.25, cores, [(16, 32), (32, 16), (-1, -1)][seed % 3])
    sums = a.astype(np.float32) @ b + bias
    assert not trace.faults
    assert np.array_equal(c, np.where(sums > 0, sums, sums / 4))
    assert (trace.writes("c") == 1).all()


@pytest.mark.parametrize("seed", QUICK_THEN_SLOW)
def test_the_bilinear_gradient_follows_the_plan(seed):
    rng = np.random.default_rng(seed)
    planes, height, width, *sides, cubes = map(int, rng.integers(1, [4, 50, 70, 50, 70, 5]))
    plan, trace, right = gradient((1, planes, height, width), sides, cubes, bool(seed % 2))
    assert right
    assert not trace.faults
    owners = np.zeros((planes, height, width), int)
    for task in (task for task in kernels.tasks(plan) if "dx" in task.writes):
        owners[np.ix_(*task.writes["dx"])] = task.core
    result = "middle" if plan.template == "width_only" else "dx"
    for core in range(plan.block_dim):
        assert np.array_equal(trace.writes(result, 2 * core)[0], owners == core)


@pytest.mark.parametrize(
    ("sides", "template"),
    [
        ((5, 9), "width_only"),
        ((8, 50), "height_only"),
        ((5, 50), "identity"),
        ((2, 1), "width_then_height"),
    ],
)
def test_skipped_passes_and_empty_reaches(sides, template):
    plan, trace, right = gradient((1, 2, 5, 50), sides)
    assert (plan.template, trace.faults, right) == (template, [], True)


@pytest.mark.slow
def test_pyasc_makes_the_same_matmul_calls():
    a, b, bias = matrices(20, 24, 9, "float16")
    traces = [
        cube.run_leaky(a, b, bias, 0.25, 2)[1],
        gradient((1, 2, 20, 20), (9, 33))[1],
        cube.run_matmul(a, b, bias, turned=(True, True))[1],
        cube.run_matmul(a, b, bias, cube_only=False)[1],
    ]
    names = {call.title().replace("_", ""): call for call in CALLS}
    for trace, text in zip(traces, ascend_c_of(traces), strict=True):
        steps = [step for step in trace.steps() if step.call in CALLS]
        by_line = {step.line: step.call for step in steps}
        emitted = re.findall(rf"\.({'|'.join(names)})[<(]", text)
        assert [names[name] for name in emitted] == [by_line[line] for line in sorted(by_line)]
        assert text.count("REGIST_MATMUL_OBJ") == 1
        assert ("ASCENDC_CUBE_ONLY" in text) == (trace.kind == "cube")


@pytest.mark.parametrize("turned", [(False, False), (True, False), (False, True), (True, True)])
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_transposes_with_and_without_a_bias(turned, dtype):
    a, b, bias = matrices(37, 50, 21, dtype)
    for added in (None, bias):
        c, trace = cube.run_matmul(a, b, added, 4, turned, tile=(16, 16), n_first=turned[0])
        assert not trace.faults
        assert np.array_equal(c, a @ b + (0 if added is None else bias))


def test_float16_is_summed_in_float32():
    c, _ = cube.run_matmul(np.ones((1, 2049), np.float16), np.ones((2049, 1), np.float16))
    assert c.item() == 2049


@pytest.mark.parametrize(("cube_only", "kind", "cores"), [(True, "cube", 3), (False, "mixed", 4)])
def test_a_mixed_launch_has_two_vector_cores_a_block(cube_only, kind, cores):
    a, b, _ = matrices(16, 48, 5)
    c, trace = cube.run_matmul(a, b, cores=3, cube_only=cube_only)
    assert (trace.kind, trace.cores, trace.faults) == (kind, cores, [])
    assert np.array_equal(c, a @ b)


@pytest.mark.parametrize(
    ("shape", "blocks"), [((16, 16, 16), 1), ((1, 1, 1), 1), ((17, 17, 17), 8), ((32, 16, 34), 6)]
)
@pytest.mark.parametrize("cores", [1, 3])
def test_blocks_and_padding_do_not_depend_on_the_cores(shape, blocks, cores):
    _, trace = cube.run_matmul(*matrices(*shape)[:2], cores=cores)
    assert trace.cube_blocks == blocks
    assert trace.cube_padding == pytest.approx(1 - np.prod(shape) / (blocks * 16**3))


@pytest.mark.parametrize(
    ("dtype", "k", "cycles"), [("float16", 34, 3), ("float32", 16, 4), ("float32", 34, 10)]
)
def test_a_depth_is_padded_to_32_bytes_in_the_cycles(dtype, k, cycles):
    _, trace = cube.run_matmul(*matrices(16, 16, k, dtype)[:2])
    assert sum(step.cycles for step in trace.steps()) == cycles


def test_each_tile_reads_its_rows_of_a_and_its_columns_of_b():
    _, trace = cube.run_matmul(*matrices(64, 96, 10)[:2], tile=(32, 16))
    assert (trace.reads("a") == 6).all()
    assert (trace.reads("b") == 2).all()
    assert trace.total_bytes == 4 * (6 * 640 + 2 * 960 + 64 * 96)


SMALL = """@asc.jit
def kernel(a, b, c, tiling, workspace):
    pipe, buffer = asc.TPipe(), asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(buffer, 1024)
    ub = buffer.get(asc.float32)
    matrix = asc.adv.MatmulType(asc.TPosition.GM, asc.CubeFormat.ND, asc.float32)
    cube = asc.adv.Matmul(matrix, matrix, matrix)
    asc.adv.register_matmul(pipe, workspace, cube, tiling)
    if asc.get_block_idx() == 0:
        asc.duplicate(ub, 2.0, 256)
        asc.set_flag(asc.HardEvent.V_MTE3)
        asc.wait_flag(asc.HardEvent.V_MTE3)
        asc.data_copy(in_gm(b), ub, 256)
        asc.set_flag(asc.HardEvent.MTE3_S); asc.wait_flag(asc.HardEvent.MTE3_S)
        cube.set_tensor_a(in_gm(a))
        cube.set_tensor_b(in_gm(b))
        cube.iterate_all(in_gm(c))
        cube.end()
"""


def small(*edits, workspace=None, tiling=None, **options):
    """The vector core fills B with twos, and the cube multiplies ones by it."""
    text = SMALL
    for old, new in zip(edits[::2], edits[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    a, b, c = (np.ones((16, 16), np.float32) for _ in "abc")
    workspace = cube.system() if workspace is None else workspace
    given = a, b, c, tiling or cube.tiling_of(16, 16, 16), workspace
    return c, kernels.trace(build(text, in_gm=in_gm), *given, cores=1, **options)


def test_a_weight_read_before_its_copy_has_finished():
    _, early = small("asc.set_flag(asc.HardEvent.MTE3_S); asc.wait_flag(asc.HardEvent.MTE3_S)", "")
    assert [(one.kind, one.step.call) for one in early.faults] == [("missing_sync", "iterate_all")]
    assert "before the product" in repr(early.faults[0])
    assert "missing_sync" in early.show().svg
    c, mended = small()
    assert not mended.faults
    assert (c == 32).all()


@pytest.mark.parametrize(
    ("old", "new", "kind"),
    [
        ("c + top * tiling.n + left", "c + top * tiling.n", "race"),
        ("cube.set_tail(rows, columns)", "cube.set_tail(-1, columns)", "out_of_bounds"),
    ],
    ids=["two cores on one strip of C", "a tail past the edge"],
)
def test_a_wrong_share_and_its_mended_twin(old, new, kind):
    a, b, _ = matrices(20, 32, 5)
    _, spoiled = cube.run_matmul(a, b, cores=4, kernel=edited(cube.matmul, old, new))
    assert kinds(spoiled) == {kind}
    assert kind in spoiled.show().svg
    c, mended = cube.run_matmul(a, b, cores=4)
    assert not mended.faults
    assert np.array_equal(c, a @ b)


@pytest.mark.parametrize(
    "edit", [("    asc.sync_all()\n", ""), (" + asc.get_block_idx() // 2 * room", "")]
)
def test_the_gradient_needs_its_barrier_and_a_slot_for_each_core(edit):
    _, trace, _ = gradient((1, 2, 5, 20), (9, 33), kernel=edited(cube.bilinear_grad, *edit))
    assert "race" in kinds(trace)


def test_a_saved_mixed_kernel_with_a_barrier_keeps_its_cube_cores():
    trace = gradient((1, 1, 3, 4), (5, 6))[1]
    assert "kernel_type" not in script_of(trace, trace.launched)


def test_an_atomic_product_adds_to_c():
    c, trace = small("iterate_all(in_gm(c))", "iterate_all(in_gm(c), 1)")
    assert not trace.faults
    assert (c == 33).all()


def before(call, line):
    return f"cube.{call}", f"{line}; cube.{call}"


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (("asc.adv.register_matmul(pipe, workspace, cube, tiling)", ""), "its tiling first"),
        (("cube.set_tensor_b(in_gm(b))", ""), "call set_tensor_a and set_tensor_b"),
        (("set_tensor_a(in_gm(a))", "set_tensor_a(in_gm(a), True)"), "is_trans=True"),
        (("set_tensor_a(in_gm(a))", "set_tensor_a(a)"), "GlobalTensor"),
        (("set_tensor_b(in_gm(b))", "set_tensor_b(ub)"), "GlobalTensor"),
        (("ND, asc.float32", "ND, asc.float16"), "says float16, got float32"),
        (("ND, asc.float32", "ND, asc.int32"), "float16 or float32"),
        (("TPosition.GM", "TPosition.VECIN"), "only operands in global memory"),
        (before("iterate_all", "cube.set_bias(in_gm(a))"), "enable_bias"),
        (before("iterate_all", "cube.set_tail(0)"), "from 1 to"),
        (before("iterate_all", "cube.set_single_shape(16, 17, 4)"), "reaches 17 columns"),
        (before("iterate_all", "cube.set_org_shape(16, 16, 16)"), "call set_org_shape before"),
        (before("set_tensor_a", "cube.set_org_shape(16, 16, 16, org_kc=32)"), "give org_kb too"),
        (before("set_tensor_a", "cube.set_org_shape(16, 16, 16, 16, -4)"), "org_kc"),
        (("iterate_all(in_gm(c))", "get_tensor_c(in_gm(c))"), "once in each turn"),
        (("iterate_all(in_gm(c))", "iterate_all(in_gm(c), 4)"), "en_atomic must be from 0 to 3"),
    ],
)
def test_a_bad_call_is_told_what_to_do(edit, said):
    with pytest.raises(Refused, match=said):
        small(*edit)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"workspace": np.zeros(8, np.uint8)}, "workspace of 16,777,216 bytes"),
        ({"tiling": asc.adv.TCubeTiling()}, "fill it in with get_tiling"),
        ({"chip": Chip(2, 0, 196352)}, "separate cube cores"),
        ({"kernel_type": asc.runtime.config.KernelType.AIV_ONLY}, "leave out kernel_type"),
        ({"matmul_cube_only": True}, "cube"),
    ],
)
def test_a_bad_launch_is_told_what_to_do(options, said):
    with pytest.raises(Refused, match=said):
        small(**options)


@pytest.mark.parametrize(("dtype", "size"), [("float16", 2), ("float32", 4)])
def test_the_tiler_covers_c_with_tiles_that_fit(dtype, size):
    rng = np.random.default_rng(0)
    for _ in range(300):
        m, n, k = (int(2 ** rng.uniform(0, 13)) for _ in "mnk")
        cores, tile = int(rng.integers(1, 49)), rng.choice([-1, -1, 16, 48, 128, 256, 512], 2)
        tile[rng.integers(2)] = -1
        one = cube.tiling_of(m, n, k, cores, dtype, tile.tolist())
        check_tiling(one.numbers(), size)
        assert one.used_core_num == -(-m // one.single_core_m) * -(-n // one.single_core_n) <= cores
        assert (one.m, one.n, one.k_a, one.k_b, one.single_core_k) == (m, n, k, k, k)
        assert all(
            side in (-1, base) for side, base in zip(tile, (one.base_m, one.base_n), strict=True)
        )


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"m": 0}, "the shape"),
        ({"cores": 0}, "dim"),
        ({"tile": (24, 16)}, "multiple of 16"),
        ({"tile": ("16", 16)}, "whole number"),
        ({"tile": (256, 256)}, "L0C"),
        ({"tile": (2048, 16)}, "L0A"),
    ],
)
def test_the_tiler_refuses_what_it_cannot_tile(arguments, said):
    with pytest.raises(ValueError, match=said):
        cube.tiling_of(**{"m": 64, "n": 64, "k": 64} | arguments)


def test_the_tiler_refuses_a_share_larger_than_the_whole():
    tiler = cube.new_tiler(16, 16, 16)
    tiler.set_shape(16, 32, 16)
    with pytest.raises(ValueError, match="set_org_shape"):
        tiler.get_tiling(asc.adv.TCubeTiling())
