"""One adapter an operator: its chips and presets, what may be left out, and its core map."""

import inspect
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from opsviz import draw, tiling, typed
from opsviz.chip import Chip, Family
from opsviz.draw import Figure
from opsviz.lessons.workbench.core_map import CoreMap
from opsviz.lessons.workbench.presets import BATCH_NORM, BILINEAR, DIVIDE, NEAREST, SCATTER, Presets
from opsviz.networks import POOLING
from opsviz.tiling.batch_norm import tiler as batch_norm
from opsviz.tiling.bilinear import tiler as bilinear
from opsviz.tiling.nearest import tiler as nearest
from opsviz.tiling.plan import Plan
from opsviz.tiling.pooling import tiler as pooling
from opsviz.tiling.scatter import tiler as scatter
from opsviz.words import counted, noun, say

Args = dict[str, Any]


class Operator(ABC):
    name: str
    family: Family
    presets: Presets
    core_kind = "vector_cores"

    @cached_property
    def defaults(self) -> Args:
        """The tiler's arguments in order, with None for those that must be given."""
        parameters = inspect.signature(getattr(tiling, self.name)).parameters.values()
        return {
            each.name: None if each.default is each.empty else each.default
            for each in parameters
            if each.kind is not each.KEYWORD_ONLY or each.name == "chip"
        }

    @cached_property
    def controls(self) -> dict[str, str]:
        """Argument -> its control. Whatever a tiler calls its first argument, that is `shape`."""
        first, *others = self.defaults
        return {first: "shape"} | {name: name for name in others if name != "chip"}

    def plan(self, settings: Mapping[str, Any], chip: Chip) -> Plan:
        args = {name: settings[control] for name, control in self.controls.items()}
        first = next(iter(args))
        args[first] = typed.shape(first, args[first])
        return getattr(tiling, self.name)(**args | self.read(args), chip=chip)

    @abstractmethod
    def read(self, args: Args) -> Args:
        """The arguments that the tiler cannot take as they stand in the controls."""

    @abstractmethod
    def core_map(self, plan: Plan, maps: CoreMap) -> Figure: ...


class Pooling(Operator):
    name, family, presets = "avg_pool_grad", pooling.FAMILY, POOLING

    def read(self, args: Args) -> Args:
        if args["orig_input_shape"] in ((3,), (4,)):
            raise ValueError(
                say(
                    "orig_input_shape must hold dx's 3 or 4 sizes; from a profiler, paste Output "
                    "Shapes"
                )
            )
        return {"grad_shape": args["grad_shape"].strip() or None}

    def core_map(self, plan: Plan, maps: CoreMap) -> Figure:
        if plan.template == "simt":
            return maps.dealt(plan.layout.cells, noun("cell"), say("of dx"))
        return maps.tiles(plan.layout)


class Nearest(Operator):
    name, family, presets = "upsample_nearest2d_grad", nearest.FAMILY, NEAREST

    def read(self, args: Args) -> Args:
        return _decimals(args, "scales_h", "scales_w")

    def core_map(self, plan: Plan, maps: CoreMap) -> Figure:
        return maps.dealt(plan.layout.items, noun("pixel"), say("of one image of dx"))


class Bilinear(Operator):
    name, family, presets = "upsample_bilinear2d_grad", bilinear.FAMILY, BILINEAR
    core_kind = "cube_cores"

    def read(self, args: Args) -> Args:
        return _decimals(args, "step_h", "step_w")

    def core_map(self, plan: Plan, maps: CoreMap) -> Figure:
        return draw.column(*map(maps.strips, plan.layout.passes), gap=8)


class BatchNorm(Operator):
    name, family, presets = "batch_norm_grad", batch_norm.FAMILY, BATCH_NORM

    def read(self, args: Args) -> Args:
        depth = "D" * (len(args["shape"]) == 5)
        return {
            "data_format": args["data_format"].replace("HW", f"{depth}HW"),
            "weight_dtype": "float32" if args["weight_dtype"] == "float32" else args["dtype"],
        }

    def core_map(self, plan: Plan, maps: CoreMap) -> Figure:
        layout, problem = plan.layout, plan.layout.problem
        if not plan.args["training"]:
            return maps.tiles(layout)
        unit, values = noun("channel"), problem.values_per_channel
        if "split" in plan.template:
            unit, values = noun("row"), math.prod(problem.shape[1:])
        return maps.shares(
            layout.shares.loads(), unit, say("of dx, each of {values:,} values", values=values)
        )


class ScatterMean(Operator):
    """What is left open follows src. Upstream accepts shapes that disagree, so typed ones stay."""

    name, family, presets = "scatter_mean", scatter.FAMILY, SCATTER

    def read(self, args: Args) -> Args:
        src, text = args["src_shape"], args["out_shape"].strip()
        dim = typed.whole("dim", args["dim"], -len(src), len(src) - 1) % len(src)
        # 2,708 is one number, unless it also fits src as a shape.
        as_shape = ",".join([*map(str, src[:dim]), r"\d+", *map(str, src[dim + 1 :])])
        if re.fullmatch(r"\d{1,3}(,\d{3})+", text) and not re.fullmatch(as_shape, text):
            text = text.replace(",", "")
        out = typed.shape("out_shape", text)
        return {
            "dim": dim,
            "index_shape": args["index_shape"].strip() or src[: dim + 1],
            "out_shape": (*src[:dim], *out, *src[dim + 1 :]) if len(out) == 1 else out,
        }

    def core_map(self, plan: Plan, maps: CoreMap) -> Figure:
        layout = plan.layout
        if plan.template == "no_tail":
            loads = layout.ranges.loads().tolist() * layout.heads
            return maps.shares(
                loads, noun("bucket"), say("of {heads}", heads=counted(layout.heads, "head"))
            )
        if plan.template == "no_tail_multihead":
            each = counted(layout.buckets, "bucket")
            return maps.shares(
                layout.shares.loads(), noun("head"), say("of {each} each", each=each)
            )
        each = counted(layout.tail, "value")
        return maps.shares(
            layout.shares.loads(), noun("line"), say("of src, each of {each}", each=each)
        )


class ScatterMeanDiv(Operator):
    name, family, presets = "scatter_mean_div", scatter.FAMILY, DIVIDE

    def read(self, args: Args) -> Args:
        return {"count_shape": args["count_shape"].strip() or args["src_shape"][:1]}

    def core_map(self, plan: Plan, maps: CoreMap) -> Figure:
        each = counted(plan.layout.tail, "value")
        return maps.shares(
            plan.layout.shares.loads(), noun("line"), say("of the sums, each of {each}", each=each)
        )


OPERATORS: dict[str, Operator] = {
    operator.name: operator
    for operator in (Pooling(), Nearest(), Bilinear(), BatchNorm(), ScatterMean(), ScatterMeanDiv())
}


def _decimals(args: Args, *names: str) -> Args:
    return {name: typed.decimal(name, args[name]) if args[name].strip() else None for name in names}
