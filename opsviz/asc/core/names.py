"""The parts of a core, as pyasc spells them."""

from enum import Enum


class Route(Enum):
    """From one pipe to another."""

    __hash__ = object.__hash__  # Enum's own is slow, and flags are looked up at most steps.

    def __init__(self, sender: str, receiver: str) -> None:
        self.pipes = sender, receiver


class TPosition(Route):
    """What a piece of UB is for. A queue's position says which pipe fills it and which reads it."""

    VECIN = ("MTE2", "V")
    VECOUT = ("V", "MTE3")
    VECCALC = ("V", "V")
    GM = ("", "")  # only for a Matmul's operands


class HardEvent(Route):
    """A flag from one pipe to another. S is the scalar unit."""

    MTE2_V = ("MTE2", "V")
    V_MTE2 = ("V", "MTE2")
    V_MTE3 = ("V", "MTE3")
    MTE3_V = ("MTE3", "V")
    MTE2_MTE3 = ("MTE2", "MTE3")
    MTE3_MTE2 = ("MTE3", "MTE2")
    V_V = ("V", "V")
    S_V = ("S", "V")
    V_S = ("V", "S")
    S_MTE2 = ("S", "MTE2")
    MTE2_S = ("MTE2", "S")
    S_MTE3 = ("S", "MTE3")
    MTE3_S = ("MTE3", "S")


class PipeID(Enum):
    PIPE_S = "S"
    PIPE_V = "V"
    PIPE_MTE2 = "MTE2"
    PIPE_MTE3 = "MTE3"
    PIPE_ALL = "ALL"
