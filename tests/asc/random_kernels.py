"""Seeded random kernels: loops, branches, helpers, lists, and variables that are handed on."""

import random

import numpy as np

from opsviz import kernels
from opsviz.asc.language.source import Refused
from tests.asc.samples import build

HELPERS = """
@asc.jit
def same(v):
    return v

@asc.jit
def swapped(v, w):
    return w, v

@asc.jit
def smaller(v, w):
    return v if v < w else w

@asc.jit
def grown(v, w):
    for j in range(3):
        v = v + w
    return v

@asc.jit
def pointed(x, at):
    g = asc.GlobalTensor()
    g.set_global_buffer(x + at)
    return g
"""
START = """
@asc.jit
def kernel(x, z, n, m, T: asc.ConstExpr[int]):
    gx, gz = pointed(x, 0), pointed(z, 0)
    ub = asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 0, 256)
    asc.duplicate(ub, 0, 256)
"""
NUMBERS, TENSORS = "abc", "st"
FIRST_VALUES = [
    *["n + {k}", "m * {k}", "asc.number({k}, asc.int32)", "gx.get_value({k})", "same(n)"] * 3,
    *["n", "+m", "asc.number(n, asc.int32)", "n.cast(asc.int32)", "[n, m][1]", "n + 0"],
]
SUMS = [
    *["{u} + {v}", "{u} - {v}", "{u} + {k}", "{u} * {k}", "gx.get_value({u} & 7)"] * 2,
    *["{u}", "{u} + 0", "{u} * 1", "({u} + {v}) - {u}", "{u} + ({v} - {u})", "{u} ^ 0", "0 - {u}"],
    *["{u} // ({k} + 1)", "{u} % ({k} + 1)", "{u}.ceildiv({k} + 1)", "asc.ceildiv({u}, {k} + 1)"],
    *[
        "{u} >> 1",
        "same({u})",
        "smaller({u}, {v})",
        "grown({u}, {v})",
        "asc.number({k}, asc.int32)",
    ],
    *["{u} if {test} else {v}", "{u} + 1 if {test} else {v}", "{u} if T > 0 else {v}"],
    "({u}.cast(asc.float32) * 0.5).cast(asc.int32)",
]
TESTS = ["{u} < {v}", "{u} > {k}", "{u} == {v}", "n > 0", "{u} & 1", "not {u}", "{u} > 0 and m < 9"]
LINES = [
    *["{a} = {sum}"] * 8,
    *["{a} += {sum}"] * 4,
    *["gz.set_value({k}, {sum})", "asc.adds({s}, {s}, {u}, 8)"] * 2,
    "{a}, {b} = {b}, {a}",
    "{a}, {b} = {sum}, {u} + {k}",
    "{a}, {b} = swapped({a}, {b})",
    "old = {a}\n{a} = {sum}\n{b} = old",
    "held = [{u}, {v}]\nheld[0] = {sum}\n{a} = held[0] + 0",
    "{s} = ub[8 * ({u} & 15):]",
    "{s} = {t}",
    "{s}, {t} = {t}, {s}",
    "p = asc.GlobalTensor()\np.set_global_buffer(x + ({u} & 7))\n{a} = p.get_value(0)",
    "count = {count}\nasc.sync_all()\nasc.data_copy(gz[64:], {s}, count)\nasc.sync_all()",
    "asc.sync_all()\nasc.data_copy(gz[128:], {s}, 8 * ({u} & 3))\nasc.sync_all()",
]
BLOCKS = [
    *["for {i} in range(n):", "for {i} in range({k}):", "for {i} in range(1, m, 2):"] * 2,
    *["for {i} in range({u} & 3):", "for {i} in asc.static_range(2):"],
    *["if {test}:"] * 4,
    "if T > {k}:",
]


def text_of(seed):
    rng, counter = random.Random(seed), iter(range(10**6))

    def filled(form, sight):
        (a, b), (s, t) = rng.sample(NUMBERS, 2), rng.sample(TENSORS, 2)
        holes = {"u": rng.choice(sight), "v": rng.choice(sight), "k": rng.randrange(4)}
        test = rng.choice(TESTS).format(**holes)
        total = rng.choice(SUMS).format(**holes, test=test)
        count = rng.choice([f"8 if {test} else 16"] * 3 + [f"8 if {test} else 8 + 8 * (n & 1)"])
        return form.format(
            **holes, count=count, a=a, b=b, s=s, t=t, i="{i}", test=test, sum=f"({total})"
        )

    def block(depth, sight):
        lines = []
        for _ in range(rng.randint(1, 3)):
            if depth < 3 and rng.random() < 0.7 - 0.25 * depth:
                head, name = filled(rng.choice(BLOCKS), sight), f"i{next(counter)}"
                inner = [*sight, name] if " range" in head else sight
                lines += [head.format(i=name), *indented(block(depth + 1, inner))]
                if head.startswith("if") and rng.random() < 0.5:
                    lines += ["else:", *indented(block(depth + 1, sight))]
            else:
                local = next(counter)
                line = filled(rng.choice(LINES), sight)
                for name in ("old", "held", "count"):
                    line = line.replace(name, f"{name}{local}")
                lines += line.replace("p.", f"p{local}.").replace("p =", f"p{local} =").split("\n")
        return lines

    first = [f"{name} = {filled(rng.choice(FIRST_VALUES), ['n'])}" for name in NUMBERS]
    first += [f"s, t = ub[8:], {rng.choice(['ub[32:]'] * 6 + ['ub', 'ub[8:]'])}"]
    last = [f"gz.set_value({place}, {name})" for place, name in enumerate(NUMBERS)]
    last += [f"asc.adds({name}, {name}, 1, 8)" for name in TENSORS]
    body = [*first, *block(0, [*NUMBERS * 2, "n", "m"]), *last]
    return HELPERS + START + "\n".join(indented(body)) + "\n"


def indented(lines):
    return [f"    {line}" for line in lines]


def accepted(seeds):
    """seed -> the trace, for each kernel that we neither refuse nor find a fault in."""
    traces = {}
    for seed in seeds:
        x, z = np.arange(3, 19, dtype=np.int32) % 7, np.zeros(256, np.int32)
        try:
            trace = kernels.trace(build(text_of(seed)), x, z, 5, 7, 2, cores=1)
        except Refused:
            continue
        traces |= {} if trace.faults else {seed: trace}
    return traces
