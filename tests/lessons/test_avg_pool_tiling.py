"""Lesson 06: the numbers that its prose states but no cell shows."""

import itertools

import numpy as np

from opsviz import Chip, kernels, tiling
from opsviz.exercises import exercise
from opsviz.kernels.model import volume
from opsviz.kernels.pooling import dy_box
from opsviz.lessons.avg_pool_tiling.explorers import CORE_COUNTS, UB_SIZES, WINDOWS
from opsviz.lessons.avg_pool_tiling.key import BITS, objection, unpacked
from opsviz.lessons.avg_pool_tiling.search import SEARCHES
from opsviz.tiling.pooling.layout import Tile, TiledPool
from opsviz.tiling.splits import Tiles
from opsviz.widgets import explore
from tests.lessons.cells import curves, run_cells


def split(images, side=8, ub_bytes=253952):
    """The tile, the working cores, and the busiest core's cells."""
    plan = tiling.avg_pool_grad((images, side, side, 1), 2, 2, chip=Chip(64, 0, ub_bytes))
    return plan.layout.tile, plan.block_dim, kernels.workload(plan)["dx"].max()


def plan_for_200():
    tile, cores, cells = split(200)
    return tile.images, cores, cells // 64


def reads_tile_by_tile(problem, tile):
    tiles = Tiles(problem.shape, tile)
    return sum(volume(dy_box(problem, tiles.box(number))) for number in range(tiles.count))


SECOND_OPINIONS = {
    "pool_200_images": plan_for_200,
    "pool_dy_reads": reads_tile_by_tile,
    "nchw_ub_bytes": lambda problem, tile: problem.ub_bytes(tile),
}
EQUIVALENT = {
    "pool_dy_reads": {
        "runs = [range(start, start + side) for start in starts]": "no window starts past the end",
    },
    "nchw_ub_bytes": {
        "block = -(-32 // problem.element_bytes)": "2 and 4 divide 32",
        "block = 33 // problem.element_bytes": "the extra byte is rounded away",
    },
}


def test_the_traffic_in_the_prose():
    densenet = kernels.traffic(tiling.avg_pool_grad((32, 56, 56, 128), 2, 2))
    assert densenet.total_bytes == densenet.least_bytes
    assert tiling.avg_pool_grad((32, 35, 35, 288), 3, 1, "SAME").layout.tile.height == 1
    assert tiling.avg_pool_grad((32, 288, 35, 35), 3, 1, "SAME", "NCHW").template == "simt"


def test_things_to_try_in_the_core_map():
    assert split(65) == ((1, 8, 8, 1), 33, 2 * 64)
    assert [split(130, 16, ub)[2] for ub in UB_SIZES.values()] == [640, 1024, 1024]
    explorer = explore("pool_core_map", images=1, cores=4)
    assert explorer.picture.alt.endswith("read once.")
    assert explorer.set(window="3, stride 1, SAME").picture.alt.endswith(
        "read 1.75 times on average."
    )
    alt = explorer.set(cores=64).picture.alt
    assert "64 tiles of 1×1×1×1" in alt and "read 7.56 times" in alt


def test_the_core_map_counts_images_as_the_lesson_does():
    picture = explore("pool_core_map").picture
    assert picture.alt.startswith("33 of 64 cores work, and the busiest has 4 images (256 cells)")
    assert picture.notes["core", 0] == "Core 0: 4 images."
    assert picture.notes["share", 32] == "Core 32: images 128 to 129."
    assert "mean load: 3" in picture.svg and "63: idle" in picture.svg
    assert len(picture.svg) < 42_000


def test_cut_images_show_more_than_the_first_core():
    picture = explore("pool_core_map", images=192, side=16, cores=4, ub_bytes=16384).picture
    shown = {key[0] for key in picture.figure.spots} - {"core"}
    assert shown == {"image 0", "image 48", "image 191"}


def test_a_trial_that_fails_both_limits_says_so():
    assert "too big, too few" in explore("pool_tile_search", case="130 small images", cores=64).svg


def test_the_decoders_highlights_stay_inside_the_picture():
    figure = explore("pool_key_decoder").picture.figure
    assert max(x + width for x, _, width, _ in figure.spots.values()) <= figure.right + 5


def test_things_to_try_in_the_search():
    shape, window = SEARCHES["one image, overlap"]
    layout = tiling.avg_pool_grad(shape, *window, chip=Chip(16, 0, 16384)).layout
    assert ({trial.rung for trial in layout.trials}, layout.tile) == ({1, 5}, (1, 1, 6, 8))
    shape, window = SEARCHES["DenseNet"]
    layout = tiling.avg_pool_grad(shape, *window).layout
    assert round(layout.problem.ub_bytes(layout.trials[0].tile) / 1e6) == 4
    assert (layout.tile.height, layout.tiles.count, layout.shares.size) == (2, 896, 14)


def test_every_setting_draws():
    chips = list(itertools.product(CORE_COUNTS, UB_SIZES.values()))
    search, core_map = explore("pool_tile_search"), explore("pool_core_map")
    for (cores, ub_bytes), case in itertools.product(chips, SEARCHES):
        assert search.set(case=case, cores=cores, ub_bytes=ub_bytes, step=9).error is None
    for (cores, ub_bytes), window, images in itertools.product(chips, WINDOWS, (2, 9, 129)):
        assert not core_map.set(images=images, window=window, cores=cores, ub_bytes=ub_bytes).error


def test_reads_equal_those_of_the_tasks():
    rng, tiled = np.random.default_rng(6), 0
    for _ in range(30):
        shape, (size, stride) = rng.integers((1, 7, 7, 1), (4, 14, 14, 80)), rng.integers(1, 4, 2)
        plan = tiling.avg_pool_grad(shape, size, stride, "SAME", chip=Chip(8, 0, 16384))
        if isinstance(plan.layout, TiledPool):
            tiled += 1
            reads = sum(volume(task.reads["dy"]) for task in kernels.tasks(plan))
            assert (
                exercise("pool_dy_reads").reference(plan.layout.problem, plan.layout.tile) == reads
            )
    assert tiled > 20


def test_costs():
    band = Tile(1, 2, 8, 1)
    nchw = tiling.avg_pool_grad((1, 1, 40, 50), 3, (1, 2), "SAME", "NCHW").layout.problem
    assert (nchw.windows_of(band), nchw.dx_bytes(band), nchw.dy_bytes(band)) == ((4, 5), 64, 128)
    assert nchw.ub_bytes(band) == 3456
    nhwc = tiling.avg_pool_grad((1, 8, 8, 1), 3, 1, "SAME").layout.problem
    assert nhwc.windows_of(band) == (4, 10)
    assert nhwc.ub_bytes(band) == nhwc.ub_bytes(band._replace(channels=8)) == 7168


def test_the_decoder_accepts_exactly_the_keys_that_occur():
    keys = set()
    for images, (size, stride, padding) in itertools.product(
        (64, 2**20), [(2, 2, "VALID"), (3, 1, "SAME"), (100, 1, "VALID")]
    ):
        for shape, layout in [((images, 100, 100, 1), "NHWC"), ((images, 1, 100, 100), "NCHW")]:
            keys.add(tiling.avg_pool_grad(shape, size, stride, padding, layout).key)
    assert keys == {key for key in range(2**BITS) if not objection(unpacked(key))}
    assert (len(keys), 2**BITS) == (12, 8192)


def test_clicking_a_bit_flips_it():
    explorer = explore("pool_key_decoder")
    explorer.click(("bit", 10))
    assert explorer.controls["key"].value == tiling.avg_pool_grad((130, 8, 8, 1), 2, 2).key == 273


def test_rung_5_cuts_channels_once_a_tile_is_one_pixel():
    shape, window = SEARCHES["Inception"]
    for cores in CORE_COUNTS:
        chip = Chip(cores, 0, UB_SIZES["16"])
        layout = tiling.avg_pool_grad(shape, *window, chip=chip).layout
        assert (layout.trials[-1].rung, layout.tile) == (5, (1, 1, 1, 128))
        assert not layout.problem.fits(Tile(1, 1, 1, 288), chip)


def test_the_chart_of_batches():
    names = run_cells("06", "c06a7102")
    (cores,), (most, best) = curves(names["left"]), curves(names["right"])
    assert {cores[n] for n in range(65, 513, 64)} == {33}
    assert (most[449], best[449]) == (14, 8)
    names = run_cells("06", "c06a7102", change=("= 8,", "= 32,"))
    assert max(plan.layout.tile.images for plan in names["swept"]) == 2
    assert (curves(names["left"])[0][449], curves(names["right"])[0][449]) == (57, 8)
