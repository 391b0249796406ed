"""Lesson 17: its models behave as upstream does, and nothing gives an answer away."""

import ast
import json
import math
import re
from itertools import product

import numpy as np
import pytest

from opsviz import Chip, kernels, ops, tiling
from opsviz.course import refresh, source
from opsviz.exercises import exercise
from opsviz.lessons.bug_hunt.explorers import SWEEPS
from opsviz.widgets import explore

PUZZLES = ["crash", "overrun", "bad_call", "smear", "flaky_test", "no_plan", "full_ub"]
CELLS = refresh.read(source.NOTEBOOKS / "17_bug_hunt.ipynb").cells
ENDINGS = [cell.source for cell in CELLS if "what upstream did" in cell.source]
every_puzzle = pytest.mark.parametrize("puzzle", PUZZLES)


def models(edit=("", "")):
    """The notebook's own functions, after a learner's edit."""
    names = {"math": math, "np": np, "kernels": kernels, "ops": ops, "tiling": tiling}
    for cell in CELLS:
        if cell.cell_type == "code":
            body = ast.parse(cell.source.replace(*edit)).body
            functions = [node for node in body if isinstance(node, ast.FunctionDef)]
            exec(compile(ast.Module(functions, []), "cell", "exec"), names)
    return names


def real_block_dims(calls):
    return [
        tiling.scatter_mean((lines, 8), lines, (3, 8), chip=Chip(cores, 0, 196352)).block_dim
        for lines, cores in calls
    ]


def honest_status(src, cores):
    single = math.prod(src[1:]) == 1
    if not src or not cores or (single and not src[0]):
        return "failed", {}
    return "success", {"template": "no_tail" if single else "normal"}


def sizes_by_letter(shape, ksize, data_format):
    image = dict(zip(data_format[-len(shape) :], shape, strict=True))
    window = dict(zip(data_format if len(ksize) == 4 else "HW", ksize * 2, strict=False))
    return (image["H"], image["W"]), (window["H"], window["W"])


SECOND_OPINIONS = {
    "hunt_bad_call_fix": lambda dy_format, padding, ksize: (
        dy_format in ("ND", "NCHW", "NHWC") and padding in ("SAME", "VALID") and len(ksize) == 4
    ),
    "hunt_smear_fix": sizes_by_letter,
    "hunt_overrun_fix": lambda src, index, dim: (
        math.prod(index),
        math.prod(src) // math.prod(index),
    ),
    "hunt_flaky_test_fix": real_block_dims,
    "hunt_no_plan_fix": honest_status,
}
EQUIVALENT = {
    "hunt_overrun_fix": {
        "while rank > 1 and index[rank - 1] == 1:": "if index[0] is 1, so is src[0]: a factor of 1"
    },
    "hunt_full_ub_fix": dict.fromkeys(
        [
            "vectors = 7 + 2 * slots",
            "vectors = 9 + 2 * slots",
            "room = ub_bytes - 6 * 4 * vectors",
            "room = ub_bytes - 8 * 4 * vectors",
            "room = ub_bytes - 7 * 5 * vectors",
            "return min(16, room // (20 * values + 5 * (vectors + 2)))",
            "return min(16, room // (20 * values + 4 * (vectors - 2)))",
            "return min(16, room // (20 * values + 4 * vectors))",
            "return min(16, room // (20 * values + 4 * (vectors + 1)))",
            "return min(16, room // (20 * values + 4 * (vectors + 3)))",
        ],
        "another safety margin: wherever one channel fits, its chunk fits and wastes little",
    ),
}


def find(puzzle):
    return exercise(f"hunt_{puzzle}_input")


def fix(puzzle):
    return exercise(f"hunt_{puzzle}_fix")


def ids(plan):
    return [defect.id for defect in plan.defects]


@every_puzzle
def test_the_notebook_hands_out_the_starter_and_shows_no_failing_case(puzzle):
    result = fix(puzzle).check(models()[fix(puzzle).reference.__name__])
    assert (result.status, result.case, result.picture) == ("not attempted yet", "", None)


@every_puzzle
def test_the_missing_test_fails_before_the_fix_and_passes_after(puzzle):
    ending, mended = ENDINGS[PUZZLES.index(puzzle)], fix(puzzle).reference
    assert re.fullmatch(r"<details>.*https://github\.com.*</details>", ending, re.DOTALL)
    listing = re.search(r"~~~python\n(.*)~~~", ending, re.DOTALL)[1]
    with pytest.raises((AssertionError, ZeroDivisionError)):
        exec(listing, models())
    exec(listing, models() | {mended.__name__: mended})


def test_nothing_gives_an_answer_away():
    seen = [re.sub(r"</summary>.*?</details>", "", cell.source, flags=re.DOTALL) for cell in CELLS]
    outputs = json.dumps([cell.get("outputs") for cell in CELLS], ensure_ascii=False)
    seen += [refresh.STILL.sub(refresh.still_svg, outputs.replace('\\"', '"'))]
    spoilers = r"zero\b|twice|cache|static|status|rank 3|cannot fire|perfect|369|6,?336|that fails"
    assert not re.findall(spoilers, "\n".join(seen).replace('"status":', ""), re.IGNORECASE)
    practice = SWEEPS[explore("defect_sweep").controls["sweep"].value]
    plans = [practice.plan(*pair) for pair in product(practice.rows, practice.columns)]
    assert {name for plan in plans for name in ids(plan)} == {"ub_overflow"}


@pytest.mark.parametrize(
    ("puzzle", "old", "new"),
    [
        (
            "bad_call",
            'not strcmp(padding, "SAME") and not strcmp(padding, "VALID")',
            'padding not in ("SAME", "VALID")',
        ),
        ("crash", "cores // left", "cores // max(left, 1)"),
        ("crash", "divmod(strips, cores)", "(strips - 1) // cores, (strips - 1) % cores + 1"),
        ("smear", "(ksize[h], ksize[h + 1])", "ksize[h + 4 - len(shape) :][:2]"),
        ("overrun", "head * src[dim] * body", "math.prod(index)"),
        ("flaky_test", 'process.setdefault("cores", chip_cores)', "chip_cores"),
        ("no_plan", 'return "success", plan', 'return "success" if plan else "failed", plan'),
        ("full_ub", "ub_bytes - 7 * 4 * vectors", "ub_bytes - 28 * vectors - 64 * slots"),
    ],
)
def test_other_repairs_pass(puzzle, old, new):
    assert fix(puzzle).check(models((old, new))[fix(puzzle).reference.__name__]).passed


@pytest.mark.parametrize(
    ("puzzle", "triggers", "others"),
    [
        ("bad_call", [("ND", "same", [1, 1, 1, 1])], [("ND", "SAME", [1] * 4), ("ND", 3, [1] * 4)]),
        ("crash", [384, 768.0], [368, 385, 0, 10**9]),
        (
            "smear",
            [([3, 5, 5], [1, 1, 2, 2], "NCHW")],
            [((5, 5, 1), (1, 1, 1, 1), "NHWC"), ((5, 5, 1), (2, 3, 3, 1), "NHWC")],
        ),
        ("overrun", [((2, 3, 4), (2, 3, 1), 1)], [((4, 3), (5, 1), 0), ((4, 3), (4, 1), 1)]),
        ("flaky_test", [[(9, 1), (9, 2)]], [[(8, 1), (8, 2)], [(9, 0), (9, 2)]]),
        ("no_plan", [((5, 3), 0), ((0, 1), 2)], [((5,), 2), ((-1,), 0)]),
        ("full_ub", [(840, 12)], [(6336, 1), (6337, 5), (6336, 99)]),
    ],
)
def test_any_legal_trigger_passes_and_nothing_else(puzzle, triggers, others):
    assert all(map(find(puzzle).check, triggers))
    assert not any(map(find(puzzle).check, others))


@pytest.mark.parametrize(
    ("puzzle", "answer"),
    [
        ("bad_call", ("ND", "FULL", 2)),
        ("smear", ((5, 5, 1), 3, "NHWC")),
        ("overrun", ((4, 3), 4, 0)),
        ("no_plan", (0, 4)),
    ],
)
def test_a_bare_number_is_refused_where_the_model_needs_a_tuple(puzzle, answer):
    assert "must be a tuple" in find(puzzle).check(answer).sentence


def test_a_wider_crash_does_not_give_the_smallest_away():
    assert "369" not in str(find("crash").check(384))


def test_the_mended_check_is_upstreams():
    with pytest.raises(ValueError, match="padding"):
        tiling.infer_avg_pool_grad((1, 4, 4, 1), (1, 2, 2, 1), (1, 2, 2, 1), "FULL")


def test_the_widths_that_crash_are_upstreams():
    crashing = [width for width in range(1, 800) if find("crash").check(width)]
    assert crashing == [*range(369, 385), *range(753, 769)]
    for width in range(1, 800, 7):
        plan = tiling.upsample_bilinear2d_grad((1, 1, 4, width), (8, 2 * width))
        assert ("perfect_fit_divides_by_zero" in ids(plan)) == (width in crashing)


def test_the_smear_is_upstreams():
    shape, ksize, data_format = find("smear").reference
    plan = tiling.avg_pool_grad(shape, ksize, 1, "SAME", data_format)
    three, one = np.array([0, 1, 1, 1, 0]), np.array([0, 0, 1, 0, 0])
    dx = kernels.run(plan, 9.0 * np.outer(one, one)[..., None], faulty=True)
    assert np.array_equal(dx[..., 0], 3 * np.outer(one, three))


def test_the_scatter_models_are_upstreams():
    faulty = models()
    layout = tiling.scatter_mean((4, 3), (4, 1), (2, 3)).layout
    assert faulty["lines_and_tail"]((4, 3), (4, 1), 0) == (layout.groups.lines, layout.tail)
    assert (layout.groups.lines, layout.tail) == (12, 3)
    for lines, cores in product((1, 8, 9, 100, 1000), (1, 4, 48)):
        plan = tiling.scatter_mean((lines, 8), (lines,), (3, 8), chip=Chip(cores, 0, 196352))
        assert faulty["block_dims"]([(lines, cores)]) == [plan.block_dim]
    assert faulty["block_dims"]([(1000, 4), (1000, 48)]) == [4, 4]
    with pytest.raises(ValueError, match="makes no plan"):
        tiling.scatter_mean((0,), (0,), (3,))


def test_the_budget_is_upstreams():
    faulty, layout = models(), tiling.batch_norm_grad((1088, 2, 72, 88)).layout
    assert tuple(layout.chunk) == (1, faulty["channels_per_chunk"](6336, 5, 253952), 6336)
    assert (
        sum(faulty["kernel_buffers"](6336, 5, 2).values()) == layout.stage0_bytes() == 253952 + 64
    )
    pairs = list(product(range(8, 12001, 8), range(1, 17)))
    failing = sum(find("full_ub").judge(pair) is None for pair in pairs)
    assert (failing, len(pairs)) == (31, 24000)


def test_sweeps():
    assert all(sweep.failures for sweep in SWEEPS.values())
    assert "14 tests is 10%" in explore("defect_sweep", tests=14).svg
    assert "under 1%" in explore("defect_sweep", tests=60).svg
    assert (0, 23) in SWEEPS["Practice (spoils nothing)"].failures


def test_only_ratios_over_100_overflow():
    practice = SWEEPS["Practice (spoils nothing)"]
    assert min(practice.columns[c] / practice.rows[r] for r, c in practice.failures) > 100


def test_the_property_fails_just_where_an_axis_after_dim_is_longer_than_1():
    names = models()
    for *shape, dim in product((1, 4), (3, 5), (1, 2), range(3)):
        assert names["holds"](shape, dim) == (math.prod(shape[dim + 1 :]) == 1)
    assert names["shrink"]([5, 6, 6], 1)[-1] == [1, 1, 2]
