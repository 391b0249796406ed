"""Lesson 21's puzzles: flags, queues and double buffering."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from opsviz.chip import Chip
from opsviz.exercises.attempt import Case
from opsviz.exercises.cases import blank, one_tile, some, tiled
from opsviz.exercises.checker import register
from opsviz.exercises.kernel_puzzle import KernelPuzzle
from opsviz.exercises.slips import Slips, edited
from opsviz.lessons.three_pipes import demands, solutions
from opsviz.words import say

Rng = np.random.Generator
_BASICS = (demands.uses_the_pipes, demands.never_stops_all_pipes)
_TILED = (*_BASICS, demands.keeps_to_the_tile)
_MTE3_BARRIER = "        asc.pipe_barrier(asc.PipeID.PIPE_MTE3)\n"
# Nine tiles are more than a queue can have buffers.
_whole_tiles = partial(tiled, [(48, 16), (8, 8), (64, 32), (72, 8), (96, 16)])
_doubling = partial(
    KernelPuzzle,
    expected=lambda x: {"y": 2 * x},
    picture=lambda trace: trace.show_timeline(in_bytes=True),
)


def small_chip(ub_bytes: int) -> Chip:
    return Chip(vector_cores=1, cube_cores=0, ub_bytes=ub_bytes)


def _rows(rng: Rng) -> Iterator[Case]:
    for rows, width in ((2, 8), (1, 24), (5, 8), (3, 16)):
        x = some(rng, rows, width)
        yield {"cores": 1, "x": x, "y": blank(width), "rows": rows, "width": width}


def _small_memories(rng: Rng) -> Iterator[Case]:
    for n, ub_bytes in ((192, 512), (5, 128), (700, 2048), (250, 512)):
        chip, x = small_chip(ub_bytes), some(rng, n)
        yield {"cores": 1, "chip": chip, "x": x, "y": blank(n), "n": n, "ub_bytes": ub_bytes}


def _vectors(rng: Rng) -> Iterator[Case]:
    for cores, n, tile in ((1, 32, 8), (4, 3, 8), (2, 49, 8), (48, 100, 32), (4, 250, 16)):
        x, w = some(rng, n), some(rng, n)
        yield {"cores": cores, "x": x, "w": w, "y": blank(n), "n": n, "tile": tile}


def _both_halves(verb: str) -> str:
    return "".join(f"    asc.{verb}_flag(asc.HardEvent.MTE3_MTE2, {half})\n" for half in (0, 1))


def _flag(event: str, indent: int) -> str:
    """The two lines that set a flag and wait for it."""
    lines = (f"asc.{verb}_flag(asc.HardEvent.{event})\n" for verb in ("set", "wait"))
    return "".join(" " * indent + line for line in lines)


register(
    _doubling(
        "kernel_flag",
        reference=solutions.with_flags,
        cases=one_tile,
        starter=edited(solutions.with_flags, _flag("V_MTE3", 4), ""),
        demands=_BASICS,
        hints=[
            "Which pipe must finish, and which must wait? The picture frames both jobs.",
            "V must finish before MTE3 starts. The flag's name is those two, in that order.",
        ],
        explanation=(
            "Each time data passes from one pipe to another, it needs a flag. `set_flag` goes "
            "into the first pipe behind its work, and `wait_flag` into the second ahead of its own."
        ),
        mistakes=Slips(
            solutions.with_flags,
            {
                say("MTE3 does not wait for V yet. The flag's name is who sets, then who waits."): (
                    _flag("V_MTE3", 4),
                    _flag("MTE3_V", 4),
                ),
                say("Set the flag before you wait for it."): (
                    _flag("V_MTE3", 4),
                    "    asc.wait_flag(asc.HardEvent.V_MTE3)\n",
                ),
                say("`pipe_barrier` was lesson 19's way. Make only MTE3 wait, and only for V."): (
                    _flag("V_MTE3", 4),
                    "    asc.pipe_barrier(asc.PipeID.PIPE_ALL)\n",
                ),
            },
        ),
    )
)

register(
    _doubling(
        "kernel_flag_back",
        reference=solutions.flags_in_a_loop,
        cases=_whole_tiles,
        starter=edited(solutions.flags_in_a_loop, _flag("V_MTE2", 8) + _flag("MTE3_V", 8), ""),
        demands=[*_TILED, demands.overlaps],
        hints=[
            "The next tile is copied into `x_ub`. Which pipe may still be reading the old one?",
            "MTE2 must wait for V. Add that pair of calls at the end of the loop.",
            "Likewise, V may not write `y_ub` again until MTE3 has copied it out.",
        ],
        explanation=(
            'Flags go both ways. Forwards, they say "the data is ready". Backwards, they say '
            '"the buffer is free". That is easy to forget, since one tile never needs it.'
        ),
        mistakes=Slips(
            solutions.flags_in_a_loop,
            {
                say("`x_ub` is safe now. `y_ub` needs a backward flag too."): (
                    _flag("MTE3_V", 8),
                    "",
                ),
                say("That waits for too much. For each buffer, the writer waits for the reader."): (
                    _flag("MTE3_V", 8),
                    _flag("MTE3_MTE2", 8),
                ),
            },
        ),
    )
)

register(
    KernelPuzzle(
        "kernel_two_copies",
        reference=solutions.clear_and_add,
        cases=_rows,
        expected=lambda x: {"y": x.sum(axis=0)},
        starter=edited(solutions.clear_and_add, _MTE3_BARRIER, ""),
        demands=[*_BASICS, demands.adds_atomically],
        picture=lambda trace: trace.show_timeline(in_bytes=True),
        hints=[
            "Two lines write `y`. What does `y` hold if the zeros land last? Which pipe runs both?",
            "MTE3 must finish the zeros before it starts an add. Put its barrier between the two.",
        ],
        explanation=(
            "Zeros that land late would wipe out a row. The barrier holds up MTE3 alone, so MTE2 "
            "still fetches `x` meanwhile. The model lets atomic adds overlap each other, as none "
            "is lost. Huawei's manual names no such exception, so our solution waits before each."
        ),
        mistakes=Slips(
            solutions.clear_and_add,
            {
                say("Both copies run on MTE3, so the barrier is on that pipe, and between them."): (
                    "PIPE_MTE3",
                    "PIPE_MTE2",
                ),
                say("Only MTE3 has to wait, so name it in place of `PIPE_ALL`."): (
                    "PIPE_MTE3",
                    "PIPE_ALL",
                ),
            },
        ),
    )
)

register(
    _doubling(
        "kernel_queues",
        reference=solutions.with_queues,
        cases=_whole_tiles,
        demands=[*_TILED, demands.goes_through_queues],
        hints=[
            "`y_queue` goes through the same four calls as `x_queue`. V fills it; MTE3 uses it.",
            "V takes an empty tensor with `alloc_tensor`, and hands it on with `enque`.",
            "The copy out is three lines: `deque`, `data_copy` to `y_gm[at:]`, `free_tensor`.",
        ],
        explanation=(
            "The four flags of puzzle 2 are all still here, a forward and a backward one for each "
            "queue. But you named none of them, so you cannot forget one."
        ),
        mistakes=Slips(
            solutions.with_queues,
            {
                say("The result was never handed on: `enque` it before you `deque` it."): (
                    "        y_queue.enque(y_ub)\n",
                    "",
                ),
                say("Give `y_ub` back with `free_tensor`, or the next tile finds no buffer."): (
                    "        y_queue.free_tensor(y_ub)\n",
                    "",
                ),
                say("It is `deque` that makes MTE3 wait for V. Call it before the copy out."): (
                    "        y_ub = y_queue.deque(asc.float32)\n",
                    "",
                ),
            },
        ),
    )
)

register(
    KernelPuzzle(
        "kernel_lost_buffer",
        reference=solutions.square,
        cases=_whole_tiles,
        expected=lambda x: {"y": x * x},
        starter=edited(solutions.square, "        x_queue.free_tensor(x_ub)\n", ""),
        demands=[*_TILED, demands.goes_through_queues],
        picture=lambda trace: trace.show_timeline(in_bytes=True),
        hints=[
            "Follow `x_ub` round the circle. Which of the four calls never happens?",
            "Give it back to `x_queue`, but only after the last call that reads it.",
        ],
        explanation=(
            "The fault shows in the second round, in `fetch`, but its cause is in the first. "
            "Every `alloc_tensor` needs its `free_tensor`. More buffers would only delay the fault."
        ),
        mistakes=Slips(
            solutions.square,
            {
                say(
                    "That is too early. Once it is free, MTE2 may fill it while V still reads it."
                ): (
                    *("        x_queue.free_tensor(x_ub)\n", ""),
                    *("asc.mul(", "x_queue.free_tensor(x_ub)\n        asc.mul("),
                ),
                say("`x_ub` came from `x_queue`, and must go back there."): (
                    "x_queue.free",
                    "y_queue.free",
                ),
            },
        ),
    )
)

register(
    _doubling(
        "kernel_double_buffer",
        reference=solutions.double_buffered,
        cases=_small_memories,
        starter=edited(
            solutions.double_buffered,
            *("// 16", "// 8", "x_queue, 2", "x_queue, 1", "y_queue, 2", "y_queue, 1"),
        ),
        demands=[*_BASICS, demands.has_a_second_buffer, demands.fills_ub, demands.never_pauses],
        hints=[
            "The second argument of `init_buffer` is the number of buffers. Both queues need two.",
            "UB must now hold four buffers, of 4 bytes an element. How large can a tile be?",
        ],
        explanation=(
            "The loop did not change. `alloc_tensor` now finds the other buffer free, so MTE2 "
            "fetches the next tile while V works on this one and MTE3 sends the one before."
        ),
        mistakes=Slips(
            solutions.double_buffered,
            {
                say("Twice the buffers fit only if the tile is half the size."): ("// 16", "// 8"),
                say("Both `init_buffer` calls need 2 buffers, and the four should fill UB."): (
                    "y_queue, 2",
                    "y_queue, 1",
                ),
            },
        ),
    )
)

register(
    _doubling(
        "kernel_ping_pong",
        reference=solutions.ping_pong,
        cases=_whole_tiles,
        starter=edited(solutions.ping_pong, _both_halves("set"), "", _both_halves("wait"), ""),
        demands=[*_TILED, demands.has_no_queue, demands.uses_both_halves, demands.overlaps],
        hints=[
            "In the first two rounds, MTE2 waits for a copy out that has never happened.",
            "Leave the loop as it is. Both halves start free: set flags 0 and 1 before it.",
            "The last two rounds set flags that no round waits for. Wait for both after the loop.",
        ],
        explanation=(
            "The wait now stands as late as it can, just before the half is used again, and the "
            "other half works in between. This is all that a queue with two buffers does for you."
        ),
        mistakes=Slips(
            solutions.ping_pong,
            {
                say("The deadlock is gone. Now wait for flags 0 and 1 after the loop."): (
                    _both_halves("wait"),
                    "",
                ),
                say("Each half has its own flag, and the second must be set too."): (
                    "    asc.set_flag(asc.HardEvent.MTE3_MTE2, 1)\n",
                    "",
                ),
            },
        ),
    )
)

register(
    KernelPuzzle(
        "kernel_whole_add",
        reference=solutions.vector_add,
        cases=_vectors,
        expected=lambda x, w: {"y": x + w},
        demands=[*_TILED, demands.shares_the_tiles, demands.never_pauses],
        hints=[
            "Start from `double_buffered`. Add a queue for `w`, and use the `tile` that is given.",
            "Deal out the tiles: a core starts at `core * tile`, and jumps by `cores * tile`.",
            "Fetch both inputs, `deque` both, add, free both, `enque` the result, and send it.",
        ],
        explanation=(
            "A grid stride gives every tile one owner, `count` handles the tail, and the queues "
            "keep the pipes in order. MTE2 has twice the work of the others and never pauses, so "
            "the kernel is memory-bound: nothing but less traffic could shorten it."
        ),
        mistakes=Slips(
            solutions.vector_add,
            {
                say("Every core does every tile. Start and jump by the core's number and count."): (
                    "asc.get_block_idx() * tile, n, asc.get_block_num() * tile",
                    "0, n, tile",
                ),
                say("Both inputs must go back to their queues."): (
                    "        w_queue.free_tensor(w_ub)\n",
                    "",
                ),
                say("The last tile may be a tail."): (" if left > tile else left", ""),
            },
        ),
    )
)
