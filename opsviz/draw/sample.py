"""A picture to resize: a sailing boat under the moon, drawn at any size."""

import numpy as np

from opsviz.words import say

MAX_SIDE = 2048
# As parts of the width and of the height.
MAST, DECK = 0.595, 0.7


def sample_image(height: int, width: int) -> np.ndarray:
    """Grey levels from 0 (black) to 1 (white). The scene is stretched to fill the shape."""
    if not all(side in range(1, MAX_SIDE + 1) for side in (height, width)):
        wanted = say("whole numbers from 1 to {max_side}", max_side=MAX_SIDE)
        raise ValueError(
            say(
                "height and width must be {wanted}, got {height!r} and {width!r}",
                wanted=wanted,
                height=height,
                width=width,
            )
        )
    down = (np.arange(height)[:, None] + 0.5) / height
    across = (np.arange(width) + 0.5) / width

    # A shape is each pixel's depth inside it: positive within, negative without.
    def disc(x: float, y: float, radius: float) -> np.ndarray:
        return radius - np.hypot(across - x, down - y)

    def polygon(*clockwise: tuple[float, float]) -> np.ndarray:
        depths = [
            ((x1 - x0) * (down - y0) - (y1 - y0) * (across - x0)) / np.hypot(x1 - x0, y1 - y0)
            for (x0, y0), (x1, y1) in zip(clockwise, clockwise[1:] + clockwise[:1], strict=True)
        ]
        return np.min(depths, axis=0)

    surface = 0.81 + 0.016 * np.sin(22 * across)
    ripple = 0.92 + 0.018 * np.sin(22 * across + 2)
    left, right = MAST - 0.015, MAST + 0.015
    back_to_front = [
        (np.minimum(disc(0.2, 0.21, 0.135), -disc(0.275, 0.165, 0.115)), 0.97),
        (polygon((0.57, 0.07), (0.57, 0.65), (0.19, 0.65)), 1.0),
        (np.minimum(polygon((0.62, 0), (2, 0.65), (0.62, 0.65)), disc(0.27, 0.68, 0.61)), 0.82),
        (polygon((left, 0.05), (right, 0.05), (right, 0.75), (left, 0.75)), 0.03),
        (polygon((0.15, DECK), (0.9, DECK), (0.76, 0.87), (0.28, 0.87)), 0.03),
        (down - surface, 0.3),
        (0.014 - np.abs(down - ripple), 0.75),
    ]
    image = 0.1 + 0.62 * down + np.zeros_like(across)
    for depth, grey in back_to_front:
        covered = np.clip(0.5 + depth * min(height, width), 0, 1)
        image += covered * (grey - image)
    return image
