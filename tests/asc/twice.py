"""A kernel's second proof: pyasc's Ascend C, built over a stand-in, makes our trace's calls."""

import re
import shutil
import subprocess
import tempfile
from enum import Enum
from pathlib import Path

import numpy as np

from opsviz.asc.adv import TCubeTiling
from opsviz.asc.core.memory import View
from opsviz.asc.core.records import Array
from opsviz.asc.porting.script import script_of
from tests.asc import pyasc
from tests.browser.lab import require

UNSEEN = {"LocalTensor"}  # It is only arithmetic, which pyasc moves and merges.
SIGNATURE = re.compile(r'extern "C" +__global__ __aicore__ void \w+\((.*)\) \{')


def differences(traces):
    """For each trace: None if the two agree, and otherwise where they first differ."""
    compiler = shutil.which("g++")
    require(compiler, "g++ is not installed")
    answers = pyasc.translate([script_of(trace, trace.launched) for trace in traces])
    parts = [program(n, traces[n], text) for n, (text, _) in enumerate(answers) if text]
    cases = "".join(f"case {n}: run{n}(); break;" for n, (text, _) in enumerate(answers) if text)
    main = f"int main(int, char** given) {{ switch (atoi(given[1])) {{ {cases} }} }}"
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder, "all")
        command = [compiler, "-std=c++17", "-w", "-fwrapv", "-I", Path(__file__).parent]
        done = subprocess.run(
            [*command, "-x", "c++", "-", "-o", built],
            input="\n".join(['#include "kernel_operator.h"', *parts, main]),
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr[:4000]
        return [
            compare(trace, [built, str(n)]) if text else f"pyasc refuses it: {refusal or 'a crash'}"
            for n, (trace, (text, refusal)) in enumerate(zip(traces, answers, strict=True))
        ]


def address_of(trace, name):
    return (list(trace.arrays).index(name) + 1) << 36


def argument(trace, name, value):
    if isinstance(value, TCubeTiling):
        return "new TCubeTiling{}"  # Only the library reads it.
    return address_of(trace, name) if name in trace.arrays else repr(float(value))


def needless(before, line):
    """pyasc drops a barrier that comes straight after one on all pipes."""
    return before == ["pipe_barrier", 5] and line[0] == "pipe_barrier"


def kept(lines):
    return [n for n, line in enumerate(lines) if not (n and needless(lines[n - 1], line))]


def program(number, trace, text):
    kernel = next(iter(trace.launched.globals))
    given = {n: v for n, v in trace.launched.given.items() if n not in kernel.constants}
    types = [part.rpartition(" ")[0] for part in SIGNATURE.search(text)[1].split(", ")]
    values = [
        f"({kind}){argument(trace, *one)}" for kind, one in zip(types, given.items(), strict=False)
    ]
    return (
        SIGNATURE.sub(rf"void kernel{number}(\1) {{", text)
        + f"void run{number}() {{ using namespace AscendC; cores = {trace.launched.cores};"
        + f"uint64_t ffts; for (core = 0; core < {trace.cores}; core++)"
        + f"kernel{number}({', '.join(values)}, &ffts); }}"
    )


def compare(trace, command):
    steps = [s for core in range(trace.cores) for s in trace.steps(core) if s.call not in UNSEEN]
    answers = " ".join(repr(float(step.operands[-1])) for step in steps if step.call == "get_value")
    done = subprocess.run(command, input=answers, capture_output=True, text=True, timeout=60)
    lines = [[call, *map(float, rest)] for call, *rest in map(str.split, done.stdout.splitlines())]
    own = [[step.call, *(as_number(trace, one) for one in step.operands)] for step in steps]
    steps, lines = [(steps[n], own[n][1:]) for n in kept(own)], [lines[n] for n in kept(lines)]
    for (step, ours), (call, *numbers) in zip(steps, lines, strict=False):
        if call != step.call or not np.array_equal(ours, numbers, equal_nan=True):
            return f"core {step.core}, {step.place}: {step.call} {ours}, not {call} {numbers}"
    if len(steps) != len(lines) or done.returncode:
        return (
            f"we have {len(steps)} calls, and pyasc {len(lines)}; it exits with {done.returncode}"
        )
    return None


def as_number(trace, operand):
    if isinstance(operand, View):
        in_gm = isinstance(operand.memory, Array)
        return float(operand.start + (address_of(trace, operand.memory.name) if in_gm else 0))
    return float(list(type(operand)).index(operand) + 1 if isinstance(operand, Enum) else operand)
