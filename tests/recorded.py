"""Reads the recorded cases and checks a call against one."""

import json
from pathlib import Path

import numpy as np
import pytest

from opsviz import Chip, ops, tiling
from tests.dtypes import DTYPES

CASES = Path(__file__).parent / "cases"


def cases(file, *operators):
    """The cases of one file as pytest parameters, named by their line."""
    lines = (CASES / f"{file}.jsonl").read_text(encoding="utf-8").splitlines()
    return [
        pytest.param(case, id=f"{file}:{number}")
        for number, case in enumerate(map(json.loads, lines), 1)
        if not operators or case["op"] in operators
    ]


def has_plan(case):
    """Where upstream plans no cores at all, we refuse."""
    return "fields" in case and case["block_dim"] > 0


def refused_for_its_letter_case(case):
    words = [case["args"].get(name, "") for name in ("padding", "data_format")]
    return "is neither" in case.get("refused", "") and bool(
        {"same", "valid", "nhwc", "nchw"} & set(words)
    )


def call_of(case):
    """The cases use upstream's names, in which bilinear's steps are called scales."""
    args = case["args"]
    if case["op"] == "upsample_bilinear2d_grad":
        args = {name.replace("scales_", "step_"): value for name, value in args.items()}
    return case["op"], args, case["chip"]


def plan_of(case):
    op, args, chip = call_of(case)
    return getattr(tiling, op)(**args, chip=Chip(**chip))


def plans(file):
    """The plan of every recorded case that has one."""
    return [plan_of(case.values[0]) for case in cases(file) if has_plan(case.values[0])]


def check_tiling(case):
    if refused_for_its_letter_case(case):
        capitals = {name: case["args"][name].upper() for name in ("padding", "data_format")}
        assert plan_of(case) == plan_of(case | {"args": case["args"] | capitals})
        return
    if not has_plan(case):
        with pytest.raises(ValueError):
            plan_of(case)
        return
    plan = plan_of(case)
    for name in ("template", "key", "block_dim", "workspace_bytes"):
        assert getattr(plan, name) == case.get(name), name
    assert json.loads(json.dumps(plan.fields)) == case["fields"]
    assert ("crashes" in case) <= any(defect.effect == "crash" for defect in plan.defects)
    assert plan.why


def _array(value):
    if not isinstance(value, dict):
        return value
    return np.array(value["data"], DTYPES.get(value["dtype"], value["dtype"])).reshape(
        value["shape"]
    )


def check_maths(case):
    args = {name: _array(value) for name, value in case["args"].items()}
    if "refused" in case:
        with pytest.raises(ValueError):
            getattr(ops, case["op"])(**args)
        return
    got = getattr(ops, case["op"])(**args)
    for result, expected in zip(
        got if isinstance(got, tuple) else [got], case["expect"], strict=True
    ):
        assert (list(result.shape), result.dtype.name) == (expected["shape"], expected["dtype"])
        np.testing.assert_allclose(
            result.astype(np.float64).ravel(), expected["data"], case["rtol"], case["atol"]
        )
