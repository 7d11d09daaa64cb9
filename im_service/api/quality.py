"""Test cases, gaps and the quality report."""

import asyncio
from typing import Annotated

from fastapi import Query
from pydantic import BaseModel, Field

from evaluation.case_files import WrittenCase
from evaluation.feedback import QualityReport
from evaluation.metrics import Score, means_of
from im_service.api.access import Configurer, KnowledgeEditor, Service
from im_service.api.envelope import Envelope, Page, Paged, ok
from im_service.api.pipeline import Draft
from im_service.api.routing import rest_router
from im_service.assistant.publishing import Change
from im_service.errors import InvalidError
from im_service.parsing import Id
from im_service.quality import cases, gaps, trials
from im_service.quality.report import quality_report

router = rest_router("/admin/api/im", "Quality")


class StoredCase(BaseModel):
    id: int
    case: WrittenCase


class CaseRun(BaseModel):
    figures: dict[str, float]
    missed: list[Score]
    stale: list[WrittenCase] = Field(description="Left out, since their entries are gone or disabled.")


class Dismissal(BaseModel):
    questions: gaps.Questions


class Taught(BaseModel):
    entry_id: int


class Candidate(Draft):
    count: int = Field(200, ge=1, le=1000)


@router.get("/cases")
async def list_cases(who: KnowledgeEditor, services: Service, paging: Paged) -> Envelope[Page[StoredCase]]:
    """Newest first."""
    stored = list((await services.db.read(cases.stored, who.tenant.name)).items())[::-1]
    shown = stored[paging.offset : paging.offset + paging.size]
    return paging.of([StoredCase(id=case_id, case=case) for case_id, case in shown], len(stored))


@router.post("/cases")
async def add_case(who: KnowledgeEditor, services: Service, case: WrittenCase) -> Envelope[None]:
    if (await trials.cases_for(services, who.tenant.name, [case]))[1]:
        raise InvalidError("No entry in use has that key.")
    await services.db.write(cases.store, who.tenant.name, [case])
    return ok(None)


@router.delete("/cases/{case_id}")
async def remove_case(who: KnowledgeEditor, services: Service, case_id: Id) -> Envelope[None]:
    await services.db.write(cases.remove, who.tenant.name, case_id)
    return ok(None)


@router.post("/cases/run")
async def run_cases(who: KnowledgeEditor, services: Service) -> Envelope[CaseRun]:
    """Score the live pipeline."""
    written = await services.db.read(cases.stored, who.tenant.name)
    usable, stale = await trials.cases_for(services, who.tenant.name, list(written.values()))
    scores = await trials.scores_of(services, await services.assistant.live(who.tenant.name), usable)
    figures = await asyncio.to_thread(means_of, scores)
    return ok(CaseRun(figures=figures, missed=[score for score in scores if score.is_miss], stale=stale))


@router.post("/pipeline/replay")
async def replay_questions(
    who: Configurer, services: Service, candidate: Candidate
) -> Envelope[trials.Replay]:
    """Which of shoppers' latest questions a draft would answer otherwise. No shopper sees it."""
    assistant, tenant = services.assistant, who.tenant.name
    live = await assistant.live(tenant)
    proposed = await assistant.publisher.propose(tenant, Change(text=candidate.text, origin="console"))
    return ok(await trials.replay(services, live, proposed, candidate.count))


@router.get("/gaps")
async def list_gaps(who: KnowledgeEditor, services: Service) -> Envelope[list[gaps.Gap]]:
    """The fifty largest groups of the last thirty days that nobody has reviewed."""
    return ok(await gaps.find_gaps(services, who.tenant.name))


@router.post("/gaps/approve")
async def approve_gap(who: KnowledgeEditor, services: Service, approval: gaps.Approval) -> Envelope[Taught]:
    return ok(Taught(entry_id=await gaps.approve(services, who.tenant.name, approval)))


@router.post("/gaps/dismiss")
async def dismiss_gap(who: KnowledgeEditor, services: Service, dismissal: Dismissal) -> Envelope[None]:
    await services.db.write(gaps.dismiss, who.tenant.name, dismissal.questions)
    return ok(None)


@router.get("/quality")
async def report_quality(
    who: KnowledgeEditor, services: Service, days: Annotated[int, Query(ge=1, le=366)] = 30
) -> Envelope[QualityReport]:
    return ok(await services.db.read(quality_report, who.tenant, days))
