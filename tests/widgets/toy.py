from opsviz import draw
from opsviz.widgets import Explorer, controls


def toy(**options):
    def view(length, mark):
        if length == 5:
            raise ValueError("<five> is unlucky")
        return draw.Picture(draw.grid([range(length)] * 2, "x"), f"{length} cells, mark {mark}")

    return Explorer(
        view,
        {"length": controls.slider("n", 4, 1, 9), "mark": controls.slider("mark", 3, 0, 3)},
        **{"limits": {"mark": lambda length: (length - 1, length + 1)}, "play": "mark", **options},
    )
