"""Tiling data: named numbers that the host fills in, and of which each core gets a copy."""

import copy
from typing import Any, ClassVar, Self

from opsviz.asc.language.dtypes import DataType, float16
from opsviz.asc.language.scalars import Scalar, number
from opsviz.asc.language.values import MEMBERS, Resource, from_numpy, require
from opsviz.words import say


class Field:
    def __init__(self, dtype: DataType, default: Any = None, name: str | None = None) -> None:
        if require("dtype", dtype, DataType) == float16:
            raise ValueError(say("pyasc has no field of float16: use float32"))
        self.dtype, self.default = dtype, default

    def checked(self, name: str, value: Any) -> Any:
        value = from_numpy(value)
        if not isinstance(value, int | float) or not (
            self.dtype.is_float() or Scalar(value, self.dtype).value == value
        ):
            raise ValueError(
                say(
                    "the field {name} holds one {dtype}, got {value!r}",
                    name=name,
                    dtype=self.dtype,
                    value=value,
                )
            )
        return value if self.dtype.is_float() else int(value)


class StructField:
    def __init__(
        self, struct_cls: type["Struct"], default: Any = None, name: str | None = None
    ) -> None:
        self.struct_cls, self.default = struct_cls, default or struct_cls()

    def checked(self, name: str, value: Any) -> Any:
        return copy.deepcopy(require(name, value, self.struct_cls))


class Struct(Resource):
    """Subclass it, with a `Field` or a `StructField` for each part."""

    struct_fields: ClassVar[dict[str, Field | StructField]] = {}
    _values: dict[str, Any]
    _read: set[str] | None  # None on the host

    def __init_subclass__(cls, pack: int = 8) -> None:
        fields = {n: f for n, f in vars(cls).items() if isinstance(f, Field | StructField)}
        cls.struct_fields = fields
        MEMBERS.update(fields)
        for name in fields:
            delattr(cls, name)

    def __init__(self, **fields: Any) -> None:
        in_kernel = any(isinstance(value, Scalar) for value in fields.values())
        vars(self).update(_values={}, _read=set() if in_kernel else None)
        defaults = {name: field.default for name, field in self.struct_fields.items()}
        for name, value in (defaults | fields).items():
            setattr(self, name, value)

    def __repr__(self) -> str:
        values = ", ".join(f"{name}={value!r}" for name, value in self._values.items())
        return f"{type(self).__name__}({values})"

    def __getattr__(self, name: str) -> Any:
        if name not in self.struct_fields:
            raise AttributeError(
                say("{name} has no field {field}", name=type(self).__name__, field=name)
            )
        if self._read is None or isinstance(field := self.struct_fields[name], StructField):
            return self._values[name]
        self._read.add(name)
        return Scalar(self._values[name], field.dtype)

    def __setattr__(self, name: str, value: Any) -> None:
        if not (field := self.struct_fields.get(name)):
            raise ValueError(
                say("{name} has no field {field}", name=type(self).__name__, field=name)
            )
        if self._read is not None and isinstance(field, Field):
            if name in self._read:
                raise ValueError(
                    say("pyasc may keep the {name} that it has read: use a variable", name=name)
                )
            value = number(value, field.dtype).value
        self._values[name] = field.checked(name, value)

    def numbers(self) -> dict[str, Any]:
        return dict(self._values)

    def on_a_core(self) -> Self:
        own = object.__new__(type(self))
        values = {n: v.on_a_core() if isinstance(v, Struct) else v for n, v in self._values.items()}
        vars(own).update(_values=values, _read=set())
        return own
