"""The workbench, driven through its controls."""

import itertools
import random
import re
from html import unescape
from xml.etree import ElementTree

import ipywidgets
import numpy as np
import pytest

from opsviz import Chip, kernels, tiling
from opsviz.lessons.workbench import operators, report
from opsviz.lessons.workbench.picture import plans_picture
from opsviz.lessons.workbench.presets import PRESETS
from opsviz.tiling.pooling.networks import POOLING
from opsviz.widgets import explore
from tests.recorded import plans
from tests.test_typed import REFUSED, SHAPE_FORMS

every_operator = pytest.mark.parametrize("operator", PRESETS)


def words(svg):
    return " ".join(node.text for node in ElementTree.fromstring(svg).findall(".//{*}text"))


def visible(bench):
    return {name: c for name, c in bench.controls.items() if c.layout.display != "none"}


def remade(bench):
    """The names that the Python on show defines."""
    names = {}
    exec(unescape(re.sub("<[^>]*>", "", bench.call_box.value)), names)
    return names


def tilers_plan(operator, preset):
    """ScatterMean's presets leave to the workbench the shapes that follow from src."""
    args = dict(PRESETS[operator][preset])
    if operator == "scatter_mean":
        args["index_shape"] = args["src_shape"][:1]
        args["out_shape"] += args["src_shape"][1:]
    if operator == "scatter_mean_div":
        args["count_shape"] = args["src_shape"][:1]
    return getattr(tiling, operator)(**args)


@every_operator
def test_presets_give_the_tilers_own_plan_and_a_call_that_remakes_it(operator):
    bench = explore("workbench", operator=operator)
    assert len(PRESETS[operator]) >= 5
    for preset in PRESETS[operator]:
        bench.controls["preset"].value = preset
        plan = tilers_plan(operator, preset)
        assert bench.plans == (plan,)
        assert remade(bench)["plan"] == plan
        assert all(sentence in words(bench.svg) for sentence in plan.why)
        assert all(name in bench.fields_box.value for name in plan.fields)
        assert bench.controls["preset"].value == preset


def test_every_tiler_is_there():
    assert set(PRESETS) == set(kernels.machine.PROGRAMS)
    assert PRESETS["avg_pool_grad"] is POOLING


@every_operator
def test_only_the_operators_own_controls_show(operator):
    bench = explore("workbench", operator=operator)
    first, *others = bench.plans[0].args
    cores = "cube_cores" if "bilinear" in operator else "vector_cores"
    always = {"operator", "preset", "shape", "chip", "ub_bytes", "compare"}
    assert set(visible(bench)) == {*always, *others, cores}
    assert bench.controls["shape"].description == first


@every_operator
def test_no_menu_gives_an_error_on_any_preset(operator):
    bench = explore("workbench", operator=operator)
    for preset in PRESETS[operator]:
        bench.controls["preset"].value = preset
        for name, control in visible(bench).items():
            if name not in ("operator", "preset") and not isinstance(control, ipywidgets.Text):
                for value in getattr(control, "options", (True, False)):
                    control.value = value
                    assert bench.error is None, (preset, name, value)


def test_no_walk_through_the_menus_gives_an_error():
    bench, rng = explore("workbench"), random.Random(0)
    for _ in range(150):
        menus = [c for c in visible(bench).values() if not isinstance(c, ipywidgets.Text)]
        control = rng.choice(menus)
        control.value = rng.choice(getattr(control, "options", (True, False)))
        assert bench.error is None
        assert remade(bench)["b" if len(bench.plans) > 1 else "plan"] == bench.plans[-1]


def test_another_operator_loads_its_own_values_after_bad_input():
    bench = explore("workbench")
    for first, second in itertools.permutations(PRESETS, 2):
        bench.set(operator=first)
        for control in visible(bench).values():
            if isinstance(control, ipywidgets.Text):
                control.value = "?"
        bench.controls["operator"].value = second
        assert bench.error is None
        assert bench.plans == (tilers_plan(second, next(iter(PRESETS[second]))),)


def test_every_form_of_a_shape_gives_one_picture():
    bench = explore("workbench", operator="upsample_nearest2d_grad", output_size="112")
    pictures = {bench.set(shape=text).svg for text in SHAPE_FORMS}
    assert (len(pictures), bench.error) == (1, None)
    assert bench.plans == (tiling.upsample_nearest2d_grad((8, 64, 56, 56), (112, 112)),)


def test_unreadable_text_keeps_the_picture_the_call_and_the_text():
    bench = explore("workbench")
    before = bench.svg, bench.call_box.value
    for text, cause in {**REFUSED, "<b>8</b>": "'<b>8</b>'", "8," * 10**6: "too long"}.items():
        bench.controls["shape"].value = text
        assert bench.error.startswith("orig_input_shape")
        assert cause in bench.error
        assert "<b>8" not in bench.widget.children[1].value
        assert (bench.svg, bench.call_box.value, bench.controls["shape"].value) == (*before, text)
    assert bench.set(shape="8,64,56,56").error is None


@pytest.mark.parametrize(
    ("operator", "values", "cause"),
    [
        ("avg_pool_grad", {"shape": "8, 64"}, "must hold 3 or 4 numbers"),
        ("avg_pool_grad", {"ksize": "99"}, "does not fit"),
        ("avg_pool_grad", {"shape": "x".join(["1000000"] * 4)}, "limit is 2**63 - 1 elements"),
        ("avg_pool_grad", {"vector_cores": "257"}, "at most 256"),
        ("avg_pool_grad", {"ub_bytes": str(2**32 + 1)}, "at most 4,294,967,296"),
        ("upsample_nearest2d_grad", {"output_size": "2, 2147483648"}, "from 1 to 2,147,483,647"),
        ("upsample_nearest2d_grad", {"ub_bytes": "65536"}, "data cache"),
        ("upsample_bilinear2d_grad", {"scales_h": "1/2"}, "scales_h must be one number"),
        ("batch_norm_grad", {"shape": "0, 4, 2, 2"}, "is empty"),
        ("scatter_mean", {"dim": "-1"}, "dim must be at least 0"),
        ("scatter_mean", {"dim": "2"}, "counted from 0"),
    ],
)
def test_refused_input_keeps_the_picture(operator, values, cause):
    bench = explore("workbench", operator=operator)
    before = bench.svg
    assert cause in bench.set(**values).error
    assert bench.svg == before


def test_typing_a_chips_numbers_makes_it_custom():
    bench = explore("workbench", chip="ascend910b4", ub_bytes="100,000")
    assert (bench.controls["chip"].value, bench.plans[0].chip) == ("custom", Chip(40, 0, 100000))
    assert bench.set(chip="ascend950").controls["ub_bytes"].value == "253952"


def test_the_format_reorders_a_preset_but_not_a_typed_shape():
    bench = explore("workbench", operator="batch_norm_grad", preset="R3D-18 stem, video")
    args = bench.set(data_format="NHWC").plans[0].args
    assert (args["shape"], args["data_format"]) == ((8, 16, 56, 56, 64), "NDHWC")
    assert bench.set(shape="2,3,4,5", data_format="NCHW").plans[0].args["shape"] == (2, 3, 4, 5)
    assert bench.controls["preset"].value == "your own"


def test_defects_come_first():
    bench = explore("workbench", operator="upsample_nearest2d_grad", shape="1,1,1,28")
    text = words(bench.set(output_size="1,4").svg)
    (defect,) = bench.plans[0].defects
    assert text.index(defect.sentence) < text.index("input_size") < text.index("Why")


def test_two_plans_side_by_side():
    bench = explore("workbench", operator="batch_norm_grad", data_format="NCHW")
    bench.set(shape="63x3x224x224", compare=True).set(shape="64x3x224x224")
    assert [plan.block_dim for plan in bench.plans] == [3, 64]
    assert (remade(bench)["a"], remade(bench)["b"]) == bench.plans
    spots = bench.picture.figure.spots
    assert spots["A", 2][0] < spots["B", 0][0]
    bench.set(compare=False).set(compare=True, shape="65x3x224x224")
    assert "64 → 33" in bench.fields_box.value
    assert [plan.op for plan in bench.set(operator="scatter_mean").plans] == [
        "batch_norm_grad",
        "scatter_mean",
    ]
    assert len(bench.set(compare=False).plans) == 1


def test_comparing_while_the_input_is_bad_keeps_the_last_good_plan():
    bench = explore("workbench")
    good = bench.plans
    assert bench.set(shape="8,,").set(compare=True).set(shape="8,9,9,8").plans[:1] == good


@every_operator
def test_the_map_and_bars_agree_with_the_kernel_on_recorded_plans(operator):
    for plan in plans(operator):
        if getattr(plan.chip, operators.core_kind(operator)) > 128:
            continue
        picture, loads = plans_picture([plan]), kernels.workload(plan)
        assert picture.figure.width <= 781, plan.call
        assert report.fields([plan])[1]
        mapped = set()
        for spot in picture.figure.spots:
            core = int(re.match(r"Core (\d+)", picture.notes[spot])[1])
            amounts = picture.notes[spot].split("Load: ")[1].rstrip(".").replace(",", "")
            assert amounts.split(" + ") == [str(own[core]) for own in loads.values()]
            mapped.add(core)
        assert set(np.flatnonzero(sum(loads.values()))) <= mapped <= set(range(plan.block_dim))


def test_the_map_names_each_cores_own_tiles():
    picture = explore("workbench", preset="DenseNet-121 transition 1").picture
    assert picture.notes["A", 1].startswith(
        "Core 1: tiles 14 to 27, from dx[0:1, 28:30, 0:56, 0:128]."
    )


def test_the_first_picture_is_light():
    svg = explore("workbench").svg
    assert len(svg) < 40_000
    assert len(list(ElementTree.fromstring(svg).iter())) < 500


def test_a_chart_that_would_say_nothing_is_a_sentence():
    bench = explore("workbench", operator="batch_norm_grad", shape="64x3x224x224")
    assert "The bars are those of “partial sums”." in words(bench.svg)
    assert "too few to see" not in words(bench.svg)
    assert "too few to see" in words(bench.set(compare=True).svg)


@pytest.mark.parametrize(
    ("operator", "word"), [("batch_norm_grad", "int32"), ("upsample_nearest2d_grad", "int64")]
)
def test_the_dump_has_the_words_of_upstreams_tests_and_the_reader_takes_it(operator, word):
    bench = explore("workbench", operator=operator, shape="64x3x224x224")
    dump = re.search(r"(?:\d+ ){6,}", bench.fields_box.value)[0]
    assert f"in {word} words" in bench.fields_box.value
    assert f"{word} words" in explore("dump_reader", dump=dump).picture.alt


def test_keywords_take_numbers_and_tuples():
    bench = explore("workbench", shape=(8, 9, 9, 4), ksize=3, grad_shape=None, vector_cores=8)
    assert bench.svg == explore("workbench", shape="8,9,9,4", ksize="3", vector_cores="8").svg


def test_scatters_other_shapes_follow_src_unless_they_are_typed():
    bench = explore("workbench", operator="scatter_mean", shape="5, 1000, 64", dim="1")
    assert bench.plans == (tiling.scatter_mean((5, 1000, 64), (5, 1000), (5, 2708, 64), 1),)
    assert not bench.set(shape="1000, 64", dim="0").plans[0].defects
    assert len(bench.set(index_shape="999", out_shape="7, 65").plans[0].defects) == 2
    assert not bench.set(operator="scatter_mean_div", shape="10, 3").plans[0].defects


@pytest.mark.parametrize(
    ("operator", "values"),
    [
        ("avg_pool_grad", {"shape": "100000, 10000, 10000, 1000"}),
        ("upsample_nearest2d_grad", {"shape": "999, 999, 1048576, 999", "output_size": "1048576"}),
        ("upsample_bilinear2d_grad", {"shape": "64, 64, 999999, 9999", "output_size": "2000000"}),
        ("batch_norm_grad", {"shape": "100000, 1000, 1000, 1000"}),
        ("scatter_mean", {"shape": "10000000000", "index_shape": "10000000000"}),
        ("scatter_mean_div", {"shape": "10000000000, 64", "count_shape": "10000000000"}),
    ],
)
def test_huge_shapes_are_summarised(operator, values):
    bench = explore("workbench", operator=operator, **values)
    assert len(bench.picture.figure.spots) < 300
    assert len(bench.svg) < 200_000
