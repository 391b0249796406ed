"""The cube, through the Matmul API: C = A B + bias, one base tile of C at a time.

For each tile it reads a strip of A and a strip of B from global memory. The caller's scalar unit
hands it the work and waits for it, so the cube follows only what the scalar unit has waited for.
That is cautious: on a 910B the request also waits for earlier copies out (kfc_comm_client.h).
"""

from enum import Enum
from typing import Any

import numpy as np

from opsviz.asc.calls.cube_tiling import SIDE, TCubeTiling, check_tiling
from opsviz.asc.calls.queues import TPipe
from opsviz.asc.calls.tensors import GlobalAddress, GlobalTensor, LocalTensor, Tensor
from opsviz.asc.core.memory import ATOMICS, Data, View, read, write
from opsviz.asc.core.names import TPosition
from opsviz.asc.core.records import Touch
from opsviz.asc.core.spans import Span
from opsviz.asc.core.state import Core, current
from opsviz.asc.language.dtypes import FLOATS, DataType, float16, float32
from opsviz.asc.language.loops import Turns
from opsviz.asc.language.scalars import plain, whole
from opsviz.asc.language.values import Resource, Value, modelled, require
from opsviz.chip import SYSTEM_WORKSPACE_BYTES
from opsviz.words import say

CubeFormat = Enum("CubeFormat", ["ND"])
Tile = tuple[range, range]  # rows and columns of this core's share of C


class MatmulType(Value):
    @modelled
    def __init__(
        self, position: TPosition, format: CubeFormat, dtype: DataType, is_trans: bool = False
    ) -> None:
        require("format", format, CubeFormat)
        if dtype not in FLOATS or not isinstance(is_trans, bool):
            raise ValueError(
                say("a matrix holds float16 or float32, and is_trans is True or False")
            )
        self.position, self.dtype = require("position", position, TPosition), dtype
        self.is_trans = is_trans


class MatmulConfig(Value):
    @modelled
    def __init__(self) -> None:
        """Only the default is modelled."""


class Matmul(Resource):
    @modelled
    def __init__(
        self,
        a: MatmulType,
        b: MatmulType,
        c: MatmulType,
        bias: MatmulType | None = None,
        matmul_config: MatmulConfig | None = None,
    ) -> None:
        given = {"a": a, "b": b, "c": c, "bias": bias or c}
        self.types = {name: require(name, one, MatmulType) for name, one in given.items()}
        if any(one.position is not TPosition.GM for one in (a, b, bias or a)):
            raise ValueError(say("only operands in global memory are modelled: give TPosition.GM"))
        if a.dtype != b.dtype or (a.dtype == float32 and float16 in (c.dtype, (bias or c).dtype)):
            raise ValueError(say("A and B have one dtype, and with float32 so must C and the bias"))
        self.registered = False
        self.tiling: dict[str, int] = {}
        self.operands: dict[str, tuple[View, bool]] = {}
        self.waiting: tuple[Tile, np.ndarray] | None = None  # the tile that iterate has made

    @modelled
    def init(self, tiling: TCubeTiling) -> None:
        if not self.registered:
            raise ValueError(say("call asc.adv.register_matmul before any method of the Matmul"))
        self.tiling = numbers = require("tiling", tiling, TCubeTiling).numbers()
        check_tiling(numbers, self.types["a"].dtype.sizeof())
        self.single = [numbers[f"single_core_{side}"] for side in "mnk"]
        self.pitches = numbers["m"], numbers["n"], numbers["k_a"], numbers["k_b"], numbers["n"]

    @modelled
    def set_org_shape(
        self, org_m: Any, org_n: Any, org_ka: Any, org_kb: Any = None, org_kc: Any = None
    ) -> None:
        """The sides of the whole matrices, which say how far apart their rows lie."""
        given = (side for side in (org_m, org_n, org_ka, org_kb, org_kc) if side is not None)
        self._begin("set_org_shape", "S", *map(plain, given))
        if self.operands:  # SetOrgShape.md
            raise ValueError(
                say("call set_org_shape before set_tensor_a and set_tensor_b, or after end")
            )
        m, n, ka = (_side(say("a side"), side) for side in (org_m, org_n, org_ka))
        kb = ka if org_kb is None else _side("org_kb", org_kb)
        if org_kb is None and org_kc is not None:
            raise ValueError(say("pyasc drops an org_kc that comes alone: give org_kb too"))
        self.pitches = m, n, ka, kb, (0 if org_kc is None else whole("org_kc", org_kc, 2**24)) or n

    @modelled
    def set_single_shape(self, single_m: Any, single_n: Any, single_k: Any) -> None:
        self._begin("set_single_shape", "S", *map(plain, (single_m, single_n, single_k)))
        self.single = [_side(say("a side"), side) for side in (single_m, single_n, single_k)]

    @modelled
    def set_tail(self, tail_m: Any = -1, tail_n: Any = -1, tail_k: Any = -1) -> None:
        """As `set_single_shape`, but -1 keeps a side as it is."""
        self._begin("set_tail")
        for place, side in enumerate((tail_m, tail_n, tail_k)):
            if whole(say("a tail"), side) != -1:
                self.single[place] = _side(say("a tail"), side)

    @modelled
    def set_tensor_a(self, tensor: GlobalTensor, transpose: Any = False) -> None:
        self._set("set_tensor_a", "a", tensor, bool(transpose))

    @modelled
    def set_tensor_b(self, tensor: GlobalTensor, transpose: Any = False) -> None:
        self._set("set_tensor_b", "b", tensor, bool(transpose))

    @modelled
    def set_bias(self, tensor: GlobalTensor) -> None:
        self._set("set_bias", "bias", tensor, False)
        if not self.tiling["is_bias"]:  # SetBias.md
            raise ValueError(
                say("this tiling has no room for a bias: call the tiler's enable_bias(True)")
            )

    @modelled
    def iterate(self) -> Turns:
        """`with matmul.iterate() as count:` is a loop, which makes one tile in each turn."""
        tiles = self._tiles()

        def make(count: int) -> None:
            core = self._begin("iterate", "CUBE")
            self.waiting = tiles[count], self._product(core, tiles[count])
            _finish(core)

        return Turns(range(len(tiles)), unrolled=False, before=make)

    @modelled
    def get_tensor_c(
        self, tensor: Tensor, en_atomic: Any = 0, en_sequential_write: Any = False
    ) -> None:
        """The tile goes to its place in C, or with `en_sequential_write` to the tensor's start."""
        core, in_ub = current(), isinstance(tensor, LocalTensor)
        if in_ub:  # The library waits for V, which may be using the buffer.
            core.pipes.wait("CUBE", core.pipes.signal("V"))
        self._begin("get_tensor_c", "CUBE", view := self._result(tensor))
        if self.waiting is None:
            raise ValueError(
                say("call get_tensor_c once in each turn of `with matmul.iterate() as count`")
            )
        if in_ub and (whole("en_atomic", en_atomic) or not en_sequential_write):
            raise ValueError(
                say("a tile goes to UB only with en_sequential_write=True, and not atomically")
            )
        needed = self.tiling["base_m"] * self.tiling["base_n"] * view.dtype.sizeof()
        if in_ub and view.high - view.start < needed:  # GetTensorC.md
            raise ValueError(
                say(
                    "the tensor must have room for a whole base tile, {needed:,} bytes",
                    needed=needed,
                )
            )
        (tile, sums), self.waiting = self.waiting, None
        self._store(core, view, None if en_sequential_write else tile, sums, en_atomic)
        if in_ub:  # It travels through the library's workspace.
            core.log.bytes_written += core.step.work
            core.log.bytes_read += core.step.work
        _finish(core)

    @modelled
    def iterate_all(self, tensor: GlobalTensor, en_atomic: Any = 0) -> None:
        view = self._result(require("tensor", tensor, GlobalTensor))
        core, tiles = self._begin("iterate_all", "CUBE", view), self._tiles()
        core.launch.count(len(tiles))
        for tile in tiles:
            self._store(core, view, tile, self._product(core, tile), en_atomic)
            core.launch.count(0)
        _finish(core)

    @modelled
    def end(self) -> None:
        self._begin("end")
        self.operands, self.waiting = {}, None

    def _begin(self, call: str, pipe: str = "S", *operands: Any) -> Core:
        if not self.tiling:
            raise ValueError(
                say("give the Matmul its tiling first, in register_matmul or with init")
            )
        core = current()
        core.begin(call, pipe, 0, *operands)
        return core

    def _set(self, call: str, name: str, tensor: GlobalTensor, transpose: bool) -> None:
        view, declared = require("tensor", tensor, GlobalTensor).view, self.types[name]
        self._begin(call, "S", view, transpose)
        if view.dtype != declared.dtype:
            raise ValueError(
                say(
                    "the MatmulType of {name} says {dtype}, got {view_dtype}",
                    name=name,
                    dtype=declared.dtype,
                    view_dtype=view.dtype,
                )
            )
        if transpose and not declared.is_trans:  # SetTensorA.md
            raise ValueError(
                say("to transpose {name}, make its MatmulType with is_trans=True", name=name)
            )
        self.operands[name] = view, transpose

    def _result(self, tensor: Tensor) -> View:
        view, declared = require("tensor", tensor, Tensor).view, self.types["c"]
        in_gm = declared.position is TPosition.GM
        if view.dtype != declared.dtype or in_gm != isinstance(tensor, GlobalTensor):
            raise ValueError(
                say(
                    "the MatmulType of c says {dtype} at {name}, got a {kind}",
                    dtype=declared.dtype,
                    name=declared.position.name,
                    kind=tensor.kind(),
                )
            )
        return view

    def _tiles(self) -> list[Tile]:
        if not {"a", "b"} <= self.operands.keys():
            raise ValueError(say("call set_tensor_a and set_tensor_b before the product"))
        bases = self.tiling["base_m"], self.tiling["base_n"]
        down, across = (
            [range(at, min(at + base, side)) for at in range(0, side, base)]
            for side, base in zip(self.single, bases, strict=False)
        )
        current().launch.count(len(down) * len(across) // 64)
        if self.tiling["iterate_order"]:
            return [(rows, columns) for rows in down for columns in across]
        return [(rows, columns) for columns in across for rows in down]

    def _product(self, core: Core, tile: Tile) -> np.ndarray:
        """Sums are kept in float32. Each side is padded to whole blocks."""
        (rows, columns), depth = tile, range(self.single[2])
        m, n, ka, kb, _ = self.pitches
        (a, a_turned), (b, b_turned) = self.operands["a"], self.operands["b"]
        left = _load(core, a, depth, rows, m).T if a_turned else _load(core, a, rows, depth, ka)
        right = (
            _load(core, b, columns, depth, kb).T if b_turned else _load(core, b, depth, columns, n)
        )
        sums = left @ right
        if "bias" in self.operands:
            sums += _load(core, self.operands["bias"][0], range(1), columns, len(columns))
        squares = -(-len(rows) // SIDE) * -(-len(columns) // SIDE)
        core.log.cube_blocks += squares * -(-len(depth) // SIDE)
        core.log.cube_products += len(rows) * len(columns) * len(depth)
        deep, cycles = (8, 2) if a.dtype == float32 else (SIDE, 1)  # Cube指令理论性能汇总.md
        core.step.cycles += squares * -(-len(depth) // deep) * cycles
        return sums

    def _store(
        self, core: Core, view: View, tile: Tile | None, sums: np.ndarray, atomic: Any
    ) -> None:
        values = sums.astype(view.dtype.numpy).ravel()
        span = _box(view, *tile, self.pitches[4]) if tile else view.first(len(values))
        mode = ("write", *ATOMICS)[whole("en_atomic", atomic, len(ATOMICS))]
        core.step.work += values.nbytes
        write(core, view, span, Data(values.view(np.uint8)), mode=mode)


def _side(name: str, value: Any) -> int:
    if not 1 <= (side := whole(name, value)) <= 2**24:
        raise ValueError(
            say(
                "{name} counts elements, from 1 to {most:,}; got {side:,}",
                name=name,
                most=2**24,
                side=side,
            )
        )
    return side


def _box(view: View, rows: range, columns: range, pitch: int) -> Span:
    if len(rows) > 1 and columns.stop > pitch:
        raise ValueError(
            say(
                "this product reaches {stop:,} columns into a matrix whose rows have only "
                "{pitch:,}: give a tail its own size with set_single_shape, and check "
                "set_org_shape",
                stop=columns.stop,
                pitch=pitch,
            )
        )
    size, start = view.dtype.sizeof(), view.moved(rows[0] * pitch + columns[0]).start
    return Span.rows(start, len(columns) * size, len(rows), (pitch - len(columns)) * size)


def _load(core: Core, view: View, rows: range, columns: range, pitch: int) -> np.ndarray:
    data = read(core, view, _box(view, rows, columns, pitch)).bytes
    core.step.work += len(data)
    return data.view(view.dtype.numpy).astype(np.float32).reshape(len(rows), len(columns))


def _finish(core: Core) -> None:
    core.pipes.wait("S", core.pipes.finish(core.step))


@modelled
def register_matmul(
    pipe: TPipe, workspace: GlobalAddress, matmul: Matmul, tiling: TCubeTiling | None = None
) -> None:
    """In a mixed launch, the cores talk through the first 16 MiB of `workspace`."""
    core, view = current(), require("workspace", workspace, GlobalAddress).view
    require("pipe", pipe, TPipe)
    if core.has_matmul:
        raise ValueError(
            say("pyasc registers one Matmul in a kernel: use it again, with set_org_shape")
        )
    core.begin("register_matmul", "CUBE")
    core.has_matmul = require("matmul", matmul, Matmul).registered = True
    if core.launch.kind == "mixed":
        if view.high - view.start < SYSTEM_WORKSPACE_BYTES:
            raise ValueError(
                say(
                    "the library needs a workspace of {needed:,} bytes, and {name} has {room:,}",
                    needed=SYSTEM_WORKSPACE_BYTES,
                    name=view.memory.name,
                    room=view.high - view.start,
                )
            )
        kept = view.access("library", Span.rows(view.start, SYSTEM_WORKSPACE_BYTES))
        core.launch.touches.append(Touch(core.step, kept))
    if tiling is not None:
        matmul.init(tiling)
