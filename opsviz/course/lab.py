"""`opsviz lab`: a working copy of the course, brought up to date and opened in JupyterLab."""

import contextlib
import os
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from jupyter_server import serverapp
from jupyterlab.labapp import LabApp

from opsviz.course import downloads, source, update
from opsviz.words import PACKAGE

FOLDER_OPTIONS = (
    "--notebook-dir",
    "--ServerApp.root_dir",
    "--ServerApp.notebook_dir",
    "--NotebookApp.notebook_dir",
)


def lab(words: Sequence[str], language: str | None = None) -> int:
    target, options = target_and_options(words, [*LabApp.flags, *serverapp.flags])
    folder, notebook = folder_and_notebook(target)
    # A notebook of one's own, outside any course, must not get a course beside it.
    alone = (folder / notebook).is_file() and not source.has_course(folder)
    with contextlib.nullcontext() if alone else prepared(folder, language):
        _choose_menus(source.language_of(folder))
        LabApp.launch_instance(jupyter_arguments(folder, notebook, options))
    return 0


@contextlib.contextmanager
def prepared(folder: Path, language: str | None = None) -> Iterator[None]:
    """Updates the folder, and holds it for a server. One that is in use is opened as it is."""
    with contextlib.ExitStack() as stack:
        try:
            stack.enter_context(update.claimed(folder))
        except update.InUse as reason:
            print(f"Not updated: {reason}", flush=True)
        else:
            update.bring_up_to_date(folder, language)
        yield


def _choose_menus(language: str) -> None:
    """For this server only, and only as a default: the learner's own setting wins."""
    if (settings := PACKAGE / "jupyter" / language).is_dir():
        paths = filter(None, [os.environ.get("JUPYTER_CONFIG_PATH"), str(settings)])
        os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(paths)


def target_and_options(
    words: Sequence[str], flags: Collection[str]
) -> tuple[Path | None, list[str]]:
    """The target is the word that is neither an option nor the value of the option before it."""
    targets, options = [], []
    for before, word in zip(["", *words], words, strict=False):
        name, equals, value = word.partition("=")
        is_value = before.startswith("-") and "=" not in before and before.lstrip("-") not in flags
        if name in FOLDER_OPTIONS:
            targets += [value] if equals else []
        elif before in FOLDER_OPTIONS or not (word.startswith("-") or is_value):
            targets.append(word)
        else:
            options.append(word)
    if words and words[-1] in FOLDER_OPTIONS:
        raise ValueError(f"{words[-1]} needs a folder after it")
    paths = {Path(target).expanduser().resolve() for target in targets}
    if len(paths) > 1:
        raise ValueError(f"name one folder or notebook, not {' and '.join(targets)}")
    return next(iter(paths), None), options


def folder_and_notebook(target: Path | None) -> tuple[Path, str]:
    if target is None:
        return source.default_folder(), source.FIRST_LESSON
    if downloads.is_download(target):
        return downloads.beside(target), source.FIRST_LESSON
    if target.is_dir() or target.suffix != ".ipynb":
        return source.course_in(target), source.FIRST_LESSON
    if target.is_file():
        return target.parent, target.name
    folder = source.default_folder() if target.parent == Path.cwd().resolve() else target.parent
    if source.NOTEBOOKS / target.name in source.notebooks() or (folder / target.name).is_file():
        return folder, target.name
    raise ValueError(f"there is no notebook {target}")


def jupyter_arguments(folder: Path, notebook: str, options: Sequence[str]) -> list[str]:
    """Jupyter's own defaults stand: a token, and loopback only."""
    ours = {
        "--ServerApp.root_dir": str(folder.resolve()),
        "--LabApp.default_url": f"/lab/tree/{quote(notebook)}",
    }
    given = {option.split("=")[0] for option in options}
    if hasattr(os, "geteuid") and os.geteuid() == 0 and "--allow-root" not in given:
        ours["--ServerApp.allow_root"] = "True"
    return [*(f"{name}={value}" for name, value in ours.items() if name not in given), *options]
