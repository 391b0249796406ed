"""Structs are laid out as C lays them out, and plans survive the journey through bytes."""

import ctypes
import random

import pytest

from opsviz import Chip, tiling, typed
from opsviz.dumps import structs
from opsviz.dumps.structs import Struct
from opsviz.tiling import registry as tiling_data
from tests.recorded import plans

PLANS = [
    plan
    for plan in plans("upsample_nearest2d_grad") + plans("batch_norm_grad")
    if tiling_data.has_struct(plan)
]


def test_random_structs_equal_those_of_ctypes():
    rng = random.Random(0)
    for _ in range(200):
        kinds = rng.choices(
            [k for k in structs.FORMATS if k not in ("bool", "half")], k=rng.randint(1, 8)
        )
        ours = Struct("random", {f"f{place}": kind for place, kind in enumerate(kinds)})
        fields = [(name, getattr(ctypes, f"c_{kind}")) for name, kind in ours.types.items()]
        in_c = type("InC", (ctypes.LittleEndianStructure,), {"_fields_": fields})
        values = {name: rng.randint(1, 127) for name in ours.types}
        assert ours.pack(values) == bytes(in_c(**values))
        assert ours.unpack(bytes(in_c(**values))) == values
        spans = [*ours.padding, *(field.span for field in ours.fields)]
        assert sorted(byte for span in spans for byte in span) == list(range(ctypes.sizeof(in_c)))


@pytest.mark.parametrize(
    ("input_size", "side", "expected"),
    [
        ((1, 1, 2, 2), 4, "1 4 4294967297 8589934594 17179869188 4611686019501129728 "),
        (
            (1, 64, 32, 32),
            64,
            "64 65536 274877906945 137438953504 274877907008 4611686019501129728 ",
        ),
    ],
)
def test_the_dumps_that_upstreams_nearest_tests_expect(input_size, side, expected):
    plan = tiling.upsample_nearest2d_grad(input_size, side, chip=Chip(64, 0, 262144))
    assert structs.dump(tiling_data.pack(plan)) == expected


def test_an_int32_dump_that_upstreams_batch_norm_tests_expect():
    plan = tiling.batch_norm_grad((120, 20, 60, 68), "NHWC", "bfloat16", chip=Chip(64, 0, 245760))
    assert structs.dump(tiling_data.pack(plan), "int32") == (
        "144000 0 68 0 64 0 64 0 2250 0 2250 0 36 0 32 0 10 0 36 0 32 0 10 0 68 0 80 0 68 0 1 0 "
        "252 0 234 0 9 0 252 0 234 0 9 0 6 0 "
    )


@pytest.mark.parametrize("word", structs.WORD_TYPES)
def test_every_recorded_plan_comes_back_from_its_dump(word):
    sizes = set()
    for plan in PLANS:
        text = structs.dump(tiling_data.pack(plan), word)
        struct, data = tiling_data.struct_of(plan), structs.from_words(typed.dump("it", text), word)
        sent = [item for item in plan.fields.items() if item[0] != "localMemorySize"]
        assert list(struct.unpack(data).items())[-len(sent) :] == sent
        sizes.add((struct.name, struct.size, struct.padding))
    assert sizes == {
        ("UpsampleNearest2dGrad", 48, (range(4, 8),)),
        ("RASplitR", 184, ()),
        ("RARSplitCoreR1", 408, ()),
    }


def test_the_order_of_fields_tells_structs_apart():
    assert Struct("s", {"a": "int32", "b": "int32"}) != Struct("s", {"b": "int32", "a": "int32"})


def test_the_registry_gains_the_two_fused_keys():
    before, after = tiling_data.registry(), tiling_data.registry(repaired=True)
    assert set(before) == {1000, 50000000}
    assert set(after) - set(before) == {51000000, 52000000}
    assert tiling_data.DEFAULT_STRUCT.size == 8
    split = [plan for plan in PLANS if plan.op == "batch_norm_grad"]
    assert {plan.key for plan in split} == set(after)
    assert all(after[plan.key] == tiling_data.struct_of(plan) for plan in split)


def test_reading_through_the_stale_struct():
    stale = tiling_data.stale_struct()
    assert stale.size == 336
    read = stale.unpack(tiling_data.pack(tiling_data.example("RARSplitCoreR1")))
    seen_upstream = {
        "r1InnerInnerStg0": 208,
        "aOuterStg0": 8,
        "aOuterStg1": 8,
        "r0InnerStg2": 2,
        "r0OuterStg2": 328,
        "r1InnerInnerStg2": 172,
        "r1InnerOuterStg2": 176,
        "aTailStg2": 8,
    }
    assert seen_upstream.items() <= read.items()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Struct("s", {}), "at least one field"),
        (lambda: Struct("s", {"a": "long"}), "the type of a must be"),
        (lambda: Struct("s", {"a": "int32"}).pack({}), "needs a value for a"),
        (lambda: Struct("s", {"a": "int32"}).pack({"a": 2**31}), "int32 cannot hold"),
        (lambda: Struct("s", {"a": "int32"}).pack({"a": 1.5}), "int32 cannot hold"),
        (lambda: Struct("s", {"a": "float"}).pack({"a": 1e39}), "float cannot hold"),
        (lambda: Struct("s", {"a": "int64"}).unpack(bytes(7)), "needs 8 bytes, got 7"),
        (lambda: structs.dump(bytes(12)), "not a whole number of int64 words"),
        (lambda: structs.from_words([2**32], "int32"), "word 0 is 4294967296"),
        (lambda: tiling_data.pack(tiling.batch_norm_grad((2, 2, 2, 2))), "not modelled"),
    ],
)
def test_refusals(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
