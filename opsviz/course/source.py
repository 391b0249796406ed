"""Where the course's own notebooks are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]

# A wheel carries them inside the package; in a checkout they lie beside it.
IN_CHECKOUT = not (_PACKAGE / "notebooks").is_dir()
NOTEBOOKS = (_PACKAGE.parent if IN_CHECKOUT else _PACKAGE) / "notebooks"
FIRST_LESSON = "00_start_here.ipynb"


def notebooks() -> list[Path]:
    return sorted(NOTEBOOKS.glob("*.ipynb"))
