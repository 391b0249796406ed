"""The structs of nearest and of batch norm's split-R templates, and which key carries which."""

from functools import cache

from opsviz import arguments
from opsviz.chip import Chip
from opsviz.dumps.structs import Struct, dump
from opsviz.tiling.batch_norm.tiler import batch_norm_grad
from opsviz.tiling.nearest.tiler import upsample_nearest2d_grad
from opsviz.tiling.plan import Plan
from opsviz.words import say

NAMES = {
    ("upsample_nearest2d_grad", "simt"): "UpsampleNearest2dGrad",
    ("batch_norm_grad", "ra_split_r"): "RASplitR",
    ("batch_norm_grad", "rar_split_core_r1"): "RARSplitCoreR1",
}
PLAIN_KEY, FUSED_KEYS = 50000000, (51000000, 52000000)
# Key 1000's struct opens with a nested one, which its tiler never fills in.
BASE_WORDS = {f"baseTilingData[{word}]": 0 for word in range(8)}
DEFAULT_STRUCT = Struct("default", {"dummy": "int64"})
"""What a key of BatchNormGradV3 gets if no struct is registered for it."""


def has_struct(plan: Plan) -> bool:
    return (plan.op, plan.template) in NAMES


def struct_of(plan: Plan) -> Struct:
    """A plan's `fields` are in the struct's order, so only the types are added here."""
    if not has_struct(plan):
        raise ValueError(
            say(
                "the struct of {plan.op}'s {plan.template} template is not modelled; those of "
                "{listed} are",
                plan=plan,
                listed=", ".join(NAMES.values()),
            )
        )
    values = _values(plan)
    types = dict.fromkeys(values, "int64")
    if plan.op == "upsample_nearest2d_grad":
        types = {name: "float" if isinstance(values[name], float) else "int32" for name in values}
        types["totalElements"] = "int64"
        del types["localMemorySize"]  # a setting of the launch
    return Struct(NAMES[plan.op, plan.template], types)


def pack(plan: Plan) -> bytes:
    """The bytes that the host sends to the kernel."""
    return struct_of(plan).pack(_values(plan))


def dump_of(plan: Plan) -> str:
    """In the words that the operator's own tests print."""
    return dump(pack(plan), "int32" if plan.op == "batch_norm_grad" else "int64")


@cache
def example(name: str) -> Plan:
    """A small plan that carries the struct of this name."""
    nearest, ra_split, _ = NAMES.values()
    if arguments.exactly("name", name, NAMES.values()) == nearest:
        return upsample_nearest2d_grad((1, 1, 2, 2), (4, 4))
    if name == ra_split:
        return batch_norm_grad((1, 1, 257, 8), "NHWC", chip=Chip(2, 0, 32768))
    return batch_norm_grad((36, 2, 10, 50), chip=Chip(8, 0, 8192))


@cache
def named_struct(name: str) -> Struct:
    return struct_of(example(name))


@cache
def stale_struct() -> Struct:
    """The copy of RARSplitCoreR1 in upstream's kernel tests."""
    lacking = ("r0TailAligned", "binAdd", "lastCoreBinAdd")
    kept = [name for name in example("RARSplitCoreR1").fields if not name.startswith(lacking)]
    return Struct("stale RARSplitCoreR1", dict.fromkeys([*BASE_WORDS, *kept], "int64"))


def registry(repaired: bool = False) -> dict[int, Struct]:
    """Key -> struct, for batch norm's split-R keys. The repair registers the two fused keys."""
    keys = [PLAIN_KEY, *(FUSED_KEYS if repaired else ())]
    rar = example("RARSplitCoreR1")
    return {rar.key: struct_of(rar)} | dict.fromkeys(keys, named_struct("RASplitR"))


def _values(plan: Plan) -> dict[str, float]:
    base = BASE_WORDS if plan.template == "rar_split_core_r1" else {}
    return {**base, **plan.fields}
