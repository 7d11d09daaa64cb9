"""What the assistant remembers. It is read from the transcript, and so is no second store."""

from sqlalchemy import Connection, bindparam, select

from im_service.desk.records import Sender, Session
from im_service.hub.tasks import Task
from im_service.storage.tables.desk import messages, sessions
from pipelines.turn import Said

_REMEMBERED = 8

# By customer and scope. A channel's user is the shop's customer only through a link that the shop signed.
_LATEST = (
    select(*messages.c["id", "created_at", "sender_type", "type", "content"])
    .join(sessions, sessions.c.id == messages.c.session_id)
    .where(messages.c.tenant == bindparam("tenant"), messages.c.user_id == bindparam("user_id"))
    .where(sessions.c.scope == bindparam("scope"))
    .order_by(messages.c.id.desc())
    .limit(3 * _REMEMBERED)
)


def recall(
    connection: Connection, session: Session, before: Task | None = None, idle_minutes: float = float("inf")
) -> list[Said]:
    """Oldest first, back to the last long silence, and without the shopper's words from `before` on."""
    said: list[Said] = []
    later = before.created_at if before else 0
    whose = {"tenant": session.tenant, "user_id": session.user_id, "scope": session.scope}
    for message in connection.execute(_LATEST, whose).all():
        if later - message.created_at > idle_minutes * 60_000:
            break
        later, is_shoppers = min(later, message.created_at), message.sender_type == Sender.CUSTOMER
        if message.type == "text" and not (is_shoppers and before and message.id >= before.message_id):
            said.append(Said("user" if is_shoppers else "assistant", message.content))
    return said[:_REMEMBERED][::-1]
