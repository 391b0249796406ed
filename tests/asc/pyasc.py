"""Real pyasc as a judge. It pins an old NumPy, so it has an environment of its own.

OPSVIZ_PYASC names that environment's Python. Mark the tests that call this as slow.
"""

import os
import subprocess
import tempfile
import textwrap
from enum import Enum
from pathlib import Path

import numpy as np

from opsviz import asc
from opsviz.asc.kernel import Kernel
from tests.browser.lab import require


def ascend_c(*launches):
    """(kernel, *arguments), ... -> the Ascend C of each. A refusal fails the test."""
    answers = translate([module_of(kernel, *args) for kernel, *args in launches])
    for (kernel, *_), (text, refusal) in zip(launches, answers, strict=True):
        assert text, f"pyasc refuses {kernel.__name__}: {refusal}"
    return [text for text, _ in answers]


def translate(modules):
    """For each text that defines `launch()`: (Ascend C, None) or (None, pyasc's refusal)."""
    python = os.environ.get("OPSVIZ_PYASC")
    require(python, "OPSVIZ_PYASC does not name a Python that has pyasc")
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"kernel_{place}.py") for place in range(len(modules))]
        for file, text in zip(files, modules, strict=True):
            file.write_text(text, encoding="utf-8")
        command = [python, "-I", Path(__file__).with_name("front_end.py"), *files]
        environment = {**os.environ, "PYASC_CACHE_DIR": folder}
        done = subprocess.run(command, capture_output=True, text=True, env=environment)
        assert done.returncode == 0, done.stderr
        return [_answer(file) for file in files]


def module_of(kernel, *args):
    """The kernel's own text, with the helpers and constants that it names, under `import asc`."""
    parts = {}
    for function in kernel.link()[0]:
        defined = function.defined()
        for name in set(function.code.co_names) & set(defined):
            value = defined[name]
            if name.isidentifier() and value is not asc and not isinstance(value, Kernel):
                parts[name] = f"{name} = {_literal(value)}"
    texts = [textwrap.dedent("\n".join(one.source.lines)) for one in kernel.link()[0]]
    return script("\n\n".join([*parts.values(), *texts]), kernel.__name__, *args)


def script(text, name, *args):
    call = f"{name}[1]({', '.join([*map(_literal, args), 'always_compile=True'])})"
    return f"import math\nimport asc\nimport numpy as np\n{text}\n\ndef launch():\n    {call}\n"


def _literal(value):
    if isinstance(value, np.ndarray):
        return f"np.zeros(8, '{value.dtype}')"
    if isinstance(value, asc.DataType):
        return f"asc.{value}"
    if isinstance(value, Enum):
        return f"asc.{type(value).__name__}.{value.name}"
    return getattr(value, "__name__", None) or repr(value)


def _answer(file):
    text, refusal = file.with_suffix(".cpp"), file.with_suffix(".refusal")
    if text.exists():
        return text.read_text(encoding="utf-8"), None
    return None, refusal.read_text(encoding="utf-8") if refusal.exists() else "pyasc crashed"
