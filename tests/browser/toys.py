"""A notebook of small explorers, for tests of what all explorers share."""

import nbformat

SET_UP = """
import ipywidgets
from opsviz import draw
from opsviz.widgets import Explorer, controls

def view(**values):
    return draw.Picture(draw.grid(range(4), "x"), " ".join(map(str, values.values())))

def dense(x):
    figure = draw.Figure(100, 40)
    for place in range(8):
        figure.spot(("mark", place), (6 * place, 0, 14, 14))
    return draw.Picture(figure, str(x))
"""
EXPLORERS = {
    "main": """Explorer(view, {
        "length": controls.slider("length", 4, 1, 60),
        "step": controls.slider("step", 2, 0, 3),
        "width": controls.slider("width", 96, 8, 208, 8),
        "images": controls.scale("images", 130, (1, 64, 65, 130)),
        "mode": controls.choice("mode", "a", "ab"),
        "menu": controls.choice("menu", "p", "pqrst"),
    }, limits={"step": lambda length: (0, length - 1)}, play="step")""",
    "dense": 'Explorer(dense, {"x": controls.slider("x", 0, 0, 7)}, picks={"mark": "x"})',
    "others": """Explorer(view, {
        "text": ipywidgets.IntText(3),
        "bounded": ipywidgets.BoundedIntText(3),
        "toggle": ipywidgets.ToggleButton(description="toggle"),
        "play": ipywidgets.Play(0, 0, 1),
        "real": ipywidgets.FloatSlider(0.5, max=1),
    })""",
    "typed": """Explorer(view, {"shape": controls.text("shape", "8, 6")})""",
}
# What the first explorer's picture says at first.
AT_FIRST = "4 2 96 130 a p"


def write(folder, name="toys.ipynb"):
    cells = [
        nbformat.v4.new_code_cell(code, id=cell, metadata={"slideshow": {"slide_type": "slide"}})
        for cell, code in {"set-up": SET_UP, **EXPLORERS}.items()
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=kernel), folder / name)
