"""Images, pixel for pixel: far smaller and quicker than a shape for each pixel."""

import base64
import struct
import zlib

import numpy as np
from numpy.typing import ArrayLike

from opsviz.draw.figure import Figure
from opsviz.draw.layout import PAGE_WIDTH, add_title, column, paragraph, row
from opsviz.draw.palette import BAD, NEUTRAL
from opsviz.draw.picture import Picture
from opsviz.words import say

LEVELS = 255
GAP = 20


def raster(
    values: ArrayLike,
    size: tuple[float, float],
    *,
    title: str = "",
    subtitle: str = "",
    colour: str = "",
) -> Figure:
    """Values from 0 to 1, as black to white or else as tints of `colour`. NaN is drawn in BAD."""
    pixels = _pixels(values)
    # Just under LEVELS, so that round values such as 0.2 lie safely inside a level.
    levels = np.nan_to_num(pixels.clip(0, 1) * (LEVELS - 0.1), nan=LEVELS).astype(np.uint8)
    data = base64.b64encode(_png(levels, colour)).decode()
    figure = Figure()
    figure.parts.append(
        f'<image width="{size[0]:.5g}" height="{size[1]:.5g}" preserveAspectRatio="none" '
        f'style="image-rendering:pixelated" href="data:image/png;base64,{data}"/>'
    )
    figure.rect((0, 0, *size), stroke=NEUTRAL, weight=1, radius=0)
    return add_title(figure, title, subtitle)


def show_images(caption: str, /, **images: ArrayLike) -> Picture:
    """`show_images("what to notice", x=x, y=y)`: grey images side by side, in squares."""
    if not images:
        raise ValueError(say("show_images needs at least one image, such as x=x"))
    side = min(260, (PAGE_WIDTH + GAP) // len(images) - GAP)
    figures = []
    for name, image in images.items():
        pixels = _pixels(image)
        (rows, columns), scale = pixels.shape, side / max(pixels.shape)
        size, title = (columns * scale, rows * scale), say(name.replace("_", " "))
        figures.append(
            raster(
                pixels,
                size,
                title=title,
                subtitle=say("{rows}×{columns} pixels", rows=rows, columns=columns),
            )
        )
    return Picture(column(row(*figures, gap=GAP), paragraph(caption, muted=True), gap=14), caption)


def _pixels(image: ArrayLike) -> np.ndarray:
    """Rows by columns. Leading axes of length 1, as in (1, 1, H, W), are dropped."""
    pixels = np.atleast_2d(np.asarray(image, float))
    if pixels.size == 0 or any(length != 1 for length in pixels.shape[:-2]):
        raise ValueError(
            say("an image needs one 2-D plane with pixels, got shape {shape}", shape=pixels.shape)
        )
    return pixels.reshape(pixels.shape[-2:])


def _png(levels: np.ndarray, colour: str) -> bytes:
    rows, columns = levels.shape
    ramp = np.arange(LEVELS, dtype=np.uint8)
    colours = bytes.fromhex(colour[1:]) * LEVELS if colour else ramp.repeat(3).tobytes()
    lines = np.zeros((rows, 1 + columns), np.uint8)  # each begins with its filter: 0, for none
    lines[:, 1:] = levels
    chunks = [
        b"IHDR" + struct.pack(">IIBBBBB", columns, rows, 8, 3, 0, 0, 0),
        b"PLTE" + colours + bytes.fromhex(BAD[1:]),
        b"tRNS" + (ramp.tobytes() if colour else b"\xff"),
        # Not compressed, so that a saved picture does not depend on the version of zlib.
        b"IDAT" + zlib.compress(lines.tobytes(), 0),
        b"IEND",
    ]
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
