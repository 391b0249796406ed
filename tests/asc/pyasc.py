"""Real pyasc as a judge. `opsviz pyasc` installs it. Mark the tests that call this as slow."""

import numpy as np

from opsviz import kernels
from opsviz.asc.porting import compiler
from opsviz.asc.porting.script import script_of
from tests.browser.lab import require


def ascend_c(*launches):
    """(kernel, *arguments), ... -> the Ascend C of each. A refusal fails the test."""
    return ascend_c_of([kernels.trace(kernel, *args, cores=1) for kernel, *args in launches])


def ascend_c_of(traces):
    answers = translate([script_of(trace, trace.launched) for trace in traces])
    for trace, (text, refusal) in zip(traces, answers, strict=True):
        assert text, f"pyasc refuses {trace.name}: {refusal}"
    return [text for text, _ in answers]


def translate(modules):
    """For each text that defines `launch()`: its Ascend C, or else pyasc's refusal."""
    require(compiler.python(), "pyasc is not installed: run opsviz pyasc")
    return compiler.translate(modules)


def script(text, name, *args):
    """For a text that we may refuse, and so cannot trace."""
    given = (f"np.zeros(8, '{a.dtype}')" if isinstance(a, np.ndarray) else repr(a) for a in args)
    call = f"{name}[1]({', '.join(given)})"
    return f"import math\nimport asc\nimport numpy as np\n{text}\n\ndef launch():\n    {call}\n"
