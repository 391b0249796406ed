// What ipywidgets' controls need in order to behave, in a notebook and on a slide.
const modified = (event) => event.shiftKey || event.ctrlKey || event.metaKey || event.altKey;
const SPOT_KEYS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown", "Enter", " "];
const walksSpots = (event) => !modified(event) && SPOT_KEYS.includes(event.key) && !!event.target.querySelector("[data-spot]");
const presenting = () => document.body.dataset.jpDeckMode === "presenting";
const typedNumber = (text) => parseFloat(text.normalize("NFKC").replace("−", "-").replace(/[,_\s]/g, ""));

// One control's model. Its setting is its value, or its index among options that stay in Python.
class Control {
  constructor(name, model, trait) {
    Object.assign(this, { name, model, trait });
  }

  get setting() {
    return this.model.get(this.trait);
  }

  set setting(value) {
    this.model.set(this.trait, value);
    this.model.save_changes();
  }

  // Not a range of two numbers, and not a logarithmic scale.
  get isPlain() {
    return typeof this.setting === "number" && !this.model.get("base");
  }

  get #labels() {
    return this.model.get("_options_labels");
  }

  get ends() {
    return this.#labels ? [0, this.#labels.length - 1] : [this.model.get("min"), this.model.get("max")];
  }

  // The setting nearest to what was typed. Text that names none changes nothing.
  nearest(text) {
    const named = this.#labels?.indexOf(text.trim()), number = typedNumber(text);
    if (named >= 0) return named;
    if (!Number.isFinite(number)) return this.setting;
    if (this.#labels) {
      const gaps = this.#labels.map((label) => Math.abs(typedNumber(label) - number));
      const index = gaps.indexOf(Math.min(...gaps.filter(Number.isFinite)));
      return index < 0 ? this.setting : index;
    }
    const [least, most] = this.ends, step = this.model.get("step") || 1;
    const steps = Math.min(Math.round((number - least) / step), Math.floor((most - least) / step + 1e-9));
    return Number((least + Math.max(steps, 0) * step).toPrecision(15));
  }
}

// ipywidgets reads a typed number on Enter alone, and only for some sliders. Its End key goes to the
// slider's first maximum.
function mendSliders(listen, controlAt) {
  let untouched;
  const commit = (readout) => {
    const control = controlAt(readout), typed = readout.textContent;
    if (untouched === undefined) return;
    readout.textContent = untouched;
    untouched = undefined;
    if (control?.isPlain) control.setting = control.nearest(typed);
  };
  listen("beforeinput", ".widget-readout", (event, readout) => (untouched ??= readout.textContent));
  listen("focusin", ".widget-readout", (event, readout) => getSelection().selectAllChildren(readout));
  listen("mousedown", ".widget-readout", (event, readout) => {
    if (untouched !== undefined) return;
    event.preventDefault(); // The browser would put a caret among the digits.
    readout.focus();
    getSelection().selectAllChildren(readout);
  });
  listen("focusout", ".widget-readout", (event, readout) => commit(readout));
  listen("keydown", ".widget-readout", (event, readout) => {
    if (event.key === "Escape") [readout.textContent, untouched] = [untouched ?? readout.textContent, undefined];
    if (event.key !== "Enter" || modified(event)) return;
    if (!controlAt(readout)?.isPlain) return (untouched = undefined);
    consume(event);
    commit(readout);
    getSelection().selectAllChildren(readout);
  });
  listen("keydown", ".noUi-handle", (event, handle) => {
    const control = controlAt(handle), end = ["Home", "End"].indexOf(event.key);
    if (end < 0 || !control?.isPlain) return;
    consume(event);
    control.setting = control.ends[end];
  });
}

// A clicker must go on turning slides after the presenter has used the mouse or the keyboard here.
function yieldToClicker(listen) {
  const leave = (node) => node.closest(".jp-Cell")?.focus({ preventScroll: true });
  listen("keydown", "*", (event, node) => {
    if (!presenting() || !["PageUp", "PageDown"].includes(event.key)) return;
    consume(event);
    leave(node);
    node.closest(".jp-Cell")?.dispatchEvent(new KeyboardEvent("keydown", event));
  });
  let byPointer = false;
  listen("keydown", "*", () => (byPointer = false));
  listen("pointerdown", "*", (event, node) => {
    byPointer = presenting();
    if (!byPointer || node.matches("select, :read-write")) return;
    const root = node.closest(".ov-live");
    addEventListener("pointerup", () => setTimeout(leave, 0, root), { once: true });
  });
  listen("change", "select", (event, menu) => byPointer && leave(menu));
}

// The notebook would read a control's keys as its own: ↓ leaves the cell, and "dd" deletes it.
// Notebook 7 looks at a key before the control does, so the mark is set earlier still.
function keepKeys(root, signal) {
  const mark = (event) => {
    if (!root.contains(event.target)) return;
    const command = event.ctrlKey || event.metaKey || (event.shiftKey && event.key === "Enter");
    const onPicture = event.target.matches(".ov-canvas");
    const ours = onPicture ? walksSpots(event) : !command && event.key !== "Escape";
    event.target.toggleAttribute("data-lm-suppress-shortcuts", ours);
  };
  addEventListener("keydown", mark, { capture: true, signal });
}

function consume(event) {
  event.preventDefault();
  event.stopPropagation();
}
