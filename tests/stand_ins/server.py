"""A small HTTP server on a thread, so that it serves sync tests, async tests and subprocesses alike."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    path: str
    headers: Message
    body: dict
    raw: bytes


class StandIn:
    """Use it in a `with`. `requests` holds all it got; statuses put in `failures` are answered first."""

    path = ""

    def __init__(self):
        self.requests = []
        self.failures = []
        self.headers = {}
        self.closing = threading.Event()

    def answer(self, request):
        """A status, and a JSON value, a file's bytes or an iterator of server-sent events."""
        raise NotImplementedError

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        self.url = self.origin + self.path
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def do_POST(self):
        stand_in = self.server.stand_in
        raw = self.rfile.read(int(self.headers["Content-Length"] or 0))
        is_json = "json" in (self.headers["Content-Type"] or "")
        request = Request(self.path, self.headers, json.loads(raw) if is_json else {}, raw)
        stand_in.requests.append(request)
        if stand_in.failures:
            status, reply = stand_in.failures.pop(0), {"error": {"message": "provider's private detail"}}
        else:
            status, reply = stand_in.answer(request)
        if isinstance(reply, dict | list):
            kind, pieces = "application/json", [json.dumps(reply).encode()]
        elif isinstance(reply, bytes):
            kind, pieces = "application/octet-stream", [reply]
        else:
            kind, pieces = "text/event-stream", (f"data: {event}\n\n".encode() for event in reply)
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in ({"Content-Type": kind} | stand_in.headers).items():
                self.send_header(name, value)
            self.end_headers()
            for piece in pieces:
                self.wfile.write(piece)

    do_GET = do_POST

    def log_message(self, *arguments):
        pass
