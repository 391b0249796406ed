"""Reads numbers as people type or paste them. Nothing is evaluated."""

import functools
import inspect
import re
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from opsviz import arguments
from opsviz.arguments import INT64_MAX, Shape, brief
from opsviz.words import say

MAX_CHARACTERS = 500
MAX_DUMP_CHARACTERS = 200_000
# A profiler's cell lists every input of an operator. Other arguments take the first.
PLACE_IN_CELL = {
    "grad_shape": 1,
    "index_shape": 1,
    "count_shape": 1,
    "out_shape": 2,
    "weight_dtype": 2,
}
# How a framework prints a shape -> the layout of its images.
LAYOUTS = {"torch.Size": "NCHW", "TensorShape": "NHWC"}

Given = ParamSpec("Given")
Result = TypeVar("Result")

# Not Unicode's NFKC, which would also turn 8² into 82.
_PLAIN = str.maketrans(
    {chr(code + 0xFEE0): chr(code) for code in range(ord("!"), ord("~") + 1)}
    | dict(zip("、【】“”‘’−", ",[]\"\"''-", strict=True))
    | dict.fromkeys("\u200b\ufeff", "")
)
_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_CLASS = "|".join(map(re.escape, LAYOUTS))
_SHAPE_CLASS = re.compile(rf"(?:{_CLASS})\s*\((.*)\)", re.DOTALL)
_LABEL = re.compile(
    rf"""\A((Out\s*)?\[[0-9]+\]:\s*|>>>\s*)?                # a prompt
    ([^\W\d][\w :.]{{0,80}}(=|(?<!:):(?!:))\s*              # words, then = or :
    |((?!{_CLASS})[^\W\d][\w.]*\s+)+(?={_CLASS}|[(\[{{]))?  # words, then a list""",
    re.VERBOSE,
)
_QUOTED = re.compile(r"""(["'])([^"']*)\1""")
# An x separates only where it is no part of a word.
_GAP = re.compile(r"((?:[\s,×*]|(?<![a-wyzA-WYZ])[xX](?![a-wyzA-WYZ]))+)")


def shape(name: str, text: str) -> Shape:
    """`8,64`, `8x64`, `8*64`, `[8 64]`, `shape=(8, 64)`, `torch.Size([8, 64])` and the like.

    From a profiler's cell, such as `"8,64;8;2,64"`, it takes the tensor that `name` stands for.
    """
    sizes = _numbers(name, _tensor(name, text))
    is_sides = name in ("ksize", "strides") or (name == "output_size" and len(sizes) == 1)
    if is_sides and len(tensors(name, text)) > 1:
        raise ValueError(
            say("{name} has a semicolon between its numbers; use commas, as in 3, 2", name=name)
        )
    if min(sizes) < 0:
        raise ValueError(
            say("{name} holds {size}, and a size cannot be negative", name=name, size=min(sizes))
        )
    if max(sizes) > INT64_MAX:
        raise ValueError(
            say(
                "{name} holds {size}, which is too large: the limit is 2**63 - 1",
                name=name,
                size=max(sizes),
            )
        )
    return sizes


def layout(text: str) -> str | None:
    """The layout that a shape's spelling implies, as `torch.Size` does NCHW."""
    return next((order for name, order in LAYOUTS.items() if name in text), None)


def tensors(name: str, text: str) -> list[str]:
    """The entries of a profiler's cell. Semicolons part them, and a scalar's shape is empty."""
    plain = _LABEL.sub("", _plain(name, text, MAX_CHARACTERS))
    # A CSV file doubles the quotes that a cell has, and adds its own.
    if cell := re.fullmatch(r'("+)([^"]*)\1[,;]?', plain):
        plain = cell[2]
    if plain.strip() == "N/A":
        raise ValueError(
            say("{name} is N/A: the profiler records it only with --task-time=l1", name=name)
        )
    return [entry.strip() for entry in plain.removesuffix(";").split(";")]


def takes_text(tiler: Callable[Given, Result]) -> Callable[Given, Result]:
    """Let a tiler take each shape as text, and each dtype as a profiler's cell."""
    signature = inspect.signature(tiler)

    @functools.wraps(tiler)
    def reading(*values: Given.args, **named: Given.kwargs) -> Result:
        call = signature.bind(*values, **named)
        given = call.arguments
        texts = {name: text for name, text in given.items() if isinstance(text, str)}
        for name, text in texts.items():
            if name.endswith(("shape", "size", "strides")):
                given[name] = shape(name, text)
            elif name.endswith("dtype"):
                given[name] = _tensor(name, text)
        if "output_size" in texts:
            given["output_size"] = _sides(given["output_size"], given["input_size"])
        return tiler(*call.args, **call.kwargs)

    return reading


def dump(name: str, text: str) -> tuple[int, ...]:
    """The words of a dump, signed or not. It may be cut from C++, or from a test's report."""
    plain = re.sub(r"\\\r?\n", "", _plain(name, text, MAX_DUMP_CHARACTERS))
    before, *pieces = plain.split('"')
    if not pieces or len(pieces) % 2:
        return _numbers(name, _LABEL.sub("", plain))
    *between, after = pieces[1::2]
    if any(map(str.strip, between)):
        raise ValueError(
            say("{name} has text between its quoted parts; give one dump at a time", name=name)
        )
    if not re.match(r"$|[^\W\d]", before) or after.strip(" \t\r\n),;"):
        raise ValueError(say("{name} has more than a label outside its quotes", name=name))
    return _numbers(name, "\n".join(pieces[::2]).strip())


def whole(name: str, text: str, least: int | None = None, most: int = INT64_MAX) -> int:
    """One whole number. Being alone, it may have commas between its thousands."""
    plain = _plain(name, text, MAX_CHARACTERS)
    if re.fullmatch(r"[1-9][0-9]{0,2}(,[0-9]{3})+", plain):
        plain = plain.replace(",", "")
    return arguments.whole(name, _integer(name, plain), least, most)


def decimal(name: str, text: str) -> float:
    """`2`, `0.5` or `1/2`."""
    plain, number = _plain(name, text, MAX_CHARACTERS), r"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)"
    parts = re.fullmatch(rf"{number}(?:\s*/\s*{number})?", plain)
    if not parts or not (divisor := float(parts[2] or 1)):
        raise ValueError(
            say(
                "{name} must be one number written like 2, 0.5 or 1/3, got {plain}",
                name=name,
                plain=brief(plain),
            )
        )
    return float(parts[1]) / divisor


def _tensor(name: str, text: str) -> str:
    entries = tensors(name, text)
    place = PLACE_IN_CELL.get(name, 0) if len(entries) > 1 else 0
    if len(entries) > 1 and not any(entries[place : place + 1]):
        raise ValueError(
            say(
                "{name} is entry {place} of a profiler's cell, and that is empty",
                name=name,
                place=place + 1,
            )
        )
    return entries[place]


def _sides(output_size: Shape, input_size: Any) -> Shape:
    """The height and width, from one side or from dy's whole shape."""
    if len(output_size) != 4:
        return output_size * 2 if len(output_size) == 1 else output_size
    if output_size[:2] != (leading := arguments.wholes("input_size", input_size)[:2]):
        raise ValueError(
            say(
                "output_size starts with {output_size}, but the images and channels of input_size "
                "are {leading}",
                output_size=list(output_size[:2]),
                leading=list(leading),
            )
        )
    return output_size[2:]


def _plain(name: str, text: str, most: int) -> str:
    if not isinstance(text, str):
        raise ValueError(say("{name} must be text, got {text}", name=name, text=brief(text)))
    if len(text) > most:
        raise ValueError(
            say(
                "{name} is too long: {count:,} characters, and the limit is {most:,}",
                name=name,
                count=len(text),
                most=most,
            )
        )
    if not (plain := text.translate(_PLAIN).strip()):
        raise ValueError(say("{name} is empty", name=name))
    return plain


def _numbers(name: str, plain: str) -> tuple[int, ...]:
    listed = _unwrapped(name, plain)
    if hexadecimal := re.search(r"(?<![0-9])0[xX]\w+", listed):
        raise ValueError(
            say(
                "{name} holds {first}, which may be hexadecimal; write decimal numbers with "
                "commas between them",
                name=name,
                first=brief(hexadecimal[0]),
            )
        )
    parts = _GAP.split(listed.removesuffix(",").rstrip())
    words, gaps = parts[::2], parts[1::2]
    if words == [""]:
        raise ValueError(say("{name} holds no numbers", name=name))
    if not words[0] or not words[-1]:
        where = (
            say("after the last {last!r}", last=gaps[-1].strip()[-1])
            if words[0]
            else say("at the start")
        )
        raise ValueError(say("{name} lacks a number {where}", name=name, where=where))
    numbers = tuple(_integer(name, word) for word in words)
    _check_gaps(name, gaps)
    return numbers


def _unwrapped(name: str, text: str) -> str:
    """Without the closing semicolon or comma, the quotes and one pair of brackets."""
    text = re.sub(r"""(?<=[])}"'])\s*,$|;$""", "", text)
    text = _QUOTED.sub(r"\n\2\n", text).strip()
    if re.search("[\"']", text):
        raise ValueError(say("{name} has a quote without its partner", name=name))
    for opening, closing in _BRACKETS.items():
        if text.count(opening) != text.count(closing):
            raise ValueError(
                say(
                    "{name} has unbalanced brackets: {opening} and {closing} do not pair",
                    name=name,
                    opening=opening,
                    closing=closing,
                )
            )
    if size := _SHAPE_CLASS.fullmatch(text):
        text = size[1].strip()
    if text and _BRACKETS.get(text[0]) == text[-1]:
        text = text[1:-1].strip()
    if re.search(r"[][(){}]", text):
        raise ValueError(
            say(
                "{name} must be one plain list: one pair of brackets at most, and nothing outside "
                "it",
                name=name,
            )
        )
    return text


def _check_gaps(name: str, gaps: list[str]) -> None:
    kinds = set()
    for gap in gaps:
        marks = "".join(gap.split())
        if len(marks) > 1:
            raise ValueError(
                say(
                    "{name} lacks a number between the separators {marks}",
                    name=name,
                    marks=brief(marks),
                )
            )
        if marks or "\n" not in gap:
            kinds.add({",": say("commas"), "": say("spaces")}.get(marks, "×"))
    if len(kinds) > 1:
        raise ValueError(
            say(
                "{name} mixes {listed} as separators; use one kind",
                name=name,
                listed=say(" and ").join(sorted(kinds)),
            )
        )


def _integer(name: str, word: str) -> int:
    if not re.fullmatch(r"-?[0-9]+", word):
        raise ValueError(
            say(
                "{name} holds {word}, which is not a whole number in plain digits",
                name=name,
                word=brief(word),
            )
        )
    if re.match(r"-?0[0-9]", word):
        raise ValueError(
            say(
                "{name} holds {word}, which starts with 0; write no separator inside a number",
                name=name,
                word=brief(word),
            )
        )
    if len(word) > 20 or not -(2**63) <= int(word) < 2**64:
        raise ValueError(
            say("{name} holds {word}, which is too large for 64 bits", name=name, word=brief(word))
        )
    return int(word)
