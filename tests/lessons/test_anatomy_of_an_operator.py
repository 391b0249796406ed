"""Lesson 04: where each call stops, and the numbers in the prose."""

import re

import numpy as np
import pytest

from opsviz import ops, tiling
from opsviz.exercises import exercise
from opsviz.lessons.anatomy_of_an_operator.explorers import CALLS, CHIP, STAGES, journey
from opsviz.widgets import explore

OURS = CALLS["our 75 images"]


def pooled_shape(x_shape, size, stride, padding):
    y = ops.avg_pool(np.zeros([size if n == -1 else n for n in x_shape]), size, stride, padding)
    return [-1 if n == -1 else side for n, side in zip(x_shape, y.shape, strict=True)]


def first_to_answer(templates):
    _, name, answer = min((t for t in templates if t[2] != "not mine"), default=(0, "", "error"))
    return name if answer == "done" else "refused"


SECOND_OPINIONS = {"infer_y_shape": pooled_shape, "ask_templates": first_to_answer}


def refuser(call, dtype="float32", chip=CHIP):
    reports = journey(call, dtype, chip, known=True)
    for stage in ("definition", "inference", "tiler"):
        try:
            next(reports)
        except ValueError:
            return stage
    assert len(list(reports)) == len(STAGES) - 3
    return "nobody"


def test_the_prediction():
    sent = OURS | {"grad_shape": (75, 4, 4, 16)}
    assert exercise("who_refuses").reference == (
        refuser(sent | {"strides": (1, -2, 2, 1)}),
        refuser(sent, "int32"),
        refuser(sent | {"ksize": (1, 11, 11, 1), "padding": "SAME"}),
        refuser(sent | {"ksize": (2, 2, 2, 1)}),
    )


def test_stages_may_be_named_as_in_the_explorer():
    check = exercise("who_refuses").check
    assert check(("tiler's checks", "Definition", "nobody", "shape inference")).passed
    assert "Give four answers" in str(check(("tiler", "definition", "kernel", "inference")))
    assert "Wrong: C, `'tiler'`. Right: A, B, D." in str(
        check(("tiler", "definition", "tiler", "inference"))
    )


def test_only_the_files_that_run_light_up():
    def lit(stage, **settings):
        svg = explore("operator_journey", stage=stage, **settings).svg
        return re.findall(r'font-weight="bold"[^>]*>…_([\w.]+)<', svg)

    assert lit(3) == ["tiling.cpp", "nchw_tiling.cpp", "nhwc_tiling.cpp"]
    assert lit(6) == ["apt.cpp", "nhwc_kernel.h"]
    assert lit(0) == ["proto.h", "def.cpp"]
    assert lit(6, dtype="float64") == ["def.cpp"]


def test_a_folder_that_holds_only_a_folder_is_joined_to_it():
    svg = explore("operator_journey").svg
    assert ">config/ascend950/<" in svg
    assert ">avg_pool_v2_grad/op_kernel/arch35/<" in svg


def test_where_the_explorers_calls_stop():
    stops = ["nobody", "nobody", "nobody", "tiler", "inference", "tiler"]
    assert [refuser(call) for call in CALLS.values()] == stops
    assert refuser(OURS, "float64") == refuser(OURS, chip="ascend910b") == "definition"
    with pytest.raises(ValueError, match="float64"):
        tiling.avg_pool_grad(**OURS, dtype="float64")


def test_the_explorer_reaches_every_template():
    winners = [explore("operator_journey", call=call).picture.alt for call in list(CALLS)[:3]]
    assert [alt.split()[1] for alt in winners] == ["nhwc", "nchw", "simt"]


def test_an_unknown_shape_changes_only_inference():
    early, late = (list(journey(OURS, "float32", CHIP, known)) for known in (True, False))
    assert [stage for stage in range(len(STAGES)) if early[stage] != late[stage]] == [1]
    assert "[-1, -1, -1, -1]" in late[1].verdict


def test_clicking_a_file_goes_to_its_stage():
    explorer = explore("operator_journey")
    explorer.click(("file", 2))
    assert explorer.picture.alt.startswith("Shape inference")


def test_each_fact_takes_its_own_road():
    changes = [{"orig_input_shape": (n, 8, 8, 16)} for n in (75, 640, 10**6)]
    changes += [{"dtype": "float16"}, {"ksize": (1, 8, 8, 1)}]
    plans = [tiling.avg_pool_grad(**OURS | change) for change in changes]
    assert [(plan.key, len(plan.fields)) for plan in plans] == [(273, 35)] * 4 + [(274, 16)]
    assert plans[0].workspace_bytes == 16 * 2**20


def test_the_worked_case():
    assert exercise("infer_y_shape").reference((-1, 9, 7, 3), 2, 2, "VALID") == (-1, 4, 3, 3)
