"""A frozen dataclass whose `__post_init__` may tidy its fields and work out more attributes."""

import functools
from dataclasses import FrozenInstanceError, dataclass
from typing import Any, TypeVar, dataclass_transform

Class = TypeVar("Class", bound=Any)


@dataclass_transform()
def frozen(cls: Class) -> Class:
    build = dataclass(unsafe_hash=True)(cls).__init__

    @functools.wraps(build)
    def build_and_freeze(self: Any, *values: Any, **named: Any) -> None:
        build(self, *values, **named)
        self._frozen = True

    def assign(self: Any, name: str, value: Any) -> None:
        if "_frozen" in vars(self):
            raise FrozenInstanceError(f"cannot assign to {name!r}")
        vars(self)[name] = value

    cls.__init__, cls.__setattr__ = build_and_freeze, assign
    return cls
