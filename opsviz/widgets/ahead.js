// Drawing ahead: keeps the pictures that ahead.py sends for the control in use, and for a click
// on the spot under the pointer.
const PAUSE_MS = 40;

class Ahead {
  #frames = new Map();
  #edition = -1;
  #name;
  #inUse;
  #caretAsked;
  #pause;
  #click;
  #rest;

  constructor(model, controls) {
    this.model = model;
    this.controls = controls;
    model.on("msg:custom", ({ name, edition, frames, more, click }) => {
      if (click) this.#click = click;
      if (!frames || edition < this.#edition) return;
      this.#adopt(edition);
      this.#name = name;
      for (const [position, markup] of frames) this.#frames.set(position, markup);
      if (more) this.askSoon();
    });
  }

  // The picture for where the control in use now stands, if it is here.
  get markup() {
    return this.#frames.get(this.controls.get(this.#name)?.setting);
  }

  // The pointer or the focus has come to a control.
  approach(control, node) {
    if (node !== this.#inUse?.node) {
      this.#inUse = { name: control.name, node };
      this.#ask();
    } else if (!this.#frames.size || `${this.#caret}` !== `${this.#caretAsked}`) this.askSoon();
  }

  markupAfterClick(spot) {
    clearTimeout(this.#rest);
    return this.#click?.spot === spot ? this.#click.markup : undefined;
  }

  pointerMoved(findSpot) {
    clearTimeout(this.#rest);
    this.#rest = setTimeout(() => {
      const spot = findSpot();
      if (spot && spot !== this.#click?.spot) this.model.send({ spot, ahead_of_click: true });
    }, PAUSE_MS);
  }

  // Requests wait until Python has answered a move, so that they never delay the answer.
  moved() {
    this.#click = undefined;
    clearTimeout(this.#pause);
  }

  answered(edition) {
    this.#click = undefined;
    if (edition > this.#edition) this.#adopt(edition);
  }

  #adopt(edition) {
    if (edition !== this.#edition) this.#frames.clear();
    this.#edition = edition;
  }

  askSoon() {
    clearTimeout(this.#pause);
    this.#pause = setTimeout(() => this.#inUse?.node.matches(":hover, :focus-within") && this.#ask(), PAUSE_MS);
  }

  #ask() {
    this.#caretAsked = this.#caret;
    this.model.send({ ahead: this.#inUse.name, caret: this.#caretAsked });
  }

  // What is selected in a one-line text box that has the focus.
  get #caret() {
    const box = this.#inUse.node.querySelector("input[type=text]:focus");
    return box && [box.selectionStart, box.selectionEnd];
  }
}
