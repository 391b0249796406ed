"""What a kernel's variables hold, and what it may call.

Literals, globals and `ConstExpr` arguments are constants, which pyasc works out in Python.
Everything else is a `Value`, known only when the kernel runs.
"""

import functools
import inspect
from collections.abc import Callable
from enum import Enum
from types import GenericAlias
from typing import Any, ParamSpec, Self, TypeVar

import numpy as np

from opsviz.asc.language.dtypes import DataType
from opsviz.words import say

P = ParamSpec("P")
T = TypeVar("T")

# What may follow a dot. `modelled` adds each method.
MEMBERS = {"dtype", "sizeof", "is_float", "is_int", "cast", "ceildiv", "append", "__len__"}


class Value:
    """One object here is one value in pyasc's output, however many names it has."""

    branched = False  # whether it comes straight from a loop or an `if`

    def renewed(self, branched: bool) -> Self:
        """The same content as a new value, such as a helper's argument or a loop's result."""
        new = object.__new__(type(self))
        new.__dict__ = self.__dict__ | {"branched": branched}
        return new

    def content(self) -> object:
        return [part for name, part in vars(self).items() if name != "branched"]

    def kind(self) -> str:
        """What pyasc compiles a helper for, and what a variable keeps through a loop."""
        return type(self).__name__


class Resource(Value):
    """A thing that the core keeps, such as a queue. It can be passed on, but never copied."""

    def renewed(self, branched: bool) -> Self:
        return self


class ConstExpr:
    """As an annotation, `asc.ConstExpr[int]` makes an argument a constant."""

    def __new__(cls, value: Any) -> Any:
        return value

    def __class_getitem__(cls, kind: type) -> Any:
        return GenericAlias(cls, kind)


def is_constant(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return all(map(is_constant, value))
    return value is None or isinstance(value, int | float | str | Enum | DataType)


def kind_of(value: Any) -> str:
    return value.kind() if isinstance(value, Value) else repr(value)


def from_numpy(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def modelled(function: Callable[P, T]) -> Callable[P, T]:
    """Marks a call of pyasc. Its other forms are refused with the form that is modelled."""
    if "." in function.__qualname__ and function.__name__ != "__init__":
        MEMBERS.add(function.__name__)

    @functools.wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return function(*args, **kwargs)
        except TypeError:
            signature = inspect.signature(function)
            try:
                signature.bind(*args, **kwargs)
            except TypeError as error:
                name = function.__qualname__.removesuffix(".__init__")
                form = ", ".join(name for name in signature.parameters if name != "self")
                raise ValueError(
                    say(
                        "this form of {name} is not modelled ({error}): write {name}({form})",
                        name=name,
                        error=error,
                        form=form,
                    )
                ) from None
            raise

    return call


def named(name: str, function: Callable[P, T]) -> Callable[P, T]:
    """Marks a call that is made from a row of a table."""
    function.__name__ = function.__qualname__ = name
    return modelled(function)


def require(name: str, value: Any, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise ValueError(
            say(
                "{name} must be an asc.{kind_name}, got {type_name}",
                name=name,
                kind_name=kind.__name__,
                type_name=type(value).__name__,
            )
        )
    return value
