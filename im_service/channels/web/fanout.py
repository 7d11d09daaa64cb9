"""Brings what is committed to this process's sockets.

A commit only says "look". The frames are then read from the outbox, past the tenant's cursor, as they
also are now and then without a signal: a lost signal delays a frame and never loses it.
"""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Row, bindparam, func, select

from im_service.channels.web.listener import Listener
from im_service.desk.frames import INBOX, Dispatch, customer_audience, frame
from im_service.desk.records import WEB, Session
from im_service.desk.views import session_view
from im_service.storage.database import Database
from im_service.storage.tables.desk import outbox, sessions
from im_service.tenants import Tenants

if TYPE_CHECKING:
    from im_service.operating.shared import Shared

logger = logging.getLogger(__name__)

_LOOK_ANYWAY_SECONDS = 1
_ROWS_AT_ONCE = 500

_PAST_CURSOR = (
    select(*outbox.c["id", "session_id", "dispatches"])
    .where(outbox.c.tenant == bindparam("tenant"), outbox.c.id > bindparam("cursor"))
    .order_by(outbox.c.id)
    .limit(_ROWS_AT_ONCE)
)
_SESSIONS = select(sessions).where(sessions.c.id.in_(bindparam("ids", expanding=True)))


def outbox_head(connection: Connection, tenant: str) -> int:
    return connection.scalar(select(func.max(outbox.c.id)).where(outbox.c.tenant == tenant)) or 0


class _Room:
    """One tenant's sockets."""

    def __init__(self, cursor: int) -> None:
        self.cursor = cursor
        self.listeners: defaultdict[str, set[Listener]] = defaultdict(set)  # by audience
        self.synced: set[Listener] = set()
        self.signal = asyncio.Event()
        self.relay: asyncio.Task[None]

    def among(self, audiences: Iterable[str]) -> set[Listener]:
        return {listener for audience in audiences for listener in self.listeners.get(audience, ())}

    def deliver(self, dispatch: Dispatch, position: int | None = None) -> None:
        for listener in self.among(dispatch.to) | (self.among(dispatch.to_synced) & self.synced):
            if listener.id != dispatch.skip:
                listener.offer(dispatch.frame, position)


class Fanout:
    def __init__(self, db: Database, tenants: Tenants, shared: "Shared | None") -> None:
        self._db = db
        self._tenants = tenants
        self._shared = shared
        self._rooms: dict[str, _Room] = {}

    def look(self, tenant: str) -> None:
        self._tell(tenant, None)

    def whisper(self, tenant: str, dispatch: Dispatch) -> None:
        """Send a frame that is never stored, such as a draft."""
        self._tell(tenant, dispatch)

    def hear(self, tenant: str, dispatch: Sequence[Any] | None) -> None:
        """From this process or from another replica."""
        if room := self._rooms.get(tenant):
            if dispatch:
                room.deliver(Dispatch(*dispatch))
            else:
                room.signal.set()

    def wants_stream(self, session: Session) -> bool:
        if self._shared:
            return session.channel == WEB  # its socket may be anywhere
        room, customer = self._rooms.get(session.tenant), customer_audience(session.channel, session.user_id)
        return room is not None and any(listener.stream for listener in room.among([customer]))

    def _tell(self, tenant: str, dispatch: Dispatch | None) -> None:
        self.hear(tenant, dispatch)
        if self._shared:
            self._shared.tell(tenant, dispatch)

    @asynccontextmanager
    async def subscribed(self, listener: Listener) -> AsyncIterator[None]:
        """The listener is offered everything that commits after the block begins."""
        tenant, audiences = listener.who.tenant.name, listener.audiences
        if not audiences:
            yield
            return
        room = await self._room(tenant)
        for audience in audiences:
            room.listeners[audience].add(listener)
        if listener.sync:
            room.synced.add(listener)
        try:
            yield
        finally:
            room.synced.discard(listener)
            for audience in audiences:
                room.listeners[audience].discard(listener)
                if not room.listeners[audience]:
                    del room.listeners[audience]
            if not room.listeners:
                self._rooms.pop(tenant).relay.cancel()

    async def _room(self, tenant: str) -> _Room:
        if tenant not in self._rooms:
            head = await self._db.read(outbox_head, tenant)
            if tenant not in self._rooms:
                self._rooms[tenant] = room = _Room(head)
                room.relay = asyncio.create_task(self._relay(tenant, room))
        return self._rooms[tenant]

    async def _relay(self, tenant: str, room: _Room) -> None:
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_ANYWAY_SECONDS):
                    await room.signal.wait()
            room.signal.clear()
            try:
                await self._pass_on(tenant, room)
            except Exception:
                logger.exception("The outbox could not be read")

    async def _pass_on(self, name: str, room: _Room) -> None:
        tenant, with_sessions = await self._tenants.get(name), bool(room.synced)
        rows, changed = await self._db.read(_read_news, name, room.cursor, with_sessions)
        if room.synced and not with_sessions:  # one joined during the read
            room.signal.set()
            return
        for row in rows:
            for dispatch in row.dispatches:
                room.deliver(Dispatch(*dispatch), row.id)
            room.cursor = row.id
        for session in changed:
            for audience in (INBOX, customer_audience(session.channel, session.user_id)):
                if listeners := room.among([audience]) & room.synced:
                    view = session_view(session, tenant, for_staff=audience == INBOX).model_dump()
                    for listener in listeners:
                        listener.offer(frame("session", session.id, view), room.cursor)
        if len(rows) == _ROWS_AT_ONCE:
            room.signal.set()


def _read_news(
    connection: Connection, tenant: str, cursor: int, with_sessions: bool
) -> tuple[Sequence[Row[Any]], list[Session]]:
    rows = connection.execute(_PAST_CURSOR, {"tenant": tenant, "cursor": cursor}).all()
    if not (rows and with_sessions):
        return rows, []
    changed = connection.execute(_SESSIONS, {"ids": list({row.session_id for row in rows})})
    return rows, [Session(**row._asdict()) for row in changed]
