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
from opsviz.words import counted, say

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
            say(
                "chip has ub_bytes = {ub_bytes:,}; the tiler needs more than the "
                "{data_cache_bytes:,} that it leaves to the threads' data cache",
                ub_bytes=chip.ub_bytes,
                data_cache_bytes=DATA_CACHE_BYTES,
            )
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
            note = (
                ""
                if cut[place] == size
                else say(", which upstream's 32 bits make {cut:,}", cut=cut[place])
            )
            raise ValueError(
                say(
                    "{name}[{place}] must be from 1 to {int32_max:,}, got {size:,}{note}",
                    name=name,
                    place=place,
                    int32_max=INT32_MAX,
                    size=size,
                    note=note,
                )
            )
    return arguments.shape(name, cut)


def _why(layout: SimtNearest, chip: Chip) -> tuple[str, ...]:
    items, loads = layout.items, layout.items.loads()
    images, channels, height, width = layout.dx_shape
    cores = counted(chip.vector_cores, "core")
    even = ceil_div(items.items, chip.vector_cores)
    if even < LEAST_SHARE:
        adjusted = say("which is raised to the minimum of {least_share:,}", least_share=LEAST_SHARE)
    elif even < layout.share:
        adjusted = say(
            "which is rounded up to {share:,}, a multiple of {warp_threads}",
            share=layout.share,
            warp_threads=WARP_THREADS,
        )
    else:
        adjusted = say("which is already a multiple of {warp_threads}", warp_threads=WARP_THREADS)
    return (
        say(
            "One image of dx has {channels:,} × {height:,} × {width:,} = {items}. The batch of "
            "{images:,} adds none: a thread finds its box of dy once and uses it in every image.",
            channels=channels,
            height=height,
            width=width,
            items=counted(items.items, "item"),
            images=images,
        ),
        say(
            "Over {cores} that is a share of {even:,}, {adjusted}.",
            cores=cores,
            even=even,
            adjusted=adjusted,
        ),
        say(
            "Shares of {share:,} need {count} of {cores}. The kernel never sees it.",
            share=layout.share,
            count=items.count,
            cores=cores,
        ),
        say(
            "The count of items is {side} 2³¹, so indices have {index_bits} bits and a core runs "
            "{threads:,} threads.",
            side=say("below") if layout.index_bits == 32 else say("at least"),
            index_bits=layout.index_bits,
            threads=items.threads,
        ),
        say(
            "Items are dealt {threads:,} at a time, in {rounds}: the busiest core gets {most:,} "
            "and the least busy {least:,}.",
            threads=items.threads,
            rounds=counted(items.rounds, "round"),
            most=loads.max(),
            least=loads.min(),
        ),
        say(
            "Of {ub_bytes:,} bytes of UB, {data_cache_bytes:,} are left as the data cache.",
            ub_bytes=chip.ub_bytes,
            data_cache_bytes=DATA_CACHE_BYTES,
        ),
    )
