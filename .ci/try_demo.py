"""Start an installed `replydesk serve --demo` in an empty folder, and ask it a question as a shopper."""

import json
import subprocess
import sys
import tempfile

import httpx
from websockets.sync.client import connect

command = [sys.argv[1], "serve", "--demo", "--port", "0", "--json"]
with (
    tempfile.TemporaryDirectory() as folder,
    subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server,
):
    try:
        url = json.loads(server.stdout.readline())["url"]
        for page in ("", "chat", "admin", "im-widget.js"):
            httpx.get(url + page, follow_redirects=True, timeout=30).raise_for_status()
        token = httpx.post(f"{url}api/v1/im/guest", json={}, timeout=30).json()["data"]["token"]
        with connect(f"{url.replace('http', 'ws', 1)}ws/im?token={token}") as socket:
            socket.send(json.dumps({"type": "msg", "payload": {"content": "Do you offer free shipping?"}}))
            frames = (json.loads(socket.recv(timeout=60)) for _ in range(20))
            answer = next(frame["payload"]["content"] for frame in frames if frame["type"] == "msg")
    finally:
        server.terminate()
print(answer)
sys.exit(0 if "¥99" in answer else "That is not the demo shop's answer.")
