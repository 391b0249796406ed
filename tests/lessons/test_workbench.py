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
from opsviz.draw import cards
from opsviz.draw.traffic import byte_size
from opsviz.lessons.workbench import report
from opsviz.lessons.workbench.operators import OPERATORS
from opsviz.lessons.workbench.picture import PlansPicture
from opsviz.widgets import ahead, controls, explore
from tests.page import Page
from tests.recorded import plans
from tests.test_typed import REFUSED, SHAPE_FORMS

PRESETS = {name: operator.presets for name, operator in OPERATORS.items()}
every_operator = pytest.mark.parametrize("operator", PRESETS)


def values_of(control):
    return controls.option_values(control) if hasattr(control, "options") else [True, False]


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
        assert all(cards.prose(sentence) in bench.why_box.value for sentence in plan.why)
        assert byte_size(kernels.traffic(plan).total_bytes) in words(bench.svg)
        assert all(name in bench.fields_box.value for name in plan.fields)
        assert bench.controls["preset"].value == preset


def test_every_tiler_is_there():
    assert set(PRESETS) == set(kernels.programs.OPERATORS)


@every_operator
def test_only_the_operators_own_controls_show(operator):
    bench = explore("workbench", operator=operator)
    first, *others = bench.plans[0].args
    cores = "cube_cores" if "bilinear" in operator else "vector_cores"
    always = {"operator", "preset", "shape", "chip", "ub_bytes", "name", "show", "compare"}
    assert set(visible(bench)) == {*always, *others, cores}
    assert bench.controls["shape"].description == first


@every_operator
def test_no_menu_gives_an_error_on_any_preset(operator):
    bench = explore("workbench", operator=operator)
    for preset in PRESETS[operator]:
        bench.controls["preset"].value = preset
        for name, control in visible(bench).items():
            if name not in ("operator", "preset") and not isinstance(control, ipywidgets.Text):
                for value in values_of(control):
                    control.value = value
                    assert bench.error is None, (preset, name, value)


def test_no_walk_through_the_menus_gives_an_error():
    bench, rng = explore("workbench"), random.Random(0)
    for _ in range(80):
        menus = [c for c in visible(bench).values() if not isinstance(c, ipywidgets.Text)]
        control = rng.choice(menus)
        control.value = rng.choice(values_of(control))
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
        ("upsample_bilinear2d_grad", {"step_h": "1/0"}, "step_h must be one number"),
        ("avg_pool_grad", {"shape": '"4;8,1,1,64"'}, "paste Output Shapes"),
        ("avg_pool_grad", {"chip": "ascend910b"}, "on the 950 family"),
        ("upsample_bilinear2d_grad", {"chip": "Ascend950PR"}, "on the 910B family"),
        ("upsample_nearest2d_grad", {"output_size": "1,2,3,4"}, "images and channels"),
        ("scatter_mean", {"name": "FLOAT16"}, "nor a name for float32"),
        ("batch_norm_grad", {"shape": "0, 4, 2, 2"}, "is empty"),
        ("scatter_mean", {"dim": "-3"}, "dim must be at least -2"),
        ("scatter_mean", {"dim": "2"}, "dim must be at most 1"),
    ],
)
def test_refused_input_keeps_the_picture(operator, values, cause):
    bench = explore("workbench", operator=operator)
    before = bench.svg
    assert cause in bench.set(**values).error
    assert bench.svg == before


def test_typing_a_chips_numbers_makes_it_custom():
    bench = explore("workbench", chip="Ascend950PR_9579", ub_bytes="100,000")
    assert (bench.controls["chip"].value, bench.plans[0].chip) == ("custom", Chip(56, 0, 100000))
    assert bench.set(chip="ascend950").controls["ub_bytes"].value == "253952"


def test_a_chip_without_a_name_is_called_custom():
    plan = tiling.avg_pool_grad((8, 6, 1), 2, 2, chip=Chip(4, 0, 8192))
    assert "On a custom chip." in words(PlansPicture([plan], "traffic").svg)


def test_the_format_reorders_a_preset_but_not_a_typed_shape():
    bench = explore("workbench", operator="batch_norm_grad", preset="R3D-18 stem, video")
    args = bench.set(data_format="NHWC").plans[0].args
    assert (args["shape"], args["data_format"]) == ((8, 16, 56, 56, 64), "NDHWC")
    assert bench.set(shape="2,3,4,5", data_format="NCHW").plans[0].args["shape"] == (2, 3, 4, 5)
    assert bench.controls["preset"].value == "your own"


@pytest.mark.parametrize("label", ["", "input shape ", "Out[3]: "])
def test_a_frameworks_shape_brings_its_layout(label):
    bench = explore("workbench", shape=f"{label}torch.Size([8, 64, 56, 56])")
    args = bench.plans[0].args
    assert (args["orig_input_shape"], args["data_format"]) == ((8, 64, 56, 56), "NCHW")
    assert bench.set(shape="TensorShape([8, 56, 56, 64])").plans[0].args["data_format"] == "NHWC"


def test_a_chosen_layout_overrules_the_shapes_own():
    bench = explore("workbench", data_format="NHWC", shape="torch.Size([8, 56, 56, 64])")
    assert bench.plans[0].args["data_format"] == "NHWC"
    assert bench.set(shape="torch.Size([4, 56, 56, 64])").plans[0].args["data_format"] == "NHWC"


def test_a_typed_shape_stays_typed_even_if_it_is_the_presets_own():
    bench = explore("workbench")
    shape = bench.controls["shape"].value
    bench.set(shape="1").set(shape=shape).set(data_format="NCHW")
    assert bench.controls["shape"].value == shape


def test_every_menu_and_switch_is_drawn_ahead_as_it_then_shows():
    bench = explore("workbench")
    page = Page(bench)
    for name in ("preset", "data_format", "dtype", "compare", "operator", "chip", "compare"):
        page.approach(name)
        page.pause()
        at_once = page.move(name, *ahead.nearby(bench.controls[name])[1])
        assert at_once == bench.picture.markup(), name


def test_defects_come_first():
    bench = explore("workbench", operator="upsample_nearest2d_grad", shape="1,1,1,28")
    text = words(bench.set(output_size="1,4").svg)
    (defect,) = bench.plans[0].defects
    assert text.index("1 upstream defect") < text.index("input_size")
    assert cards.prose(defect.sentence) in bench.defects_box.value


def test_two_plans_side_by_side():
    bench = explore("workbench", operator="batch_norm_grad", data_format="NCHW")
    bench.set(shape="63x3x224x224", compare=True).set(shape="64x3x224x224")
    assert [plan.block_dim for plan in bench.plans] == [3, 64]
    assert (remade(bench)["a"], remade(bench)["b"]) == bench.plans
    assert all(byte_size(kernels.traffic(p).total_bytes) in words(bench.svg) for p in bench.plans)
    spots = bench.set(show="core map").picture.figure.spots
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
def test_the_map_agrees_with_the_kernel_on_recorded_plans(operator):
    for plan in plans(operator)[::3]:
        if getattr(plan.chip, OPERATORS[operator].core_kind) > 128:
            continue
        picture, loads = PlansPicture([plan], "core map"), kernels.workload(plan)
        for view in (picture, PlansPicture([plan, plan], "traffic")):
            assert view.figure.width <= 781, plan.call
        assert report.fields([plan])[1]
        mapped = set()
        for spot in picture.figure.spots:
            core = int(re.match(r"Core (\d+)", picture.notes[spot])[1])
            amounts = picture.notes[spot].split("Load: ")[1].rstrip(".").replace(",", "")
            assert amounts.split(" + ") == [str(own[core]) for own in loads.values()]
            mapped.add(core)
        assert set(np.flatnonzero(sum(loads.values()))) <= mapped <= set(range(plan.block_dim))


def test_the_map_names_each_cores_own_tiles():
    picture = explore("workbench", preset="DenseNet-121 transition 1", show="core map").picture
    assert picture.notes["A", 1].startswith(
        "Core 1: tiles 14 to 27, from dx[0:1, 28:30, 0:56, 0:128]."
    )


@pytest.mark.parametrize(("images", "share"), [(63, "channel 1."), (64, "row 1.")])
def test_the_map_of_batch_norm_names_the_axis_that_is_split(images, share):
    bench = explore("workbench", operator="batch_norm_grad", shape=(images, 3, 224, 224))
    assert bench.set(show="core map").picture.notes["A", 1].startswith(f"Core 1: {share}")


def test_the_first_picture_is_light():
    svg = explore("workbench").svg
    assert len(svg) < 40_000
    assert len(list(ElementTree.fromstring(svg).iter())) < 500


def test_the_dump_on_show_is_one_that_the_reader_takes():
    bench = explore("workbench", operator="upsample_nearest2d_grad")
    dump = re.search(r"(?:\d+ ){6,}", bench.fields_box.value)[0]
    assert "6 int64 words" in explore("dump_reader", dump=dump).picture.alt


def test_the_copied_call_ends_by_showing_the_plans():
    bench = explore("workbench")
    assert report.calls(bench.plans).endswith("\nplan")
    assert report.calls(bench.set(compare=True).plans).endswith("\ndisplay(a, b)")


def test_a_redraw_makes_the_plan_once(monkeypatch):
    bench, calls, tiler = explore("workbench"), [], tiling.avg_pool_grad
    monkeypatch.setattr(tiling, "avg_pool_grad", lambda **args: calls.append(1) or tiler(**args))
    bench.set(ksize="3")
    assert (len(calls), bench.error) == (1, None)


def test_the_menu_offers_only_chips_that_fit():
    bench = explore("workbench", chip="Ascend950DT_9571")
    assert values_of(bench.controls["chip"]) == ["ascend950", "Ascend950DT_9571", "custom"]
    assert (
        "ascend950" not in bench.set(operator="upsample_bilinear2d_grad").controls["chip"].options
    )


def test_a_pasted_name_moves_its_menu_and_never_disagrees_with_it():
    bench = explore("workbench", operator="upsample_bilinear2d_grad", name="Atlas A2")
    assert "covers several chips; Ascend910B1" in words(bench.svg)
    assert bench.set(chip="910B4").plans[0].chip.cube_cores == 20
    assert bench.controls["cube_cores"].value == "20"
    bench.controls["chip"].value = "ascend910b"
    assert (bench.controls["name"].value, bench.plans[0].chip.cube_cores) == ("", 24)
    assert bench.set(name='"DT_BF16;DT_BF16"').plans[0].args["dtype"] == "bfloat16"
    assert bench.set(dtype="torch.half").plans[0].args["dtype"] == "float16"
    assert bench.controls["name"].value == ""


@pytest.mark.parametrize(
    ("operator", "values", "args"),
    [
        ("scatter_mean", {"out_shape": "2,708"}, {"out_shape": (2708, 1433)}),
        ("scatter_mean", {"shape": "99,128", "out_shape": "10,128"}, {"out_shape": (10, 128)}),
        ("scatter_mean", {"shape": "9, 50", "dim": "-1"}, {"dim": 1, "out_shape": (9, 2708)}),
        (
            "scatter_mean",
            {"shape": '"99,4,8;99,4;7,4,8"'},
            {"index_shape": (99, 4), "out_shape": (7, 4, 8)},
        ),
        ("scatter_mean_div", {"shape": "9,4,8;9,4"}, {"count_shape": (9, 4)}),
        ("batch_norm_grad", {"shape": '"""8,4,5,5;8,4,5,5;4;4;;"""'}, {"shape": (8, 4, 5, 5)}),
        (
            "upsample_nearest2d_grad",
            {"output_size": "torch.Size([16, 256, 40, 60])"},
            {"output_size": (40, 60)},
        ),
        ("upsample_bilinear2d_grad", {"step_h": "1/8"}, {"step_h": 0.125}),
    ],
)
def test_input_as_engineers_paste_it(operator, values, args):
    bench = explore("workbench", operator=operator, **values)
    assert args.items() <= bench.plans[0].args.items()


@pytest.mark.parametrize("operator", PRESETS)
def test_each_tiler_takes_its_shapes_as_a_profilers_cell(operator):
    plan = explore("workbench", operator=operator).plans[0]
    shapes = {
        name: str(list(value))[1:-1] for name, value in plan.args.items() if type(value) is tuple
    }
    cell = {name: f'"{text};{text};{text};"' for name, text in shapes.items()}
    cell |= {name: shapes[name] for name in shapes.keys() & {"ksize", "strides"}}
    assert getattr(tiling, operator)(**{**plan.args, **cell}) == plan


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
    bench = explore("workbench", operator=operator, **values).set(show="core map")
    assert bench.error is None
    assert len(bench.picture.figure.spots) < 300
    assert len(bench.svg) < 200_000


def test_the_core_map_names_the_busiest_cores_load():
    bench = explore("workbench", shape=(130, 8, 8, 1), ksize=2, strides=2, show="core map")
    assert "33 cores at work; the busiest has 256 elements" in bench.svg
