"""People's messages, and what each one sets off."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Row, bindparam, insert, update

from im_service.accounts.identity import Identity
from im_service.desk.auto_replies import matching_reply
from im_service.desk.content import with_upload
from im_service.desk.frames import to_inbox
from im_service.desk.ledger import Ledger
from im_service.desk.lifecycle import hand_off, held_by
from im_service.desk.queueing import invite_message_if_away
from im_service.desk.records import WEB, Content, Message, Origin, Sender, Session, Status, dedupe_key
from im_service.errors import InvalidError
from im_service.storage.tables.desk import messages, notes
from pipelines.language import language_of

_READ_BY_STAFF = (
    update(messages)
    .where(
        messages.c.session_id == bindparam("of_session"),
        messages.c.sender_type == int(Sender.CUSTOMER),
        ~messages.c.is_read,
    )
    .values(is_read=True)
)


def from_customer(
    ledger: Ledger, session: Session, content: Content, origin: Origin, *, wants_person: bool
) -> Message:
    if content.type == "system":
        raise InvalidError("A customer cannot send a system message.")
    is_text, was_waiting = content.type == "text", session.status == Status.WAITING
    changes = {
        "unread_count": session.unread_count + 1,
        "first_asked_at": session.first_asked_at or ledger.now,
        "language": language_of([content.text], session.language) if is_text else session.language,
        "owed_reply": session.owed_reply
        or was_waiting
        or (session.mode == "human" and not session.first_replied_at),
    }
    message = ledger.post(
        session,
        Sender.CUSTOMER,
        with_upload(ledger, session, content),
        sender_id=session.user_id,
        key=dedupe_key(session.channel, Sender.CUSTOMER, session.user_id, origin),
        skip=origin.socket,
        changes=changes,
    )
    if wants_person:
        hand_off(ledger, session, reason="keyword")
    if was_waiting:
        if is_text and (reply := matching_reply(ledger.connection, session.tenant, content.text)):
            ledger.post(session, Sender.STAFF, Content(reply))
        else:
            invite_message_if_away(ledger, session)
    return message


def reply(ledger: Ledger, who: Identity, session_id: int, content: Content, origin: Origin) -> Message:
    key = dedupe_key(WEB, Sender.STAFF, who.user_id, origin)
    if earlier := ledger.repeated(key):
        return earlier
    session = held_by(ledger.session(session_id), who)
    if session.unread_count:
        ledger.connection.execute(_READ_BY_STAFF, {"of_session": session_id})
    return ledger.post(
        session,
        Sender.STAFF,
        with_upload(ledger, session, content),
        sender_id=who.user_id,
        key=key,
        skip=origin.socket,
        changes={"owed_reply": False, "unread_count": 0},
    )


def mark_read_by_staff(ledger: Ledger, session_id: int) -> None:
    if (session := ledger.session(session_id)).unread_count:
        ledger.connection.execute(_READ_BY_STAFF, {"of_session": session_id})
        ledger.change(session, unread_count=0)


def mark_delivered(ledger: Ledger, message_ids: Collection[int]) -> None:
    """These have reached the customer, so a plain reconnect must not repeat them."""
    ledger.connection.execute(update(messages).where(messages.c.id.in_(message_ids)).values(is_read=True))


def add_note(ledger: Ledger, staff_id: int, session_id: int, content: str) -> Row[Any]:
    """With `staff_id` 0, the note is the service's own."""
    session = ledger.session(session_id)
    new = insert(notes).values(
        tenant=session.tenant, session_id=session_id, staff_id=staff_id, content=content
    )
    note = ledger.connection.execute(new.returning(notes)).one()
    ledger.tell(to_inbox(session_id, "note", id=note.id, staff_id=staff_id, content=content))
    return note
