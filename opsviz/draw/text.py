"""Measuring, wrapping and formatting text, with no font at hand."""

import math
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
    space = text_width(" ", size, bold, mono)
    for paragraph in text.split("\n"):
        if text_width(paragraph, size, bold, mono) <= width:
            lines.append(paragraph)
            continue
        line: list[str] = []
        used = 0.0
        for word in _words(paragraph, width, size, bold, mono):
            needed = text_width(word, size, bold, mono)
            if line and used + needed > width:
                lines.append(" ".join(line))
                line, used = [], 0
            line.append(word)
            used += needed + space
        lines.append(" ".join(line))
    return lines


def _words(text: str, width: float, size: float, bold: bool, mono: bool) -> list[str]:
    words, letters = [], max(1, int(width / size / 1.09))
    for word in text.split(" "):
        if text_width(word, size, bold, mono) <= width:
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
