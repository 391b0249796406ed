"""What a tiler knows about the hardware."""

import re
import unicodedata
from dataclasses import dataclass, field
from typing import NamedTuple

from opsviz import arguments
from opsviz.words import say

BLOCK_BYTES = 32
REGISTER_BYTES = 256
SIMT_THREADS = 1024
SYSTEM_WORKSPACE_BYTES = 16 * 2**20

MAX_CORES = 4096
MAX_UB_BYTES = 2**32


@dataclass(frozen=True)
class Chip:
    """Core counts, and the bytes of Unified Buffer (UB) that each vector core reports."""

    vector_cores: int
    cube_cores: int
    ub_bytes: int
    name: str = field(default="", compare=False, repr=False)
    # Which chip was taken, if the name that was given covers several.
    note: str = field(default="", compare=False, repr=False, kw_only=True)

    def __post_init__(self) -> None:
        limits = {"vector_cores": MAX_CORES, "cube_cores": MAX_CORES, "ub_bytes": MAX_UB_BYTES}
        for part, most in limits.items():
            # Zero is allowed here because refusing it is each tiler's own decision.
            number = arguments.whole(say("chip {part}", part=part), getattr(self, part), 0, most)
            object.__setattr__(self, part, number)
        if not isinstance(self.name, str):
            raise ValueError(
                say("chip name must be text, got {name}", name=arguments.brief(self.name))
            )

    def __str__(self) -> str:
        parts = say(
            "{vector_cores} vector and {cube_cores} cube cores",
            vector_cores=self.vector_cores,
            cube_cores=self.cube_cores,
        )
        text = say(
            "{name}: {parts}, {ub_bytes:,} bytes of UB",
            name=self.name or "chip",
            parts=parts,
            ub_bytes=self.ub_bytes,
        )
        return f"{text}. {self.note}" if self.note else text


class _Model(NamedTuple):
    """`names` matches in lower case, without "Ascend", spaces, hyphens and underscores."""

    names: str
    family: str
    vector_cores: int
    cube_cores: int
    taken: str = ""  # the chip that stands for a name which covers several


_UB_BYTES = {"910B": 196352, "950": 253952, "310P": 262144}
_950 = "(950|950pr|950dt|910)"  # earlier platform files call the 950 family Ascend910_95
_PRODUCT = "(atlas|atlas800[ti]|atlas900)?{}(training|inference)?(series)?(products?)?"
_MODELS = (
    _Model("910b(1|2|2c)", "910B", 48, 24),
    _Model("910b(3|4|41)", "910B", 40, 20),
    _Model("91093[89][0-9]", "910B", 48, 24),
    _Model("91093(6[0-9]|72)", "910B", 40, 20),
    _Model(_950 + "950z", "950", 8, 4),
    _Model(_950 + "950[xy]", "950", 16, 8),
    _Model(_950 + "957[0-9a-f]x?", "950", 56, 28),
    _Model(_950 + "958[0-9a-f]x?", "950", 64, 32),
    _Model(_950 + "95[9a][0-9]", "950", 72, 36),
    _Model("310p1", "310P", 10, 10),
    _Model("310p[357]", "310P", 8, 8),
    _Model("910b|" + _PRODUCT.format("a2"), "910B", 48, 24, "Ascend910B1"),
    _Model("91093|" + _PRODUCT.format("a3"), "910B", 48, 24, "Ascend910_9391"),
    _Model("950|950pr|91095", "950", 64, 32, "Ascend950PR_9589"),
    _Model("950dt", "950", 64, 32, "Ascend950DT_9581"),
    _Model("310p", "310P", 8, 8, "Ascend310P3"),
)
Family = str | tuple[str, ...]


def _model(name: str) -> _Model | None:
    plain = re.sub(r"[\s_\"'-]", "", unicodedata.normalize("NFKC", name[:100]).lower())
    bare = plain.removeprefix("ascend")
    return next((model for model in _MODELS if re.fullmatch(model.names, bare)), None)


def _real(name: str, model: _Model, note: str = "") -> Chip:
    return Chip(model.vector_cores, model.cube_cores, _UB_BYTES[model.family], name, note=note)


# Each family is sold with several core counts; docs/fidelity.md lists them.
CHIPS = {
    name: _real(name, model)
    for name in ("ascend910b", "ascend910b4", "ascend910_93", "ascend950", "ascend310p")
    if (model := _model(name))
}


def family_of(chip: Chip) -> str | None:
    """None for a made-up chip: one without both a real chip's name and its numbers."""
    model = _model(chip.name)
    return model.family if model and _real(chip.name, model) == chip else None


def chips_of(family: Family) -> list[str]:
    """The names in `CHIPS` of one family, or of several."""
    return [name for name, chip in CHIPS.items() if family_of(chip) in _families(family)]


def read_chip(chip: Chip | str, *needs: str, family: Family | None = None) -> Chip:
    """A chip, or a real one's name as tools print it. Each part in `needs` must not be zero.

    A real chip must be of `family`. A made-up one belongs to none, and always passes.
    """
    if not isinstance(chip, Chip):
        chip = _named(chip)
    if family and family_of(chip) not in (None, *_families(family)):
        raise ValueError(
            say(
                "upstream uses this tiler on the {families} family, not on {name}; give "
                "{chips}, or a made-up Chip",
                families=arguments.either(_families(family)),
                name=chip.name,
                chips=arguments.either(map(repr, chips_of(family))),
            )
        )
    for part in needs:
        if getattr(chip, part) == 0:
            raise ValueError(say("chip has {part} = 0; the tiler needs at least 1", part=part))
    return chip


def _named(name: object) -> Chip:
    if not isinstance(name, str) or not (model := _model(name)):
        raise ValueError(
            say(
                "chip must be a Chip or one of {choices}, or a name such as 'Ascend910B3', "
                "'Ascend950PR_9579' or 'Atlas A2'; got {name}",
                choices=arguments.either(map(repr, CHIPS)),
                name=arguments.brief(name),
            )
        )
    name = name.strip().strip("\"'")
    if name in CHIPS:
        return CHIPS[name]
    if not model.taken:
        return _real(name, model)
    cores = say("{vector_cores} vector cores", vector_cores=model.vector_cores)
    note = say(
        "The name {name} covers several chips; {taken}, with {cores}, was taken.",
        name=name,
        taken=model.taken,
        cores=cores,
    )
    return _real(model.taken, model, note)


def _families(family: Family) -> tuple[str, ...]:
    return (family,) if isinstance(family, str) else family
