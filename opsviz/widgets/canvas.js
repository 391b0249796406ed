// Shows the SVG that Python sends, and sends back clicks and key presses. Saves it on request.
const KEYS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Enter", " "];
const modified = (event) => event.shiftKey || event.ctrlKey || event.metaKey || event.altKey;

// When a control is approached, and after each move, Python sends the pictures one step away. Such a
// step then shows as the control moves, not a round trip later. Python's answer has the last word.
async function showFrames(model, el) {
  let shown, known, tallest = 0;
  const show = ({ markup }) => {
    if (markup === shown) return;
    el.innerHTML = shown = markup;
    // The space never shrinks, so the page below neither jumps nor has to be laid out again.
    tallest = Math.max(tallest, el.firstChild.getAttribute("height"));
    el.style.minHeight = `${tallest}px`;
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
  model.on("change:frame", drawn);
  model.on("msg:custom", ({ ahead }) => {
    if (!ahead) return;
    known = [model.get("frame"), ...ahead];
    moved();
  });
  controls.forEach((control) => control.on("change:value change:index", moved));

  let approached;
  const approach = ({ target }) => {
    const control = target.closest?.("[class*=ov-name-]");
    if (!control || control === approached || !el.closest(".ov-live")?.contains(control)) return;
    approached = control;
    model.send({ look_ahead: control.className.match(/ov-name-(\S+)/)[1] });
  };
  for (const type of ["focusin", "pointerover"]) document.addEventListener(type, approach);
  return () => {
    for (const type of ["focusin", "pointerover"]) document.removeEventListener(type, approach);
    controls.forEach((control) => control.off("change:value change:index", moved));
  };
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
