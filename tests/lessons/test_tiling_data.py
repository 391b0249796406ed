"""The numbers in lesson 16, and its dump reader."""

import ctypes
import struct
from collections import Counter
from xml.etree import ElementTree

import pytest

from opsviz import tiling
from opsviz.dumps import structs
from opsviz.dumps.structs import Struct
from opsviz.exercises import exercise
from opsviz.lessons.tiling_data.explorers import registry_picture
from opsviz.lessons.tiling_data.pictures import failing_test_picture
from opsviz.tiling import registry as tiling_data
from opsviz.widgets import explore

SMALL = "1 4 4294967297 8589934594 17179869188 4611686019501129728 "


class Example(ctypes.Structure):
    kinds = ctypes.c_int8, ctypes.c_int64, ctypes.c_int16, ctypes.c_float, ctypes.c_int8
    _fields_ = list(zip(["dtype", "total", "cores", "scale", "aligned"], kinds, strict=True))


SECOND_OPINIONS = {
    "struct_padding": lambda: (Example.scale.offset, ctypes.sizeof(Example)),
    "split_word": lambda word: struct.unpack("<ii", struct.pack("<q", word)),
}


def texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).findall(".//{*}text")]


def shown(explorer, field):
    words = texts(explorer.svg)
    return words[words.index(field) + 1]


def nearest_words(*sides):
    plan = tiling.upsample_nearest2d_grad((1, 64, *sides), (64, 96))
    return structs.to_words(tiling_data.pack(plan))


def test_the_opening_dumps_are_those_in_the_reader():
    reader, opening = explore("dump_reader"), texts(failing_test_picture().svg)
    words = (reader.controls["dump"].value + reader.controls["expected"].value).split()
    assert set(words) <= set(opening)
    assert ("137438953520" in words, opening.count("differs")) == (True, 2)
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


def test_misread_accepts_any_order_and_container():
    task = exercise("misread_fields")
    assert task.check(lambda *pair: sorted(task.reference(*pair), reverse=True)).passed
    assert not task.check(lambda host, copy: set(copy)).passed


@pytest.mark.parametrize("text", [SMALL, f'"{SMALL}";', SMALL.replace(" ", "，\n")])
def test_a_pasted_dump_becomes_named_fields(text):
    reader = explore("dump_reader", dump=text, expected="")
    assert [shown(reader, name) for name in ("dimHin", "dimWout", "scaleW")] == ["2", "4", "2.0"]
    assert reader.controls["example"].value == "your own"


def test_a_large_struct_shows_what_differs_and_lists_the_rest_below():
    text = "struct S { int64_t starts[50]; TCubeTiling cube; };"
    dump = " ".join(map(str, range(1, 76)))
    reader = explore("dump_reader", struct=text, dump=dump)
    assert "of 51 fields" in reader.svg
    assert "the last number is whole" in reader.svg
    assert "cube.mxTypePara" in reader.fields_box.value
    reader.set(expected=dump.replace(" 49 ", " 0 "))
    assert shown(reader, "starts[48]") == "49 (expected 0)"


def test_the_batch_norm_example_has_32_bit_words():
    reader = explore("dump_reader", example="batch norm: 32-bit words")
    assert reader.picture.alt == "RASplitR: 184 bytes in 46 int32 words"
    words = reader.controls["dump"].value.split()
    assert set(words[1::2]) == {"0"}
    for stop in (45, 23, 12, 6):
        assert "cut short" in reader.set(dump=" ".join(words[:stop])).error


def test_the_stale_copys_missing_words_are_those_on_its_switches():
    names = list(tiling_data.named_struct("RARSplitCoreR1").types)
    missing = [
        word for word, name in enumerate(names) if name not in tiling_data.stale_struct().types
    ]
    assert missing == [18, 34, *range(44, 51)]


def test_pasting_over_the_example_drops_its_expected_dump():
    assert explore("dump_reader", dump=SMALL).controls["expected"].value == ""


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 2 3", "3 words"),
        ("1 2 3 4 5 6", "cut short"),
        (SMALL[:-2], "cut short"),
        ("<b>1</b>", "&lt;b&gt;1"),
        ("1 " * 999999, "too long"),
    ],
)
def test_a_bad_dump_keeps_the_picture(text, cause):
    reader = explore("dump_reader")
    before = reader.svg
    reader.controls["dump"].value = text
    assert cause in reader.widget.children[1].value
    assert reader.svg == before


def test_padding_that_is_not_zero_is_pointed_out():
    reader = explore("dump_reader", dump=SMALL.replace("1", str(1 + 7 * 2**32), 1), expected=SMALL)
    assert reader.picture.alt.endswith("0 fields differ, and the holes differ")
    assert reader.set(expected="").picture.alt.endswith("its holes are not zero")


def test_a_bare_divmod_is_explained():
    assert "high half first" in exercise("split_word").check(lambda w: divmod(w, 2**32)).mistake
