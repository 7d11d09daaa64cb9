"""The first-in, first-out queue, and routing by load."""

from sqlalchemy import Connection, func, select

from im_service.desk import phrases
from im_service.desk.frames import to_customer, to_staff
from im_service.desk.ledger import Ledger
from im_service.desk.records import Content, Sender, Session, Status
from im_service.storage.tables.desk import sessions, staff


def loads(connection: Connection, tenant: str) -> dict[int, int]:
    """A load is counted from the sessions, never stored, so it cannot drift."""
    held = (
        select(func.count())
        .where(
            sessions.c.tenant == tenant,
            sessions.c.staff_id == staff.c.admin_id,
            sessions.c.status == Status.SERVING,
        )
        .scalar_subquery()
    )
    rows = connection.execute(select(staff.c.admin_id, held).where(staff.c.tenant == tenant))
    return dict(rows.all())


def online_staff(ledger: Ledger) -> dict[int, int]:
    """Each one's largest load, in the order that breaks ties."""
    query = select(staff.c.admin_id, staff.c.max_load).where(
        staff.c.tenant == ledger.tenant.name, staff.c.is_online
    )
    return dict(ledger.connection.execute(query.order_by(staff.c.id)).all())


def enqueue(ledger: Ledger, session: Session, *, at_front: bool = False) -> None:
    """Make the session wait for a person. `drain` must follow, to route it or tell its place."""
    last = select(func.max(sessions.c.queue_position)).where(
        sessions.c.tenant == ledger.tenant.name, sessions.c.status == Status.WAITING
    )
    ledger.change(
        session,
        mode="human",
        status=int(Status.WAITING),
        staff_id=0,
        queue_position=0 if at_front else (ledger.connection.scalar(last) or 0) + 1,
        queued_at=ledger.now,
        active_at=ledger.now,
        told_away=False,
    )


def drain(ledger: Ledger, *, newcomer: Session | None = None) -> None:
    """Give waiting sessions to whoever has room, in order, and renumber the rest."""
    waiting = ledger.sessions(
        select(sessions)
        .where(sessions.c.tenant == ledger.tenant.name, sessions.c.status == Status.WAITING)
        .order_by(sessions.c.queue_position, sessions.c.id)
    )
    if not waiting:
        return
    room = online_staff(ledger) if ledger.tenant.options.is_open(ledger.now) else {}
    load = loads(ledger.connection, ledger.tenant.name)
    while waiting and (free := [admin_id for admin_id, most in room.items() if load[admin_id] < most]):
        chosen = min(free, key=load.__getitem__)
        assign(ledger, waiting.pop(0), chosen)
        load[chosen] += 1
    moved = [
        (session, {"queue_position": position})
        for position, session in enumerate(waiting, 1)
        if session.queue_position != position or session is newcomer
    ]
    ledger.change_many(moved)
    for session, _ in moved:
        ledger.tell(to_customer(session, "queue", position=session.queue_position))


def assign(ledger: Ledger, session: Session, staff_id: int) -> None:
    if session.status == Status.WAITING:
        ledger.recorder.measure("queue_wait", ledger.now - session.queued_at, staff_id)
    ledger.change(
        session, status=int(Status.SERVING), staff_id=staff_id, queue_position=0, active_at=ledger.now
    )
    known = {name: value for name in ("visitor", "summary") if (value := getattr(session, name))}
    ledger.tell(to_staff(staff_id, session, "assign", action="new", user_id=session.user_id, **known))
    ledger.tell(to_customer(session, "assign", action="accepted"))


def requeue_sessions_of(ledger: Ledger, staff_id: int) -> None:
    """They have waited once already, so they go to the front."""
    held = select(sessions).where(
        sessions.c.tenant == ledger.tenant.name,
        sessions.c.staff_id == staff_id,
        sessions.c.status == Status.SERVING,
    )
    for session in ledger.sessions(held):
        ledger.log("reassign", "system", session)
        ledger.tell(to_staff(staff_id, session, "assign", action="transfer_out", to_staff_id=0))
        enqueue(ledger, session, at_front=True)
        ledger.post(session, Sender.SYSTEM, Content(phrases.REQUEUED[session.language], "system"))
    drain(ledger)


def invite_message_if_away(ledger: Ledger, session: Session) -> None:
    options = ledger.tenant.options
    if session.status != Status.WAITING or session.told_away:
        return
    if not (options.is_open(ledger.now) and online_staff(ledger)):
        notice = Content(options.away_message or phrases.NOBODY_ON[session.language], "system")
        # Staff should see the shopper's words in their list, not this notice.
        ledger.post(session, Sender.SYSTEM, notice, changes={"told_away": True, "last_msg": session.last_msg})
