"""A notebook that has been run in JupyterLab, and its explorers as a learner sees them."""

import re
import time

import nbformat
from playwright.sync_api import expect

from opsviz.course import source

expect.set_options(timeout=30_000)

EXPLORER = re.compile(r'explore\(\s*"(\w+)"|\bstepper\(')
WITH_PICTURES = [path for path in source.notebooks() if path.stem not in source.REFERENCES]
SCREEN = {"width": 1280, "height": 720}
# In the kernel: each control as it should read, and the picture drawn afresh from the controls.
TRUTH = """
def _truth(cell):
    from opsviz.widgets.lifetime import BY_CELL
    explorer = next(each for each in BY_CELL[cell] if each._canvas.still)
    said = {
        name: control._options_labels[control.index] if hasattr(control, "index") else control.value
        for name, control in explorer.controls.items()
    }
    markup = None if explorer.error else explorer._picture_with({}).markup()
    return {name: str(value) for name, value in said.items()}, markup
"""
DIFFERENCES = """(root, [settings, markup]) => {
  const read = node => {
    const field = node.querySelector('select, input, textarea');
    if (field?.type === 'checkbox') return field.checked ? 'True' : 'False';
    if (field) return field.selectedOptions?.[0].textContent ?? field.value;
    return node.querySelector('.widget-readout, button.mod-active')?.textContent;
  };
  const plain = text => text.replaceAll('−', '-').replace(/\\s+/g, ' ').trim();
  const found = Object.entries(settings).flatMap(([name, setting]) => {
    const node = root.querySelector(`.ov-name-${name}`), said = node && read(node);
    const agrees = plain(said ?? setting) === plain(setting) || +said === +setting;
    return agrees ? [] : [`${name} says ${said}, but Python has ${setting}`];
  });
  const right = Object.assign(document.createElement('div'), {innerHTML: markup}).firstChild;
  const shown = root.querySelector('.ov-canvas svg');
  const message = root.querySelector('.ov-message').textContent.trim();
  if (markup && shown.innerHTML !== right.innerHTML) found.push('the picture is another one');
  if (Boolean(markup) === message.includes('Not redrawn')) found.push(`message: "${message}"`);
  return found.concat(root.querySelector('.ov-notice').textContent || []);
}"""


class LiveExplorer:
    def __init__(self, lab, number, cell_id):
        self.lab, self.cell_id = lab, cell_id
        self.node = lab.find(".jp-Cell").nth(number).locator(".ov-live")
        self.svg = self.node.locator(".ov-canvas svg")

    def control(self, name, part):
        return self.node.locator(f".ov-name-{name} {part}")

    def assert_truthful(self, after):
        """What the controls say is what the picture shows, or it says that it was not redrawn."""
        deadline = time.monotonic() + 15
        while True:
            truth = self.lab.run_silently(TRUTH, f"_truth({self.cell_id!r})")
            if not (found := self.node.evaluate(DIFFERENCES, list(truth))):
                return
            assert time.monotonic() < deadline, f"after {after}: {found}"


class Lesson:
    def __init__(self, lab, path):
        self.lab, self.cells = lab, nbformat.read(path, as_version=4).cells
        self.names = {
            number: call[1] or "stepper"
            for number, cell in enumerate(self.cells)
            if cell.cell_type == "code" and (call := EXPLORER.search(cell.source))
        }
        lab.open(path.name)
        expect(lab.find(".jp-InputPrompt:text('[1]')")).to_be_attached()  # It wakes by itself.
        lab.wait_idle()
        lab.run_all()
        expect(lab.find(".ov-canvas svg")).to_have_count(len(self.names))

    def explorers(self):
        for number, name in self.names.items():
            yield name, LiveExplorer(self.lab, number, self.cells[number].id)
