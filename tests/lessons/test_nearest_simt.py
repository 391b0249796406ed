"""Lesson 08: the numbers that its prose states but no cell shows."""

import numpy as np
import pytest

from opsviz import Chip, tiling
from opsviz.exercises import exercise
from opsviz.lessons.nearest_simt.explorers import first_wrong
from opsviz.lessons.nearest_simt.magic_division import MagicDivisor
from opsviz.tiling.splits import GridStride
from opsviz.widgets import explore


def layout(shape, cores):
    return tiling.upsample_nearest2d_grad(shape, 64, chip=Chip(cores, 0, 253952)).layout


def planned(shape=(8, 3, 40, 40), cores=4):
    found = layout(shape, cores)
    return found.share, found.items.count, found.items.loads().max()


def sliced(item, image, dx_shape, factor):
    shape = (*dx_shape[:2], dx_shape[2] * factor, dx_shape[3] * factor)
    c, h, w = np.unravel_index(item, dx_shape[1:])
    plane = np.arange(np.prod(shape)).reshape(shape)[image, c]
    return plane[h * factor :, w * factor :][:factor, :factor].ravel().tolist()


def walked(cell, dx_shape, block_dim):
    item = int(np.ravel_multi_index(cell[1:], dx_shape[1:]))
    deal = GridStride(int(np.prod(dx_shape[1:])), block_dim, 1024)
    turns = ((c, *turn) for c in range(block_dim) for turn in enumerate(deal.turns(c)))
    return next((c, items.index(item), turn) for c, turn, items in turns if item in items)


SECOND_OPINIONS = {
    "nearest_busiest_core": planned,
    "nearest_box_addresses": sliced,
    "nearest_who_writes": walked,
}


def test_the_worked_cases():
    assert planned((1, 5, 32, 32)) == (1280, 4, 2048)
    assert walked((1, 2, 0, 5), (2, 3, 32, 32), 2) == (0, 5, 1)
    assert sliced(0, 1, (2, 2, 1, 3), 2) == [24, 25, 30, 31]
    starter = exercise("nearest_box_addresses").starter
    for item, shape in [(3, (1, 1, 2, 2)), (54321, (1, 64, 32, 32))]:
        assert starter(item, 0, shape, 2) == sliced(item, 0, shape, 2)


def test_a_wrong_part_is_named():
    result = str(exercise("nearest_busiest_core").check((1200, 4, 1200)))
    assert "the share" in result.lower()
    assert "1728" not in result.replace(",", "")


def test_a_note_is_always_about_the_round_on_show():
    explorer = explore("nearest_threads", now=0)
    explorer.click(("dx", 3))
    picture = explorer.set(now=1).picture
    assert "In round 1," in picture.notes[picture.pinned]


def test_things_to_try():
    last = explore("nearest_threads", now=2).picture
    assert "4 of 10 threads work" in last.alt
    assert "Item 23 " in last.notes["thread", 0, 3]
    assert {layout((1, c, 32, 32), 4).items.loads().max() for c in range(5, 9)} == {2048}
    assert layout((1, 41, 40, 40), 64).items == GridStride(65600, 63, 1024)
    assert [GridStride(65600, cores, 1024).loads().max() for cores in (63, 64)] == [2048, 1088]


def test_magic_numbers():
    assert all(z * 143 // 1000 == z // 7 for z in range(256))
    assert MagicDivisor(7, 8).magic == 293 - 256
    firsts = {d: first_wrong(MagicDivisor(d, 8)) for d in range(1, 128)}
    assert [d for d, first in firsts.items() if first is None] == [2**k for k in range(7)]
    assert min(filter(None, firsts.values())) == firsts[65] == 130


def test_a_core_that_is_not_started_is_still_shown():
    explorer = explore("nearest_threads", cores=4, threads=8)
    assert explorer.svg.count("not started") == 1
    assert "not started" not in explorer.set(threads=6).svg


def test_a_wrong_quotient_is_told_from_the_true_one():
    assert "✗ We get 0, but 224 // 7 is 32." in explore("magic_division", number=224).svg


@pytest.mark.parametrize(("channels", "bits", "threads"), [(2**21 - 1, 32, 1024), (2**30, 64, 512)])
def test_index_width(channels, bits, threads):
    layout = tiling.upsample_nearest2d_grad((1, channels, 33, 31), 64).layout
    assert (layout.index_bits, layout.items.threads) == (bits, threads)
    items = [
        layout.items.items - 1,
        *np.random.default_rng(0).integers(layout.items.items, size=50),
    ]
    for item in map(int, items):
        assert MagicDivisor(33 * 31, layout.index_bits).divide(item) == item // (33 * 31)


@pytest.mark.parametrize(("divisor", "shift", "magic"), [(1, 0, 1), (3, 2, 1431655766)])
def test_shift_and_magic_by_hand(divisor, shift, magic):
    assert (MagicDivisor(divisor).shift, MagicDivisor(divisor).magic) == (shift, magic)


@pytest.mark.parametrize("bits", [8, 32, 64])
def test_magic_division_is_right_in_the_lower_half_of_a_word(bits):
    top = 2 ** (bits - 1) - 1
    numbers = [top, *np.random.default_rng(bits).integers(top, size=200).tolist()]
    for divisor in (1, 3, 7, 2 ** (bits - 2) + 1, top):
        magic = MagicDivisor(divisor, bits)
        assert [magic.divide(z) for z in numbers] == [z // divisor for z in numbers]


def test_magic_division_fails_when_its_addition_wraps():
    assert [MagicDivisor(3).divide(z) for z in (3 * 2**30 - 1, 3 * 2**30)] == [2**30 - 1, 0]
