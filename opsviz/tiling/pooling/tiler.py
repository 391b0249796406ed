"""AvgPoolGrad's tiler: check the call, choose a template, and say why."""

import math
from collections.abc import Sequence

from numpy.typing import DTypeLike

from opsviz import arguments, typed
from opsviz.arguments import Numbers, Shape
from opsviz.chip import SYSTEM_WORKSPACE_BYTES, Chip, read_chip
from opsviz.ops import pooling_arguments as pooling
from opsviz.ops.windows import PADDINGS
from opsviz.tiling.plan import Plan
from opsviz.tiling.pooling.defects import defects_of
from opsviz.tiling.pooling.fields import fields_of, key_of, template_of
from opsviz.tiling.pooling.layout import PoolLayout, PoolProblem, TiledPool
from opsviz.tiling.pooling.templates import choose
from opsviz.words import later, say

FAMILY = "950"
UNKNOWN_DIM = -1
UPSTREAMS_LIMIT = later(
    "That is a limit of upstream's AvgPoolGrad; ops.avg_pool_grad has the other rules"
)


@typed.takes_text
def avg_pool_grad(
    orig_input_shape: Numbers,
    ksize: Numbers,
    strides: Numbers,
    padding: str = "VALID",
    data_format: str = "NHWC",
    dtype: DTypeLike = "float32",
    grad_shape: Numbers | None = None,
    *,
    ceil_mode: bool = False,
    count_include_pad: bool | None = None,
    chip: Chip | str = "ascend950",
) -> Plan[PoolLayout]:
    """Plan dx of shape `orig_input_shape`. `grad_shape`, that of dy, defaults to the right one."""
    padding = _padding(padding)
    for name, value in (("ceil_mode", ceil_mode), ("count_include_pad", count_include_pad)):
        if value is not None and arguments.flag(name, value):
            raise ValueError(
                say(
                    "{name} must be False. {why}",
                    name=name,
                    why=say(UPSTREAMS_LIMIT),
                )
            )
    shape = _not_empty("orig_input_shape", orig_input_shape)
    dtype = arguments.dtype_name("dtype", dtype)
    data_format = arguments.keyword("data_format", data_format, pooling.DATA_FORMATS)
    axis = pooling.height_axis(len(shape), data_format)
    rows, columns = pooling.place_windows(shape[axis : axis + 2], ksize, strides, axis, padding)
    dy_shape = pooling.pooled_shape(shape, axis, rows, columns)
    grad_shape = dy_shape if grad_shape is None else _not_empty("grad_shape", grad_shape)
    if grad_shape[axis : axis + 2] != (rows.count, columns.count):
        raise ValueError(
            say(
                "grad_shape {grad_shape} must have height and width {rows.count}×{columns.count}, "
                "which ksize {rows.size}×{columns.size} with strides "
                "{rows.stride}×{columns.stride} gives on the {rows.length}×{columns.length} image",
                grad_shape=list(grad_shape),
                rows=rows,
                columns=columns,
            )
        )
    args = {
        "orig_input_shape": shape,
        "ksize": arguments.wholes("ksize", ksize),
        "strides": arguments.wholes("strides", strides),
        "padding": padding,
        "data_format": data_format,
        "dtype": dtype,
        "grad_shape": grad_shape,
    }
    chip = read_chip(chip, "vector_cores", family=FAMILY)

    images, channels = math.prod(shape[:axis]), math.prod(shape[axis + 2 :])
    element_bytes = arguments.SIZES[dtype]
    problem = PoolProblem(images, rows, columns, channels, data_format, element_bytes)
    layout, why = choose(problem, chip)
    return Plan(
        op="avg_pool_grad",
        args=args,
        chip=chip,
        template=template_of(layout),
        key=key_of(layout),
        block_dim=(layout.shares if isinstance(layout, TiledPool) else layout.cells).count,
        workspace_bytes=SYSTEM_WORKSPACE_BYTES,
        layout=layout,
        fields=fields_of(layout),
        why=tuple(why),
        defects=tuple(defects_of(args, dy_shape, layout)),
    )


def infer_avg_pool_grad(
    orig_input_shape: Sequence[int | None] | None,
    ksize: Numbers,
    strides: Numbers,
    padding: str = "VALID",
    data_format: str = "NHWC",
    dtype: DTypeLike = "float32",
    grad_format: str = "ND",
) -> tuple[Shape, str]:
    """The shape and dtype of dx, as upstream infers them in the stage before tiling.

    `orig_input_shape` is the content of a tensor, so it may not be known yet: pass `[None] * 4`
    when only its length is known, and `None` when not even that is.
    """
    arguments.keyword("grad_format", grad_format, ("ND", *pooling.DATA_FORMATS))
    _padding(padding)
    if not isinstance(data_format, str):
        raise ValueError(
            say(
                "data_format must be text, got {data_format}",
                data_format=arguments.brief(data_format),
            )
        )
    data_format = data_format.strip().upper()
    for name, values in (("ksize", ksize), ("strides", strides)):
        numbers = arguments.wholes(name, values, lengths=(4,))
        if data_format in pooling.DATA_FORMATS:
            pooling.refuse_pooling_images_or_channels(name, numbers, data_format)
    if orig_input_shape is None:
        raise ValueError(
            say("orig_input_shape must hold 3 or 4 numbers, but its length is unknown")
        )
    if isinstance(orig_input_shape, list | tuple) and any(n is None for n in orig_input_shape):
        orig_input_shape = [UNKNOWN_DIM] * len(orig_input_shape)
    shape = arguments.wholes("orig_input_shape", orig_input_shape, lengths=(3, 4))
    return shape, arguments.dtype_name("dtype", dtype, arguments.SIZES)


def _padding(padding: str) -> str:
    try:
        return arguments.keyword("padding", padding, PADDINGS)
    except ValueError as error:
        raise ValueError(f"{error}. {say(UPSTREAMS_LIMIT)}") from None


def _not_empty(name: str, values: Numbers) -> Shape:
    shape = arguments.shape(name, values, ranks=(3, 4), least=0)
    if 0 in shape:
        raise ValueError(
            say(
                "{name} {shape} is empty; every size must be at least 1 (upstream refuses, plans "
                "0 cores, divides by zero or never returns)",
                name=name,
                shape=list(shape),
            )
        )
    return shape
