"""The parts that every operator shares: chips, splits and Plan."""

import dataclasses
import itertools
import pickle

import numpy as np
import pytest

from opsviz import CHIPS, Chip, tiling
from opsviz.tiling import splits

PLAN = tiling.avg_pool_grad((1, 5, 5, 1), 3, 2, "SAME", chip=Chip(4, 2, 8192))


@pytest.mark.parametrize("parts", [(-1, 1, 1), (1.5, 1, 1), (1, 1, "8k"), (10**6, 1, 1)])
def test_bad_chips_are_refused(parts):
    with pytest.raises(ValueError, match="chip"):
        Chip(*parts)


def test_a_chip_can_be_named():
    assert tiling.avg_pool_grad((1, 4, 4, 1), 2, 2, chip=" Ascend950").chip == CHIPS["ascend950"]


@pytest.mark.parametrize("cores", [1, 3, 8])
@pytest.mark.parametrize("items", [1, 2, 7, 8, 9, 50])
def test_every_split_deals_each_item_once(items, cores):
    for split in (
        splits.equal_shares(items, cores),
        splits.big_and_small(items, cores),
        splits.grid_stride(items, cores, 3),
    ):
        dealt = [
            [item for turn in split.turns(core) for item in turn]
            if isinstance(split, splits.GridStride)
            else list(split.piece(core))
            for core in range(split.count)
        ]
        assert split.count <= cores
        assert sorted(sum(dealt, [])) == list(range(items))
        assert split.loads().tolist() == list(map(len, dealt))
        assert all(split.owner(item) == core for core, own in enumerate(dealt) for item in own)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_tiles_are_numbered_and_counted_in_any_order_of_axes(order):
    tiles, shares = splits.Tiles((5, 4, 7), (2, 3, 3), order), splits.Cut(18, 4)
    boxes = [tiles.box(number) for number in range(tiles.count)]
    corners = [tuple(side.start for side in box) for box in boxes]
    assert corners == sorted(set(corners), key=lambda corner: [corner[axis] for axis in order])
    assert [tiles.number(corner) for corner in corners] == list(range(18))
    sides = np.array([list(map(len, box)) for box in boxes])
    with_halo = [lambda pieces, cut=cut: cut.before(pieces) + pieces for cut in tiles.cuts]
    for measures, halo in [((), 0), (with_halo, 1)]:
        walked = [(sides[share] + halo).prod(axis=1).sum() for share in shares.pieces()]
        assert tiles.loads(shares, measures).tolist() == walked


def test_a_plan_is_frozen_and_repeatable():
    with pytest.raises(dataclasses.FrozenInstanceError):
        PLAN.key = 0
    with pytest.raises(TypeError, match="frozen"):
        PLAN.fields["usedCoreNum"] = 9
    assert eval(PLAN.call, {"tiling": tiling, "Chip": Chip}) == PLAN
    assert pickle.loads(pickle.dumps(PLAN)) == PLAN


def test_a_chip_name_stays_text():
    plan = tiling.avg_pool_grad((1, 4, 4, 1), 2, 2, chip=Chip(2, 1, 8192, "<script>"))
    assert "<script>" not in plan._repr_html_()
