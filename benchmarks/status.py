"""How long `opsviz status` takes for a class, from the start of the command to its end.

python -m benchmarks.status
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from opsviz.course import source

LEARNERS, RUNS, GOAL_SECONDS = 30, 5, 3


def seconds_for(folders: list[Path]) -> float:
    start = time.perf_counter()
    command = [sys.executable, "-m", "opsviz", "status", *map(str, folders)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> int:
    with tempfile.TemporaryDirectory() as room:
        folders = [Path(room) / f"learner{number}" for number in range(LEARNERS)]
        for folder in folders:
            shutil.copytree(source.NOTEBOOKS, folder)
        size = sum(path.stat().st_size for path in Path(room).rglob("*.ipynb"))
        seconds = statistics.median(seconds_for(folders) for _ in range(RUNS))
    print(f"{LEARNERS} folders, {size / 2**20:.0f} MiB: {seconds:.2f} s (goal: {GOAL_SECONDS} s)")
    return int(seconds >= GOAL_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
