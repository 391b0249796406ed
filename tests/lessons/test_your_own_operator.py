"""Lesson 24: the sweep finds and shrinks faults in each part, and the score is true."""

import ast
import inspect
import math
import os
import re

import pytest

from opsviz import CHIPS, helpers
from opsviz.asc.core import state
from opsviz.course import refresh, source
from opsviz.exercises import exercise
from opsviz.exercises.slips import edited
from opsviz.lessons.your_own_operator import handover, pictures, solutions
from opsviz.lessons.your_own_operator.score import score, score_to_beat
from opsviz.lessons.your_own_operator.sweep import SMALLEST, shrunk, sweep
from opsviz.lessons.your_own_operator.trial import Call, Parts
from tests.asc.pyasc import translate

RIGHT = Parts(solutions.rms_norm, solutions.rms_tiler, solutions.rms_kernel)
HELPERS = [helpers.in_gm, helpers.wait, helpers.copy_in, helpers.copy_out]
HELPERS += [solutions.sum_of, solutions.root_of]


def row_by_row(x):
    roots = [math.sqrt(math.hypot(*row) ** 2 / len(row) + 1e-5) for row in x]
    return [[value / root for value in row] for row, root in zip(x, roots, strict=True)]


SECOND_OPINIONS = {"rms_maths": row_by_row}
ONE_BLOCK = "`work` needs only one block."
EQUIVALENT = {
    "kernel_rms_one_row": {
        **{
            f"pipe.init_buffer({name}_buf, {size})": "Rounded up to blocks, it holds 64 values."
            for name in ("x", "squares", "work")
            for size in ("4 * 63", "4 * 65", "5 * 64")
        },
        **{f"pipe.init_buffer(work_buf, {n})": ONE_BLOCK for n in ("4", "64", "4 + 64", "3 * 64")},
    },
    "kernel_rms_norm": {
        **{
            f"pipe.init_buffer(work_buf, {size})": ONE_BLOCK
            for size in ("4", "tile", "4 + tile", "3 * tile")
        },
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
        ({"kernel": pictures.LAST_TILE_ONLY}, (1, 17, 1, 256), "should be"),
        ({"kernel": ("+ EPS", "+ 0.0")}, (2, 1, 1, 256), "should be"),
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


@pytest.mark.parametrize("name", ["kernel_rms_one_row", "kernel_rms_norm"])
def test_one_over_the_width_is_told_its_line_and_that_a_kernel_divides_as_c_does(name):
    kernel = edited(exercise(name).reference, "total / width", "total * (1 / width)")
    lines = inspect.getsource(kernel).splitlines()
    line = next(number for number, text in enumerate(lines, 1) if "1 / width" in text)
    said = [exercise(name).check(kernel).mistake]
    if name == "kernel_rms_norm":
        said += [judge(*RIGHT[:2], kernel).sentence for judge in (sweep, score)]
    for sentence in said:
        assert "as C does" in sentence
        assert re.search(rf"line {line}\b.*`1 / \d+` is 0", sentence)


SCALAR_SCALE = "for k in range({}): x_ub.set_value(k, x_ub.get_value(k) * scale)"


@pytest.mark.parametrize(
    ("name", "edits", "words"),
    [
        ("one_row", ("asc.muls(x_ub, x_ub, scale, width)", SCALAR_SCALE.format("width")), "one at"),
        ("norm", ("asc.muls(x_ub, x_ub, scale, count)", SCALAR_SCALE.format("count")), "one at"),
        ("norm", ("    first =", "    tile = 8\n    first ="), "`tile` allows"),
        ("norm", ("range(first, stop)", "range(rows if first == 0 else 0)"), "`share` is"),
    ],
)
def test_right_values_that_miss_the_point_are_refused(name, edits, words):
    puzzle = exercise(f"kernel_rms_{name}")
    assert words in puzzle.check(edited(puzzle.reference, *edits)).sentence


def test_other_right_kernels_pass():
    in_turns = "range(first, stop)", "range(asc.get_block_idx(), rows, asc.get_block_num())"
    own_root = (
        "scale = 1.0 / root_of(total / width + EPS, work)",
        "work.set_value(0, total / width + EPS); asc.sqrt(work, work, 1); "
        "scale = 1 / work.get_value(0)",
    )
    for edits in (in_turns, own_root):
        assert exercise("kernel_rms_norm").check(edited(RIGHT.kernel, *edits))


@pytest.mark.slow
def test_a_tile_of_8_has_a_score():
    assert score(*changed(tiler=("8 * blocks", "8"))).title == f"Score: {65536 * 36:,} bytes"


def test_too_many_steps_are_not_called_wrong(monkeypatch):
    monkeypatch.setattr(state, "MAX_STEPS", 500)
    for judge in (sweep, score):
        judgement = judge(*changed(tiler=("8 * blocks", "8")))
        assert "too long for the model" in judgement.title
        assert "500 steps" in judgement.sentence


def test_the_numbers_in_the_prose():
    svg = pictures.reads_picture(16, 16, 17).svg
    assert re.findall(r"(\d+) bytes", svg) == ["128", "204"]
    assert solutions.rms_tiler(10, 40, 4, 400) == (4, 3, 32)
    assert solutions.rms_tiler(4, 16384, 48, CHIPS["ascend910b"].ub_bytes)[2] == 16360
    assert score_to_beat().title == f"Score: {65536 * (8 + 12 + 12):,} bytes"


def test_both_ideas_beat_the_score_and_pass_the_sweep():
    small_work = ("work_buf, 4 * tile", "work_buf, 32")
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
    tiler = ("ub_bytes // (3 * 32)", "(ub_bytes - 32) // 64")
    tail = 65536 % (8 * ((196352 - 32) // 64))
    for kernel, saved in ((small_work, 0), (small_work + last_tile_first, 4 * tail)):
        parts = changed(tiler=tiler, kernel=kernel)
        assert score(*parts).title == f"Score: {65536 * (8 + 8 + 12) - saved:,} bytes"
    assert sweep(*parts).title.startswith("✓")


def notebook_helpers():
    return "\n\n".join(cell for cell in cells() if re.match(r"@asc.jit\ndef (in_gm|sum_of)", cell))


def test_the_notebook_shows_the_helpers_that_the_solutions_use():
    own = "\n".join(map(inspect.getsource, HELPERS))
    own = re.sub(r" -> [\w.]+:", ":", own)
    assert ast.dump(ast.parse(notebook_helpers())) == ast.dump(ast.parse(own))


def run_the_cell_that_saves(parts):
    (cell,) = (cell for cell in cells() if "trace.save" in cell)
    names = dict(zip(("rms_norm", "rms_tiler", "rms_kernel"), parts, strict=True))
    exec(cell, names | {"checked_trace": handover.checked_trace})


def test_only_right_parts_are_saved(tmp_path, monkeypatch, capsys):
    def stub(x): ...

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPSVIZ_PYASC", os.devnull)
    for parts, words, saved in (
        (RIGHT._replace(maths=stub), "in: maths.", False),
        (changed(kernel=(" + EPS", "")), "Not ready", False),
        (RIGHT, "To see Ascend C", True),
    ):
        run_the_cell_that_saves(parts)
        assert words in capsys.readouterr().out
        assert (tmp_path / "rms.py").exists() == saved


@pytest.mark.slow
def test_real_pyasc_accepts_the_saved_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_the_cell_that_saves(RIGHT)
    ((text, refusal),) = translate([(tmp_path / "rms.py").read_text(encoding="utf-8")])
    assert "ReduceSum" in text, refusal
    assert text.count("InitBuffer") == 3
