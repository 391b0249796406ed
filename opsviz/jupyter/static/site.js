// What the browser edition adds to a lesson: it saves at once, takes corrections, and packs the work.
import { isResult } from "./lesson.js";

const BACKUPS = "opsviz-backups";
const STYLE = `.ov-bar { display: flex; flex-wrap: wrap; align-items: center; gap: 4px 10px; padding: 4px 12px;
  font: var(--jp-ui-font-size1) var(--jp-ui-font-family); color: var(--jp-ui-font-color0);
  background: var(--jp-layout-color2); } .ov-bar span { flex: 1 1 240px; } .ov-bar button { font: inherit; cursor: pointer; }`;
document.head.append(Object.assign(document.createElement("style"), { textContent: STYLE }));

const textOf = (cell) => [cell.source].flat().join("");
const texts = (notebook) => JSON.stringify(notebook.cells.map(textOf));
const filled = (sentence, values) => sentence.replace(/\{(\w+)\}/g, (_, name) => values[name]);

class Drive {
  constructor(app) {
    Object.assign(this, { app, contents: app.serviceManager.contents });
  }

  async read(folder = "") {
    const files = {};
    for (const { path, type } of (await this.contents.get(folder)).content) {
      Object.assign(files, type === "directory" ? await this.read(path) : { [path]: await this.file(path) });
    }
    return files;
  }

  async file(path) {
    const { type, format, content } = await this.contents.get(path, { content: true });
    return { type, format, content };
  }

  async write(path, file) {
    const folder = path.split("/").slice(0, -1).join("/");
    if (folder) await this.contents.get(folder).catch(() => this.write(folder, { type: "directory" }));
    await this.contents.save(path, file);
  }

  backUp(path, file, time = new Date()) {
    return this.write(`${BACKUPS}/${time.toISOString().replace(/[:.]/g, "-")}/${path}`, file);
  }

  saveOpenOnes() {
    return Promise.all([...this.app.shell.widgets("main")].map(({ context }) => context?.model.dirty && context.save()));
  }
}

class Bar {
  constructor(panel) {
    const widget = new (Object.getPrototypeOf(panel.contentHeader.constructor.prototype).constructor)();
    this.node = widget.node;
    widget.addClass("ov-bar");
    this.text = this.node.appendChild(document.createElement("span"));
    this.text.role = "status";
    this.node.style.cssText = "position: static; contain: none";
    panel.contentHeader.node.append(this.node);
    new ResizeObserver(() => {
      panel.contentHeader.node.style.minHeight = `${this.node.offsetHeight}px`;
      panel.fit();
    }).observe(this.node);
  }

  say(sentence) {
    this.text.textContent = sentence;
  }

  button(label, onclick) {
    this.node.append(Object.assign(document.createElement("button"), { textContent: label, onclick }));
  }
}

async function download(lesson, drive) {
  await drive.saveOpenOnes();
  const packed = await lesson.ask("packed", await drive.read());
  const bytes = Uint8Array.from(atob(packed), (one) => one.charCodeAt(0));
  const href = URL.createObjectURL(new Blob([bytes], { type: "application/zip" }));
  Object.assign(document.createElement("a"), { href, download: "opsviz-course.zip" }).click();
}

async function restore(lesson, drive) {
  const input = Object.assign(document.createElement("input"), { type: "file", accept: ".zip" });
  await new Promise((chosen) => ((input.onchange = chosen), input.click()));
  const reader = new FileReader(), time = new Date();
  await new Promise((read) => ((reader.onload = read), reader.readAsDataURL(input.files[0])));
  const files = await lesson.ask("unpacked", reader.result.split(",")[1]);
  await drive.saveOpenOnes();
  for (const [path, file] of Object.entries(files)) {
    const before = await drive.file(path).catch(() => null);
    if (before && !path.startsWith(BACKUPS)) await drive.backUp(path, before, time);
    await drive.write(path, file);
  }
  location.reload();
}

// A saved notebook hides the site's own, so it is merged with that. Typing meanwhile starts it again.
async function correct(lesson, drive, release) {
  const { model, context } = lesson.panel;
  while (model.getMetadata("opsviz").cells !== release.metadata.opsviz.cells) {
    const mine = model.toJSON(), merged = await lesson.ask("corrected", mine, release);
    if (merged.edited) await drive.backUp(context.path, { type: "notebook", format: "json", content: mine });
    if (texts(model.toJSON()) !== texts(mine)) continue;
    model.fromJSON(merged.notebook);
    await context.save();
    return merged.edited;
  }
}

function saveAtOnce({ panel, jupyter }) {
  let timer, saved = texts(panel.model.toJSON());
  const soon = (always) => {
    clearTimeout(timer);
    timer = setTimeout(() => {
      const now = panel.isDisposed ? saved : texts(panel.model.toJSON());
      if ((always && !panel.isDisposed) || now !== saved) panel.context.save();
      saved = now;
    }, 200);
  };
  let ran = false;
  panel.model.contentChanged.connect(() => soon(ran));
  jupyter.NotebookActions.executed.connect((_, { notebook }) => notebook === panel.content && soon((ran = true)), panel);
}

export async function adopt(lesson, app) {
  const { panel, jupyter: { PageConfig } } = lesson, drive = new Drive(app), bar = new Bar(panel);
  const editions = JSON.parse(PageConfig.getOption("opsviz")), base = PageConfig.getBaseUrl();
  const [language] = Object.keys(editions), { words } = editions[language];
  const guarded = (act) => act().catch((error) => bar.say(filled(words.failed, { why: error.message ?? error })));
  bar.say(words.loading);
  bar.button(words.download, () => guarded(() => download(lesson, drive)));
  bar.button(words.restore, () => guarded(() => restore(lesson, drive)));
  navigator.storage?.persist?.();
  saveAtOnce(lesson);

  const reply = await fetch(`${base}files/${encodeURIComponent(panel.context.path)}`, { cache: "no-cache" }).catch(() => null);
  const release = reply?.ok ? await reply.json() : { cells: [] };
  let inUse = false;
  await guarded(async () => {
    const carried = reply?.ok && (await correct(lesson, drive, release));
    ({ inUse } = await lesson.ask("opened", ""));
    bar.say(carried ? words.corrected : words.kept);
  });
  return { release: Object.fromEntries(release.cells.map((cell) => [cell.id, textOf(cell)])), inUse };
}
