"""Measuring, wrapping and formatting text, with no font at hand."""

import math
import re
from fractions import Fraction
from functools import lru_cache

# These families share their letter widths, so one estimate holds on every platform.
SANS = "Arial,Helvetica,'Liberation Sans',Arimo,sans-serif"
MONO = "Menlo,Consolas,'Liberation Mono','DejaVu Sans Mono',monospace"

_EM_WIDTHS = {
    letter: width
    for letters, width in (
        ("ijl'|", 0.23),
        (" .,:;!/[]ftI·", 0.29),
        ('r()-{}"*', 0.35),
        ("cksvxyzJ", 0.51),
        ("abdeghnopquL0123456789?_#$", 0.56),
        ("+=<>×−÷≤≥≠≈±~^FTZ⌈⌉⌊⌋²³⁰¹⁴⁵⁶⁷⁸⁹ᵀ₀₁₂βγμρλε", 0.61),
        ("ABCDEHKNPRSUVXYwΣ&", 0.72),
        ("GOQMm", 0.84),
    )
    for letter in letters
}
# What stays on one line, and the spaces after it. Chinese breaks between any two characters, but
# not after an opening mark or before a closing one.
_OPENS, _CLOSES = "（“《", "，。、：；？！）”》"
_WORD = re.compile(f"[{_OPENS}]*(?:[^ \u4e00-\u9fff{_OPENS}{_CLOSES}]+|.)[{_CLOSES}]* *")


@lru_cache(maxsize=4096)
def text_width(text: str, size: float = 13, bold: bool = False, mono: bool = False) -> float:
    if mono:
        return size * (0.61 * len(text) if text.isascii() else sum(map(_mono_em, text)))
    return size * (1.09 if bold else 1) * sum(_EM_WIDTHS.get(letter, 1) for letter in text)


def _mono_em(letter: str) -> float:
    return 1 if letter >= "\u2e80" else 0.61


def wrap(
    text: str, width: float, size: float = 13, bold: bool = False, mono: bool = False
) -> list[str]:
    """Lines no wider than `width`. A word that is wider than a line is cut."""
    lines = []
    for paragraph in text.split("\n"):
        if text_width(paragraph, size, bold, mono) <= width:
            lines.append(paragraph)
            continue
        line, used = "", 0.0
        for word in _words(paragraph, width, size, bold, mono):
            if line and used + text_width(word.rstrip(" "), size, bold, mono) > width:
                lines.append(line.rstrip(" "))
                line, used = "", 0
            line += word
            used += text_width(word, size, bold, mono)
        lines.append(line.rstrip(" "))
    return lines


def _words(text: str, width: float, size: float, bold: bool, mono: bool) -> list[str]:
    words, letters = [], max(1, int(width / size / 1.09))
    for word in _WORD.findall(text):
        if text_width(word.rstrip(" "), size, bold, mono) <= width:
            words.append(word)
        else:
            words += [word[at : at + letters] for at in range(0, len(word), letters)]
    return words


def number(value: float) -> str:
    """A value short enough for a cell: 7, 0.17, −12.3."""
    value = float(value)
    if not math.isfinite(value):
        text = "NaN" if math.isnan(value) else str(value)
    elif value.is_integer() and abs(value) < 1e7:
        text = str(int(value))
    elif 0.005 <= abs(value) < 1e5:
        decimals = 2 if abs(value) < 10 else 1 if abs(value) < 100 else 0
        text = f"{round(value, decimals):g}"
    else:
        text = f"{value:.2g}".replace("e-0", "e-").replace("e+0", "e").replace("e+", "e")
    return text.replace("-", "−")


def fraction(value: float) -> str:
    """1/6 where the value is a simple fraction, otherwise its `number`."""
    if math.isfinite(value):
        simple = Fraction(float(value)).limit_denominator(1000)
        if math.isclose(simple, value, rel_tol=1e-7):
            return str(simple).replace("-", "−")
    return number(value)
