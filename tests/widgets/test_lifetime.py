"""In a real kernel, since a cell's identity and `Out` are IPython's."""

import pytest
from jupyter_client.manager import run_kernel

SET_UP = """
import gc, ipywidgets
from opsviz import draw
from opsviz.widgets import Explorer, explore
def view(n):
    return draw.show(str(n), x=[n])
def count(kind):
    gc.collect()
    return sum(isinstance(thing, kind) for thing in gc.get_objects())
"""


@pytest.fixture(scope="module")
def run():
    with run_kernel() as client:

        def run_cell(code, cell="check"):
            content = {"code": code, "silent": False, "store_history": True}
            request = client.session.msg("execute_request", content, metadata={"cellId": cell})
            client.shell_channel.send(request)
            reply = client.get_shell_msg(timeout=120)["content"]
            assert reply["status"] == "ok", f"{code}: {reply['evalue']}"

        run_cell(SET_UP)
        yield run_cell


@pytest.mark.parametrize("cell", ["a", None])
@pytest.mark.parametrize(
    "code", ['explore("windows_1d")', 'Explorer(view, {"n": ipywidgets.IntText()}).picture']
)
def test_running_a_cell_again_frees_its_explorers(run, code, cell):
    for _ in range(5):  # IPython keeps the last three results as _, __ and ___.
        run(code, cell)
    run("before = count(Explorer), count(ipywidgets.Widget)")
    for _ in range(5):
        run(code, cell)
    run("assert before == (count(Explorer), count(ipywidgets.Widget))")


def test_what_is_still_in_use_stays_open(run):
    run("slider = ipywidgets.IntSlider(); kept = Explorer(view, {'n': slider})", "made")
    run("kept", "shown")
    run("kept", "shown")
    run("pass", "made")
    run("assert kept.widget.comm")
    run("pass", "shown")
    run("assert slider.comm and slider.layout.comm and not kept.widget.comm")
    run("kept", "shown")
    run("slider.value = 7; assert kept.widget.comm and kept.picture.alt == '7'")
