"""Lesson 26's puzzles: from one product in strips to the bilinear gradient."""

import inspect
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from opsviz import ops, tiling
from opsviz.chip import CHIPS, Chip
from opsviz.exercises.attempt import Case
from opsviz.exercises.cases import blank, some
from opsviz.exercises.checker import register
from opsviz.exercises.kernel_puzzle import KernelPuzzle
from opsviz.exercises.slips import Slips, edited
from opsviz.lessons.the_cube import demands, solutions
from opsviz.lessons.the_cube.helpers import STRIP
from opsviz.lessons.the_cube.host import arguments, jobs_of, tiles_for
from opsviz.lessons.the_cube.pictures import owners_picture
from opsviz.ops import BilinearAxis
from opsviz.tiling.bilinear.layout import Pass
from opsviz.tiling.splits import ceil_div
from opsviz.words import say

Rng = np.random.Generator
_TAIL = "STRIP if n - start > STRIP else n - start"
# dx's shape, dy's sides and the cube cores. Few, as each launch needs 16 MiB.
_IMAGES = (((1, 2, 5, 20), (9, 33), 2), ((1, 3, 36, 40), (13, 25), 2))


class CubePuzzle(KernelPuzzle):
    def inputs(self, case: Case) -> str:
        """A tiling's many fields would hide the sizes."""
        return super().inputs({name: case[name] for name in case if name != "tiles"})


def _unused() -> np.ndarray:
    """A launch of cube cores alone sends no messages through the system's workspace."""
    return np.zeros(8, np.uint8)


def _products(rng: Rng) -> Iterator[Case]:
    for m, n, k in ((3, 32, 5), (2, 5, 3), (20, 64, 17), (6, 40, 9)):
        arrays = {"a": some(rng, m, k), "b": some(rng, k, n), "c": blank(m, n)}
        rest = {"m": m, "n": n, "k": k, "tiles": tiles_for(m, n, k), "system": _unused()}
        yield {"cores": ceil_div(n, STRIP), **arrays, **rest}


def _strips() -> Iterator[tuple[int, ...]]:
    """Inputs, outputs, and one strip with its reach."""
    for inputs, outputs, strip in ((32, 12, 1), (5, 9, 0), (37, 50, 2), (48, 20, 0), (40, 60, 1)):
        jobs = list(jobs_of(Pass("width", BilinearAxis(inputs, outputs), 1, 1), 0))
        start, pixels, _, _, first, depth = jobs[strip]
        yield inputs, outputs, start, pixels, first, depth


def _weights(start: int, first: int, depth: int, inputs: int, outputs: int) -> np.ndarray:
    samples = np.minimum(BilinearAxis(inputs, outputs).position(range(outputs)), inputs - 1)
    return np.maximum(0, 1 - abs(start + np.arange(STRIP) - samples[first : first + depth, None]))


def _reaches(rng: Rng) -> Iterator[Case]:
    for rows, strip in zip((2, 3, 20, 4, 6), _strips(), strict=True):
        width, dy_width, start, pixels, first, depth = strip
        slot = _weights(start, first, depth, width, dy_width).astype(np.float32)
        arrays = {"dy": some(rng, rows, dy_width), "slot": slot, "m": blank(rows, width)}
        sides = {"rows": rows, "width": width, "dy_width": dy_width}
        job = {"start": start, "pixels": pixels, "first": first, "depth": depth}
        tiles = tiles_for(rows, width, dy_width)
        yield {"cores": 1, **arrays, **sides, **job, "tiles": tiles, "system": _unused()}


def _one_strip(dy: np.ndarray, m: np.ndarray, start: int, pixels: int) -> dict[str, np.ndarray]:
    m, strip = m.copy(), np.s_[:, start : start + pixels]
    m[strip] = _width_pass(dy, m)["m"][strip]
    return {"m": m}


def _width_pass(dy: np.ndarray, m: np.ndarray) -> dict[str, np.ndarray]:
    return {"m": dy.reshape(len(m), -1) @ BilinearAxis(m.shape[1], dy.shape[-1]).matrix()}


def _slots(rng: Rng) -> Iterator[Case]:
    for inputs, outputs, start, _, first, depth in _strips():
        job = {"start": start, "first": first, "depth": depth, "inputs": inputs, "outputs": outputs}
        yield {"cores": 1, "slot": blank(depth, STRIP), **job}


def _plans(kernel: Any, rng: Rng) -> Iterator[Case]:
    for shape, sides, cubes in _IMAGES:
        chip = Chip(2 * cubes, cubes, CHIPS["ascend910b"].ub_bytes)
        plan = tiling.upsample_bilinear2d_grad(shape, sides, chip=chip)
        every = arguments(plan, some(rng, *shape[:2], *sides))
        yield {name: every[name] for name in ("cores", *inspect.signature(kernel).parameters)}


def _by_the_plan(result: str) -> list[Any]:
    return [demands.on_the_cube(result), demands.shared_out(result), demands.wastes_no_block]


register(
    CubePuzzle(
        "kernel_cube_strips",
        reference=solutions.in_strips,
        cases=_products,
        expected=lambda a, b: {"c": a @ b},
        starter=edited(solutions.in_strips, _TAIL, "n", "b + start", "b", "c + start", "c"),
        demands=_by_the_plan("c"),
        picture=lambda trace: owners_picture(trace, 2),
        hints=[
            "A strip of C needs all of A, and the same columns of B. Move `b` and `c` by `start`.",
            "A core has `STRIP` columns, unless only `n - start` are left.",
        ],
        explanation=(
            "The address says where a box starts, and the single shape how large it is. The tiling "
            "still knows that rows of B and C lie `n` apart. The cube pads the tail by itself."
        ),
        mistakes=Slips(
            solutions.in_strips,
            {
                say("The last strip may be a tail, of `n - start` columns."): (_TAIL, "STRIP"),
                say("Each strip of C needs its own columns of B."): ("b + start", "b"),
                say("Each core must write its own columns of C."): ("c + start", "c"),
            },
        ),
    )
)

register(
    CubePuzzle(
        "kernel_cube_reach",
        reference=solutions.one_strip,
        cases=_reaches,
        expected=_one_strip,
        tolerance=1e-4,
        demands=_by_the_plan("m"),
        picture=lambda trace: owners_picture(trace, 2),
        hints=[
            "A is a box of `dy`, B is the slot, and C is a box of `m`. How long are their rows?",
            "The pitches are `dy_width` for A, `STRIP` for B and `width` for C.",
            "The product is `rows` × `pixels` × `depth`. A starts at `first`, and C at `start`.",
        ],
        explanation=(
            "Nothing is copied to make the boxes: an address, a pitch and a size describe each. "
            "The depth is the reach, so the zeros outside the band cost nothing."
        ),
        mistakes=Slips(
            solutions.one_strip,
            {
                say("A's pitch is a whole row of `dy`, not the reach."): (
                    "dy_width, depth,",
                    "depth, depth,",
                ),
                say("The slot's rows are `STRIP` apart, even in a tail."): (
                    "rows, STRIP",
                    "rows, pixels",
                ),
                say("The reach begins at column `first` of `dy`."): ("dy + first", "dy"),
                say("A tail has only `pixels` columns."): ("rows, pixels", "rows, STRIP"),
            },
        ),
    )
)

register(
    CubePuzzle(
        "kernel_cube_weights",
        reference=solutions.strip_weights,
        cases=_slots,
        expected=lambda start, first, depth, inputs, outputs: {
            "slot": _weights(start, first, depth, inputs, outputs)
        },
        tolerance=1e-4,
        demands=[demands.uses_vector_calls],
        picture=lambda trace: trace.show_timeline(),
        hints=[
            "Row `row` starts at `w_ub[row * STRIP :]`. One `adds` of `0 - p` fills it with i − p.",
            "The rest is the same for every row, so do it after the loop, on `count` elements.",
            "Take `abs`, multiply by -1, add 1, and let `relu` turn what is negative into 0.",
        ],
        explanation=(
            "The formula needs no `if`: a pixel that is 1 or more from the sample gets the weight "
            "0. A row of 16 float32 values is 64 bytes, so every row starts on a block of UB."
        ),
        mistakes=Slips(
            solutions.strip_weights,
            {
                say("A far pixel has the weight 0, never less."): (
                    "    asc.relu(w_ub, w_ub, count)\n",
                    "",
                ),
                say("The distance counts on both sides: take `abs`."): (
                    "    asc.abs(w_ub, w_ub, count)\n",
                    "",
                ),
                say("The distance is i − p, so add `0 - p`."): ("0 - p", "p"),
            },
        ),
    )
)

register(
    CubePuzzle(
        "kernel_cube_width",
        reference=solutions.width_pass,
        cases=partial(_plans, solutions.width_pass),
        expected=_width_pass,
        scratch=("slots", "system"),
        tolerance=1e-4,
        demands=[*_by_the_plan("m"), demands.weighs_once],
        picture=lambda trace: owners_picture(trace, 1),
        hints=[
            "Vector cores 0 and 1 share cube core 0, whose slot is the first `room` elements.",
            "The product is puzzle 2's, but `slot` is a tensor already, and rows start at `top`.",
            "A starts at `dy + top * dy_width + first`, and C at `m + top * width + start`.",
        ],
        explanation=(
            "A slot has one owner, so no core spoils another's weights. `iterate_all` returns only "
            "when the product is done, so the next job may use the same slot."
        ),
        mistakes=Slips(
            solutions.width_pass,
            {
                say("Each cube core needs its own slot."): (
                    " + asc.get_block_idx() // 2 * room",
                    "",
                ),
                say("`get_block_idx` counts vector cores, and there is a slot for each pair."): (
                    " // 2",
                    "",
                ),
                say("A leftover strip's rows of `dy` start at `top`."): (
                    "top * dy_width + ",
                    "",
                ),
                say("A leftover strip's rows of `m` start at `top`."): ("top * width + ", ""),
            },
        ),
    )
)

register(
    CubePuzzle(
        "kernel_cube_gradient",
        reference=solutions.bilinear_grad,
        cases=partial(_plans, solutions.bilinear_grad),
        expected=lambda dy, dx: {"dx": ops.upsample_bilinear2d_grad(dy, dx.shape)},
        scratch=("m", "slots", "system"),
        tolerance=1e-4,
        demands=[*_by_the_plan("dx"), demands.weighs_once],
        picture=lambda trace: owners_picture(trace, 2),
        hints=[
            "The height pass reads what other cores wrote. Put `asc.sync_all()` between the loops. "
            "A mixed launch needs no `kernel_type` for it.",
            "A is the slot, transposed, with the pitch `STRIP`. B and C have the pitch `width`.",
            "The product is `pixels` × `width` × `depth`. B starts at row "
            "`plane * dy_height + first` of `m`, and C at row `plane * height + start` of `dx`.",
        ],
        explanation=(
            "Both passes build the same kind of weights. The width pass has them on the right, and "
            "the height pass on the left, transposed. The idle vector cores reach the barrier too."
        ),
        mistakes=Slips(
            solutions.bilinear_grad,
            {
                say("All cores must finish `m` before any reads it."): ("    asc.sync_all()\n", ""),
                say("The slot has a row for each output, so A must be transposed."): (
                    "slot, True",
                    "slot",
                ),
                say("A plane of `m` has `dy_height` rows."): (
                    "plane * dy_height",
                    "plane * height",
                ),
            },
        ),
    )
)
