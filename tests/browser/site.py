"""Serves a built site under a sub-path, with no special headers, and drives it."""

import contextlib
import functools
import json
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.browser.lab import PANEL

SUB_PATH = "/class/2027/"
CLASSROOM = "classroom.test"  # Chromium is told that this name is loopback.
LIVE = ".jp-NotebookPanel:not(.lm-mod-hidden) .ov-canvas svg"


class Plain(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        return super().translate_path(path.removeprefix(SUB_PATH) if SUB_PATH in path else "/none")

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def running(server):
    with server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()


def hosted(folder):
    handler = functools.partial(Plain, directory=folder)
    return running(ThreadingHTTPServer(("127.0.0.1", 0), handler))


class Visit:
    """One tab on a site. Every request to another host is refused, and noted in `refused`."""

    def __init__(self, context, address):
        self.address, self.refused, self.page = address, [], context.new_page()
        host = urlsplit(address).hostname
        context.route(lambda url: urlsplit(url).hostname not in (host, None), self._refuse)
        self.page.on("dialog", lambda dialog: dialog.accept())
        self.page.set_default_timeout(60_000)

    def _refuse(self, route):
        self.refused.append(route.request.url)
        route.abort()

    def open(self, notebook="", query=""):
        self.page.goto(
            self.address + (f"lab/index.html?path={notebook}" if notebook else "") + query
        )
        self.page.wait_for_selector(
            LIVE if not notebook else ".jp-InputPrompt:text('[1]')", state="attached"
        )

    def cell(self, text):
        return self.page.locator(
            ".jp-NotebookPanel:not(.lm-mod-hidden) .jp-CodeCell", has_text=text
        )

    def run_all(self, sources=None):
        """Runs the lesson, with these cells' code replaced. Gives its cells."""
        return self.page.evaluate(
            f"""async sources => {{
              for (const cell of {PANEL}.model.cells)
                if (cell.id in sources) cell.sharedModel.setSource(sources[cell.id]);
              await jupyterapp.commands.execute('notebook:run-all-cells');
              return {PANEL}.model.toJSON().cells;
            }}""",
            sources or {},
        )

    def python(self, code):
        """What the code prints, read as JSON."""
        printed = self.page.evaluate(
            f"""async code => {{
              const future = {PANEL}.sessionContext.session.kernel.requestExecute({{code}});
              let text = '';
              future.onIOPub = ({{content}}) => {{ text += content.text ?? content.evalue ?? ''; }};
              await future.done;
              return text;
            }}""",
            code,
        )
        try:
            return json.loads(printed)
        except ValueError:
            raise AssertionError(printed) from None
