"""Everything held about one customer: to hand over, or to erase."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, Select, Table, delete, select, update

from im_service.desk.frames import to_inbox
from im_service.desk.ledger import Ledger
from im_service.desk.queueing import drain
from im_service.storage.tables.accounts import identities
from im_service.storage.tables.desk import (
    attachments,
    dead_letters,
    messages,
    notes,
    outbox,
    sessions,
    tasks,
    transfers,
)
from im_service.storage.tables.reports import events, feedback

# Every table with a `session_id` that may hold a customer's words.
OF_SESSIONS = (messages, notes, attachments, feedback, transfers, tasks, dead_letters, outbox)


def _their_sessions(tenant: str, user_id: int) -> Select[Any]:
    return select(sessions.c.id).filter_by(tenant=tenant, user_id=user_id)


def rows_about(
    connection: Connection, tenant: str, user_id: int, tables: Sequence[Table]
) -> list[Sequence[Row[Any]]]:
    theirs = _their_sessions(tenant, user_id)
    queries = [
        select(table).where(table.c.tenant == tenant, table.c.user_id == user_id)
        if "user_id" in table.c
        else select(table).where(table.c.session_id.in_(theirs))
        for table in tables
    ]
    return [sorted(connection.execute(query), key=lambda row: row.id) for query in queries]


def erase(ledger: Ledger, user_id: int) -> int:
    """Gives the number of sessions. The log keeps that things happened, but not to whom or in what words."""
    tenant, connection = ledger.tenant.name, ledger.connection
    theirs = _their_sessions(tenant, user_id)
    session_ids = connection.scalars(theirs).all()
    ledger.forget(session_ids)
    for table in OF_SESSIONS:
        connection.execute(delete(table).where(table.c.session_id.in_(theirs)))
    blank: dict[str, Any] = {"user_id": 0, "session_id": 0, "message_id": 0, "extra": {}, "meta": {}}
    connection.execute(update(events).filter_by(tenant=tenant, user_id=user_id).values(blank))
    connection.execute(delete(sessions).filter_by(tenant=tenant, user_id=user_id))
    is_theirs = (identities.c.id == -user_id) | (identities.c.linked_user_id == user_id)
    connection.execute(
        delete(identities).filter_by(tenant=tenant).where(is_theirs, identities.c.source != "account")
    )
    for session_id in session_ids:
        ledger.tell(to_inbox(session_id, "erased"))
    drain(ledger)
    return len(session_ids)
