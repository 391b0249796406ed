import numpy as np
import pytest

from opsviz.kernels.summing import fold_chunks, fold_rows, tree_sum
from tests.dtypes import DTYPES


@pytest.mark.parametrize("add_up", [tree_sum, fold_chunks, fold_rows])
def test_every_sum_takes_each_value_once(add_up):
    for count in (1, 2, 5, 64, 65, 128, 129, 450):
        assert add_up(range(1, count + 1)) == count * (count + 1) // 2
    with pytest.raises(ValueError, match="values"):
        add_up([])


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_no_pairwise_sum_stalls(dtype):
    ones = np.ones(4096, DTYPES[dtype])
    assert tree_sum(ones) == fold_chunks(ones) == fold_rows(ones) == 4096


def test_chunks_of_rows_are_paired_before_they_are_summed():
    rows = np.zeros(65, np.float16)
    rows[[0, 1, 64]] = 2048, 1, -2048
    assert fold_rows(rows) == 1
    assert fold_chunks([tree_sum(rows[:64]), rows[64]]) == 0
