import itertools

import numpy as np
import pytest

from opsviz import ops
from opsviz.ops import Windows
from tests import properties, recorded
from tests.pool_calls import random_call

CASES = [
    case
    for file in ("maths", "maths_variants")
    for case in recorded.cases(file, "avg_pool", "avg_pool_grad")
]
ROW = np.array([3.0, 6, 9]).reshape(1, 3, 1)


@pytest.mark.parametrize("case", CASES)
def test_recorded_values(case):
    recorded.check_maths(case)


@pytest.mark.parametrize("seed", range(60))
def test_gradient_is_the_adjoint(seed):
    rng = np.random.default_rng(seed)
    call = random_call(rng)
    shape = call.pop("orig_input_shape")
    if seed % 2:
        padding = ["SAME_LOWER", [size // 2 for size in call["ksize"]]][seed // 2 % 2]
        call |= {"padding": padding, "ceil_mode": seed % 3 == 0, "count_include_pad": seed % 5 < 2}
    properties.assert_adjoint(
        lambda x: ops.avg_pool(x, **call),
        lambda dy: ops.avg_pool_grad(shape, dy, **call),
        shape,
        rng,
    )


def test_one_infinity_reaches_only_its_window():
    dy = np.zeros((1, 4, 4, 1))
    dy[0, 1, 1] = np.inf
    dx = ops.avg_pool_grad((1, 6, 6, 1), dy, 3, 1)
    assert np.isinf(dx[0, 1:4, 1:4]).all()
    assert np.count_nonzero(dx) == 9


def test_input_as_people_type_it():
    clean = ops.avg_pool(np.array([[[3.0], [6.0], [9.0]]]), [3], [1], "SAME")
    assert clean.ravel().tolist() == [4.5, 6, 7.5]
    typed = ops.avg_pool([[[3], [6], [9]]], np.int64(3), np.array([1, 1]), " same", "nhwc")
    assert typed.tolist() == clean.tolist()


@pytest.mark.parametrize("ceil_mode", [False, True])
@pytest.mark.parametrize("counts_pads", [False, True])
def test_windows_agree_with_sliding_over_a_padded_row(ceil_mode, counts_pads):
    for length, size, stride, before, after in itertools.product(
        range(1, 8), range(1, 6), range(1, 5), range(3), range(3)
    ):
        if before + after > size or size in (before, after):
            continue
        row = [None] * before + list(range(length)) + [None] * after
        held = [
            row[at : at + size]
            for at in range(0, before + length, stride)
            if at + size < len(row) + (stride if ceil_mode else 1)
        ]
        real = [[cell for cell in window if cell is not None] for window in held]
        windows = Windows(length, size, stride, (before, after), ceil_mode, counts_pads)
        assert [list(windows.cells(j)) for j in range(windows.count)] == real
        assert windows.divisors().tolist() == list(map(len, held if counts_pads else real))
        for cell in range(length):
            holders = [j for j, cells in enumerate(real) if cell in cells]
            assert list(windows.touching(range(cell, cell + 1))) == holders


@pytest.mark.parametrize(
    ("size", "rules", "y"),
    [
        (3, {"padding": (0, 1)}, [3, 6, 5]),
        (3, {"padding": (0, 1), "count_include_pad": False}, [4.5, 6, 7.5]),
        (3, {"padding": "SAME", "count_include_pad": True}, [3, 6, 5]),
        (2, {"padding": "same_upper"}, [4.5, 7.5, 9]),
        (2, {"padding": "same_lower"}, [3, 4.5, 7.5]),
        (2, {"padding": (0, 1, 0, 0)}, [1.5, 4.5, 7.5]),
        (2, {"padding": (0, 0, 0, 1)}, [4.5, 7.5, 4.5]),
    ],
)
def test_each_spelling_by_hand(size, rules, y):
    assert ops.avg_pool(ROW, (1, size), 1, **rules).ravel().tolist() == y


@pytest.mark.parametrize(
    ("rules", "named"),
    [
        ({"padding": 2}, "half a window"),
        ({"padding": (0, 0, 3, 0)}, "half a window"),
        ({"padding": -1}, "padding"),
        ({"padding": (1, 1, 1)}, "padding"),
        ({"padding": 0.5}, "padding"),
        ({"padding": None}, "padding"),
        ({"padding": 0}, "does not fit"),
        ({"padding": 1, "ceil_mode": "yes"}, "ceil_mode"),
        ({"padding": 1, "count_include_pad": 2}, "count_include_pad"),
    ],
)
def test_bad_padding_is_named(rules, named):
    with pytest.raises(ValueError, match=named):
        ops.avg_pool(ROW, 3, 1, **rules)


@pytest.mark.parametrize("huge", [2**31, 2**62, 2**63 - 1])
def test_a_huge_window_or_stride_is_still_right(huge):
    assert ops.avg_pool(ROW, huge, 1, "SAME").ravel().tolist() == [6, 6, 6]
    assert ops.avg_pool(ROW, (1, 2), huge).ravel().tolist() == [4.5]
    assert Windows(3, huge, 1, "SAME", count_include_pad=True).divisors().tolist() == [huge] * 3
    longest = Windows(2**63 - 1, huge, 1, "SAME")
    assert longest.touching(range(2**63 - 2, 2**63 - 1)).stop == longest.count


def test_too_much_work_is_refused():
    with pytest.raises(ValueError, match="orig_input_shape.*too large"):
        ops.avg_pool_grad((1, 10**6, 10**6, 1), np.ones((1, 1, 1, 1)), 10**6, 1)
    for width, size in [(10**6, 10**6), (2**22, 1)]:
        with pytest.raises(ValueError, match="limits"):
            ops.avg_pool(np.broadcast_to(1.0, (1, width, 1)), (1, size), 1, "SAME")


def test_windows_print_as_the_call_that_makes_them():
    assert repr(Windows(5, 3, 2, "same")) == "Windows(length=5, size=3, stride=2, padding='SAME')"
    for rules in [(1,), ((0, 1), True, False), ("SAME", False, True), ("VALID", True)]:
        assert eval(repr(Windows(5, 3, 2, *rules))) == Windows(5, 3, 2, *rules)
