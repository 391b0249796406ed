"""The workbench's controls, and how they follow one another."""

from collections.abc import Callable
from typing import Any

import ipywidgets

from opsviz import typed
from opsviz.arguments import DEVICE_DTYPES
from opsviz.chip import CHIPS
from opsviz.lessons.workbench import operators
from opsviz.lessons.workbench.operators import CUSTOM
from opsviz.lessons.workbench.presets import PRESETS
from opsviz.widgets import controls
from opsviz.widgets.controls import OWN

CHIP_PARTS = ("vector_cores", "cube_cores", "ub_bytes")
# Control -> (its width in pixels, what it shows while empty).
TYPED = {
    "shape": (290, "8, 64, 56, 56"),
    "ksize": (140, "3, 3"),
    "strides": (140, "2, 2"),
    "output_size": (220, "height, width"),
    "scales_h": (210, ""),
    "scales_w": (210, ""),
    "index_shape": (190, "optional"),
    "out_shape": (250, ""),
    "count_shape": (220, "optional"),
    "dim": (110, "0"),
    "grad_shape": (200, "optional"),
}
ROWS = (
    "operator preset",
    "shape ksize strides output_size index_shape out_shape count_shape",
    "dim data_format padding dtype grad_shape weight_dtype training scales_h scales_w "
    "align_corners",
    "chip vector_cores cube_cores ub_bytes",
)


def _menu(label: str, options: Any) -> ipywidgets.Dropdown:
    return ipywidgets.Dropdown(options=options, description=label)


class Form:
    def __init__(self) -> None:
        self.controls: dict[str, ipywidgets.Widget] = {
            "operator": _menu("operator", list(PRESETS)),
            "preset": _menu("preset", [OWN]),
            "data_format": _menu("data_format", ["NCHW", "NHWC"]),
            "padding": _menu("padding", ["VALID", "SAME"]),
            "dtype": _menu("dtype", DEVICE_DTYPES),
            "weight_dtype": _menu("weight_dtype", ["float32", "as dtype"]),
            "training": controls.switch("training"),
            "align_corners": controls.switch("align_corners"),
            **{name: controls.text(name, "", width) for name, (width, _) in TYPED.items()},
            "chip": _menu("chip", [*CHIPS, CUSTOM]),
            **{name: controls.text(name, "", 170) for name in CHIP_PARTS},
        }
        for name, (_, placeholder) in TYPED.items():
            self.controls[name].placeholder = placeholder
        self.controls["out_shape"].description = "buckets or out_shape"
        self.rows = [[self.controls[name] for name in row.split()] for row in ROWS]
        self.on_change: dict[str, Callable[..., None]] = {
            **dict.fromkeys(TYPED, self._leave_preset),
            **dict.fromkeys(CHIP_PARTS, lambda: self._put(chip=CUSTOM)),
            "shape": self._keep_shape,
            "operator": self._load_operator,
            "preset": self._load_preset,
            "chip": self._load_chip,
            "data_format": lambda **settings: self._put(**self.implied("data_format", **settings)),
        }
        self._shape_is_typed = False
        self._load_operator(self.controls["operator"].value)

    def implied(self, moved: str, operator: str, **settings: Any) -> dict[str, Any]:
        """The values that other controls take when this menu moves."""
        if moved == "operator":
            preset = next(iter(PRESETS[operator]))
            start = {"preset": preset, "chip": operators.defaults(operator)["chip"]}
            return start | self.implied("preset", operator, preset=preset)
        if moved == "preset" and settings["preset"] != OWN:
            return operators.settings_of(operator, PRESETS[operator][settings["preset"]])
        # A preset stays the same layer in the other layout. What was typed is left as it is.
        if (
            moved == "data_format"
            and moved in operators.defaults(operator)
            and not self._shape_is_typed
        ):
            images, *rest = typed.shape("shape", settings["shape"])
            rest = [*rest[1:], rest[0]] if settings[moved] == "NHWC" else [rest[-1], *rest[:-1]]
            return {"shape": operators.as_text([images, *rest])}
        return {}

    def _put(self, **values: Any) -> None:
        for name, value in values.items():
            self.controls[name].value = value

    def _load_operator(self, operator: str) -> None:
        names, kind = operators.control_names(operator), operators.core_kind(operator)
        needed = {"operator", "preset", "chip", kind, "ub_bytes", *names.values()}
        for name, control in self.controls.items():
            control.layout.display = None if name in needed else "none"
        self.controls["shape"].description = next(iter(names))
        for name in ("scales_h", "scales_w"):
            inverted = operator == "upsample_bilinear2d_grad"
            self.controls[name].placeholder = "1 / " * inverted + "scale_factor"
        self.controls["preset"].options = [*PRESETS[operator], OWN]
        self._put(**self.implied("operator", operator=operator))
        self._load_chip(self.controls["chip"].value)
        self._shape_is_typed = False

    def _load_preset(self, **settings: Any) -> None:
        self._put(**self.implied("preset", **settings))
        self._shape_is_typed &= settings["preset"] == OWN

    def _load_chip(self, chip: str) -> None:
        """A real chip fills in its numbers, which are then the start of a custom one."""
        if chip != CUSTOM:
            self._put(**{part: str(getattr(CHIPS[chip], part)) for part in CHIP_PARTS})

    def _leave_preset(self) -> None:
        self._put(preset=OWN)

    def _keep_shape(self) -> None:
        self._shape_is_typed = True
        self._leave_preset()
