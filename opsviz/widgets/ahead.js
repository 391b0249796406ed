// Drawing ahead: keeps the pictures that ahead.py sends for the control in use, and for a click
// on the spot under the pointer.
const PAUSE_MS = 40;

class Ahead {
  #frames = new Map();
  #edition = -1;
  #name;
  #inUse;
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
      if (more) this.#askSoon();
    });
  }

  // The picture for where the control in use now stands, if it is here.
  get markup() {
    return this.#frames.get(this.controls.get(this.#name)?.setting);
  }

  // The pointer or the focus has come to a control.
  approach(control, node) {
    if (node === this.#inUse?.node) return this.#frames.size || this.#askSoon();
    this.#inUse = { name: control.name, node };
    this.model.send({ ahead: control.name });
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
    this.#askSoon();
  }

  #adopt(edition) {
    if (edition !== this.#edition) this.#frames.clear();
    this.#edition = edition;
  }

  #askSoon() {
    clearTimeout(this.#pause);
    this.#pause = setTimeout(() => {
      if (this.#inUse?.node.matches(":hover, :focus-within")) this.model.send({ ahead: this.#inUse.name });
    }, PAUSE_MS);
  }
}
