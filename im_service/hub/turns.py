"""The two transactions of a turn: taking the message in, and saving its one outcome."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from sqlalchemy import bindparam, func, select, update

from im_service.desk import attachments, lifecycle, phrases
from im_service.desk.conversation import from_customer
from im_service.desk.frames import to_customer
from im_service.desk.ledger import Ledger
from im_service.desk.records import JUDGE, TOOL, TURN, Content, Message, Sender, Session, dedupe_key
from im_service.hub import dead_letters
from im_service.hub.events import ReachEvent, ReachResponse
from im_service.hub.responses import apology
from im_service.hub.tasks import Task, kind_of, take_off
from im_service.storage.tables.desk import tasks
from im_service.storage.tables.reports import events
from pipelines.tools import ToolResult
from pipelines.turn import Said

_WAITING = select(func.count()).where(
    tasks.c.tenant == bindparam("tenant"), tasks.c.lane.between(f"{TURN}:0", f"{TURN}:a")
)


@dataclass(frozen=True, slots=True)
class Ending:
    turn: Sequence[Task]
    response: ReachResponse
    history: Sequence[Said]
    may_grow: bool = False  # it is void if another piece of the question has come
    is_judged: bool = False
    results: Sequence[ToolResult] = ()


def admit(ledger: Ledger, event: ReachEvent, *, ai_enabled: bool, most_waiting: int) -> Message:
    """Drop a duplicate, save the message and add its task."""
    if earlier := ledger.repeated(dedupe_key(event.channel_id, Sender.CUSTOMER, event.user_id, event.origin)):
        return earlier
    session = lifecycle.open_session(
        ledger,
        event.channel_id,
        event.user_id,
        ai_enabled=ai_enabled,
        scope=event.scope,
        address=event.address,
    )
    if event.upload:
        attachments.record(ledger, session.id, event.upload)
    message = from_customer(ledger, session, event.payload, event.origin, wants_person=event.wants_person)
    if not session.is_with_ai or message.type != "text":
        return message
    if ledger.waiting_turns is None:
        ledger.waiting_turns = ledger.connection.execute(_WAITING, {"tenant": session.tenant}).scalar_one()
    if ledger.waiting_turns >= most_waiting:
        busy = replace(
            apology(message.content, "Too many turns were waiting.", 0, phrases.BUSY), outcome="busy"
        )
        _say(ledger, session, busy, [message.id])
    else:
        ledger.waiting_turns += 1
        ledger.add_task(f"{TURN}:{session.id}", session.id, message.id)
        ledger.tell(to_customer(session, "typing", sender_type=int(Sender.AI)))
    return message


def finish(ledger: Ledger, ending: Ending) -> bool:
    """Whether the outcome was saved."""
    if not take_off(ledger, ending.turn, only_if_last=ending.may_grow):
        return False
    if later_traces := [task.trace_id for task in ending.turn[1:]]:
        of_fragments = (events.c.tenant == ledger.tenant.name, events.c.trace_id.in_(later_traces))
        ledger.connection.execute(update(events).where(*of_fragments).values(trace_id=ledger.trace_id))
    conclude(ledger, ending)
    return True


def conclude(ledger: Ledger, ending: Ending) -> None:
    """Tell the shopper, and add whatever work the outcome leads to."""
    first, response = ending.turn[0], ending.response
    session = ledger.session(first.session_id)
    if not (ending.results and response.calls):  # they have been told once that it is being looked up
        if kind_of(first.lane) == TOOL or first.payload.get("replayed"):
            response = replace(response, extra=response.extra | {"is_late": True})
        message = _say(ledger, session, response, [task.message_id for task in ending.turn])
        if ending.is_judged and response.extra.get("citations"):
            ledger.add_task(f"{JUDGE}:{session.tenant}", session.id, message.id)
    for task in ending.turn if response.error else ():
        dead_letters.add(ledger, task, response.error)
    if response.calls:
        frozen = {
            "question": response.question,
            "history": list(map(asdict, ending.history)),
            "results": list(map(asdict, ending.results)),
            "calls": list(map(asdict, response.calls)),
        }
        ledger.add_task(f"{TOOL}:{first.trace_id}", session.id, first.message_id, frozen)


def _say(ledger: Ledger, session: Session, response: ReachResponse, reply_to: list[int]) -> Message:
    extra: dict[str, Any] = {"outcome": response.outcome, "trace_id": ledger.trace_id, "reply_to": reply_to}
    changes = {} if response.is_small_talk else {"ai_answered": response.outcome == "answer"}
    # A look-up that ends after the hand-off is still owed, but the AI no longer speaks.
    sender, type = (Sender.AI, "text") if session.mode == "ai" else (Sender.SYSTEM, "system")
    message = ledger.post(
        session, sender, Content(response.text, type, extra | response.extra), changes=changes
    )
    for event, details in response.events:
        ledger.log(event, "ai", session, message_id=message.id, **details)
    return message


def strand(ledger: Ledger, session_id: int) -> None:
    """The AI was switched off while this session's question waited."""
    lifecycle.hand_off(ledger, ledger.session(session_id), reason="ai_off")
