"""UpsampleNearest2dGrad's tiler (Ascend 950, SIMT): it decides little more than a core count."""

from ctypes import c_int32

from numpy.typing import DTypeLike

from opsviz import arguments, typed
from opsviz.arguments import INT32_MAX, Numbers, Shape
from opsviz.chip import SIMT_THREADS, SYSTEM_WORKSPACE_BYTES, Chip, read_chip
from opsviz.ops.nearest import NearestAxis
from opsviz.ops.resize_arguments import read_output_size, read_scales
from opsviz.tiling.nearest.defects import defects_of
from opsviz.tiling.nearest.fields import fields_of
from opsviz.tiling.nearest.layout import DATA_CACHE_BYTES, SimtNearest
from opsviz.tiling.plan import Plan
from opsviz.tiling.splits import GridStride, ceil_div, round_up
from opsviz.words import counted

FAMILY = "950"
LEAST_SHARE = 1024
WARP_THREADS = 32


@typed.takes_text
def upsample_nearest2d_grad(
    input_size: Numbers,
    output_size: Numbers,
    scales_h: float | None = 0.0,
    scales_w: float | None = 0.0,
    dtype: DTypeLike = "float32",
    *,
    chip: Chip | str = "ascend950",
) -> Plan[SimtNearest]:
    """Plan dx of shape `input_size` (NCHW). `scales_*` is PyTorch's `scale_factor`."""
    chip = read_chip(chip, "vector_cores", "ub_bytes", family=FAMILY)
    output_size = read_output_size(output_size)
    input_size = arguments.wholes("input_size", input_size, lengths=(4,))
    scales = read_scales(scales_h=scales_h, scales_w=scales_w)
    dtype = arguments.dtype_name("dtype", dtype)
    images, channels, height, width = _cut_to_int32("input_size", input_size)
    dy_height, dy_width = _cut_to_int32("output_size", output_size)
    if chip.ub_bytes <= DATA_CACHE_BYTES:
        raise ValueError(
            f"chip has ub_bytes = {chip.ub_bytes:,}; the tiler needs more than the "
            f"{DATA_CACHE_BYTES:,} that it leaves to the threads' data cache"
        )

    items = channels * height * width
    share = round_up(max(ceil_div(items, chip.vector_cores), LEAST_SHARE), WARP_THREADS)
    index_bits, threads = (32, SIMT_THREADS) if items <= INT32_MAX else (64, SIMT_THREADS // 2)
    layout = SimtNearest(
        images,
        channels,
        NearestAxis(height, dy_height, scales["scales_h"]),
        NearestAxis(width, dy_width, scales["scales_w"]),
        share,
        GridStride(items, ceil_div(items, share), threads),
        index_bits,
    )
    args = {"input_size": input_size, "output_size": output_size, **scales, "dtype": dtype}
    return Plan(
        op="upsample_nearest2d_grad",
        args=args,
        chip=chip,
        template="simt",
        key=0,
        block_dim=layout.items.count,
        workspace_bytes=SYSTEM_WORKSPACE_BYTES,
        layout=layout,
        fields=fields_of(layout, chip),
        why=_why(layout, chip),
        defects=tuple(defects_of(args, layout)),
    )


def _cut_to_int32(name: str, sizes: Shape) -> Shape:
    cut = tuple(c_int32(size).value for size in sizes)
    for place, size in enumerate(sizes):
        if cut[place] < 1:
            note = "" if cut[place] == size else f", which upstream's 32 bits make {cut[place]:,}"
            raise ValueError(f"{name}[{place}] must be from 1 to {INT32_MAX:,}, got {size:,}{note}")
    return arguments.shape(name, cut)


def _why(layout: SimtNearest, chip: Chip) -> tuple[str, ...]:
    items, loads = layout.items, layout.items.loads()
    images, channels, height, width = layout.dx_shape
    cores = counted(chip.vector_cores, "core")
    even = ceil_div(items.items, chip.vector_cores)
    if even < LEAST_SHARE:
        adjusted = f"which is raised to the minimum of {LEAST_SHARE:,}"
    elif even < layout.share:
        adjusted = f"which is rounded up to {layout.share:,}, a multiple of {WARP_THREADS}"
    else:
        adjusted = f"which is already a multiple of {WARP_THREADS}"
    return (
        f"One image of dx has {channels:,} × {height:,} × {width:,} = "
        f"{counted(items.items, 'item')}. The batch of {images:,} adds none: a thread finds its "
        "box of dy once and uses it in every image.",
        f"Over {cores} that is a share of {even:,}, {adjusted}.",
        f"Shares of {layout.share:,} need {items.count} of {cores}. The kernel never sees it.",
        f"The count of items is {'below' if layout.index_bits == 32 else 'at least'} 2³¹, so "
        f"indices have {layout.index_bits} bits and a core runs {items.threads:,} threads.",
        f"Items are dealt {items.threads:,} at a time, in {counted(items.rounds, 'round')}: the "
        f"busiest core gets {loads.max():,} and the least busy {loads.min():,}.",
        f"Of {chip.ub_bytes:,} bytes of UB, {DATA_CACHE_BYTES:,} are left as the data cache.",
    )
