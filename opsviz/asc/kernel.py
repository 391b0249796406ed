"""`@asc.jit`: a function that is launched as a kernel, or called by one as a helper."""

import contextlib
import functools
from collections.abc import Callable, Generator, Iterator, Mapping
from types import FunctionType
from typing import Any

from opsviz import arguments
from opsviz.asc.calls import passing
from opsviz.asc.calls.matmul import register_matmul
from opsviz.asc.core.launch import run_cores
from opsviz.asc.core.memory import MAX_OPERAND_BYTES, note_held
from opsviz.asc.core.state import Core, Launch, learners_line, running
from opsviz.asc.hooks import Hooks
from opsviz.asc.language.core.struct import Struct
from opsviz.asc.language.function import Function
from opsviz.asc.language.source import Refused, refuse
from opsviz.asc.language.values import kind_of
from opsviz.asc.porting.script import Launched
from opsviz.asc.runtime.config import Chosen
from opsviz.asc.trace import Trace
from opsviz.chip import Chip, read_chip
from opsviz.words import say

MAX_BLOCKS = 65_535
# pyasc's options for compiling. It keeps their names for itself.
OPTIONS = {
    "always_compile",
    "debug",
    "opt_level",
    "kernel_type",
    "verify_sync",
    "strip_loc",
    "matmul_cube_only",
}
RESERVED = {*OPTIONS, "core_num", "stream", "auto_sync", "insert_sync", "run_passes"}


def jit(fn: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Mark a kernel, or a helper that a kernel calls. Refuses what pyasc would refuse."""
    for option in options.keys() - OPTIONS:
        raise Refused(say("the option {option} is not modelled", option=option))
    return functools.partial(Kernel, options=options) if fn is None else Kernel(fn, options)


class Kernel(Function):
    def __init__(self, fn: Callable[..., Any], options: dict[str, Any]) -> None:
        if not isinstance(fn, FunctionType) or fn.__name__ == "<lambda>":
            raise Refused(
                say("asc.jit needs a function made with def, got {fn}", fn=arguments.brief(fn))
            )
        functools.update_wrapper(self, fn)
        super().__init__(fn)
        self.options = options
        for name in sorted(RESERVED.intersection(self.signature.parameters)):
            reason = say("pyasc does not accept an argument named {name}: rename it.", name=name)
            refuse(self.source, self.source.first, reason)

    def __repr__(self) -> str:
        return f"<asc.jit {self.source.name}({', '.join(self.signature.parameters)})>"

    def __getitem__(self, cores: Any) -> Callable[..., None]:
        """`kernel[cores](...)` runs it on an ascend910b, and raises at the first fault."""
        if isinstance(cores, tuple) and len(cores) in (1, 2):  # pyasc's second item is a stream.
            cores = cores[0]

        def launch(*args: Any, **kwargs: Any) -> None:
            self.run(args, kwargs, cores, Chosen.chip, raises=True)

        return launch

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """A call from a kernel."""
        core, name = running.get(None), self.source.name
        if core is None:
            raise Refused(
                say("launch a kernel with its number of cores: {name}[1](...)", name=name)
            )
        if self in core.calling:
            raise ValueError(
                say("pyasc does not accept {name} calling itself; write a loop", name=name)
            )
        core.launch.count(1)
        values = {
            name: value if name in self.constants else passing.from_kernel(name, value)
            for name, value in self._bind(args, kwargs, defaults=True).items()
        }
        self._specialise(core.launch, values)
        core.calling[self] = learners_line()
        return self._help(core, values)

    def _help(self, core: Core, values: dict[str, Any]) -> Generator[None, None, Any]:
        result = yield from core.launch.functions[self](*values.values())
        del core.calling[self]
        if isinstance(result, tuple | list):
            parts = [passing.from_kernel("return", part) for part in result]
            return parts[0] if len(parts) == 1 else parts
        return result if result is None else passing.from_kernel("return", result)

    def run(
        self,
        args: tuple,
        kwargs: Mapping[str, Any],
        cores: Any,
        chip: Chip | str,
        raises: bool,
        as_before: Mapping[Any, Mapping[str, Any]] | None = None,
        watched: bool = False,
    ) -> Trace:
        if running.get(None) is not None:
            raise ValueError(
                say("a kernel cannot launch another: call {name}(...)", name=self.source.name)
            )
        options = self.options | {name: kwargs[name] for name in OPTIONS.intersection(kwargs)}
        try:
            cores, chip = arguments.whole("cores", cores, 1, MAX_BLOCKS), read_chip(chip)
            arguments.whole(say("the chip's vector_cores"), chip.vector_cores, 1)
            arguments.whole(say("the chip's ub_bytes"), chip.ub_bytes, 1, MAX_OPERAND_BYTES)
            given = self._bind(args, {n: v for n, v in kwargs.items() if n not in OPTIONS}, False)
            values, arrays = passing.from_python(given, self.constants)
        except ValueError as error:
            raise Refused(str(error)) from None
        before = {n: passing.snapshot(v, arrays.get(n)) for n, v in given.items()}
        launch = Launch(chip, cores, raises, options, "vector", note_held if watched else None)
        hooks = Hooks(launch)
        launch.functions, reached = self.link(hooks.names(), as_before)
        if any(one is register_matmul for one in reached):
            _use_the_cube(launch)

        def body() -> Iterator[None]:
            own = (v.on_a_core() if isinstance(v, Struct) else v for v in values.values())
            if (yield from launch.functions[self](*own)) is not None:
                raise ValueError(
                    say("pyasc does not accept a kernel that returns a value; write it to an array")
                )

        logs = run_cores(launch, body)
        faults, truncations = list(launch.faults.values()), list(hooks.truncations.values())
        names = {one: function.__globals__ for one, function in launch.functions.items()}

        def again(others: dict[str, Any], watched: bool = False) -> Trace:
            with contextlib.redirect_stdout(None):
                return self.run((), others | options, cores, chip, False, names, watched)

        launched = Launched(names, before, options, cores)
        return Trace(
            self.source.name, chip, arrays, logs, faults, truncations, launch.kind, launched, again
        )

    def _bind(self, args: tuple, kwargs: Mapping[str, Any], defaults: bool) -> dict[str, Any]:
        """The arguments by name, with the constants among them checked."""
        names = self.signature.parameters
        if not kwargs and len(args) == len(names):
            values = dict(zip(names, args, strict=True))
        else:
            try:
                given = self.signature.bind(*args, **kwargs)
            except TypeError as error:
                raise ValueError(
                    say(
                        "{name} takes ({listed}): {error}",
                        name=self.source.name,
                        listed=", ".join(names),
                        error=error,
                    )
                ) from None
            for name in () if defaults else sorted(names.keys() - given.arguments.keys()):
                raise ValueError(
                    say("pyasc ignores default values at a launch: pass {name}", name=name)
                )
            given.apply_defaults()
            values = given.arguments
        for name in self.constants.keys() & values.keys():
            values[name] = passing.constant(name, values[name], self.constants[name])
        return values

    def _specialise(self, launch: Launch, values: Mapping[str, Any]) -> None:
        """pyasc compiles a helper for its first call, and reuses that for every other."""
        helper, kinds = self.source.name, {name: kind_of(value) for name, value in values.items()}
        first, first_kinds = launch.specialised.setdefault(helper, (self.source.lines, kinds))
        if first != self.source.lines:
            raise ValueError(
                say(
                    "pyasc compiles {helper} once, by name, but two helpers have that name",
                    helper=helper,
                )
            )
        for name in (name for name in kinds if first_kinds[name] != kinds[name]):
            raise ValueError(
                say(
                    "pyasc compiles {helper} once, by name, and there {name} is {first}, "
                    "not {now}: write a second helper with its own name, or pass a number as a "
                    "plain int",
                    helper=helper,
                    name=name,
                    first=first_kinds[name],
                    now=kinds[name],
                )
            )


def _use_the_cube(launch: Launch) -> None:
    """pyasc makes a kernel that registers a Matmul a mixed one, unless it is told otherwise."""
    if launch.family == "310P" or not launch.chip.cube_cores:
        raise Refused(say("the cube is modelled only on a chip that has separate cube cores"))
    if "kernel_type" in launch.options:
        raise Refused(say("a kernel with a Matmul needs its cube cores: leave out kernel_type"))
    launch.kind = "cube" if launch.options.get("matmul_cube_only") else "mixed"
    launch.cores *= 2 if launch.kind == "mixed" else 1
