"""`opsviz export`: the course as a static site, and as solution notebooks."""

import hashlib
import re
from collections.abc import Collection, Sequence
from pathlib import Path

import nbformat

from opsviz.course import refresh, source
from opsviz.course.doctor import install_command
from opsviz.course.files import write_whole
from opsviz.course.solutions import solution_notebook

# A file holds its own digest, which tells a later export that it is safe to replace.
_SEAL = b"<!-- opsviz "
_UNSEALED = "0" * 64
_NOTEBOOK_SEAL = re.compile(rb'(?<="opsviz_export": ")[0-9a-f]{64}')
_INSTRUCTORS = b'<body class="instructor'


def export(
    folder: Path,
    instructor: bool = False,
    lessons: Sequence[str] = (),
    solutions: bool = False,
    replace: bool = False,
) -> int:
    try:
        from opsviz.course import pages
    except ModuleNotFoundError as error:
        fix = install_command('"math-core>=0.9"')
        raise ValueError(f"{error.name} is missing. To install it, run: {fix}") from None

    instructor = instructor or solutions
    chosen = source.named(lessons)
    chosen += [path for path in source.notebooks() if _holds(folder, path, instructor)]
    paths = [p for p in source.notebooks() if p in chosen or p.stem in source.REFERENCES]
    for stray in sorted(set(paths[0].parent.glob("*.ipynb")) - set(source.notebooks())):
        print(f"{stray.name} is not part of the course, and is left out.")
    site = [pages.Lesson(path) for path in paths]
    notebooks = paths if solutions else []
    names = ["index.html", *(page.file for page in site), *(path.name for path in notebooks)]
    _check_folder(folder, names, instructor, replace)
    for place, page in enumerate(site):
        print(f"[{place + 1}/{len(site)}] {page.file}", flush=True)
        write_whole(
            folder / page.file, _sealed(pages.lesson_page(site, place, instructor).encode())
        )
    write_whole(folder / "index.html", _sealed(pages.index_page(site, instructor).encode()))
    for place, path in enumerate(notebooks):
        print(f"[{place + 1}/{len(notebooks)}] {path.name}, solved and run", flush=True)
        notebook = solution_notebook(refresh.read(path))
        notebook.metadata["opsviz_export"] = _UNSEALED
        write_whole(folder / path.name, _sealed_notebook(nbformat.writes(notebook).encode()))
    print(f"Open {(folder / 'index.html').resolve()}")
    return 0


def _holds(folder: Path, notebook: Path, instructor: bool) -> bool:
    """Whether an earlier export left this edition's page of the lesson there."""
    page = folder / f"{notebook.stem}.html"
    content = page.read_bytes() if page.is_file() else b""
    return _is_untouched_export(content) and (_INSTRUCTORS in content) == instructor


def _check_folder(folder: Path, names: Collection[str], instructor: bool, replace: bool) -> None:
    """Neither someone's work may be lost, nor solutions end up among the learners' pages."""
    for path in sorted([*folder.glob("*.html"), *folder.glob("*.ipynb")]):
        content = path.read_bytes()
        if not _is_untouched_export(content):
            if path.name not in names:
                continue
            problem = "was not written by opsviz, or has been edited since. Move it"
        elif path.suffix == ".ipynb" or _INSTRUCTORS in content:
            if instructor or path.name in names:
                continue
            problem = "holds solutions, and would stay among the learners' pages. Move it"
        elif instructor and not replace:
            problem = "is the learners' edition. To put solutions in its place add --replace"
        else:
            continue
        raise ValueError(f"{path} {problem}, or choose another folder. Nothing was changed.")


def _sealed(page: bytes) -> bytes:
    return page + _SEAL + _digest(page) + b" -->\n"


def _sealed_notebook(content: bytes) -> bytes:
    return _NOTEBOOK_SEAL.sub(_digest(_NOTEBOOK_SEAL.sub(_UNSEALED.encode(), content)), content)


def _digest(content: bytes) -> bytes:
    return hashlib.sha256(content).hexdigest().encode()


def _is_untouched_export(content: bytes) -> bool:
    if _NOTEBOOK_SEAL.search(content):
        return content == _sealed_notebook(content)
    return content == _sealed(content.rpartition(_SEAL)[0])
