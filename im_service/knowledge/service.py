"""All that the rest of the service asks of the knowledge."""

import asyncio
import logging
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Protocol

from sqlalchemy import Connection, select
from sqlalchemy.exc import SQLAlchemyError

from im_service.errors import InvalidError
from im_service.knowledge.documents import Documents
from im_service.knowledge.embedding import Embedding, OnProgress
from im_service.knowledge.entries import Entries, are_served
from im_service.knowledge.files import ParsedFile, ReadOptions, find_files, parse, parse_files
from im_service.knowledge.importing import Importer, Report
from im_service.knowledge.jobs import Jobs
from im_service.knowledge.mirror import Mirror, QdrantOf
from im_service.knowledge.revisions import RevisionWatch
from im_service.knowledge.rows import Revisions, read_revisions
from im_service.knowledge.views import View, Views
from im_service.storage.database import Database
from im_service.storage.tables.knowledge import revisions
from pipelines.entry import Entry
from pipelines.errors import ModelUnavailableError, ReplydeskError
from pipelines.models.embedder import Embedder
from pipelines.readers.sandbox import Sandbox

_log = logging.getLogger(__name__)

_POLL_SECONDS = 0.25
_RECHECK_SECONDS = 600  # for what raises no revision, such as a Qdrant that lost its data
_UPLOADS_AT_ONCE = 2


class EmbedderOf(Protocol):
    async def __call__(self, tenant: str, *, wait: bool) -> Embedder | None: ...


class Knowledge:
    def __init__(self, db: Database, embedder_of: EmbedderOf, qdrant_of: QdrantOf) -> None:
        self._db = db
        self._embedder_of = embedder_of
        self._watch = RevisionWatch(db)
        self._mirror = Mirror(db, self._watch, qdrant_of)
        self._views = Views(db, self._watch, self._mirror)
        self._jobs = Jobs()
        self._is_running = False
        self._parsing = asyncio.Semaphore(_UPLOADS_AT_ONCE)
        self.entries = Entries(db, self._watch)
        self.documents = Documents(db, self._watch)
        self.importer = Importer(db, self._watch)
        self.embedding = Embedding(db, self._watch, self._mirror)

    async def view(self, tenant: str, embedder: Embedder | None) -> View:
        """What a question is answered from."""
        view = await self._views.get(tenant, embedder)
        if embedder and self._is_running and len(view.index.vectors) < len(view.index):
            job = f"{tenant} with {embedder.name}"
            if job not in self._jobs:
                self._jobs.start(job, partial(self._embed_once, tenant, embedder))
        return view

    async def confirm(self, tenant: str, used: Iterable[Entry]) -> bool:
        """Whether SQL still serves these entries. If not, the indexes have caught up when it returns."""
        listed = list(used)
        if not listed or await self._db.read(are_served, tenant, listed):
            return True
        await self.catch_up(tenant)
        return False

    async def catch_up(self, tenant: str) -> None:
        await self._views.catch_up(tenant, await self._db.read(read_revisions, tenant))

    async def parse_upload(self, name: str, data: bytes, options: ReadOptions) -> ParsedFile:
        async with self._parsing:
            with Sandbox() as sandbox:
                return await asyncio.to_thread(parse, sandbox, name, data, options)

    async def store(self, tenant: str, files: Sequence[ParsedFile]) -> list[Report]:
        """All or nothing. The text is found by keyword when this returns."""
        reports = await self.importer.store(tenant, files)
        await self.catch_up(tenant)
        return reports

    async def import_paths(self, tenant: str, paths: Sequence[Path]) -> list[Report]:
        files, _ = await asyncio.to_thread(find_files, paths, await self.importer.origins(tenant))
        return await self.store(tenant, await asyncio.to_thread(parse_files, files, ReadOptions()))

    async def embedder(self, tenant: str) -> Embedder | None:
        """The tenant's embedder, if it is there now."""
        with suppress(ModelUnavailableError):
            return await self._embedder_of(tenant, wait=False)
        return None

    async def embed(
        self, tenant: str, embedder: Embedder | None = None, on_progress: OnProgress | None = None
    ) -> None:
        """Returns once every entry is embedded, by the tenant's own embedder unless another is given."""
        if embedder := embedder or await self._embedder_of(tenant, wait=True):
            await self.embedding.complete(tenant, embedder, on_progress)

    async def reindex(self, tenant: str) -> None:
        """Embed everything again. The old vectors serve until it is done, even if the caller leaves."""
        if (embedder := await self._embedder_of(tenant, wait=True)) is None:
            raise InvalidError("No embedding model is set, so there is nothing to reindex.")
        await self.embedding.begin_reindex(tenant, embedder)
        try:
            await self.embedding.complete(tenant, embedder)
        finally:
            self._start_upkeep(tenant)

    def last_error(self, tenant: str) -> str:
        return self._jobs.error(tenant)

    async def run(self) -> None:
        """Follow changes made by any process, and embed them, until cancelled."""
        self._is_running = True
        handled: dict[str, tuple[int, float]] = {}
        try:
            while True:
                try:
                    current = await self._db.read(_all_revisions)
                except SQLAlchemyError as error:
                    _log.warning("The knowledge cannot be read: %s", type(error).__name__)
                    await asyncio.sleep(5)
                    continue
                self._views.evict()
                self._views.follow(current)
                for tenant, reached in current.items():
                    revision, due = handled.get(tenant, (0, 0.0))
                    if revision != reached.entries or due < time.monotonic():
                        handled[tenant] = (reached.entries, time.monotonic() + _RECHECK_SECONDS)
                        self._start_upkeep(tenant)
                await asyncio.sleep(_POLL_SECONDS)
        finally:
            self._is_running = False
            await self._jobs.aclose()

    async def aclose(self) -> None:
        await self._jobs.aclose()
        await self._views.aclose()
        await self._mirror.aclose()

    def _start_upkeep(self, tenant: str) -> None:
        async def upkeep() -> None:
            await self.documents.sweep(tenant)
            await self.embed(tenant)

        if self._is_running:
            self._jobs.start(tenant, upkeep)

    async def _embed_once(self, tenant: str, embedder: Embedder) -> None:
        """For a model that is new to the tenant or only on trial. Each question asks again."""
        try:
            await self.embedding.complete(tenant, embedder)
        except ReplydeskError:
            if (own := await self.embedder(tenant)) and own.name == embedder.name:
                self._start_upkeep(tenant)
            await asyncio.sleep(5)


def _all_revisions(connection: Connection) -> dict[str, Revisions]:
    return {row.tenant: Revisions(row.entries, row.vectors) for row in connection.execute(select(revisions))}
