"""Runs the kernels that are not yet written as `Stage` classes."""

from typing import Any

import numpy as np

from opsviz.kernels import model


class Stage(model.Stage):
    def __init__(self, name: str, counted: str, *functions: Any, atomic: bool = False) -> None:
        self.name, self.counted, self.atomic = name, counted, atomic
        self.boxes, self._loads, self.in_place = functions

    def tiles(self, core: int) -> Any:
        return self.boxes(core)

    def copy_in(self, tile: Any) -> Any:
        return tile[0]

    def copy_out(self, tile: Any) -> Any:
        return tile[1]

    def loads(self) -> np.ndarray:
        return self._loads()

    def traffic(self) -> Any:
        raise NotImplementedError


class Program(model.Program):
    def __init__(self, views: Any, stages: Any, steps: int, load: Any, result: Any) -> None:
        self.tensors = {name: model.Tensor(view, 4, "input") for name, view in views.items()}
        self.stages, self.load, self._result = stages, load, result

    def result(self, memory: model.Tensors) -> Any:
        return self._result(memory)
