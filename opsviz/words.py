"""Sentences in the learner's language. The English stays in the source, and is the key."""

import contextlib
import functools
import gettext
import re
import sys
import traceback
import unicodedata
from collections.abc import Iterator
from pathlib import Path

LANGUAGES = {"en": ("English",), "zh": ("中文", "简体中文", "Chinese")}
PACKAGE = Path(__file__).parent

# A hole may be filled with Chinese or with a name. Only a name is set off from Chinese by a space.
_SEAM = re.compile(
    "(?<=[一-鿿]) (?=[一-鿿])|(?<=[，。：；]) |(?<=[`\\])])(?=[一-鿿])|(?<=[一-鿿])(?=`)"
)


class Spoken:
    language = "en"


def read_language(name: object) -> str:
    """zh, as well as zh-CN, zh_CN.UTF-8 or 中文."""
    typed = unicodedata.normalize("NFKC", str(name)).strip().lower()
    for code, names in LANGUAGES.items():
        if re.split("[-_.]", typed)[0] in (code, *map(str.lower, names)):
            return code
    raise ValueError(f"the language must be {' or '.join(LANGUAGES)}, got {name!r}")


@contextlib.contextmanager
def speaking(language: str) -> Iterator[None]:
    before, Spoken.language = Spoken.language, language
    try:
        yield
    finally:
        Spoken.language = before


def say(sentence: str, /, **holes: object) -> str:
    """A whole sentence, or a label, with its named holes filled in."""
    if Spoken.language == "en":
        return sentence.format_map(holes) if holes else sentence
    translated = _translated(sentence)
    return _SEAM.sub(_spaced, translated.format_map(holes)) if holes else translated


def _spaced(seam: re.Match[str]) -> str:
    return "" if seam[0] else " "


def later(sentence: str) -> str:
    """Marks a constant for translation. It is given to `say` when it is used."""
    return sentence


def noun(word: str) -> str:
    """As `later`, for a word that is also given to `counted` or `spanned`."""
    return word


def counted(number: int, noun: str, plural: str = "") -> str:
    """'1 core', '1,024 cores'."""
    if Spoken.language != "en":
        return _translated(f"{{n}} {noun}").format(n=f"{number:,}")
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def spanned(noun: str, run: range) -> str:
    """'row 3', 'rows 3 to 7'."""
    form = f"{noun} {{first:,}}" if len(run) == 1 else f"{noun}s {{first:,}} to {{last:,}}"
    return (form if Spoken.language == "en" else _translated(form)).format(
        first=run[0], last=run[-1]
    )


def _translated(sentence: str) -> str:
    """The catalogue of the lesson that is speaking comes before the package's."""
    modules = (
        str(frame.f_globals.get("__name__")) for frame, _ in traceback.walk_stack(sys._getframe())
    )
    lesson = next((name for name in modules if name.startswith("opsviz.lessons.")), "")
    folder = "/".join(lesson.split(".")[1:3])
    return _catalogue(Spoken.language, folder).gettext(sentence) if sentence else sentence


@functools.cache
def _catalogue(language: str, folder: str) -> gettext.NullTranslations:
    with (PACKAGE / folder / f"{language}.mo").open("rb") as file:
        catalogue = gettext.GNUTranslations(file)
    if folder:
        catalogue.add_fallback(_catalogue(language, ""))
    return catalogue
