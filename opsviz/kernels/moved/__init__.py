"""The bytes that upstream's kernels move, in one file an operator.

`by_job` is given the bytes in a job's boxes, and corrects them where a core moves more or less.
`by_stage` gives each core's sum of those, read and written, without walking the jobs. It is given
the first stage's loads, as Python's integers, which cannot overflow.
"""

from opsviz.kernels.moved import batch_norm, bilinear, nearest, pooling, scatter
