"""What the passing of time does to a desk."""

from sqlalchemy import Connection, delete, func, select, union

from im_service.desk import presence
from im_service.desk.ledger import IS_OPEN, Ledger
from im_service.desk.lifecycle import end
from im_service.desk.queueing import drain
from im_service.storage.tables.desk import outbox, sessions, staff

_OUTBOX_KEPT_MS = 120_000
_CLOSED_AT_ONCE = 200  # so that chats never wait long behind a sweep


def busy_tenants(connection: Connection) -> list[str]:
    with_work = union(
        select(sessions.c.tenant).where(IS_OPEN),
        select(staff.c.tenant).where(staff.c.is_online),
        select(outbox.c.tenant),
    )
    return list(connection.scalars(with_work))


def sweep(ledger: Ledger, watching_since: int) -> None:
    tenant = ledger.tenant
    # A shopper who left a message is owed a reply, however long that takes.
    idle = select(sessions).where(
        sessions.c.tenant == tenant.name,
        sessions.c.status.in_((1, 2)),
        sessions.c.active_at < ledger.now - int(tenant.options.idle_minutes * 60_000),
        ~sessions.c.owed_reply,
    )
    for session in ledger.sessions(idle.limit(_CLOSED_AT_ONCE)):
        end(ledger, session, reason="idle")
    presence.expire(ledger, watching_since)
    drain(ledger)  # which is also what starts the routing when the shop opens
    _prune_outbox(ledger)


def _prune_outbox(ledger: Ledger) -> None:
    ours = outbox.c.tenant == ledger.tenant.name
    first_kept = select(outbox.c.id).where(ours, outbox.c.created_at > ledger.now - _OUTBOX_KEPT_MS)
    boundary = func.coalesce(first_kept.order_by(outbox.c.id).limit(1).scalar_subquery(), 2**62)
    ledger.connection.execute(delete(outbox).where(ours, outbox.c.id < boundary))
