"""Having the chat model judge stored answers: each one as it is given, or a backlog."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from sqlalchemy import Connection, exists, select

from evaluation.judge import Exchange, Grades, judge
from im_service.desk.ledger import Ledger
from im_service.desk.records import Message, Sender
from im_service.errors import InvalidError, NotFoundError
from im_service.hub.errands import Effect, ErrandWorker
from im_service.hub.tasks import Task
from im_service.reports import feedback
from im_service.storage.database import Database
from im_service.storage.schema import upsert
from im_service.storage.tables.desk import messages
from im_service.storage.tables.quality import verdicts
from im_service.storage.tables.reports import feedback as feedback_table
from pipelines.errors import ReplydeskError
from pipelines.models.chat import ChatClient
from pipelines.product import Product
from pipelines.verbatim import product_line

if TYPE_CHECKING:
    from im_service.services import Services

_AT_ONCE = 8
_IS_JUDGED = exists().where(
    feedback_table.c.session_id == messages.c.session_id,
    feedback_table.c.message_id == messages.c.id,
    feedback_table.c.source == "auto",
)


async def grades_for(db: Database, tenant: str, chat: ChatClient, exchange: Exchange) -> Grades:
    """The same exchange is judged once by each model."""
    key = {"tenant": tenant, "key": exchange.key(chat.model)}
    if known := await db.read(
        lambda connection: connection.execute(select(verdicts).filter_by(**key)).first()
    ):
        return Grades(faithfulness=known.faithfulness, relevance=known.relevance)
    row = key | (grades := await judge(chat, exchange)).model_dump()
    await db.write(
        lambda connection: connection.execute(
            upsert(connection, verdicts).values(row).on_conflict_do_nothing()
        )
    )
    return grades


async def _judged(services: "Services", tenant: str, message_id: int) -> Effect | None:
    """None if its sources are not at hand, as a web page or a tool's result: it would be judged unfairly."""
    if (chat := (await services.assistant.live(tenant)).clients.chat) is None:
        raise InvalidError("Judging needs a chat model; connect one first.")
    answer, question = await services.db.read(_exchange_of, message_id)
    sources = [product_line(Product(**each), "en") for each in answer.extra.get("products", ())]
    for cited in () if sources else answer.extra.get("citations", ()):
        with suppress(ValueError, NotFoundError):
            stored = await services.knowledge.entries.get(tenant, int(cited["id"]))
            if stored.row.updated_at <= answer.created_at or stored.row.text == answer.content:
                sources.append(f"{stored.row.title}\n{stored.row.text}")
                continue
        return None
    if not sources:
        return None
    grades = await grades_for(services.db, tenant, chat, Exchange(question, sources, answer.content))
    return partial(_save, answer=answer, question=question, grades=grades)


def _exchange_of(connection: Connection, message_id: int) -> tuple[Message, str]:
    answer = Message(**connection.execute(select(messages).filter_by(id=message_id)).one()._asdict())
    return answer, feedback.question_of(connection, answer.extra)


def _save(ledger: Ledger, answer: Message, question: str, grades: Grades) -> None:
    # It may have been erased meanwhile, or judged by another process.
    if ledger.connection.scalar(select(messages.c.id).where(messages.c.id == answer.id, ~_IS_JUDGED)):
        about = {"message_id": answer.id, "query": question, "answer": answer.content}
        feedback.add(
            ledger.connection,
            answer.tenant,
            session_id=answer.session_id,
            source="auto",
            **about,
            **grades.model_dump(),
        )


class JudgeWorker(ErrandWorker):
    async def run(self, task: Task) -> Effect | None:
        return await _judged(self.services, self.tenant.name, task.message_id)


async def judge_backlog(
    services: "Services", tenant: str, since: int, on_one: Callable[[], object]
) -> dict[str, int]:
    """Each verdict is saved as it comes, so a run that is stopped goes on where it was."""
    unjudged = (
        select(messages.c.id)
        .filter_by(tenant=tenant, sender_type=Sender.AI)
        .where(messages.c.created_at >= since, ~_IS_JUDGED)
    )
    answers = unjudged.where(messages.c.extra["outcome"].as_string() == "answer").order_by(messages.c.id)
    waiting = iter(await services.db.read(lambda connection: connection.scalars(answers).all()))
    counts = dict.fromkeys(("judged", "failed", "skipped"), 0)

    async def work() -> None:
        for message_id in waiting:
            try:
                if effect := await _judged(services, tenant, message_id):
                    await services.desk.run(tenant, effect)
                counts["judged" if effect else "skipped"] += 1
            except InvalidError:
                raise
            except ReplydeskError:
                counts["failed"] += 1
            on_one()

    await asyncio.gather(*(work() for _ in range(_AT_ONCE)))
    return counts
