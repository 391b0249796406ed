"""A tiler for the cube, in pyasc's spelling. It gives a valid tiling by a short rule of our own.

CANN's tiler may choose another, so a kernel must take its sizes from the tiling.
"""

from enum import Enum
from typing import Any

from opsviz import arguments
from opsviz.asc.calls.cube_tiling import L0_BYTES, L0C_BYTES, SIDE, TCubeTiling, check_tiling
from opsviz.asc.runtime.config import Chosen
from opsviz.chip import Chip
from opsviz.tiling.splits import ceil_div, round_up
from opsviz.words import say

TPosition = Enum("TPosition", ["GM", "VECIN", "VECOUT", "VECCALC"])
CubeFormat = Enum("CubeFormat", ["ND"])
DataType = Enum("DataType", {"DT_FLOAT16": 2, "DT_FLOAT": 4})  # each value is its bytes
MatrixTraverse = Enum("MatrixTraverse", ["NOSET", "FIRSTM", "FIRSTN"])
BEST_BASE = (128, 256)  # the tile of C that the manual recommends


def get_ascendc_platform() -> Chip:
    return Chosen.chip


class MultiCoreMatmulTiling:
    """Each `set_` call returns 0, and so does `get_tiling`. What cannot be tiled is refused."""

    def __init__(self, platform: Chip) -> None:
        self.cores, self.size, self.bias = platform.vector_cores, 2, False
        self.shape: tuple[int, ...] = ()
        self.whole: tuple[int, ...] = ()
        self.fixed: tuple[int, ...] = (-1, -1)
        self.n_first = False

    def set_a_type(
        self, pos: TPosition, type: CubeFormat, data_type: DataType, is_trans: bool = False
    ) -> int:
        self.size = DataType(data_type).value
        return 0

    def set_b_type(
        self, pos: TPosition, type: CubeFormat, data_type: DataType, is_trans: bool = False
    ) -> int:
        return self.set_a_type(pos, type, data_type)

    def set_c_type(self, pos: TPosition, type: CubeFormat, data_type: DataType) -> int:
        """Our rule does not depend on it."""
        return 0

    set_bias_type = set_c_type

    def set_buffer_space(
        self, l1_size: int = -1, l0_c_size: int = -1, ub_size: int = -1, bt_size: int = -1
    ) -> int:
        if (l1_size, l0_c_size) != (-1, -1):
            raise ValueError(say("only the whole of L1 and L0C is modelled: give -1"))
        return 0

    def enable_bias(self, is_bias_in: bool = False) -> int:
        self.bias = bool(is_bias_in)
        return 0

    def set_dim(self, dim: int) -> int:
        self.cores = arguments.whole("dim", dim, 1, 4096)
        return 0

    def set_shape(self, m: int, n: int, k: int) -> int:
        self.shape = arguments.wholes(say("the shape (m, n, k)"), (m, n, k), least=1)
        return 0

    def set_org_shape(self, org_m_in: int, org_n_in: int, org_k_in: int) -> int:
        self.whole = arguments.wholes(
            say("the shape (m, n, k)"), (org_m_in, org_n_in, org_k_in), least=1
        )
        return 0

    def set_fix_split(self, base_m_in: int = -1, base_n_in: int = -1, base_k_in: int = -1) -> int:
        self.fixed = tuple(
            arguments.whole(say("a base tile's side"), side, -1) for side in (base_m_in, base_n_in)
        )
        if any(side != -1 and (side < 1 or side % SIDE) for side in self.fixed):
            raise ValueError(
                say(
                    "a base tile's side is -1, or a multiple of {side}; got {fixed}",
                    side=SIDE,
                    fixed=self.fixed,
                )
            )
        return 0

    def set_traverse(self, traverse: MatrixTraverse) -> int:
        self.n_first = traverse is MatrixTraverse.FIRSTN
        return 0

    def get_tiling(self, tiling: TCubeTiling) -> int:
        if not (self.shape or self.whole):
            raise ValueError(say("give the tiler its shape first, with set_shape(m, n, k)"))
        (m, n, k), (whole_m, whole_n, whole_k) = self.shape or self.whole, self.whole or self.shape
        if m > whole_m or n > whole_n or k > whole_k:
            raise ValueError(
                say(
                    "the shape {shape} must fit in set_org_shape's {whole}",
                    shape=self.shape,
                    whole=self.whole,
                )
            )
        single_m, single_n = self._share(m, n)
        beside = max(L0C_BYTES // 4 // max(*self.fixed, SIDE) // SIDE, 1) * SIDE
        most = (min(side, beside) for side in BEST_BASE)  # A long fixed side leaves less room.
        base_m, base_n = map(_base, (single_m, single_n), self.fixed, most)
        if 4 * base_m * base_n > L0C_BYTES:
            raise ValueError(
                say(
                    "a tile of {base_m}×{base_n} sums passes L0C's {l0c_bytes:,} bytes",
                    base_m=base_m,
                    base_n=base_n,
                    l0c_bytes=L0C_BYTES,
                )
            )
        # Two slices of K, so that one can be loaded while the other is multiplied.
        room = L0_BYTES // 2 // (max(base_m, base_n) * self.size) // SIDE * SIDE
        numbers: dict[str, Any] = {
            "used_core_num": ceil_div(m, single_m) * ceil_div(n, single_n),
            "m": whole_m,
            "n": whole_n,
            "k_a": whole_k,
            "k_b": whole_k,
            "single_core_m": single_m,
            "single_core_n": single_n,
            "single_core_k": k,
            "base_m": base_m,
            "base_n": base_n,
            "base_k": min(round_up(k, SIDE), max(room, SIDE)),
            **dict.fromkeys(("step_m", "step_n", "step_k_a", "step_k_b", "db_l0c"), 1),
            **dict.fromkeys(("depth_a1", "depth_b1"), 2),
            **dict.fromkeys(("db_l0a", "db_l0b"), 2 if room else 1),
            "is_bias": int(self.bias),
            "iterate_order": int(self.n_first),
        }
        check_tiling(numbers, self.size)
        for name, value in numbers.items():
            setattr(tiling, name, value)
        return 0

    def _share(self, m: int, n: int) -> tuple[int, int]:
        """Of all grids of cores, the one with the smallest share of C, and then the squarest."""
        unit_m, unit_n = (SIDE if side == -1 else side for side in self.fixed)
        shares = (
            (round_up(ceil_div(m, down), unit_m), round_up(ceil_div(n, self.cores // down), unit_n))
            for down in range(1, self.cores + 1)
        )
        rows, columns = min(shares, key=lambda share: (share[0] * share[1], sum(share)))
        return min(rows, m), min(columns, n)


def _base(single: int, fixed: int, most: int) -> int:
    """As few tiles as can be, all about equal."""
    return round_up(ceil_div(single, ceil_div(single, most)), SIDE) if fixed == -1 else fixed
