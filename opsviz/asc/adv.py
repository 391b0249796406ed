"""Of pyasc's high-level calls, the cube's."""

from opsviz.asc.calls.cube_tiling import TCubeTiling
from opsviz.asc.calls.matmul import Matmul, MatmulConfig, MatmulType, register_matmul
from opsviz.asc.language import scope as _scope

__all__ = ["Matmul", "MatmulConfig", "MatmulType", "TCubeTiling", "register_matmul"]


def __getattr__(name: str) -> None:
    raise AttributeError(_scope.not_modelled(f"asc.adv.{name}", __all__))
