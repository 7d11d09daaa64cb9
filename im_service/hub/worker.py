"""Answers one session's waiting messages, in order."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from im_service.clock import now_ms
from im_service.desk.frames import to_customer
from im_service.desk.inbox import history
from im_service.desk.ledger import session_by_id
from im_service.desk.records import Session
from im_service.hub import tasks
from im_service.hub.events import ReachResponse
from im_service.hub.fragments import MOST_FRAGMENTS, is_opening, joined, may_continue
from im_service.hub.responses import apology, response_of
from im_service.hub.tasks import Task
from im_service.tenants import Tenant
from pipelines.errors import ReplydeskError
from pipelines.turn import Said

if TYPE_CHECKING:
    from im_service.services import Services

logger = logging.getLogger(__name__)

_MOST_ATTEMPTS = 3  # past this, the question itself may be what kills the process


class Worker:
    def __init__(
        self, services: "Services", tenant: Tenant, session_id: int, slots: asyncio.Semaphore
    ) -> None:
        self.tenant = tenant
        self._services = services
        self._session_id = session_id
        self._slots = slots
        self._nudged = asyncio.Event()
        self._tried: dict[str, ReachResponse] = {}  # this turn's, as fragments arrive

    def nudge(self) -> None:
        self._nudged.set()

    async def work(self) -> None:
        services = self._services
        while self._nudged.is_set():
            self._nudged.clear()
            session, pending, said = await services.db.read(self._read)
            if pending and (await services.assistant.policy(self.tenant.name)).enabled:
                await self._take_turn(session, pending, said)
            elif pending:
                await services.desk.run(self.tenant.name, tasks.strand, self._session_id)

    def _read(self, connection: Connection) -> tuple[Session, list[Task], list[Said]]:
        pending = tasks.pending(connection, self._session_id, self._services.node, MOST_FRAGMENTS)
        said = history(connection, self._session_id, unanswered=[task.message_id for task in pending])
        return session_by_id(connection, self.tenant.name, self._session_id), pending, said

    async def _take_turn(self, session: Session, pending: list[Task], said: list[Said]) -> None:
        """Answer the fewest messages that make a question. A nudge meanwhile starts this again."""
        window_ms = self.tenant.options.fragment_seconds * 1000
        for count, last in enumerate(pending, 1):
            turn = pending[:count]
            next_is_here = count < len(pending) and pending[count].created_at - last.created_at < window_ms
            if next_is_here and is_opening(last.text):
                continue
            response = await self._respond(session, turn, said)
            is_unfinished = response.is_miss and may_continue(last.text)
            if not (next_is_here and is_unfinished):
                break
        may_grow = count == len(pending) < MOST_FRAGMENTS and (is_unfinished or is_opening(last.text))
        if may_grow and is_unfinished:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._nudged.wait(), (last.created_at + window_ms - now_ms()) / 1000)
        node = self._services.node
        if await self._services.desk.run(
            self.tenant.name, tasks.finish, session.id, turn, node, response, may_grow=may_grow
        ):
            self._tried.clear()

    async def _respond(self, session: Session, turn: Sequence[Task], said: list[Said]) -> ReachResponse:
        response = await self._ask(session, turn, joined([task.text for task in turn]), said)
        if response.is_miss and len(turn) > 1:
            # What came before may have been chatter, and the last piece a whole question.
            alone = await self._ask(session, turn, turn[-1].text, said)
            if not (alone.is_miss or alone.is_small_talk):
                return alone
        return response

    async def _ask(
        self, session: Session, turn: Sequence[Task], question: str, said: list[Said]
    ) -> ReachResponse:
        if question in self._tried:
            return self._tried[question]
        asked_at = turn[-1].created_at
        try:
            if turn[0].attempts > _MOST_ATTEMPTS:
                raise ReplydeskError("The turn was interrupted too often.")
            async with self._slots:
                answer = await self._services.assistant.answer(
                    self.tenant.name,
                    question,
                    history=said,
                    on_delta=self._streamer(session, turn[0].trace_id),
                    user=str(session.user_id),
                )
            if not answer.reply.text.strip():
                raise ReplydeskError("The pipeline gave no text.")
            response = response_of(question, answer.reply, answer.version, now_ms() - asked_at)
        except Exception as error:
            foreseen = isinstance(error, ReplydeskError)
            logger.warning("Turn %s failed: %s", turn[0].trace_id, error, exc_info=not foreseen)
            response = apology(
                question, str(error) if foreseen else type(error).__name__, now_ms() - asked_at
            )
        self._tried[question] = response
        return response

    def _streamer(self, session: Session, trace_id: str) -> Callable[[str], Awaitable[None]] | None:
        fanout, index = self._services.fanout, 0
        if not fanout.wants_stream(session):
            return None

        async def on_delta(text: str) -> None:
            nonlocal index
            fanout.whisper(
                session.tenant, to_customer(session, "delta", text=text, index=index, trace_id=trace_id)
            )
            index += 1

        return on_delta
