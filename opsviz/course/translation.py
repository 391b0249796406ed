"""For authors: keeping the catalogues and the translated notebooks in step with the English."""

import ast
import datetime
import hashlib
import io
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog, mofile, pofile

from opsviz.course import source
from opsviz.course.answers import statements
from opsviz.course.files import write_whole
from opsviz.exercises.progress import Cell, parse_notebook
from opsviz.words import PACKAGE

EPOCH = datetime.datetime(2000, 1, 1, tzinfo=datetime.UTC)  # so that a rebuild changes nothing
STAMP = "translates"  # in a cell's metadata: the digests of the English and of its translation
EXERCISE_TEXTS = ("hints", "explanation", "mistakes", "parts")
SHOWN = ("draw.show", "draw.show_images", "show_images")


def folders() -> list[Path]:
    """Each has a catalogue: the package, and every lesson."""
    return [PACKAGE, *sorted(path.parent for path in PACKAGE.glob("lessons/*/__init__.py"))]


def sentences(folder: Path) -> list[str]:
    files = (
        p for p in sorted(folder.rglob("*.py")) if "lessons" not in p.relative_to(folder).parts
    )
    nodes = (node for path in files for node in ast.walk(ast.parse(path.read_bytes())))
    found = [sentence for node in nodes for sentence in _marked(node) if sentence]
    return list(dict.fromkeys([*found, *(_titles() if folder == PACKAGE else ())]))


def _titles() -> Iterator[str]:
    """`draw.show` makes titles of its keywords, which a translated cell does not change."""
    for path in sorted(source.NOTEBOOKS.glob("[0-9]*.ipynb")):
        cells = parse_notebook(path.read_bytes())["cells"]
        for node in (node for cell in cells for top in statements(cell) for node in ast.walk(top)):
            if isinstance(node, ast.Call) and ast.unparse(node.func) in SHOWN:
                names = (word.arg for word in node.keywords if word.arg not in (None, "fractions"))
                yield from (str(name).replace("_", " ") for name in names)


def _marked(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Call(ast.Name("say" | "later"), [first, *_]):
            yield from _texts(first)
        case ast.Call(ast.Name("counted"), [_, word, *_]):
            yield from (f"{{n}} {text}" for text in _texts(word))
        case ast.Call(ast.Name("spanned" | "noun" as call), [word, *_]):
            for text in _texts(word):
                yield from (f"{text} {{first:,}}", f"{text}s {{first:,}} to {{last:,}}")
                yield from (text, f"{{n}} {text}") if call == "noun" else ()
        case ast.keyword(name, value) if name in EXERCISE_TEXTS:
            yield from _texts(value)


def _texts(node: ast.AST | None) -> Iterator[str]:
    match node:
        case ast.Constant(str(text)):
            yield text
        case ast.IfExp(_, one, other):
            yield from (*_texts(one), *_texts(other))
        case ast.List(items) | ast.Tuple(items) | ast.Dict(items):
            yield from (text for item in items for text in _texts(item))


def translations(folder: Path, language: str) -> dict[str, str]:
    path = folder / f"{language}.po"
    catalogue = pofile.read_po(io.BytesIO(path.read_bytes() if path.exists() else b""))
    return {str(entry.id): str(entry.string) for entry in catalogue if entry.id}


def catalogue_files(translated: dict[str, str], language: str) -> dict[str, bytes]:
    """The text that translators edit, and what gettext reads."""
    catalogue, text, compiled = Catalog(language, fuzzy=False), io.BytesIO(), io.BytesIO()
    for english, translation in translated.items():
        catalogue.add(english, translation).flags.clear()
    pofile.write_po(text, catalogue, width=0, omit_header=True)
    catalogue.creation_date = catalogue.revision_date = EPOCH
    mofile.write_mo(compiled, catalogue)
    return {f"{language}.po": text.getvalue(), f"{language}.mo": compiled.getvalue()}


def update_catalogue(folder: Path, language: str, more: dict[str, str] | None = None) -> list[str]:
    """Adds new sentences, drops old ones and compiles. Returns those that lack a translation."""
    known = translations(folder, language) | (more or {})
    wanted = {sentence: known.get(sentence, "") for sentence in sentences(folder)}
    if wanted != translations(folder, language) or not is_compiled(folder, language):
        for name, content in catalogue_files(wanted, language).items():
            write_whole(folder / name, content)
    return [sentence for sentence, translation in wanted.items() if not translation]


def is_compiled(folder: Path, language: str) -> bool:
    path = folder / f"{language}.mo"
    compiled = mofile.read_mo(io.BytesIO(path.read_bytes())) if path.exists() else None
    written = {english: text for english, text in translations(folder, language).items() if text}
    return compiled is not None and {m.id: m.string for m in compiled if m.id} == written


def digest(cell: Cell) -> str:
    return hashlib.sha256(cell["source"].encode()).hexdigest()[:8]


def stamp(translated: list[Cell], english: list[Cell]) -> None:
    """A translation that was edited, or has no stamp, is taken to follow today's English."""
    if [cell["id"] for cell in translated] != [cell["id"] for cell in english]:
        raise ValueError("a translated notebook must have the cell ids of the English one")
    for cell, original in zip(translated, english, strict=True):
        if not cell["metadata"].get(STAMP, "").endswith(digest(cell)):
            cell["metadata"][STAMP] = f"{digest(original)} {digest(cell)}"
