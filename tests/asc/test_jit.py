"""`asc.jit` refuses what pyasc refuses, and bad input gets an error that names the cause."""

import contextlib
import sys

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

from opsviz import asc, kernels
from opsviz.asc.core import state
from opsviz.asc.core.records import TooLong
from tests.asc import pyasc
from tests.asc.samples import BARRIER, FLAGS, QUEUES, build, case, in_ub, run, small
from tests.asc.test_values import CALLS, FLOAT_CALLS

HELPERS = """
LIMIT = 3

@asc.jit
def scaled(v, by: asc.ConstExpr[int]):
    return v * by

@asc.jit
def pair(v):
    return v + 1, 2

@asc.jit
def shifted(v, by=2):
    return v + by

@asc.jit
def takes(anything):
    pass

@asc.jit
def again(v):
    again(v)
"""
LOOP = "for i in range(n):\n    "
QUEUE = "asc.TQue(asc.TPosition."

# The body, whose last line is the one refused, and a part of the message.
REFUSED = {
    "a = min(n, 2)": "a if a < b else b",
    "a = max(n, 2)": "a if a > b else b",
    "a = abs(n)": "0 - a",
    LOOP + "continue": "under an if",
    LOOP + "break": "number of turns",
    LOOP + "return": "return inside",
    "if n > 0:\n    return": "return inside",
    "def inner(): pass": "helper",
    "a = lambda: 1": "helper",
    "a = [i for i in range(3)]": "for loop",
    "import math": "import",
    "global LIMIT": "argument",
    "raise ValueError": "before the launch",
    "a = {1: 2}": "dict",
    "a = 0 < n < 9": "a < b and b < c",
    "a = n > 0 and n < 9 and f > 0": "pairs",
    "a = n in (1, 2)": "==",
    "a = b = 1": "one name",
    "for v in [1, 2]: pass": "range",
    "for i, v in enumerate([1, 2]): pass": "range",
    "assert n > 0": "run-time",
    "if n > 0:\n    a = 1\nelse:\n    a = 2\ngz.set_value(0, a)": "before that block",
    LOOP + "pass\ngz.set_value(0, i)": "before that block",
    "total = 0\n" + LOOP + "total += i": "asc.number",
    "at = 0\n" + LOOP + "gz.set_value(at, 1)\n    at += 1": "asc.number",
    "count = T\nif n < T:\n    count = n": "a if test else b",
    "count = n\nif n > T:\n    count = T": "a if test else b",
    "a = 1\nif n > 0:\n    a = 2": "starts as a constant",
    "i = 0\nfor i in range(n): pass": "rename",
    "for i in asc.static_range(2): pass\nfor i in range(n): pass": "rename",
    "a = None\nif n > 0:\n    a = 1": "starts as",
    "a = asc.number(0, asc.int32)\n" + LOOP + "a = f": "dtype",
    "a = f if n > 0 else 0": "dtype",
    "a = T > 0 and LIMIT > 0": "constants alone",
    "a = not T": "constants alone",
    "a = int(f)": "cast",
    "a = n ** 2": "multiply",
    "a = [1, 2][n]": "static_range",
    "a = math.sqrt(2)": "cannot use math.sqrt",
    "gz.set_value(0, -f)": "0 - value",
    "a = f % 2": "cast",
    "a = n.cast(asc.float16)": "two casts",
    "a = n.cast(asc.uint32) > 0": "int32",
    "gz.set_value(n.cast(asc.uint32) + 1, 1)": "int32",
    "a = gx if n > 0 else gz": "between numbers",
    "a = gx[0:8]": r"tensor\[start:\]",
    "gz[0] = 1": "set_value",
    "a = gx + gz": "asc.add",
    "a = x[0]": "set_global_buffer",
    "a = scaled(n, n)": "run time",
    "takes(x.dtype)": "ConstExpr",
    "takes(n)\ntakes(f)": "once, by name",
    f"takes({QUEUE}VECIN, 1))\ntakes({QUEUE}VECOUT, 1))": "once, by name",
    f"a = {QUEUE}VECIN, n)": "constant",
    f"a = {QUEUE}VECIN)": r"TQue\(pos, depth\)",
    "asc.TPipe()\nasc.TPipe()": "one TPipe",
    "asc.TPipe().init_buffer(asc.TBuf(asc.TPosition.VECCALC), len=32)": r"\(buf, num\)",
    "asc.no_such_call()": "pyasc has no",
    "asc.Adds(gz, gx, 1, 8)": "asc.adds",
    "asc.sync_all(is_aiv_only=False)": "leave it out",
}
# pyasc accepts these, and emits code that does something else.
MISLEADING = {
    "a = n * 0.5": "float32",
    "a = 1.0 / n": "float32",
    "a = -7 // 2": "ceildiv",
    "for i in range(n, 0, -1): pass": "count up",
    "a = scaled(n, 2)\nb = scaled(n, 3)": "by is 2, not 3",
    "p = asc.DataCopyExtParams(1, 8)\np.block_len = 4": "has no .block_len",
    "a = (n - 9).ceildiv(4)": "does not round",
    "while n > 9: pass": "range",
    "v = [0]\n" + LOOP + "v[0] = v[0] + 1": "change v once",
    "v = [0]\nif n > 9:\n    v.append(1)": "change v once",
    "if n - 1: pass": "n != 0",
}
ACCEPTED = [
    "total = asc.number(0, asc.float32)\n"
    + LOOP
    + "total += gx.get_value(i)\ngz.set_value(0, total)",
    "count = T if T < n else n\n" + LOOP + "count = count - 1",
    "a = n\nif n > 0:\n    a = n * 2\ngz.set_value(0, a)",
    "if T > 2:\n    a = 1\nelse:\n    a = n\ngz.set_value(0, a)",
    "if T > 2:\n    return\ngz.set_value(0, 1)",
    "a = 0\nfor i in asc.static_range(LIMIT):\n    a += [1, 2, 3][i]\ngz.set_value(a, 1)",
    LOOP + "a = i\n" + LOOP + "a = f",
    "a, b = pair(n)\ngz.set_value(a + b, scaled(v=f, by=T))",
    "a = (n > 0 and f > 0) or not n",
    "a = n > 0 and T > 0",
    "a: int = LIMIT * x.dtype.sizeof()\nassert a == 12, f'{a}'",
    "gz.set_value(0, f * math.pi + n)",
    "a = gx\nif n > 0:\n    a = gz\na.set_value(0, 1)",
    "takes(n)\ntakes(1)",
    "gz.set_value(shifted(n), shifted(n, by=3))",
    "a = asc.TQue(depth=1)\nasc.sync_all(True)",
    "gz.set_value(0, n * 2.0)",
    "for i in asc.range(1, n, 2):\n    gz[i].set_value(0, i)",
]


OUT = "asc.data_copy(gz, a, c)"
# What comes before a copy out of UB, and whether pyasc crashes on it.
BRANCHES = {
    f"c = n * 8 if n < 8 else 8\n{OUT}": True,
    f"c = n * 8\nif n > 3:\n    c = c - 8\n{OUT}": True,
    f"c = n * 8\n{LOOP}c += 8\n{OUT}": True,
    "if n > 3:\n    rows = asc.DataCopyExtParams(1, 4)\nasc.data_copy_pad(gz, a, rows)": True,
    f"left = n * 8\nc = left if n < 8 else T * 2\n{OUT}": False,
    f"c, d = n * 8, n * 16\nif n > 3:\n    c = d\n{OUT}": False,
    f"c = n * 8\n{LOOP}c = i * 8\n    {OUT}": False,
    "c = n * 8 if n < 8 else 8\nasc.data_copy(a, gx, c)": False,
}


@pytest.mark.parametrize(("body", "words"), (REFUSED | MISLEADING).items())
def test_a_refusal_gives_the_line_and_what_to_write(body, words):
    line = len(small(body, HELPERS).splitlines())
    with pytest.raises(ValueError, match=f"line {line} of kernel.*{words}"):
        run(body, helpers=HELPERS)


@pytest.mark.parametrize("body", ACCEPTED)
def test_accepted(body):
    assert run(body, helpers=HELPERS)[1].faults == []


@pytest.mark.slow
def test_pyasc_agrees():
    x = np.zeros(8, np.float32)
    calls = [in_ub(call) for call in (*CALLS, *FLOAT_CALLS)]
    bodies = dict.fromkeys(REFUSED, False) | dict.fromkeys([*MISLEADING, *ACCEPTED, *calls], True)
    bodies |= {in_ub(body): not crashes for body, crashes in BRANCHES.items()}
    scripts = [pyasc.script(small(body, HELPERS), "kernel", x, x, 5, 1.5, 4) for body in bodies]
    answers = dict(zip(bodies, pyasc.translate(scripts), strict=True))
    assert {body: why for body, (text, why) in answers.items() if bool(text) != bodies[body]} == {}


@pytest.mark.slow
def test_pyasc_translates_the_samples():
    texts = pyasc.ascend_c(*((build(text), *case(text, 0)[0]) for text in (QUEUES, FLAGS, BARRIER)))
    for text, call in zip(texts, ("EnQue", "WaitFlag", "SyncAll"), strict=True):
        assert call in text


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("a = np.zeros(3)", "no NumPy"),
        ("a = TABLE[0]", "no NumPy"),
        ("a = sneak(x)", "@asc.jit"),
        ("a = x.view.memory", "has no .view"),
        ("a = gx._view", "has no ._view"),
        ("a = asc.core.current()", "has no asc.core"),
        ("a = getattr(x, 'view')", "getattr"),
        ("asc.sort32(gx, gx, gx, 8)", "asc.sort32 is a name of pyasc, but"),
        ("a = asc.DataType('float64')", "float64 is not modelled"),
        ("a = asc.TPosition.A1", "A1 is a name of pyasc, but"),
        (in_ub("asc.add(b, a, a, mask=64, repeat_times=1)"), "must end in"),
        ("asc.add(gz, gx, gx, 8)", "dst must be an asc.LocalTensor"),
        ("asc.data_copy(gz, gx, 8)", "GlobalTensor to GlobalTensor"),
        ("asc.GlobalTensor().get_value(0)", "set_global_buffer"),
        ("asc.set_flag(asc.HardEvent.V_MTE3, 8)", "from 0 to 7"),
        ("a = n // (n - 5)", "divided by zero"),
        ("a = nowhere", "nowhere is not defined"),
        ("again(n)", "calling itself"),
        ("return n", "returns a value"),
        (in_ub("asc.add(b, a, c.reinterpret_cast(asc.int32), n)"), "one dtype"),
        (in_ub("asc.cast(b, a, asc.RoundMode.CAST_NONE, n)"), "CAST_RINT"),
        (in_ub("asc.add(b, a, a, f)"), "count must be a whole number"),
        (in_ub("asc.gather(b, a, c, 0, n)"), "uint32"),
        (in_ub("asc.data_copy_pad(a, gx, rows)"), "needs pad_params"),
        (in_ub("asc.data_copy_pad(gz, a, asc.DataCopyExtParams(4096, 4))"), "4,095"),
        (in_ub("asc.DataCopyPadExtParams(x.dtype, True, 9)"), "from 0 to 8"),
        (in_ub("asc.set_atomic_add(asc.int32)"), "was given int32"),
    ],
)
def test_outside_the_model(body, words):
    helpers = HELPERS + "TABLE = np.ones(3)\ndef sneak(x):\n    return x.view\n"
    with pytest.raises(ValueError, match=words):
        run(body, helpers=helpers)


GOOD = np.zeros(8, np.float32)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"x": [1.0, 2.0]}, "x must be a NumPy array.*list"),
        ({"x": np.zeros(8)}, "float64"),
        ({"x": np.zeros(8, ">f4")}, ">f4"),
        ({"x": GOOD[::2]}, "not contiguous"),
        ({"z": np.frombuffer(bytes(8), np.float32)}, "read-only"),
        ({"n": 2**31}, "int32"),
        ({"T": 2.5}, "T must be a constant int"),
        ({"cores": 0}, "cores must be at least 1"),
        ({"cores": 10**6}, "at most 65,535"),
        ({"chip": "gpu"}, "chip must be"),
        ({"extra": 1}, "kernel takes"),
    ],
)
def test_bad_input(changes, words):
    given = {"x": GOOD, "z": GOOD.copy(), "n": 1, "f": 1.0, "T": 1, "cores": 1}
    with pytest.raises(ValueError, match=words):
        kernels.trace(build(small("gz.set_value(0, 1)")), **given | changes)


def test_a_refusal_in_a_notebook_is_one_line():
    cell = "from opsviz import asc\n@asc.jit\ndef k(n):\n    m = min(n, 3)"
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell)])
    [error] = NotebookClient(notebook, allow_errors=True).execute().cells[0].outputs
    [line] = error.traceback
    assert "`m = min(n, 3)`: pyasc does not accept min" in line


def test_a_numpy_integer_works_as_an_int():
    (x, y, z, n, tile, buffers), cores = case(QUEUES, 1)
    build(QUEUES)[cores](x, y, z, np.int64(n), tile, buffers)
    np.testing.assert_array_equal(z, x + y)


def test_launching():
    kernel, z = build(small("gz.set_value(n, T)")), np.zeros((2, 4), np.float32)
    kernel[np.int64(1), None](GOOD, z, np.int64(5), f=1.0, T=np.int64(3), always_compile=True)
    assert z[1, 1] == 3
    with pytest.raises(ValueError, match=r"kernel\[1\]"):
        kernel(GOOD, z, 1, 1.0, 1)
    with pytest.raises(ValueError, match="@asc.jit"):
        kernels.trace(print, cores=1)
    with pytest.raises(ValueError, match="inside a running kernel"):
        asc.get_block_idx()
    with pytest.raises(ValueError, match="default values"):
        build("@asc.jit\ndef kernel(n=1): pass")[1]()
    with pytest.raises(ValueError, match="argument named core_num"):
        build("@asc.jit\ndef kernel(core_num): pass")


def test_a_kernel_in_a_file_reports_the_files_line():
    at = 8

    @asc.jit
    def kernel(z):
        gz = asc.GlobalTensor()
        gz.set_global_buffer(z)
        gz.set_value(at, 1)

    assert kernels.trace(kernel, GOOD, cores=1).faults[0].line == sys._getframe().f_lineno - 2


def test_print_shows_numbers(capsys):
    run("print(f'{f:.2f}', n // 2, 'big' if n > 1 else 'small')")
    assert capsys.readouterr().out == "1.50 2 big\n"


PAIR = "cur, nxt = asc.number(0, asc.int32), asc.number(8, asc.int32)\n"
SUM = "gz.set_value(0, a)"
# What pyasc mistranslates, what to write instead, and the value that this gives.
HANDED_ON = {
    PAIR + LOOP + "cur, nxt = nxt, cur\na = cur": (PAIR + LOOP + "cur = 8 - cur\na = cur", 8),
    PAIR + LOOP + "t = cur + nxt\n    nxt = cur\n    cur = t\na = cur": (
        PAIR + LOOP + "cur = cur + nxt\na = cur",
        40,
    ),
    "a = n\n" + LOOP + "a += n": ("a = asc.number(0, asc.int32)\n" + LOOP + "a += n\na += n", 30),
    "a, b = n, f\n" + LOOP + "a += n": ("a = n * 2\n" + LOOP + "a += n", 35),
    "c = n\na = asc.number(c, asc.int32)\n" + LOOP + "a += n": ("a = n * 6", 30),
}


@pytest.mark.parametrize(("wrong", "mended"), HANDED_ON.items())
def test_a_loop_that_pyasc_would_mistranslate_is_refused(wrong, mended):
    with pytest.raises(ValueError, match="line .*pyasc"):
        run(f"{wrong}\n{SUM}")
    assert run(f"{mended[0]}\n{SUM}")[0][0] == mended[1]


@pytest.mark.parametrize(("body", "crashes"), BRANCHES.items())
def test_a_copy_that_crashes_pyasc_is_refused(body, crashes):
    with pytest.raises(ValueError, match="crash") if crashes else contextlib.nullcontext():
        assert run(in_ub(body))[1].steps()


def test_a_helper_has_its_default_values():
    assert run("gz.set_value(shifted(n), shifted(n, by=3))", helpers=HELPERS)[0][7] == 8


def test_postponed_annotations_work_with_a_warning():
    text = small("for i in asc.static_range(T):\n    gz.set_value(i, 1)")
    with pytest.warns(UserWarning, match="__future__"):
        kernel = build("from __future__ import annotations" + text)
    z = np.zeros(8, np.float32)
    kernel[1](GOOD, z, 1, 1.0, 3)
    assert z.sum() == 3


def test_a_kernel_with_no_source_is_refused():
    with pytest.raises(ValueError, match="source"):
        exec(small("pass"), {"asc": asc})


@pytest.mark.parametrize("body", ["pass", "asc.sync_all()", "for j in range(n): pass"])
def test_a_kernel_past_the_limit_is_refused_at_once(body):
    with pytest.raises(TooLong, match="line.*limit of 500,000 steps"):
        run(f"for i in range(2000000000):\n    {body}", cores=3)


def test_an_interrupt_leaves_all_usable(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(state.Core, "drain", interrupt)
        run("asc.sync_all()", cores=3)
    assert run("gz.set_value(0, 7)")[0][0] == 7
