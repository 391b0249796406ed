"""Average-pooling layers of real networks, as keyword arguments of `tiling.avg_pool_grad`.

Image sizes, channels, windows and padding are the architectures' own, at their usual input size.
Where a network repeats a layer, the one with the most channels stands for all. GoogLeNet's head
is its first. The batch sizes are our choice. The layout is NHWC unless the name says NCHW.
"""

from typing import Any

from opsviz.words import later


def _layer(
    shape: tuple[int, int, int, int],
    ksize: int,
    strides: int,
    padding: str = "VALID",
    data_format: str = "NHWC",
) -> dict[str, Any]:
    return {
        "orig_input_shape": shape,
        "ksize": ksize,
        "strides": strides,
        "padding": padding,
        "data_format": data_format,
    }


POOLING: dict[str, dict[str, Any]] = {
    "LeNet-5 S2": _layer((100, 28, 28, 6), 2, 2),
    "LeNet-5 S4": _layer((100, 10, 10, 16), 2, 2),
    later("GoogLeNet auxiliary head"): _layer((32, 14, 14, 512), 5, 3),
    "Inception-v3 35×35": _layer((32, 35, 35, 288), 3, 1, "SAME"),
    "Inception-v3 17×17": _layer((32, 17, 17, 768), 3, 1, "SAME"),
    "Inception-v3 8×8": _layer((32, 8, 8, 2048), 3, 1, "SAME"),
    later("Inception-v3 auxiliary head"): _layer((32, 17, 17, 768), 5, 3),
    later("DenseNet-121 transition 1"): _layer((32, 56, 56, 128), 2, 2),
    later("DenseNet-121 transition 3"): _layer((32, 14, 14, 512), 2, 2),
    later("ResNet-50 global pool"): _layer((32, 7, 7, 2048), 7, 1),
    later("ResNet-50-D shortcut, NCHW"): _layer((32, 256, 56, 56), 2, 2, data_format="NCHW"),
    "Inception-v3 35×35, NCHW": _layer((32, 288, 35, 35), 3, 1, "SAME", "NCHW"),
}
