"""Knowledge as files: import, preview, documents and export."""

import asyncio
from dataclasses import dataclass
from typing import Annotated, Literal

from fastapi import Depends, Form, Response, UploadFile
from pydantic import BaseModel, Field

from im_service.api.access import KnowledgeEditor, Service
from im_service.api.envelope import Envelope, NumberFilter, Page, Paged, ok
from im_service.api.routing import MIB, lyshop_router, rest_router
from im_service.clock import rfc3339
from im_service.knowledge.export import Format, export
from im_service.knowledge.files import ParsedFile, ReadOptions, document_name
from im_service.knowledge.importing import Report
from pipelines.readers.chunks import DEFAULT_SIZE, Chunking
from pipelines.readers.faq import split_tags
from pipelines.readers.limits import MAX_FILE_BYTES
from pipelines.readers.text import one_line

import_router = lyshop_router("/admin/api/im/knowledge", "Knowledge")
router = rest_router("/admin/api/im/knowledge", "Knowledge")

# With room to spare, so that a file just past the limit is told what the limit is.
UPLOAD_LIMIT = MAX_FILE_BYTES + 12 * MIB

_PREVIEWED = 200
_MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "json": "application/json",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


@dataclass(frozen=True)
class Imported(Report):
    filename: str
    chunks: int


class PreviewedEntry(BaseModel):
    kind: Literal["faq", "passage"]
    title: str
    text: str
    location: str
    similar_questions: list[str]
    tags: list[str]
    enabled: bool


@dataclass(frozen=True)
class Preview(Report):
    first_entries: list[PreviewedEntry]


class Document(BaseModel):
    name: str
    entries: int
    enabled: bool
    imported_at: str


class DocumentChange(BaseModel):
    name: str
    enabled: bool = Field(description="A disabled document is kept, but nothing is answered from it.")


async def _parsed(
    services: Service,
    file: UploadFile,
    title: Annotated[str, Form(max_length=255)] = "",
    tags: Annotated[str, Form(max_length=255)] = "",
    chunk_size: Annotated[NumberFilter, Form()] = None,
    overlap: Annotated[NumberFilter, Form()] = None,
) -> ParsedFile:
    size = chunk_size if chunk_size and chunk_size > 0 else DEFAULT_SIZE
    shared = overlap or 0
    chunking = Chunking(size, shared if 0 <= shared < size else size // 10)
    options = ReadOptions(chunking, one_line(title), tuple(split_tags(tags)))
    name = document_name(file.filename or "")
    return await services.knowledge.parse_upload(name, await file.read(), options)


Upload = Annotated[ParsedFile, Depends(_parsed)]


@import_router.post("/import", max_body_size=UPLOAD_LIMIT)
async def import_file(who: KnowledgeEditor, services: Service, file: Upload) -> Envelope[Imported]:
    """Add a file, or replace the document of its name. It is embedded in the background."""
    (report,) = await services.knowledge.store(who.tenant.name, [file])
    return ok(Imported(**vars(report), filename=file.name, chunks=report.entries))


@router.post("/preview", max_body_size=UPLOAD_LIMIT)
async def preview_file(who: KnowledgeEditor, services: Service, file: Upload) -> Envelope[Preview]:
    """What an import would store and change."""
    report = await services.knowledge.importer.preview(who.tenant.name, file)
    first = [PreviewedEntry(**draft._asdict()) for draft in file.drafts[:_PREVIEWED]]
    return ok(Preview(**vars(report), first_entries=first))


@router.get("/documents")
async def list_documents(who: KnowledgeEditor, services: Service, paging: Paged) -> Envelope[Page[Document]]:
    documents = await services.knowledge.documents.all(who.tenant.name)
    listed = [
        Document.model_validate(vars(found) | {"imported_at": rfc3339(found.imported_at, who.tenant.zone)})
        for found in documents[paging.offset : paging.offset + paging.size]
    ]
    return paging.of(listed, len(documents))


@router.put("/documents")
async def change_document(who: KnowledgeEditor, services: Service, body: DocumentChange) -> Envelope[None]:
    await services.knowledge.documents.set_enabled(who.tenant.name, body.name, body.enabled)
    await services.knowledge.catch_up(who.tenant.name)
    return ok(None)


@router.delete("/documents")
async def remove_document(who: KnowledgeEditor, services: Service, name: str) -> Envelope[None]:
    await services.knowledge.documents.remove(who.tenant.name, name)
    await services.knowledge.catch_up(who.tenant.name)
    return ok(None)


@router.get("/export", response_class=Response)
async def export_entries(
    who: KnowledgeEditor, services: Service, format: Format = "csv", document: str | None = None
) -> Response:
    """The questions and answers, as a file that imports again."""
    rows = await services.knowledge.entries.questions(who.tenant.name, document)
    headers = {"Content-Disposition": f'attachment; filename="knowledge.{format}"'}
    return Response(await asyncio.to_thread(export, rows, format), 200, headers, _MEDIA_TYPES[format])
