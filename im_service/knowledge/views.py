"""The indexes that are in memory. They load on demand, follow SQL, and leave when unused."""

import asyncio
import logging
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from im_service.knowledge.mirror import Mirror
from im_service.knowledge.replica import Replica
from im_service.knowledge.revisions import RevisionWatch
from im_service.knowledge.rows import Revisions
from im_service.storage.database import Database
from pipelines.index.knowledge import KnowledgeIndex
from pipelines.models.embedder import Embedder, Vectors
from pipelines.sources import VectorStore

if TYPE_CHECKING:
    from pipelines.index.qdrant import QdrantVectors

_log = logging.getLogger(__name__)

_WORTH_WAITING_FOR = 2000  # entries; during a larger change, questions go to the index as it is
_IDLE_SECONDS = 3600
_MOST_INDEXES = 500
_MOST_ENTRIES = 500_000


@dataclass(frozen=True, slots=True)
class View:
    index: KnowledgeIndex
    vector_store: VectorStore | None


@dataclass(frozen=True, slots=True)
class _QdrantSearch:
    store: "QdrantVectors"
    replica: Replica

    async def nearest(self, query_vector: Vectors, top_k: int) -> list[str]:
        # Qdrant also holds the vectors of disabled entries, for which the replica has no ids.
        keys = await self.store.nearest(query_vector, 2 * top_k)
        ids = [entry_id for key in keys for entry_id in self.replica.ids_with(key)]
        in_memory = self.replica.index.vectors
        if len(ids) < min(top_k, len(in_memory)):
            return await asyncio.to_thread(in_memory.nearest, query_vector, top_k)
        return ids[:top_k]


class _Slot:
    def __init__(self, db: Database, tenant: str, embedder: Embedder | None) -> None:
        self.replica = Replica(tenant, embedder)
        self.used_at = time.monotonic()
        self.update: asyncio.Task[None] | None = None
        self._is_long = asyncio.Event()
        self._db, self._tenant, self._embedder = db, tenant, embedder

    def is_behind(self, wanted: Revisions) -> bool:
        reached = self.replica.revisions
        return reached.entries < wanted.entries or reached.vectors < wanted.vectors

    def start_update(self) -> asyncio.Task[None]:
        if self.update is None or self.update.done():
            self._is_long = asyncio.Event()
            self.update = asyncio.create_task(self._update())
            self.update.add_done_callback(_log_failure)
        return self.update

    async def reach(self, wanted: Revisions, *, patiently: bool) -> None:
        while self.is_behind(wanted):
            update = self.start_update()
            if not patiently and self.replica.revisions.entries >= 0:
                await self._is_long.wait()
                if not update.done():
                    return
            await asyncio.shield(update)

    async def _update(self) -> None:
        loop, is_long = asyncio.get_running_loop(), self._is_long

        def on_size(size: int) -> None:
            if size > _WORTH_WAITING_FOR:
                loop.call_soon_threadsafe(is_long.set)

        try:
            replica = self.replica
            while not await asyncio.to_thread(self._db.read_blocking, replica.catch_up, on_size):
                replica = Replica(self._tenant, self._embedder)
            self.replica = replica
        finally:
            is_long.set()


class Views:
    def __init__(self, db: Database, watch: RevisionWatch, mirror: Mirror) -> None:
        self._db = db
        self._watch = watch
        self._mirror = mirror
        self._slots: dict[tuple[str, str | None], _Slot] = {}

    async def get(self, tenant: str, embedder: Embedder | None) -> View:
        key = (tenant, embedder.name if embedder else None)
        if (slot := self._slots.get(key)) is None:
            self.evict()
            slot = self._slots[key] = _Slot(self._db, tenant, embedder)
        slot.used_at = time.monotonic()
        await slot.reach(await self._watch.current(tenant), patiently=False)
        replica = slot.replica
        store = await self._mirror.complete_copy(tenant, replica.vector_set) if replica.vector_set else None
        return View(replica.index, _QdrantSearch(store, replica) if store else None)

    async def catch_up(self, tenant: str, wanted: Revisions) -> None:
        """Wait for the tenant's indexes that are loaded, however long they take."""
        slots = [slot for (owner, _), slot in self._slots.items() if owner == tenant]
        await asyncio.gather(*(slot.reach(wanted, patiently=True) for slot in slots))

    def follow(self, revisions: dict[str, Revisions]) -> None:
        """Begin to catch up, so that the next question need not."""
        for (tenant, _), slot in self._slots.items():
            if slot.is_behind(revisions.get(tenant, Revisions())):
                slot.start_update()

    def evict(self) -> None:
        """A turn that is using an index keeps it alive until it ends."""
        size, now = 0, time.monotonic()
        for count, (key, slot) in enumerate(sorted(self._slots.items(), key=lambda item: -item[1].used_at)):
            size += len(slot.replica.index)
            crowded = count > 0 and (count >= _MOST_INDEXES or size > _MOST_ENTRIES)
            if now - slot.used_at > (10 if crowded else _IDLE_SECONDS):
                del self._slots[key]

    async def aclose(self) -> None:
        await asyncio.gather(*(s.update for s in self._slots.values() if s.update), return_exceptions=True)


def _log_failure(update: asyncio.Task[None]) -> None:
    if not update.cancelled() and (error := update.exception()):
        _log.warning("An index could not catch up: %s", error)
