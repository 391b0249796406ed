"""What a tiler knows about the hardware."""

from dataclasses import dataclass, field

from opsviz import arguments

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

    def __post_init__(self) -> None:
        limits = {"vector_cores": MAX_CORES, "cube_cores": MAX_CORES, "ub_bytes": MAX_UB_BYTES}
        for part, most in limits.items():
            # Zero is allowed here because refusing it is each tiler's own decision.
            number = arguments.whole(f"chip {part}", getattr(self, part), 0, most)
            object.__setattr__(self, part, number)
        if not isinstance(self.name, str):
            raise ValueError(f"chip name must be text, got {arguments.brief(self.name)}")

    def __str__(self) -> str:
        parts = f"{self.vector_cores} vector and {self.cube_cores} cube cores"
        return f"{self.name or 'chip'}: {parts}, {self.ub_bytes:,} bytes of UB"


# Each family is sold with several core counts; docs/fidelity.md lists them.
CHIPS = {
    chip.name: chip
    for chip in (
        Chip(48, 24, 196352, "ascend910b"),
        Chip(40, 20, 196352, "ascend910b4"),
        Chip(48, 24, 196352, "ascend910_93"),
        Chip(64, 32, 253952, "ascend950"),
        Chip(8, 8, 262144, "ascend310p"),
    )
}


FAMILIES = {
    "910B": ("ascend910b", "ascend910b4", "ascend910_93"),
    "950": ("ascend950",),
    "310P": ("ascend310p",),
}
Family = str | tuple[str, ...]


def chips_of(family: Family) -> list[str]:
    """The names in `CHIPS` of one family, or of several."""
    return [name for each in _families(family) for name in FAMILIES[each]]


def read_chip(chip: Chip | str, *needs: str, family: Family | None = None) -> Chip:
    """A chip, or the name of a real one. Each part named in `needs` must not be zero.

    A real chip must be of `family`. A made-up one belongs to none, and always passes.
    """
    if isinstance(chip, str) and chip.strip().lower() in CHIPS:
        chip = CHIPS[chip.strip().lower()]
    if not isinstance(chip, Chip):
        raise ValueError(
            f"chip must be a Chip or one of {arguments.either(map(repr, CHIPS))}, "
            f"got {arguments.brief(chip)}"
        )
    if family and CHIPS.get(chip.name) == chip and chip.name not in chips_of(family):
        raise ValueError(
            f"upstream uses this tiler on the {arguments.either(_families(family))} family, not on "
            f"{chip.name}; give {arguments.either(map(repr, chips_of(family)))}, or a made-up Chip"
        )
    for part in needs:
        if getattr(chip, part) == 0:
            raise ValueError(f"chip has {part} = 0; the tiler needs at least 1")
    return chip


def _families(family: Family) -> tuple[str, ...]:
    return (family,) if isinstance(family, str) else family
