"""`opsviz export`: the course as a static site."""

import hashlib
from pathlib import Path

from opsviz.course import source

_SEAL = b"<!-- opsviz "


def export(folder: Path, instructor: bool = False) -> int:
    try:
        from opsviz.course import pages
    except ModuleNotFoundError as error:
        raise ValueError(
            f'{error.name} is missing. In the opsviz folder, run: pip install ".[workshop]"'
        ) from None

    lessons = [pages.Lesson(path) for path in source.notebooks()]
    for name in ("index.html", *(lesson.file for lesson in lessons)):
        if (folder / name).exists() and not _is_untouched_export((folder / name).read_bytes()):
            raise ValueError(
                f"{folder / name} was not written by opsviz, or has been edited since. "
                "Nothing was changed; move that file or choose another folder."
            )
    folder.mkdir(parents=True, exist_ok=True)
    for place, lesson in enumerate(lessons):
        print(f"[{place + 1}/{len(lessons)}] {lesson.file}", flush=True)
        page = pages.lesson_page(lessons, place, instructor)
        (folder / lesson.file).write_bytes(_sealed(page.encode()))
    (folder / "index.html").write_bytes(_sealed(pages.index_page(lessons, instructor).encode()))
    print(f"Open {(folder / 'index.html').resolve()}")
    return 0


def _sealed(page: bytes) -> bytes:
    """A page ends with its own digest, which tells a later export that it is safe to replace."""
    return page + _SEAL + hashlib.sha256(page).hexdigest().encode() + b" -->\n"


def _is_untouched_export(content: bytes) -> bool:
    return content == _sealed(content.rpartition(_SEAL)[0])
