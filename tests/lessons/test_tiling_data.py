"""The numbers in lesson 16, and its dump reader."""

import re
from collections import Counter
from xml.etree import ElementTree

import pytest

from opsviz import tiling
from opsviz.course import refresh, source
from opsviz.exercises import exercise
from opsviz.lessons.tiling_data import registry as tiling_data
from opsviz.lessons.tiling_data.explorers import registry_picture
from opsviz.tiling import structs
from opsviz.tiling.structs import Struct
from opsviz.widgets import explore
from tests.page import Page

SMALL = "1 4 4294967297 8589934594 17179869188 4611686019501129728 "


def texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).findall(".//{*}text")]


def shown(explorer, field):
    words = texts(explorer.svg)
    return words[words.index(field) + 1]


def nearest_words(*sides):
    plan = tiling.upsample_nearest2d_grad((1, 64, *sides), (64, 96))
    return structs.to_words(tiling_data.pack(plan))


def test_the_opening_dumps_are_those_in_the_reader():
    opening = refresh.read(source.NOTEBOOKS / "16_tiling_data.ipynb").cells[0].source
    lines = re.findall(r"^(?:actual|expected): +.*", opening, re.MULTILINE)
    reader = explore("dump_reader")
    assert explore("dump_reader", dump=lines[0], expected=lines[1]).svg == reader.svg
    assert [text for text in texts(reader.svg) if "(expected" in text] == [
        "48 (expected 32)",
        "32 (expected 48)",
        "1.3333334 (expected 2.0)",
        "3.0 (expected 2.0)",
    ]


def test_the_padding_exercise():
    kinds = ["int8", "int64", "int16", "float", "int8"]
    given = Struct("Example", dict(zip("abcde", kinds, strict=True)))
    assert [field.offset for field in given.fields] == [0, 8, 16, 20, 24]
    assert exercise("struct_padding").reference == (given.fields[3].offset, given.size)
    kinds.sort(key=structs.size_of, reverse=True)
    assert Struct("sorted", dict(zip("abcde", kinds, strict=True))).size == 16


def test_words():
    assert nearest_words(33, 32)[3] - nearest_words(32, 32)[3] == 1
    assert nearest_words(32, 33)[3] - nearest_words(32, 32)[3] == 4294967296
    assert nearest_words(3, 2)[3] == 8589934595
    assert structs.to_words(structs.from_words([-1, 0], "int32")) == [4294967295]
    by_bytes = exercise("split_word").check(
        lambda word: structs.to_words(structs.from_words([word]), "int32")
    )
    assert by_bytes.passed


def test_an_int32_fits_in_nearests_padding():
    nearest = tiling_data.named_struct("UpsampleNearest2dGrad")
    longer = Struct("longer", {"needCoreNum": "int32", "new": "int32", **nearest.types})
    assert set(nearest.fields) < set(longer.fields)
    assert longer.size == 48


def test_bytes_are_linked_to_fields_and_words():
    picture = explore("struct_bytes").picture
    assert set(picture.partners["word", 2]) == {(k, n) for k in ("field", "bytes") for n in (2, 3)}
    assert picture.notes["word", 2].startswith("274877906945 = 1 + 2³² × 64")
    assert picture.partners["padding",] == [("word", 0)]
    assert explore("struct_bytes", word="int32").picture.partners["padding",] == [("word", 1)]


def test_the_registry_picture():
    keys = [1000, 50000000, 51000000, 52000000]
    for repaired, missing in ((False, 2), (True, 0)):
        words = texts(registry_picture(tiling_data.registry(repaired), keys).svg)
        assert words.count("not registered") == missing


def test_the_stale_copy():
    host, stale = tiling_data.named_struct("RARSplitCoreR1"), tiling_data.stale_struct()
    shifts = [list(host.types).index(name) - word for word, name in enumerate(stale.types)]
    assert (len(host.types), Counter(shifts)) == (51, {0: 18, 1: 15, 2: 9})
    toy = tiling_data.example("RARSplitCoreR1").fields
    assert (toy["r1Inner"], toy["r0Dim"]) == (5, 500)
    explorer = explore("stale_struct")
    assert explorer.picture.alt.startswith("408 bytes read as 336: 24 fields shifted, 18 with")
    assert "31 fields shifted" in explorer.set(fold=True).picture.alt
    assert "408 bytes read as 408: 0 fields" in explorer.set(stage0=True, stage2=True).picture.alt


def test_the_stale_pictures_mark_follows_clicks_and_the_slider():
    explorer = explore("stale_struct")
    explorer.click(("word", 40))
    assert explorer.controls["word"].value == 40
    assert explorer.set(word=3).picture.pinned == ("word", 3)


def test_the_stale_pictures_slider_is_drawn_ahead():
    explorer = explore("stale_struct")
    explorer.click(("word", 40))
    explorer.controls["word"].value = 20
    page = Page(explorer)
    page.approach("word")
    assert page.move("word", 21, 21) == explorer.picture.markup()


def test_misread_accepts_any_order_and_container():
    task = exercise("misread_fields")
    assert task.check(lambda *pair: sorted(task.reference(*pair), reverse=True)).passed
    assert not task.check(lambda host, copy: set(copy)).passed


@pytest.mark.parametrize("text", [SMALL, f'"{SMALL}";', SMALL.replace(" ", "，\n")])
def test_a_pasted_dump_becomes_named_fields(text):
    reader = explore("dump_reader", dump=text, expected="")
    assert [shown(reader, name) for name in ("dimHin", "dimWout", "scaleW")] == ["2", "4", "2.0"]
    assert reader.controls["example"].value == "your own"


def test_a_pasted_dump_of_another_struct_is_shown_and_not_compared():
    other = structs.dump(tiling_data.pack(tiling_data.example("RASplitR")))
    reader = explore("dump_reader", dump=other, expected=SMALL)
    assert shown(reader, "rDim") == "257"
    assert "Not compared" in texts(reader.svg)


def test_pasting_over_the_example_drops_its_expected_dump():
    assert explore("dump_reader", dump=SMALL).controls["expected"].value == ""


@pytest.mark.parametrize(
    ("text", "cause"), [("1 2 3", "3 words"), ("<b>1</b>", "&lt;b&gt;1"), ("1 " * 999999, "too long")]
)
def test_a_bad_dump_keeps_the_picture(text, cause):
    reader = explore("dump_reader")
    before = reader.svg
    reader.controls["dump"].value = text
    assert cause in reader.widget.children[1].value
    assert reader.svg == before


def test_padding_that_is_not_zero_is_pointed_out():
    reader = explore("dump_reader", dump=SMALL.replace("1", str(1 + 7 * 2**32), 1), expected=SMALL)
    assert reader.picture.alt.endswith("0 fields differ, and the padding differs")
    assert "Padding or unused words are not zero" in texts(reader.svg)


def test_a_bare_divmod_is_explained():
    assert "high half first" in exercise("split_word").check(lambda w: divmod(w, 2**32)).mistake
