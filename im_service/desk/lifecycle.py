"""A session from opening to close, and its changes of hands."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import insert

from im_service.accounts.identity import MANAGE, Identity
from im_service.desk import phrases
from im_service.desk.frames import to_customer, to_staff
from im_service.desk.inbox import readable_session
from im_service.desk.ledger import Ledger
from im_service.desk.presence import enrol
from im_service.desk.queueing import assign, drain, enqueue, invite_message_if_away, loads, online_staff
from im_service.desk.records import Content, Sender, Session, Status
from im_service.desk.summary import cause_of_hand_off, summarise
from im_service.errors import ForbiddenError, InvalidError
from im_service.storage.tables.desk import sessions, transfers
from pipelines.language import Language


def open_session(
    ledger: Ledger,
    channel: str,
    user_id: int,
    *,
    ai_enabled: bool,
    scope: str = "",
    address: str = "",
    visitor: Mapping[str, Any] | None = None,
    language: Language | None = None,
) -> Session:
    """The customer's one open session, made if need be. `language` holds until they have written."""
    if (session := ledger.open_session(channel, user_id, scope)) is None:
        whose = {"channel": channel, "user_id": user_id, "scope": scope, "address": address}
        return _create(ledger, ai_enabled, **whose, visitor=dict(visitor or {}), language=language or "zh")
    if address != session.address:
        ledger.change(session, address=address)
    if visitor and (merged := {**session.visitor, **visitor}) != session.visitor:
        ledger.change(session, visitor=merged)
    if language and language != session.language and not session.first_asked_at:
        ledger.change(session, language=language)
    if not ai_enabled:
        hand_off(ledger, session, reason="ai_off")
    return session


def _create(ledger: Ledger, ai_enabled: bool, **values: Any) -> Session:
    new = insert(sessions).values(
        tenant=ledger.tenant.name,
        created_at=ledger.now,
        updated_at=ledger.now,
        active_at=ledger.now,
        mode="ai",
        status=int(Status.SERVING),
        **values,
    )
    [session] = ledger.sessions(new.returning(sessions))
    ledger.touch(session.id)
    ledger.log("session_created", "user", session, extra={"mode": "ai" if ai_enabled else "human"})
    if not ai_enabled:
        enqueue(ledger, session)
        drain(ledger, newcomer=session)
    return session


def hand_off(ledger: Ledger, session: Session, *, reason: str) -> None:
    if not session.is_with_ai:
        return
    _leave_ai(ledger, session)
    if reason == "ai_off":
        ledger.log("to_human", "system", session, extra={"reason": reason, "cause": reason})
    else:
        answer_id, cause = cause_of_hand_off(ledger.connection, session)
        ledger.log("to_human", "user", session, message_id=answer_id, extra={"reason": reason, **cause})
    # Staff should see in their list what the chat was about, and not this notice.
    kept = {"last_msg": session.last_msg} if session.last_msg else {}
    ledger.post(
        session, Sender.SYSTEM, Content(phrases.HANDING_OFF[session.language], "system"), changes=kept
    )
    enqueue(ledger, session)
    drain(ledger, newcomer=session)
    invite_message_if_away(ledger, session)


def _leave_ai(ledger: Ledger, session: Session) -> None:
    ledger.silence_ai(session)
    summary = summarise(ledger.connection, session)
    ledger.change(
        session, mode="human", summary=summary, queued_at=ledger.now, owed_reply=bool(session.first_asked_at)
    )


def accept(ledger: Ledger, who: Identity, session_id: int) -> None:
    session = ledger.session(session_id)
    if session.status != Status.WAITING:
        raise InvalidError("This session is not waiting.")
    _take(ledger, who, session)
    drain(ledger)


def take_over(ledger: Ledger, who: Identity, session_id: int) -> None:
    session = ledger.session(session_id)
    if not session.is_with_ai:
        raise InvalidError("This session is not with the AI.")
    _leave_ai(ledger, session)
    ledger.post(session, Sender.SYSTEM, Content(phrases.HANDING_OFF[session.language], "system"))
    _take(ledger, who, session)


def _take(ledger: Ledger, who: Identity, session: Session) -> None:
    enrol(ledger, who.user_id)
    assign(ledger, session, who.user_id)
    ledger.log("staff_accept", "staff", session)


def held_by(session: Session, who: Identity) -> Session:
    if session.status == Status.CLOSED:
        raise InvalidError("This session is closed.")
    if not session.holder:
        raise InvalidError("Accept or take over this session first.")
    if session.holder != who.user_id:
        raise ForbiddenError("Another member of staff has this session.")
    return session


def transfer(ledger: Ledger, who: Identity, session_id: int, to_staff_id: int, remark: str) -> None:
    session, from_staff_id = ledger.session(session_id), who.user_id
    if session.holder != from_staff_id:
        raise InvalidError("Only the member of staff who has a session can transfer it.")
    most = online_staff(ledger).get(to_staff_id)
    if to_staff_id == from_staff_id or most is None:
        raise InvalidError("Choose another member of staff who is online.")
    if loads(ledger.connection, ledger.tenant.name)[to_staff_id] >= most:
        raise InvalidError("That member of staff has no room for another session.")
    ledger.change(session, staff_id=to_staff_id)
    record = {"from_staff_id": from_staff_id, "remark": remark}
    ledger.connection.execute(
        insert(transfers).values(
            tenant=session.tenant, session_id=session.id, to_staff_id=to_staff_id, **record
        )
    )
    ledger.log("session_transfer", "staff", session, extra=record)
    ledger.tell(to_staff(from_staff_id, session, "assign", action="transfer_out", to_staff_id=to_staff_id))
    arrival = {"action": "transfer_in", "from_staff_id": from_staff_id, "user_id": session.user_id}
    ledger.tell(to_staff(to_staff_id, session, "assign", **arrival))
    notice = phrases.TRANSFERRED[session.language] + (remark and phrases.COLON[session.language] + remark)
    ledger.post(session, Sender.SYSTEM, Content(notice, "system"))
    ledger.tell(to_customer(session, "assign", action="transfer"))
    drain(ledger)


def hand_back(ledger: Ledger, who: Identity, session_id: int, *, ai_enabled: bool) -> None:
    session = held_by(ledger.session(session_id), who)
    if not ai_enabled:
        raise InvalidError("The AI is switched off.")
    ledger.log("hand_back", "staff", session)
    ledger.change(session, mode="ai", staff_id=0, owed_reply=False)
    ledger.tell(to_staff(who.user_id, session, "assign", action="hand_back"))
    ledger.post(session, Sender.SYSTEM, Content(phrases.HANDED_BACK[session.language], "system"))
    drain(ledger)


def close(ledger: Ledger, who: Identity, session_id: int) -> None:
    session = ledger.session(session_id)
    if session.holder and not who.can(MANAGE):
        held_by(session, who)
    end(ledger, session, reason="staff")
    drain(ledger)


def end(ledger: Ledger, session: Session, *, reason: str) -> None:
    """Close it. `drain` must follow, to fill the slot or the gap in the queue."""
    if session.status == Status.CLOSED:
        return
    holder = session.holder
    ledger.silence_ai(session)
    ledger.change(session, status=int(Status.CLOSED), queue_position=0)
    ledger.log("session_close", "system", session, extra={"reason": reason})
    if session.first_asked_at:
        ledger.recorder.measure("settled_by_ai", int(session.ai_answered and not session.queued_at), holder)
    ledger.tell(to_customer(session, "close"))
    if holder:
        ledger.tell(to_staff(holder, session, "close"))


def rate(ledger: Ledger, who: Identity, session_id: int, rating: int, comment: str) -> None:
    session = ledger.session(readable_session(ledger.connection, who, session_id).id)
    if session.status != Status.CLOSED or session.rating:
        raise InvalidError("A session is rated once, after it has closed.")
    ledger.change(session, rating=rating, rating_comment=comment)
    ledger.recorder.measure("rating", rating, session.staff_id)
