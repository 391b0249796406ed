"""`opsviz site`: the course as a JupyterLite site, for any static host."""

import json
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from opsviz.course import source
from opsviz.course.extensions import WIDGETS, extension_folder
from opsviz.course.files import write_whole
from opsviz.course.handout import handed_out, notebook_bytes
from opsviz.course.site import runtime
from opsviz.course.site.runtime import KERNEL, LOCK, digest
from opsviz.exercises.progress import parse_notebook
from opsviz.words import LANGUAGES, PACKAGE, Spoken, say, speaking

WRITTEN = ".opsviz-site.json"  # each file of ours, and its digest
PYODIDE = "static/pyodide"
LOCALES = {"en": "en", "zh": "zh_CN"}
# It would ask whether to fetch news from elsewhere.
UNUSED_PLUGINS = ["@jupyterlab/apputils-extension:announcements"]


def edition() -> dict[str, Any]:
    """What site.js needs for the language now spoken: its name, its menus and its bar's words."""
    words = {
        "loading": say("Python is loading. You can read meanwhile."),
        "kept": say("Your work is saved in this browser only. Download it to keep it."),
        "corrected": say(
            "This lesson was updated. Your work is kept, with a backup in opsviz-backups."
        ),
        "download": say("Download my work"),
        "restore": say("Restore"),
        "failed": say("That did not work: {why}"),
    }
    language = Spoken.language
    return {"name": LANGUAGES[language][0], "locale": LOCALES[language], "words": words}


def build(
    folder: Path,
    lessons: Sequence[str] = (),
    languages: Sequence[str] = ("en",),
    matplotlib: Path | None = None,
) -> None:
    names = sorted(
        {path.name for path in source.named(lessons)}
        | {f"{stem}.ipynb" for stem in source.REFERENCES}
    )
    if folder.is_file():
        raise ValueError(f"{folder} is a file: name a folder")
    if matplotlib and not any(matplotlib.glob("matplotlib-*.whl")):
        raise ValueError(f"{matplotlib} has no matplotlib: name Pyodide's full distribution")
    runtime.program("node")
    with tempfile.TemporaryDirectory() as temporary:
        scratch, editions = Path(temporary), {}
        packages = runtime.write_runtime(scratch / "pyodide", matplotlib)
        print("Building the pages.", flush=True)
        for language in languages:
            with speaking(language):
                editions[language] = edition()
                for path in (path for path in source.notebooks() if path.name in names):
                    notebook = notebook_bytes(handed_out(parse_notebook(path.read_bytes())))
                    write_whole(scratch / "lessons" / language / path.name, notebook)
        shutil.copytree(scratch / "lessons" / languages[0], scratch / "files")
        site = _pages(scratch)
        shutil.move(scratch / "pyodide", site / PYODIDE)
        shutil.move(scratch / "lessons", site / "lessons")
        _configure(site, packages, names[0], editions)
        publish(site, folder)
    print(f"The site is in {folder.resolve()}. Put that folder on any static host.")


def _pages(scratch: Path) -> Path:
    """JupyterLite's own build, with only the extensions that the lessons need."""
    extensions = [str(extension_folder(name)) for name in (KERNEL, *WIDGETS)]
    settings = {
        "LiteBuildConfig": {
            "apps": ["lab"],
            "no_sourcemaps": True,
            "federated_extensions": [*extensions, str(_own_extension(scratch))],
            "ignore_sys_prefix": ["federated_extensions"],
        }
    }
    (scratch / "jupyter_lite_config.json").write_text(json.dumps(settings), "utf-8")
    runtime.run(sys.executable, "-m", "jupyterlite_core", "build", cwd=scratch, quiet=True)
    (scratch / "_output" / PYODIDE).parent.mkdir(exist_ok=True)
    return scratch / "_output"


def _own_extension(scratch: Path) -> Path:
    """Under a name that changes with its code, so that no browser keeps an old one."""
    ours, copy = PACKAGE / "jupyter", scratch / "extension"
    static = "static-" + digest(b"".join(map(Path.read_bytes, sorted(ours.glob("static/*")))))
    shutil.copytree(ours / "static", copy / static)
    package = (ours / "package.json").read_text(encoding="utf-8")
    (copy / "package.json").write_text(package.replace("static/", f"{static}/"), "utf-8")
    return copy


def _configure(site: Path, packages: list[str], first: str, editions: dict[str, Any]) -> None:
    lock = f"./{PYODIDE}/{LOCK}?v={digest((site / PYODIDE / LOCK).read_bytes())}"
    start = f"{runtime.SITE_PACKAGES}/opsviz/course/site/kernel_start.py"
    options = {"packages": packages, "lockFileURL": lock, "env": {"PYTHONSTARTUP": start}}
    whole = json.loads((site / "jupyter-lite.json").read_bytes())
    config: dict[str, Any] = whole["jupyter-config-data"]
    config["litePluginSettings"][f"{KERNEL}:kernel"] |= {
        "pyodideUrl": f"./{PYODIDE}/pyodide.mjs",
        "disablePyPIFallback": True,
        "loadPyodideOptions": options,
    }
    config |= {
        "appName": "opsviz",
        "exposeAppInBrowser": True,
        "opsviz": editions,
    }
    config["disabledExtensions"] = UNUSED_PLUGINS
    (site / "jupyter-lite.json").write_text(json.dumps(whole), "utf-8")
    # JupyterLite reads its root from this tag, so the front page keeps it.
    address = f"lab/index.html?path={first}"
    (site / "index.html").write_text(
        '<!doctype html><meta charset="utf-8"><title>opsviz</title>'
        '<script id="jupyter-config-data" type="application/json" data-jupyter-lite-root=".">{}'
        f'</script><script>location.replace("{address}" + location.search.replace("?", "&"))'
        f'</script><a href="{address}">opsviz</a>',
        "utf-8",
    )
    (site / ".nojekyll").touch()


def publish(site: Path, folder: Path) -> None:
    """Replaces and removes only files that an earlier build wrote, and that nobody has edited."""
    record = folder / WRITTEN
    written = json.loads(record.read_bytes()) if record.is_file() else {}
    files = (path for path in sorted(site.rglob("*")) if path.is_file())
    new = {path.relative_to(site).as_posix(): digest(path.read_bytes()) for path in files}
    there = {
        name: digest((folder / name).read_bytes())
        for name in {*new, *written}
        if (folder / name).exists() and (folder / name).resolve().is_relative_to(folder.resolve())
    }
    for name in sorted(new.keys() & there.keys()):
        if there[name] not in (new[name], written.get(name)):
            raise ValueError(
                f"{folder / name} was not written by opsviz site, or has been edited since. "
                "Move it, or choose another folder. Nothing was changed."
            )
    for name in new:
        if there.get(name) != new[name]:
            write_whole(folder / name, (site / name).read_bytes())
    for name in there.keys() - new.keys():
        if there[name] == written[name]:
            (folder / name).unlink()
    write_whole(record, json.dumps(new).encode())
