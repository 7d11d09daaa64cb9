"""The console's pipeline page: edit, check, try, publish and roll back."""

import asyncio
from typing import Annotated, Any, Self

from fastapi import Query
from pydantic import BaseModel, Field

from im_service.api.access import Configurer, KnowledgeEditor, Service
from im_service.api.envelope import Envelope, ok
from im_service.api.routing import rest_router
from im_service.assistant import versions
from im_service.assistant.editing import Edit
from im_service.assistant.publishing import Change, Published
from im_service.assistant.service import Asking
from im_service.assistant.shown import ShownGraph, ShownReply
from im_service.clock import rfc3339
from im_service.errors import InvalidError
from im_service.tenants import Tenant
from pipelines.errors import ReplydeskError
from pipelines.turn import Said

router = rest_router("/admin/api/im", "Pipeline")

VersionNumber = Annotated[int, Field(ge=0, lt=2**31)]


class ShownVersion(BaseModel):
    version: int
    text: str
    origin: versions.Origin
    author: str
    note: str
    created_at: str

    @classmethod
    def of(cls, version: versions.Version, tenant: Tenant) -> Self:
        return cls(
            version=version.number,
            text=version.text,
            origin=version.origin,
            author=version.author,
            note=version.note,
            created_at=rfc3339(version.created_at, tenant.zone) if version.number else "",
        )


class LivePipeline(BaseModel):
    live: ShownVersion
    graph: ShownGraph
    based_on: int = Field(description="Send it back when publishing, so as not to undo another's change.")
    file_problem: str = Field(description="Why the tenant's file is not published, if it is not.")


class Draft(BaseModel):
    text: str


class Problem(BaseModel):
    line: int = Field(description="From 1; 0 when the problem has no one line.")
    message: str


class CheckedDraft(Draft):
    problem: Problem | None
    graph: ShownGraph | None


class Switch(Draft):
    stage: str
    on: bool


class Question(BaseModel):
    question: str = Field(min_length=1)
    history: list[Said] = Field([], max_length=50)


class Trial(Question):
    text: str | None = Field(None, description="An edited pipeline, to run beside the live one.")


class Tried(BaseModel):
    live: ShownReply
    edited: ShownReply | None


class Publication(Draft):
    based_on: VersionNumber | None = None
    note: str = Field("", max_length=200)
    force: bool = False


class Rollback(BaseModel):
    version: VersionNumber | None = Field(None, description="By default the one before the live one.")
    force: bool = False


class NowLive(BaseModel):
    version: int
    changed: bool

    @classmethod
    def of(cls, published: Published) -> Self:
        return cls(version=published.version.number, changed=published.is_new)


@router.get("/pipeline")
async def read_pipeline(who: Configurer, services: Service) -> Envelope[LivePipeline]:
    setup = await services.assistant.newest(who.tenant.name)
    pipeline = LivePipeline(
        live=ShownVersion.of(setup.version, who.tenant),
        graph=ShownGraph.of(setup.version.text, setup.engine.document),
        based_on=setup.newest,
        file_problem=services.assistant.files.problems.get(who.tenant.name, ""),
    )
    return ok(pipeline)


@router.get("/pipeline/schema")
async def read_pipeline_schema(who: Configurer, services: Service) -> Envelope[dict[str, Any]]:
    """A JSON Schema of pipeline files, which also describes each stage's parameters."""
    await services.assistant.live(who.tenant.name)  # imports Haystack, off the event loop
    from pipelines.loading import json_schema

    return ok(await asyncio.to_thread(json_schema))


@router.post("/pipeline/check")
async def check_pipeline(who: Configurer, services: Service, draft: Draft) -> Envelope[CheckedDraft]:
    """Make the checks of publishing. A draft that fails them is a result, not a refusal."""
    try:
        setup = await services.assistant.publisher.propose(who.tenant.name, _change(draft.text))
    except ReplydeskError as error:
        problem = Problem(line=getattr(error, "line", 0), message=getattr(error, "problem", str(error)))
        return ok(CheckedDraft(text=draft.text, problem=problem, graph=None))
    graph = ShownGraph.of(draft.text, setup.engine.document)
    return ok(CheckedDraft(text=draft.text, problem=None, graph=graph))


@router.post("/pipeline/switch")
async def switch_stage(who: Configurer, services: Service, switch: Switch) -> Envelope[CheckedDraft]:
    """The draft with one stage turned on or off, and its comments kept. Nothing is published."""
    engine = await services.assistant.setups.engines.load(switch.text, "pipeline.yaml")

    def switched() -> str:
        from pipelines.loading.registry import STAGES

        if switch.stage not in STAGES:
            raise InvalidError(f"The stages are {', '.join(STAGES)}.")
        edit = Edit(switch.text, engine.document.stages)
        edit.switch(switch.stage, switch.on)
        return edit.text

    return await check_pipeline(who, services, Draft(text=await asyncio.to_thread(switched)))


@router.post("/pipeline/try")
async def try_pipeline(who: Configurer, services: Service, trial: Trial) -> Envelope[Tried]:
    """Answer a question with the live pipeline and with an edited one. No shopper sees either."""
    assistant, edited = services.assistant, None
    proposed = trial.text is not None and await assistant.publisher.propose(
        who.tenant.name, _change(trial.text)
    )
    # One after the other, so that neither's times include the other's work.
    live = (await try_question(who, services, trial)).data
    if proposed:
        reply = await assistant.run_on(
            proposed,
            trial.question,
            Asking(history=trial.history, user=f"staff:{who.user_id}"),
            shows_hits=True,
        )
        edited = ShownReply.of(reply)
    return ok(Tried(live=live, edited=edited))


@router.post("/ai/ask")
async def try_question(who: KnowledgeEditor, services: Service, asked: Question) -> Envelope[ShownReply]:
    """Answer a question with the live pipeline, and show each stage's hits, scores and time."""
    setup = await services.assistant.live(who.tenant.name)
    reply = await services.assistant.run_on(
        setup, asked.question, Asking(history=asked.history, user=f"staff:{who.user_id}"), shows_hits=True
    )
    return ok(ShownReply.of(reply))


@router.post("/pipeline/publish")
async def publish_pipeline(who: Configurer, services: Service, given: Publication) -> Envelope[NowLive]:
    await services.assistant.live(who.tenant.name)
    change = Change(origin="console", author=str(who.user_id), **given.model_dump())
    return ok(NowLive.of(await services.assistant.publisher.publish(who.tenant.name, change)))


@router.get("/pipeline/history")
async def list_versions(
    who: Configurer, services: Service, below: Annotated[int | None, Query(ge=1, lt=2**31)] = None
) -> Envelope[list[ShownVersion]]:
    """Fifty versions, newest first. For older ones, give the last number as `below`."""
    found = await services.db.read(versions.history, who.tenant.name, 50, below)
    return ok([ShownVersion.of(version, who.tenant) for version in found])


@router.post("/pipeline/rollback")
async def roll_back_pipeline(who: Configurer, services: Service, given: Rollback) -> Envelope[NowLive]:
    published = await services.assistant.publisher.roll_back(
        who.tenant.name, given.version, origin="console", author=str(who.user_id), force=given.force
    )
    return ok(NowLive.of(published))


def _change(text: str) -> Change:
    return Change(text=text, origin="console")
