"""Who talks to the service while it breaks: clients that follow docs/socket.md, and outside services."""

import asyncio
import json
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import httpx
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from tests.stand_ins.channels import WebhookSide
from tests.stand_ins.server import Request
from tests.stand_ins.services import OpenAIServer, RerankServer


class Client:
    """It has one message on its way at a time, and repeats it until it is acknowledged."""

    def __init__(self, url: str, token: str, user_id: int) -> None:
        self._url = f"ws{url.removeprefix('http')}/ws/im?sync=1&token={token}"
        self.user_id = user_id
        self.written: list[str] = []
        self.heard: list[int] = []
        self.connections = self.refusals = self._acknowledged = 0

    @property
    def unacknowledged(self) -> list[str]:
        return self.written[self._acknowledged :]

    def write(self, text: str) -> None:
        self.written.append(text)

    async def run(self) -> None:
        while True:
            with suppress(OSError, WebSocketException):
                async with connect(
                    f"{self._url}&after={self.heard[-1] if self.heard else 0}", proxy=None
                ) as socket:
                    self.connections += 1
                    await self._converse(socket)
            await asyncio.sleep(0.2)

    async def _converse(self, socket: ClientConnection) -> None:
        is_on_its_way = False
        while True:
            if self.unacknowledged and not is_on_its_way:
                payload = {"content": self.unacknowledged[0], "client_id": str(self._acknowledged)}
                await socket.send(json.dumps({"type": "msg", "payload": payload}))
                is_on_its_way = True
            try:
                frame = json.loads(await asyncio.wait_for(socket.recv(), 0.1))
            except TimeoutError:
                continue
            if frame["type"] == "msg":
                self.heard.append(int(frame["payload"]["msg_id"]))
            elif frame["type"] == "ack":
                self._acknowledged, is_on_its_way = self._acknowledged + 1, False
            elif frame["type"] == "error":
                self.refusals, is_on_its_way = self.refusals + 1, False
                await asyncio.sleep(0.2)


class Partner(WebhookSide):
    """A shop's own system on the webhook channel."""

    is_done = False
    posted = 0

    async def post_on(self) -> None:
        while not self.is_done:
            while not await self._posts():  # noqa: ASYNC110
                await asyncio.sleep(0.2)
            self.posted += 1
            await asyncio.sleep(0.5)

    async def _posts(self) -> bool:
        with suppress(httpx.TransportError):
            return (
                await self.write("11", f"Do you ship abroad, crate {self.posted}?", self.posted)
            ).is_success
        return False

    def problems(self, stored: Sequence[Any], answers: Counter[int]) -> list[str]:
        events, replies = (
            [row for row in stored if (row.sender_type == 1) == is_event] for is_event in (True, False)
        )
        called = {request.headers["webhook-id"]: request.body["trace_id"] for request in self.requests}
        checks = {
            "the webhook's events are not stored once": len(events) == self.posted,
            "an event has no answer, or two": all(answers[row.id] == 1 for row in events),
            "the callback did not get each reply under one id, in order": list(called.values())
            == [row.extra["trace_id"] for row in replies],
        }
        return [problem for problem, holds in checks.items() if not holds]


class Fickle(OpenAIServer):
    """Chat, embedding and rerank services that are well, stalled or broken, and a Qdrant never well."""

    mood = "well"

    def __init__(self) -> None:
        super().__init__("Yes, we do.")
        self._reranker = RerankServer()

    def settings(self) -> dict[str, Any]:
        model = {"url": self.url, "model": "m"}
        connections = {"chat": model, "embedding": model, "rerank": {"url": f"{self.origin}/rerank"}}
        # The usual limit would spare the shoppers most of these faults.
        limits = {"model_calls": 10_000}
        return {"connections": connections, "qdrant": {"url": self.origin}, "limits": limits}

    def answer(self, request: Request) -> tuple[int, Any]:
        if self.mood == "stalled":
            self.closing.wait(20)
        if self.mood != "well" or request.path.startswith("/collections"):
            return 500, {}
        return (self._reranker if request.path == "/rerank" else super()).answer(request)
