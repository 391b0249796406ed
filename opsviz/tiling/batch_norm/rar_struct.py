"""The struct of rar_split_core_r1 as a stale copy would read it."""

from collections.abc import Mapping

UNUSED_BASE_WORDS = 8


def read_through_stale_struct(fields: Mapping[str, int]) -> dict[str, int]:
    """What the copy in upstream's kernel tests would see. It lacks nine fields, so words shift."""
    lacking = ("r0TailAligned", "binAdd", "lastCoreBinAdd")
    names = [name for name in fields if not name.startswith(lacking)]
    return dict(zip(names, fields.values(), strict=False))
