// Shows the SVG that Python sends, and sends back clicks and key presses.
// canvas.py puts ahead.js and controls.js before this file.
const PATIENCE_MS = 600;

class Screen {
  #markup;
  #tallest = 0;
  #patience;

  constructor(el, words) {
    this.words = words;
    el.innerHTML = '<div class="ov-notice" role="status"></div><div class="ov-canvas" tabindex="0"></div><div class="ov-caption"></div>';
    [this.notice, this.canvas, this.caption] = el.children;
  }

  show(markup) {
    if (!markup || markup === this.#markup) return;
    this.canvas.innerHTML = this.#markup = markup;
    const svg = this.canvas.firstChild;
    svg.style.minWidth = `${svg.getAttribute("width") * LEAST_SCALE}px`;
    this.caption.dataset.text = svg.getAttribute("aria-label");
    // The space never shrinks, so the page below neither jumps nor has to be laid out again.
    this.#tallest = Math.max(this.#tallest, svg.getAttribute("height") * LEAST_SCALE);
    this.canvas.style.minHeight = `${this.#tallest}px`;
    if (this.canvas.classList.contains("ov-keys")) this.#follow(svg.querySelector(".ov-pinned"));
  }

  // In a narrow window the picture scrolls, and the keys may have left its visible part.
  #follow(spot) {
    if (!spot) return;
    const { left, right } = spot.getBoundingClientRect(), view = this.canvas.getBoundingClientRect();
    this.canvas.scrollLeft += Math.min(left - view.left, 0) || Math.max(right - view.right, 0);
  }

  expectAnswer() {
    this.#patience ??= setTimeout(() => (this.notice.textContent ||= this.words.waiting), PATIENCE_MS);
  }

  stopWaiting() {
    this.#patience = clearTimeout(this.#patience);
    if (this.notice.textContent === this.words.waiting) this.notice.textContent = "";
  }
}

// The name of the spot under the pointer. Where equal spots overlap, the nearest centre wins.
function spotAt({ clientX: x, clientY: y }) {
  const spots = document.elementsFromPoint(x, y).filter((node) => node.dataset.spot);
  const measured = spots.map((spot) => {
    const { left, top, width, height } = spot.getBoundingClientRect();
    const distance = Math.hypot(left + width / 2 - x, top + height / 2 - y);
    return { name: spot.dataset.spot, area: Math.round(width * height), distance };
  });
  const likeTheTop = measured.filter(({ area }) => area === measured[0].area);
  return likeTheTop.sort((one, other) => one.distance - other.distance)[0]?.name;
}

function reportSpots(model, screen, ahead) {
  const { canvas } = screen;
  const send = (message) => {
    screen.expectAnswer();
    model.send(message);
  };
  canvas.addEventListener("pointerdown", (event) => {
    const spot = event.button === 0 && spotAt(event);
    if (!spot) return;
    screen.show(ahead.markupAfterClick(spot));
    canvas.focus({ preventScroll: true });
    send({ spot });
  });
  canvas.addEventListener("keydown", (event) => {
    if (!walksSpots(event)) return;
    consume(event);
    // A mouse resting on a cell would hide the cell that the keys have reached.
    canvas.classList.add("ov-keys");
    send({ key: event.key });
  });
  canvas.addEventListener("pointermove", (event) => {
    if (event.movementX || event.movementY) canvas.classList.remove("ov-keys");
    ahead.pointerMoved(() => spotAt(event));
  });
}

function showPictures(model, screen, controls, ahead) {
  const compare = () => {
    const { settings } = model.get("shown");
    const agrees = ({ name, setting }) => JSON.stringify(setting) === JSON.stringify(settings[name]);
    if (![...controls.values()].every(agrees)) return screen.expectAnswer();
    screen.stopWaiting();
    ahead.askSoon();
  };
  const answered = () => {
    const { markup, edition, failed } = model.get("shown");
    ahead.answered(edition);
    screen.show(ahead.markup ?? markup);
    screen.canvas.classList.toggle("ov-failed", failed);
    screen.stopWaiting();
    compare();
  };
  model.on("change:shown", answered);
  for (const control of controls.values()) {
    control.model.on(`change:${control.trait}`, () => {
      ahead.moved();
      screen.show(ahead.markup);
      compare();
    });
  }
  answered();
}

function watchPanel(root, screen, controls, ahead, signal) {
  const listen = (type, selector, handle) => {
    const listener = (event) => {
      const node = event.target.closest?.(selector);
      if (node) handle(event, node);
    };
    root.addEventListener(type, listener, { capture: true, signal });
  };
  const controlAt = (node) => [...controls.values()].find(({ name }) => node.closest(`.ov-name-${CSS.escape(name)}`));
  const approach = (event, node) => controlAt(node) && ahead.approach(controlAt(node), node);
  for (const type of ["focusin", "pointermove", "keydown"]) listen(type, "[class*=ov-name-]", approach);
  listen("selectionchange", "[class*=ov-name-]:focus-within", approach);
  mendSliders(listen, controlAt);
  yieldToClicker(listen);
  keepKeys(root, signal);

  // ipywidgets marks the views of a kernel that has restarted.
  new MutationObserver(() => {
    const gone = root.classList.contains("jupyter-widgets-disconnected");
    for (const part of [root.querySelector(".ov-controls"), screen.canvas]) part.inert = gone;
    screen.notice.textContent = gone ? screen.words.stopped : "";
  }).observe(root, { attributeFilter: ["class"] });
}

// The still that follows the widget is for pages on which the widget does not work.
function hideStill(model, el, signal) {
  const observer = new ResizeObserver(() => {
    const next = [...document.querySelectorAll(".ov-still")].find(
      (still) => el.compareDocumentPosition(still) & Node.DOCUMENT_POSITION_FOLLOWING,
    );
    if (!el.isConnected || next?.querySelector("img")?.alt !== model.get("still")) return;
    next.style.display = "none";
    observer.disconnect();
    signal.addEventListener("abort", () => (next.style.display = ""));
  });
  observer.observe(el);
}

async function render({ model, el, host, signal }) {
  const controls = new Map(), screen = new Screen(el, model.get("words"));
  for (const [name, [reference, trait]] of Object.entries(model.get("controls"))) {
    controls.set(name, new Control(name, await host.getModel(reference), trait));
  }
  const ahead = new Ahead(model, controls);
  showPictures(model, screen, controls, ahead);
  reportSpots(model, screen, ahead);
  hideStill(model, el, signal);
  // A view is put in its box only after it has been rendered.
  const whenPlaced = () => {
    const root = el.closest(".ov-live");
    if (root) watchPanel(root, screen, controls, ahead, signal);
    else if (!signal.aborted) setTimeout(whenPlaced, 10);
  };
  whenPlaced();
}

// Once for the widget, however many views of it there are.
function initialize({ model }) {
  model.on("msg:custom", ({ download, svg }) => {
    if (!download) return;
    const href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
    Object.assign(document.createElement("a"), { href, download }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  });
}

export default { initialize, render };
