"""Tasks, hints, solutions, known mistakes, and the one checker."""

from opsviz.catalogue import import_modules
from opsviz.exercises.checker import EXERCISES, Exercise
from opsviz.exercises.result import Result

__all__ = ["EXERCISES", "Exercise", "Result", "exercise"]

import_modules(__name__, __path__)


def exercise(name: str) -> Exercise:
    return EXERCISES.find(name)
