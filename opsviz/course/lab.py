"""`opsviz lab`: a working copy of the course, opened in JupyterLab."""

import contextlib
import os
from collections.abc import Collection, Sequence
from pathlib import Path

from opsviz.course import source

DEFAULT_FOLDER = "opsviz-course"


def copy_missing(folder: Path) -> list[Path]:
    """Add the notebooks that the folder lacks. One that is there holds a learner's work."""
    folder.mkdir(parents=True, exist_ok=True)
    added = []
    for notebook in source.notebooks():
        content, copy = notebook.read_bytes(), folder / notebook.name
        with contextlib.suppress(FileExistsError), copy.open("xb") as file:
            file.write(content)
            added.append(copy)
    return added


def jupyter_arguments(folder: Path, options: Sequence[str]) -> list[str]:
    """Jupyter's own defaults stand: a token, and loopback only."""
    ours = {
        "--ServerApp.root_dir": str(folder.resolve()),
        "--LabApp.default_url": f"/lab/tree/{source.FIRST_LESSON}",
    }
    given = {option.split("=")[0] for option in options}
    if hasattr(os, "geteuid") and os.geteuid() == 0 and "--allow-root" not in given:
        ours["--ServerApp.allow_root"] = "True"
    return [*(f"{name}={value}" for name, value in ours.items() if name not in given), *options]


def folder_and_options(words: Sequence[str], flags: Collection[str]) -> tuple[Path, list[str]]:
    """The folder is the word that is neither an option nor the value of the option before it."""
    for place, word in enumerate(words):
        before = words[place - 1] if place else ""
        is_value = before.startswith("-") and "=" not in before and before.lstrip("-") not in flags
        if not word.startswith("-") and not is_value:
            return Path(word).expanduser(), [*words[:place], *words[place + 1 :]]
    return Path(DEFAULT_FOLDER), list(words)


def lab(words: Sequence[str]) -> int:
    from jupyter_server import serverapp
    from jupyterlab.labapp import LabApp

    folder, options = folder_and_options(words, [*LabApp.flags, *serverapp.flags])
    added = copy_missing(folder)
    print(
        f"Your notebooks are in {folder.resolve()} ({len(added)} added, none changed).", flush=True
    )
    LabApp.launch_instance(jupyter_arguments(folder, options))
    return 0
