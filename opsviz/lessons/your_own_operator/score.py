"""A score in bytes: what three calls move to and from GM."""

from typing import Any

from opsviz import CHIPS, draw
from opsviz.draw import palette
from opsviz.exercises.result import Miss
from opsviz.lessons.your_own_operator import solutions
from opsviz.lessons.your_own_operator.sweep import Judgement, waiting
from opsviz.lessons.your_own_operator.trial import Call, Parts, Untraced
from opsviz.words import say

CHIP = CHIPS["ascend910b"]
SHAPES = ((16, 4096), (4, 16384), (1, 65536))


def score(maths: Any, tiler: Any, kernel: Any) -> Judgement:
    parts = Parts(maths, tiler, kernel)
    if unfinished := waiting(parts):
        return unfinished
    traces = {}
    for rows, width in SHAPES:
        label = f"{rows} × {width:,}"
        outcome = parts.run(Call(rows, width, CHIP.vector_cores, CHIP.ub_bytes))
        if isinstance(outcome, Untraced):
            return Judgement(
                say("○ No score: {label} is too long for the model", label=label), outcome.sentence
            )
        if isinstance(outcome, Miss):
            title = say("✗ No score: {label} is not right", label=label)
            return Judgement(title, outcome.sentence, outcome.picture, palette.BAD)
        traces[label] = outcome
    moved = sum(trace.total_bytes for trace in traces.values())
    least = sum(trace.least_bytes for trace in traces.values())
    sentence = say(
        "Lower is better. Reading and writing each cell once would be {least:,}.", least=least
    )
    picture = draw.show_traffic(
        traces, say("Three shapes (rows × width) on {chip}", chip=CHIP.name)
    )
    return Judgement(say("Score: {moved:,} bytes", moved=moved), sentence, picture, palette.GOOD)


def score_to_beat() -> Judgement:
    return score(solutions.rms_norm, solutions.rms_tiler, solutions.rms_kernel)
