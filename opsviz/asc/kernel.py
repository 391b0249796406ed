"""`@asc.jit`: a function that is launched as a kernel, or called by one as a helper."""

import ast
import contextlib
import functools
import inspect
import warnings
from collections import ChainMap
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any, get_args

from opsviz import arguments
from opsviz.asc import passing, scope
from opsviz.asc.core import SOURCE, Launch, learners_line, running
from opsviz.asc.flow import Flow
from opsviz.asc.launch import counting_turns, run_cores
from opsviz.asc.memory import MAX_OPERAND_BYTES
from opsviz.asc.records import Array, Source
from opsviz.asc.rewrite import HOOKS, compiled
from opsviz.asc.sync import sync_all
from opsviz.asc.syntax import UNWISE, check_syntax, refuse, warn
from opsviz.asc.tensors import GlobalAddress
from opsviz.asc.trace import Trace
from opsviz.chip import Chip, read_chip

MAX_BLOCKS = 65_535
# pyasc's options for compiling, which change nothing here. It keeps their names for itself.
OPTIONS = {"always_compile", "debug", "opt_level", "kernel_type", "verify_sync", "strip_loc"}
RESERVED = {*OPTIONS, "core_num", "stream", "auto_sync", "insert_sync", "run_passes"}


def jit(fn: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Mark a kernel, or a helper that a kernel calls. Refuses what pyasc would refuse."""
    for option in options.keys() - OPTIONS:
        raise ValueError(scope.not_modelled(f"the option {option}"))
    return Kernel if fn is None else Kernel(fn)


class Kernel:
    def __init__(self, fn: Callable[..., Any]) -> None:
        if not isinstance(fn, FunctionType) or fn.__name__ == "<lambda>":
            raise ValueError(f"asc.jit needs a function made with def, got {arguments.brief(fn)}")
        functools.update_wrapper(self, fn)
        self.fn, self.signature, self.code = fn, inspect.signature(fn), fn.__code__
        self.constants = _constants(fn)
        self.source, tree = _read(fn)
        self.refusals: list[tuple[int, str, str]] = []
        for name in sorted(RESERVED.intersection(self.signature.parameters)):
            refuse(self.source, self.source.first, f"an argument named {name}", "rename it")
        if fn.__qualname__.split(".")[-2:-1] not in ([], ["<locals>"]):
            refuse(self.source, self.source.first, "a method", "move it out of the class")
        if any(isinstance(annotation, str) for annotation in fn.__annotations__.values()):
            warn(self.source, self.source.first, UNWISE["annotations"])
        if tree is not None:
            check_syntax(tree, self.source)
            flow = Flow(tree, self.source, self.constants)
            self.refusals = flow.refusals
            self.code = compiled(tree, flow, self.code.co_filename)
        scope.check_code(self.code, self.defined(), self.source)

    def __repr__(self) -> str:
        return f"<asc.jit {self.source.name}({', '.join(self.signature.parameters)})>"

    def __getitem__(self, cores: Any) -> Callable[..., None]:
        """`kernel[cores](...)` runs it on an ascend910b, and raises at the first fault."""
        if isinstance(cores, tuple) and len(cores) in (1, 2):  # pyasc's second item is a stream.
            cores = cores[0]

        def launch(*args: Any, **kwargs: Any) -> None:
            kwargs = {name: value for name, value in kwargs.items() if name not in OPTIONS}
            self.run(args, kwargs, cores, "ascend910b", raises=True)

        return launch

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """A call from a kernel."""
        core, name = running.get(None), self.source.name
        if core is None:
            raise ValueError(f"launch a kernel with its number of cores: {name}[1](...)")
        if self in core.calling:
            raise ValueError(f"pyasc does not accept {name} calling itself; write a loop")
        core.launch.count_step()
        values = self._bind(args, kwargs, passing.from_kernel)
        self._specialise(core.launch, values)
        core.calling[self] = learners_line()
        result = core.launch.functions[self](*values.values())
        del core.calling[self]
        if isinstance(result, tuple | list):
            return [passing.from_kernel("a result", part) for part in result]
        return result if result is None else passing.from_kernel("a result", result)

    def run(
        self, args: tuple, kwargs: Mapping[str, Any], cores: Any, chip: Chip | str, raises: bool
    ) -> Trace:
        if running.get(None) is not None:
            raise ValueError(f"a kernel cannot launch another: call {self.source.name}(...)")
        cores, chip = arguments.whole("cores", cores, 1, MAX_BLOCKS), read_chip(chip)
        arguments.whole("the chip's vector_cores", chip.vector_cores, 1)
        arguments.whole("the chip's ub_bytes", chip.ub_bytes, 1, MAX_OPERAND_BYTES)
        values = self._bind(args, kwargs, passing.from_python)
        functions, reached = self.link()
        launch = Launch(chip, cores, raises, functions)

        def body() -> None:
            if launch.functions[self](*values.values()) is not None:
                raise ValueError(
                    "pyasc does not accept a kernel that returns a value; write it to an array"
                )

        unread = any(not kernel.source.lines for kernel in launch.functions)
        has_barrier = any(one is sync_all for one in reached)
        logs = run_cores(launch, counting_turns(launch, body) if unread else body, has_barrier)
        memories = (v.view.memory for v in values.values() if isinstance(v, GlobalAddress))
        arrays = {array.name: array for array in memories if isinstance(array, Array)}
        return Trace(self.source.name, chip, arrays, logs, list(launch.faults.values()))

    def defined(self) -> Mapping[str, Any]:
        """The names around the function, as they are now."""
        enclosing = {}
        for name, cell in zip(self.fn.__code__.co_freevars, self.fn.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):
                enclosing[name] = cell.cell_contents
        return ChainMap(HOOKS, enclosing, self.fn.__globals__)

    def link(self) -> tuple[dict["Kernel", Any], list[Any]]:
        """This function and its helpers, each seeing only what it may name; and all they name."""
        functions: dict[Kernel, Any] = {}
        reached: list[Any] = [self]
        for kernel in reached:
            if isinstance(kernel, Kernel) and kernel not in functions:
                for refusal in kernel.refusals:
                    refuse(kernel.source, *refusal)
                names, more = scope.namespace(kernel.code, kernel.defined(), kernel.source)
                names[SOURCE] = kernel.source
                closure = kernel.fn.__closure__ if kernel.code.co_freevars else None
                functions[kernel] = FunctionType(kernel.code, names, closure=closure)
                reached += more
        return functions, reached

    def _bind(
        self, args: tuple, kwargs: Mapping[str, Any], convert: Callable[[str, Any], Any]
    ) -> dict[str, Any]:
        try:
            given = self.signature.bind(*args, **kwargs)
        except TypeError as error:
            names = ", ".join(self.signature.parameters)
            raise ValueError(f"{self.source.name} takes ({names}): {error}") from None
        if convert is passing.from_python:
            for name in (name for name in self.signature.parameters if name not in given.arguments):
                raise ValueError(f"pyasc ignores default values at a launch: pass {name}")
        given.apply_defaults()
        return {
            name: passing.constant(name, value, self.constants[name])
            if name in self.constants
            else convert(name, value)
            for name, value in given.arguments.items()
        }

    def _specialise(self, launch: Launch, values: Mapping[str, Any]) -> None:
        """pyasc compiles a helper for its first call, and reuses that for every other."""
        types = {"the function": f"the one on line {self.source.first}"}
        types |= {name: passing.type_of(value) for name, value in values.items()}
        first = launch.specialised.setdefault(self.source.name, types)
        for name in (name for name in types if first.get(name) != types[name]):
            raise ValueError(
                f"pyasc compiles {self.source.name} once, by name, and there {name} is "
                f"{first.get(name)}, not {types[name]}: write a second helper with its own name, "
                "or pass a number as a plain int"
            )


def _constants(fn: FunctionType) -> dict[str, type]:
    """The arguments that are annotated `asc.ConstExpr[kind]`, and their kinds."""
    return {
        name: (*get_args(annotation), object)[0]
        for name, annotation in fn.__annotations__.items()
        if "ConstExpr" in str(annotation)
    }


def _read(fn: FunctionType) -> tuple[Source, Any]:
    """The function's text and its syntax tree, if Python kept the text."""
    try:
        lines, first = inspect.getsourcelines(fn)
    except OSError:
        warnings.warn(
            f"{fn.__name__} has no source, so only some of its syntax was checked. "
            "pyasc needs it in a file or a notebook cell",
            stacklevel=4,
        )
        return Source(fn.__name__, fn.__code__.co_firstlineno, ()), None
    indented = lines[0][0].isspace()
    module = ast.parse("if True:\n" * indented + "".join(lines))
    ast.increment_lineno(module, first - 1 - indented)
    tree: Any = module.body[0]
    ours = str(fn.__module__).startswith("opsviz.")
    source = Source(fn.__name__, first, tuple(line.rstrip() for line in lines), ours)
    tree = tree.body[0] if indented else tree
    if not isinstance(tree, ast.FunctionDef):
        refuse(source, tree.lineno, "an async function", "write a plain def")
    return source, tree
