"""The `opsviz` command."""

import base64
import contextlib
import importlib.metadata
import importlib.util
import json
import os
import shutil
import subprocess
import sys

import nbformat
import pytest

from opsviz.course import doctor, refresh, source
from opsviz.course.cli import main

LESSON = "01_windows_and_padding.ipynb"


@pytest.fixture
def launched(tmp_path, monkeypatch):
    """The arguments that JupyterLab would start with."""
    arguments = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("jupyterlab.labapp.LabApp.launch_instance", arguments.extend)
    first_two = source.notebooks()[:2]
    monkeypatch.setattr(source, "notebooks", lambda: first_two)
    return arguments


@pytest.mark.parametrize(
    ("words", "folder", "options"),
    [
        ([], "opsviz-course", []),
        (["--port", "9999"], "opsviz-course", ["--port", "9999"]),
        (["my folder", "--no-browser"], "my folder", ["--no-browser"]),
        (["--no-browser", "mine"], "mine", ["--no-browser"]),
        (["--port", "9999", "mine"], "mine", ["--port", "9999"]),
        (["--port=9999", "我的 course"], "我的 course", ["--port=9999"]),
        (["--notebook-dir", "mine", "--port=9999"], "mine", ["--port=9999"]),
        (["--notebook-dir=mine"], "mine", []),
        (["mine", "--ServerApp.root_dir=mine"], "mine", []),
    ],
)
def test_lab_passes_options_on_and_keeps_safe_defaults(words, folder, options, tmp_path, launched):
    assert main(["lab", *words]) == 0
    ours = launched[: len(launched) - len(options)]
    assert launched[len(ours) :] == options
    assert f"--ServerApp.root_dir={(tmp_path / folder).resolve()}" in ours
    names = {option.split("=")[0].split(".")[1] for option in ours}
    assert names <= {"root_dir", "default_url", "allow_root"}
    assert (tmp_path / folder / source.FIRST_LESSON).is_file()


@pytest.mark.parametrize(
    ("inside", "words", "opened"),
    [
        ("opsviz-course", [], source.FIRST_LESSON),
        ("opsviz-course/data", [], source.FIRST_LESSON),
        ("opsviz-course", [LESSON], LESSON),
        (".", [LESSON], LESSON),
        (".", [f"opsviz-course/{LESSON}"], LESSON),
    ],
)
def test_lab_finds_the_course_and_the_notebook(inside, words, opened, tmp_path, launched):
    (tmp_path / "opsviz-course/data").mkdir(parents=True)
    assert main(["update"]) == 0
    before = set(tmp_path.rglob("*"))
    with contextlib.chdir(inside):
        assert main(["lab", *words]) == 0
    assert f"--ServerApp.root_dir={tmp_path.resolve() / 'opsviz-course'}" in launched
    assert f"--LabApp.default_url=/lab/tree/{opened}" in launched
    assert set(tmp_path.rglob("*")) == before


def test_lab_puts_no_course_beside_ones_own_notebook(tmp_path, launched):
    (tmp_path / "my notes.ipynb").write_text("{}")
    assert main(["lab", "my notes.ipynb"]) == 0
    assert "--LabApp.default_url=/lab/tree/my%20notes.ipynb" in launched
    assert len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("words", [["none.ipynb"], ["a", "--notebook-dir=b"], ["--notebook-dir"]])
def test_lab_refuses_what_it_cannot_open(words, tmp_path, launched, capsys):
    assert main(["lab", *words]) == 1
    assert words[0] in capsys.readouterr().err
    assert not launched and not list(tmp_path.iterdir())


def test_lab_names_a_folder_it_cannot_make(tmp_path, capsys):
    (tmp_path / "taken").write_text("mine")
    assert main(["lab", str(tmp_path / "taken")]) == 1
    assert "taken" in capsys.readouterr().err


def test_refresh_refuses_a_learners_copy(tmp_path, capsys):
    shutil.copy(source.NOTEBOOKS / source.FIRST_LESSON, tmp_path)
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


def test_refresh_mends_a_stale_lesson_and_nothing_else(tmp_path, monkeypatch):
    stale = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("6 * 7")])
    for name in ("00_my_notes.ipynb", source.FIRST_LESSON):
        nbformat.write(stale, tmp_path / name)
    monkeypatch.setattr(source, "NOTEBOOKS", tmp_path)
    assert main(["refresh", "00"]) == 0
    (output,) = refresh.read(tmp_path / source.FIRST_LESSON).cells[0].outputs
    assert output.data["text/plain"] == "42"
    assert refresh.read(tmp_path / "00_my_notes.ipynb") == stale


def run_doctor(tmp_path, before="", **variables):
    code = f"import sys; {before}\nfrom opsviz.course.cli import main; sys.exit(main(['doctor']))"
    env = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.run(
        [sys.executable, "-c", code], env=env, cwd=tmp_path, capture_output=True, text=True
    )


def test_doctor_passes_here(tmp_path):
    report = run_doctor(tmp_path)
    assert (report.returncode, report.stdout.count("ok  ")) == (0, 13), report.stdout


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
    assert old.fix == doctor.install_command('"numpy>=99"')


@pytest.mark.parametrize(
    ("pip", "uv", "wanted"),
    [(True, "uv", "-m pip install x"), (None, "uv", "uv pip install"), (None, None, "ensurepip")],
)
def test_advice_uses_an_installer_that_is_there(pip, uv, wanted, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: pip)
    monkeypatch.setattr(shutil, "which", lambda name: uv)
    assert wanted in doctor.install_command("x")
    assert sys.executable in doctor.install_command("x")


@pytest.mark.parametrize("command", ["lab", "update"])
def test_the_folder_above_a_course_means_that_course(command, tmp_path, launched, capsys):
    for name in ("我的 course", "another"):
        (tmp_path / name).mkdir()
        assert main(["update", name]) == 0
        assert main([command, "."]) == (name == "another")
        assert not list(tmp_path.glob("*.ipynb"))
    assert "我的 course" in capsys.readouterr().err


def test_status_expands_a_star_itself(tmp_path, launched, capsys):
    for name in ("class/ann", "class/bo"):
        (tmp_path / name).mkdir(parents=True)
        main(["update", name])
    capsys.readouterr()
    assert main(["status", "class/*"]) == 0
    assert "class/ann" in (table := capsys.readouterr().out) and "class/bo" in table
