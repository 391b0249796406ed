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
    for (const { path, type } of (await this.contents.get(folder, { content: true })).content) {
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
    this.node = Object.assign(document.createElement("div"), { className: "ov-bar" });
    this.text = this.node.appendChild(document.createElement("span"));
    this.text.role = "status";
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

async function download(lesson, drive, language) {
  await drive.saveOpenOnes();
  const packed = await lesson.ask("packed", await drive.read(), language);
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
    lesson.replace(merged.notebook);
    await context.save();
    return merged.edited;
  }
}

export function saveAtOnce({ panel, jupyter }) {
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

// A link's ?language= is remembered, as is the bar's button.
const REMEMBERED = `opsviz language ${location.pathname.split("/lab/")[0]}`;
const linked = new URLSearchParams(location.search).get("language");
if (linked) localStorage.setItem(REMEMBERED, linked);

function chooseLanguage(editions) {
  const wanted = localStorage.getItem(REMEMBERED);
  return Object.hasOwn(editions, wanted) ? wanted : Object.keys(editions)[0];
}

// JupyterLab reads its menus' language as it starts, and from this setting.
export async function chooseMenus(app, { PageConfig }) {
  const editions = JSON.parse(PageConfig.getOption("opsviz")), { locale } = editions[chooseLanguage(editions)];
  if (locale === (localStorage.getItem(`${REMEMBERED} menus`) ?? "en")) return;
  await app.serviceManager.settings.save("@jupyterlab/translation-extension:plugin", JSON.stringify({ locale }));
  localStorage.setItem(`${REMEMBERED} menus`, locale);
  location.reload();
}

async function switchTo(language, drive) {
  await drive.saveOpenOnes();
  const address = new URL(location);
  address.searchParams.set("language", language);
  location.assign(address);
}

export async function adopt(lesson, app) {
  const { panel, jupyter: { PageConfig } } = lesson, drive = new Drive(app), bar = new Bar(panel);
  const editions = JSON.parse(PageConfig.getOption("opsviz")), language = chooseLanguage(editions);
  const { words } = editions[language];
  const guarded = (act) => act().catch((error) => bar.say(filled(words.failed, { why: error.message ?? error })));
  bar.say(words.loading);
  bar.button(words.download, () => guarded(() => download(lesson, drive, language)));
  bar.button(words.restore, () => guarded(() => restore(lesson, drive)));
  for (const [other, { name }] of Object.entries(editions)) {
    if (other !== language) bar.button(name, () => guarded(() => switchTo(other, drive)));
  }
  navigator.storage?.persist?.();

  const releaseIn = async (tongue) => {
    const address = `${PageConfig.getBaseUrl()}lessons/${tongue}/${encodeURIComponent(panel.context.path)}`;
    const reply = await fetch(address, { cache: "no-cache" }).catch(() => null);
    return reply?.ok ? reply.json() : null;
  };
  const release = await releaseIn(language), handedOutIn = panel.model.getMetadata("opsviz").language;
  if (release && handedOutIn !== language) {
    // With no work in it, a lesson changes its language without waiting for Python.
    const before = await releaseIn(handedOutIn), mine = panel.model.toJSON();
    const hasResult = mine.cells.some(({ outputs = [] }) => outputs.some(isResult));
    if (before && texts(before) === texts(mine) && !hasResult) lesson.replace(release);
  }
  saveAtOnce(lesson);
  let inUse = false;
  await guarded(async () => {
    const carried = release && (await correct(lesson, drive, release));
    ({ inUse } = await lesson.ask("opened", ""));
    bar.say(carried ? words.corrected : words.kept);
  });
  return { release: release?.cells.map(textOf) ?? [], inUse };
}
