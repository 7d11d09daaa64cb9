"""Keeping a copy of each vector set in Qdrant, for the tenants that have it configured."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from importlib import import_module
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from im_service.knowledge import vector_sets as sets
from im_service.knowledge.revisions import RevisionWatch
from im_service.knowledge.rows import next_revision
from im_service.knowledge.vector_sets import VectorSet
from im_service.settings import QdrantSettings
from im_service.storage.database import Database

if TYPE_CHECKING:
    from pipelines.index.qdrant import QdrantVectors

# A tenant's server, and what the names of its collections begin with.
QdrantOf = Callable[[str], Awaitable[tuple[QdrantSettings, str] | None]]

_KEYS_A_WRITE = 64


class Mirror:
    def __init__(self, db: Database, watch: RevisionWatch, qdrant_of: QdrantOf) -> None:
        self._db = db
        self._watch = watch
        self._qdrant_of = qdrant_of
        self._stores: dict[int, tuple[object, QdrantVectors]] = {}

    async def reached(self, tenant: str, vector_set: VectorSet) -> int | None:
        """The revision up to which Qdrant has the set's vectors. None without Qdrant."""
        if (store := await self._store(tenant, vector_set)) is None:
            return None
        return int(vector_set.mirrored_revision) if vector_set.mirror == store.address else 0

    async def complete_copy(self, tenant: str, vector_set: VectorSet) -> "QdrantVectors | None":
        if not vector_set.mirror or await self.reached(tenant, vector_set) != vector_set.revision:
            return None
        return await self._store(tenant, vector_set)

    async def update(self, tenant: str, set_id: int, deleted: Sequence[str]) -> None:
        """Send what is new and, if the two sides then differ in size, compare them key by key."""
        vector_set = await self._db.read(sets.get_set, set_id)
        if (
            not vector_set
            or not vector_set.dimensions
            or not (store := await self._store(tenant, vector_set))
        ):
            return
        reached = await self.reached(tenant, vector_set) or 0
        await store.delete(deleted)
        await self._send(store, set_id, await self._db.read(sets.stored_keys, set_id, reached))
        if await store.count() != await self._db.read(sets.count_units, set_id):
            complete, partial = await store.keys()
            stored = set(await self._db.read(sets.stored_keys, set_id))
            await store.delete(list((complete | partial) - stored))
            await self._send(store, set_id, list(stored - complete))
        if reached != vector_set.revision:
            await self._watch.write(_record, tenant, vector_set, store.address)

    async def drop(self, tenant: str, vector_set: VectorSet) -> None:
        if vector_set.dimensions and (store := await self._store(tenant, vector_set)):
            await store.drop()
            await self._stores.pop(vector_set.id)[1].aclose()

    async def aclose(self) -> None:
        for _, store in self._stores.values():
            await store.aclose()

    async def _send(self, store: "QdrantVectors", set_id: int, keys: Sequence[str]) -> None:
        for start in range(0, len(keys), _KEYS_A_WRITE):
            some = keys[start : start + _KEYS_A_WRITE]
            await store.write(await self._db.read(lambda c, k: dict(sets.load_vectors(c, set_id, k)), some))

    async def _store(self, tenant: str, vector_set: VectorSet) -> "QdrantVectors | None":
        if (configured := await self._qdrant_of(tenant)) is None:
            return None
        wanted = (configured, vector_set.dimensions)
        if self._stores.get(vector_set.id, (None,))[0] != wanted:
            qdrant = await asyncio.to_thread(import_module, "pipelines.index.qdrant")  # takes a second
            server, prefix = configured
            # The time keeps apart the collections of two installations that share a server.
            collection = f"{prefix}-{tenant}-{vector_set.id}-{vector_set.created_at}"
            key = server.api_key.get_secret_value() if server.api_key else None
            store = qdrant.QdrantVectors(server.url, key, collection, vector_set.dimensions)
            if self._stores.get(vector_set.id, (None,))[0] != wanted:
                self._stores[vector_set.id] = (wanted, store)
        return self._stores[vector_set.id][1]


def _record(connection: Connection, tenant: str, vector_set: VectorSet, address: str) -> None:
    next_revision(connection, tenant, "vectors")
    sets.change_set(connection, vector_set.id, mirror=address, mirrored_revision=vector_set.revision)
