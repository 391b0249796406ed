"""Lesson 27: when a second buffer pays."""

from dataclasses import replace

from opsviz import draw
from opsviz.asc.pictures.timeline import microseconds, slowest_cores
from opsviz.asc.trace import Trace
from opsviz.draw import Picture
from opsviz.lessons.make_it_fast.ladder import run
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register
from opsviz.words import say

TILE, TURNS = 4096, 6


def traced(cores: int, adds: int, buffers: int) -> Trace:
    """Every core takes the same steps, so one core's serve for all. `adds` stretches V's."""
    trace = run(1, TILE, buffers, TURNS)
    for step in trace.logs[0].steps:
        step.cycles *= adds
    return replace(trace, logs=trace.logs * cores)


def buffers_picture(cores: int, adds: int) -> Picture:
    one, two = traced(cores, adds, 1), traced(cores, adds, 2)
    before, after = one.estimate.work, two.estimate.work
    saved = max(1 - after / before, 0)
    point = say(
        "By our estimate, a second buffer saves {saved:.0%} of the time after the launch",
        saved=saved,
    )
    busy = [trace.estimate.gm_busy for trace in (one, two)]
    note = say(
        "GM is busy {one:.0%} of the time with one buffer, and {two:.0%} with two.",
        one=busy[0],
        two=busy[1],
    )
    traces = {
        say("One buffer, {time}", time=microseconds(before)): one,
        say("Two buffers, {time}", time=microseconds(after)): two,
    }
    timelines = slowest_cores(traces)
    return Picture(draw.column(draw.headline(point), draw.paragraph(note), timelines, gap=8), point)


@register
def second_buffer() -> Explorer:
    return Explorer(
        buffers_picture,
        {
            "cores": controls.scale(say("cores"), 1, (1, 8, 16, 24, 32, 40, 48)),
            "adds": controls.scale(
                say("V's work"), 1, {f"× {n}": n for n in (1, 5, 10, 20, 40, 80)}
            ),
        },
    )
