import itertools
import math

import numpy as np
import pytest

from opsviz import Chip, kernels, ops, tiling
from opsviz.arguments import DEVICE_DTYPES, DTYPES
from opsviz.kernels.magic_division import MagicDivisor
from opsviz.kernels.nearest import pixel_of
from opsviz.ops.nearest import NearestAxis
from opsviz.tiling.nearest.edges import credited, misplaced_output
from tests import properties, recorded

SCALES = [0.0, 0.0, 0.0, 0.3, 0.5, 1.0, 1.3, 2.0, 2.1, 7 / 3]


@pytest.mark.parametrize(
    "case", recorded.cases("maths", "upsample_nearest2d", "upsample_nearest2d_grad")
)
def test_recorded_values(case):
    recorded.check_maths(case)


@pytest.mark.parametrize("case", recorded.cases("upsample_nearest2d_grad"))
def test_recorded_plans(case):
    recorded.check_tiling(case)


def random_call(rng):
    sides = rng.integers(1, 45, 2).tolist()
    scales = rng.choice(SCALES, 2).tolist()
    sizes = [
        max(1, int(n * f)) if f and rng.random() < 0.8 else int(rng.integers(1, 60))
        for n, f in zip(sides, scales, strict=True)
    ]
    return (*rng.integers(1, 5, 2).tolist(), *sides), sizes, scales


@pytest.mark.parametrize("seed", range(150))
def test_run_equals_ops_exactly_when_no_defect_is_listed(seed):
    rng = np.random.default_rng(seed)
    (shape, sizes, scales), dtype = random_call(rng), str(rng.choice(DEVICE_DTYPES))
    chip = Chip(int(rng.choice([1, 2, 5, 64])), 1, 253952)
    plan = tiling.upsample_nearest2d_grad(shape, sizes, *scales, dtype, chip=chip)
    assert eval(plan.call, {"tiling": tiling, "Chip": Chip}) == plan
    properties.assert_one_owner(plan, "dx")
    properties.assert_workload_equals_tasks(plan)
    owners = plan.layout.owner(np.indices(shape))
    assert np.bincount(owners.ravel()).tolist() == kernels.workload(plan)["dx"].tolist()
    # Small whole numbers add up without rounding, in any order.
    dy = rng.integers(1, 100, plan.layout.dy_shape).astype(DTYPES[dtype])
    got, expected = kernels.run(plan, dy), ops.upsample_nearest2d_grad(dy, shape, *scales)
    assert got.dtype == expected.dtype
    assert np.array_equal(got, expected) == (not plan.defects)


@pytest.mark.parametrize(("exact", "disagreeing"), [(False, 45), (True, 57)])
def test_the_search_finds_every_pair_whose_edges_disagree(exact, disagreeing):
    found = 0
    for inputs, outputs in itertools.product(range(1, 49), range(1, 65)):
        axis = NearestAxis(inputs, outputs, exact=exact)
        agree = np.array_equal(axis.edges(), axis.ceiling_edges())
        assert (misplaced_output(axis) is None) == agree, axis
        found += not agree
    assert found == disagreeing


@pytest.mark.parametrize(
    ("inputs", "outputs", "output", "copied", "kernel"),
    [(28, 4, 3, 21, 20), (26, 28, 14, 13, 12), (26, 22, 11, 12, 13), (2, 82, 41, 0, 1)],
)
def test_rounding_sends_gradient_astray(inputs, outputs, output, copied, kernel):
    axis = NearestAxis(inputs, outputs)
    assert misplaced_output(axis) == output
    assert (axis.sources(output), credited(axis, output)) == (copied, kernel)
    plan = tiling.upsample_nearest2d_grad((1, 1, 1, inputs), (1, outputs))
    assert [defect.id for defect in plan.defects] == ["edge_rounding"]
    dy = np.eye(outputs)[output].reshape(1, 1, 1, -1)
    assert kernels.run(plan, dy).argmax() == kernel
    assert ops.upsample_nearest2d_grad(dy, (1, 1, 1, inputs)).argmax() == copied


@pytest.mark.parametrize(
    ("outputs", "factor", "defect", "kernel", "right"),
    [
        (3, 1.3, "factor_not_overridden", [2, 1, 0], [1, 1, 1]),
        (4, 2.1, "factor_not_overridden", [3, 1], [2, 2]),
        (5, 2.0, "last_edge_short", [2, 2], [2, 3]),
    ],
)
def test_a_factor_at_odds_with_the_sizes(outputs, factor, defect, kernel, right):
    shape, dy = (1, 1, 1, len(right)), np.ones((1, 1, 1, outputs))
    plan = tiling.upsample_nearest2d_grad(shape, (1, outputs), scales_w=factor)
    assert [found.id for found in plan.defects] == [defect]
    assert kernels.run(plan, dy).ravel().tolist() == kernel
    assert ops.upsample_nearest2d_grad(dy, shape, scales_w=factor).ravel().tolist() == right


@pytest.mark.parametrize(
    ("shape", "sizes", "defects"),
    [
        ((1, 1, 2, 2**32 + 3), (4, 6), [("size_cut_to_int32", "wrong_result")]),
        ((1, 2, 1, 1), (65536, 32768), [("plane_overflow_int32", "out_of_bounds")]),
        ((1, 2, 1, 1), (65536, 65536), [("plane_overflow_int32", "wrong_result")]),
        ((1, 1, 1, 1), (65536, 32768), []),
        ((1, 1, 1, 2**24 + 2), (1, 2**24 + 2), [("edge_rounding", "wrong_result")]),
        ((1, 1, 1, 2**31 - 1), (1, 2**31 - 1), [("edge_rounding", "wrong_result")]),
        ((1, 1, 1, 2**20), (1, 2**21), []),
    ],
)
def test_defects_of_large_sizes(shape, sizes, defects):
    plan = tiling.upsample_nearest2d_grad(shape, sizes)
    assert [(found.id, found.effect) for found in plan.defects] == defects
    assert kernels.workload(plan)["dx"].sum() == math.prod(plan.layout.dx_shape)


def test_the_share_is_not_what_a_core_gets():
    plan = tiling.upsample_nearest2d_grad((1, 5, 32, 32), 64, chip=Chip(4, 2, 253952))
    assert plan.layout.share == 1280
    assert kernels.workload(plan)["dx"].tolist() == [2048, 1024, 1024, 1024]


@pytest.mark.parametrize(("channels", "bits", "threads"), [(2**21 - 1, 32, 1024), (2**30, 64, 512)])
def test_index_width(channels, bits, threads):
    layout = tiling.upsample_nearest2d_grad((1, channels, 33, 31), 64).layout
    assert (layout.index_bits, layout.items.threads) == (bits, threads)
    assert pixel_of(layout, layout.items.items - 1).tolist() == [channels - 1, 32, 30]
    items = np.random.default_rng(0).integers(layout.items.items, size=50)
    assert np.array_equal(pixel_of(layout, items), np.unravel_index(items, layout.dx_shape[1:]))


@pytest.mark.parametrize("seed", range(60))
def test_gradient_is_the_adjoint_and_the_matrices_agree(seed):
    rng = np.random.default_rng(seed)
    (shape, sizes, scales), exact = random_call(rng), seed % 2 == 1
    properties.assert_adjoint(
        lambda x: ops.upsample_nearest2d(x, sizes, *scales, exact),
        lambda dy: ops.upsample_nearest2d_grad(dy, shape, *scales, exact),
        shape,
        rng,
    )
    rows, columns = (
        NearestAxis(*axis, exact) for axis in zip(shape[2:], sizes, scales, strict=True)
    )
    x = rng.normal(size=shape)
    y = ops.upsample_nearest2d(x, sizes, *scales, exact)
    assert np.array_equal(y, rows.matrix() @ x @ columns.matrix().T)


def test_one_infinity_reaches_only_its_pixel():
    dy = np.zeros((1, 1, 6, 6))
    dy[0, 0, 2, 5] = np.inf
    assert np.argwhere(ops.upsample_nearest2d_grad(dy, (1, 1, 3, 3))).tolist() == [[0, 0, 1, 2]]


def test_sixteen_bit_sums_are_rounded_once():
    dy = np.ones((1, 1, 64, 64), np.float16)
    plan = tiling.upsample_nearest2d_grad((1, 1, 1, 1), 64, dtype=np.float16)
    assert ops.upsample_nearest2d_grad(dy, (1, 1, 1, 1)) == kernels.run(plan, dy) == 4096


def test_input_as_people_type_it():
    assert ops.upsample_nearest2d([[[[0, 1, 2]]]], None, 1, 1.6).ravel().tolist() == [0, 0, 1, 1]
    assert ops.upsample_nearest2d(np.ones((0, 3, 2, 2)), np.int8(5), None).shape == (0, 3, 5, 5)
    assert ops.upsample_nearest2d_grad(np.ones((0, 3, 5, 5)), [0, 3, 2, 2]).shape == (0, 3, 2, 2)
    typed = tiling.upsample_nearest2d_grad(np.array([1, 1, 2, 2]), 4.0, None, -1, np.float32)
    assert typed == tiling.upsample_nearest2d_grad((1, 1, 2, 2), (4, 4))


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"input_size": (4, 4)}, "input_size"),
        ({"input_size": (1, 1, 0, 4)}, r"input_size\[2\]"),
        ({"input_size": (1, 1, 2**31, 4)}, "32 bits"),
        ({"input_size": (2**30,) * 4}, "too large"),
        ({"output_size": (4, -1)}, r"output_size\[1\]"),
        ({"scales_h": math.nan}, "scales_h"),
        ({"scales_w": math.inf}, "scales_w"),
        ({"scales_w": 1e-300}, "scales_w"),
        ({"dtype": "int8"}, "dtype"),
        ({"chip": Chip(4, 2, 8192)}, "ub_bytes"),
    ],
)
def test_bad_plans_are_named(change, named):
    with pytest.raises(ValueError, match=named):
        tiling.upsample_nearest2d_grad(**{"input_size": (1, 1, 2, 2), "output_size": 4} | change)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"x": np.ones((2, 2))}, "x must have rank 4"),
        ({"x": np.ones((1, 1, 0, 2))}, "x needs a height"),
        ({"output_size": None}, "give output_size"),
        ({"output_size": 10**6}, "too large"),
        ({"scales_h": "2"}, "scales_h"),
        ({"exact": "yes"}, "exact"),
    ],
)
def test_bad_resizes_are_named(change, named):
    with pytest.raises(ValueError, match=named):
        ops.upsample_nearest2d(**{"x": np.ones((1, 1, 2, 2)), "output_size": 4} | change)


def test_magic_division_is_right_until_its_addition_wraps():
    numbers = np.arange(256)
    for divisor in range(1, 128):
        magic = MagicDivisor(divisor, bits=8)
        wrong = np.flatnonzero(magic.divide(numbers) != numbers // divisor)
        assert magic.first_wrong == (wrong[0] if wrong.size else None)
        assert (wrong >= 128).all()


@pytest.mark.parametrize(
    ("divisor", "shift", "magic", "first_wrong"),
    [(1, 0, 1, None), (3, 2, 1431655766, 3221225472), (1024, 10, 1, None)],
)
def test_magic_numbers(divisor, shift, magic, first_wrong):
    found = MagicDivisor(divisor)
    assert (found.shift, found.magic, found.first_wrong) == (shift, magic, first_wrong)


@pytest.mark.parametrize("bits", [32, 64])
def test_magic_division_on_real_words(bits):
    rng = np.random.default_rng(bits)
    numbers = rng.integers(2 ** (bits - 1), size=200)
    for divisor in (1, 3, 7, 2**30 + 1, 2 ** (bits - 1) - 1):
        magic = MagicDivisor(divisor, bits)
        assert magic.divide(numbers).tolist() == (numbers // divisor).tolist()
        if edge := magic.first_wrong:
            assert magic.divide(edge - 1) == (edge - 1) // divisor
            assert magic.divide(edge) != edge // divisor


@pytest.mark.parametrize("number", [-1, 2**32, 1.5, "7"])
def test_magic_division_refuses_what_is_not_a_word(number):
    with pytest.raises(ValueError, match="numbers"):
        MagicDivisor(3).divide(number)
