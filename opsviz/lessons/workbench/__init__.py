"""The workbench: any tiler, for typed shapes and any chip that it serves."""

import contextlib
from typing import Any, cast

import ipywidgets
import traitlets

from opsviz import arguments, typed
from opsviz.draw import Picture, cards
from opsviz.lessons.workbench import report
from opsviz.lessons.workbench.form import CUSTOM, Form, as_text, plan_of
from opsviz.lessons.workbench.picture import VIEWS, PlansPicture
from opsviz.tiling.plan import Plan
from opsviz.widgets import controls
from opsviz.widgets.explorer import Explorer, Moves
from opsviz.widgets.registry import register
from opsviz.words import say


class Workbench(Explorer):
    """`plans` holds what is on show: one plan, or the kept one and then the current one."""

    def __init__(self) -> None:
        self._form = form = Form()
        self.plans: tuple[Plan, ...] = ()
        self._kept: tuple[Plan, ...] = ()
        self.defects_box = ipywidgets.HTML().add_class("ov-below")
        self.why_box, self.call_box, self.fields_box = folded = [
            ipywidgets.HTML() for _ in range(3)
        ]
        self._folds = ipywidgets.Accordion(folded).add_class("ov-below")
        show = controls.choice(say("show"), "traffic", {say(view): view for view in VIEWS})
        compare = controls.switch(say("keep this plan as A, and compare"))
        compare.observe(self._keep, "value")
        self.save_button = ipywidgets.Button(description=say("Save as SVG"))
        self.save_button.on_click(self._save)
        super().__init__(
            self._show_plans,
            {**form.controls, "show": show, "compare": compare},
            on_change=form.on_change,
            rows=[*form.rows, [show, compare, self.save_button]],
            below=[self.defects_box, self._folds],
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
        if "data_format" in moves and typed.layout(moves.get("shape", "")):
            moves["data_format"] = moves.pop("data_format")  # last, to overrule the shape's own
        return super().set(**moves)

    def _save(self, button: ipywidgets.Button) -> None:
        self.download(f"{'_and_'.join(plan.op for plan in self.plans)}.svg")

    def _show_plans(self, show: str, compare: bool, **settings: Any) -> Picture:
        """Drawn ahead, the switch is on before anything is kept: it would keep this very plan."""
        plan = plan_of(settings)
        return PlansPicture([*(self._kept or [plan]), plan] if compare else [plan], show)

    def _keep(self, switch: traitlets.Bunch) -> None:
        """Keep the plan of the controls as they stand, or the last good one if they are refused."""
        self._kept = self.plans[-1:] if switch.new else ()
        if switch.new:
            with contextlib.suppress(ValueError):
                self._kept = (plan_of({name: box.value for name, box in self.controls.items()}),)

    def _set_controls(self, moves: Moves) -> None:
        self._form.make_room_for(moves)
        super()._set_controls(moves)

    def _draw(self) -> Picture:
        picture = super()._draw()
        self.plans = cast(PlansPicture, picture).plans
        self.defects_box.value = report.defects(self.plans)
        self.why_box.value = report.reasons(self.plans)
        title, self.fields_box.value = report.fields(self.plans)
        self.call_box.value = cards.code(report.calls(self.plans))
        self._folds.titles = say("Why the tiler chose this"), say("The same in Python"), title
        return picture


@register
def workbench() -> Explorer:
    return Workbench()
