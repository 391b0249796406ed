"""Where the course's own notebooks are, and where a learner's copies are."""

import contextlib
import json
import re
from collections.abc import Sequence
from pathlib import Path

from opsviz.words import Spoken, read_language

_PACKAGE = Path(__file__).resolve().parents[1]

# A wheel carries them inside the package; in a checkout they lie beside it.
IN_CHECKOUT = not (_PACKAGE / "notebooks").is_dir()
NOTEBOOKS = (_PACKAGE.parent if IN_CHECKOUT else _PACKAGE) / "notebooks"
FIRST_LESSON = "00_start_here.ipynb"
REFERENCES = ("glossary", "formula_sheet")
DEFAULT_FOLDER = "opsviz-course"
RECORDS = ".opsviz"
BACKUPS = "opsviz-backups"
KERNEL = {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"}


def notebooks() -> list[Path]:
    """In the language now spoken. A stray notebook has no folder in `lessons`, and is left out."""
    folder = NOTEBOOKS if Spoken.language == "en" else NOTEBOOKS / Spoken.language
    return [path for path in sorted(folder.glob("*.ipynb")) if _belongs(path.stem)]


def language_of(folder: Path) -> str:
    """What the folder remembers. If it was copied without its records, its lessons tell."""
    if (record := folder / RECORDS / "language").is_file():
        return read_language(record.read_text(encoding="utf-8-sig"))
    for path in sorted(folder.glob("[0-9][0-9]_*.ipynb"))[:1]:
        with contextlib.suppress(ValueError, KeyError, TypeError, OSError):
            return read_language(json.loads(path.read_bytes())["metadata"]["opsviz"]["language"])
    return "en"


def _belongs(stem: str) -> bool:
    topic = re.sub(r"^\d\d_", "", stem)
    return stem in REFERENCES or (_PACKAGE / "lessons" / topic / "__init__.py").is_file()


def has_course(folder: Path) -> bool:
    """By lessons only: anyone might have a notebook called glossary or workbench."""
    return any((folder / path.name).exists() for path in notebooks() if path.name[0].isdigit())


def course_in(folder: Path) -> Path:
    """A learner's home will do as well as the course inside it, whatever that is called."""
    if has_course(folder):
        return folder
    inside = [path for path in sorted(folder.glob("[!.]*/")) if _is_learners(path)]
    if folder / DEFAULT_FOLDER in inside:
        return folder / DEFAULT_FOLDER
    if len(inside) > 1:
        raise ValueError(
            f"{folder} holds several courses, so name one: {', '.join(map(str, inside))}"
        )
    return inside[0] if inside else folder


def _is_learners(folder: Path) -> bool:
    with contextlib.suppress(PermissionError):
        return has_course(folder) and folder.resolve() != NOTEBOOKS.resolve()
    return False


def default_folder() -> Path:
    """The course that the command is run inside, or else the usual one below."""
    here = Path.cwd()
    around = [path for path in here.parents if (path / RECORDS).is_dir()]
    candidates = around if BACKUPS in here.parts else [here, *around]
    return next(filter(has_course, candidates), Path(DEFAULT_FOLDER))


def named(names: Sequence[str]) -> list[Path]:
    """By number, range, name or path: `5`, `05-08`, `1,2`, `workbench`. None means all."""
    chosen = set()
    for name in filter(None, (part.strip() for word in names for part in _parts(word))):
        found = [path for path in notebooks() if _is_named(path, name)]
        if not found:
            raise ValueError(
                f"no notebook in {NOTEBOOKS} is called {name!r}. Name one by its number, as in 05. "
                f"A new lesson NN_topic.ipynb needs its folder, opsviz/lessons/topic."
            )
        chosen.update(found)
    return sorted(chosen) or notebooks()


def _parts(word: str) -> list[str]:
    return [word] if word.endswith(".ipynb") else re.split(r"[,\s]", word)


def _is_named(path: Path, name: str) -> bool:
    if numbers := re.fullmatch(r"(\d+)(?:-(\d+))?", name):
        first, last = int(numbers[1]), int(numbers[2] or numbers[1])
        return path.name[:2].isdigit() and first <= int(path.name[:2]) <= last
    return path.name.startswith(name.lower()) or path == Path(name).resolve()
