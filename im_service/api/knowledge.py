"""Entries, and their embedding."""

import asyncio
import re
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from im_service.api.access import KnowledgeEditor, Service
from im_service.api.envelope import Envelope, Page, Paged, ok
from im_service.api.routing import lyshop_router, rest_router
from im_service.clock import rfc3339
from im_service.errors import InvalidError, describe
from im_service.knowledge.entries import EntryFields
from im_service.knowledge.rows import StoredEntry
from im_service.parsing import Id
from im_service.services import Services
from im_service.tenants import Tenant
from pipelines.readers.faq import split_tags

router = lyshop_router("/admin/api/im/knowledge", "Knowledge")
progress_router = rest_router("/admin/api/im/knowledge", "Knowledge")

_REINDEX_SECONDS = 25  # LYShop's console gives up after 30
_NUMBERING = re.compile(r" \(\d+/\d+\)$")


class Knowledge(BaseModel):
    id: int
    title: str = Field(description="A passage's ends with its place in its document, such as (2/7).")
    content: str
    tags: str
    similar_questions: list[str]
    indexed: int
    sort: int
    status: int
    kind: Literal["faq", "passage"]
    key: str = Field(description="Stays the same when the document is imported again.")
    document: str
    location: str
    created_at: str
    updated_at: str


class KnowledgeChange(BaseModel):
    title: str | None = None
    content: str | None = None
    tags: str | list[str] | None = None
    similar_questions: list[str] | None = None
    sort: Annotated[Id | None, BeforeValidator(lambda sort: sort if sort != "" else 0)] = None
    status: bool | None = Field(None, description="1 or 0.")

    def as_fields(self) -> EntryFields:
        given = self.model_dump(exclude={"content", "status"}) | {
            "text": self.content,
            "enabled": self.status,
        }
        if isinstance(self.tags, str):
            given["tags"] = split_tags(self.tags)
        try:
            return EntryFields.model_validate(given)
        except ValidationError as error:
            raise InvalidError(describe(error.errors())) from error


class Reindexed(BaseModel):
    indexed: int
    finished: bool = Field(description="If false, it goes on in the background.")


class Indexing(BaseModel):
    model: str = Field(description="Empty while only keywords are searched.")
    total: int
    indexed: int
    reindexed: int | None = Field(description="Null unless a reindex is under way.")
    error: str = Field(description="Why the work is waiting to be retried.")


@router.get("")
async def list_entries(
    who: KnowledgeEditor, services: Service, paging: Paged, keyword: str = "", document: str | None = None
) -> Envelope[Page[Knowledge]]:
    found, total = await services.knowledge.entries.page(
        who.tenant.name, keyword=keyword[:1000], document=document, offset=paging.offset, limit=paging.size
    )
    return paging.of(await _shown(services, who.tenant, found), total)


@router.post("")
async def create_entry(who: KnowledgeEditor, services: Service, body: KnowledgeChange) -> Envelope[Knowledge]:
    created = await services.knowledge.entries.create(who.tenant.name, body.as_fields())
    return ok((await _shown(services, who.tenant, [created]))[0])


@router.post("/reindex")
async def reindex(who: KnowledgeEditor, services: Service) -> Envelope[Reindexed]:
    """Embed everything again. The present vectors serve until the new ones are complete."""
    knowledge, tenant = services.knowledge, who.tenant.name
    try:
        await asyncio.wait_for(knowledge.reindex(tenant), _REINDEX_SECONDS)
    except TimeoutError:
        if await knowledge.embedder(tenant) is None:
            raise InvalidError("The embedding model is still loading. Try again in a moment.") from None
    progress = await knowledge.embedding.progress(tenant, await knowledge.embedder(tenant))
    if progress.reindexed is None:
        return ok(Reindexed(indexed=progress.indexed, finished=True))
    return ok(Reindexed(indexed=progress.reindexed, finished=False))


@progress_router.get("/progress")
async def indexing(who: KnowledgeEditor, services: Service) -> Envelope[Indexing]:
    knowledge, tenant = services.knowledge, who.tenant.name
    embedder = await knowledge.embedder(tenant)
    progress = await knowledge.embedding.progress(tenant, embedder)
    return ok(
        Indexing(
            model=embedder.name if embedder else "", error=knowledge.last_error(tenant), **vars(progress)
        )
    )


@router.get("/{id}")
async def get_entry(who: KnowledgeEditor, services: Service, id: Id) -> Envelope[Knowledge]:
    found = await services.knowledge.entries.get(who.tenant.name, id)
    return ok((await _shown(services, who.tenant, [found]))[0])


@router.put("/{id}")
async def update_entry(
    who: KnowledgeEditor, services: Service, id: Id, body: KnowledgeChange
) -> Envelope[None]:
    entries = services.knowledge.entries
    if body.title and (await entries.get(who.tenant.name, id)).row.kind == "passage":
        body.title = _NUMBERING.sub("", body.title)
    await entries.update(who.tenant.name, id, body.as_fields())
    return ok(None)


@router.delete("/{id}")
async def delete_entry(who: KnowledgeEditor, services: Service, id: Id) -> Envelope[None]:
    await services.knowledge.entries.delete(who.tenant.name, id)
    return ok(None)


async def _shown(services: Services, tenant: Tenant, found: list[StoredEntry]) -> list[Knowledge]:
    knowledge = services.knowledge
    embedder = await knowledge.embedder(tenant.name)
    indexed = await knowledge.embedding.indexed_among(tenant.name, embedder, [stored.id for stored in found])
    sizes = await knowledge.documents.sizes(tenant.name, {stored.document for stored in found})

    def show(stored: StoredEntry) -> Knowledge:
        row = stored.row
        numbering = f" ({row.position + 1}/{sizes.get(stored.document, 0)})" if row.kind == "passage" else ""
        return Knowledge(
            id=row.id,
            title=row.title + numbering,
            content=row.text,
            tags=",".join(row.tags),
            similar_questions=list(row.similar_questions),
            indexed=row.id in indexed,
            sort=row.position if row.sort is None else row.sort,
            status=row.enabled,
            kind=row.kind,
            key=stored.key,
            document=stored.document,
            location=row.location,
            created_at=rfc3339(row.created_at, tenant.zone),
            updated_at=rfc3339(row.updated_at, tenant.zone),
        )

    return list(map(show, found))
