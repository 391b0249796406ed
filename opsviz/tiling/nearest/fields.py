"""How upstream spells UpsampleNearest2dGrad's layout."""

from opsviz.chip import Chip
from opsviz.tiling.nearest.layout import DATA_CACHE_BYTES, SimtNearest


def fields_of(layout: SimtNearest, chip: Chip) -> dict[str, float]:
    return {
        "needCoreNum": layout.items.count,
        "totalElements": layout.items.items,
        "dimN": layout.images,
        "dimC": layout.channels,
        "dimHin": layout.rows.inputs,
        "dimWin": layout.columns.inputs,
        "dimHout": layout.rows.outputs,
        "dimWout": layout.columns.outputs,
        "scaleH": float(layout.rows.factor),
        "scaleW": float(layout.columns.factor),
        "localMemorySize": chip.ub_bytes - DATA_CACHE_BYTES,
    }
