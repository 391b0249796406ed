// Shows the SVG that Python sends, and sends back clicks and key presses. Saves it on request.
const KEYS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Enter", " "];
const PAUSE_MS = 40;
const modified = (event) => event.shiftKey || event.ctrlKey || event.metaKey || event.altKey;

// Python draws the other positions of the control in use ahead of time. A move to one of them shows
// at once, not a round trip later. Python's answer has the last word.
async function showFrames(model, el) {
  let onShow, tallest = 0;
  const show = (markup) => {
    if (!markup || markup === onShow) return;
    el.innerHTML = onShow = markup;
    // The space never shrinks, so the page below neither jumps nor has to be laid out again.
    tallest = Math.max(tallest, el.firstChild.getAttribute("height"));
    el.style.minHeight = `${tallest}px`;
  };
  show(model.get("shown").frame[1]);

  const controls = await Promise.all(model.get("controls").map((id) => model.widget_manager.get_model(id)));
  let kept, keptEdition, pause, approached;
  const keptFrame = () => kept.get(String(controls.map((one) => Number(one.get("index") ?? one.get("value")))));
  const moved = () => {
    clearTimeout(pause);
    show(keptFrame());
  };
  const askForMore = () => {
    if (approached?.matches(":hover, :focus-within")) model.send({ more: true });
  };
  const receive = ({ edition, ahead = [], more }) => {
    if (edition === undefined) return;
    if (edition !== keptEdition) [kept, keptEdition] = [new Map(), edition];
    const { frame } = model.get("shown");
    for (const [positions, markup] of [frame, ...ahead]) kept.set(String(positions), markup);
    show(keptFrame() ?? frame[1]);
    clearTimeout(pause);
    if (more) pause = setTimeout(askForMore, PAUSE_MS);
  };
  receive(model.get("shown"));
  model.on("change:shown", () => receive(model.get("shown")));
  model.on("msg:custom", receive);
  for (const control of controls) {
    control.on("change:value change:index", moved);
    // A move that is already on show is reported after the paint. On a machine with few cores, the
    // server and the kernel would slow the paint down.
    control.save_changes = (callbacks) => {
      const save = () => Object.getPrototypeOf(control).save_changes.call(control, callbacks);
      if (keptFrame()) requestAnimationFrame(() => setTimeout(save));
      else save();
    };
  }

  const approach = ({ target }) => {
    const control = target.closest?.("[class*=ov-name-]");
    if (!control || control === approached || !el.closest(".ov-live")?.contains(control)) return;
    approached = control;
    model.send({ look_ahead: control.className.match(/ov-name-(\S+)/)[1] });
  };
  for (const type of ["focusin", "pointerover"]) document.addEventListener(type, approach);
  return () => {
    for (const type of ["focusin", "pointerover"]) document.removeEventListener(type, approach);
    for (const control of controls) {
      control.off("change:value change:index", moved);
      delete control.save_changes;
    }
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
