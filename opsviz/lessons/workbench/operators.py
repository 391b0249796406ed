"""Between a tiler's arguments and the values of the workbench's controls."""

import inspect
from collections.abc import Mapping
from functools import cache
from typing import Any

from opsviz import tiling, typed
from opsviz.arguments import Shape
from opsviz.chip import CHIPS, MAX_UB_BYTES, Chip
from opsviz.tiling.plan import Plan

CUSTOM = "custom"
MAX_CORES = 256
OPTIONAL = ("grad_shape", "scales_h", "scales_w", "index_shape", "count_shape")


@cache
def defaults(operator: str) -> dict[str, Any]:
    """The tiler's arguments in order, with None for those that must be given."""
    parameters = inspect.signature(getattr(tiling, operator)).parameters
    return {name: None if p.default is p.empty else p.default for name, p in parameters.items()}


@cache
def control_names(operator: str) -> dict[str, str]:
    """Argument -> its control. Whatever a tiler calls its first argument, that is `shape`."""
    first, *others = defaults(operator)
    return {first: "shape"} | {name: name for name in others if name != "chip"}


def core_kind(operator: str) -> str:
    return "cube_cores" if operator == "upsample_bilinear2d_grad" else "vector_cores"


def as_text(value: Any, separator: str = ", ") -> str:
    """A shape or a number as it would be typed."""
    return separator.join(map(str, value)) if isinstance(value, tuple | list) else str(value)


def settings_of(operator: str, preset: Mapping[str, Any]) -> dict[str, Any]:
    """Control -> its value, for every argument of the tiler."""
    settings = {}
    for name, control in control_names(operator).items():
        value = preset.get(name, defaults(operator)[name])
        if name in OPTIONAL and not value:
            value = ""
        if name == "data_format":
            value = value.replace("D", "")  # the shape's rank brings the depth back
        settings[control] = value if isinstance(value, bool) else as_text(value)
    return settings


def plan_of(settings: Mapping[str, Any]) -> Plan:
    """Read the controls that the chosen operator uses, and call its tiler."""
    operator = settings["operator"]
    args = {name: _read(name, settings[own]) for name, own in control_names(operator).items()}
    if operator == "batch_norm_grad":
        if len(args["shape"]) == 5:
            args["data_format"] = args["data_format"].replace("HW", "DHW")
        if args["weight_dtype"] != "float32":
            args["weight_dtype"] = args["dtype"]
    if "src_shape" in args:
        args |= _shapes_from_src(**args)
    if len(args.get("output_size", ())) == 1:
        args["output_size"] *= 2
    return getattr(tiling, operator)(**args, chip=_chip(settings))


def _shapes_from_src(src_shape: Shape, dim: int = 0, **given: Any) -> dict[str, Shape]:
    """What is left open follows src. Upstream accepts shapes that disagree, so typed ones stay."""
    shapes = {name: src_shape[: dim + 1] for name, shape in given.items() if shape is None}
    if len(buckets := given.get("out_shape", ())) == 1:
        shapes["out_shape"] = (*src_shape[:dim], *buckets, *src_shape[dim + 1 :])
    return shapes


def _read(name: str, value: Any) -> Any:
    if name in OPTIONAL and not value.strip():
        return None
    if name in ("scales_h", "scales_w"):
        return typed.decimal(name, value)
    if name == "dim":
        return typed.whole(name, value, 0)
    if name.endswith(("shape", "size", "strides")):
        return typed.shape(name, value)
    return value


def _chip(settings: Mapping[str, Any]) -> Chip:
    if settings["chip"] != CUSTOM:
        return CHIPS[settings["chip"]]
    kind = core_kind(settings["operator"])
    cores = {
        "vector_cores": 0,
        "cube_cores": 0,
        kind: typed.whole(kind, settings[kind], 1, MAX_CORES),
    }
    ub_bytes = typed.whole("ub_bytes", settings["ub_bytes"], 1, MAX_UB_BYTES)
    return Chip(cores["vector_cores"], cores["cube_cores"], ub_bytes, "a custom chip")
