"""What sockets are told, and who may hear it."""

from typing import Any, NamedTuple

from im_service.clock import rfc3339
from im_service.desk.records import Message, Sender, Session
from im_service.tenants import Tenant

Frame = dict[str, Any]

INBOX = "inbox"  # every member of staff who may view sessions


class Dispatch(NamedTuple):
    frame: Frame
    to: list[str]
    to_synced: list[str]  # of these audiences, only sockets opened with `sync=1`
    skip: str = ""  # the socket that caused it


def frame(type: str, session_id: int, payload: dict[str, Any] | None) -> Frame:
    return {"type": type, "session_id": session_id, "payload": payload}


def customer_audience(channel: str, user_id: int) -> str:
    return f"customer:{channel}:{user_id}"


def staff_audience(staff_id: int) -> str:
    return f"staff:{staff_id}"


def to_customer(session: Session, type: str, **payload: Any) -> Dispatch:
    return Dispatch(
        frame(type, session.id, payload), [customer_audience(session.channel, session.user_id)], []
    )


def to_staff(staff_id: int, session: Session, type: str, **payload: Any) -> Dispatch:
    return Dispatch(frame(type, session.id, payload), [staff_audience(staff_id)], [])


def to_inbox(session_id: int, type: str, **payload: Any) -> Dispatch:
    return Dispatch(frame(type, session_id, payload), [], [INBOX])


def message_frame(tenant: Tenant, message: Message) -> Frame:
    payload: dict[str, Any] = {
        "msg_id": str(message.id),
        "msg_type": message.type,
        "content": message.content,
        "sender_type": message.sender_type,
        "sender_id": message.sender_id,
        "created_at": rfc3339(message.created_at, tenant.zone),
    }
    if message.extra:
        payload["extra"] = message.extra
    if message.dedupe_key:
        payload["client_id"] = message.client_id
    return frame("msg", message.session_id, payload)


def message_dispatch(tenant: Tenant, session: Session, message: Message, skip: str) -> Dispatch:
    """LYShop's clients show their own messages themselves, so a plain socket hears only the other side."""
    customer = [customer_audience(session.channel, session.user_id)]
    holder = [staff_audience(session.holder)] if session.holder else []
    other, own = (holder, customer) if message.sender_type == Sender.CUSTOMER else (customer, holder)
    return Dispatch(message_frame(tenant, message), other, [*own, INBOX], skip)
