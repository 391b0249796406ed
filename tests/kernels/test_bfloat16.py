"""bfloat16 works in a process that has not imported ml_dtypes itself."""

import subprocess
import sys

CODE = """
from opsviz import kernels, tiling
plan = tiling.avg_pool_grad((1, 2, 2, 1), 2, 2, dtype="bfloat16")
print(kernels.traffic(plan).total_bytes, kernels.run(plan, [[[[4.0]]]]).dtype)
"""


def test_a_plan_is_counted_and_run():
    total, dtype = subprocess.check_output([sys.executable, "-c", CODE], text=True).split()
    assert (int(total) >= 10, dtype) == (True, "bfloat16")
