"""`read_dump`: any struct that is pasted, and never a confident answer from a damaged dump."""

import math
import random
import struct

import numpy as np
import pytest

from opsviz.tiling import compare_dumps, read_dump

NEAREST = """struct Nearest {
    int32_t cores; int64_t total; int32_t n, c, hIn, wIn, hOut, wOut; float scaleH, scaleW;
};"""
SMALL = "1 4 4294967297 8589934594 17179869188 4611686019501129728 "
MACROS = """
#ifndef OWN_H
#define OWN_H
#include "register/tilingdata_base.h"
#define AXES 2  // of the image
namespace optiling {
constexpr uint16_t MOST_CORES = AXES + 1U;
struct OwnCompileInfo { uint32_t coreNum; };
BEGIN_TILING_DATA_DEF(Base)
TILING_DATA_FIELD_DEF(int64_t, rows);  // 行; TILING_DATA_FIELD_DEF(int64_t, gone);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(Own_7, Base)
BEGIN_TILING_DATA_DEF(OwnTilingData)
  TILING_DATA_FIELD_DEF_STRUCT(Base, base)
  /* TILING_DATA_FIELD_DEF(float, gone); */
  TILING_DATA_FIELD_DEF_ARR(uint32_t, MOST_CORES,
                            starts);
  TILING_DATA_FIELD_DEF(float, scale);
END_TILING_DATA_DEF;
class Tiler : public TilingBase {
public:
    explicit Tiler(gert::TilingContext* context) : TilingBase(context) {}
    OwnTilingData tilingData;
};
}  // namespace optiling
#endif
"""


def words(data, code="<i"):
    return "".join(f"{word} " for (word,) in struct.iter_unpack(code, data))


@pytest.mark.parametrize("code", ["<i", "<I", "<q", "<Q"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_whole_header_in_any_kind_of_word(code, newline):
    dump = words(struct.pack("<q3If", -5, 1, 2, 2**32 - 1, -0.5), code)
    fields = read_dump(dump, MACROS.replace("\n", newline))
    assert fields == {"base": {"rows": -5}, "starts": [1, 2, 2**32 - 1], "scale": -0.5}


def test_a_struct_is_chosen_by_name_or_key():
    assert read_dump("9", MACROS, "Base") == read_dump([9, 0], MACROS, 7) == {"rows": 9}
    with pytest.raises(ValueError, match="name must be .*'Base'"):
        read_dump("9", MACROS, "Bass")


def test_a_length_never_chooses_the_struct():
    text = "struct A { int64_t a; }; struct B { int64_t b[3]; }; struct C { int64_t c[3]; };"
    with pytest.raises(ValueError, match="wrong length.* It has the length of A: give its name"):
        read_dump("7", text)
    with pytest.raises(ValueError, match="fits B or C"):
        read_dump("7 8 9", text)


@pytest.mark.parametrize(
    ("text", "code", "expected"),
    [
        ("class S { public: int a = f(1, 2), b{3}; void Set(int v) { a = v; } };", "ii", [1, 2]),
        (
            "struct S { S() : a(0) {} static constexpr int N{2}; short a[N] = {0, 0}; };",
            "hh",
            [[1, 2]],
        ),
        ("typedef struct { unsigned char a; unsigned long long b; } S;", "B7xQ", [1, 2]),
        ("using U = std::uint32_t; typedef U V; struct S { V a; ns::U b; };", "II", [1, 2]),
        ("enum class M : uint8_t { X }; struct S { M a; bool b; half c; };", "B?e", [1, True, 3]),
        ("enum { A = 1, B }; struct S { int8_t a[B][B]; };", "4b", [[[1, 2], [3, 4]]]),
        ("#define N 1 + 1\nstruct S { int a[N * 2]; };", "3i", [[1, 2, 3]]),
        ("const int N = 1 + 1; struct S { int8_t a[N * 2]; };", "4b", [[1, 2, 3, 4]]),
        ("struct S { int a[static_cast<int>(0x10) / sizeof(int64_t)]; };", "2i", [[1, 2]]),
        ("struct S { std::array<int, 1 + 1> a; };", "2i", [[1, 2]]),
        ("struct S { struct In { char x; } a[2]; short b; };", "bbh", [[{"x": 1}, {"x": 2}], 3]),
        ("struct S { int a; In b; }; struct In { double x; };", "i4xd", [1, {"x": 2}]),
        ("struct B { int a; }; struct S : public B { int b; };", "ii", [1, 2]),
        ("#pragma pack(push, 1)\nstruct S { int a; long b; };\n#pragma pack(pop)", "iq", [1, 2]),
        ("#pragma pack(1)\n#pragma pack()\nstruct S { int a; long b; };", "i4xq", [1, 2]),
        ("#pragma pack(push, 1)\n#pragma pack(pop)\nstruct S { int a; long b; };", "i4xq", [1, 2]),
        ("#pragma pack(2)\nstruct S { char a; int b; short c; };", "bxih", [1, 2, 3]),
        ("struct S { int a; long b; } __attribute__((packed));", "iq", [1, 2]),
        ("struct alignas(8) In { int x; }; struct S { int a; In b; };", "i4xi4x", [1, {"x": 2}]),
    ],
)
def test_the_forms_of_a_plain_struct(text, code, expected):
    count = len(struct.unpack(f"<{code}", bytes(struct.calcsize(f"<{code}"))))
    dump = words(struct.pack(f"<{code}", *range(1, count + 1)))
    assert list(read_dump(dump, text).values()) == expected


def test_a_fields_type_decides_its_sign():
    text = "struct S { unsigned a; int b; };"
    assert read_dump("-1 4294967295", text) == {"a": 2**32 - 1, "b": -1}


def test_the_macros_start_and_end_a_struct_on_eight_bytes():
    text = """BEGIN_TILING_DATA_DEF(In) TILING_DATA_FIELD_DEF(int32_t, x) END_TILING_DATA_DEF
    BEGIN_TILING_DATA_DEF(S) TILING_DATA_FIELD_DEF(int32_t, a) TILING_DATA_FIELD_DEF_STRUCT(In, b)
    TILING_DATA_FIELD_DEF(int32_t, c) END_TILING_DATA_DEF"""
    fields = {"a": 1, "b": {"x": 2}, "c": 3}
    assert read_dump("1 0 2 0 3 0", text) == fields
    with pytest.raises(ValueError, match="wrong length"):
        read_dump("1 2 3 4 5 6", text)


def test_the_matmul_librarys_struct_is_known_unless_it_is_pasted():
    text = "struct S { AscendC::tiling::TCubeTiling cube; };"
    cube = read_dump(range(50), text)["cube"]
    assert (cube["M"], cube["baseK"], cube["mxTypePara"]) == (1, 10, 49)
    assert read_dump("5", "struct TCubeTiling { int M; };" + text) == {"cube": {"M": 5}}
    with pytest.raises(ValueError, match="TCubeTiling as 200 bytes"):
        read_dump("5", text)


def test_no_beginning_of_a_dump_is_taken_for_the_whole():
    for stop in range(len(SMALL) - 1):
        for end in ("", " "):
            with pytest.raises(ValueError):
                read_dump(SMALL[:stop] + end, NEAREST)
    with pytest.raises(ValueError, match="looks cut short, or is of another struct"):
        read_dump("1 2 3 4 5 6", NEAREST)
    with pytest.raises(ValueError, match="looks cut short"):
        read_dump(words(struct.pack("<f", -1.0))[:-2], "struct S { float a; };")
    wide = np.arange(1, 24).view(np.int32).tolist()
    mixed = [1, 0, 4, 0, 1, 1, 2, 2, 4, 4, 0, 0]
    for text, whole in (("struct S { int64_t a[23]; };", wide), (NEAREST, mixed)):
        read_dump(whole, text)
        for stop in range(1, len(whole)):
            with pytest.raises(ValueError, match="cut short"):
                read_dump(whole[:stop], text)


def test_a_dump_that_only_looks_cut_can_be_read():
    text = "struct S { int64_t a[4]; };"
    assert read_dump("1 0 2 0", text, whole=True) == {"a": [1, 0, 2, 0]}
    assert read_dump("1 0 2 3", text) == {"a": [1, 0, 2, 3]}
    assert read_dump("0 0 0 0", text) == {"a": [0] * 4}
    for chosen in (-math.inf, 1e-30, -3.4028235e38, 2.0**-126):
        dump = words(struct.pack("<f", chosen))
        assert read_dump(dump, "struct S { float a; };") == {"a": np.float32(chosen)}


def test_two_dumps_field_by_field():
    one, other = (struct.pack("<q3If", rows, 1, rows, 3, math.nan) for rows in (5, 6))
    found = compare_dumps(words(one), f"expected: {words(other, '<q')}", MACROS)
    assert found == {"base.rows": (5, 6), "starts[1]": (5, 6)}
    with pytest.raises(ValueError, match="the other dump has the wrong length"):
        compare_dumps(words(one), "1 2", MACROS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("struct S { int a; };", "wrong length: 3 words, and S takes 4 bytes"),
        ("struct S { Other a; };", "unknown type 'Other'"),
        ("struct S { long double a; };", "unknown type 'long double'"),
        ("struct S { int a[MOST]; };", "array size of a needs MOST, which is unknown"),
        ("struct S { int a[]; };", "array size of a is unknown"),
        ("struct S { int a[2.5]; };", "array size of a is unknown"),
        ("struct S { int a[1 / 0]; };", "array size of a is unknown"),
        ("struct S { int a[0]; };", "at least 1"),
        ("struct S { int a : 3; };", "bit-fields"),
        ("struct S { int *a; };", "pointers"),
        ("struct S { union { int a; float b; } u; };", "unions"),
        ("struct S { int a[3]; struct { int b; }; };", "cannot read"),
        ("struct S { int a[3]; MORE_FIELDS(x); };", "cannot read"),
        ("struct S { int a[3]; MORE_FIELDS(x) int b; };", "cannot read|unknown type"),
        ("struct S { int a[2]; alignas(8) int b; };", "unknown type"),
        ("struct S { int a;\n#ifdef B\nint b;\n#endif\n};", "#if inside"),
        ("#if A\n#define N 3\n#else\n#define N 4\n#endif\nstruct S { int a[N]; };", "two ways"),
        ("struct S { int a; int a; };", "two fields named a"),
        ("struct S { S again; };", "contains itself"),
        ("#define N N\nstruct S { int a[N]; };", "defined by itself"),
        ("struct S { int a;", "cut short"),
        ("BEGIN_TILING_DATA_DEF(S) TILING_DATA_FIELD_DEF(int, a);", "END_TILING_DATA_DEF"),
        ("struct S {};", "at least one field"),
        ("int a;", "no struct"),
        (None, "must be text"),
        ("struct S { char a[1 << 40]; };", "the limit is 65,536 bytes"),
        ("struct S { char a[40000], b[40000]; };", "the limit is 65,536 bytes"),
        pytest.param(" " * 200_001, "the limit is 200,000", id="long"),
        pytest.param("struct S {" * 1000, "32 deep", id="deep"),
    ],
)
def test_refusals_name_the_cause(text, cause):
    with pytest.raises(ValueError, match=cause):
        read_dump("1 2 3", text)


def random_struct(rng, texts):
    """Adds a definition to `texts`, and returns its name with NumPy's own layout for it."""
    lines, members = [], []
    for place in range(rng.randint(1, 5)):
        kind = rng.choice(["int8", "uint16", "int32", "uint32", "int64", "uint64"])
        nested = len(texts) < 3 and rng.random() < 0.15
        c_type, dtype = random_struct(rng, texts) if nested else (f"{kind}_t", kind)
        shape = rng.choice([(), (), (3,), (2, 2)])
        sizes, end = "".join(f"[{n}]" for n in shape), rng.choice([";", " = {}; // a; }", "{};"])
        lines.append(f"{c_type} f{place}{sizes}{end}\n")
        members.append((f"f{place}", dtype, shape))
    texts.append(f"struct S{len(texts)} {{\n{''.join(lines)}}};\n")
    return f"S{len(texts) - 1}", np.dtype(members, align=True)


def as_fields(value):
    if value.ndim:
        return [as_fields(item) for item in value]
    names = value.dtype.names
    return {name: as_fields(value[name]) for name in names} if names else value.item()


def test_random_structs_equal_those_of_numpy():
    rng, read = random.Random(0), 0
    for _ in range(200):
        _, dtype = random_struct(rng, texts := [])
        if dtype.itemsize % 4 == 0:
            data = rng.randbytes(dtype.itemsize)
            dump = words(data, rng.choice(["<i", "<I"] + ["<q", "<Q"] * (len(data) % 8 == 0)))
            assert read_dump(dump, "".join(texts)) == as_fields(np.frombuffer(data, dtype)[0])
            read += 1
    assert read > 150


def test_damaged_text_is_read_or_refused():
    rng, outcomes = random.Random(0), set()
    pieces = [*"{}[]()<>;:,=*#\"'\\\n09", "::", "/*", "//", " struct ", " enum ", " typedef "]
    pieces += [" const ", " alignas", " using ", "\n#pragma pack(", "\n#define ", " sizeof(", "é"]
    for _ in range(1500):
        text, dump = rng.choice([(MACROS, "1 0 1 2 3 0"), (NEAREST, SMALL)])
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(pieces) + text[at + rng.choice([0, 0, 1, 9]) :]
        try:
            outcomes.add(type(read_dump(dump, text)))
        except ValueError as error:
            assert len(str(error).split()) > 3
            outcomes.add(ValueError)
    assert outcomes == {dict, ValueError}
