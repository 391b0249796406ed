"""The text under the picture: defects, reasons, the Python call and the fields."""

from collections.abc import Iterator, Sequence

from opsviz.draw import cards
from opsviz.lessons.workbench.picture import LETTERS
from opsviz.tiling import registry as tiling_data
from opsviz.tiling.plan import Plan
from opsviz.words import counted, say


def defects(plans: Sequence[Plan]) -> str:
    return "".join(
        cards.alert(say("Upstream defect in {whose}", whose=whose), defect.sentence)
        for plan, whose in _labelled(plans)
        for defect in plan.defects
    )


def reasons(plans: Sequence[Plan]) -> str:
    return "".join(
        _reasons(plan, say("Why {whose}", whose=whose)) for plan, whose in _labelled(plans)
    )


def calls(plans: Sequence[Plan]) -> str:
    """Python that makes the plans again, and shows them."""
    lines = ["from opsviz import Chip, tiling"]
    if len(plans) == 1:
        return "\n".join([*lines, f"plan = {plans[0].call}", "plan"])
    lines += [f"{name} = {plan.call}" for name, plan in zip("ab", plans, strict=True)]
    return "\n".join(["from IPython.display import display", *lines, "display(a, b)"])


def fields(plans: Sequence[Plan]) -> tuple[str, str]:
    """(a title, HTML). The fields of two plans of one template share a table."""
    first, last = plans[0], plans[-1]
    if len(plans) == 1:
        title = say("Upstream's fields ({count})", count=_count(first))
        return title, _table(first) + _dump(first, say("the plan"))
    dumps = "".join(map(_dump, plans, LETTERS))
    if not first.fields or first.fields.keys() != last.fields.keys():
        tables = "".join(map(cards.card, LETTERS, map(_table, plans)))
        title = say("Upstream's fields (A: {a}, B: {b})", a=_count(first), b=_count(last))
        return title, tables + dumps
    same = {name: value for name, value in first.fields.items() if value == last.fields[name]}
    changed = {
        name: f"{value} → {last.fields[name]}"
        for name, value in first.fields.items()
        if name not in same
    }
    tables = cards.card(say("Different, A → B"), cards.table(changed)) if changed else ""
    tables += cards.card(say("The same in both"), cards.table(same))
    count = counted(len(changed), "differs", "differ")
    return say("Upstream's fields ({count})", count=count), tables + dumps


def _labelled(plans: Sequence[Plan]) -> Iterator[tuple[Plan, str]]:
    return zip(plans, LETTERS if len(plans) > 1 else [say("this plan")], strict=True)


def _reasons(plan: Plan, title: str) -> str:
    facts: dict[str, object] = {say("template"): plan.template, say("key"): plan.key}
    if plan.workspace_bytes is not None:
        facts[say("workspace bytes")] = f"{plan.workspace_bytes:,}"
    return cards.card(title, cards.facts(facts), cards.numbered(plan.why))


def _count(plan: Plan) -> str:
    return str(len(plan.fields)) if plan.fields else say("not modelled")


def _table(plan: Plan) -> str:
    if not plan.fields:
        return cards.paragraph(
            say("The fields of `{template}` are not modelled.", template=plan.template)
        )
    return cards.table(plan.fields)


def _dump(plan: Plan, whose: str) -> str:
    if not tiling_data.has_struct(plan):
        return ""
    return cards.paragraph(say("The dump of {whose}:", whose=whose)) + cards.code(
        tiling_data.dump_of(plan)
    )
