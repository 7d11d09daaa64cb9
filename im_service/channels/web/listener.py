"""One open socket's line of outgoing frames."""

import asyncio
import os
from collections.abc import Awaitable, Callable

from pydantic_core import to_json

from im_service.accounts.identity import REPLY, VIEW, Identity
from im_service.desk.content import with_file_url
from im_service.desk.frames import INBOX, Frame, customer_audience, staff_audience
from im_service.desk.records import WEB

_LONGEST_BACKLOG = 5000


class Listener:
    def __init__(self, who: Identity, base_url: str, *, sync: bool, stream: bool) -> None:
        self.id = os.urandom(8).hex()
        self.who = who
        self.base_url = base_url
        self.sync = sync
        self.stream = stream
        self.fell_behind = asyncio.Event()
        self._backlog: asyncio.Queue[tuple[Frame, int | None]] = asyncio.Queue(_LONGEST_BACKLOG)

    @property
    def audiences(self) -> list[str]:
        if self.who.role == "user":
            return [customer_audience(WEB, self.who.user_id)]
        own = [staff_audience(self.who.user_id)] if self.who.can(REPLY) else []
        return [*own, INBOX] if self.sync and self.who.can(VIEW) else own

    def offer(self, frame: Frame, position: int | None = None) -> None:
        """`position` is the frame's place in the outbox. A reader that stops reading is dropped."""
        if frame["type"] == "delta" and not self.stream:
            return
        if self._backlog.full():
            self.fell_behind.set()
        elif not self.fell_behind.is_set():
            self._backlog.put_nowait((frame, position))

    async def pump(self, send: Callable[[Frame], Awaitable[None]], *, replayed_up_to: int) -> None:
        while True:
            frame, position = await self._backlog.get()
            if position is None or position > replayed_up_to:
                await send(frame)

    def render(self, frame: Frame) -> str:
        if frame["type"] == "msg" and "extra" in (payload := frame["payload"]):
            frame = {**frame, "payload": {**payload, "extra": with_file_url(payload["extra"], self.base_url)}}
        return to_json(frame).decode()
