"""BatchNormGradV3's tiler (Ascend 950): check the call, then take the first template that fits."""

from collections.abc import Callable

from numpy.typing import DTypeLike

from opsviz import arguments
from opsviz.arguments import DTYPES, Numbers, Shape
from opsviz.chip import Chip, read_chip
from opsviz.ops.batch_norm import DATA_FORMATS, channel_view
from opsviz.tiling.batch_norm.channels import (
    ra_full_load,
    ra_recompute,
    rar_full_load,
    rar_recompute,
)
from opsviz.tiling.batch_norm.infer import flattened, infer, infer_channel_last
from opsviz.tiling.batch_norm.layout import Choice, NormLayout, NormProblem
from opsviz.tiling.batch_norm.ra_split import ra_split_r
from opsviz.tiling.batch_norm.rar_split import rar_split_core_r1
from opsviz.tiling.plan import Plan
from opsviz.words import counted

LEAST_UB_BYTES = 8192

Template = Callable[[NormProblem, Chip], Choice | str]
# Each family in the order it is tried. The last of a family always applies.
FAMILIES: dict[str, tuple[Template, ...]] = {
    "inference": (infer_channel_last, infer),
    "RAR": (rar_split_core_r1, rar_full_load, rar_recompute),
    "RA": (ra_split_r, ra_full_load, ra_recompute),
}
TEMPLATES = tuple(template.__name__ for family in FAMILIES.values() for template in family)


def batch_norm_grad(
    shape: Numbers,
    data_format: str = "NCHW",
    dtype: DTypeLike = "float32",
    weight_dtype: DTypeLike = "float32",
    training: bool = True,
    *,
    chip: Chip | str = "ascend950",
) -> Plan[NormLayout]:
    """Plan dx of this `shape`. dy, x and dx have `dtype`; weight and its gradients, the other."""
    shape = arguments.shape("shape", shape, least=0)
    data_format = arguments.keyword("data_format", data_format, DATA_FORMATS)
    view = channel_view(shape, data_format)
    dtype = arguments.dtype_name("dtype", dtype)
    weight_dtype = arguments.dtype_name("weight_dtype", weight_dtype, sorted({dtype, "float32"}))
    training = arguments.flag("training", training)
    problem = NormProblem(*view, DTYPES[dtype].itemsize, DTYPES[weight_dtype].itemsize)
    _refuse_empty(shape, problem, training)
    chip = read_chip(chip, "vector_cores")
    if chip.ub_bytes < LEAST_UB_BYTES:
        raise ValueError(
            f"chip has ub_bytes = {chip.ub_bytes:,}; this tiler needs at least {LEAST_UB_BYTES:,}, "
            "below which upstream's unsigned subtractions can wrap"
        )

    problem, family, why = _family(problem, training)
    for template in FAMILIES[family]:
        choice = template(problem, chip)
        if isinstance(choice, Choice):
            break
        why.append(f"The {template.__name__} template steps aside: {choice}.")
    assert isinstance(choice, Choice)
    return Plan(
        op="batch_norm_grad",
        args={
            "shape": shape,
            "data_format": data_format,
            "dtype": dtype,
            "weight_dtype": weight_dtype,
            "training": training,
        },
        chip=chip,
        template=template.__name__,
        key=choice.key,
        block_dim=choice.layout.shares.count,
        workspace_bytes=choice.workspace_bytes,
        layout=choice.layout,
        fields=choice.fields,
        why=(*why, *choice.why),
        defects=choice.defects,
    )


def _refuse_empty(shape: Shape, problem: NormProblem, training: bool) -> None:
    if 0 not in shape:
        return
    if training:
        upstream = "refuses it in training"
    elif problem.values_per_channel == 0:
        upstream = "crashes in inference: it divides by a tile size of 0"
    else:
        upstream = "plans 0 cores in inference"
    raise ValueError(
        f"shape {list(shape)} is empty; every size must be at least 1 (upstream {upstream})"
    )


def _family(problem: NormProblem, training: bool) -> tuple[NormProblem, str, list[str]]:
    seen = (
        f"dx is seen as {problem.shape} (R1 × A × R0): {counted(problem.channels, 'channel')} "
        f"of {counted(problem.values_per_channel, 'value')}."
    )
    if training:
        family, test = ("RA", "R0 = 1") if problem.run == 1 else ("RAR", "R0 > 1")
        return problem, family, [seen, f"In training with {test}, the {family} templates compete."]
    why = [seen, "Inference needs no sums, and has two templates of its own."]
    if (flat := flattened(problem)) != problem:
        why.append(f"A single channel is one long run, so the view becomes {flat.shape}.")
    return flat, "inference", why
