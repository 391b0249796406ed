"""The workbench: any tiler, for typed shapes and any chip that it serves."""

import contextlib
from typing import Any, cast

import ipywidgets

from opsviz import arguments
from opsviz.draw import Picture, cards
from opsviz.lessons.workbench import report
from opsviz.lessons.workbench.form import CUSTOM, Form, as_text, plan_of
from opsviz.lessons.workbench.picture import VIEWS, PlansPicture
from opsviz.tiling.plan import Plan
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register


class Workbench(Explorer):
    """`plans` holds what is on show: one plan, or the kept one and then the current one."""

    def __init__(self) -> None:
        form = Form()
        self.plans: tuple[Plan, ...] = ()
        self._kept: tuple[Plan, ...] = ()
        self.why_box, self.call_box, self.fields_box = (ipywidgets.HTML() for _ in range(3))
        self._fold = ipywidgets.Accordion([self.fields_box])
        show = controls.choice("show", "traffic", list(VIEWS))
        compare = controls.switch("keep this plan as A, and compare")
        self.save_button = ipywidgets.Button(description="Save as SVG")
        self.save_button.on_click(self._save)
        super().__init__(
            lambda show, **settings: PlansPicture([*self._kept, plan_of(settings)], show),
            {**form.controls, "show": show, "compare": compare},
            on_change={**form.on_change, "compare": self._keep},
            rows=[*form.rows, [show, compare, self.save_button]],
            below=[box.add_class("ov-below") for box in (self.why_box, self.call_box, self._fold)],
        )

    def set(self, **values: Any) -> Explorer:
        """A box also takes a number or a tuple, and a menu takes a name as tools print it."""
        moves = {}
        for name, value in values.items():
            if isinstance(self.controls.get(name), ipywidgets.Text):
                value = "" if value is None else as_text(value)
            elif name == "dtype":
                value = arguments.dtype_name(name, value)
            elif name == "chip" and value != CUSTOM:
                name = "name"
            moves[name] = value
        return super().set(**moves)

    def _save(self, button: ipywidgets.Button) -> None:
        self.download(f"{'_and_'.join(plan.op for plan in self.plans)}.svg")

    def _keep(self, compare: bool, **settings: Any) -> None:
        """Keep the plan of the controls as they stand, or the last good one if they are refused."""
        self._kept = self.plans[-1:] if compare else ()
        if compare:
            with contextlib.suppress(ValueError):
                self._kept = (plan_of(settings),)

    def _draw(self) -> Picture:
        picture = super()._draw()
        self.plans = cast(PlansPicture, picture).plans
        self.why_box.value = report.reasons(self.plans)
        title, self.fields_box.value = report.fields(self.plans)
        self._fold.titles, self.call_box.value = (title,), cards.code(report.calls(self.plans))
        return picture


@register
def workbench() -> Explorer:
    return Workbench()
