"""BatchNormGradV3's tiler (Ascend 950): check the call, then take the first template that fits."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from numpy.typing import DTypeLike

from opsviz import arguments, typed
from opsviz.arguments import SIZES, Numbers, Shape
from opsviz.chip import Chip, read_chip
from opsviz.ops.batch_norm import DATA_FORMATS, channel_view
from opsviz.tiling.batch_norm import templates
from opsviz.tiling.batch_norm.defects import defects_of
from opsviz.tiling.batch_norm.fields import fields_of
from opsviz.tiling.batch_norm.layout import InferenceTiles, NormLayout, NormProblem, SplitRows
from opsviz.tiling.plan import Plan
from opsviz.words import counted, say

FAMILY = "950"
LEAST_UB_BYTES = 8192

# In the order in which they are tried. The last of each always applies.
CANDIDATES: dict[str, tuple[Callable[[NormProblem, Chip], templates.Choice | str], ...]] = {
    "RAR": (templates.rar_split_core_r1, templates.rar_full_load, templates.rar_recompute),
    "RA": (templates.ra_split_r, templates.ra_full_load, templates.ra_recompute),
    "inference": (templates.infer_channel_last, templates.infer),
}


@typed.takes_text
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
    dtype = arguments.dtype_name("dtype", dtype)
    weight_dtype = arguments.dtype_name("weight_dtype", weight_dtype, sorted({dtype, "float32"}))
    training = arguments.flag("training", training)
    chip = read_chip(chip, "vector_cores", family=FAMILY)
    _refuse_beyond_upstream(shape, chip)

    view = channel_view(shape, data_format)
    problem = NormProblem(*view, SIZES[dtype], SIZES[weight_dtype])
    if not training and problem.channels == 1:  # one long run, whatever the format
        problem = replace(problem, rows=1, run=problem.values_per_channel)
    kind = "inference" if not training else "RA" if problem.run == 1 else "RAR"
    why = [
        say(
            "dx is seen as {shape} (R1 × A × R0): {channels} of {values}. The {kind} templates "
            "compete.",
            shape=problem.shape,
            channels=counted(problem.channels, "channel"),
            values=counted(problem.values_per_channel, "value"),
            kind=kind,
        )
    ]
    for template in CANDIDATES[kind]:
        choice = template(problem, chip)
        if not isinstance(choice, str):
            break
        why.append(
            say("The {name} template steps aside: {choice}.", name=template.__name__, choice=choice)
        )
    assert not isinstance(choice, str)
    why.append(
        say("The {name} template applies: {reason}.", name=template.__name__, reason=choice.reason)
    )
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
        fields=fields_of(choice.layout),
        why=(*why, *_consequences(choice.layout, chip)),
        defects=tuple(defects_of(template.__name__, choice.layout, chip)),
    )


def _refuse_beyond_upstream(shape: Shape, chip: Chip) -> None:
    if len(shape) not in (4, 5):
        raise ValueError(
            say(
                "shape {shape} must have rank 4 or 5, which is upstream's limit. Axes of size 1 "
                "change nothing: give (N, C) as (N, C, 1, 1), and (N, C, L) as (N, C, L, 1)",
                shape=list(shape),
            )
        )
    if 0 in shape:
        raise ValueError(
            say(
                "shape {shape} is empty, which is past upstream's limit: it refuses that in "
                "training, and in inference it crashes or plans 0 cores",
                shape=list(shape),
            )
        )
    if chip.ub_bytes < LEAST_UB_BYTES:
        raise ValueError(
            say(
                "chip has ub_bytes = {ub_bytes:,}; this tiler needs at least {least_ub_bytes:,}, "
                "below which upstream's unsigned subtractions can wrap",
                ub_bytes=chip.ub_bytes,
                least_ub_bytes=LEAST_UB_BYTES,
            )
        )


def _consequences(layout: NormLayout, chip: Chip) -> Iterator[str]:
    shares = layout.shares
    dealt = say(
        "uses {count} of {cores} (the first takes {first:,}, the last {last:,})",
        count=shares.count,
        cores=counted(chip.vector_cores, "core"),
        first=len(shares.piece(0)),
        last=len(shares.piece(shares.count - 1)),
    )
    if isinstance(layout, InferenceTiles):
        yield say(
            "Splitting {tiles} of at most {tile} {dealt}.",
            tiles=counted(shares.items, "tile"),
            tile=layout.tile,
            dealt=dealt,
        )
        yield say("Inference needs no sums, and the kernel writes dx only.")
        return
    if isinstance(layout, SplitRows):
        yield say("Splitting {rows} {dealt}.", rows=counted(shares.items, "row"), dealt=dealt)
        yield say(
            "Stage 0: a core folds up to {chunks} of {chunk} into each partial sum. Stage 1, "
            "between two barriers, adds up the partial sums. Stage 2 writes dx.",
            chunks=counted(layout.chunk_count(0), "chunk"),
            chunk=layout.chunk,
        )
    else:
        yield say(
            "Splitting {channels} {dealt}. No core waits for another.",
            channels=counted(shares.items, "channel"),
            dealt=dealt,
        )
    if layout.passes == 1:
        yield say("dy and x are read once: they stay in UB between the sums and dx.")
    else:
        yield say("dy and x are read twice: for the sums, then for dx.")
