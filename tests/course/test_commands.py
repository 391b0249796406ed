"""The `opsviz` command."""

import base64
import copy
import importlib.metadata
import json
import os
import subprocess
import sys

import nbformat
import pytest

from opsviz.course import doctor, lab, refresh, source
from opsviz.course.cli import main
from opsviz.exercises import EXERCISES


def test_lab_adds_missing_notebooks_and_never_overwrites(tmp_path):
    folder = tmp_path / "我的 course"
    assert len(lab.copy_missing(folder)) == len(source.notebooks())
    edited, deleted = sorted(folder.iterdir())[:2]
    edited.write_text("my work")
    deleted.unlink()
    assert lab.copy_missing(folder) == [deleted]
    assert edited.read_text() == "my work"
    assert deleted.read_bytes() == (source.NOTEBOOKS / deleted.name).read_bytes()


@pytest.mark.parametrize(
    ("words", "folder", "options"),
    [
        ([], "opsviz-course", []),
        (["--port", "9999"], "opsviz-course", ["--port", "9999"]),
        (["my folder", "--no-browser"], "my folder", ["--no-browser"]),
        (["--no-browser", "mine"], "mine", ["--no-browser"]),
        (["--port", "9999", "mine"], "mine", ["--port", "9999"]),
        (["--port=9999", "mine"], "mine", ["--port=9999"]),
    ],
)
def test_lab_passes_options_on_and_keeps_safe_defaults(
    words, folder, options, tmp_path, monkeypatch
):
    launched = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", launched.extend)
    assert main(["lab", *words]) == 0
    ours = launched[: len(launched) - len(options)]
    assert launched[len(ours) :] == options
    assert f"--ServerApp.root_dir={(tmp_path / folder).resolve()}" in ours
    names = {option.split("=")[0].split(".")[1] for option in ours}
    assert names <= {"root_dir", "default_url", "allow_root"}


def test_lab_names_a_folder_it_cannot_make(tmp_path, capsys):
    (tmp_path / "taken").write_text("mine")
    assert main(["lab", str(tmp_path / "taken")]) == 1
    assert "taken" in capsys.readouterr().err


def test_refresh_refuses_a_learners_copy(tmp_path, capsys):
    lab.copy_missing(tmp_path)
    assert main(["refresh", str(tmp_path / source.FIRST_LESSON)]) == 1
    assert "no notebook" in capsys.readouterr().err


def with_output(text="", svg=""):
    html = f'<img src="data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}">'
    output = nbformat.v4.new_output("display_data", {"text/plain": text, "text/html": html})
    return nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(outputs=[output])])


@pytest.mark.parametrize(
    ("old", "new", "stale"),
    [
        ({"text": "key 51000000"}, {"text": "key 51000001"}, True),
        ({"text": "0.25"}, {"text": "0.26"}, True),
        ({"text": "0.3000001"}, {"text": "0.3000002"}, False),
        ({"svg": "<text>33</text>"}, {"svg": "<text>34</text>"}, True),
        ({"svg": 'sum 2<g class="ov-chart">'}, {"svg": 'sum 3<g class="ov-chart">'}, True),
        ({"svg": '<g class="ov-chart">Arial'}, {"svg": '<g class="ov-chart">DejaVu'}, False),
    ],
)
def test_what_counts_as_stale(old, new, stale):
    assert bool(refresh.stale_cells(with_output(**old), with_output(**new))) == stale


def test_refresh_is_repeatable_and_mends_a_stale_notebook(tmp_path, monkeypatch):
    saved = refresh.read(source.NOTEBOOKS / "01_windows_and_padding.ipynb")
    stale = copy.deepcopy(saved)
    for cell in stale.cells:
        cell.get("outputs", []).clear()
    nbformat.write(stale, tmp_path / "01_windows_and_padding.ipynb")
    monkeypatch.setattr(source, "NOTEBOOKS", tmp_path)
    assert main(["refresh"]) == 0
    assert refresh.read(tmp_path / "01_windows_and_padding.ipynb") == saved


def run_doctor(tmp_path, before="", **variables):
    code = f"import sys; {before}\nfrom opsviz.course.cli import main; sys.exit(main(['doctor']))"
    env = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.run(
        [sys.executable, "-c", code], env=env, cwd=tmp_path, capture_output=True, text=True
    )


def test_doctor_passes_here(tmp_path):
    report = run_doctor(tmp_path)
    assert (report.returncode, report.stdout.count("ok  ")) == (0, 10), report.stdout


def test_doctor_finds_a_disabled_extension_and_a_wrong_kernel(tmp_path):
    files = {
        "labconfig/page_config.json": {"disabledExtensions": {"anywidget": True}},
        "kernels/python3/kernel.json": {"argv": [str(tmp_path / "gone")], "display_name": "old"},
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(json.dumps(content))
    without_numpy = "sys.modules['numpy'] = None"
    report = run_doctor(
        tmp_path, without_numpy, JUPYTER_CONFIG_PATH=tmp_path, JUPYTER_PATH=tmp_path
    )
    assert report.returncode == 1
    assert "labextension enable anywidget" in report.stdout
    assert "ipykernel install" in report.stdout


def test_doctor_finds_old_and_missing_packages(monkeypatch):
    monkeypatch.setattr(importlib.metadata, "requires", lambda name: ["numpy>=99", "no-such-one"])
    old, missing = doctor.packages()
    assert (old.ok, missing.ok) == (False, False)
    assert old.fix.endswith('pip install "numpy>=99"')


def test_export_editions_and_progress(tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("mine")
    for options, solutions in ((["--instructor"], len(EXERCISES)), ([], 0)):
        assert main(["export", str(tmp_path), *options]) == 0
        site = "".join(page.read_text(encoding="utf-8") for page in tmp_path.glob("*.html"))
        assert site.count('<aside class="solution">') == solutions
        assert "<script" not in site
    assert f"[1/{len(source.notebooks())}]" in capsys.readouterr().out
    assert (tmp_path / "notes.txt").read_text() == "mine"

    index = tmp_path / "index.html"
    index.write_bytes(index.read_bytes().replace(b"<h1>", b"<h1>My "))
    before = {page: page.read_bytes() for page in tmp_path.iterdir()}
    assert main(["export", str(tmp_path), "--instructor"]) == 1
    assert "index.html" in capsys.readouterr().err
    assert {page: page.read_bytes() for page in tmp_path.iterdir()} == before
