// Shows the SVG that Python sends, and sends back clicks and key presses. Saves it on request.
const KEYS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Enter", " "];
const modified = (event) => event.shiftKey || event.ctrlKey || event.metaKey || event.altKey;

// After each picture we ask Python for those one step away. If the next move is such a step,
// its picture appears as the control moves instead of a round trip later. Python's answer still has the
// last word.
async function showFrames(model, el) {
  let shown, known;
  const show = ({ markup }) => {
    if (markup !== shown) el.innerHTML = shown = markup;
  };
  const drawn = () => {
    known = [model.get("frame")];
    show(known[0]);
  };
  drawn();

  const controls = await Promise.all(model.get("controls").map((id) => model.widget_manager.get_model(id)));
  const moved = () => {
    const positions = String(controls.map((control) => Number(control.get("index") ?? control.get("value"))));
    const frame = known.find((frame) => String(frame.positions) === positions);
    if (frame) show(frame);
  };
  drawn();
  model.on("change:frame", () => {
    drawn();
    if (controls.length) model.send({ look_ahead: true });
  });
  model.on("msg:custom", ({ ahead }) => {
    if (!ahead) return;
    known = [model.get("frame"), ...ahead];
    moved();
  });
  controls.forEach((control) => control.on("change:value change:index", moved));
  return () => controls.forEach((control) => control.off("change:value change:index", moved));
}

function render({ model, el }) {
  el.classList.add("ov-canvas");
  el.tabIndex = 0;

  el.addEventListener("pointerdown", (event) => {
    const spot = event.target.closest("[data-spot]");
    if (spot && event.button === 0) model.send({ spot: spot.dataset.spot });
  });
  el.addEventListener("keydown", (event) => {
    if (modified(event) || !KEYS.includes(event.key) || !el.querySelector("[data-spot]")) return;
    event.preventDefault();
    event.stopPropagation();
    // A mouse resting on a cell would hide the cell that the keys have reached.
    el.classList.add("ov-keys");
    model.send({ key: event.key });
  });
  el.addEventListener("pointermove", (event) => {
    if (event.movementX || event.movementY) el.classList.remove("ov-keys");
  });
  return showFrames(model, el);
}

// JupyterLab would read a menu's keys as its own: ↓ leaves the cell, and typing "dd" deletes it.
function guardMenu({ target }) {
  if (!target.matches?.(".ov-controls select")) return;
  target.onkeydown = (event) => {
    const command = event.ctrlKey || event.metaKey || (event.shiftKey && event.key === "Enter");
    if (!command && event.key !== "Escape") event.stopPropagation();
  };
}

// Once for the widget, however many views of it there are.
function initialize({ model }) {
  model.on("msg:custom", ({ download, svg }) => {
    if (!download) return;
    const href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
    Object.assign(document.createElement("a"), { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  });
  document.addEventListener("focusin", guardMenu);
  return () => document.removeEventListener("focusin", guardMenu);
}

export default { initialize, render };
