"""One transaction on a tenant's desk. What it changes, logs and announces commits together."""

import os
from collections.abc import Collection, Mapping
from itertools import groupby
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, Executable, bindparam, delete, insert, select, text, update

from im_service.clock import now_ms
from im_service.desk.frames import Dispatch, message_dispatch
from im_service.desk.records import DELIVERY, TURN, WEB, Content, Message, Sender, Session
from im_service.errors import NotFoundError
from im_service.reports.recording import EventName, EventSource, Recorder
from im_service.storage.tables.desk import messages, outbox, sessions, tasks
from im_service.tenants import Tenant

IS_OPEN = text("sessions.status < 3")  # spelled out, so that the partial index applies

LEASE_MS = 15_000
_LAST_MSG_LENGTH = 255
_SOURCES: dict[Sender, EventSource] = {
    Sender.SYSTEM: "system",
    Sender.CUSTOMER: "user",
    Sender.STAFF: "staff",
    Sender.AI: "ai",
}

# Statements on every message's way are built once: building one costs more than running it.
_SESSION = select(sessions).where(sessions.c.id == bindparam("id"), sessions.c.tenant == bindparam("tenant"))
_OPEN_SESSION = select(sessions).where(
    sessions.c.tenant == bindparam("tenant"),
    sessions.c.user_id == bindparam("user_id"),
    sessions.c.channel == bindparam("channel"),
    sessions.c.scope == bindparam("scope"),
    IS_OPEN,
)
_REPEATED = select(messages).where(
    messages.c.tenant == bindparam("tenant"), messages.c.dedupe_key == bindparam("key")
)
_UPDATE_SESSION = update(sessions).where(sessions.c.id == bindparam("session_id"))
_INSERT_MESSAGE = insert(messages).returning(messages.c.id)
_INSERT_OUTBOX = insert(outbox)
_INSERT_TASK = insert(tasks)
IN_LANE = (tasks.c.tenant == bindparam("tenant")) & (tasks.c.lane == bindparam("lane"))
_FIRST_LEASE = select(tasks.c.lease, tasks.c.lease_until).where(IN_LANE).order_by(tasks.c.id).limit(1)


def new_trace_id() -> str:
    return os.urandom(16).hex()


def session_by_id(connection: Connection, tenant: str, session_id: int) -> Session:
    if (row := connection.execute(_SESSION, {"id": session_id, "tenant": tenant}).first()) is None:
        raise NotFoundError("There is no such session.")
    return Session(**row._asdict())


def open_session_of(
    connection: Connection, tenant: str, channel: str, user_id: int, scope: str = ""
) -> Session | None:
    key = {"tenant": tenant, "channel": channel, "user_id": user_id, "scope": scope}
    row = connection.execute(_OPEN_SESSION, key).first()
    return Session(**row._asdict()) if row else None


class Ledger:
    def __init__(self, connection: Connection, tenant: Tenant, node: str) -> None:
        self.node = node  # empty in a process that works on no tasks
        self.connection = connection
        self.tenant = tenant
        self.now = now_ms()
        self.trace_id = ""
        self.recorder = Recorder(tenant.name, self.now)
        self.lanes_with_work: set[str] = set()
        self.lanes_ended: set[str] = set()
        self.given_up = 0  # tasks
        self.waiting_turns: int | None = None  # counted once a transaction
        self.announced: list[tuple[int, Dispatch | None]] = []  # None: only that the session changed
        self._sessions: dict[int, Session] = {}  # one object a row, so that none goes stale

    def session(self, session_id: int) -> Session:
        return self._sessions.get(session_id) or self._keep(
            session_by_id(self.connection, self.tenant.name, session_id)
        )

    def open_session(self, channel: str, user_id: int, scope: str) -> Session | None:
        session = open_session_of(self.connection, self.tenant.name, channel, user_id, scope)
        return self._keep(session) if session else None

    def sessions(self, statement: Executable) -> list[Session]:
        return [self._keep(Session(**row._asdict())) for row in self.connection.execute(statement)]

    def change(self, session: Session, **values: Any) -> None:
        self.change_many([(session, values)])

    def change_many(self, changes: list[tuple[Session, dict[str, Any]]]) -> None:
        """Every change must name the same fields."""
        for session, values in changes:
            # It grows with every change, so that a client can tell the newer of two copies.
            values["updated_at"] = max(self.now, session.updated_at + 1)
            for name, value in values.items():
                setattr(session, name, value)
            self.touch(session.id)
        if changes:
            rows = [{"session_id": session.id, **values} for session, values in changes]
            self.connection.execute(_UPDATE_SESSION, rows)

    def repeated(self, key: str | None) -> Message | None:
        row = key and self.connection.execute(_REPEATED, {"tenant": self.tenant.name, "key": key}).first()
        return Message(**row._asdict()) if row else None

    def post(
        self,
        session: Session,
        sender: Sender,
        content: Content,
        *,
        sender_id: int = 0,
        key: str | None = None,
        skip: str = "",
        changes: Mapping[str, Any] | None = None,
    ) -> Message:
        """Save a message, with the `changes` that it makes to its session, and announce it."""
        values: dict[str, Any] = {
            "tenant": self.tenant.name,
            "created_at": self.now,
            "updated_at": self.now,
            "session_id": session.id,
            "user_id": session.user_id,
            "sender_type": int(sender),
            "sender_id": sender_id,
            "type": content.type,
            "content": content.text,
            "extra": content.extra,
            "is_read": False,
            "dedupe_key": key,
        }
        message = Message(id=self.connection.execute(_INSERT_MESSAGE, values).scalar_one(), **values)
        session_values = {
            "last_msg": content.text[:_LAST_MSG_LENGTH],
            "active_at": self.now,
            **(changes or {}),
        }
        is_reply = sender == Sender.AI or (sender == Sender.STAFF and sender_id)
        if is_reply and session.first_asked_at and not session.first_replied_at:
            session_values["first_replied_at"] = self.now
            self.recorder.measure("first_reply", self.now - session.first_asked_at, sender_id)
        self.change(session, **session_values)
        self.log(
            "message_sent", _SOURCES[sender], session, message_id=message.id, extra={"type": content.type}
        )
        self.tell(message_dispatch(self.tenant, session, message, skip))
        if session.channel != WEB and sender != Sender.CUSTOMER:
            self.add_task(f"{DELIVERY}:{session.key}", session.id, message.id)
        return message

    def add_task(self, lane: str, session_id: int = 0, message_id: int = 0, payload: Any = None) -> None:
        """A lane's tasks share one lease, so that one process works on them, in order."""
        where = {"tenant": self.tenant.name, "lane": lane}
        first = self.connection.execute(_FIRST_LEASE, where).first()
        lease, until = first or (self.node, self.now + LEASE_MS if self.node else 0)
        about = {"session_id": session_id, "message_id": message_id, "trace_id": self.trace_id}
        self.connection.execute(
            _INSERT_TASK, where | about | {"payload": payload or {}, "lease": lease, "lease_until": until}
        )
        self.lanes_with_work.add(lane)

    def silence_ai(self, session: Session) -> None:
        lane = f"{TURN}:{session.id}"
        self.connection.execute(delete(tasks).where(IN_LANE), {"tenant": self.tenant.name, "lane": lane})
        self.lanes_with_work.discard(lane)
        self.lanes_ended.add(lane)

    def forget(self, session_ids: Collection[int]) -> None:
        """Drop what this transaction still has to write about sessions that are being erased."""
        self.recorder.flush(self.connection)
        self.announced = [each for each in self.announced if each[0] not in session_ids]
        self.lanes_ended.update(f"{TURN}:{session_id}" for session_id in session_ids)
        for session_id in session_ids:
            self._sessions.pop(session_id, None)

    def tell(self, dispatch: Dispatch) -> None:
        self.announced.append((dispatch.frame["session_id"], dispatch))

    def touch(self, session_id: int) -> None:
        self.announced.append((session_id, None))

    def log(self, event: EventName, source: EventSource, session: Session, **details: Any) -> None:
        about = {"session_id": session.id, "user_id": session.user_id, "staff_id": session.staff_id}
        self.recorder.log(event, source, trace_id=self.trace_id, **(about | details))

    def flush(self) -> None:
        self.recorder.flush(self.connection)
        stamp = {"tenant": self.tenant.name, "created_at": self.now, "updated_at": self.now}
        rows = [
            {**stamp, "session_id": session_id, "dispatches": [each for _, each in group if each]}
            for session_id, group in groupby(self.announced, itemgetter(0))
        ]
        if rows:
            self.connection.execute(_INSERT_OUTBOX, rows)

    def _keep(self, session: Session) -> Session:
        return self._sessions.setdefault(session.id, session)
