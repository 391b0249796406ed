"""The pictures say what the trace says, and stay small for large traces."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest

from opsviz import kernels, widgets
from opsviz.asc.pictures import show_timelines
from opsviz.draw import PAGE_WIDTH
from tests.asc.samples import FLAGS, GATHER, QUEUES, SPOILED, build, in_ub, run, spoiled


def texts(picture):
    assert picture.figure.width <= PAGE_WIDTH + 30
    return [node.text for node in ElementTree.fromstring(picture.svg).findall(".//{*}text")]


def added(n, tile, buffers, cores, text=QUEUES):
    x, y, z = np.ones((3, n), np.float32)
    return kernels.trace(build(text), x, y, z, n, tile, buffers, cores=cores)


def test_each_cell_has_its_cores_number():
    shown = texts(added(32, 8, 1, 2, FLAGS).show_cells("z"))
    assert "".join(shown[1:33]) == "00000000111111110000000011111111"
    assert "z, written" in shown and "z, read" not in shown
    assert "×3" in texts(run("a = gx.get_value(0)", cores=3)[1].show_cells())


def test_a_million_elements_on_48_cores():
    trace = added(2**20, 4096, 2, 48)
    for picture in (
        trace.show(),
        trace.show_traffic(),
        trace.show_buffers(),
        trace.show_timeline(47, 9),
    ):
        assert len(texts(picture)) < 100 and len(picture.svg) < 60_000
        assert picture.figure.height < 470
    assert any("12.0 MiB, the least" in text for text in texts(trace.show()))
    assert trace.least_bytes == 12 * 2**20
    assert "UB of core 0: 98,304 of 196,352 bytes, 98,048 free" in texts(trace.show_buffers())
    assert trace._repr_html_() == trace.show()._repr_html_()


@pytest.mark.parametrize("spoil", SPOILED, ids=[f"{s[3]}: {s[2]}" for s in SPOILED])
def test_a_fault_shows_its_sentence_and_its_line(spoil):
    _, trace = spoiled(*spoil[:3])
    for number, fault in enumerate(trace.faults):
        shown = " ".join(texts(trace.show_fault(number)))
        assert fault.sentence in shown and fault.text[:60] in shown


@pytest.mark.parametrize(
    ("body", "cores", "words"),
    [
        ("asc.sync_all()", 500, "cannot start"),
        ("gz.set_value(-3, 1)", 1, "element of z"),
        ("gz.set_value(2000000000, 1)", 1, "2,000,000,001"),
        (in_ub("asc.duplicate(b, 1, -1)"), 1, "out of bounds"),
        (
            in_ub(GATHER.format(offset=6)),
            1,
            "starts at byte 6",
        ),
        ("asc.TQue(asc.TPosition.VECIN, 1).deque(x.dtype)", 1, "TQue: 0 buffers"),
        ("pass", 2, "No core touched these arrays."),
    ],
)
def test_odd_traces(body, cores, words):
    trace = run(body, cores=cores)[1]
    assert words in texts(trace.show())
    for picture in (trace.show_buffers(), trace.show_timeline(), widgets.stepper(trace).picture):
        assert texts(picture)


def test_timelines_share_a_scale():
    shown = texts(
        show_timelines({"one": added(512, 64, 1, 1), "two": added(512, 64, 2, 1)}, 0, True)
    )
    assert "one: 6,400 long" in " ".join(shown) and "two: 4,608 long" in " ".join(shown)
    assert shown.count("add") == 16


def test_the_stepper_lights_each_steps_line():
    trace = added(100, 8, 2, 3)
    explorer = widgets.stepper(trace)
    for step in trace.steps(2)[::7]:
        explorer.set(core=2, step=step.number)
        lit = re.findall(r'fill="#f0d000" fill-opacity="0.35"/><text[^>]*>(\d+)<', explorer.svg)
        lines = [step.caller[1], step.line] if step.caller else [step.line]
        assert (explorer.error, list(map(int, lit))) == (None, lines)
    spot = next(iter(explorer.picture.figure.spots))
    explorer.click(spot)
    assert explorer.controls["step"].value == spot[1]


def test_bad_requests():
    trace = added(8, 8, 1, 1)
    for ask, words in [
        (lambda: trace.show_cells("w"), "'x', 'y' or 'z'"),
        (lambda: trace.show_timeline(1), "core must be at most 0"),
        (lambda: trace.show_timeline(0, 99), "step must be at most"),
        (trace.show_fault, "no fault"),
        (lambda: widgets.stepper(3), "kernels.trace"),
    ]:
        with pytest.raises(ValueError, match=words):
            ask()
