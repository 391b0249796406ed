"""A whole class runs one lesson at once, on a hub that this starts on loopback.

As root, in the hub's environment (docs/classroom.md), with psutil installed:

    python benchmarks/classroom.py LESSON.ipynb ACCOUNT [ACCOUNT ...]
"""

import asyncio
import json
import os
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import psutil
from tornado.httpclient import AsyncHTTPClient, HTTPClientError, HTTPRequest
from tornado.websocket import websocket_connect

from opsviz.course import refresh, source

CONFIG = Path(__file__).resolve().parents[1] / "docs" / "jupyterhub_config.py"
ADDRESS = "127.0.0.1:8000"
TOKEN = secrets.token_hex(16)
HEADERS = {"Authorization": f"token {TOKEN}"}
TRIAL_CONFIG = f"""
import os
load_subconfig({str(CONFIG)!r})
c.JupyterHub.services = [{{"name": "trial", "api_token": os.environ["TRIAL_TOKEN"]}}]
scopes = ["admin:users", "admin:servers", "access:servers"]
c.JupyterHub.load_roles = [{{"name": "trial", "services": ["trial"], "scopes": scopes}}]
"""


async def call(path: str, body: dict[str, Any] | None = None) -> Any:
    post = {} if body is None else {"method": "POST", "body": json.dumps(body)}
    request = HTTPRequest(f"http://{ADDRESS}/{path}", headers=HEADERS, request_timeout=300, **post)
    return json.loads((await AsyncHTTPClient(max_clients=100).fetch(request)).body or "null")


async def until(ready: Callable[[], Awaitable[Any]]) -> None:
    for _ in range(300):
        try:
            if await ready():
                return
        except (OSError, HTTPClientError):
            pass
        await asyncio.sleep(1)
    raise TimeoutError("the hub or a learner's server did not start")


async def log_in(account: str) -> Any:
    async def running() -> Any:
        return (await call(f"hub/api/users/{account}"))["server"]

    await call(f"hub/api/users/{account}", {})
    await call(f"hub/api/users/{account}/server", {})
    await until(running)
    kernel = await call(f"user/{account}/api/kernels", {})
    address = f"ws://{ADDRESS}/user/{account}/api/kernels/{kernel['id']}/channels"
    return await websocket_connect(HTTPRequest(address, headers=HEADERS, request_timeout=300))


async def run_all(socket: Any, cells: list[str]) -> float:
    start = time.perf_counter()
    for number, code in enumerate(cells):
        header = {"msg_id": str(number), "msg_type": "execute_request", "version": "5.3"}
        request = {"header": header, "parent_header": {}, "metadata": {}, "channel": "shell"}
        await socket.write_message(
            json.dumps(request | {"content": {"code": code, "silent": False}})
        )
        reply: dict[str, Any] = {}
        while reply.get("msg_type") != "execute_reply":
            reply = json.loads(await asyncio.wait_for(socket.read_message(), 300))
        if reply["content"]["status"] != "ok":
            raise RuntimeError(reply["content"])
    return time.perf_counter() - start


async def measure(hub: psutil.Process, lesson: str, accounts: list[str]) -> None:
    notebook = refresh.read(source.NOTEBOOKS / lesson)
    cells = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    await until(lambda: call("hub/api/"))
    start = time.perf_counter()
    sockets = await asyncio.gather(*map(log_in, accounts))
    print(f"{len(accounts)} servers and kernels started in {time.perf_counter() - start:.0f} s")
    seconds = await asyncio.gather(*(run_all(socket, cells) for socket in sockets))
    print(f"Run All at once: median {statistics.median(seconds):.0f} s, most {max(seconds):.0f} s")
    processes = [process for process in hub.children(True) if process.username() in accounts]
    print(f"{len({process.username() for process in processes})} accounts own these processes")
    for kind in ("rss", "pss"):
        total = sum(getattr(process.memory_full_info(), kind) for process in processes)
        print(f"{kind.upper()} per learner: {total / len(accounts) / 2**20:.0f} MiB")


def main(lesson: str, *accounts: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "jupyterhub_config.py").write_text(TRIAL_CONFIG)
        command = [sys.executable, "-m", "jupyterhub"]
        hub = psutil.Popen(
            command, cwd=folder, env=os.environ | {"TRIAL_TOKEN": TOKEN}, stdout=subprocess.DEVNULL
        )
        try:
            asyncio.run(measure(hub, lesson, list(accounts)))
        finally:
            hub.terminate()
            hub.wait(300)


if __name__ == "__main__":
    main(*sys.argv[1:])
