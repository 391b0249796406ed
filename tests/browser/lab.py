"""Drives a real JupyterLab in headless Chromium, for the browser tests and the benchmarks.

The server listens on loopback with a random token. Its settings and trust database are temporary,
so every notebook starts untrusted, as after a clone. The browser can reach loopback only.
"""

import ast
import contextlib
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from urllib.parse import quote, urlsplit

import psutil
import pytest
from playwright.sync_api import sync_playwright

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
CHROMIUM_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]
SERVER_FLAGS = [
    "--no-browser",
    "--ip=127.0.0.1",
    "--ServerApp.port_retries=0",
    "--LabApp.expose_app_in_browser=True",
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]
SETTINGS = {
    "@jupyterlab/apputils-extension/notification": {"fetchNews": "false"},
}
OPSVIZ = (sys.executable, "-m", "opsviz")
PANEL = "window.jupyterapp.shell.currentWidget"
PROBE = (Path(__file__).parent / "probe.js").read_text(encoding="utf-8")


def require(program, reason):
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def free_port():
    with socket.socket() as sock:
        sock.bind(("127.0.0.1", 0))
        return sock.getsockname()[1]


def stop_tree(process):
    """Stop a process that we started, then whatever it left behind."""
    if process.poll() is not None:
        return
    children = psutil.Process(process.pid).children(recursive=True)
    process.terminate()
    try:
        process.wait(15)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
    for child in children:
        with contextlib.suppress(psutil.NoSuchProcess):
            child.kill()


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=CHROMIUM_FLAGS)
        with contextlib.closing(browser):
            yield browser


@contextlib.contextmanager
def offline_page(browser, blocked, width=1280, height=1000):
    """A page limited to loopback and files. Refused addresses go in `blocked`."""

    def remote(url):
        parts = urlsplit(url)
        local = parts.hostname in ("127.0.0.1", "localhost")
        return not local and parts.scheme not in ("file", "data", "blob")

    def refuse(route):
        blocked.append(route.request.url)
        route.abort()

    context = browser.new_context(viewport={"width": width, "height": height})
    with contextlib.closing(context):
        context.route(remote, refuse)
        yield context.new_page()


class Lab:
    """`opsviz lab FOLDER` and one page on it. Use it as a context manager."""

    def __init__(self, browser, folder, command=OPSVIZ):
        self.browser, self.folder, self.command = browser, Path(folder).resolve(), command
        self.blocked, self.page_errors = [], []

    def __enter__(self):
        with contextlib.ExitStack() as stack:
            self._start_server(stack)
            self.page = stack.enter_context(offline_page(self.browser, self.blocked))
            self.page.add_init_script(PROBE)
            self.page.on("pageerror", lambda error: self.page_errors.append(str(error)))
            self.page.on("dialog", lambda dialog: dialog.accept())  # "Leave site?"
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exc_info):
        self._stack.close()

    def _start_server(self, stack):
        home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="lab-")))
        for plugin, values in SETTINGS.items():
            path = home / "config/lab/user-settings" / f"{plugin}.jupyterlab-settings"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(values))
        port = free_port()
        self.url, self.token = f"http://127.0.0.1:{port}", secrets.token_hex(16)
        env = os.environ | {
            "JUPYTER_TOKEN": self.token,
            "JUPYTER_CONFIG_DIR": str(home / "config"),
            "JUPYTER_DATA_DIR": str(home / "data"),
            "JUPYTER_RUNTIME_DIR": str(home / "runtime"),
            "IPYTHONDIR": str(home / "ipython"),
        }
        command = [*self.command, "lab", str(self.folder), f"--port={port}", *SERVER_FLAGS]
        log_path = home / "server.log"
        log = stack.enter_context(log_path.open("w"))
        self.server = subprocess.Popen(command, cwd=home, env=env, stdout=log, stderr=log)
        stack.callback(stop_tree, self.server)
        deadline = time.monotonic() + 120
        while self.server.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(OSError):
                self.api("status")
                return
            time.sleep(0.2)
        raise RuntimeError(f"JupyterLab did not start:\n{log_path.read_text()[-2000:]}")

    def api(self, path, method="GET"):
        headers = {"Authorization": f"token {self.token}"}
        request = urllib.request.Request(f"{self.url}/api/{path}", headers=headers, method=method)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(request, timeout=60) as response:
            return json.loads(response.read() or "null")

    def open(self, notebook):
        """Load the page afresh, with one notebook and a new kernel."""
        self.page.goto("about:blank")
        for session in self.api("sessions"):
            self.api(f"sessions/{session['id']}", "DELETE")
        address = f"{self.url}/lab/tree/{quote(notebook)}?reset&token={self.token}"
        self.page.goto(address, timeout=120_000)
        self.wait_for_notebook(notebook)

    def wait_for_notebook(self, notebook):
        self.page.wait_for_function(
            "name => { const c = window.jupyterapp?.shell.currentWidget?.context;"
            " return c?.path === name && c.isReady; }",
            arg=notebook,
            timeout=120_000,
        )
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")
        self.wait_idle()

    def execute(self, command, **args):
        """Run a JupyterLab command, such as "docmanager:save", to completion."""
        self.page.evaluate(
            "async ([id, args]) => { await jupyterapp.commands.execute(id, args); }",
            [command, args],
        )

    def wait_idle(self, quiet_ms=300):
        """Wait for an idle kernel and `quiet_ms` without messages or pictures."""
        self.page.wait_for_function(
            f"""quiet => {{
              const kernel = {PANEL}.sessionContext.session?.kernel;
              const last = Math.max(probe.traffic, probe.input, probe.frames.at(-1)?.dom ?? 0);
              return kernel?.status === 'idle' && performance.now() - last > quiet;
            }}""",
            arg=quiet_ms,
            polling=50,
            timeout=120_000,
        )

    def run_all(self):
        """Run every cell; raise if one shows a traceback."""
        self.execute("notebook:run-all-cells")
        self.wait_idle()
        errors = self.page.evaluate(
            f"""{PANEL}.model.toJSON().cells.flatMap(c => c.outputs ?? [])
                .filter(o => o.output_type === 'error').map(o => o.ename + ': ' + o.evalue)"""
        )
        if errors:
            raise RuntimeError(f"Notebook failed: {errors}")

    def start_new_cell(self, code):
        """Add a last cell and start it, without waiting. Returns its output area."""
        number = self.page.evaluate(
            f"""code => {{
              const book = {PANEL}.content;
              book.model.sharedModel.addCell({{cell_type: 'code', source: code}});
              book.deselectAll();
              book.activeCellIndex = book.widgets.length - 1;
              jupyterapp.commands.execute('notebook:run-cell');
              return book.activeCellIndex;
            }}""",
            code,
        )
        return self.find(".jp-Cell").nth(number).locator(".jp-Cell-outputArea")

    def run_silently(self, code, answer="None"):
        """Run code in the notebook's kernel, with no cell. Gives the plain value of `answer`."""
        reply = self.page.evaluate(
            f"""async ([code, answer]) => (await {PANEL}.sessionContext.session.kernel
                .requestExecute({{code, silent: true, user_expressions: {{answer}}}})
                .done).content""",
            [code, f"repr({answer})"],
        )
        if reply["status"] != "ok" or reply["user_expressions"]["answer"]["status"] != "ok":
            raise RuntimeError(f"{code} failed: {reply}")
        text = reply["user_expressions"]["answer"]["data"]["text/plain"]
        return ast.literal_eval(ast.literal_eval(text))

    @contextlib.contextmanager
    def presenting(self, first_cell=0):
        """The notebook as slides."""
        self.page.evaluate(f"cell => {{ {PANEL}.content.activeCellIndex = cell; }}", first_cell)
        self.execute("deck:start")
        try:
            self.page.wait_for_selector(".jp-Deck .jp-deck-mod-visible")
            yield
        finally:
            with self.page.expect_response(lambda reply: "jupyterlab-deck" in reply.url):
                self.execute("deck:stop")  # It saves a setting, which the next page would obey.

    def wait_for_active_cell(self, number):
        self.page.wait_for_function(
            f"cell => {PANEL}.content.activeCellIndex === cell", arg=number, timeout=10_000
        )

    def set_theme(self, name):
        self.execute("apputils:change-theme", theme=name)
        self.page.wait_for_selector(f'body[data-jp-theme-name="{name}"]', state="attached")
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")

    def find(self, selector):
        """Matches in the notebook on show."""
        return self.page.locator(".jp-NotebookPanel:not(.lm-mod-hidden)").locator(selector)
