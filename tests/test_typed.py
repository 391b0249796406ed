"""Typed shapes and dumps: every usual form reads the same, and anything else names its cause."""

import random
import re

import pytest

from opsviz import typed

SHAPE_FORMS = [
    "8,64,56,56",
    "8x64x56x56",
    "8 X 64 X 56 X 56",
    "8×64×56×56",
    "8*64*56*56",
    "shape=(8, 64, 56, 56)",
    "size: 8 64 56 56",
    "x.shape = torch.Size([8, 64, 56, 56])",
    "input shape torch.Size([8, 64, 56, 56])",
    "conv1 output (8, 64, 56, 56)",
    "Out[3]: torch.Size([8, 64, 56, 56])",
    "Out[12]:\n(8, 64, 56, 56)",
    "[3]: shape=(8, 64, 56, 56)",
    ">>> x.shape\ntorch.Size([8, 64, 56, 56])",
    "shape torch.Size ([8, 64, 56, 56])",
    '"8,64,56,56"',
    "(8, 64, 56, 56)",
    "[8 64 56 56]",
    "[ 8  64  56  56]",
    "{8, 64, 56, 56}",
    "torch.Size([8, 64, 56, 56])",
    "８，６４，５６，５６",
    "（8、64、56、56）",
    "8,64,56,56,",
    "(8, 64, 56, 56, )",
    "{8, 64, 56, 56},",
    "torch.Size([8, 64, 56, 56])，",
    "\ufeff 8,\u00a064,\u300056,\t56\r\n",
]
REFUSED = {
    "": "is empty",
    "[]": "no numbers",
    ",": "no numbers",
    "8.5": "'8.5', which is not a whole number",
    "8.0, 64": "'8.0'",
    "1e3": "'1e3'",
    "8²": "'8²'",
    "1_000": "'1_000'",
    "2**3": "between the separators '**'",
    "None, 64": "'None'",
    "max": "'max'",
    "8,,64": "between the separators ',,'",
    "8, ,64": "between the separators",
    "8xx64": "between the separators 'xx'",
    ",8": "at the start",
    "8,64,,": "after the last ','",
    "8x64x": "after the last 'x'",
    "(8, 64": "unbalanced brackets",
    "8, 64]": "unbalanced brackets",
    "(8, 64]": "unbalanced brackets",
    "[8, 64],,": "one plain list",
    "[[8, 64]]": "one plain list",
    "[8], [64]": "one plain list",
    ")8(": "one plain list",
    "batch 8 (64, 56)": "one plain list",
    "x torch.Size([8]) y torch.Size([64])": "one plain list",
    "N 64 56 56": "'N'",
    "print(8)": "one plain list",
    '"8, 64': "quote without its partner",
    "1,024, 64": "'024', which starts with 0",
    "8 x 1,200": "mixes commas and ×",
    "8 1,200": "mixes commas and spaces",
    "0x40": "hexadecimal",
    str(2**64): "too large",
    "9" * 150: "too large",
}


@pytest.mark.parametrize("text", SHAPE_FORMS)
def test_every_form_reads_the_same(text):
    assert typed.shape("shape", text) == typed.dump("dump", text) == (8, 64, 56, 56)


@pytest.mark.parametrize(
    "text",
    [
        "1 0 -4 8589934594 ",
        '"1 0 -4 8589934594 ";',
        "'1 0 -4 8589934594'",
        "“1 0 −4 8589934594”；",
        '"1 0 "\r\n        "-4 8589934594 ";\n',
        '"1 0 "         "-4 8589934594 "',
        "1\n0\n-4\n8589934594\n",
        "{1, 0,\n -4, 8589934594,\n};",
        '"[1, 0, -4, 8589934594]"',
        '"1 0 -4 8589934594 ",',
        '"1 0 -4 8589934594 ");',
        'std::string expectTilingData =\n    "1 0 "\n    "-4 8589934594 ";',
        '    Which is: "1 0 -4 8589934594 "',
        '"1 0 \\\r\n-4 8589934594 "',
        "expected: 1 0 -4 8589934594",
        'EXPECT_EQ(to_string<int32_t>(data->GetData(), size),\n  "1 0 -4 "\n  "8589934594 ");',
    ],
)
def test_dumps_as_they_are_pasted(text):
    assert typed.dump("dump", text) == (1, 0, -4, 8589934594)


@pytest.mark.parametrize("read", [typed.shape, typed.dump])
@pytest.mark.parametrize(("text", "cause"), REFUSED.items())
def test_anything_else_names_the_box_and_the_cause(read, text, cause):
    with pytest.raises(ValueError, match=f"^the box .*{re.escape(cause)}"):
        read("the box", text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('Which is: "1 2 "\n  expected\n  Which is: "1 3 "', "one dump at a time"),
        ('1 "2 3"', "outside"),
    ],
)
def test_two_dumps_are_not_joined(text, cause):
    with pytest.raises(ValueError, match=cause):
        typed.dump("dump", text)


@pytest.mark.parametrize("quotes", ["", '"', '"""'])
def test_each_argument_takes_its_own_tensor_from_a_profilers_cell(quotes):
    cell = f"{quotes}100,8;100;10,8;;{quotes}"
    names = "src_shape", "index_shape", "out_shape"
    assert [typed.shape(name, cell) for name in names] == [(100, 8), (100,), (10, 8)]


@pytest.mark.parametrize(
    ("text", "cause"), [("N/A", "--task-time=l1"), ('"8;8"', "entry 3"), ("; ; ; ;", "is empty")]
)
def test_a_cell_that_lacks_the_tensor(text, cause):
    with pytest.raises(ValueError, match=cause):
        typed.shape("out_shape", text)


@pytest.mark.parametrize("name", ["ksize", "strides", "output_size"])
def test_two_sides_are_not_taken_for_a_profilers_cell(name):
    assert typed.shape(name, "3, 2;") == (3, 2)
    with pytest.raises(ValueError, match=f"^{name} has a semicolon"):
        typed.shape(name, "3;2")


def test_limits():
    assert len(typed.shape("shape", "1," * 250)) == 250
    assert typed.dump("dump", f"{-(2**63)} {2**64 - 1}") == (-(2**63), 2**64 - 1)
    with pytest.raises(ValueError, match="501 characters, and the limit is 500"):
        typed.shape("shape", "1," * 250 + "1")
    with pytest.raises(ValueError, match="the limit is 2..63 - 1"):
        typed.shape("shape", str(2**63))
    with pytest.raises(ValueError, match="the limit is 200,000$"):
        typed.dump("dump", "1 " * 5_000_000)
    with pytest.raises(ValueError, match="too large"):
        typed.dump("dump", "9" * 5000)
    with pytest.raises(ValueError, match="holds -1, and a size cannot be negative"):
        typed.shape("shape", "-1, 64")


def test_nothing_is_evaluated(tmp_path):
    path = tmp_path / "made"
    for read in (typed.shape, typed.dump, typed.whole, typed.decimal):
        with pytest.raises(ValueError):
            read("box", f"open({str(path)!r}, 'w')")
    assert not path.exists()


def test_single_numbers():
    assert typed.whole("ub", " 253,952") == typed.whole("ub", "２５３９５２") == 253952
    assert [typed.decimal("scale", text) for text in ("0.5", ".5", "０．５", "1 / 2")] == [0.5] * 4
    for text in ("25,39", "192K", "1.5", "1 2", "65"):
        with pytest.raises(ValueError, match="^cores"):
            typed.whole("cores", text, 1, 64)
    for text in ("0,5", "1e3", "nan", "1/0", "-2", "."):
        with pytest.raises(ValueError, match="like 2, 0.5 or 1/3"):
            typed.decimal("scale", text)


def test_random_text_is_refused_or_gives_exactly_its_numbers():
    rng, accepted = random.Random(0), 0
    for _ in range(5000):
        text = "".join(rng.choices("1122330,,  x×-.()[]\"';\ne", k=rng.randint(1, 8)))
        try:
            words = typed.dump("dump", text)
        except ValueError as error:
            assert str(error).startswith("dump ")
        else:
            accepted += 1
            # A label before the quotes is no part of the dump.
            listed = text[text.find('"') :] if '"' in text else text
            assert list(words) == [int(run) for run in re.findall(r"-?\d+", listed)]
    assert accepted > 300
