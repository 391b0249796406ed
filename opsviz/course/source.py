"""Where the course's own notebooks are."""

import re
from collections.abc import Sequence
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]

# A wheel carries them inside the package; in a checkout they lie beside it.
IN_CHECKOUT = not (_PACKAGE / "notebooks").is_dir()
NOTEBOOKS = (_PACKAGE.parent if IN_CHECKOUT else _PACKAGE) / "notebooks"
FIRST_LESSON = "00_start_here.ipynb"
REFERENCES = ("glossary", "formula_sheet")


def notebooks() -> list[Path]:
    """A lesson has a folder in `opsviz.lessons`. A stray notebook has none, and is left out."""
    return [path for path in sorted(NOTEBOOKS.glob("*.ipynb")) if _belongs(path.stem)]


def _belongs(stem: str) -> bool:
    topic = re.sub(r"^\d\d_", "", stem)
    return stem in REFERENCES or (_PACKAGE / "lessons" / topic / "__init__.py").is_file()


def named(names: Sequence[str]) -> list[Path]:
    """Notebooks by number, range, name or path: `5`, `05-08`, `1,2`, `workbench`. None means all."""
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
