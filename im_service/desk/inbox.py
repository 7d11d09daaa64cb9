"""Reading sessions and transcripts."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, func, select

from im_service.accounts.identity import Identity
from im_service.desk.ledger import session_by_id
from im_service.desk.records import Message, Mode, Session, Status
from im_service.errors import ForbiddenError
from im_service.storage.tables.desk import messages, notes, sessions, staff

_LISTED = 50

_LATEST = (
    select(messages)
    .where(messages.c.session_id == bindparam("session_id"))
    .order_by(messages.c.id.desc())
    .limit(bindparam("limit"))
    .offset(bindparam("offset"))
)


def readable_session(connection: Connection, who: Identity, session_id: int) -> Session:
    """Staff may read any session of their tenant, and a customer only their own."""
    session = session_by_id(connection, who.tenant.name, session_id)
    if who.role == "user" and session.user_id != who.user_id:
        raise ForbiddenError("This session is not yours.")
    return session


def latest_messages(connection: Connection, session_id: int, *, limit: int, offset: int = 0) -> list[Message]:
    """Newest first."""
    rows = connection.execute(_LATEST, {"session_id": session_id, "limit": limit, "offset": offset})
    return [Message(**row._asdict()) for row in rows]


def transcript_page(
    connection: Connection, who: Identity, session_id: int, offset: int, limit: int
) -> tuple[Session, list[Message], int]:
    session = readable_session(connection, who, session_id)
    total = connection.scalar(select(func.count()).where(messages.c.session_id == session_id))
    return session, latest_messages(connection, session_id, limit=limit, offset=offset), total or 0


def list_sessions(
    connection: Connection,
    tenant: str,
    *,
    staff_id: int | None = None,
    status: int | None = None,
    user_id: int | None = None,
    mode: Mode | None = None,
    page: int = 1,
) -> list[Session]:
    """The latest that match. The first page also has all that wait or are held, however old."""
    asked = {"tenant": tenant, "staff_id": staff_id, "status": status, "user_id": user_id, "mode": mode}
    matching = select(sessions).filter_by(**{name: value for name, value in asked.items() if value})
    # Sorting by an expression keeps SQLite from walking every session by date to find one customer's.
    recency = sessions.c.updated_at + 0 if user_id else sessions.c.updated_at
    queries = [matching.order_by(recency.desc()).limit(_LISTED).offset((page - 1) * _LISTED)]
    if page == 1:
        anyone = sessions.c.staff_id.in_(select(staff.c.admin_id).where(staff.c.tenant == tenant))
        needing_people: dict[int, list[ColumnElement[bool]]] = {Status.WAITING: [], Status.SERVING: [anyone]}
        queries += [
            matching.where(sessions.c.status == state, *more)
            for state, more in needing_people.items()
            if not status or status == state
        ]
    found = {row.id: Session(**row._asdict()) for query in queries for row in connection.execute(query)}
    return sorted(found.values(), key=lambda session: (session.updated_at, session.id), reverse=True)


def notes_on(connection: Connection, who: Identity, session_id: int) -> Sequence[Row[Any]]:
    session = session_by_id(connection, who.tenant.name, session_id)
    return connection.execute(
        select(notes).where(notes.c.session_id == session.id).order_by(notes.c.id)
    ).all()
