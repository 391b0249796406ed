"""Each listing of lesson 23 says what its Python twin says."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from opsviz import Chip, draw, kernels
from opsviz.exercises import exercise
from opsviz.exercises.slips import edited
from opsviz.lessons.reading_ascend_c import listings, review, twins
from tests.asc.pyasc import ascend_c
from tests.browser.lab import require

PARTS = ["compute", "copies", "class", "entry", "tiler", "test"]
CALLS = [(1, 1, 128), (9, 4, 4096), (45, 4, 128), (100, 48, 1000), (1001, 4, 700), (22, 2, 256)]
BY_ELEMENT = """for i in range(count):
                y_gm.set_value(at + i, y_ub.get_value(i))"""


def by_the_twin():
    block_dim, data = twins.tiler(100, Chip(48, 0, 1000))
    return data["share"], data["tile"], block_dim


SECOND_OPINIONS = {"read_the_host_tiler": by_the_twin}
QUEUES = (
    "x_queue, y_queue = (asc.TQue(asc.TPosition.VECIN, {}), asc.TQue(asc.TPosition.VECOUT, {}))"
)
EQUIVALENT = {
    "kernel_mend_the_change": {
        QUEUES.format(2, 1): "A deeper queue is harmless.",
        QUEUES.format(1, 2): "A deeper queue is harmless.",
        "pipe.init_buffer(x_queue, 1, 4 * tile)": "One buffer is right too, with less overlap.",
        "pipe.init_buffer(y_queue, 1, 4 * tile)": "One buffer is right too, with less overlap.",
        "stop = first + share if first + share <= n else n": "Equal sides are the same.",
        "count = tile if left >= tile else left": "Equal sides are the same.",
    }
}


def plain(text):
    """Either language, without what differs only in spelling."""
    text = re.sub(r"asc\.float32|<float>|\(__gm__ float\*\)|asc\.|(?<=\.0)f|:(?=])|_", "", text)
    return text.replace("{1", "(1").replace("0}", "0)").lower()


def calls(text):
    """(receiver.call, arguments) of each call of the library, in order."""
    names = "alloctensor|enque|deque|freetensor|datacopypad|datacopy|muls|setglobalbuffer"
    return re.findall(rf"((?:\w+\.)?(?:{names}|initbuffer|getblockidx))\((.*)\)", plain(text))


@pytest.mark.parametrize(("part", "count"), [("compute", 5), ("copies", 6), ("class", 5)])
def test_a_listing_makes_its_twins_calls_with_the_same_arguments(part, count):
    pairs = listings.pairs(part)
    assert [calls(pair.cpp) for pair in pairs] == [calls(pair.python) for pair in pairs]
    assert sum(len(calls(pair.cpp)) for pair in pairs) == count


def test_the_entry_hands_on_each_field_of_the_struct():
    fields = re.findall(r"int64_t (\w+);", listings.source("twice_data.h"))
    (entry,) = listings.pairs("entry")
    assert (
        fields == re.findall(r"(\w+): int", entry.python) == [*twins.tiler(9, Chip(4, 0, 128))[1]]
    )
    assert f"Process({', '.join(f'data.{field}' for field in fields)})" in entry.cpp


def test_the_tilers_decide_by_the_same_lines():
    decisions = listings.pairs("tiler")[2]
    cpp = decisions.cpp.replace("int64_t ", "").replace(";", "").replace("/", "//")
    assert plain(cpp).split() == plain(decisions.python).split()


def test_the_unit_tests_expect_the_same_and_pass():
    twins.test_nine_on_four_cores()
    call, _, expectations = listings.pairs("test")
    assert re.findall(r"\d+", expectations.cpp) == re.findall(r"\d+", expectations.python)
    assert re.findall(r"\*/ (\d+)", call.cpp) == ["4", "4096"]
    assert "Chip(4, 0, ub_bytes=4096)" in call.python


@pytest.mark.parametrize("part", PARTS)
def test_a_listing_fits_the_page(part):
    assert listings.side_by_side(part, "").figure.width <= draw.PAGE_WIDTH


def traced(n, cores, ub_bytes):
    chip = Chip(cores, 0, ub_bytes)
    block_dim, data = twins.tiler(n, chip)
    x, y = np.arange(1, n + 1, dtype=np.float32), np.zeros(n, np.float32)
    trace = kernels.trace(twins.twice, x, y, **data, cores=block_dim, chip=chip)
    return [block_dim, *data.values()], trace, y


@pytest.mark.parametrize("call", CALLS)
def test_the_twin_doubles(call):
    _, trace, y = traced(*call)
    assert not trace.faults
    assert y.tolist() == list(range(2, 2 * call[0] + 1, 2))


def test_the_change_breaks_on_even_lengths_that_are_not_whole_blocks():
    for n in [*range(1, 41), 1001, 1024, 1998]:
        result = exercise("break_the_change").check(n)
        assert result.passed == (n % 8 in (2, 4, 6)), n
        assert result.picture


@pytest.mark.parametrize(
    "edits",
    [
        ("asc.data_copy_pad(y_gm[at:], y_ub, row)", BY_ELEMENT),
        ("    pipe.init_buffer(x_queue", "    tile = share\n    pipe.init_buffer(x_queue"),
    ],
)
def test_a_mend_that_gives_up_the_tiles_is_refused(edits):
    result = exercise("kernel_mend_the_change").check(edited(review.changed, *edits))
    assert "a tile at a time" in result.sentence


def patched(name):
    text = listings.source(name)
    for hunk in listings.source("plain_copies.diff").split("--- ")[1:]:
        file, *lines = hunk.splitlines()
        if file == name:
            old, new = ("\n".join(x[1:] for x in lines if x[0] != other) for other in "+-")
            assert text.count(old) == 1
            text = text.replace(old, new)
    return text


def test_the_diff_applies_and_its_unit_test_holds():
    for name in ("twice.cpp", "twice_tiling.cpp"):
        assert patched(name) != listings.source(name)
    launch = review.launch_of(9, cores=4, tile=256)
    expected = re.findall(r"EXPECT_EQ.*, (\d+)", patched("test_twice_tiling.cpp"))
    assert expected == [str(launch["cores"]), str(launch["share"])]


def built(folder, source):
    """(n, cores, bytes of UB) -> the plan, the steps and y, by the C++ itself."""
    require(shutil.which("g++"), "needs g++")
    names = ("twice_data.h", "twice.cpp", "twice_tiling.cpp")
    text = re.sub(r'#include ".*|#pragma.*', "", "\n".join(map(source, names)))
    stand_in, program = Path(__file__).with_name("ascend_c_stand_in.h"), folder / "twice"
    command = ["g++", "-std=c++17", "-include", stand_in, "-x", "c++", "-", "-o", program]
    subprocess.run(command, input=text, text=True, check=True)

    def run(*call):
        plan, *steps, y = subprocess.check_output(
            [program, *map(str, call)], text=True
        ).splitlines()
        return list(map(int, plan.split())), steps, list(map(float, y.split()))

    return run


def steps_of(trace):
    steps = (step for core in range(trace.cores) for step in trace.steps(core))
    moving = (step for step in steps if step.call in ("data_copy", "data_copy_pad", "muls"))
    return [f"{step.call} {step.stop - step.start}" for step in moving]


@pytest.mark.slow
def test_the_cpp_runs_as_its_twin_does(tmp_path):
    run = built(tmp_path, listings.source)
    for call in CALLS:
        plan, trace, y = traced(*call)
        assert run(*call) == (plan, steps_of(trace), y.tolist())
    for n in (0, 2**30):
        with pytest.raises(subprocess.CalledProcessError):
            run(n, 4, 128)
        with pytest.raises(ValueError, match="range"):
            twins.tiler(n, Chip(4, 0, 128))


@pytest.mark.slow
def test_the_changed_cpp_fails_as_its_twin_does(tmp_path):
    run = built(tmp_path, patched)
    for n in (8, 9, 10, 12, 46, 1001, 1024, 1998):
        _, steps, y = run(n, 4, 4096)
        trace = review.trace_as_sent(n)
        assert steps == steps_of(trace)
        assert np.array_equal(np.array(y) > 0, trace.writes("y"))


@pytest.mark.slow
def test_real_pyasc_writes_the_listings_calls():
    x = np.zeros(8, np.float32)
    sent = edited(review.changed, *review.AS_SENT)
    text, _ = ascend_c((twins.twice, x, x, 8, 8, 8), (sent, x, x, 8, 8, 8))
    shown = "\n".join(pair.cpp for part in PARTS[:3] for pair in listings.pairs(part))
    names = set(listings.CALL.findall(shown))
    assert len(names) == 9
    assert text.count("__aicore__") == 1
    assert " v7;" in text
    assert not [name for name in names if name not in text]
