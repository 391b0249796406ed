"""`opsviz update`: bring a learner's folder to this release, and keep their work."""

import contextlib
import itertools
import json
import sqlite3
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from jupyter_server.serverapp import list_running_servers

from opsviz.course import source
from opsviz.course.files import write_whole
from opsviz.course.handout import (
    Handout,
    NewerRelease,
    handed_out,
    handout_of,
    notebook_bytes,
    record_path,
)
from opsviz.course.merge import Merge
from opsviz.course.source import BACKUPS, RECORDS
from opsviz.exercises.progress import Notebook, parse_notebook
from opsviz.words import counted, speaking


class InUse(ValueError):
    """An open notebook would be saved over its update."""


@dataclass
class Changes:
    folder: Path
    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    edited: list[str] = field(default_factory=list)
    left: dict[str, str] = field(default_factory=dict)
    backup: Path | None = None

    def __str__(self) -> str:
        done = f"{counted(len(self.updated), 'notebook')} updated, {len(self.added)} added"
        if not self.updated and not self.added:
            done = "nothing was changed" if self.left else "up to date"
        lines = [f"{self.folder}: {done}."]
        if self.edited:
            lines.append(f"Your work was carried over in {counted(len(self.edited), 'notebook')}.")
            lines.append(f"The backup, exactly as you saved it, is in {self.backup}")
        lines += [f"{name} was left as it is: {why}." for name, why in self.left.items()]
        if self.left:
            lines.append("For a fresh copy of such a notebook, rename it and run this again.")
        return "\n".join(lines)


def update(folder: Path, language: str | None = None) -> int:
    if not folder.is_dir():
        raise ValueError(f"there is no folder {folder}. Start a course with: opsviz lab FOLDER")
    folder = source.course_in(folder)
    with claimed(folder):
        return 1 if bring_up_to_date(folder, language).left else 0


@contextlib.contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Keeps other opsviz commands out. A folder that any Jupyter server can reach is refused."""
    if source.NOTEBOOKS.resolve() in (folder.resolve(), folder.resolve().parent):
        raise InUse(f"{folder} holds the course's own notebooks, not a learner's copies")
    for server in list_running_servers() if source.has_course(folder) else []:
        root = Path(server["root_dir"]).resolve()
        if _reaches(root, folder.resolve()):
            raise InUse(
                f"JupyterLab is running in {root} (process {server['pid']}), so nothing was "
                "changed. To update, save your work, choose File > Shut Down, and run this again."
            )
    (folder / RECORDS).mkdir(parents=True, exist_ok=True)
    # SQLite's is the standard library's one lock that works everywhere and ends with its process.
    try:
        lock = sqlite3.connect(folder / RECORDS / "lock", timeout=0)
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.Error as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise OSError(f"cannot write in {folder / RECORDS}: {error}") from None
        raise InUse(
            f"JupyterLab or another update is running in {folder}, so nothing was changed. "
            "To update, save your work, choose File > Shut Down, and run this again."
        ) from None
    with contextlib.closing(lock):
        yield


def _reaches(root: Path, folder: Path) -> bool:
    """Directly, or by a link in the top three levels of the server's folder."""
    links = (
        path for depth in (1, 2, 3) for path in root.glob("[!.]*/" * depth) if path.is_symlink()
    )
    return any(folder.is_relative_to(way.resolve()) for way in itertools.chain([root], links))


def bring_up_to_date(folder: Path, language: str | None = None) -> Changes:
    """Says what it did, also when a full disk stops it half way."""
    report, language = Changes(folder.resolve()), language or source.language_of(folder)
    try:
        write_whole(folder / RECORDS / "language", language.encode())
        with speaking(language):
            for path in source.notebooks():
                _update(folder / path.name, parse_notebook(path.read_bytes()), report)
    except OSError:
        if report.updated or report.added:
            print(report, "It stopped early: run this again.", sep="\n", flush=True)
        raise
    print(report, flush=True)
    return report


def _update(path: Path, release: Notebook, report: Changes) -> None:
    current = Handout.of(release)
    if not path.exists():
        write_whole(path, notebook_bytes(handed_out(release)))
        report.added.append(path.name)
    else:
        try:
            content = path.read_bytes()
            mine = parse_notebook(content)
            handout = handout_of(path, mine, current)
        except (ValueError, OSError, NewerRelease) as error:
            report.left[path.name] = str(error)
            return
        if handout != current:
            merge = Merge(mine["cells"], handout, release["cells"])
            cells = merge.cells()
            if merge.edited:
                report.backup = report.backup or _unused_backup(report.folder)
                write_whole(report.backup / path.name, content)
            write_whole(path, notebook_bytes(handed_out(release, cells, mine["metadata"])))
            report.updated.append(path.name)
            report.edited += [path.name] * merge.edited
    record = json.dumps(current.record()).encode()
    if not record_path(path).is_file() or record_path(path).read_bytes() != record:
        write_whole(record_path(path), record)


def _unused_backup(folder: Path) -> Path:
    now = time.strftime("%Y-%m-%d_%H-%M-%S")
    names = itertools.chain([now], (f"{now}_{number}" for number in itertools.count(2)))
    return next(path for name in names if not (path := folder / BACKUPS / name).exists())
