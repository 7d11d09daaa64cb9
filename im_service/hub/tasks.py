"""The task table: a row for each message that awaits the AI.

All of a session's rows share one lease, so one process answers them, in order. A process renews its
leases while it works; those of a dead one run out and are claimed.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from im_service.clock import now_ms
from im_service.desk import lifecycle
from im_service.desk.conversation import from_customer
from im_service.desk.frames import to_customer
from im_service.desk.ledger import Ledger
from im_service.desk.records import Content, Message, Sender, dedupe_key
from im_service.hub.events import ReachEvent, ReachResponse
from im_service.storage.tables.desk import messages, tasks
from im_service.storage.tables.reports import events

LEASE_MS = 15_000

_OF_SESSION = tasks.c.session_id == bindparam("session_id")
_LEASES = select(tasks.c.id, tasks.c.lease, tasks.c.lease_until).where(_OF_SESSION).order_by(tasks.c.id)
_FIRST_LEASE = _LEASES.limit(1)
_PENDING = (
    select(
        *tasks.c["id", "message_id", "trace_id", "attempts", "created_at"], messages.c.content.label("text")
    )
    .join(messages, messages.c.id == tasks.c.message_id)
    .where(_OF_SESSION, tasks.c.lease == bindparam("lease"))
    .order_by(tasks.c.id)
    .limit(bindparam("limit"))
)
_INSERT = insert(tasks)
_DELETE_UP_TO = delete(tasks).where(_OF_SESSION, tasks.c.id <= bindparam("last_id"))


@dataclass(frozen=True, slots=True)
class Task:
    id: int
    message_id: int
    trace_id: str
    attempts: int  # how often a process gave up or died while it had this task
    created_at: int
    text: str


def admit(ledger: Ledger, event: ReachEvent, node: str, *, ai_enabled: bool, wants_person: bool) -> Message:
    """Drop a duplicate, save the message and add its task."""
    if earlier := ledger.repeated(dedupe_key(event.channel_id, Sender.CUSTOMER, event.user_id, event.origin)):
        return earlier
    session = lifecycle.open_session(ledger, event.channel_id, event.user_id, ai_enabled=ai_enabled)
    message = from_customer(ledger, session, event.payload, event.origin, wants_person=wants_person)
    if session.is_with_ai and message.type == "text":
        first = ledger.connection.execute(_FIRST_LEASE, {"session_id": session.id}).first()
        lease, until = (first.lease, first.lease_until) if first else (node, ledger.now + LEASE_MS)
        task = {"tenant": session.tenant, "session_id": session.id, "message_id": message.id}
        ledger.connection.execute(
            _INSERT, task | {"trace_id": ledger.trace_id, "lease": lease, "lease_until": until}
        )
        ledger.tell(to_customer(session, "typing", sender_type=int(Sender.AI)))
        ledger.awaiting_ai.add(session.id)
    return message


def pending(connection: Connection, session_id: int, node: str, limit: int) -> list[Task]:
    rows = connection.execute(_PENDING, {"session_id": session_id, "lease": node, "limit": limit})
    return [Task(**row._asdict()) for row in rows]


def finish(
    ledger: Ledger,
    session_id: int,
    turn: Sequence[Task],
    node: str,
    response: ReachResponse,
    *,
    may_grow: bool,
) -> Message | None:
    """Save the turn's outcome, unless its tasks are no longer ours, or it `may_grow` and more has come."""
    leases = ledger.connection.execute(_LEASES.limit(len(turn) + 1), {"session_id": session_id}).all()
    if not leases or (leases[0].id, leases[0].lease) != (turn[0].id, node):
        return None
    if len(leases) > len(turn):
        ledger.awaiting_ai.add(session_id)
        if may_grow:
            return None
    ledger.connection.execute(_DELETE_UP_TO, {"session_id": session_id, "last_id": turn[-1].id})
    session, ledger.trace_id = ledger.session(session_id), turn[0].trace_id
    if later_traces := [task.trace_id for task in turn[1:]]:
        of_fragments = (events.c.tenant == session.tenant, events.c.trace_id.in_(later_traces))
        ledger.connection.execute(update(events).where(*of_fragments).values(trace_id=ledger.trace_id))
    about = {
        "outcome": response.outcome,
        "trace_id": ledger.trace_id,
        "reply_to": [t.message_id for t in turn],
    }
    changes = {} if response.is_small_talk else {"ai_answered": response.outcome == "answer"}
    message = ledger.post(
        session, Sender.AI, Content(response.text, extra=about | response.extra), changes=changes
    )
    for event, details in response.events:
        ledger.log(event, "ai", session, message_id=message.id, **details)
    return message


def strand(ledger: Ledger, session_id: int) -> None:
    """The AI was switched off while this session's question waited."""
    lifecycle.hand_off(ledger, ledger.session(session_id), reason="ai_off")


def renew(ledger: Ledger, session_ids: Collection[int], node: str, for_ms: int) -> None:
    """Extend our leases, and stop work on sessions whose tasks another process has ended or claimed."""
    ours = update(tasks).where(tasks.c.session_id.in_(session_ids), tasks.c.lease == node)
    kept = ledger.connection.scalars(
        ours.values(lease_until=ledger.now + for_ms).returning(tasks.c.session_id)
    )
    ledger.taken_from_ai.update(set(session_ids) - set(kept))


def tenants_with_orphans(connection: Connection) -> list[str]:
    return list(connection.scalars(select(tasks.c.tenant).where(tasks.c.lease_until <= now_ms()).distinct()))


def claim_orphans(ledger: Ledger, node: str) -> None:
    orphans = update(tasks).where(tasks.c.tenant == ledger.tenant.name, tasks.c.lease_until <= ledger.now)
    claimed = orphans.values(lease=node, lease_until=ledger.now + LEASE_MS, attempts=tasks.c.attempts + 1)
    ledger.awaiting_ai.update(ledger.connection.scalars(claimed.returning(tasks.c.session_id)))
