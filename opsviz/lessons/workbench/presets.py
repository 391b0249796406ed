"""The presets of the tilers other than pooling's: layers of real networks.

The sizes of the graphs are those of the data sets. The other shapes are typical rather than exact:
implementations of a network differ, and batch sizes and counts of points are our choice.
"""

from typing import Any

from opsviz.words import later

Presets = dict[str, dict[str, Any]]


def _resize(shape: tuple[int, ...], height: int, width: int, **more: Any) -> dict[str, Any]:
    return {"input_size": shape, "output_size": (height, width), **more}


def _scatter(rows: int, buckets: int, *features: int) -> dict[str, Any]:
    """The workbench makes index's and out's shapes from these, so they follow a typed src."""
    return {"src_shape": (rows, *features), "out_shape": (buckets,)}


NEAREST: Presets = {
    later("YOLOv5s neck, 20 to 40"): _resize((16, 256, 20, 20), 40, 40),
    later("YOLOv5s neck, 40 to 80"): _resize((16, 128, 40, 40), 80, 80),
    later("FPN top-down path, P5 to P4"): _resize((2, 256, 25, 38), 50, 76),
    later("Stable Diffusion U-Net, 32 to 64"): _resize((4, 640, 32, 32), 64, 64, dtype="float16"),
    later("Stable Diffusion decoder, 256 to 512"): _resize((1, 256, 256, 256), 512, 512),
}
BILINEAR: Presets = {
    later("DeepLabV3 logits, 65 to 520"): _resize((8, 21, 65, 65), 520, 520),
    later("DeepLabV3+ decoder, 33 to 129"): _resize((8, 256, 33, 33), 129, 129, align_corners=True),
    later("PSPNet pyramid, 6 to 60"): _resize((8, 512, 6, 6), 60, 60, align_corners=True),
    later("SegFormer logits, 128 to 512"): _resize((8, 150, 128, 128), 512, 512),
    later("SegFormer logits, Cityscapes image"): _resize((1, 19, 256, 512), 1024, 2048),
}
BATCH_NORM: Presets = {
    later("ResNet-50 stem"): {"shape": (32, 64, 112, 112)},
    later("ResNet-50 last stage"): {"shape": (32, 2048, 7, 7), "dtype": "float16"},
    later("ResNet-50 stem, frozen"): {"shape": (2, 64, 400, 608), "training": False},
    later("MobileNetV2 stem"): {"shape": (32, 112, 112, 32), "data_format": "NHWC"},
    later("MobileNetV3 stem"): {"shape": (128, 16, 112, 112)},
    later("R3D-18 stem, video"): {"shape": (8, 64, 16, 56, 56), "data_format": "NCDHW"},
}
SCATTER: Presets = {
    later("Cora, edges to nodes"): _scatter(10_556, 2_708, 1_433),
    later("ogbn-arxiv, edges to nodes"): _scatter(1_166_243, 169_343, 128),
    later("Reddit, edges to nodes"): _scatter(114_615_892, 232_965, 602),
    later("PointPillars, points to pillars"): _scatter(120_000, 12_000, 3),
    later("PointPillars, heights alone"): _scatter(120_000, 12_000),
}
DIVIDE: Presets = {
    name: {"src_shape": layer["out_shape"] + layer["src_shape"][1:]}
    for name, layer in SCATTER.items()
}
