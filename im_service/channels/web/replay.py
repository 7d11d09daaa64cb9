"""What a socket missed. It is read up to one moment, and the live frames begin right after that moment."""

from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, false, func, select, true

from im_service.accounts.identity import REPLY, Identity
from im_service.channels.web.fanout import outbox_head
from im_service.channels.web.listener import Listener
from im_service.desk.frames import INBOX
from im_service.desk.ledger import open_session_of
from im_service.desk.records import WEB, Message, Sender, Session
from im_service.storage.tables.desk import messages, sessions

_AT_ONCE = 200


@dataclass(frozen=True, slots=True)
class Moment:
    outbox_position: int
    last_message_id: int
    session: Session | None  # a customer's open one


def present_moment(connection: Connection, who: Identity) -> Moment:
    """A tenant's later messages have higher ids than its earlier ones, whatever other tenants commit."""
    tenant, newest = who.tenant.name, select(messages.c.id).order_by(messages.c.id.desc()).limit(1)
    if who.role == "user":
        session = open_session_of(connection, tenant, WEB, who.user_id)
        newest = newest.where(messages.c.tenant == tenant, messages.c.user_id == who.user_id)
    else:
        session, newest = None, select(func.max(messages.c.id)).where(messages.c.tenant == tenant)
    return Moment(outbox_head(connection, tenant), connection.scalar(newest) or 0, session)


def missed(
    connection: Connection, listener: Listener, after: int, up_to: int, *, only_undelivered: bool
) -> list[Message]:
    """The next few, oldest first."""
    query = (
        select(messages)
        .join(sessions, sessions.c.id == messages.c.session_id)
        .where(messages.c.tenant == listener.who.tenant.name, messages.c.id > after, messages.c.id <= up_to)
        .where(_concerning(listener))
    )
    if only_undelivered:
        query = query.where(~messages.c.is_read, messages.c.sender_type != Sender.CUSTOMER)
    return [
        Message(**row._asdict()) for row in connection.execute(query.order_by(messages.c.id).limit(_AT_ONCE))
    ]


def _concerning(listener: Listener) -> ColumnElement[bool]:
    who = listener.who
    if who.role == "user":
        return (messages.c.user_id == who.user_id) & (sessions.c.channel == WEB)
    if INBOX in listener.audiences:
        return true()
    return sessions.c.staff_id == who.user_id if who.can(REPLY) else false()
