"""Where each part of Twice stands in AvgPoolGrad (hicann/ops-nn, e5c3fa932)."""

from opsviz import draw
from opsviz.draw import palette
from opsviz.words import say

OWN, SHARED = "avg_pool_grad", "avg_pool_v2_grad"
# (the part, its folder, its file, what to search for)
STOPS = [
    (say("definition"), OWN, "op_host/…_def.cpp", "OP_ADD"),
    (say("tiler's entry"), OWN, "op_host/arch35/…_tiling.cpp", "IMPL_OP_OPTILING"),
    (say("tile"), SHARED, "op_host/arch35/…_nhwc_tiling.cpp", "DoUBTiling"),
    (say("share"), SHARED, "op_host/arch35/…_nhwc_tiling.cpp", "DoBlockTiling"),
    (say("struct"), SHARED, "op_kernel/arch35/…_tiling_data.h", "NHWCTilingData"),
    (say("kernel's entry"), OWN, "op_kernel/…_apt.cpp", "__global__"),
    (say("kernel's class"), SHARED, "op_kernel/arch35/…_nhwc_kernel.h", "::Process()"),
    (say("unit test"), OWN, "tests/ut/op_host/arch35/test_…_tiling.cpp", "TEST_F"),
]


def route() -> draw.Picture:
    point = say("Where to look: the tinted parts are in AvgPoolV2Grad's folder")
    tints = {place: palette.WEIGHT for place, stop in enumerate(STOPS) if stop[1] == SHARED}
    header = (
        say("part"),
        say("folder in pooling/"),
        say("file (… is the folder's name)"),
        say("search for"),
    )
    table = draw.table(header, STOPS, tints=tints)
    return draw.Picture(draw.column(draw.headline(point), table, gap=8), point)
