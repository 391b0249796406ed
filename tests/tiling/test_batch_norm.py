import math

import numpy as np
import pytest

from opsviz import Chip, kernels, tiling
from tests import recorded

X = np.array([1.0, 2, 6]).reshape(3, 1, 1, 1)


@pytest.mark.parametrize("case", recorded.cases("batch_norm_grad"))
def test_recorded_plans(case):
    recorded.check_tiling(case)
    if recorded.has_plan(case):
        plan = recorded.plan_of(case)
        assert list(plan.fields) == list(case["fields"])
        assert kernels.workload(plan)["dx"].sum() == math.prod(case["args"]["shape"])


def test_input_as_people_type_it():
    typed = tiling.batch_norm_grad(np.array([8, 4, 4, 3]), "nhwc", np.float16, training=np.True_)
    assert typed.call == tiling.batch_norm_grad((8, 4, 4, 3), "NHWC", "float16").call


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"shape": (4, -4, 4, 4)}, r"shape\[1\]"),
        ({"shape": (2**32,) * 4}, "too large"),
        ({"shape": (0, 4, 2, 2)}, "refuses"),
        ({"shape": (0, 4, 2, 2), "training": False}, "crashes"),
        ({"shape": (4, 0, 2, 2), "training": False}, "0 cores"),
        ({"shape": (4, 4)}, "upstream's limit"),
        ({"shape": (4, 4, 4), "data_format": "NCL"}, "upstream's limit"),
        ({"chip": "ascend310p"}, "950 family"),
        ({"chip": "ascend910b"}, "950 family"),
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
        ((958, 1024, 1, 1), Chip(4, 2, 57663), []),
        ((4096, 337, 32, 32), Chip(4096, 1, 2**20), ["table_past_workspace"]),
        ((4096, 336, 32, 32), Chip(4096, 1, 2**20), []),
    ],
)
def test_defects_begin_exactly_at_their_limit(shape, chip, defects):
    assert [defect.id for defect in tiling.batch_norm_grad(shape, chip=chip).defects] == defects


def test_only_the_second_cache_overfills_ub():
    plan = tiling.batch_norm_grad((1088, 2, 72, 88))
    assert plan.layout.stage0_bytes() == plan.chip.ub_bytes + 64
    with pytest.raises(ValueError, match="out of bounds"):
        kernels.run(plan, X, X, [1], [0], [1])
    for plan in recorded.plans("batch_norm_grad"):
        if plan.key == 1000:
            assert plan.layout.stage0_bytes(caches=1) <= plan.chip.ub_bytes
