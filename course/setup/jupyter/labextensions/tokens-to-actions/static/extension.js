// What `course start` adds to JupyterLab. It imports nothing, so this file needs no build step.
(() => {
  const WIDGET = "application/vnd.jupyter.widget-view+json";
  const SAVE_MILLISECONDS = 2000;
  const LONGEST_PAUSE = 60000;
  const RUN_AGAIN = "This view stopped with its kernel. To bring it back, run the cells above it and then this one.";

  const notebooks = app => [...app.shell.widgets("main")].filter(panel => panel.context?.model?.cells);

  // Two saves at once take each other for another program's, and ask whether to overwrite the file. So they queue.
  function queueSaves(context) {
    const save = context.save.bind(context);
    let queue = Promise.resolve();
    context.save = () => {
      const saved = queue.then(save);
      queue = saved.catch(() => {});
      return saved;
    };
  }

  // JupyterLab's own interval can be shortened, but it grows to ten times the length of a save on a busy computer.
  function saveOften(app, context) {
    let isSaving = false;
    // A save that fails or is cancelled shows a dialog, so each further one waits longer before the next try.
    let pause = 0, notBefore = 0;
    const saveChanges = async () => {
      const isWanted = app.commands.isToggled("docmanager:toggle-autosave") && context.contentsModel?.writable;
      if (isSaving || Date.now() < notBefore || !isWanted || !context.model.dirty) return;
      isSaving = true;
      try {
        await context.save();
      } catch (error) {
        const isCancelled = error?.name === "ModalCancelError";
        pause = isCancelled ? LONGEST_PAUSE : Math.min(2 * pause || SAVE_MILLISECONDS, LONGEST_PAUSE);
        notBefore = Date.now() + pause;
      } finally {
        isSaving = false;
      }
    };
    const timer = setInterval(saveChanges, SAVE_MILLISECONDS);
    // A hidden tab's timers may not fire for a minute, and it may be closed before they do.
    document.addEventListener("visibilitychange", saveChanges);
    context.fileChanged.connect(() => { pause = notBefore = 0; });
    context.disposed.connect(() => {
      clearInterval(timer);
      document.removeEventListener("visibilitychange", saveChanges);
    });
  }

  // JupyterLab takes an upload for a save of the open notebook. It would show the old cells, and save them over it.
  function showUploads(app) {
    const contents = app.serviceManager.contents;
    const save = contents.save.bind(contents);
    contents.save = async (path, options) => {
      const saved = await save(path, options);
      const isWholeUpload = options?.format === "base64" && (options.chunk ?? -1) === -1;
      for (const panel of isWholeUpload ? notebooks(app) : []) {
        if (panel.context.path === path) await panel.context.revert();
      }
      return saved;
    };
  }

  // A view lives in its kernel. Without it the page shows "model not found", or buttons that do nothing.
  async function replaceDeadViews(panel) {
    const views = [...panel.context.model.cells].flatMap(({ outputs }) =>
      Array.from({ length: outputs?.length ?? 0 }, (_, index) => ({ outputs, index, output: outputs.get(index) })),
    ).filter(({ output }) => output.data[WIDGET]);
    if (!views.length) return;
    const reply = await panel.sessionContext.session.kernel.requestCommInfo({ target_name: "jupyter.widget" });
    for (const { outputs, index, output } of reply.content.comms ? views : []) {
      if (outputs.get(index) === output && !(output.data[WIDGET].model_id in reply.content.comms)) {
        outputs.set(index, { output_type: "display_data", data: { "text/plain": RUN_AGAIN }, metadata: {} });
      }
    }
  }

  async function watchKernel(panel) {
    await panel.context.ready;
    const session = panel.sessionContext;
    let kernelIsNew = true;
    const look = () => {
      const status = session.session?.kernel?.status;
      if (["starting", "restarting", "autorestarting"].includes(status)) kernelIsNew = true;
      if (status === "idle" && kernelIsNew) {
        kernelIsNew = false;
        replaceDeadViews(panel);
      }
    };
    session.kernelChanged.connect(() => { kernelIsNew = true; });
    session.statusChanged.connect(look);
    look();
  }

  function activate(app) {
    showUploads(app);
    const watched = new WeakSet();
    const watchNewNotebooks = () => {
      for (const panel of notebooks(app)) {
        if (watched.has(panel.context)) continue;
        watched.add(panel.context);
        queueSaves(panel.context);
        saveOften(app, panel.context);
        watchKernel(panel);
      }
    };
    app.shell.currentChanged.connect(watchNewNotebooks);
    app.restored.then(watchNewNotebooks);
  }

  // JupyterLab loads an extension as a Module Federation container: an object with `init` and `get`.
  const plugin = { id: "tokens-to-actions:plugin", autoStart: true, activate };
  window._JUPYTERLAB ??= {};
  window._JUPYTERLAB["tokens-to-actions"] = { init() {}, get: async () => () => ({ __esModule: true, default: plugin }) };
})();
