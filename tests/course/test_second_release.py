"""Two lessons as 0.2.0 handed them out, solved and run by it, reach today's course whole."""

import gzip
import json
from pathlib import Path

import pytest

from opsviz.course import source
from opsviz.course.cli import main
from opsviz.exercises.progress import PASSED, checked_names, read_progress
from tests.course import folders

FILES = json.loads(gzip.decompress(Path(__file__).with_name("second_release.json.gz").read_bytes()))


@pytest.mark.parametrize("editor", folders.EDITORS)
def test_answers_notes_and_passes_are_kept_with_a_backup(tmp_path, editor):
    for name, text in FILES.items():
        content = json.loads(text)
        is_notebook = name.endswith(".ipynb")
        folders.save(tmp_path / name, folders.through(editor, content) if is_notebook else content)
    before = {path: (path.read_bytes(), folders.load(path)) for path in tmp_path.glob("*.ipynb")}
    marks = read_progress(tmp_path).marks
    assert len(marks) > 10 and {mark.status for mark in marks.values()} == {PASSED}

    assert main(["update", str(tmp_path)]) == 0
    assert marks.items() <= read_progress(tmp_path).marks.items()
    for path, (content, old) in before.items():
        (backup,) = tmp_path.glob(f"{source.BACKUPS}/*/{path.name}")
        assert backup.read_bytes() == content
        now = {cell["source"] for cell in folders.load(path)["cells"]}
        today = folders.load(source.NOTEBOOKS / path.name)["cells"]
        assert {cell["source"] for cell in old["cells"] if checked_names(cell)} <= now
        assert {"My note.", *(c["source"] for c in today if c["cell_type"] == "markdown")} <= now
