"""Serves the page on loopback. A browser asks for the newest frame when it is ready for one."""

import json
import re
import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from swath.errors import ServerError
from swath.outputs.base import Record
from swath.view.state import State

_FILES = {
    "/": ("page.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
}
_POLICY = "default-src 'self'; img-src data:; frame-ancestors 'none'"
_WAIT_S = 5


class _Handler(BaseHTTPRequestHandler):
    timeout = 30
    state: State

    def do_GET(self) -> None:
        with suppress(OSError):  # the browser left
            # Another site's name can be made to resolve to loopback.
            if not re.fullmatch(r"(127\.0\.0\.1|localhost)(:\d+)?", self.headers.get("Host", "")):
                self.send_error(HTTPStatus.FORBIDDEN, "open it as 127.0.0.1 or localhost")
            elif asked := re.fullmatch(r"/state\?after=(\d{1,12})", self.path):
                self._send(
                    json.dumps(self.state.after(int(asked[1]), _WAIT_S)).encode(),
                    "application/json",
                )
            elif self.path in _FILES:
                name, kind = _FILES[self.path]
                self._send(Path(__file__).with_name(name).read_bytes(), kind)
            else:
                self.send_error(HTTPStatus.NOT_FOUND)

    def _send(self, content: bytes, kind: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Content-Security-Policy", _POLICY)
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: object) -> None:
        pass


class View:
    """An output that is a page. Port 0 takes a free one."""

    def __init__(self, port: int) -> None:
        self.state = State()
        handler = type("Handler", (_Handler,), {"state": self.state})
        try:
            self._server = ThreadingHTTPServer(("127.0.0.1", port), handler)
        except OSError as error:
            raise ServerError(f"cannot serve the view on port {port}: {error.strerror}") from error
        self.url = f"http://127.0.0.1:{self._server.server_port}/"
        threading.Thread(
            target=self._server.serve_forever, args=[0.1], name="swath-view", daemon=True
        ).start()

    def add(self, record: Record) -> None:
        self.state.add(record)

    def close(self) -> None:
        self._server.shutdown()
        self._server.server_close()
