"""Reads numbers as people type or paste them. Nothing is evaluated and nothing is guessed."""

import re

from opsviz import arguments
from opsviz.arguments import INT64_MAX, Shape, brief

MAX_CHARACTERS = 200
MAX_DUMP_CHARACTERS = 5000

# Not Unicode's NFKC, which would also turn 8² into 82.
_PLAIN = str.maketrans(
    {chr(code + 0xFEE0): chr(code) for code in range(ord("!"), ord("~") + 1)}
    | dict(zip("、【】“”‘’−", ",[]\"\"''-", strict=True))
    | dict.fromkeys("\u200b\ufeff", "")
)
_BRACKETS = {"(": ")", "[": "]", "{": "}"}
_TORCH_SIZE = re.compile(r"torch\.Size\s*\((.*)\)", re.DOTALL)
_QUOTED = re.compile(r"""(["'])([^"']*)\1""")
# `string name =` or `Which is:` before a quoted dump, and the end of `EXPECT_EQ(...);` after it.
_AROUND_QUOTES = re.compile(r'^[A-Za-z_][\w :]*[=:]\s*(?=")|(?<=")\);$')
# An x separates only where it is no part of a word.
_GAP = re.compile(r"((?:[\s,×]|(?<![a-wyzA-WYZ])[xX](?![a-wyzA-WYZ]))+)")


def shape(name: str, text: str) -> Shape:
    """`8,64`, `8x64`, `8×64`, `(8, 64)`, `[8 64]`, `{8, 64}` or `torch.Size([8, 64])`."""
    sizes = _numbers(name, _plain(name, text, MAX_CHARACTERS))
    if min(sizes) < 0:
        raise ValueError(f"{name} holds {min(sizes)}, and a size cannot be negative")
    return sizes


def dump(name: str, text: str) -> tuple[int, ...]:
    """The words of a dump: written like a shape, but longer, and perhaps negative.

    It may be cut from C++: a label or `);` may adjoin its quotes, and a backslash joins two lines.
    """
    plain = re.sub(r"\\\r?\n", "", _plain(name, text, MAX_DUMP_CHARACTERS))
    return _numbers(name, _AROUND_QUOTES.sub("", plain))


def whole(name: str, text: str, least: int | None = None, most: int = INT64_MAX) -> int:
    """One whole number. Being alone, it may have commas between its thousands."""
    plain = _plain(name, text, MAX_CHARACTERS)
    if re.fullmatch(r"[1-9][0-9]{0,2}(,[0-9]{3})+", plain):
        plain = plain.replace(",", "")
    return arguments.whole(name, _integer(name, plain), least, most)


def decimal(name: str, text: str) -> float:
    plain = _plain(name, text, MAX_CHARACTERS)
    if not re.fullmatch(r"[0-9]+\.?[0-9]*|\.[0-9]+", plain):
        raise ValueError(f"{name} must be one number written like 2 or 0.5, got {brief(plain)}")
    return float(plain)


def _plain(name: str, text: str, most: int) -> str:
    if not isinstance(text, str):
        raise ValueError(f"{name} must be text, got {brief(text)}")
    if len(text) > most:
        raise ValueError(f"{name} is too long: {len(text):,} characters, and the limit is {most:,}")
    if not (plain := text.translate(_PLAIN).strip()):
        raise ValueError(f"{name} is empty")
    return plain


def _numbers(name: str, plain: str) -> tuple[int, ...]:
    listed = _unwrapped(name, plain)
    if hexadecimal := re.search(r"(?<![0-9])0[xX]\w+", listed):
        raise ValueError(
            f"{name} holds {brief(hexadecimal[0])}, which may be hexadecimal; "
            "write decimal numbers with commas between them"
        )
    parts = _GAP.split(listed.removesuffix(",").rstrip())
    words, gaps = parts[::2], parts[1::2]
    if words == [""]:
        raise ValueError(f"{name} holds no numbers")
    if not words[0] or not words[-1]:
        where = f"after the last {gaps[-1].strip()[-1]!r}" if words[0] else "at the start"
        raise ValueError(f"{name} lacks a number {where}")
    numbers = tuple(_integer(name, word) for word in words)
    _check_gaps(name, gaps)
    return numbers


def _unwrapped(name: str, text: str) -> str:
    """Without the closing semicolon or comma, the quotes and one pair of brackets."""
    text = re.sub(r"""(?<=[])}"'])\s*,$|;$""", "", text)
    # C++ source breaks a long string into several, so a quote ends a line.
    text = _QUOTED.sub(r"\n\2\n", text).strip()
    if re.search("[\"']", text):
        raise ValueError(f"{name} has a quote without its partner")
    for opening, closing in _BRACKETS.items():
        if text.count(opening) != text.count(closing):
            raise ValueError(f"{name} has unbalanced brackets: {opening} and {closing} do not pair")
    if size := _TORCH_SIZE.fullmatch(text):
        text = size[1].strip()
    if text and _BRACKETS.get(text[0]) == text[-1]:
        text = text[1:-1].strip()
    if re.search(r"[][(){}]", text):
        raise ValueError(
            f"{name} must be one plain list: one pair of brackets at most, and nothing outside it"
        )
    return text


def _check_gaps(name: str, gaps: list[str]) -> None:
    kinds = set()
    for gap in gaps:
        marks = "".join(gap.split())
        if len(marks) > 1:
            raise ValueError(f"{name} lacks a number between the separators {brief(marks)}")
        if marks or "\n" not in gap:
            kinds.add({",": "commas", "": "spaces"}.get(marks, "×"))
    if len(kinds) > 1:
        raise ValueError(f"{name} mixes {' and '.join(sorted(kinds))} as separators; use one kind")


def _integer(name: str, word: str) -> int:
    if not re.fullmatch(r"-?[0-9]+", word):
        raise ValueError(f"{name} holds {brief(word)}, which is not a whole number in plain digits")
    if re.match(r"-?0[0-9]", word):
        raise ValueError(
            f"{name} holds {brief(word)}, which starts with 0; write no separator inside a number"
        )
    if len(word) > len(str(-INT64_MAX)) or not -INT64_MAX - 1 <= int(word) <= INT64_MAX:
        raise ValueError(f"{name} holds {brief(word)}, which is too large: the limit is 2**63 - 1")
    return int(word)
