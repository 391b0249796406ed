"""An ordinary Firefox, driven through its own WebDriver BiDi. Playwright needs a special build."""

import contextlib
import itertools
import json
import os
import shutil
import subprocess
import time

import websocket

from tests.browser.lab import free_port, stop_tree

FIREFOX = os.environ.get("FIREFOX") or shutil.which("firefox") or shutil.which("firefox-esr")
# WebDriver's names for keys.
BACKSPACE, TAB, END, RIGHT = "\ue003", "\ue004", "\ue010", "\ue014"


def until(attempt, what):
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with contextlib.suppress(ConnectionError, websocket.WebSocketBadStatusException):
            if result := attempt():
                return result
        time.sleep(0.2)
    raise TimeoutError(what)


@contextlib.contextmanager
def firefox(profile):
    """A page in a headless Firefox that looks up no host names."""
    (profile / "user.js").write_text('user_pref("network.dns.disabled", true);')
    port = free_port()
    options = ["--headless", "--profile", profile, "--remote-debugging-port", str(port)]
    process = subprocess.Popen([FIREFOX, *options])
    try:
        address = f"ws://127.0.0.1:{port}/session"
        direct = {"suppress_origin": True, "http_no_proxy": ["127.0.0.1"], "timeout": 120}
        socket = until(lambda: websocket.create_connection(address, **direct), "Firefox to start")
        with contextlib.closing(socket):
            yield Page(socket)
    finally:
        stop_tree(process)


class Page:
    def __init__(self, socket):
        self.socket, self.numbers = socket, itertools.count()
        self.call("session.new", capabilities={})
        self.context = self.call("browsingContext.create", type="tab")["context"]

    def call(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.numbers), "method": method, "params": params}))
        reply = json.loads(self.socket.recv())
        assert reply["type"] == "success", reply
        return reply["result"]

    def goto(self, url):
        self.call("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def evaluate(self, expression):
        """Gives BiDi's description of the value, which is empty after an exception."""
        options = {"target": {"context": self.context}, "awaitPromise": True}
        return self.call("script.evaluate", expression=expression, **options).get("result", {})

    def wait_for(self, expression):
        until(lambda: self.evaluate(expression).get("value"), expression)

    def click(self, selector):
        node = f"document.querySelector({json.dumps(selector)})"
        self.evaluate(f"{node}.scrollIntoView({{block: 'center'}})")
        self.evaluate("new Promise(requestAnimationFrame)")
        origin = {"type": "element", "element": {"sharedId": self.evaluate(node)["sharedId"]}}
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": origin}
        press = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        self._act("pointer", [move, *press])

    def type(self, keys):
        kinds = ("keyDown", "keyUp")
        self._act("key", [{"type": kind, "value": key} for key in keys for kind in kinds])

    def _act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self.call("input.performActions", context=self.context, actions=[source])
