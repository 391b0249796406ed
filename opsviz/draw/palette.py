"""One meaning per colour, for the whole course.

Shapes are tinted by opacity over the theme's own background, so that one palette serves the light
and the dark theme. The hues are from Okabe and Ito's and Paul Tol's colour-blind-safe sets.
"""

INK = "currentColor"
PAPER = "var(--jp-layout-color0,#fff)"

X = "#2b8cd6"  # x and dx (ScatterMean: src)
Y = "#e69f00"  # y and dy (ScatterMean: the buckets)
WEIGHT = "#9a6fd0"  # weights, divisors, counts, indices
SCRATCH = "#009e73"  # partial results: the workspace, compute inside UB
NEUTRAL = "#8a8f98"  # padding, idle cores, free space
FOCUS = "#f0d000"  # the step or row that is current
GOOD = "#009e73"
BAD = "#d55e00"

_CORES = ("#44aa99", "#aa4499", "#b5a833", "#6655cc", "#ee6677", "#55bbee", "#228833", "#a5683a")


def core_colour(core: int) -> str:
    """Colours repeat every eight cores, so a picture also gives the core's number."""
    return _CORES[core % len(_CORES)]
