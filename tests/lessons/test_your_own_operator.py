"""Lesson 24: the sweep finds and shrinks faults in each part, and the score is true."""

import ast
import inspect
import math
import re

import numpy as np
import pytest

from opsviz import CHIPS
from opsviz.course import refresh, source
from opsviz.exercises import exercise
from opsviz.exercises.slips import edited
from opsviz.lessons.your_own_operator import pictures, solutions
from opsviz.lessons.your_own_operator.score import score, score_to_beat
from opsviz.lessons.your_own_operator.sweep import SMALLEST, shrunk, sweep
from opsviz.lessons.your_own_operator.trial import Call, Parts
from tests.asc.pyasc import translate

RIGHT = Parts(solutions.rms_norm, solutions.rms_tiler, solutions.rms_kernel)
HELPERS = ["in_gm", "wait", "copy_in", "copy_out", "sum_of", "root_of"]


def row_by_row(x):
    roots = [math.sqrt(math.hypot(*row) ** 2 / len(row) + 1e-5) for row in x]
    return [[value / root for value in row] for row, root in zip(x, roots, strict=True)]


SECOND_OPINIONS = {"rms_maths": row_by_row}
BUFFERS = [("x_ub", "VECIN", 0), ("squares", "VECCALC", 256), ("work", "VECCALC", 512)]
EQUIVALENT = {
    "kernel_rms_one_row": {
        f"{name} = asc.LocalTensor(asc.float32, asc.TPosition.{role}, {address}, {length})": why
        for name, role, address in BUFFERS
        for length, why in ((63, "It is rounded up to blocks."), (65, "The extra is never used."))
    },
    "kernel_rms_norm": {
        "stop = first + share if first + share <= rows else rows": "Equal sides are the same.",
        "count = tile if left >= tile else left": "Equal sides are the same.",
        "if width >= tile:": "It is right, and is told that it misses the goal in bytes.",
    },
}


def changed(**edits):
    return RIGHT._replace(**{k: edited(getattr(RIGHT, k), *edit) for k, edit in edits.items()})


def cells():
    return [
        cell.source for cell in refresh.read(source.NOTEBOOKS / "24_your_own_operator.ipynb").cells
    ]


def test_the_solution_passes_the_sweep():
    report = sweep(*RIGHT)
    assert report.title.startswith("✓")
    assert "253,952" in report.picture.svg


@pytest.mark.parametrize(
    ("edits", "smallest", "words"),
    [
        ({"kernel": pictures.LAST_TILE_ONLY}, (1, 17, 1, 256), "disagree"),
        ({"kernel": ("+ EPS", "+ 0.0")}, (2, 1, 1, 256), "disagree"),
        ({"kernel": ("_idx() * share", "_idx()")}, (3, 1, 2, 256), "`race`"),
        ({"tiler": ("(3 * 32)", "(2 * 32)")}, (1, 17, 1, 256), "`ub_overflow`"),
        ({"tiler": ("-(-rows // cores)", "rows // cores")}, (1, 1, 2, 256), "ZeroDivisionError"),
        ({"tiler": ("8 * blocks", "8.0 * blocks")}, SMALLEST, "three integers"),
        ({"tiler": ("8 * blocks", "[8, blocks]")}, SMALLEST, "three integers"),
        ({"tiler": ("return block_dim", "return rows")}, (2, 1, 1, 256), "more cores"),
        ({"maths": ("x / np", "np.nan * x / np")}, SMALLEST, "finite"),
        ({"maths": ("axis=1", "axis=2")}, SMALLEST, "In the maths"),
    ],
)
def test_a_fault_shrinks_to_its_smallest_call(edits, smallest, words):
    report = sweep(*changed(**edits))
    assert report.failures[-1] == smallest
    assert words in report.sentence
    assert f"shrinks to {Call(*smallest)}" in report._repr_html_()


@pytest.mark.slow
def test_a_fault_that_needs_a_real_chip_is_found():
    parts = changed(tiler=("(3 * 32)", "(3 * 32) + (ub_bytes > 2000)"))
    first, *_, last = sweep(*parts).failures
    assert first.ub_bytes == CHIPS["ascend910b"].ub_bytes
    assert last == (1, 161, 1, 2001)


def test_shrinking_steps_over_calls_that_pass():
    *_, last = shrunk(Call(90, 1003, 48, 9000), lambda call: call.width % 8 == 3 and call.rows > 4)
    assert last == (5, 3, 1, 256)


def test_an_unfinished_part_is_named_and_a_wrong_one_has_no_score():
    def stub(x): ...

    for judge in (sweep, score):
        assert judge(stub, *RIGHT[1:]).sentence.endswith("in: maths.")
        with pytest.raises(ValueError, match="no brackets"):
            judge(*RIGHT[:2], stub)
    assert "No score" in score(*pictures.faulty_operator()).title


def test_reading_a_row_that_fits_twice_misses_the_goal():
    check = exercise("kernel_rms_norm").check
    assert "meets the goal" in check(RIGHT.kernel).sentence
    assert "try next" in check(edited(RIGHT.kernel, "width > tile", "width >= tile")).sentence


def test_the_numbers_in_the_prose():
    svg = pictures.reads_picture(16, 16, 17).svg
    assert re.findall(r"(\d+) bytes", svg) == ["128", "204"]
    assert solutions.rms_tiler(10, 40, 4, 400) == (4, 3, 32)
    assert solutions.rms_tiler(4, 16384, 48, CHIPS["ascend910b"].ub_bytes)[2] == 16360
    assert score_to_beat().title == f"Score: {65536 * (8 + 12 + 12):,} bytes"


def test_both_ideas_beat_the_score_and_pass_the_sweep():
    small_work = ("8 * tile, tile)", "8 * tile, (tile + 511) // 512 * 8)")
    last_tile_first = (
        "        for at in range(0, width, tile):\n"
        "            left = width - at\n"
        "            count = tile if left > tile else left\n"
        "            if width > tile:",
        "        for back in range(0, width, tile):\n"
        "            at = (width - 1) // tile * tile - back\n"
        "            left = width - at\n"
        "            count = tile if left > tile else left\n"
        "            if back > 0:",
    )
    tiler = ("ub_bytes // (3 * 32)", "(ub_bytes - 32) // 65")
    tail = 65536 % (8 * ((196352 - 32) // 65))
    for kernel, saved in ((small_work, 0), (small_work + last_tile_first, 4 * tail)):
        parts = changed(tiler=tiler, kernel=kernel)
        assert score(*parts).title == f"Score: {65536 * (8 + 8 + 12) - saved:,} bytes"
    assert sweep(*parts).title.startswith("✓")


def notebook_helpers():
    return "\n\n".join(cell for cell in cells() if re.match(r"@asc.jit\ndef (in_gm|sum_of)", cell))


def test_the_notebook_shows_the_helpers_that_the_solutions_use():
    own = "\n".join(inspect.getsource(getattr(solutions, name)) for name in HELPERS)
    own = re.sub(r" -> [\w.]+:", ":", own)
    assert ast.dump(ast.parse(notebook_helpers())) == ast.dump(ast.parse(own))


def npu_file():
    """`rms.py`, as the lesson's steps make it."""
    (ending,) = re.findall(r"```python\n(.*?)```", "".join(cells()), re.DOTALL)
    parts = "\n\n".join(map(inspect.getsource, RIGHT))
    return f"import asc\nimport numpy as np\nEPS = 1e-5\n{notebook_helpers()}\n\n{parts}", ending


def test_the_last_lines_of_the_npu_file_are_right_on_the_model(capsys):
    _, ending = npu_file()
    exec(ending.partition('("NPU")')[2], {**vars(solutions), "np": np})
    assert capsys.readouterr().out == "right: True\n"


@pytest.mark.slow
def test_real_pyasc_accepts_the_npu_file(tmp_path, monkeypatch):
    monkeypatch.setenv("PYASC_DUMP_PATH", str(tmp_path))
    start, ending = npu_file()
    launch = ending.partition('("NPU")')[2].replace("\n", "\n    ")
    ((text, refusal),) = translate([f"{start}\n\ndef launch():{launch}\n"])
    assert text, refusal
    assert "ReduceSum" in (tmp_path / "ascendc.cpp").read_text(encoding="utf-8")
