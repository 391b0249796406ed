"""The defects in upstream's UpsampleBilinear2dGrad that a given call triggers."""

import math
from collections.abc import Iterator

import numpy as np

from opsviz.arguments import INT32_MAX
from opsviz.chip import BLOCK_BYTES, Chip
from opsviz.tiling.bilinear.layout import (
    FLOATS_PER_BLOCK,
    STRIP,
    STRIP_AND_MARGIN,
    CubeBilinear,
    Pass,
)
from opsviz.tiling.plan import Defect
from opsviz.tiling.splits import round_up
from opsviz.words import counted, later, noun, say

ARRAY_ENTRIES = 50
STRIPS_SEARCHED = 4096
LINES = {later("width"): noun("column"), later("height"): noun("row")}


def defects_of(layout: CubeBilinear, element_bytes: int, chip: Chip) -> Iterator[Defect]:
    width = layout.width
    if width in layout.passes and width.leftovers == 0:
        yield Defect(
            "perfect_fit_divides_by_zero",
            say(
                "The width pass has {strips} for {cores} and none left over, and the tiler "
                "divides by that 0. It crashes on x86. This is the plan that upstream's later fix "
                "gives.",
                strips=counted(width.strips.count, "strip"),
                cores=counted(width.cores, "core"),
            ),
            "crash",
        )
    for one in (layout.width, layout.height):
        if one in layout.passes:
            yield from _wrong_weights(one)
        elif one.axis.inputs != one.axis.outputs:
            yield _skipped_pass(layout, one)
    yield from _narrow_fields(layout, element_bytes)
    if (request := ub_request(layout, element_bytes)) > chip.ub_bytes:
        yield Defect(
            "ub_overflow",
            say(
                "To build its weights a core asks for {request:,} bytes of UB, which has "
                "{ub_bytes:,}. Nothing compares the two.",
                request=request,
                ub_bytes=chip.ub_bytes,
            ),
            "out_of_bounds",
        )
    for one in layout.passes:
        yield from _slot_overshoot(layout, one, element_bytes)


def candidates(layout: CubeBilinear, core: int) -> int:
    """Q: how many outputs a core examines for each strip, before rounding up to a block."""
    counts = []
    for one in (layout.width, layout.height):
        reach, step = STRIP_AND_MARGIN, one.axis.step
        if step == 0:
            leftover = one.leftover(core)
            tail = len(one.strips.piece(leftover[0])) if leftover else 0
            reach = np.float32(max(one.whole_each * STRIP, tail) + 4)
            step = np.float32(one.axis.inputs) / np.float32(one.axis.outputs)
        counts.append(int(reach / step) + FLOATS_PER_BLOCK)
    return max(counts)


def ub_request(layout: CubeBilinear, element_bytes: int) -> int:
    """Core 0's bytes, which no core exceeds: three vectors, and a line of weights in two dtypes."""
    count = candidates(layout, 0)
    line = max(STRIP, count)
    buffers = [4 * count] * 3 + [4 * line, element_bytes * line]
    return sum(round_up(size, BLOCK_BYTES) for size in buffers)


def _wrong_weights(one: Pass) -> Iterator[Defect]:
    axis, line = one.axis, LINES[one.name]
    if axis.inputs == axis.outputs:
        # A step that is not 1 shows in the first two outputs, and rounding in the last three.
        probes = np.clip([0, 1, *range(axis.outputs - 3, axis.outputs)], 0, axis.outputs - 1)
        if (np.minimum(axis.position(probes).astype(float), axis.inputs - 1) != probes).any():
            yield Defect(
                "same_size_resampled",
                say(
                    "The {name} stays {axis.inputs:,}, so PyTorch on a CPU copies that axis. The "
                    "kernel interpolates along it, with a step of {axis.step!s} in float32.",
                    name=say(one.name),
                    axis=axis,
                ),
                "wrong_result",
            )
    if float(axis.position(axis.outputs - 1)) >= axis.inputs:
        lost = axis.outputs - int(one.outputs_before(axis.inputs))
        yield Defect(
            "beyond_edge_dropped",
            say(
                "A step of {step!s} puts {lines} of dy beyond the edge of dx. PyTorch on a CPU "
                "gives that gradient to the last {line}; the kernel drops it.",
                step=axis.step,
                lines=counted(lost, line),
                line=say(line),
            ),
            "wrong_result",
        )


def _skipped_pass(layout: CubeBilinear, one: Pass) -> Defect:
    inputs, outputs = one.axis.inputs, one.axis.outputs
    if one.name == "width":
        rows = layout.planes * layout.height.axis.outputs
        rows_read = rows - layout.height.axis.outputs
        rows_read += max(1, int(layout.height.outputs_before(layout.height.axis.inputs)))
        outside = rows_read * inputs > rows * outputs
        symptom = say("reads dy as if its rows were {inputs:,} long", inputs=inputs)
    else:
        outside = outputs > inputs
        symptom = say("writes {rows} for each plane of dx", rows=counted(outputs, "row"))
    return Defect(
        "needed_pass_skipped",
        say(
            "A step of {step!s} is taken to mean that the {name} does not change, but it goes "
            "from {inputs:,} to {outputs:,}. The kernel skips that pass and {symptom}.",
            step=one.axis.step,
            name=say(one.name),
            inputs=inputs,
            outputs=outputs,
            symptom=symptom,
        ),
        "out_of_bounds" if outside else "wrong_result",
    )


def _narrow_fields(layout: CubeBilinear, element_bytes: int) -> Iterator[Defect]:
    if layout.width.cores > ARRAY_ENTRIES:
        yield Defect(
            "core_arrays_overflow",
            say(
                "The tiler's arrays have room for {array_entries} cores, and it fills in "
                "{cores:,}. This plan has longer arrays.",
                array_entries=ARRAY_ENTRIES,
                cores=layout.width.cores,
            ),
            "out_of_bounds",
        )
    if layout.height in layout.passes and layout.height.leftovers and layout.planes > INT32_MAX:
        yield Defect(
            "planes_overflow_int32",
            say(
                "A leftover strip's range of planes is kept in 32 bits, and {planes:,} does not "
                "fit. This layout uses the true ranges.",
                planes=layout.planes,
            ),
            "wrong_result",
        )
    elements = math.prod(layout.intermediate_shape) + layout.slot_elements * layout.cores_used
    if element_bytes * elements > layout.workspace_bytes:
        yield Defect(
            "workspace_overflow_uint32",
            say(
                "The cores' slots are added up in 32 bits, so the tiler asks for "
                "{workspace_bytes:,} bytes where they end at {end:,}.",
                workspace_bytes=layout.workspace_bytes,
                end=element_bytes * elements,
            ),
            "out_of_bounds",
        )


def _slot_overshoot(layout: CubeBilinear, one: Pass, element_bytes: int) -> Iterator[Defect]:
    """A strip that no output touches gets a block of zeros, with lines of Q entries, not K."""

    def overshoot(core: int, lines: int) -> int:
        line = max(STRIP, candidates(layout, core))
        last_line = round_up(line, BLOCK_BYTES // element_bytes)
        return (lines - 1) * line + last_line - layout.slot_elements

    if overshoot(0, STRIP) <= 0:
        return
    count = one.strips.count
    ends = np.arange(min(count, STRIPS_SEARCHED))
    strips = np.union1d(ends, count - len(ends) + ends)
    first, end = one.reaches(strips)
    empty = strips[first == end]
    cores = one.owner(empty * STRIP)
    # Q never rises from core to core and only one strip is short, so the first two decide.
    for place in np.argsort(cores, kind="stable")[:2]:
        strip, core = int(empty[place]), int(cores[place])
        excess = overshoot(core, len(one.strips.piece(strip)))
        # What the last core overshoots, no other core is using.
        if excess > 0 and core < one.cores_used - 1:
            yield Defect(
                "slot_overshoot",
                say(
                    "No output touches strip {strip:,} of the {name} pass. Core {core} writes "
                    "zeros as its weights, and runs {values} past its slot into the next core's: "
                    "a race, which running the cores in turn does not show.",
                    strip=strip,
                    name=say(one.name),
                    core=core,
                    values=counted(excess, "value"),
                ),
                "wrong_result",
            )
            return
