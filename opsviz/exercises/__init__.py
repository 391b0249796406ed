"""Tasks, hints, solutions, known mistakes, and the one checker."""

from opsviz.exercises.checker import EXERCISES, Exercise
from opsviz.exercises.prediction import reveal
from opsviz.exercises.result import Result

__all__ = ["EXERCISES", "Exercise", "Result", "exercise", "reveal"]


def exercise(name: str) -> Exercise:
    return EXERCISES.find(name)
