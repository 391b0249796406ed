"""The result of tiling."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, Literal, NoReturn, TypeVar

from opsviz.chip import Chip
from opsviz.draw import cards
from opsviz.words import later, say

Layout = TypeVar("Layout", covariant=True)
EFFECTS = {
    "crash": later("crash"),
    "wrong_result": later("wrong result"),
    "out_of_bounds": later("out of bounds"),
    "undefined": later("undefined"),
}


@dataclass(frozen=True)
class Defect:
    """A fault in upstream's code that this particular input triggers."""

    id: str
    sentence: str
    effect: Literal["crash", "out_of_bounds", "undefined", "wrong_result"]


class _ReadOnly(dict[str, Any]):
    """Still a dict, unlike MappingProxyType, so that it prints, pickles and converts to JSON."""

    def _refuse(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError(say("a Plan is frozen; call the tiler again with other arguments"))

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        return type(self), (dict(self),)


@dataclass(frozen=True, repr=False)
class Plan(Generic[Layout]):
    """What the host decided: `layout` in readable names, `fields` in upstream's own."""

    op: str
    args: Mapping[str, Any]
    chip: Chip
    template: str
    key: int
    block_dim: int
    workspace_bytes: int | None
    layout: Layout
    fields: Mapping[str, Any]
    why: tuple[str, ...]
    defects: tuple[Defect, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "args", _ReadOnly(self.args))
        object.__setattr__(self, "fields", _ReadOnly(self.fields))
        if self.chip.note and self.chip.note not in self.why:
            object.__setattr__(self, "why", (self.chip.note, *self.why))

    @property
    def call(self) -> str:
        """The Python call that makes this plan again."""
        args = "".join(f"{name}={value!r}, " for name, value in self.args.items())
        return f"tiling.{self.op}({args}chip={self.chip!r})"

    def __repr__(self) -> str:
        defects = (
            say(", defects {names}", names=[defect.id for defect in self.defects])
            if self.defects
            else ""
        )
        summary = say(
            "template {template}, key {key}, block_dim {block_dim}",
            template=self.template,
            key=self.key,
            block_dim=self.block_dim,
        )
        return say(
            "<Plan for {op}: {summary}{defects}>", op=self.op, summary=summary, defects=defects
        )

    def _repr_html_(self) -> str:
        facts = {say("template"): self.template, say("key"): self.key, "block_dim": self.block_dim}
        if self.workspace_bytes is not None:
            facts[say("workspace bytes")] = f"{self.workspace_bytes:,}"
        return cards.card(
            say("Plan for {op}", op=self.op),
            *(
                cards.alert(
                    say("Upstream defect ({effect})", effect=say(EFFECTS[defect.effect])),
                    defect.sentence,
                )
                for defect in self.defects
            ),
            cards.facts(facts),
            cards.numbered(self.why),
            cards.folded(
                say("Arguments and chip"), cards.table({**self.args, "chip": str(self.chip)})
            ),
            cards.folded(
                say("Upstream's {count} fields", count=len(self.fields)), cards.table(self.fields)
            )
            if self.fields
            else "",
        )
