"""Runs some of a lesson's own cells, so that a test sees what the learner does."""

from opsviz.course import refresh, source


def run_cells(lesson, *ids, change=("", "")):
    """The names left by the first code cell and then these. `change` is an edit of the last."""
    (path,) = source.named([lesson])
    code = {cell.id: cell.source for cell in refresh.read(path).cells if cell.cell_type == "code"}
    *before, last = next(iter(code.values())), *(code[each] for each in ids)
    assert change[0] in last
    names = {}
    exec("\n".join([*before, last.replace(*change)]), names)
    return names


def curves(axes):
    """Each line of a chart, as x -> y."""
    return [dict(line.get_xydata().tolist()) for line in axes.lines]
