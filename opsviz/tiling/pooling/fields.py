"""How upstream spells an AvgPoolGrad layout: the template, the key and the struct's fields."""

import math

from opsviz.arguments import INT32_MAX
from opsviz.tiling.pooling.layout import TEMPLATE_PRIORITY, PoolLayout, SimtPool, TiledPool
from opsviz.tiling.splits import Cut

KEY_FIELD_BITS = {
    "kernel": 4,
    "layout": 4,
    "int32": 1,
    "padded": 1,
    "range_check": 1,
    "count_padding": 1,
    "fixed_divisor": 1,
}


def template_of(layout: PoolLayout) -> str:
    return "simt" if isinstance(layout, SimtPool) else layout.problem.data_format.lower()


def key_of(layout: PoolLayout) -> int:
    """Each field stores the position of its value in a declared list, not the value."""
    stored = {
        "kernel": list(TEMPLATE_PRIORITY).index(template_of(layout)),
        "layout": ("NCHW", "NHWC").index(layout.problem.data_format),
        "int32": math.prod(layout.problem.shape) <= INT32_MAX,
        "range_check": isinstance(layout, TiledPool) and layout.range_check,
    }
    key = 0
    for name, bits in reversed(KEY_FIELD_BITS.items()):
        key = key << bits | stored.get(name, 0)
    return key


def fields_of(layout: PoolLayout) -> dict[str, int]:
    problem = layout.problem
    rows, columns = problem.rows, problem.columns
    dx_plane, dy_plane = (rows.length, columns.length), (rows.count, columns.count)
    window = (rows.size, columns.size, rows.stride, columns.stride)
    pads = (*rows.pads, *columns.pads)
    if isinstance(layout, SimtPool):
        return {
            **_named("nDim cDim hInDim wInDim", problem.images, problem.channels, *dx_plane),
            **_named("hPooledDim wPooledDim kSizeH kSizeW stridesH stridesW", *dy_plane, *window),
            **_named("padHLeft padHRight padWLeft padWRight", *pads),
            **_named("countIncludePad divisorOverride", 0, 0),
        }
    nhwc = problem.data_format == "NHWC"
    fields = _named("hGrad wGrad", *dy_plane) | ({"cOutput": problem.channels} if nhwc else {})
    fields |= _named("hOutput wOutput hKernel wKernel hStride wStride", *dx_plane, *window)
    if nhwc:
        fields |= _named("padTop padBottom padLeft padRight", *pads)
        axes = ["nOutput", "hOutput", "wOutput", "cOutput"]
    else:
        fields |= _named("padTopH padDownH padLeftW padRightW", *pads)
        axes = ["highAxis", "hOutput", "wOutput"]
    for axis, cut in zip(axes, map(Cut, problem.shape, layout.tile), strict=False):
        fields |= _named(f"{axis}Inner {axis}Tail {axis}Outer", cut.size, cut.tail, cut.count)
    fields |= {
        "normalCoreProcessNum": layout.shares.size,
        "tailCoreProcessNum": layout.shares.tail,
        "usedCoreNum": layout.shares.count,
        "outputBufferSize": problem.dx_bytes(layout.tile),
        "inputGradBufferSize" if nhwc else "gradBufferSize": problem.dy_bytes(layout.tile),
        **_named("hProBatchSize wProBatchSize divisorOverride", *problem.phases, 0),
    }
    return fields | (_named("countIncludePad tilingKey", 0, key_of(layout)) if nhwc else {})


def _named(names: str, *values: int) -> dict[str, int]:
    return dict(zip(names.split(), values, strict=True))
