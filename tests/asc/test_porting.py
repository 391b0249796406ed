"""Looking inside a kernel, and taking it away: prints, tiling data, and the file for pyasc."""

import subprocess
import sys

import numpy as np
import pytest

from opsviz import kernels, widgets
from opsviz.asc.porting import compiler
from tests.asc import pyasc, twice
from tests.asc.samples import QUEUES, build, case, in_ub, run
from tests.asc.test_pictures import texts

SCALED = """
from opsviz.asc.language.core.struct import Field, Struct
from opsviz.helpers import in_gm

FACTOR = 3

class Tiling(Struct):
    start = Field(asc.int32, 0)
    shift = Field(asc.float32, 0.5)

@asc.jit
def kernel(x, z, tiling: Tiling):
    print("from", tiling.start)
    in_gm(z).set_value(0, FACTOR * in_gm(x).get_value(tiling.start) + tiling.shift)
"""


def scaled():
    tiling, z = build(SCALED, "Tiling")(start=2), np.zeros(1, np.float32)
    return z, kernels.trace(build(SCALED), np.arange(4, dtype=np.float32), z, tiling, cores=1)


def test_prints_show_values_and_mark_unwritten_ones(capsys):
    shown = 'print(a)\nasc.dump_tensor(a[1:], 7, 3)\nasc.printf("%d of %f\\n", n, f)\nm = 0'
    run(in_ub(shown), n=3)
    tensor, dump, line = capsys.readouterr().out.splitlines()
    assert tensor.startswith("for_a [0 1 2 ? ?")
    assert (dump, line) == ("core 0, dump 7: for_a [1 2 ?]", "3 of 1.500000")


def test_prints_have_a_limit(capsys):
    run("for i in range(100):\n    print(i)", cores=3)
    assert len(capsys.readouterr().out.splitlines()) == 51


def test_the_stepper_shows_what_the_lit_line_holds():
    trace = run(in_ub("asc.muls(b, a, 10, n)"))[1]
    step = next(step.number for step in trace.steps() if step.call == "muls")
    explorer = widgets.stepper(trace)
    explorer.set(step=step)
    assert "[0 10 20 30 40 ?" in " ".join(texts(explorer.picture))


def test_tiling_data_reaches_the_kernel():
    z, trace = scaled()
    assert (z[0], trace.faults) == (6.5, [])


@pytest.mark.parametrize("spoiled", [False, True])
def test_the_file_stands_alone_and_checks_its_result(tmp_path, spoiled):
    """Our model stands in for pyasc, which could run the file only with CANN."""
    scaled()[1].save(tmp_path / "scaled.py")
    text = (tmp_path / "scaled.py").read_text("utf-8")
    assert "import opsviz" not in text and "from opsviz" not in text and '"from"' not in text
    (tmp_path / "scaled.py").write_text(text.replace("FACTOR = 3", f"FACTOR = {3 + spoiled}"))
    as_pyasc = (
        "import runpy, sys, opsviz.asc;"
        "sys.modules |= {n[7:]: m for n, m in sys.modules.items() if n.startswith('opsviz.asc')};"
        f"runpy.run_path({str(tmp_path / 'scaled.py')!r}, run_name='__main__')"
    )
    done = subprocess.run([sys.executable, "-c", as_pyasc], capture_output=True, text=True)
    assert (done.returncode, "Mismatch" in done.stderr) == (spoiled, spoiled), done.stderr


def test_saving_loses_nothing_and_sends_no_fault(tmp_path):
    (mine := tmp_path / "mine.py").write_text("print('mine')")
    with pytest.raises(ValueError, match="mine.py"):
        scaled()[1].save(mine)
    assert mine.read_text() == "print('mine')"
    with pytest.raises(ValueError, match="mend this fault"):
        run("gz.set_value(64, 1)")[1].script()


def test_without_pyasc_one_line_says_so(monkeypatch, capsys):
    trace = run("gz.set_value(0, 1)")[1]
    monkeypatch.setattr(compiler, "python", lambda: None)
    trace.show_ascend_c()
    (line,) = capsys.readouterr().out.splitlines()
    assert "opsviz pyasc" in line


@pytest.mark.slow
def test_ascend_c_needs_no_cann():
    args, cores = case(QUEUES, 0)
    queued = kernels.trace(build(QUEUES), *args, cores=cores)
    assert "struct Tiling" in pyasc.ascend_c_of([scaled()[1]])[0]
    assert "AscendC::Add(" in queued.ascend_c()


@pytest.mark.slow
def test_a_first_helper_may_call_another():
    helpers = "@asc.jit\ndef inner(v):\n    return v\n@asc.jit\ndef outer(v):\n    return inner(v)"
    trace = run("gz.set_value(outer(n), inner(n))", helpers=helpers)[1]
    assert twice.differences([trace]) == [None]
