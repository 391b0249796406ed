"""An estimate of a launch's time on the 910B family. We ran nothing on an NPU.

The constants come from figures that Huawei publishes; docs/kernels.md has each source, and the
errors against Huawei's measurements. L2, bank conflicts and scalar arithmetic are left out.
"""

import math
from typing import NamedTuple

from opsviz.asc.core.records import PIPES, Array, Log, Step
from opsviz.asc.core.schedule import Cost, Tariff, Timeline, schedule
from opsviz.words import say

CYCLES_A_MICROSECOND = 1850  # the clock: 1.85 GHz
CALL_MICROSECONDS = 0.007  # to issue any call, and for a pipe to begin one
COPY_DELAY_MICROSECONDS = 0.07  # from a copy's last byte to the flag that tells of it
CORE_BYTES_A_MICROSECOND = 50_000  # one pipe's copies: 50 GB/s
SHARED_BYTES_A_MICROSECOND = 1_600_000  # all cores' copies, in and out: 1.6 TB/s
LEAST_ROW_BYTES = 128  # A copy moves each row in pieces of this size.
LAUNCH_MICROSECONDS_A_CORE = 20 / 48
FAMILY = "910B"


class Limit(NamedTuple):
    """`kind` is launch, bandwidth, scalar, idle_cores, pipe or waiting."""

    kind: str
    sentence: str


def cost(step: Step) -> Cost:
    if not step.work:
        return Cost(CALL_MICROSECONDS if step.pipe == "S" else 0)
    moved = sum(
        len(access.span.starts) * -(-access.span.length // LEAST_ROW_BYTES) * LEAST_ROW_BYTES
        for access in step.accesses
        if isinstance(access.memory, Array) or step.pipe == "CUBE"
    )
    busy = max(step.cycles / CYCLES_A_MICROSECOND, moved / CORE_BYTES_A_MICROSECOND)
    delay = COPY_DELAY_MICROSECONDS if moved else 0
    return Cost(CALL_MICROSECONDS + busy, delay, moved / SHARED_BYTES_A_MICROSECOND)


class Estimate:
    def __init__(self, logs: list[Log], chip_cores: int, kind: str) -> None:
        """`chip_cores` counts those of the launch's kind."""
        self.logs, self.chip_cores = logs, chip_cores
        tariff = Tariff(cost, CALL_MICROSECONDS, 2 if kind == "mixed" else 1)
        # Blocks beyond the chip's cores wait for a later wave.
        waves = [logs[at : at + chip_cores] for at in range(0, len(logs), chip_cores)]
        timelines = [schedule(wave, tariff) for wave in waves]
        self.timelines: list[Timeline] = [one for wave in timelines for one in wave]
        self.ends = [max(one.stops, default=0) for one in self.timelines]
        self.work = sum(
            max(self.ends[at : at + chip_cores]) for at in range(0, len(logs), chip_cores)
        )
        self.launch = LAUNCH_MICROSECONDS_A_CORE * min(len(logs), chip_cores)
        self.slowest = self.ends.index(max(self.ends))

    @property
    def gm_busy(self) -> float:
        """The share of the time after the launch in which the shared bandwidth is in use."""
        return sum(cost(step).shared for log in self.logs for step in log.steps) / self.work

    def limit(self) -> Limit:
        total, work = self.launch + self.work, self.work
        if self.launch >= work:
            share = self.launch / total
            return Limit(
                "launch",
                say(
                    "The launch limits it: starting the cores is {share:.0%} of the time.",
                    share=share,
                ),
            )
        if (shared := self.gm_busy) > 0.8:
            sentence = say(
                "The shared bandwidth limits it: GM is busy {shared:.0%} of the time.",
                shared=shared,
            )
            return Limit("bandwidth", sentence)
        own = self._within_a_core()
        effort = sum(self.ends)
        best = min(self.chip_cores, max(1, round(math.sqrt(effort / LAUNCH_MICROSECONDS_A_CORE))))
        spread = max(effort / best, shared * work) + best * LAUNCH_MICROSECONDS_A_CORE
        if own.kind == "scalar" or spread > 0.6 * total:
            return own
        busy = effort / work
        sentence = say(
            "Idle cores limit it: on average {busy:.1f} of {chip_cores} are at work.",
            busy=busy,
            chip_cores=self.chip_cores,
        )
        return Limit("idle_cores", f"{sentence} {own.sentence}")

    def _within_a_core(self) -> Limit:
        steps, end = self.logs[self.slowest].steps, self.ends[self.slowest]
        if (scalar := len(steps) * CALL_MICROSECONDS / end) > 0.6:
            calls = len(steps)
            return Limit(
                "scalar",
                say(
                    "The scalar unit limits a core: {calls:,} calls take {scalar:.0%} of the time.",
                    calls=calls,
                    scalar=scalar,
                ),
            )
        shares = {p: sum(cost(step).busy for step in steps if step.pipe == p) / end for p in PIPES}
        pipe = max(shares, key=shares.__getitem__)
        share = shares[pipe]
        if share > 0.75:
            return Limit(
                "pipe",
                say(
                    "{pipe} limits a core: it is busy {share:.0%} of the time.",
                    pipe=pipe,
                    share=share,
                ),
            )
        return Limit(
            "waiting",
            say(
                "Waiting limits a core: even {pipe} is busy only {share:.0%} of the time.",
                pipe=pipe,
                share=share,
            ),
        )
