"""Running pipelines on a tenant's own knowledge. Nothing here reaches a shopper or runs a tool."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from pydantic import BaseModel
from sqlalchemy import Connection, select

from evaluation.case_files import WrittenCase, resolved
from evaluation.cases import Case
from evaluation.comparison import Changed, compare
from evaluation.metrics import Score, score_of
from evaluation.reporting import described
from evaluation.run import Result, run_cases
from im_service.assistant.setups import Setup
from im_service.errors import InvalidError
from im_service.quality import cases as stored_cases
from im_service.storage.tables.reports import events
from pipelines.entry import Entry
from pipelines.errors import ReplydeskError
from pipelines.sources import Sources

if TYPE_CHECKING:
    from im_service.services import Services

logger = logging.getLogger(__name__)

_QUOTED = 3


class RegressionError(InvalidError):
    pass


class Replay(BaseModel):
    questions: int
    changed: list[Changed]


async def keyed_entries(services: "Services", tenant: str) -> list[tuple[str, Entry]]:
    """Those that are served, each with its stable key."""
    return [(each.key, each.entry) for each in await services.knowledge.entries.served(tenant)]


async def cases_for(
    services: "Services", tenant: str, written: Sequence[WrittenCase]
) -> tuple[list[Case], list[WrittenCase]]:
    return await asyncio.to_thread(resolved, written, await keyed_entries(services, tenant))


async def whole_sources(services: "Services", setup: Setup) -> Sources:
    """With every entry embedded: scores on half an index would be another pipeline's."""
    if embedder := await services.assistant.embedder_of(setup, wait=True):
        await services.knowledge.embed(setup.tenant, embedder)
    if loading := services.assistant.load_reranker(setup):
        await asyncio.shield(loading)
    await services.assistant.sources(setup)
    await services.knowledge.catch_up(setup.tenant)
    return replace(await services.assistant.sources(setup), confirm=None)


async def results_of(services: "Services", setup: Setup, cases: Sequence[Case]) -> list[Result]:
    return await run_cases(setup.engine, await whole_sources(services, setup), cases)


async def scores_of(services: "Services", setup: Setup, cases: Sequence[Case]) -> list[Score]:
    return list(map(score_of, await results_of(services, setup, cases)))


async def refuse_regression(services: "Services", live: Setup, proposed: Setup) -> None:
    written = await services.db.read(stored_cases.stored, live.tenant)
    if not written or _behaviour(live) == _behaviour(proposed):
        return
    if not (cases := (await cases_for(services, live.tenant, list(written.values())))[0]):
        return
    try:
        after = await scores_of(services, proposed, cases)
    except ReplydeskError as error:
        raise RegressionError(
            f"The test cases could not be run, so publish by force if you mean it. {error}"
        ) from error
    try:
        before = await scores_of(services, live, cases)
    except ReplydeskError as error:
        logger.warning("The live pipeline cannot be scored, so one that runs is no regression: %s", error)
        return
    comparison = await asyncio.to_thread(compare, before, after)
    if comparison.regressions:
        metrics = "; ".join(
            f"{each.metric} {' '.join(described(each).split()[:3])}" for each in comparison.regressions
        )
        questions = ", ".join(repr(each.question[:60]) for each in comparison.worse[:_QUOTED])
        raise RegressionError(
            f"The test cases get worse ({metrics}){questions and f', such as {questions}'}; "
            "publish by force if you mean it."
        )


def _behaviour(setup: Setup) -> object:
    document = setup.engine.document
    return (
        document.graph["components"],
        document.graph["connections"],
        document.deadline,
        setup.granted.connections,
    )


async def replay(services: "Services", live: Setup, proposed: Setup, count: int) -> Replay:
    """Shoppers' latest questions, each by itself, through both."""
    questions = await services.db.read(_latest_questions, live.tenant, count)
    cases = [Case(str(number), question) for number, question in enumerate(questions)]
    before, after = await results_of(services, live, cases), await results_of(services, proposed, cases)
    changed = [
        Changed(question=old.case.question, before=old.reply.text, after=new.reply.text)
        for old, new in zip(before, after, strict=True)
        # A chat model never words it the same twice, so what counts is what it answers from.
        if (old.reply.outcome, old.reply.citations) != (new.reply.outcome, new.reply.citations)
    ]
    return Replay(questions=len(cases), changed=changed)


def _latest_questions(connection: Connection, tenant: str, count: int) -> list[str]:
    replies = select(events.c.extra).filter_by(tenant=tenant, event="ai_reply", source="ai", success=1)
    facts = connection.scalars(replies.order_by(events.c.id.desc()).limit(5 * count))
    return list(
        dict.fromkeys(each["query"] for each in facts if each.get("query") and not each["small_talk"])
    )[:count]
