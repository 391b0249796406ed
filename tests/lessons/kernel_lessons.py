"""What the tests of lessons 19 to 21 share: the kernels that a notebook's cells define."""

import ast
import inspect
import re
from copy import deepcopy

from opsviz.asc.kernel import Kernel
from opsviz.course import refresh, source
from opsviz.exercises import exercise
from opsviz.exercises.attempt import has_gap
from opsviz.exercises.kernel_puzzle import LAUNCH, launch
from opsviz.exercises.slips import edited
from tests.asc.samples import build
from tests.reading import main_cells

CHECK = re.compile(r'exercise\("(\w+)"\)\.check\((\w+)\)')


class KernelLesson:
    def __init__(self, name):
        notebook = refresh.read(source.NOTEBOOKS / f"{name}.ipynb")
        self.kernels = {}
        for cell in notebook.cells:
            for node in ast.parse(cell.source).body if cell.cell_type == "code" else ():
                if isinstance(node, ast.FunctionDef) and node.decorator_list:
                    lines = cell.source.splitlines(keepends=True)
                    text = "".join(lines[node.decorator_list[0].lineno - 1 : node.end_lineno])
                    helpers = {key: one for key, one in self.kernels.items() if key != node.name}
                    self.kernels[node.name] = build(f"{text}\n", node.name, **helpers)
        self.puzzles = dict(CHECK.findall("\n".join(cell.source for cell in notebook.cells)))
        self.main_path = dict(CHECK.findall("\n".join(c.source for c in main_cells(notebook))))

    def handed_out(self, puzzle):
        return self.kernels[self.puzzles[puzzle]]

    def fault_met(self, puzzle):
        """The kind of fault that the untouched cell names and draws."""
        result = exercise(puzzle).check(self.handed_out(puzzle))
        assert result.status == "not attempted yet"
        kind = re.search(r"Fault `(\w+)`", result.sentence)
        assert not kind or kind[1] in result.picture.svg
        return kind and kind[1]

    def shows(self, helper):
        """Whether a cell defines the helper that the solutions use, but for its return type."""
        own, shown = (
            ast.parse(inspect.getsource(one)).body[0]
            for one in (helper, self.kernels[helper.__name__])
        )
        own.returns = None
        return isinstance(helper, Kernel) and ast.dump(own) == ast.dump(shown)

    def starters(self):
        """Each kernel that is handed out whole, with its puzzle's first arguments."""
        return [
            (self.handed_out(name), *(v for key, v in cases(name)[0].items() if key not in LAUNCH))
            for name in self.puzzles
            if not has_gap(self.handed_out(name))
        ]


def cases(puzzle):
    """A copy, as a launch writes into its arrays."""
    return deepcopy(exercise(puzzle)._cases)


def solved(puzzle, case=-1):
    """The solution's trace on one of its cases."""
    return launch(exercise(puzzle).reference, cases(puzzle)[case]).trace


def checked(puzzle, *edits):
    """The verdict on the solution after some edits (old, new, old, new...)."""
    return exercise(puzzle).check(edited(exercise(puzzle).reference, *edits))


def because(reason, *lines):
    return dict.fromkeys(lines, reason)
