"""The JupyterLab extensions that lessons need, and the packages that bring them."""

from pathlib import Path

WIDGETS = {"@jupyter-widgets/jupyterlab-manager": "jupyterlab_widgets", "anywidget": "anywidget"}
EXTENSIONS = WIDGETS | {"opsviz": "."}  # The course is installed from its own folder.


def extension_folder(name: str) -> Path:
    from jupyter_core.paths import jupyter_path

    for folder in jupyter_path("labextensions"):
        if (found := Path(folder, name)).is_dir():
            return found
    raise ValueError(f"the JupyterLab extension {name} is missing. Run: opsviz doctor")
