import copy
import dataclasses
import pickle

import pytest

from opsviz import ops, tiling
from opsviz.tiling.splits import Cut

VALUES = [
    Cut(10, 4),
    ops.Windows(5, 3, 2, "same"),
    ops.NearestAxis(2, 5),
    tiling.avg_pool_grad((1, 64, 64, 8), 2, 2).layout,
    tiling.upsample_bilinear2d_grad((1, 1, 4, 4), 8).layout,
    tiling.batch_norm_grad((4096, 8, 1, 1)).layout,
    tiling.scatter_mean(12, 12, 4).layout,
]


@pytest.mark.parametrize("value", VALUES, ids=lambda value: type(value).__name__)
def test_a_value_cannot_change_and_its_copies_are_equal(value):
    for twin in (
        copy.deepcopy(value),
        pickle.loads(pickle.dumps(value)),
        dataclasses.replace(value),
    ):
        assert (twin, hash(twin)) == (value, hash(value))
        for name in vars(twin):
            with pytest.raises(dataclasses.FrozenInstanceError):
                setattr(twin, name, 1)


def test_what_is_worked_out_follows_a_replaced_field():
    cut = dataclasses.replace(Cut(10, 4), size=3)
    assert (repr(cut), cut.count, cut.tail) == ("Cut(items=10, size=3)", 4, 1)
