"""The workbench's controls, how they follow one another, and the plan that they stand for."""

import contextlib
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import ipywidgets

from opsviz import arguments, typed
from opsviz.chip import MAX_UB_BYTES, Chip, chips_of, read_chip
from opsviz.lessons.workbench.operators import OPERATORS, Operator
from opsviz.tiling.plan import Plan
from opsviz.widgets import controls
from opsviz.widgets.controls import OWN
from opsviz.widgets.explorer import Moves
from opsviz.words import later, say

CUSTOM = later("custom")
MAX_CORES = 256
CHIP_PARTS = ("vector_cores", "cube_cores", "ub_bytes")
# Control -> (its width in pixels, what it shows while empty).
TYPED = {
    "shape": (300, "8, 64, 56, 56"),
    "ksize": (140, "3, 3"),
    "strides": (140, "2, 2"),
    "output_size": (260, say("height, width")),
    "scales_h": (170, "scale_factor"),
    "scales_w": (170, "scale_factor"),
    "step_h": (190, "1 / scale_factor"),
    "step_w": (190, "1 / scale_factor"),
    "index_shape": (220, say("optional")),
    "out_shape": (300, ""),
    "count_shape": (220, say("optional")),
    "dim": (110, "0"),
    "grad_shape": (210, say("optional")),
}
ROWS = (
    "operator preset",
    "shape ksize strides output_size index_shape count_shape",
    "out_shape dim data_format padding dtype grad_shape weight_dtype training scales_h "
    "scales_w step_h step_w align_corners",
    "chip vector_cores cube_cores ub_bytes name",
)


def as_text(value: Any, separator: str = ", ") -> str:
    """A shape or a number as it would be typed."""
    return separator.join(map(str, value)) if isinstance(value, tuple | list) else str(value)


def plan_of(settings: Mapping[str, Any]) -> Plan:
    operator = OPERATORS[settings["operator"]]
    named = _named(settings["name"], operator)
    if settings["chip"] != CUSTOM:
        return operator.plan(settings, named.get("chip") or read_chip(settings["chip"]))
    kind = operator.core_kind
    cores = {kind: typed.whole(kind, settings[kind], 1, MAX_CORES)}
    ub_bytes = typed.whole("ub_bytes", settings["ub_bytes"], 1, MAX_UB_BYTES)
    chip = Chip(
        cores.get("vector_cores", 0), cores.get("cube_cores", 0), ub_bytes, say("a custom chip")
    )
    return operator.plan(settings, chip)


def _named(text: str, operator: Operator) -> dict[str, Any]:
    """The dtype or the chip that a pasted name stands for."""
    if not text.strip():
        return {}
    first, *_ = typed.tensors(say("the name"), text)
    with contextlib.suppress(ValueError):
        dtype = arguments.dtype_name("dtype", first)
        if "dtype" in operator.defaults or dtype == "float32":
            return {"dtype": dtype}
    try:
        chip = read_chip(text)
    except ValueError:
        dtypes = arguments.DEVICE_DTYPES if "dtype" in operator.defaults else ["float32"]
        raise ValueError(
            say(
                "{text} is neither a chip's name, such as 'Ascend910B4', nor a name for {choices}",
                text=arguments.brief(text),
                choices=arguments.either(dtypes),
            )
        ) from None
    return {"chip": read_chip(chip, family=operator.family)}


def _options(values: Iterable[str]) -> dict[str, str]:
    return {say(value): value for value in values}


def _menu(label: str, values: Iterable[str]) -> ipywidgets.Dropdown:
    return ipywidgets.Dropdown(options=_options(values), description=label)


class Form:
    def __init__(self) -> None:
        self.controls: dict[str, ipywidgets.Widget] = {
            "operator": _menu(say("operator"), OPERATORS),
            "preset": _menu(say("preset"), [OWN]),
            "data_format": _menu("data_format", ["NCHW", "NHWC"]),
            "padding": _menu("padding", ["VALID", "SAME"]),
            "dtype": _menu("dtype", arguments.DEVICE_DTYPES),
            "weight_dtype": _menu("weight_dtype", ["float32", later("as dtype")]),
            "training": controls.switch("training"),
            "align_corners": controls.switch("align_corners"),
            **{name: controls.text(name, "", width) for name, (width, _) in TYPED.items()},
            "chip": _menu(say("chip"), [CUSTOM]),
            **{name: controls.text(name, "", 145) for name in CHIP_PARTS},
            "name": controls.text(say("paste"), "", 200),
        }
        for name, (_, placeholder) in TYPED.items():
            self.controls[name].placeholder = placeholder
        self.controls["name"].placeholder = say("a chip or a dtype")
        self.controls["out_shape"].description = say("buckets or out_shape")
        self.rows = [[self.controls[name] for name in row.split()] for row in ROWS]
        self.on_change: dict[str, Callable[..., Moves]] = {
            **dict.fromkeys(TYPED, lambda: {"preset": OWN}),
            **dict.fromkeys(CHIP_PARTS, lambda: {"chip": CUSTOM, "name": ""}),
            "shape": self._take_shape,
            "operator": _load_operator,
            "preset": _load_preset,
            "data_format": self._reorder,
            "dtype": _drop_named_dtype,
            "chip": _load_chip,
            "name": _take_name,
        }
        self._untouched_shape: str | None = None
        self._implied_layout: str | None = None
        first = _load_operator(self.controls["operator"].value)
        self.make_room_for(first)
        for name, value in first.items():
            self.controls[name].value = value

    def make_room_for(self, moves: Moves) -> None:
        """Show the operator's own controls, with menus that hold the values about to be set."""
        operator = OPERATORS[self.controls["operator"].value]
        needed = {"operator", "preset", "chip", operator.core_kind, "ub_bytes", "name"}
        needed |= {*operator.controls.values()}
        for name, control in self.controls.items():
            control.layout.display = None if name in needed else "none"
        self.controls["shape"].description = next(iter(operator.controls))
        self.controls["preset"].options = _options([*operator.presets, OWN])
        if moves.get("chip", CUSTOM) != CUSTOM:
            names = [*chips_of(operator.family), moves["chip"], CUSTOM]
            self.controls["chip"].options = _options(names)
        if "shape" in moves or self.controls["shape"].value != self._untouched_shape:
            self._untouched_shape = moves.get("shape")
        self._implied_layout = typed.layout(moves.get("shape", self.controls["shape"].value))

    def _take_shape(self, operator: str, shape: str) -> Moves:
        """A profiler's cell fills in the other shapes. `torch.Size` sets the layout, on arrival."""
        moves, own = {"preset": OWN}, OPERATORS[operator].controls
        layout = typed.layout(shape)
        if layout and layout != self._implied_layout and "data_format" in own:
            moves["data_format"] = layout
        for name in typed.PLACE_IN_CELL.keys() & TYPED.keys() & own.keys():
            with contextlib.suppress(ValueError):  # the redraw says what is wrong with the text
                if len(typed.tensors(name, shape)) > 1:
                    moves[name] = as_text(typed.shape(name, shape))
        return moves

    def _reorder(self, operator: str, shape: str, data_format: str) -> Moves:
        """A preset stays the same layer in the other layout. What was typed is left as it is."""
        if "data_format" not in OPERATORS[operator].defaults or shape != self._untouched_shape:
            return {}
        images, *rest = typed.shape("shape", shape)
        rest = [*rest[1:], rest[0]] if data_format == "NHWC" else [rest[-1], *rest[:-1]]
        return {"shape": as_text([images, *rest])}


def _load_operator(operator: str) -> Moves:
    preset, chip = next(iter(OPERATORS[operator].presets)), OPERATORS[operator].defaults["chip"]
    return {
        "preset": preset,
        **_load_preset(operator, preset, ""),
        "chip": chip,
        **_load_chip(chip),
    }


def _load_preset(operator: str, preset: str, name: str) -> Moves:
    if preset == OWN:
        return {}
    adapter, moves = OPERATORS[operator], dict(_drop_named_dtype(operator, name))
    args = adapter.defaults | adapter.presets[preset]
    if "data_format" in args:  # the shape's rank brings the depth back
        args["data_format"] = args["data_format"].replace("D", "")
    for argument, control in adapter.controls.items():
        value = args[argument] if isinstance(args[argument], bool) else as_text(args[argument])
        moves[control] = "" if value in ("None", "0.0") else value
    return moves


def _take_name(operator: str, name: str) -> Moves:
    named = _named(name, OPERATORS[operator])
    return {"chip": chip.name, **_parts(chip)} if (chip := named.get("chip")) else named


def _drop_named_dtype(operator: str, name: str) -> Moves:
    """The box must not say one dtype while the menu says another."""
    with contextlib.suppress(ValueError):
        if "dtype" in _named(name, OPERATORS[operator]):
            return {"name": ""}
    return {}


def _load_chip(chip: str) -> Moves:
    """A real chip fills in its numbers, which are then the start of a custom one."""
    return {"name": "", **({} if chip == CUSTOM else _parts(read_chip(chip)))}


def _parts(chip: Chip) -> Moves:
    return {part: str(getattr(chip, part)) for part in CHIP_PARTS}
