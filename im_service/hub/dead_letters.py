"""Tasks that failed for good. Staff see them, and may have them tried again."""

from collections.abc import Sequence
from typing import Any

from pydantic import Field
from sqlalchemy import Connection, Row, delete, func, insert, select

from im_service.desk.ledger import Ledger
from im_service.desk.records import TURN
from im_service.desk.views import Record
from im_service.errors import InvalidError, NotFoundError
from im_service.hub.tasks import Task, kind_of
from im_service.storage.tables.desk import dead_letters, messages
from im_service.tenants import Tenant

_COPIED = ("lane", "session_id", "message_id", "trace_id", "payload")


class DeadLetter(Record):
    kind: str = Field(description="turn, tool, delivery, intake or judge.")
    session_id: int
    trace_id: str
    text: str = Field(description="The question, or the reply that was not delivered.")
    error: str


def add(ledger: Ledger, task: Task, error: str) -> None:
    ledger.given_up += 1
    copy = {name: getattr(task, name) for name in _COPIED}
    ledger.connection.execute(insert(dead_letters).values(tenant=ledger.tenant.name, error=error, **copy))


def page(connection: Connection, tenant: Tenant, offset: int, limit: int) -> tuple[list[DeadLetter], int]:
    """Newest first."""
    ours = dead_letters.c.tenant == tenant.name
    query = select(dead_letters, func.coalesce(messages.c.content, "").label("text")).where(ours)
    query = query.outerjoin(messages, messages.c.id == dead_letters.c.message_id).order_by(
        dead_letters.c.id.desc()
    )
    rows: Sequence[Row[Any]] = connection.execute(query.offset(offset).limit(limit)).all()
    total = connection.execute(select(func.count()).where(ours)).scalar_one()
    return [DeadLetter.of(row, tenant, kind=kind_of(row.lane)) for row in rows], total


def discard(ledger: Ledger, letter_id: int) -> Row[Any]:
    this = delete(dead_letters).filter_by(tenant=ledger.tenant.name, id=letter_id)
    if (letter := ledger.connection.execute(this.returning(dead_letters)).first()) is None:
        raise NotFoundError(f"There is no dead letter {letter_id}.")
    return letter


def replay(ledger: Ledger, letter_id: int) -> None:
    letter = discard(ledger, letter_id)
    if kind_of(letter.lane) == TURN and not ledger.session(letter.session_id).is_with_ai:
        raise InvalidError("That conversation is no longer with the AI.")
    ledger.trace_id = letter.trace_id
    ledger.add_task(letter.lane, letter.session_id, letter.message_id, letter.payload | {"replayed": True})
