// Shows the SVG that Python sends, and sends back clicks and key presses. Saves it on request.
const KEYS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Enter", " "];

function render({ model, el }) {
  el.classList.add("ov-canvas");
  el.tabIndex = 0;
  // Otherwise JupyterLab takes the arrow keys to move between cells.
  el.dataset.lmSuppressShortcuts = "true";

  const show = () => {
    el.innerHTML = model.get("markup");
  };
  show();
  model.on("change:markup", show);

  el.addEventListener("pointerdown", (event) => {
    const spot = event.target.closest("[data-spot]");
    if (spot && event.button === 0) model.send({ spot: spot.dataset.spot });
  });
  el.addEventListener("keydown", (event) => {
    const modified = event.shiftKey || event.ctrlKey || event.metaKey || event.altKey;
    if (modified || !KEYS.includes(event.key) || !el.querySelector("[data-spot]")) return;
    event.preventDefault();
    event.stopPropagation();
    // A mouse resting on a cell would hide the cell that the keys have reached.
    el.classList.add("ov-keys");
    model.send({ key: event.key });
  });
  el.addEventListener("pointermove", (event) => {
    if (event.movementX || event.movementY) el.classList.remove("ov-keys");
  });
  return () => model.off("change:markup", show);
}

// Once for the widget, however many views of it there are.
function initialize({ model }) {
  model.on("msg:custom", ({ download, svg }) => {
    const href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
    Object.assign(document.createElement("a"), { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  });
}

export default { initialize, render };
