"""`opsviz site --serve`: a small static host, for a trial or for one classroom."""

import contextlib
import functools
import gzip
import io
import json
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, BinaryIO

from opsviz.course.site.build import WRITTEN

# Windows takes these from its registry, where they are often wrong.
TYPES = {".js": "text/javascript", ".mjs": "text/javascript", ".wasm": "application/wasm"}


@functools.cache
def _compressed(path: Path, version: str) -> bytes:
    return gzip.compress(path.read_bytes(), 6)


class Handler(SimpleHTTPRequestHandler):
    """Serves only what the build wrote, as the folder may hold other files too."""

    protocol_version = "HTTP/1.1"
    extensions_map = TYPES

    def send_head(self) -> BinaryIO | None:
        root, path = Path(self.directory), Path(self.translate_path(self.path))
        if path.is_dir():
            path /= "index.html"
        version = json.loads((root / WRITTEN).read_bytes()).get(path.relative_to(root).as_posix())
        if not version or not path.is_file():
            self.send_error(HTTPStatus.NOT_FOUND)
            return None
        known = self.headers["If-None-Match"] == f'"{version}"'
        packs = "gzip" in self.headers.get("Accept-Encoding", "") and path.suffix not in ".whl.zip"
        content = b"" if known else _compressed(path, version) if packs else path.read_bytes()
        self.send_response(HTTPStatus.NOT_MODIFIED if known else HTTPStatus.OK)
        headers = {"ETag": f'"{version}"', "Cache-Control": "no-cache"}
        if not known:
            headers |= {"Content-Type": self.guess_type(path), "Content-Length": str(len(content))}
            headers |= {"Content-Encoding": "gzip"} if packs else {}
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        return io.BytesIO(content)

    def log_message(self, format: str, *args: Any) -> None:
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 512  # A class opens the link at the same moment.

    def __init__(self, folder: Path, ip: str = "127.0.0.1", port: int = 0) -> None:
        super().__init__((ip, port), functools.partial(Handler, directory=str(folder.resolve())))


def serve(folder: Path, ip: str, port: int) -> None:
    with Server(folder, ip, port) as server, contextlib.suppress(KeyboardInterrupt):
        print(f"Open http://{ip}:{server.server_port}/ and press Ctrl+C here to stop.", flush=True)
        server.serve_forever()
