"""AvgPoolGrad's shape inference: the stage before tiling, with checks of its own."""

from collections.abc import Sequence

from numpy.typing import DTypeLike

from opsviz import arguments
from opsviz.arguments import Numbers, Shape
from opsviz.ops.pooling import DATA_FORMATS, refuse_pooling_images_or_channels
from opsviz.ops.windows import PADDINGS

UNKNOWN_DIM = -1


def infer_avg_pool_grad(
    orig_input_shape: Sequence[int | None] | None,
    ksize: Numbers,
    strides: Numbers,
    padding: str = "VALID",
    data_format: str = "NHWC",
    dtype: DTypeLike = "float32",
    grad_format: str = "ND",
) -> tuple[Shape, str]:
    """The shape and dtype of dx, as upstream infers them.

    `orig_input_shape` is the content of a tensor, so it may not be known yet: pass `[None] * 4`
    when only its length is known, and `None` when not even that is.
    """
    arguments.exactly("grad_format", grad_format, ("ND", *DATA_FORMATS))
    arguments.exactly("padding", padding, PADDINGS)
    if not isinstance(data_format, str):
        raise ValueError(f"data_format must be text, got {arguments.brief(data_format)}")
    for name, values in (("ksize", ksize), ("strides", strides)):
        numbers = arguments.wholes(name, values, lengths=(4,))
        if data_format in DATA_FORMATS:
            refuse_pooling_images_or_channels(name, numbers, data_format)
    if orig_input_shape is None:
        raise ValueError("orig_input_shape must hold 3 or 4 numbers, but its length is unknown")
    if isinstance(orig_input_shape, list | tuple) and any(n is None for n in orig_input_shape):
        orig_input_shape = [UNKNOWN_DIM] * len(orig_input_shape)
    shape = arguments.wholes("orig_input_shape", orig_input_shape, lengths=(3, 4))
    return shape, arguments.dtype_name("dtype", dtype, arguments.DTYPES)
