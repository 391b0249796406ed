"""Every command, stopped in the middle of a write, leaves whole files and can be run again."""

import os
import subprocess
import sys

import pytest

from opsviz.course import source
from opsviz.course.cli import main
from opsviz.course.files import write_whole
from tests.course import folders

NAME = "01_windows_and_padding.ipynb"
# The kernel refuses to let a file grow, as on a full disk; or it kills the process that tries.
STOPPED = """
import pathlib, resource, signal, sys
from opsviz.course import cli
from opsviz.course import refresh, source
source.NOTEBOOKS = pathlib.Path(sys.argv[1])
refresh.rebuilt = lambda notebook: notebook
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[2]))
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000))
sys.exit(cli.main(sys.argv[3:]))
"""


def visible(folder):
    return {path: path.read_bytes() for path in folder.glob("[!.]*.*")}


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
@pytest.mark.parametrize(
    ("command", "stop"),
    [
        ("update", "SIG_DFL"),
        ("update", "SIG_IGN"),
        *(
            pytest.param(command, stop, marks=pytest.mark.slow)
            for command in ("lab", "export", "refresh")
            for stop in ("SIG_DFL", "SIG_IGN")
        ),
    ],
)
def test_a_kill_or_a_full_disk(command, stop, tmp_path, monkeypatch):
    release, folder = tmp_path / "release", tmp_path / "mine"
    folders.save(release / NAME, folders.notebook_of([folders.text("# A " + "b " * 30_000, "a")]))
    monkeypatch.setattr(source, "NOTEBOOKS", release)
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", list)
    words = ["refresh"] if command == "refresh" else [command, str(folder)]
    if command == "update":
        mine = folders.first_notebook(NAME)
        mine["cells"].append(folders.text("my work"))
        folders.save(folder / NAME, mine)
    elif command == "export":
        main(words)
    before = visible(folder), visible(release)
    stopped = subprocess.run(
        [sys.executable, "-B", "-c", STOPPED, release, stop, *words], capture_output=True, text=True
    )
    if stop == "SIG_IGN":
        assert stopped.returncode == 1 and "01_windows" in stopped.stderr
        assert "Traceback" not in stopped.stderr
    else:
        assert stopped.returncode < 0 and list(tmp_path.rglob("*.partial"))
    assert (visible(folder), visible(release)) == before
    assert main(words) == 0
    assert not list(tmp_path.rglob("*.partial"))
    written = b"".join(visible(release if command == "refresh" else folder).values())
    assert b"b " * 29_999 in written
    assert (b"my work" in written) == (command == "update")


@pytest.mark.skipif(os.name != "posix", reason="needs modes and links")
def test_a_files_mode_and_a_link_to_it_survive(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    write_whole(link, b"new")
    assert (real.read_bytes(), real.stat().st_mode & 0o777, link.is_symlink()) == (
        b"new",
        0o600,
        True,
    )
