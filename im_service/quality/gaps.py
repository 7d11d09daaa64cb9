"""What shoppers asked and did not get, grouped for a person to review."""

import asyncio
import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated

from pydantic import BaseModel, Field
from sqlalchemy import Connection, select

from evaluation.case_files import WrittenCase
from evaluation.gaps import clusters, masked
from im_service.clock import now_ms
from im_service.desk.records import Sender
from im_service.errors import InvalidError
from im_service.knowledge.entries import EntryFields
from im_service.parsing import Id
from im_service.quality import cases
from im_service.storage.schema import upsert
from im_service.storage.tables.desk import messages
from im_service.storage.tables.quality import reviewed_gaps
from im_service.storage.tables.reports import events, feedback
from pipelines.index.probe import unrelated_cosine
from pipelines.index.text import fold
from pipelines.readers.text import one_line
from pipelines.small_talk import small_talk_of
from pipelines.sources import Sources

if TYPE_CHECKING:
    from im_service.services import Services

_DAYS = 30
_MOST_READ = 20_000  # of each kind of record
_MOST_QUESTIONS = 2000  # clustering takes their square
_LISTED = 50
_LONGEST_QUESTION = 300
_REPLIES = 3

Questions = Annotated[
    list[Annotated[str, Field(min_length=1, max_length=1000)]],
    Field(min_length=1, max_length=_MOST_QUESTIONS),
]


class Nearest(BaseModel):
    id: int
    title: str
    text: str
    kind: str


class Gap(BaseModel):
    count: int
    causes: dict[str, int] = Field(description="How often it was unanswered, rated down or handed off.")
    questions: list[str] = Field(description="Masked; the most typical first.")
    nearest: Nearest | None
    staff_replies: list[str] = Field(description="Masked.")


class Approval(BaseModel):
    questions: Questions
    entry_id: Id | None = Field(None, description="The entry that answers them. Without it, one is made.")
    title: str = Field("", max_length=1000)
    content: str = Field("", max_length=100_000)


@dataclass
class _Asked:
    text: str
    answers: dict[tuple[int, int], str] = field(default_factory=dict)  # session and message -> cause


def _key(question: str) -> str:
    return hashlib.sha256(fold(one_line(question)).strip(" ?!.。").encode()).hexdigest()[:32]


async def find_gaps(services: "Services", tenant: str) -> list[Gap]:
    asked = await services.db.read(_open_questions, tenant)
    setup = await services.assistant.live(tenant)
    sources = replace(await services.assistant.sources(setup), chat=None, web_search=None, reranker=None)
    gaps = []
    for group in await _largest_groups(asked, sources):
        hits = (await setup.engine.answer(group[0].text, sources)).hits
        answers = {answer: cause for each in group for answer, cause in each.answers.items()}
        first = hits[0].entry if hits else None
        gap = Gap(
            count=len(answers),
            causes=Counter(answers.values()),
            questions=[each.text for each in group],
            nearest=Nearest(id=int(first.id), title=first.title, text=first.text, kind=first.kind)
            if first
            else None,
            staff_replies=await services.db.read(_staff_replies, list(answers)),
        )
        gaps.append(gap)
    return gaps


async def _largest_groups(asked: Sequence[_Asked], sources: Sources) -> list[list[_Asked]]:
    texts, embedder = [each.text for each in asked], sources.embedder
    vectors = await embedder.embed_passages(texts) if embedder and texts else None
    floor = await unrelated_cosine(embedder) if embedder else 0.0
    groups = [
        [asked[place] for place in group]
        for group in await asyncio.to_thread(clusters, texts, vectors, floor)
    ]
    return sorted(groups, key=lambda group: -sum(len(each.answers) for each in group))[:_LISTED]


def _open_questions(connection: Connection, tenant: str) -> list[_Asked]:
    reviewed = set(connection.scalars(select(reviewed_gaps.c.key).filter_by(tenant=tenant)))
    asked: dict[str, _Asked] = {}
    for question, session_id, message_id, cause in _misses(connection, tenant, now_ms() - _DAYS * 86_400_000):
        text = one_line(masked(question)) if len(question) <= _LONGEST_QUESTION else ""
        if text and not small_talk_of(text) and (key := _key(text)) not in reviewed:
            asked.setdefault(key, _Asked(text)).answers.setdefault((session_id, message_id), cause)
    return sorted(asked.values(), key=lambda each: -len(each.answers))[:_MOST_QUESTIONS]


def _misses(connection: Connection, tenant: str, since: int) -> Iterator[tuple[str, int, int, str]]:
    def logged(event: str, source: str) -> Iterator[tuple[int, int, dict[str, object]]]:
        query = select(*events.c["session_id", "message_id", "extra", "created_at"])
        query = query.filter_by(tenant=tenant, event=event, source=source, success=1).order_by(
            events.c.id.desc()
        )
        return (
            row[:3] for row in connection.execute(query.limit(_MOST_READ)).all() if row.created_at >= since
        )

    for session_id, message_id, facts in logged("ai_reply", "ai"):
        if facts.get("outcome") in ("no_answer", "clarify"):
            yield str(facts["query"]), session_id, message_id, "unanswered"
    rated = select(*feedback.c["query", "session_id", "message_id"]).filter_by(tenant=tenant, rating=-1)
    for row in connection.execute(
        rated.where(feedback.c.created_at >= since).order_by(feedback.c.id.desc()).limit(_MOST_READ)
    ).all():
        yield row.query, row.session_id, row.message_id, "thumbs_down"
    for session_id, message_id, facts in logged("to_human", "user"):
        yield str(facts.get("query", "")), session_id, message_id, "handed_off"


def _staff_replies(connection: Connection, answers: Sequence[tuple[int, int]]) -> list[str]:
    """Of what a person first wrote after each, the longest: the very first is mostly a greeting."""
    replies: dict[str, None] = {}
    for session_id, message_id in answers[: 10 * _REPLIES]:
        theirs = select(messages.c.content).filter_by(
            session_id=session_id, sender_type=Sender.STAFF, type="text"
        )
        later = theirs.where(messages.c.id > message_id, messages.c.sender_id != 0).order_by(messages.c.id)
        if written := connection.scalars(later.limit(3)).all():
            replies[masked(max(written, key=len))] = None
    return list(replies)[:_REPLIES]


async def approve(services: "Services", tenant: str, approval: Approval) -> int:
    """Teach the questions to an entry, and keep them as test cases. Gives the entry's id."""
    entries, questions = services.knowledge.entries, tuple(filter(None, map(one_line, approval.questions)))
    await services.db.read(
        cases.require_room, tenant, [WrittenCase(question=q, must_not_answer=True) for q in questions]
    )
    if approval.entry_id is None:
        similar = tuple(question for question in questions if question != approval.title)
        entry = await entries.create(
            tenant, EntryFields(title=approval.title, text=approval.content, similar_questions=similar)
        )
    elif (await entries.get(tenant, approval.entry_id)).row.kind == "faq":
        entry = await entries.add_questions(tenant, approval.entry_id, questions)
    else:
        raise InvalidError("A document's passage takes no similar questions; make a new entry of it.")

    def keep(connection: Connection) -> None:
        cases.store(
            connection, tenant, [WrittenCase(question=question, entry=(entry.key,)) for question in questions]
        )
        dismiss(connection, tenant, questions)

    await services.db.write(keep)
    return entry.id


def dismiss(connection: Connection, tenant: str, questions: Sequence[str]) -> None:
    for question in questions:
        connection.execute(
            upsert(connection, reviewed_gaps).on_conflict_do_nothing(),
            {"tenant": tenant, "key": _key(question)},
        )
