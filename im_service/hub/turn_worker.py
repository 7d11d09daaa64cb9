"""Answers one session's waiting messages, in order."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from im_service.assistant.service import Answer
from im_service.clock import now_ms
from im_service.desk.frames import to_customer
from im_service.desk.ledger import session_by_id
from im_service.desk.records import Session
from im_service.hub import memory, turns
from im_service.hub.events import ReachResponse
from im_service.hub.fragments import MOST_FRAGMENTS, is_opening, joined, may_continue
from im_service.hub.responses import apology, reason_of, response_of
from im_service.hub.tasks import MOST_ATTEMPTS, Task, Worker, pending_in
from im_service.hub.tools import asking_in
from im_service.tenants import Tenant
from pipelines.errors import ReplydeskError
from pipelines.turn import Said

if TYPE_CHECKING:
    from im_service.services import Services

logger = logging.getLogger(__name__)


class TurnWorker(Worker):
    def __init__(self, services: "Services", tenant: Tenant, lane: str) -> None:
        super().__init__(services, tenant, lane)
        self._tried: dict[str, ReachResponse] = {}  # this turn's, as fragments arrive

    async def step(self) -> None:
        services = self.services
        if (found := await services.db.read(self._read)) is None:
            return
        if (await services.assistant.policy(self.tenant.name)).enabled:
            await self._take_turn(*found)
        else:
            await services.desk.run(self.tenant.name, turns.strand, found[0].id)

    def _read(self, connection: Connection) -> tuple[Session, list[Task], list[Said]] | None:
        if not (
            pending := pending_in(connection, self.tenant.name, self.lane, self.services.node, MOST_FRAGMENTS)
        ):
            return None
        session = session_by_id(connection, self.tenant.name, pending[0].session_id)
        return (
            session,
            pending,
            memory.recall(connection, session, pending[0], self.tenant.options.memory_minutes),
        )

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
                await asyncio.wait_for(self.nudged.wait(), (last.created_at + window_ms - now_ms()) / 1000)
        policy = await self.services.assistant.policy(self.tenant.name)
        ending = turns.Ending(turn, response, said, may_grow=may_grow, is_judged=policy.auto_eval)
        if await self.services.desk.run(self.tenant.name, turns.finish, ending):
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
            if turn[0].attempts > MOST_ATTEMPTS:
                raise ReplydeskError("The turn was interrupted too often.")
            async with self.services.hub.turn_slots[self.tenant.name]:
                answer = await self._in_time(session, turn[0].trace_id, question, said)
            if not answer.reply.text.strip():
                raise ReplydeskError("The pipeline gave no text.")
            response = response_of(question, answer.reply, answer.version, now_ms() - asked_at)
        except Exception as error:
            response = apology(question, reason_of(error), now_ms() - asked_at)
            about = {"tenant": self.tenant.name, "trace_id": turn[0].trace_id}
            logger.warning("A turn failed: %s", response.error, extra=about)
        self._tried[question] = response
        return response

    async def _in_time(self, session: Session, trace_id: str, question: str, said: list[Said]) -> Answer:
        services, seconds = self.services, self.services.settings.hub.turn_seconds
        try:
            async with asyncio.timeout(seconds) as silence:
                asking = await asking_in(
                    services, session, said, on_delta=self._streamer(session, trace_id, silence)
                )
                return await services.assistant.answer(self.tenant.name, question, asking)
        except TimeoutError:
            raise ReplydeskError(f"The turn had no output within {seconds:g} s.") from None

    def _streamer(
        self, session: Session, trace_id: str, silence: asyncio.Timeout
    ) -> Callable[[str], Awaitable[None]] | None:
        fanout, index = self.services.fanout, 0
        if not fanout.wants_stream(session):
            return None

        async def on_delta(text: str) -> None:
            nonlocal index
            if not silence.expired():
                silence.reschedule(None)
            fanout.whisper(
                session.tenant, to_customer(session, "delta", text=text, index=index, trace_id=trace_id)
            )
            index += 1

        return on_delta
