// A lesson makes itself ready. Running a cell first runs those above it that have not run.
// A saved picture in view comes alive, but only if no code but the course's own must run for that.
const sourceOf = (cell) => cell.model.sharedModel.getSource();
const outputsOf = (cell) => cell.model.outputs.toJSON();
const hasStill = (cell) => outputsOf(cell).some(({ data }) => `${data?.["text/html"]}`.includes("ov-still"));
export const isResult = ({ metadata, data }) =>
  metadata?.opsviz ? ["passed", "failed"].includes(metadata.opsviz.status) : `${data?.["text/html"]}`.includes("ov-result");

export class Lesson {
  #sent = new Set();
  #release = [];
  #waking = Promise.resolve();
  #asOpened;
  #turns = 0; // of the learner's: runs that they asked for

  constructor(panel, jupyter) {
    Object.assign(this, { panel, jupyter, session: panel.sessionContext });
    this.#asOpened = this.#state;
    const scheduled = (_, { notebook, cell }) => notebook === panel.content && this.#catchUp(cell);
    jupyter.NotebookActions.executionScheduled.connect(scheduled, panel);
    this.session.kernelChanged.connect((_, { oldValue }) => oldValue && this.#forget());
    this.session.statusChanged.connect((_, status) => /restarting|dead/.test(status) && this.#forget());
    // The browser's Python fetches a package when it sees an import of it, even one that is not run.
    this.prepare = (cell) => sourceOf(cell).includes("draw.chart") && this.#send("if False: import matplotlib");
  }

  get #cells() {
    return this.panel.content.widgets.filter((cell) => cell.model.type === "code");
  }

  #send(code) {
    return this.session.session?.kernel?.requestExecute({ code, store_history: false, stop_on_error: false });
  }

  // Calls a function of opsviz.jupyter.requests. JSON's text is valid in Python too.
  async ask(name, ...given) {
    await this.session.ready;
    const request = JSON.stringify(JSON.stringify([name, ...given]));
    const future = this.#send(`__import__("opsviz.jupyter.requests").jupyter.requests.answer(${request})`);
    if (!future) throw new Error("No kernel");
    let printed = "";
    future.onIOPub = ({ content }) => void (printed += content.name === "stdout" ? content.text : "");
    const { content } = await future.done;
    if (content.status !== "ok") throw new Error(content.evalue);
    return JSON.parse(printed);
  }

  askForRelease() {
    return this.ask("opened", this.panel.context.path).catch(() => ({ release: [], inUse: true }));
  }

  // `release` lists the course's own code for this lesson. `inUse`: this kernel has run cells before.
  start({ release, inUse }) {
    this.#release = release;
    const inView = (entries) => {
      const seen = entries.filter((entry) => entry.isIntersecting).map((entry) => entry.target);
      this.#wake(this.#cells.findLast((cell) => seen.includes(cell.node)));
    };
    const observer = new IntersectionObserver(inView);
    this.panel.disposed.connect(() => observer.disconnect());
    for (const cell of this.#cells.filter((one) => !this.#sent.has(one.model))) {
      if (!inUse) cell.model.executionCount = null;
      else if (cell.model.executionCount) this.#sent.add(cell.model);
      if (hasStill(cell)) observer.observe(cell.node);
    }
    this.#settle();
    return this.#wake(this.#cells.find(hasStill) ?? this.#cells[0]);
  }

  get #state() {
    return JSON.stringify([this.#turns, this.panel.content.widgets.map(sourceOf)]);
  }

  // Someone who has only read the lesson is not asked to save it.
  #settle() {
    if (!this.panel.isDisposed && this.#state === this.#asOpened) this.panel.model.dirty = false;
  }

  // With another version of the notebook, none of whose cells has run.
  replace(notebook) {
    this.panel.model.fromJSON(notebook);
    this.panel.model.sharedModel.clearUndoHistory();
    this.#asOpened = this.#state;
  }

  #forget() {
    this.#sent.clear();
    for (const view of this.panel.node.querySelectorAll(".ov-live")) view.classList.add("jupyter-widgets-disconnected");
  }

  #above(last) {
    return this.#cells.slice(0, this.#cells.indexOf(last) + 1).filter((cell) => !this.#sent.has(cell.model));
  }

  #catchUp(asked) {
    this.#turns++;
    for (const cell of this.#above(asked)) if (cell !== asked) this.#run(cell);
    this.#sent.add(asked.model);
    this.prepare(asked);
  }

  #wake(last) {
    const runAll = async () => {
      for (let cell; !this.panel.isDisposed && this.session.session?.kernel && ([cell] = this.#above(last), cell); ) {
        if (!this.#release.includes(sourceOf(cell)) || outputsOf(cell).some(isResult)) return;
        await this.#run(cell);
        this.#settle();
      }
    };
    return (this.#waking = this.#waking.then(runAll));
  }

  // An error in such a cell must not cancel the one that the learner asked for.
  async #run(cell) {
    this.#sent.add(cell.model);
    this.prepare(cell);
    const { style } = cell.node;
    style.minHeight = `${cell.node.offsetHeight}px`;
    await this.jupyter.CodeCell.execute(cell, this.session, { tags: ["raises-exception"] }).catch(() => {});
    setTimeout(() => (style.minHeight = ""), 500);
  }
}
