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


class StandIn:
    """Use it in a `with`. `requests` holds all it got; statuses put in `failures` are answered first."""

    path = ""

    def __init__(self):
        self.requests = []
        self.failures = []
        self.headers = {}
        self.closing = threading.Event()

    def answer(self, request):
        """A status, and either a JSON value or an iterator of server-sent events."""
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
        request = Request(
            self.path, self.headers, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        )
        stand_in.requests.append(request)
        if stand_in.failures:
            status, reply = stand_in.failures.pop(0), {"error": {"message": "provider's private detail"}}
        else:
            status, reply = stand_in.answer(request)
        whole = isinstance(reply, dict | list)
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "application/json" if whole else "text/event-stream")
            for name, value in stand_in.headers.items():
                self.send_header(name, value)
            self.end_headers()
            for piece in [json.dumps(reply)] if whole else (f"data: {event}\n\n" for event in reply):
                self.wfile.write(piece.encode())

    def log_message(self, *arguments):
        pass
