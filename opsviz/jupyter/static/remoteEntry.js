// The entry that JupyterLab expects of an extension. Written by hand, it needs no build step.
(() => {
  const here = document.currentScript.src;
  let shared;
  const borrow = async (name) => (await Object.values(shared[`@jupyterlab/${name}`])[0].get())();

  async function extension() {
    const parts = await Promise.all(["cells", "coreutils", "notebook"].map(borrow));
    const jupyter = Object.assign({}, ...parts);
    const { Lesson } = await import(new URL("lesson.js", here));
    const site = jupyter.PageConfig.getOption("opsviz") && (await import(new URL("site.js", here)));
    const activate = (app, notebooks) => {
      if (site) site.chooseMenus(app, jupyter);
      const open = async (panel) => {
        await panel.context.ready;
        if (!panel.model.getMetadata("opsviz")) return site && site.saveAtOnce({ panel, jupyter });
        const lesson = new Lesson(panel, jupyter);
        lesson.start(await (site ? site.adopt(lesson, app) : lesson.askForRelease()));
      };
      notebooks.forEach(open);
      notebooks.widgetAdded.connect((_, panel) => open(panel));
      // A slide show that moves on from a cell in edit mode would open the next cells for editing.
      const leaveEditor = ({ key }) => {
        const turning = document.body.dataset.jpDeckMode === "presenting" && ["PageUp", "PageDown"].includes(key);
        if (turning && notebooks.currentWidget) notebooks.currentWidget.content.mode = "command";
      };
      addEventListener("keydown", leaveEditor, { capture: true });
    };
    const plugin = { id: "opsviz:lessons", autoStart: true, requires: [jupyter.INotebookTracker], activate };
    return () => ({ __esModule: true, default: plugin });
  }

  (window._JUPYTERLAB ??= {}).opsviz = { init: (scope) => void (shared = scope), get: extension };
})();
