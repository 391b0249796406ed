"""What the extension asks of a lesson's kernel. Arguments and answers are JSON."""

import json
from pathlib import PurePosixPath
from typing import Any

from IPython import get_ipython

from opsviz.course import source


def answer(request: str) -> None:
    name, *given = json.loads(request)
    if name == "opened":
        print(json.dumps(opened(*given)))
    else:
        from opsviz.course.site import work

        print(json.dumps(getattr(work, name)(*given)))


def opened(path: str) -> dict[str, Any]:
    """The course's own code of this lesson, which alone may be run unasked."""
    ours = [
        one for one in source.NOTEBOOKS.rglob("*.ipynb") if one.name == PurePosixPath(path).name
    ]
    cells = [cell for one in ours for cell in json.loads(one.read_bytes())["cells"]]
    history = get_ipython().history_manager.input_hist_raw
    return {
        "release": ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"],
        "inUse": any(code and __name__ not in code for code in history),
    }
