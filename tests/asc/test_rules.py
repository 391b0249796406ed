"""The manual's rules. Each wrong kernel gets its fault or refusal, and its mended twin passes."""

from typing import NamedTuple

import numpy as np
import pytest

from opsviz import kernels
from tests.asc import twice
from tests.asc.samples import build, line_of, small
from tests.asc.test_pictures import texts

START = """
me, pipe, room = asc.get_block_idx(), asc.TPipe(), asc.TBuf(asc.TPosition.VECCALC)
pipe.init_buffer(room, 4096)
a = room.get(asc.float32)
b, c = a[256:], a[512:]
asc.duplicate(a, 1, 512)
asc.pipe_barrier(asc.PipeID.PIPE_ALL)
"""
BY_HAND = """
a = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 64)
asc.duplicate(a, 1, 64)
"""
ALL = "asc.pipe_barrier(asc.PipeID.PIPE_ALL)"
CLEAN = "asc.data_cache_clean_and_invalid(asc.CacheLine.SINGLE_CACHE_LINE, gz)"
SET, WAIT = (f"asc.{verb}_flag(asc.HardEvent.MTE2_V, 0)" for verb in ("set", "wait"))
QUEUE = "q = asc.TQue(asc.TPosition.VECIN, 2)\npipe.init_buffer(q, 2, 32)\n"
QUEUED = QUEUE + "t = q.alloc_tensor(x.dtype)\nq.enque(t)\n"
DRAIN = "q.free_tensor(q.deque(x.dtype))"


class Rule(NamedTuple):
    """In `body`, «wrong|mended» marks where the twins differ. # marks the line that is named."""

    kind: str  # of the fault, or else words of the refusal
    body: str
    cores: int = 1
    start: str = START
    chip: str = "ascend910b"

    def text(self, mended):
        first, *parts = (self.start + self.body).split("«")
        for part in parts:
            twins, rest = part.split("»")
            first += twins.split("|")[mended] + rest
        return small(first)

    def trace(self, mended):
        x, z = np.ones((2, 256), np.float32)
        kernel = build(self.text(mended))
        return kernels.trace(kernel, x, z, 5, 1.5, 4, cores=self.cores, chip=self.chip)


FAULTS = {
    "a reduction needs a TPipe": Rule(
        "no_pipe", "«|p = asc.TPipe()»\nasc.reduce_sum(a, a, a, 8)  #", start=BY_HAND
    ),
    "cores set values in one line": Rule("stale_cache", "gz.set_value(me«| * 16», 1)  #", 8),
    "a copy reads a value that was set": Rule(
        "stale_cache", f"gz.set_value(0, 1)\n«|{CLEAN}»\n{ALL}\nasc.data_copy(a, gz, 8)  #"
    ),
    "another core reads a value that was set": Rule(
        "stale_cache",
        f"if me == 0:\n    gz.set_value(0, 1)\n    «pass|{CLEAN}»\nasc.sync_all()\n"
        "v = gz.get_value(0)  #",
        2,
    ),
    "a value is got again after another core's copy": Rule(
        "stale_cache",
        "v = gz.get_value(0)\nasc.sync_all()\nif me == 1:\n    asc.data_copy(gz, a, 8)\n"
        f"asc.sync_all()\n«|{CLEAN}»\nw = gz.get_value(0)  #",
        2,
    ),
    "a copy and a value share a line": Rule(
        "stale_cache", "gz.set_value(«8|16», 1)  #\nasc.data_copy(gz, a, 8)"
    ),
    "zeros, and then an atomic add": Rule(
        "overlap",
        "asc.data_copy(gz, a, 8)\n«|asc.pipe_barrier(asc.PipeID.PIPE_MTE3)»\n"
        "asc.set_atomic_add(asc.float32)\nasc.data_copy(gz, b, 8)  #\nasc.set_atomic_none()",
    ),
    "two copies into one buffer": Rule(
        "overlap",
        "asc.data_copy(a, gx, 16)\n«|asc.pipe_barrier(asc.PipeID.PIPE_MTE2)»\n"
        "asc.data_copy(a[8:], gx, 8)  #",
    ),
    "out, and then in from the same bytes": Rule(
        "missing_sync", f"asc.data_copy(gz, a, 8)\n«|{ALL}»\nasc.data_copy(b, gz, 8)  #"
    ),
    "in, and then out to the same bytes": Rule(
        "missing_sync", f"asc.data_copy(b, gz, 8)\n«|{ALL}»\nasc.data_copy(gz, a, 8)  #"
    ),
    "a shift in place": Rule("overlap", "asc.adds(«a[8:]|a», a, 0.0, 248)  #"),
    "a gather in place": Rule(
        "overlap",
        "o = c.reinterpret_cast(asc.uint32)\nasc.duplicate(o, 0, 8)\n"
        "asc.gather(«a|b», a, o, 0, 8)  #",
    ),
    "a widening cast in place": Rule(
        "overlap",
        "asc.cast(«a|b», a.reinterpret_cast(asc.float16), asc.RoundMode.CAST_NONE, 128)  #",
    ),
    "an address in elements": Rule(
        "overlap",
        "b = asc.LocalTensor(asc.float32, asc.TPosition.VECOUT, «64|256», 64)\n"
        "asc.mul(b, a, a, 64)  #",
        start=BY_HAND,
    ),
    "atomics stay on, on one path": Rule(
        "left_over",
        "asc.set_atomic_add(asc.float32)  #\nif me < «1|2»:\n    asc.set_atomic_none()",
        2,
    ),
    "a flag stays set": Rule("left_over", f"{SET}  #\n«|{WAIT}»"),
    "a flag is set twice": Rule("left_over", f"{SET}\n«|{WAIT}»\n{SET}  #\n{WAIT}"),
    "a tensor stays queued": Rule(
        "left_over", f"{QUEUE}q.enque(q.alloc_tensor(x.dtype))  #\n«|{DRAIN}»"
    ),
    "a queue holds the flag's id": Rule(
        "left_over",
        QUEUED + "e = «0|pipe.fetch_event_id(asc.HardEvent.MTE2_V)»\n"
        "asc.set_flag(asc.HardEvent.MTE2_V, e)  #\nasc.wait_flag(asc.HardEvent.MTE2_V, e)\n"
        + DRAIN,
    ),
    "a position has eight buffers": Rule(
        "queue", QUEUE + "r = asc.TQue(asc.TPosition.VECIN, 1)\npipe.init_buffer(r, «7|6», 32)  #"
    ),
    "a tensor is enqueued twice": Rule("queue", f"{QUEUED}«q.enque(t)|pass»  #\n{DRAIN}"),
    "a tensor is freed while queued": Rule(
        "queue", QUEUED + "q.free_tensor(«t|q.deque(x.dtype)»)  #"
    ),
    "a maximum's work buffer is read": Rule(
        "uninitialised", "asc.reduce_max(c, a, b, 256)\nv = «b|c».get_value(0)  #"
    ),
    "an index needs more work buffer": Rule(
        "out_of_bounds", "asc.reduce_max(c, a, a[«1016|768»:], 256, True)  #"
    ),
    "an earlier write to a block is unfinished": Rule(
        "missing_sync",
        f"asc.whole_reduce_sum(c, a, 8, 1, 1, 1, 8)\n«|{ALL}»\n"
        "asc.whole_reduce_sum(c[1:], a, 8, 1, 1, 1, 8)\n"
        "asc.data_copy_pad(gz, c, asc.DataCopyExtParams(1, 4))  #",
    ),
    "a comparison takes whole repeats": Rule(
        "unaligned", "asc.compare(c.reinterpret_cast(asc.uint8), a, b, asc.CMPMODE.LT, «8|64»)  #"
    ),
}
REFUSALS = {
    "a queue at VECCALC": Rule(
        "use an asc.TBuf", "q = asc.TQue(asc.TPosition.«VECCALC|VECIN», 1)  #"
    ),
    "a reserved id": Rule(
        "reserved",
        "e = «6|5»\nasc.set_flag(asc.HardEvent.V_S, e)  #\nasc.wait_flag(asc.HardEvent.V_S, e)",
        start=BY_HAND,
    ),
    "a scalar barrier": Rule("PIPE_S", "asc.pipe_barrier(asc.PipeID.PIPE_«S|V»)  #"),
    "more than a TBuf holds": Rule("0 to 1,024", "t = room.get(x.dtype, «1025|1024»)  #"),
    "a stale mask": Rule("ignores", "asc.adds(b, a, 1.0, 8«, is_set_mask=False|»)  #"),
    "too many repeats": Rule(
        "0 to 255",
        "asc.abs(b, a, 8, asc.number(«256|255», asc.int32), p)  #",
        start=START + "p = asc.UnaryRepeatParams(1, 1, 0, 0)\n",
    ),
    "a constant that pyasc takes for negative": Rule(
        "above 127", "asc.duplicate(b, 1, 8, «128|127», 1, 0)  #"
    ),
    "too wide a mask": Rule("has 64", "asc.abs(b, a, «65|64», 1, asc.UnaryRepeatParams())  #"),
    "too long a stride": Rule(
        "blocks of 32 bytes, from 0 to 255", "p = asc.UnaryRepeatParams(1, 1, «256|255», 8)  #"
    ),
    "too long a row": Rule(
        "blocks of 32 bytes, from 0 to 65,535",
        "asc.data_copy(a, gx, asc.DataCopyParams(1, «65536|2», 0, 0))  #",
    ),
    "a padded copy on the 310P": Rule(
        "has no data_copy_pad",
        "«asc.data_copy_pad(gz, a, asc.DataCopyExtParams(1, 32))|asc.data_copy(gz, a, 8)»  #",
        chip="ascend310p",
    ),
    "the hardware barrier on the 310P": Rule(
        "gm_workspace", "«asc.sync_all()|pass»  #", chip="ascend310p"
    ),
}
INNOCENT = {
    "a copy straight after a sum": "asc.reduce_sum(c, a, b, 8)\n"
    "asc.data_copy_pad(gz, c, asc.DataCopyExtParams(1, 4))",
    "V writes between a copy's rows": "asc.data_copy_pad(gz, a, asc.DataCopyExtParams(2, 4))\n"
    "asc.whole_reduce_sum(a[4:], b, 8, 1, 1, 1, 8)",
    "the scalar unit waits by itself": "asc.data_copy(a, gx, 8)\na.set_value(1, a.get_value(0))",
    "V keeps its own order": "asc.adds(b, a, 1, 64)\nasc.mul(a, b, b, 64)",
    "a shift towards the start by whole repeats": "asc.adds(a, a[64:], 0, 192)",
}


@pytest.mark.parametrize("rule", FAULTS.values(), ids=FAULTS)
def test_a_fault_has_its_line_and_a_picture(rule):
    trace = rule.trace(mended=False)
    (fault,) = trace.faults
    assert (fault.kind, fault.line) == (rule.kind, line_of(rule.text(False), "#"))
    assert fault.sentence in " ".join(texts(trace.show()))


@pytest.mark.parametrize("rule", REFUSALS.values(), ids=REFUSALS)
def test_a_refusal_has_its_line(rule):
    with pytest.raises(ValueError, match=f"line {line_of(rule.text(False), '#')} .*{rule.kind}"):
        rule.trace(mended=False)


RIGHT = FAULTS | REFUSALS | {name: Rule("", body) for name, body in INNOCENT.items()}


@pytest.mark.parametrize("rule", RIGHT.values(), ids=RIGHT)
def test_no_false_alarm(rule):
    assert rule.trace(mended=True).faults == []


@pytest.mark.slow
def test_pyasc_makes_the_same_calls_of_each_mended_kernel():
    found = twice.differences([rule.trace(mended=True) for rule in RIGHT.values()])
    assert {name: why for name, why in zip(RIGHT, found, strict=True) if why} == {}
