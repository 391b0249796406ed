"""The workbench: any tiler, typed shapes and any chip."""

import contextlib
from collections.abc import Mapping
from typing import Any

import ipywidgets

from opsviz.draw import Picture, cards
from opsviz.lessons.workbench import operators, report
from opsviz.lessons.workbench.form import Form
from opsviz.lessons.workbench.picture import plans_picture
from opsviz.tiling.plan import Plan
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer
from opsviz.widgets.registry import register


class Workbench(Explorer):
    """`plans` holds what is on show: one plan, or the kept one and then the current one."""

    def __init__(self) -> None:
        form = self._form = Form()
        self.plans: tuple[Plan, ...] = ()
        self._kept: tuple[Plan, ...] = ()
        self.call_box, self.fields_box = ipywidgets.HTML(), ipywidgets.HTML()
        self._fold = ipywidgets.Accordion([self.fields_box]).add_class("ov-below")
        compare = controls.switch("keep this plan as A, and compare")
        self.save_button = ipywidgets.Button(description="Save as SVG")
        self.save_button.on_click(self._save)
        super().__init__(
            lambda **settings: plans_picture(self._plans_of(**settings)),
            {**form.controls, "compare": compare},
            on_change={**form.on_change, "compare": self._keep},
            rows=[*form.rows, [compare, self.save_button]],
            below=[self.call_box.add_class("ov-below"), self._fold],
        )

    def set(self, **values: Any) -> Explorer:
        """A box also takes a number or a tuple, as if it had been typed."""
        for name, value in values.items():
            if isinstance(self.controls.get(name), ipywidgets.Text):
                values[name] = "" if value is None else operators.as_text(value)
        return super().set(**values)

    def _save(self, button: ipywidgets.Button) -> None:
        self.download(f"{'_and_'.join(plan.op for plan in self.plans)}.svg")

    def _keep(self, compare: bool, **settings: Any) -> None:
        """Keep the plan of the controls as they stand, or the last good one if they are refused."""
        self._kept = self.plans[-1:] if compare else ()
        if compare:
            with contextlib.suppress(ValueError):
                self._kept = (operators.plan_of(settings),)

    def _plans_of(self, compare: bool, **settings: Any) -> tuple[Plan, ...]:
        # Nothing is kept yet while the tick is only being drawn ahead.
        plan = operators.plan_of(settings)
        return (*(self._kept or (plan,)), plan) if compare else (plan,)

    def _implied(self, moved: str, changes: Mapping[str, Any]) -> Mapping[str, Any]:
        return self._call(lambda **settings: self._form.implied(moved, **settings), changes)

    def _draw(self) -> Picture:
        picture = super()._draw()
        self.plans = self._call(self._plans_of)
        title, self.fields_box.value = report.fields(self.plans)
        self._fold.titles, self.call_box.value = (title,), cards.code(report.calls(self.plans))
        return picture


@register
def workbench() -> Explorer:
    return Workbench()
